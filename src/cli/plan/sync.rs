use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agents;
use crate::cli::project::Project;
use crate::cli::{Ui, hook};
use crate::consent::Consent;
use crate::error::{Context, Error, Result};
use crate::hooks::{failures, install};
use crate::machine::Machine;
use crate::plan::find::{self, Candidate, Found};
use crate::plan::sync::{self, Options, Outcome, State};
use crate::words::count;

/// Save this repository's plans in .plan-sync/, and turn their steps into tasks
#[derive(clap::Args)]
pub struct Args {
    /// The same options as a JSON object, or `-` to read it from stdin; implies --json
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    #[command(flatten)]
    request: Request,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Request {
    /// The repository [default: the current folder's]
    #[arg(long, value_name = "DIR")]
    #[serde(alias = "workspace_root")]
    workspace: Option<PathBuf>,
    /// Only this file, whichever project it was written for
    #[arg(long, value_name = "FILE")]
    plan_file: Option<PathBuf>,
    /// Create and update a task for each step
    #[arg(long, num_args = 0, default_missing_value = "true")]
    import_tasks: Option<bool>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take each plan as changed
    #[arg(long)]
    force: bool,
    /// Only this agent's plans
    #[arg(long = "agent", value_name = "AGENT")]
    provider: Option<String>,
    #[arg(skip)]
    #[serde(rename = "session_id")]
    _session: Option<String>,
}

#[derive(Serialize)]
pub struct Summary {
    plans_processed: usize,
    plans_changed: usize,
    plans_unplaced: usize,
    tasks_created: usize,
    dry_run: bool,
    /// In foxctl's words, which scripts may match.
    message: String,
    /// The same for people.
    #[serde(skip)]
    pub sentence: String,
    #[serde(skip)]
    ignored: Vec<String>,
    results: Vec<Outcome>,
    warnings: Vec<String>,
}

impl Summary {
    pub fn has_news(&self) -> bool {
        self.plans_changed + self.tasks_created > 0
    }
}

pub fn run(Args { input, request: flags, json }: Args, machine: &Machine, ui: &Ui) -> Result<()> {
    let given = input.as_deref().map_or(Ok(Request::default()), parse)?;
    let path = |path: Option<PathBuf>| path.filter(|path| !path.as_os_str().is_empty());
    let cwd = path(flags.workspace.or(given.workspace))
        .map_or(machine.cwd.clone(), |folder| expand(&folder, machine));
    cwd.metadata().at(&cwd).hint("name the folder of a git repository")?;
    let there = Machine { cwd, ..machine.clone() };
    let project = Project::open(&there)?;
    let options = Options {
        import_tasks: flags.import_tasks.or(given.import_tasks),
        dry_run: flags.dry_run || given.dry_run,
        force: flags.force || given.force,
        in_hook: false,
    };
    let agents = match flags.provider.or(given.provider).filter(|name| !name.is_empty()) {
        Some(name) => vec![agents::named(&name).ok_or_else(|| {
            let names: Vec<&str> = agents::ALL.iter().map(|agent| agent.name).collect();
            Error::new(format!("no agent is called {name:?}"))
                .hint(format!("choose from {}", names.join(", ")))
        })?],
        None => agents::ALL.to_vec(),
    };
    let summary = perform(&project, options, ui, |workspace| {
        let Some(file) = path(flags.plan_file.or(given.plan_file)) else {
            return find::all(workspace, &agents, agents.len() > 1);
        };
        let (here, in_workspace) = (expand(&file, machine), expand(&file, &there));
        let file = if here.exists() { here } else { in_workspace };
        // One file has one name, however its path is spelled.
        let candidate = Candidate::file(workspace, &file.canonicalize().unwrap_or(file), None);
        let is_followed = candidate.in_work_tree.is_some()
            && !workspace.repo.with(|repo| repo.is_ignored(Path::new(&candidate.source)))?;
        if !is_followed && candidate.stamp.is_some() && !json && input.is_none() {
            ui.note("The file is ignored or outside the work tree, so name it again after you edit it.");
        }
        Ok(Found { candidates: vec![Candidate { is_named: true, ..candidate }], ..Found::default() })
    })?;
    if json || input.is_some() {
        ui.json(&summary);
        return Ok(());
    }
    summary.results.iter().filter_map(news).for_each(|line| ui.line(line));
    ui.line(format!("{}.", summary.sentence));
    if let Some(file) = summary.ignored.first() {
        ui.note(format!(
            "A plan that git ignores, such as {file}, is taken only if a chat of this repository wrote it."
        ));
    }
    Ok(())
}

/// What has become of a plan and its tasks, if anything.
fn news(Outcome { status, plan_title, plan_file, tasks_created, imported, .. }: &Outcome) -> Option<String> {
    let revised = imported.iter().flat_map(|it| {
        [
            (it.tasks_updated, "updated task"),
            (it.tasks_reopened, "reopened task"),
            (it.tasks_removed, "removed task"),
        ]
    });
    let changes = [(*tasks_created, "new task")].into_iter().chain(revised).filter(|(number, _)| *number > 0);
    let tasks: String = changes.map(|(number, what)| format!(", {}", count(number, what))).collect();
    let word = match status {
        State::Created => "new",
        State::Synced => "changed",
        State::Unchanged if !tasks.is_empty() => "unchanged",
        State::Unchanged | State::Error => return None,
    };
    Some(format!("{word}: {plan_title} ({plan_file}){tasks}"))
}

/// What `ridealong sync` does: the plans of the chosen agents that have changed since `install`.
pub fn recent(project: &Project<'_>, consent: &Consent, dry_run: bool, ui: &Ui) -> Result<Summary> {
    perform(project, Options { dry_run, ..Options::default() }, ui, |workspace| {
        let mut found = find::all(workspace, &install::chosen_agents(consent), true)?;
        found.candidates.retain(|candidate| candidate.is_since(consent.since));
        Ok(Found { unplaced: 0, ..found })
    })
}

fn perform(
    project: &Project<'_>,
    options: Options,
    ui: &Ui,
    find: impl FnOnce(&crate::workspace::Workspace<'_>) -> Result<Found>,
) -> Result<Summary> {
    let workspace = project.chats()?;
    let _lock = workspace.lock()?;
    let Found { candidates, unplaced, problems } = find(&workspace)?;
    let report = sync::sync(&workspace, &candidates, options)?;
    let (results, unplaced) = (report.results, unplaced + report.ignored.len());
    let errors = results.iter().filter_map(|outcome| outcome.error.as_ref());
    errors.chain(&problems).chain(&report.problems).for_each(|error| ui.error(error));
    report.warnings.iter().for_each(|warning| ui.warning(warning));
    if !options.dry_run {
        failures::clear(&project.repo, failures::PLANS)?;
    }

    let (plans, dry_run) = (results.len(), options.dry_run);
    let changed =
        results.iter().filter(|outcome| matches!(outcome.status, State::Created | State::Synced)).count();
    let tasks = results.iter().map(|outcome| outcome.tasks_created).sum();
    let left_out = match unplaced {
        0 => String::new(),
        _ => format!(
            "; {} could not be placed in this repository (`--plan-file` takes any)",
            count(unplaced, "plan")
        ),
    };
    let say = |plans: String, tasks: String| match dry_run {
        true => {
            format!("Dry run: {plans} processed, {changed} would change, {tasks} would be created{left_out}")
        }
        false => format!("Synced {plans}, {changed} changed, {tasks} created{left_out}"),
    };
    Ok(Summary {
        plans_processed: plans,
        plans_changed: changed,
        plans_unplaced: unplaced,
        tasks_created: tasks,
        dry_run,
        message: say(format!("{plans} plans"), format!("{tasks} tasks")),
        sentence: say(
            count(results.iter().filter(|it| it.error.is_none()).count(), "plan"),
            count(tasks, "task"),
        ),
        ignored: report.ignored,
        results,
        warnings: [report.warnings, problems, report.problems]
            .iter()
            .flatten()
            .map(Error::to_string)
            .collect(),
    })
}

fn parse(input: &str) -> Result<Request> {
    let bytes = if input == "-" { hook::read_input()? } else { input.into() };
    let read = || {
        let mut members: serde_json::Map<_, _> = serde_json::from_slice(&bytes)?;
        members.retain(|_, value| !value.is_null());
        serde_json::from_value(members.into())
    };
    read().at("--input").hint(r#"give an object such as '{"import_tasks": true}'"#)
}

fn expand(path: &Path, machine: &Machine) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| machine.cwd.join(path), |rest| machine.home.join(rest))
}
