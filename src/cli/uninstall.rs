use std::process::ExitCode;

use super::Ui;
use super::install::{paths_to_commit, show_report};
use crate::error::Result;
use crate::git::Repo;
use crate::hooks::install;
use crate::machine::Machine;

/// Remove ridealong's hooks from this repository; stored chats stay
#[derive(clap::Args)]
pub struct Args {
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    let repo = Repo::require(&machine.cwd)?;
    let report = install::uninstall(&repo, machine, args.dry_run);
    show_report(&repo, &report, args.dry_run, ui);
    if let Some(paths) = paths_to_commit(&repo, machine, &report).filter(|_| !args.dry_run) {
        ui.line("\nThis clone no longer syncs. Committing these changes removes the hooks for everyone.");
        ui.line(format!("To leave them for the others: git restore {paths}"));
    }
    Ok(ui.exit_code())
}
