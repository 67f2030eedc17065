use crate::agents::{self, Agent};
use crate::chat::Workspace;
use crate::chat::restore::{self, Arrived, Change, Report, Request};
use crate::cli::progress::with_progress;
use crate::cli::project::Project;
use crate::cli::{Ui, agent_parser};
use crate::consent::Job;
use crate::error::Result;
use crate::hooks::{failures, plans};
use crate::words::count;

/// Past this many, restored chats are counted and not named.
const MAX_NAMED: usize = 20;

/// Give the agents on this machine the chats in .chat-sync/, whoever wrote them
#[derive(clap::Args, Default)]
pub struct Args {
    /// Only these chats; the start of an id will do
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Only this agent's chats
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', ignore_case = true, value_parser = agent_parser())]
    agents: Vec<&'static Agent>,
    /// Only your own chats
    #[arg(long)]
    mine: bool,
    /// Show what would be restored, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn own(dry_run: bool) -> Self {
        Self { mine: true, dry_run, ..Self::default() }
    }
}

pub fn run(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let report = perform(args, project, ui)?;
    if args.json {
        ui.json(&report);
    } else if report.chats.is_empty()
        && report.pending.is_empty()
        && report.problems.is_empty()
        && report.by_others == 0
    {
        ui.line("Nothing to restore.");
    } else {
        show(&report, args.dry_run, ui);
    }
    Ok(())
}

pub fn perform(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<Report> {
    let workspace = project.chats()?;
    let agents = if args.agents.is_empty() { agents::ALL } else { &args.agents };
    let report = with_progress("Restoring", |progress| {
        restore::restore(
            &workspace,
            &Request { ids: &args.ids, agents, only_mine: args.mine, dry_run: args.dry_run, progress },
        )
    })?;
    report.problems.iter().for_each(|problem| ui.error(problem));
    if !args.dry_run {
        bring_plans(project, &workspace, &report.chats, ui);
    }
    if !args.dry_run && args.ids.is_empty() && report.problems.is_empty() {
        failures::clear(&project.repo, failures::RESTORE)?;
    }
    Ok(report)
}

pub fn show(report: &Report, dry_run: bool, ui: &Ui) {
    if !report.chats.is_empty() {
        let verb = if dry_run { "Would restore" } else { "Restored" };
        ui.line(format!("{verb} {}.", count(report.chats.len(), "chat")));
    }
    for chat in
        report.chats.iter().filter(|chat| report.chats.len() <= MAX_NAMED || chat.change == Change::Forked)
    {
        let remark = match chat.change {
            Change::Created => String::new(),
            Change::Extended => " (new turns)".to_owned(),
            Change::Forked => format!(", beside {}, which went on differently", chat.stored_id),
        };
        ui.line(format!("  {} {}  {}{remark}", chat.agent, chat.id, chat.title.replace('\n', " ")));
    }
    report.caveats().for_each(|caveat| ui.line(format!("{caveat}.")));
    report.others_waiting().for_each(|line| ui.line(format!("{line}.")));
    report.pending.iter().for_each(|reason| ui.warning(reason));
}

pub fn bring_plans(project: &Project<'_>, workspace: &Workspace<'_>, chats: &[Arrived], ui: &Ui) {
    if Job::Plan.is_not_refused(project.consent.as_ref()) {
        ui.or_report(plans::after_restore(workspace, chats, None));
    }
}
