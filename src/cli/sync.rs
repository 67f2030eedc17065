use std::process::ExitCode;

use serde::Serialize;

use super::project::Project;
use super::{Ui, chat, plan};
use crate::chat::{export, restore};
use crate::config::pulled;
use crate::consent::{Consent, Job};
use crate::error::{Context, Result};
use crate::hooks::{self, failures};
use crate::machine::Machine;

/// Run every job that is on: export and restore your chats, save your plans, and apply the config that needs no approval
#[derive(clap::Args)]
pub struct Args {
    /// Then commit ridealong's own folders, and nothing else
    #[arg(long)]
    commit: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Synced {
    exported: Option<export::Report>,
    restored: Option<restore::Report>,
    config: Option<pulled::Report>,
    plans: Option<plan::sync::Summary>,
    committed: bool,
}

pub fn run(args: &Args, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    let project = Project::open(machine)?;
    let consent = project.consent.as_ref().ok_or_else(Consent::missing)?;
    let (dry_run, mut synced) = (args.dry_run, Synced::default());
    if consent.allows(Job::Chat) {
        synced.exported =
            ui.or_report(chat::export::perform(&chat::export::Args::for_sync(dry_run), &project, ui));
        synced.restored =
            ui.or_report(chat::restore::perform(&chat::restore::Args::own(dry_run), &project, ui));
        if !args.json {
            synced.exported.iter().for_each(|report| chat::export::show(report, dry_run, ui));
            synced.restored.iter().for_each(|report| chat::restore::show(report, dry_run, ui));
        }
    }
    if consent.allows(Job::Plan) {
        synced.plans = ui.or_report(plan::sync::recent(&project, consent, dry_run, ui));
        synced
            .plans
            .iter()
            .filter(|plans| !args.json && plans.has_news())
            .for_each(|plans| ui.line(format!("{}.", plans.sentence)));
    }
    if consent.allows(Job::Config) {
        let report = pulled::sync(machine, &project.repo, &consent.remote, dry_run);
        report.iter().flat_map(|report| &report.faults).for_each(|fault| ui.error(fault));
        let news = report.as_ref().and_then(|report| hooks::config::describe(report, dry_run));
        news.filter(|_| !args.json).inspect(|news| ui.line(format!("Config: {news}.")));
        synced.config = report;
    }
    if !dry_run {
        failures::clear(&project.repo, failures::HOOK)?;
    }
    if args.commit && !dry_run {
        let stores = hooks::stores(&project.repo, consent);
        synced.committed = project
            .repo
            .commit_only(&stores, "Sync with ridealong")
            .hint("settle that, then run `ridealong sync --commit` again")?;
        if !args.json {
            ui.line(if synced.committed {
                format!("Committed {}.", stores.join(" and "))
            } else {
                "Nothing to commit.".to_owned()
            });
        }
    }
    if args.json {
        ui.json(&synced);
    }
    Ok(ui.exit_code())
}
