use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;

use super::{Cli, Ui};
use crate::error::{Context, Result};

/// Print the manual page, or write one for each command
#[derive(clap::Args)]
pub struct Args {
    /// The folder to write them to, such as ~/.local/share/man/man1
    dir: Option<PathBuf>,
}

pub fn run(args: &Args, ui: &Ui) -> Result<ExitCode> {
    match &args.dir {
        Some(dir) => std::fs::create_dir_all(dir)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), dir))
            .at(dir)?,
        None => {
            let mut page = Vec::new();
            clap_mangen::Man::new(Cli::command()).render(&mut page)?;
            ui.raw(&page);
        }
    }
    Ok(ui.exit_code())
}
