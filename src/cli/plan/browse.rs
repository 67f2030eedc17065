use jiff::Timestamp;
use serde::Serialize;

use crate::cli::project::Project;
use crate::cli::{Ui, table};
use crate::error::Result;
use crate::git::SharedRepo;
use crate::parallel;
use crate::plan::archive::Archive;
use crate::plan::steps;
use crate::plan::tasks::{Board, Status, journal};
use crate::words::ago;

/// List the plans in .plan-sync/, newest first
#[derive(clap::Args)]
pub struct ListArgs {
    /// Print an array of objects
    #[arg(long)]
    json: bool,
}

/// Print a plan's newest version
#[derive(clap::Args)]
pub struct ShowArgs {
    /// The start of its name will do
    name: String,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Plan<'a> {
    name: &'a str,
    title: String,
    file: String,
    source: String,
    author: String,
    updated: Timestamp,
    versions: usize,
    /// Only JSON shows it, and it is most of the work.
    steps: Option<usize>,
    tasks: usize,
    tasks_done: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

fn describe<'a>(
    archive: &Archive<'_>,
    board: &Board,
    name: &'a str,
    counts_steps: bool,
) -> Result<Option<Plan<'a>>> {
    let mut versions = archive.versions(name)?;
    let tasks =
        || board.tasks().iter().filter(|task| task.definition.plan == name && !task.definition.removed);
    Ok(versions.pop().map(|newest| Plan {
        name,
        title: steps::title(&newest.text),
        file: archive.folder.relative(&newest.file.name),
        source: newest.about.source,
        author: newest.about.author,
        updated: newest.about.time,
        versions: versions.len() + 1,
        steps: counts_steps.then(|| steps::read(&newest.text).steps.len()),
        tasks: tasks().count(),
        tasks_done: tasks().filter(|task| task.status == Status::Done).count(),
        text: Some(newest.text),
    }))
}

pub fn list(args: &ListArgs, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let repo = SharedRepo::new(&project.repo);
    let (archive, board) = (Archive::open(&repo, None)?, journal::read(&repo)?);
    archive.problems.iter().for_each(|problem| ui.warning(problem));
    let names: Vec<&String> = archive.plans.keys().collect();
    let described = parallel::map(&names, parallel::SLOW, |name| describe(&archive, &board, name, args.json));
    let described = described.into_iter().filter_map(|plan| ui.or_report(plan)?);
    let mut plans: Vec<Plan<'_>> = described.map(|plan| Plan { text: None, ..plan }).collect();
    plans.sort_by_key(|plan| std::cmp::Reverse(plan.updated));
    if args.json {
        ui.json(&plans);
    } else if plans.is_empty() {
        ui.note("No plans in .plan-sync/ yet: `ridealong plan sync` looks for them, and `--force` also copies those that git notes know.");
    } else {
        let cells = |plan: Plan<'_>| {
            let done =
                if plan.tasks > 0 { format!("{}/{}", plan.tasks_done, plan.tasks) } else { "-".to_owned() };
            [plan.name.to_owned(), plan.author, ago(plan.updated, project.machine.now), done, plan.title]
        };
        table::print(ui, ["NAME", "AUTHOR", "UPDATED", "DONE", "TITLE"], plans.into_iter().map(cells));
    }
    Ok(())
}

pub fn show(args: &ShowArgs, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let repo = SharedRepo::new(&project.repo);
    let archive = Archive::open(&repo, None)?;
    let plan = describe(&archive, &journal::read(&repo)?, archive.find(&args.name)?, args.json)?;
    match args.json {
        true => ui.json(&plan),
        false => ui.line(plan.and_then(|plan| plan.text).unwrap_or_default().trim_end()),
    }
    Ok(())
}
