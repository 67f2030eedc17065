//! `ridealong task`.

use std::process::ExitCode;

use serde::Serialize;

use super::project::Project;
use super::{Ui, table};
use crate::error::Result;
use crate::machine::Machine;
use crate::plan::agenda::Ready;
use crate::plan::archive::Archive;
use crate::plan::tasks::{Board, Status, Task, edit, journal};
use crate::words::ago;

/// What the STATUS column can say.
const STATES: [&str; 6] = ["pending", "blocked", "in_progress", "done", "dropped", "removed"];
const NO_TASKS: &str = "No tasks: `ridealong plan sync --import-tasks` makes them from plans.";
const NONE_READY: &str = "No task is ready.";

/// See and change the tasks in .plan-sync/
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the tasks, in the order of their plans
    List {
        /// Only those in this state
        #[arg(long, value_delimiter = ',', value_parser = STATES)]
        status: Vec<String>,
        /// Only those that are pending or in progress
        #[arg(long)]
        open: bool,
        /// Only those of this plan; the start of its name will do
        #[arg(long, value_name = "NAME")]
        plan: Option<String>,
    },
    /// List the pending tasks that wait for no other
    Ready,
    /// Print one task
    Show {
        /// The start of an id will do
        id: String,
    },
    /// Add a task that belongs to no plan
    Add {
        #[arg(required = true)]
        title: Vec<String>,
        /// What there is to know beyond the title
        #[arg(long, short, default_value = "", hide_default_value = true)]
        description: String,
        /// Tasks that must be done first
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        depends_on: Vec<String>,
        /// Show what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Mark tasks as in progress
    Start(Change),
    /// Mark tasks as done
    Done(Change),
    /// Mark tasks as not to be done
    Drop(Change),
    /// Mark tasks as pending again
    Reopen(Change),
}

#[derive(clap::Args)]
struct Change {
    /// The start of an id will do
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    task: &'a Task,
    ready: bool,
}

struct View<'a> {
    board: &'a Board,
    id_len: usize,
    json: bool,
    ui: &'a Ui,
}

pub fn run(Args { command, json }: Args, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    let project = Project::open(machine)?;
    if matches!(command, Command::Ready) && !json {
        return Ready::of(&project.repo).map(|ready| show_ready(ready, ui));
    }
    let workspace = project.chats()?;
    let set = |Change { ids, dry_run }: &Change, status| edit::set_status(&workspace, ids, status, *dry_run);
    let (board, changed) = match &command {
        Command::Add { title, description, depends_on, dry_run } => {
            edit::add(&workspace, &title.join(" "), description, depends_on, *dry_run)?
        }
        Command::Start(change) => set(change, Status::InProgress)?,
        Command::Done(change) => set(change, Status::Done)?,
        Command::Drop(change) => set(change, Status::Dropped)?,
        Command::Reopen(change) => set(change, Status::Pending)?,
        Command::List { .. } | Command::Ready | Command::Show { .. } => {
            (journal::read(&workspace.repo)?, Vec::new())
        }
    };
    let view = View { board: &board, id_len: board.id_len(), json, ui };
    match &command {
        Command::List { status, open, plan } => {
            let is_of_plan =
                |task: &Task| plan.as_ref().is_none_or(|plan| task.definition.plan.starts_with(plan));
            let if_none = match (board.tasks().iter().any(is_of_plan), plan) {
                (true, _) => "No task matches.",
                (false, None) => NO_TASKS,
                (false, Some(plan)) => Archive::open(&workspace.repo, None)?.find(plan).map(|_| NO_TASKS)?,
            };
            view.list(if_none, |task| {
                (status.is_empty() || status.iter().any(|state| state == view.state(task)))
                    && (!open || task.is_open())
                    && is_of_plan(task)
            })
        }
        Command::Ready => view.list(NONE_READY, |task| board.is_ready(task)),
        Command::Show { id } => view.show(board.find(id)?, machine),
        Command::Add { dry_run, .. }
        | Command::Start(Change { dry_run, .. })
        | Command::Done(Change { dry_run, .. })
        | Command::Drop(Change { dry_run, .. })
        | Command::Reopen(Change { dry_run, .. }) => view.changed(&changed, *dry_run),
    }
    board.problems.iter().for_each(|problem| ui.warning(problem));
    Ok(ui.exit_code())
}

