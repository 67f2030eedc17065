use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::progress::with_progress;
use super::{Ui, agent_parser, chat};
use crate::agents::Agent;
use crate::chat::overview::Overview;
use crate::chat::{Workspace, export, restore};
use crate::consent::Job;
use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::hooks::install::{self, Action, Installed, Report, Request, doctor};
use crate::machine::Machine;
use crate::remind::channels::{Channels, PROJECT_FILE};
use crate::words::count;

/// Add the agents' hooks and git's hooks to a repository
#[derive(clap::Args)]
pub struct Args {
    /// A folder in the repository [default: the current one]
    dir: Option<PathBuf>,
    /// An agent to hook [default: those that the repository has hooks for, else those on this machine]
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', ignore_case = true, value_parser = agent_parser())]
    agents: Vec<&'static Agent>,
    /// Turn a job off in this clone
    #[arg(long, value_name = "JOB", value_delimiter = ',')]
    without: Vec<Job>,
    /// Export and stage chats at each commit
    #[arg(long)]
    stage: bool,
    /// Replace ridealong's own files and hook entries where they have been edited
    #[arg(long, short)]
    force: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    let Args { dir, agents, without, stage, force, dry_run } = args;
    let folder = dir.map_or_else(|| machine.cwd.clone(), |dir| machine.cwd.join(dir));
    folder.metadata().at(&folder).hint("name a folder that exists")?;
    let repo = Repo::require(&folder)?;
    let installed = install::install(&repo, machine, &Request { agents, without, stage, force, dry_run })?;

    for path in &installed.taken_over {
        let verb = if dry_run { "would remove" } else { "removed" };
        ui.line(format!("{verb} sync-chat's hooks, which overwrite chats, from {}", shown(&repo, path)));
    }
    show_report(&repo, &installed.report, dry_run, ui);
    if let Err(error) = doctor::binary(machine) {
        ui.warning(&error);
    }
    if !dry_run {
        show_next_steps(&repo, machine, &installed, ui);
    }
    Ok(ui.exit_code())
}

pub(super) fn show_report(repo: &Repo, report: &Report, dry_run: bool, ui: &Ui) {
    for change in &report.changes {
        let verb = match change.action {
            Action::Create => "create",
            Action::Update => "update",
            Action::Remove => "remove",
        };
        let path = shown(repo, &change.path);
        ui.line(if dry_run { format!("would {verb} {path}") } else { format!("{verb}d {path}") });
    }
    if report.changes.is_empty() && report.errors.is_empty() {
        ui.line("nothing to change");
    }
    report.warnings.iter().for_each(|warning| ui.warning(warning));
    report.errors.iter().for_each(|error| ui.error(error));
}

/// The changed files that git would pick up, as arguments for git in the current folder.
pub(super) fn paths_to_commit(repo: &Repo, machine: &Machine, report: &Report) -> Option<String> {
    let changed = report.changes.iter().filter(|change| change.to_commit);
    let paths = changed.map(|change| {
        let path = if machine.cwd == repo.root() {
            shown(repo, &change.path)
        } else {
            change.path.display().to_string()
        };
        shlex::try_quote(&path).map_or_else(|_| path.clone(), Into::into)
    });
    Some(paths.collect::<Vec<_>>().join(" ")).filter(|paths| !paths.is_empty())
}

fn show_next_steps(repo: &Repo, machine: &Machine, installed: &Installed, ui: &Ui) {
    let agents = install::chosen_agents(&installed.consent);
    if agents.is_empty() {
        let warning = Error::new("no agent was found on this machine, so only git's hooks were added");
        ui.warning(&warning.hint("name yours, as in `ridealong install --agent claude`"));
    } else if installed.report.errors.is_empty() {
        let titles: Vec<_> = agents.iter().map(|agent| agent.title).collect();
        ui.line(format!("\nInstalled for {}.", titles.join(", ")));
    }
    installed.consent.jobs_off().iter().for_each(|off| ui.line(off));
    if let Some(paths) = paths_to_commit(repo, machine, &installed.report) {
        ui.line(format!("Commit these, so that other clones get them: git add {paths}"));
    }
    if installed.consent.allows(Job::Chat) {
        ui.line("Chats are saved in .chat-sync/. Once you commit them, whoever can read the repository can read them.");
        ui.or_report(start_chats(repo, machine, installed, ui));
    }
    if installed.consent.allows(Job::Plan) {
        ui.line("Plans are saved in .plan-sync/, and are published with your commit too.");
    }
    if installed.consent.allows(Job::Remind) {
        let channels = Channels::load(machine, repo.root());
        let tools: Vec<&str> =
            channels.enabled().map(|channel| channel.tool.as_str()).chain(["open tasks"]).collect();
        ui.line(format!(
            "Each prompt reminds the agent of {}. Change that in {PROJECT_FILE}, or stop it with `ridealong install --without remind`.",
            tools.join(", ")
        ));
    }
    for agent in agents {
        let Some(trust) = &agent.hooks.trust else { continue };
        if trust.is_given.is_none_or(|is_given| is_given(machine, repo.root()) != Ok(true)) {
            ui.line(format!("{} runs hooks only once trusted: {}.", agent.title, trust.step));
        }
    }
}

/// Brings in the person's chats, and says how many of their earlier ones stay behind.
fn start_chats(repo: &Repo, machine: &Machine, installed: &Installed, ui: &Ui) -> Result<()> {
    let workspace = Workspace::new(machine, repo, Some(&installed.consent))?;
    with_progress("Reading", |progress| export::note_backlog(&workspace, progress))?;
    let restored =
        with_progress("Restoring", |progress| restore::restore_arrivals(&workspace, repo, progress))?;
    chat::restore::show(&restored, false, ui);
    restored.problems.iter().for_each(|problem| ui.warning(problem));

    let overview = with_progress("Reading", |progress| Overview::of(&workspace, progress))?;
    let backlog = match overview.chats.iter().filter(|chat| chat.facts.lacks_export).count() {
        0 => "There are no earlier chats for `ridealong chat export` to add.".to_owned(),
        number => format!("`ridealong chat export` would add {}.", count(number, "earlier chat")),
    };
    ui.line(format!("New turns are saved as you go. {backlog}"));
    Ok(())
}

fn shown(repo: &Repo, path: &Path) -> String {
    path.strip_prefix(repo.root()).unwrap_or(path).display().to_string()
}
