//! `ridealong plan`.

mod browse;
mod notes;
pub mod sync;

use std::process::ExitCode;

use super::Ui;
use super::project::Project;
use crate::error::Result;
use crate::machine::Machine;

/// Carry the agents' plans into the repository
#[derive(clap::Subcommand)]
pub enum Command {
    Sync(sync::Args),
    List(browse::ListArgs),
    Show(browse::ShowArgs),
    #[command(subcommand)]
    Notes(notes::Command),
}

pub fn run(command: Command, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    match command {
        Command::Sync(args) => sync::run(args, machine, ui),
        Command::List(args) => browse::list(&args, &Project::open(machine)?, ui),
        Command::Show(args) => browse::show(&args, &Project::open(machine)?, ui),
        Command::Notes(command) => notes::run(&command, &Project::open(machine)?, ui),
    }?;
    Ok(ui.exit_code())
}
