use std::process::ExitCode;

use clap::CommandFactory;

use super::{Cli, Ui};
use crate::error::Result;

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, ui: &Ui) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ridealong", &mut script);
    ui.raw(&script);
    Ok(ExitCode::SUCCESS)
}
