//! `config diff`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use similar::TextDiff;

use super::{AgentFilter, Context, label};
use crate::config::capture::tokens::Tokens;
use crate::config::launch::News;
use crate::config::plan::Item;
use crate::config::{Blob, Checked, Content, Plan, Scope, secrets};
use crate::error::Error;

/// Show how destinations differ from the source, with credentials masked
#[derive(clap::Args)]
pub struct Args {
    /// Only this file or folder
    path: Option<PathBuf>,
    #[command(flatten)]
    filter: AgentFilter,
    /// Exit with 2 if anything differs
    #[arg(long)]
    exit_code: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Hunk<'a> {
    path: &'a Path,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<String>,
    source: String,
    dest: String,
}

pub fn run(args: &Args, context: &Context) -> Checked<bool> {
    let scope = context.scope()?;
    let (source, plan) = Plan::load(context.machine, &scope, &args.filter.agents)?;
    let mut items: Vec<_> = match &args.path {
        Some(path) => plan.under(&scope, &context.machine.cwd.join(path)).collect(),
        None => plan.items.iter().collect(),
    };
    if let Some(path) = args.path.as_ref().filter(|_| items.is_empty() && plan.faults.is_empty()) {
        let hint = format!("{} lists the destinations", scope.command("status --verbose"));
        return Err(Error::new("nothing is rendered there").at(path).hint(hint).into());
    }
    let news: Vec<_> =
        plan.unapproved.iter().filter(|it| items.iter().any(|item| item.origin == it.after.origin)).collect();
    items.retain(|item| item.needs_attention());
    let tokens = Tokens::new(context.machine, &scope, &source)?;
    if args.json {
        context
            .ui
            .json(&json!({ "hunks": items.iter().map(|item| hunk(&tokens, item)).collect::<Vec<_>>() }));
    } else if items.is_empty() && news.is_empty() {
        context.ui.line("no diff");
    } else {
        news.iter().for_each(|news| context.ui.line(definition(&tokens, news)));
        items.iter().for_each(|item| context.ui.line(unified(&scope, &tokens, item)));
    }
    context.report(&plan.faults);
    Ok(args.exit_code && (!items.is_empty() || plan.awaits_approval() && !news.is_empty()))
}

fn hunk<'a>(tokens: &Tokens, item: &'a Item) -> Hunk<'a> {
    let show = |content: Option<&Content>| content.map(|content| tokens.mask(content)).unwrap_or_default();
    let (source, dest) =
        (show(item.target.as_ref().map(|target| &target.content)), show(secrets::concealed(item).as_ref()));
    Hunk { path: &item.slot.path, pointer: item.slot.pointer(), source, dest }
}

/// What the launcher is to start, against what it started before.
pub fn definition(tokens: &Tokens, News { before, after }: &News) -> String {
    let [old, new] = [before.as_ref(), Some(after)].map(|grant| {
        grant.map(|grant| tokens.mask(&Content::File(Blob::new(grant.describe())))).unwrap_or_default()
    });
    let diff = TextDiff::from_lines(&old, &new);
    let lines =
        diff.iter_all_changes().map(|change| format!("\n  {} {}", change.tag(), change.value().trim_end()));
    let state = if before.is_some() { "changed" } else { "new" };
    format!("{} is {state}, and starts through ridealong:{}", after.origin, lines.collect::<String>())
}

pub fn unified(scope: &Scope, tokens: &Tokens, item: &Item) -> String {
    let (Hunk { source, dest, .. }, label) = (hunk(tokens, item), label(scope, &item.slot));
    let lines = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(&source, &dest)
        .unified_diff()
        .to_string();
    let lines = if lines.is_empty() {
        "(only a credential, the line ends or the byte order mark differ)"
    } else {
        lines.trim_end()
    };
    format!("--- source {label}\n+++ dest   {label} ({})\n{lines}", item.class.name())
}
