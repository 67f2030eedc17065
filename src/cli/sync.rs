use std::process::ExitCode;

use serde::Serialize;

use super::project::Project;
use super::{Ui, chat};
use crate::chat::{export, restore};
use crate::consent::{Consent, Job};
use crate::error::{Context, Result};
use crate::hooks::{self, failures};
use crate::machine::Machine;

/// Run every job that is on: export your chats, and restore those of yours that the work tree holds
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
    committed: bool,
}

pub fn run(args: &Args, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    let project = Project::open(machine)?;
    let consent = project.consent.as_ref().ok_or_else(Consent::missing)?;
    let (dry_run, mut synced) = (args.dry_run, Synced::default());
    if consent.allows(Job::Chat) {
        synced.exported =
            ui.or_report(chat::export::perform(&chat::export::Args::everything(dry_run), &project, ui));
        synced.restored =
            ui.or_report(chat::restore::perform(&chat::restore::Args::own(dry_run), &project, ui));
        if !args.json {
            synced.exported.iter().for_each(|report| chat::export::show(report, dry_run, ui));
            synced.restored.iter().for_each(|report| chat::restore::show(report, dry_run, ui));
        }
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
