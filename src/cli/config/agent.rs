//! `config agent`.

use clap::Subcommand;
use serde_json::json;

use super::{Context, DryRun, apply};
use crate::agents::config::PROFILES;
use crate::config::apply::{Options, purge};
use crate::config::source::{self, Manifest, edit};
use crate::config::{Checked, Scope};

#[derive(Subcommand)]
pub enum Command {
    /// Declare an agent, enabled
    Add(Named),
    /// Forget an agent; its files stay
    #[command(visible_alias = "rm")]
    Remove(Named),
    /// Render for a declared agent again
    Enable(Named),
    /// Stop rendering for an agent
    Disable {
        #[command(flatten)]
        named: Named,
        /// Also remove what was rendered for it in this scope
        #[arg(long)]
        purge: bool,
    },
    /// List the declared agents
    #[command(visible_alias = "ls")]
    List {
        /// Every agent that ridealong knows
        #[arg(long)]
        all: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
pub struct Named {
    name: String,
    #[command(flatten)]
    dry: DryRun,
}

pub fn run(command: Command, context: &Context) -> Checked<()> {
    let (named, verb, enabled) = match &command {
        Command::List { all, json } => return list(*all, *json, context),
        Command::Add(named) => (named, "added", Some(true)),
        Command::Remove(named) => (named, "removed", None),
        Command::Enable(named) => (named, "enabled", Some(true)),
        Command::Disable { named, .. } => (named, "disabled", Some(false)),
    };
    let (agent, scope) = (source::agent(&named.name)?, context.scope()?);
    let edit = match command {
        Command::Add(_) => edit::add_agent(&scope, agent)?,
        _ => edit::switch_agent(&scope, agent, enabled)?,
    };
    context.save(&scope, &edit, &named.dry, &format!("{verb} agent: {}", agent.name))?;
    if let Command::Disable { purge: true, .. } = command {
        let options = Options { dry_run: named.dry.dry_run, ..Options::default() };
        apply::report_steps(context.ui, &scope, &purge(context.machine, &scope, agent, options)?, true);
    }
    Ok(())
}

fn list(all: bool, as_json: bool, context: &Context) -> Checked<()> {
    // The names are the same everywhere, so asking for them needs neither a scope nor a tree.
    let scope = if all {
        context.stated_scope()?.unwrap_or_else(|| Scope::user(context.machine))
    } else {
        context.scope()?
    };
    let manifest = Manifest::read(&scope)?;
    let states =
        PROFILES.iter().map(|agent| (agent.name, manifest.declared(agent).map(|(_, enabled)| enabled)));
    let states: Vec<_> = states.filter(|(_, state)| all || state.is_some()).collect();
    if as_json {
        let row = |(name, state): &(&str, Option<bool>)| json!({ "agent": name, "declared": state.is_some(), "enabled": *state == Some(true), "scope": scope.name() });
        context.ui.json(&states.iter().map(row).collect::<Vec<_>>());
    } else if states.is_empty() {
        context.ui.note(format!("no agents are declared; run {}", scope.command("agent add NAME")));
    }
    for (name, state) in states.iter().filter(|_| !as_json) {
        context.ui.line(match state {
            Some(enabled) => format!("{name:<10} enabled={enabled} scope={}", scope.name()),
            None => format!("{name:<10} not declared"),
        });
    }
    Ok(())
}
