//! `config plugin`, and `config update`, which is the older name for two of its commands.

use clap::Subcommand;
use serde_json::json;

use super::{Context, DryRun, apply, list};
use crate::config::apply::Options;
use crate::config::plugins::manage::{self, Bump, Manager};
use crate::config::plugins::report::{self, Row};
use crate::config::plugins::{Pin, pins};
use crate::config::source::Entry;
use crate::config::{Checked, Plan, Scope};
use crate::error::{Error, Result};

#[derive(Subcommand)]
pub enum Command {
    /// Fetch a plugin, and pin it
    #[command(visible_alias = "install")]
    Add(Named),
    /// Delete a plugin's pin
    #[command(visible_alias = "rm")]
    Remove(Named),
    /// Render a plugin again
    Enable(Named),
    /// Render a plugin for no agent; in a project, also turn the user's off there
    Disable(Named),
    /// List the plugins
    #[command(visible_alias = "ls")]
    List(list::Args),
    /// Fill this machine's cache with exactly what is pinned
    Fetch(DryRun),
    /// Ask the marketplaces for new versions
    Outdated(list::Args),
    /// Pin new versions, then apply
    Upgrade(Upgrade),
    /// Say what each agent gets of a plugin
    Explain {
        #[arg(required_unless_present = "all")]
        ids: Vec<String>,
        /// Every plugin
        #[arg(long, conflicts_with = "ids")]
        all: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
pub struct Named {
    #[arg(value_name = "NAME[@MARKETPLACE]")]
    id: String,
    #[command(flatten)]
    dry: DryRun,
}

#[derive(clap::Args)]
pub struct Upgrade {
    #[arg(required_unless_present = "all")]
    id: Option<String>,
    /// Every plugin that tracks its marketplace
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Leave out a version of which some agent would get less
    #[arg(long)]
    lossless: bool,
    #[command(flatten)]
    dry: DryRun,
}

/// `plugin outdated`, or with `--apply`, `plugin upgrade --all`
#[derive(clap::Args)]
pub struct Update {
    /// Pin the new versions, then apply
    #[arg(long)]
    apply: bool,
    /// Leave out a version of which some agent would get less
    #[arg(long, requires = "apply")]
    auto_safe: bool,
    #[command(flatten)]
    dry: DryRun,
    /// Print JSON
    #[arg(long, conflicts_with = "apply")]
    json: bool,
}

pub fn run(command: Command, context: &Context) -> Checked<()> {
    let (Named { id, dry }, verb, enabled) = match command {
        Command::Add(named) => return Ok(add(&named, context)?),
        Command::List(args) => return Ok(list(args.json, context)?),
        Command::Fetch(dry) => return Ok(fetch(&dry, context)?),
        Command::Outdated(args) => return Ok(outdated(args.json, context)?),
        Command::Upgrade(args) => return upgrade(&args, context),
        Command::Explain { ids, json, .. } => return explain(&ids, json, context),
        Command::Remove(named) => (named, "removed", None),
        Command::Enable(named) => (named, "enabled", Some(true)),
        Command::Disable(named) => (named, "disabled", Some(false)),
    };
    let scope = context.stated_or_users()?;
    let edit = manage::switch(context.machine, &scope, &id, enabled)?;
    context.save(&scope, &edit, &dry, &format!("{verb} plugin: {id} ({} scope)", scope.name()))?;
    context.ui.note(format!("Next: {}.", scope.command("apply")));
    Ok(())
}

pub fn update(args: Update, context: &Context) -> Checked<()> {
    match args.apply {
        true => upgrade(&Upgrade { id: None, all: true, lossless: args.auto_safe, dry: args.dry }, context),
        false => Ok(outdated(args.json, context)?),
    }
}

fn add(Named { id, dry }: &Named, context: &Context) -> Result<()> {
    let scope = context.stated_or_users()?;
    let Pin { id, version, .. } = Manager::new(context.machine, &scope, dry.dry_run)?.add(id, &[])?.item;
    let verb = if dry.dry_run { "would install" } else { "installed" };
    context.ui.line(format!("{verb} plugin: {id} {version}").trim_end());
    context.ui.note(format!("Next: {}.", scope.command("apply")));
    Ok(())
}

pub fn list(as_json: bool, context: &Context) -> Result<()> {
    let pins = pins(&context.stated_or_users()?)?;
    if as_json {
        let row = |Entry { origin, item, .. }: &Entry<Pin>| json!({ "name": origin.name, "id": item.id, "version": item.version, "manifest_sha": item.manifest_sha, "disabled": item.disabled });
        context.ui.json(&pins.iter().map(row).collect::<Vec<_>>());
    }
    for Pin { id, version, disabled, .. } in pins.iter().map(|it| &it.item).filter(|_| !as_json) {
        context.ui.line(format!("{id:<32} {version:<10} {}", if *disabled { "disabled" } else { "enabled" }));
    }
    Ok(())
}

fn enabled(scope: &Scope) -> Result<Vec<Entry<Pin>>> {
    Ok(pins(scope)?.into_iter().filter(|pinned| !pinned.item.disabled).collect())
}

fn fetch(dry: &DryRun, context: &Context) -> Result<()> {
    let (scope, ui) = (context.scope()?, context.ui);
    let mut manager = Manager::new(context.machine, &scope, dry.dry_run)?;
    for pinned in enabled(&scope)? {
        let verb = match ui.or_report(manager.fetch(&pinned)) {
            Some(true) if dry.dry_run => "would fetch",
            Some(true) => "fetched",
            Some(false) => "cached",
            None => continue,
        };
        ui.line(format!("{verb} {} {}", pinned.item.id, pinned.item.version).trim_end());
    }
    Ok(())
}

fn describe(Bump { plugin, from, to, .. }: &Bump) -> String {
    if from == to {
        format!("{plugin} {to}").trim_end().to_owned()
    } else {
        format!("{plugin} {from} -> {to}")
    }
}

fn outdated(as_json: bool, context: &Context) -> Result<()> {
    let (scope, ui) = (context.stated_or_users()?, context.ui);
    let mut manager = Manager::new(context.machine, &scope, true)?;
    let checked: Vec<_> = enabled(&scope)?.iter().map(|pinned| ui.or_report(manager.bump(pinned))).collect();
    let bumps: Vec<_> = checked.iter().flatten().flatten().collect();
    if as_json {
        ui.json(&bumps);
    } else if bumps.is_empty() && checked.iter().all(Option::is_some) {
        ui.line("all plugins are up to date");
    }
    for bump in bumps.iter().filter(|_| !as_json) {
        ui.line(describe(bump) + &bump.held.map(|why| format!(" (held: {why})")).unwrap_or_default());
    }
    Ok(())
}

fn upgrade(args: &Upgrade, context: &Context) -> Checked<()> {
    let (scope, ui, dry_run) = (context.scope()?, context.ui, args.dry.dry_run);
    let chosen = match &args.id {
        Some(id) => vec![manage::find(&scope, id)?],
        None => enabled(&scope)?,
    };
    let mut manager = Manager::new(context.machine, &scope, dry_run)?;
    let mut step = |pinned: &Entry<Pin>| {
        let Some(bump) = manager.bump(pinned)? else {
            manager.fetch(pinned)?;
            return Ok((false, format!("{} is up to date", pinned.origin.name)));
        };
        let held = match bump.held.filter(|_| args.all) {
            None if args.lossless && manager.loses_more(pinned, &bump)? => {
                Some("an agent would get less of it")
            }
            held => held,
        };
        if let Some(why) = held {
            return Ok((false, format!("held {}: {why}", describe(&bump))));
        }
        manager.upgrade(pinned, &bump)?;
        Ok::<_, Error>((
            true,
            format!("{} {}", if dry_run { "would upgrade" } else { "upgraded" }, describe(&bump)),
        ))
    };
    let steps: Vec<_> = chosen.iter().filter_map(|pinned| ui.or_report(step(pinned))).collect();
    steps.iter().for_each(|(_, line)| ui.line(line));
    drop(manager);
    if !dry_run && steps.iter().any(|(is_upgraded, _)| *is_upgraded) {
        apply::apply_and_report(&scope, Options::default(), false, context)?;
    }
    Ok(())
}

/// With no ids, every plugin.
pub fn explain(ids: &[String], as_json: bool, context: &Context) -> Checked<()> {
    let scope = context.stated_or_users()?;
    let names = ids.iter().map(|id| Ok(manage::find(&scope, id)?.origin.name)).collect::<Result<Vec<_>>>()?;
    let mut rows = report::rows(&Plan::load(context.machine, &scope, &[])?.1);
    rows.retain(|row| names.is_empty() || names.contains(&row.plugin));
    if as_json {
        context.ui.json(&json!({ "rows": rows }));
    } else if rows.is_empty() {
        context.ui.line("no enabled plugin reaches an enabled agent");
    } else {
        print_rows(context, &rows);
    }
    Ok(())
}

pub fn print_rows(context: &Context, rows: &[Row]) {
    for rows in rows.chunk_by(|a, b| a.plugin == b.plugin) {
        context.ui.line(format!("plugin {}:", rows[0].plugin));
        for row in rows {
            let counts = apply::count_line(row.counts().into_iter().filter(|(_, number)| *number > 0));
            context.ui.line(format!("  {:<12}{counts} ({})", row.agent, row.coverage));
            for line in apply::skip_lines(row.skip_details.iter()) {
                context.ui.line(format!("  {:<12}{line}", ""));
            }
        }
    }
}