fn show_ready(Ready { tasks, warnings }: Ready, ui: &Ui) -> ExitCode {
    if tasks.is_empty() {
        ui.note(NONE_READY)
    } else {
        table::print(ui, ["ID", "PLAN", "TITLE"], tasks)
    }
    warnings.iter().for_each(|warning| ui.warning(warning));
    ui.exit_code()
}

impl View<'_> {
    fn row<'t>(&self, task: &'t Task) -> Row<'t> {
        Row { task, ready: self.board.is_ready(task) }
    }

    fn id<'t>(&self, task: &'t Task) -> &'t str {
        task.id.get(..self.id_len).unwrap_or(&task.id)
    }

    fn state(&self, task: &Task) -> &'static str {
        match task.status {
            Status::Pending | Status::InProgress if task.definition.removed => "removed",
            Status::Pending if !self.board.is_ready(task) => "blocked",
            status => status.name(),
        }
    }

    fn line(&self, task: &Task) -> String {
        format!("{}  {}  {}", self.id(task), self.state(task), task.definition.title)
    }

    fn list(&self, if_none: &str, wanted: impl Fn(&Task) -> bool) {
        let tasks: Vec<&Task> = self.board.tasks().iter().filter(|task| wanted(task)).collect();
        if self.json {
            self.ui.json(&tasks.into_iter().map(|task| self.row(task)).collect::<Vec<_>>());
        } else if tasks.is_empty() {
            self.ui.note(if_none);
        } else {
            let cells = |task: &Task| {
                [self.id(task), self.state(task), &task.definition.plan, &task.definition.title]
                    .map(str::to_owned)
            };
            table::print(self.ui, ["ID", "STATUS", "PLAN", "TITLE"], tasks.into_iter().map(cells));
        }
        self.board.cycle_warnings().iter().for_each(|cycle| self.ui.warning(cycle));
    }

    fn show(&self, task: &Task, machine: &Machine) {
        if self.json {
            return self.ui.json(&self.row(task));
        }
        let Task { definition, .. } = task;
        let removed = if definition.removed { "its step is no longer in the plan" } else { "" };
        let updated = ago(task.updated, machine.now);
        let facts = [
            ("Id", &*task.id),
            ("Status", self.state(task)),
            ("Set by", &task.status_by),
            ("Removed", removed),
            ("Updated", &updated),
            ("Plan", &definition.plan),
            ("File", &definition.plan_file),
            ("Section", &definition.plan_section),
        ];
        self.ui.line(&definition.title);
        for (name, fact) in facts.into_iter().filter(|(_, fact)| !fact.is_empty()) {
            self.ui.line(format!("  {name:8} {fact}"));
        }
        for other in definition.depends_on.iter().filter_map(|id| self.board.get(id)) {
            self.ui.line(format!("  {:8} {}", "After", self.line(other)));
        }
        if !definition.description.is_empty() {
            self.ui.line(format!("\n{}", definition.description));
        }
    }

    fn changed(&self, tasks: &[Task], dry_run: bool) {
        match tasks {
            [task] if self.json => self.ui.json(&self.row(task)),
            _ if self.json => self.ui.json(&tasks.iter().map(|task| self.row(task)).collect::<Vec<_>>()),
            _ => tasks.iter().for_each(|task| self.ui.line(self.line(task))),
        }
        for task in tasks.iter().filter(|task| task.definition.removed) {
            self.ui.note(format!("The step of {} is no longer in its plan.", self.id(task)));
        }
        for task in tasks.iter().filter(|task| task.status == Status::InProgress) {
            self.board.blockers(task).for_each(|other| {
                self.ui.note(format!("{} still waits for {}", self.id(task), self.line(other)))
            });
        }
        if dry_run {
            self.ui.note("Dry run: nothing was changed.");
        }
    }
}
