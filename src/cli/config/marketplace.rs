//! `config marketplace`.

use clap::Subcommand;
use serde_json::json;

use super::{Context, DryRun};
use crate::config::plugins::marketplace::{self, Added, Marketplace};
use crate::config::source::Entry;
use crate::error::{Error, Result};
use crate::words::count;

#[derive(Subcommand)]
pub enum Command {
    /// Add a marketplace, under the name in its catalogue
    Add {
        /// `github:owner/repo[@ref]`, a git URL with an optional `#ref`, or a folder
        source: String,
        #[command(flatten)]
        dry: DryRun,
    },
    /// Forget a marketplace; its plugins stay
    #[command(visible_alias = "rm")]
    Remove {
        name: String,
        #[command(flatten)]
        dry: DryRun,
    },
    /// List the marketplaces
    #[command(visible_alias = "ls")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    let (Context { machine, ui, .. }, scope) = (context, context.stated_or_users()?);
    match command {
        Command::Add { source, dry } => {
            let new = Marketplace::named_by(machine, &scope, &source);
            let Added { name, plugins, edit } = marketplace::add(machine, &scope, new, None)?;
            match edit {
                Some(edit) => context.save(&scope, &edit, &dry, &format!("added marketplace: {name}"))?,
                None => ui.line(format!("marketplace {name} is already there")),
            }
            ui.note(format!("It has {}: {}", count(plugins.len(), "plugin"), plugins.join(", ")));
        }
        Command::Remove { name, dry } => {
            let (edit, plugins) = marketplace::remove(&scope, &name)?;
            context.save(&scope, &edit, &dry, &format!("removed marketplace: {name}"))?;
            for plugin in plugins {
                let warning = Error::new(format!("the plugin {plugin} can no longer be fetched or upgraded"));
                ui.warning(
                    &warning.hint(format!("run {}", scope.command(&format!("plugin remove {plugin}")))),
                );
            }
        }
        Command::List { json: true } => {
            let row = |Entry { origin, item, .. }: Entry<Marketplace>| json!({ "name": origin.name, "url": item.url, "ref": item.reference, "head_sha": item.head_sha });
            ui.json(&marketplace::list(&scope)?.into_iter().map(row).collect::<Vec<_>>());
        }
        Command::List { json: false } => {
            for Entry { origin, item, .. } in marketplace::list(&scope)? {
                ui.line(format!("{:<24} {} {}", origin.name, item.url, item.reference).trim_end());
            }
        }
    }
    Ok(())
}
