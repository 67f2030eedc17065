use crate::agents::Agent;
use crate::chat::export::{self, Report, Request, Scope};
use crate::cli::progress::with_progress;
use crate::cli::project::Project;
use crate::cli::{Ui, agent_parser};
use crate::error::Result;
use crate::hooks::failures;
use crate::words::count;

/// Save this repository's chats in .chat-sync/, also those from before `install`
#[derive(clap::Args, Default)]
pub struct Args {
    /// Only these chats; the start of an id will do
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Only this agent's chats [default: those of the agents given to `install`]
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', ignore_case = true, value_parser = agent_parser())]
    agents: Vec<&'static Agent>,
    /// Show what would be saved, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[arg(skip)]
    leaves_backlog: bool,
}

impl Args {
    /// Only `chat export` itself publishes the backlog.
    pub fn for_sync(dry_run: bool) -> Self {
        Self { dry_run, leaves_backlog: true, ..Self::default() }
    }
}

pub fn run(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let report = perform(args, project, ui)?;
    if args.json {
        ui.json(&report)
    } else {
        show(&report, args.dry_run, ui)
    }
    Ok(())
}

pub fn perform(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<Report> {
    let workspace = project.chats()?;
    let agents = if args.agents.is_empty() { workspace.chosen_agents() } else { args.agents.clone() };
    let scope = if args.leaves_backlog { Scope::SinceInstall } else { Scope::Everything };
    let report = with_progress("Exporting", |progress| {
        export::export(
            &workspace,
            &Request { agents: &agents, scope, ids: &args.ids, dry_run: args.dry_run, progress },
        )
    })?;
    report.problems.iter().for_each(|problem| ui.error(problem));
    if !args.dry_run && args.ids.is_empty() && report.problems.is_empty() {
        failures::clear(&project.repo, failures::EXPORT)?;
    }
    Ok(report)
}

pub fn show(report: &Report, dry_run: bool, ui: &Ui) {
    if report.chats.is_empty() {
        if report.problems.is_empty() {
            ui.line("Nothing to export.");
        }
        return;
    }
    let turns = report.chats.iter().map(|chat| chat.turns).sum();
    let redactions = report.chats.iter().map(|chat| chat.redactions).sum();
    let verb = if dry_run { "Would export" } else { "Exported" };
    ui.line(format!(
        "{verb} {} of {}, with {}.",
        count(turns, "turn"),
        count(report.chats.len(), "chat"),
        count(redactions, "redaction")
    ));
}
