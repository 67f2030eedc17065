//! `config verify` and `config doctor`.

use serde_json::json;

use super::Context;
use crate::config::health::{self, Health};
use crate::config::source::MANIFEST;
use crate::config::{Checked, Scope, Source};
use crate::error::Error;
use crate::words::count;

/// Check the source: its files, names and references
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn verify(args: &Args, context: &Context) -> Checked<()> {
    let checked = components(context, &context.scope()?);
    match &checked {
        _ if args.json => context
            .ui
            .json(&json!({ "ok": checked.is_ok(), "errors": checked.as_ref().err().unwrap_or(&Vec::new()) })),
        Ok(number) => context.ui.line(format!("ok: {} checked", count(*number, "component"))),
        Err(_) => {}
    }
    checked.map(drop)
}

fn components(context: &Context, scope: &Scope) -> Checked<usize> {
    let manifest = scope.tree.join(MANIFEST);
    if !manifest.exists() {
        let hint = format!("{} creates it", scope.command("agent add NAME"));
        return Err(Error::new("it is missing").at(manifest).hint(hint).into());
    }
    let source = Source::load(context.machine, scope)?;
    source.manifest.enabled(scope)?;
    let is_offline = context.machine.var("AGENTSYNC_ALLOW_OFFLINE_VERIFY") == Some("1");
    let unset = if is_offline { Vec::new() } else { health::unset_variables(context.machine, &source) };
    if unset.is_empty() { Ok(source.files().len()) } else { Err(unset) }
}

pub fn doctor(args: &Args, context: &Context) -> Checked<()> {
    let Context { machine, ui, .. } = context;
    let scopes = match (context.stated_scope()?, Scope::user(machine)) {
        (Some(stated), _) => vec![stated.require()?],
        (None, user) => match Scope::around(machine, &machine.cwd)? {
            Some(project) => [user, project].into_iter().filter(Scope::exists).collect(),
            None => vec![user.require()?],
        },
    };
    let mut report = serde_json::Map::new();
    for scope in scopes {
        let health = Health::of(machine, &scope);
        if !args.json {
            let agents = if health.agents.is_empty() { "no agents".into() } else { health.agents.join(", ") };
            let Health { due, hand_made, .. } = health;
            ui.line(format!(
                "{}: {} for {agents}; {due} to apply, {hand_made} to reconcile",
                scope.name(),
                scope.tree.display()
            ));
        }
        context.report(&health.faults);
        health.unset_variables.iter().chain(&health.rekey).for_each(|warning| ui.warning(warning));
        report.insert(scope.name().into(), json!(health));
    }
    if args.json {
        ui.json(&report);
    }
    Ok(())
}
