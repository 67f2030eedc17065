//! `config revert`.

use serde_json::json;

use super::{AgentFilter, Context, DryRun, label};
use crate::config::revert::{self, Reach};
use crate::config::{Scope, history, source};
use crate::error::{Error, Result};
use crate::words::count;

/// Undo the last run that wrote anything
#[derive(clap::Args)]
pub struct Args {
    /// Only this agent's files
    #[arg(conflicts_with_all = ["all", "agents"])]
    agent: Option<String>,
    #[command(flatten)]
    filter: AgentFilter,
    /// Every agent's files, which is the default
    #[arg(long, conflicts_with = "agents")]
    all: bool,
    /// Undo every run after this checkpoint; 0 is before the first, and `HEAD~2` is two runs back
    #[arg(long, value_name = "CHECKPOINT")]
    to: Option<String>,
    /// Overwrite what was edited since, too; another `revert` brings it back
    #[arg(long, short)]
    force: bool,
    /// List the checkpoints
    #[arg(long)]
    list: bool,
    /// Print the list as JSON
    #[arg(long, requires = "list")]
    json: bool,
    #[command(flatten)]
    dry: DryRun,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let (scope, ui) = (context.scope()?, context.ui);
    if args.list {
        return list(args.json, context, &scope);
    }
    let names = args.agent.iter().chain(&args.filter.agents).filter(|name| *name != "*");
    let agents = names.map(|name| source::agent(name).map(|agent| agent.name)).collect::<Result<Vec<_>>>()?;
    let see_list = format!("{} shows the checkpoints", scope.command("revert --list"));
    let reach = match args.to.as_deref().map(|to| (to, to.strip_prefix("HEAD~"))) {
        None => Ok(Reach::Last(1)),
        Some((_, Some(runs))) => runs.parse().map(Reach::Last),
        Some((number, None)) => number.parse().map(Reach::After),
    };
    let reach = reach.map_err(|_| Error::new("`--to` takes a checkpoint's number").hint(&see_list))?;
    let outcome = revert::revert(context.machine, &scope, &agents, reach, args.force, args.dry.dry_run)?;
    let Some(oldest) = outcome.undone.last() else {
        return Err(Error::new("there is nothing to revert").hint(see_list));
    };
    for (slot, is_restored) in &outcome.slots {
        ui.line(format!("{:<8}{}", if *is_restored { "restore" } else { "remove" }, label(&scope, slot)));
    }
    if !outcome.slots.is_empty() {
        let verb = if args.dry.dry_run { "would revert" } else { "reverted" };
        ui.line(format!("{verb} {}", count(outcome.undone.len(), "run")));
        (!args.dry.dry_run).then(|| ui.note(format!("Another {} undoes this one.", scope.command("revert"))));
    }
    if !outcome.kept.is_empty() {
        let kept: String = outcome.kept.iter().map(|slot| format!("\n  {}", label(&scope, slot))).collect();
        let only = if agents.is_empty() { String::new() } else { format!(" --agents {}", agents.join(",")) };
        let force = scope.command(&format!("revert --to {} --force{only}", oldest.saturating_sub(1)));
        ui.error(
            &Error::new(format!("left alone what was edited since:{kept}"))
                .hint(format!("{force} overwrites the edits")),
        );
    }
    context.report(&outcome.faults);
    Ok(())
}

fn list(as_json: bool, context: &Context, scope: &Scope) -> Result<()> {
    let mut rows = Vec::new();
    for checkpoint in history::list(scope)? {
        let history::Checkpoint { number, time, command, files, .. } = checkpoint?;
        if !as_json {
            let time = time.strftime("%F %R UTC");
            context.ui.line(format!("{number:>4}  {time}  {command:<10}{}", count(files.len(), "file")));
        }
        let files: Vec<_> = files.into_iter().map(|file| file.path).collect();
        rows.push(json!({ "number": number, "time": time, "command": command, "files": files }));
    }
    if as_json {
        context.ui.json(&rows);
    }
    Ok(())
}
