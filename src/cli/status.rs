use std::process::ExitCode;

use serde::Serialize;

use super::Ui;
use super::progress::with_progress;
use super::project::Project;
use crate::chat::overview::{Chat, Overview};
use crate::config::health::Health;
use crate::consent::{Consent, Job};
use crate::error::{Error, Result};
use crate::hooks::failures;
use crate::machine::Machine;
use crate::plan::tally::Tally;
use crate::remind::channels::Channels;
use crate::settings::Settings;
use crate::words::{ago, count};

/// Of pending and failed work, so that it all fits on one screen.
const MAX_SHOWN: usize = 5;

/// Show what is left to do, and the command that does it
#[derive(clap::Args)]
pub struct Args {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Status {
    installed: bool,
    off: Vec<Job>,
    chats: Chats,
    config: Option<Health>,
    plans: Tally,
    todo: Vec<Todo>,
    pending: Vec<Error>,
    failed: Vec<Error>,
}

#[derive(Default, Serialize)]
struct Chats {
    stored: usize,
    not_exported: usize,
    not_committed: usize,
    not_restored: usize,
}

#[derive(Serialize)]
struct Todo {
    what: String,
    command: String,
}

impl Status {
    fn todo(&mut self, what: String, command: impl Into<String>) {
        self.todo.push(Todo { what, command: command.into() });
    }

    fn todo_counted(&mut self, number: usize, noun: &str, state: &str, command: &str) {
        if number > 0 {
            self.todo(format!("{} {state}", count(number, noun)), command);
        }
    }
}

pub fn run(args: &Args, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    let project = Project::open(machine)?;
    let mut status = Status { installed: project.consent.is_some(), ..Status::default() };
    status.off.extend(project.consent.iter().flat_map(|consent| &consent.without));
    if !status.installed {
        status.todo("not installed in this clone".to_owned(), "ridealong install");
    }
    if let Some(Err(lack)) = project.consent.as_ref().map(|consent| consent.check_remote(&project.repo))
        && project.repo.usual_remote()?.is_some()
    {
        status.todo(lack.cause, "ridealong install");
    }
    status.failed.extend(Settings::load(project.repo.root()).err());
    if Job::Chat.is_not_refused(project.consent.as_ref()) {
        add_chats(&mut status, &project)?;
    }
    if Job::Config.is_not_refused(project.consent.as_ref()) {
        add_config(&mut status, machine, &project);
    }
    if Job::Plan.is_not_refused(project.consent.as_ref()) {
        status.plans = Tally::of(&project.repo);
        status.failed.append(&mut status.plans.problems);
        status.todo_counted(
            status.plans.not_committed,
            "file",
            "of plans and tasks not committed",
            "ridealong sync --commit",
        );
    }
    if Job::Remind.is_not_refused(project.consent.as_ref()) {
        status.failed.extend(Channels::load(machine, project.repo.root()).mistakes);
    }
    let mut known = status.failed.clone();
    for failure in failures::list(&project.repo)? {
        for error in failure.errors {
            if known.contains(&error) {
                continue;
            }
            known.push(error.clone());
            let cause = format!("{} ({}, {})", error.cause, failure.work, ago(failure.time, machine.now));
            status.failed.push(Error { cause, ..error }.hint("run `ridealong sync`"));
        }
    }
    if args.json {
        ui.json(&status)
    } else {
        project.consent.iter().filter_map(Consent::jobs_off).for_each(|off| ui.line(off));
        show(&status, ui)
    }
    Ok(ui.exit_code())
}

fn add_chats(status: &mut Status, project: &Project<'_>) -> Result<()> {
    let workspace = project.chats()?;
    let overview = with_progress("Reading", |progress| Overview::of(&workspace, progress))?;
    let number = |test: fn(&Chat) -> bool| overview.chats.iter().filter(|chat| test(chat)).count();
    let chats = Chats {
        stored: number(|chat| chat.is_stored),
        not_exported: number(|chat| chat.facts.lacks_export),
        not_committed: number(|chat| !chat.is_committed),
        not_restored: number(|chat| chat.facts.lacks_restore && !chat.is_pending),
    };
    status.todo_counted(chats.not_exported, "chat", "not exported", "ridealong chat export");
    match chats.not_committed {
        0 => status.todo_counted(
            overview.uncommitted_files,
            "removed file",
            "not committed",
            "ridealong sync --commit",
        ),
        number => status.todo_counted(number, "chat", "not committed", "ridealong sync --commit"),
    }
    status.todo_counted(chats.not_restored, "chat", "not restored", "ridealong chat restore");
    for (_, id) in &overview.forgotten {
        status.todo("a forgotten chat has new files".to_owned(), format!("ridealong chat forget {id}"));
    }
    status.chats = chats;
    status.pending.extend(overview.pending);
    status.failed.extend(overview.problems);
    Ok(())
}

fn add_config(status: &mut Status, machine: &Machine, project: &Project<'_>) {
    let Some(health) = Health::of_project(machine, project.repo.root()) else { return };
    let command = |verb| format!("ridealong config {verb} --scope project");
    status.todo_counted(health.due, "config item", "not applied", &command("apply"));
    status.todo_counted(health.hand_made, "config item", "edited by hand", &command("reconcile"));
    health.rekey.iter().for_each(|due| status.todo(due.cause.clone(), command("secret rekey")));
    status.failed.extend(health.faults.iter().cloned());
    status.config = Some(health);
}

fn show(status: &Status, ui: &Ui) {
    ui.line(format!("{} in .chat-sync/.", count(status.chats.stored, "chat")));
    if let Tally { stored, open_tasks, .. } = status.plans
        && stored + open_tasks > 0
    {
        ui.line(format!("{} and {} in .plan-sync/.", count(stored, "plan"), count(open_tasks, "open task")));
    }
    let width = status.todo.iter().map(|todo| todo.what.chars().count()).max().unwrap_or(0);
    for Todo { what, command } in &status.todo {
        ui.line(format!("  {what:width$}  {command}"));
    }
    for (label, errors) in [("pending", &status.pending), ("failed", &status.failed)] {
        for error in errors.iter().take(MAX_SHOWN) {
            ui.line(format!("  {label}: {error}"));
            error.hint.iter().for_each(|hint| ui.line(format!("    {hint}")));
        }
        if errors.len() > MAX_SHOWN {
            ui.line(format!(
                "  and {} more {label}: `ridealong status --json` has them all",
                errors.len() - MAX_SHOWN
            ));
        }
    }
    if status.todo.is_empty() && status.pending.is_empty() && status.failed.is_empty() {
        ui.line("Nothing to do.");
    }
}
