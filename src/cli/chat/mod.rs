//! `ridealong chat`.

pub mod export;
mod forget;
mod list;
mod render;
pub mod restore;
mod resume;
mod scrub;
mod search;
mod show;
mod why;

use std::process::ExitCode;

use super::Ui;
use super::project::Project;
use crate::error::Result;
use crate::machine::Machine;

const HISTORY_WARNING: &str = "Whatever was committed is still in git's history, and in every clone of it. Replace any credential that leaked.";

/// Carry chats between the agents and the repository
#[derive(clap::Subcommand)]
pub enum Command {
    Export(export::Args),
    Restore(restore::Args),
    List(list::Args),
    Show(show::Args),
    Search(search::Args),
    Resume(resume::Args),
    Why(why::Args),
    Forget(forget::Args),
    Scrub(scrub::Args),
}

pub fn run(command: Command, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    let project = Project::open(machine)?;
    match command {
        Command::Export(args) => export::run(&args, &project, ui),
        Command::Restore(args) => restore::run(&args, &project, ui),
        Command::List(args) => list::run(&args, &project, ui),
        Command::Show(args) => show::run(&args, &project, ui),
        Command::Search(args) => search::run(&args, &project, ui),
        Command::Resume(args) => resume::run(&args, &project, ui),
        Command::Why(args) => why::run(&args, &project, ui),
        Command::Forget(args) => forget::run(&args, &project, ui),
        Command::Scrub(args) => scrub::run(&args, &project, ui),
    }?;
    Ok(ui.exit_code())
}

/// Enough of an id to tell it apart. Codex's ids begin with the time, so they need more.
fn short_ids<'a>(ids: impl Iterator<Item = &'a str>) -> impl Fn(&str) -> &str {
    let len = crate::words::distinct_len(ids).max(8);
    move |id| id.get(..len).unwrap_or(id)
}
