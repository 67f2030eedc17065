//! `config mcp list` and its kin.

use clap::Subcommand;
use serde_json::json;

use super::Context;
use crate::config::{Checked, Kind, Source};

#[derive(Subcommand)]
pub enum Command {
    /// Print one name to a line
    #[command(visible_alias = "ls")]
    List(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

pub fn run(args: &Args, kind: Kind, context: &Context) -> Checked<()> {
    let files = Source::load(context.machine, &context.scope()?)?.files();
    let listed = files.iter().filter(|(origin, _)| origin.kind == kind);
    if args.json {
        context.ui.json(
            &listed.map(|(origin, file)| json!({ "name": origin.name, "file": file })).collect::<Vec<_>>(),
        );
    } else {
        listed.for_each(|(origin, _)| context.ui.line(&origin.name));
    }
    Ok(())
}
