//! `config import`.

use super::{Context, DryRun};
use crate::config::capture::import::{self, Imported, Selector};
use crate::config::source::{self, Manifest, suggest};
use crate::config::{Checked, Kind};
use crate::error::{Error, Result};
use crate::words::count;

/// Take what an agent already has into the source
#[derive(clap::Args)]
pub struct Args {
    /// The component is mcp, memory, skill, subagent, command, hook, lsp or plugin
    #[arg(value_name = "AGENT[:COMPONENT[:NAME]]")]
    selector: String,
    #[command(flatten)]
    dry: DryRun,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, context: &Context) -> Checked<()> {
    let (selector, scope, ui) = (parse(&args.selector)?, context.scope()?, context.ui);
    let outcome = import::import(context.machine, &scope, &selector, args.dry.dry_run)?;
    if args.json {
        ui.json(&outcome);
    } else {
        for Imported { origin, file, updated } in &outcome.imported {
            ui.line(format!(
                "{:<7}{origin} in {}",
                if *updated { "update" } else { "add" },
                scope.show(file)
            ));
        }
        let verb = if args.dry.dry_run { "would import" } else { "imported" };
        ui.line(format!(
            "{verb} {}; {} unchanged",
            count(outcome.imported.len(), "component"),
            outcome.unchanged
        ));
    }
    context.announce(&outcome.replaced);
    outcome.left.iter().for_each(|left| ui.warning(left));
    context.report(&outcome.faults);
    if !args.dry.dry_run && outcome.imported.iter().any(|imported| imported.updated) {
        ui.note(format!("{} brings back what the source said before.", scope.command("revert")));
    }
    if !outcome.imported.is_empty() && Manifest::read(&scope)?.declared(selector.agent).is_none() {
        ui.note(format!("Next: {}.", scope.command(&format!("agent add {}", selector.agent.name))));
    }
    Ok(())
}

fn parse(selector: &str) -> Result<Selector> {
    let mut parts = selector.splitn(3, ':');
    let agent = source::agent(parts.next().unwrap_or_default())?;
    let kind = |word: &str| match word.to_lowercase().trim_end_matches('s') {
        "agent" => Ok(Kind::Subagent),
        "plugin" => Ok(Kind::Plugin),
        word => Kind::ALL.into_iter().find(|kind| kind.name() == word).ok_or_else(|| {
            let names = Kind::ALL.map(Kind::name);
            Error::new(format!("unknown component `{word}`"))
                .hint(suggest(word, names).unwrap_or_else(|| format!("use one of {}", names.join(", "))))
        }),
    };
    Ok(Selector { agent, kind: parts.next().map(kind).transpose()?, name: parts.next().map(str::to_owned) })
}
