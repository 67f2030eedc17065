//! `config apply`.

use std::collections::BTreeMap;

use serde_json::json;

use super::{AgentFilter, Context, DryRun, diff, label, plugin};
use crate::cli::ui::Ui;
use crate::config::apply::{self, Action, Options, Outcome, Summary};
use crate::config::capture::tokens::Tokens;
use crate::config::plugins::switches::StillOn;
use crate::config::render::{Loss, Skip};
use crate::config::{Blob, Checked, Content, Kind, Scope, Source, launch};
use crate::error::Error;
use crate::words::count;

/// Without `--verbose`, a longer list of what was written is left to the totals.
const SHORT_LIST: usize = 20;

/// Write each enabled agent's files from the source
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: AgentFilter,
    /// Overwrite hand edits too; `revert` brings them back
    #[arg(long, short)]
    force: bool,
    #[command(flatten)]
    dry: DryRun,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[arg(long = "no-git-backup", hide = true)]
    _no_git_backup: bool,
}

pub fn run(args: &Args, context: &Context) -> Checked<()> {
    let options = Options { only: &args.filter.agents, force: args.force, dry_run: args.dry.dry_run };
    apply_and_report(&context.scope()?, options, args.json, context)
}

pub fn apply_and_report(scope: &Scope, options: Options, as_json: bool, context: &Context) -> Checked<()> {
    let (outcome, ui) = (apply::apply(context.machine, scope, options)?, context.ui);
    let Outcome { steps, summary, checkpoint, .. } = &outcome;
    if as_json {
        let step = |step: &apply::Step| json!({ "path": step.slot.path, "pointer": step.slot.pointer(), "class": step.class, "action": step.action });
        let steps: Vec<_> = steps.iter().map(step).collect();
        let approved: Vec<_> = outcome.approved.iter().map(|news| &news.after.origin).collect();
        ui.json(&json!({
            "steps": steps, "coverage": summary.coverage, "skips": summary.skips, "plugins": summary.plugins,
            "still_on": summary.still_on, "approved": approved, "checkpoint": checkpoint,
        }));
    } else if outcome.approved.len() + outcome.starts.len() > 0 {
        let source = Source::default();
        let tokens = Tokens::new(context.machine, scope, &source)?;
        outcome.approved.iter().for_each(|news| ui.line(diff::definition(&tokens, news)));
        for (origin, text) in &outcome.starts {
            let text = tokens.mask(&Content::File(Blob::new(text.trim_end().to_owned())));
            ui.line(format!("{origin} will {}", text.replace('\n', "\n  ")));
        }
        if !outcome.approved.is_empty() && context.machine.which(launch::PROGRAM).is_none() {
            let warning = Error::new("agents will not find ridealong, which is not on PATH");
            ui.warning(
                &warning.hint(format!("link {} into a folder of PATH", context.machine.program.display())),
            );
        }
    }
    report_steps(
        ui,
        scope,
        &outcome,
        !as_json && (context.verbose || options.dry_run || steps.len() <= SHORT_LIST),
    );
    if summary.coverage.is_empty() {
        ui.warning(
            &Error::new("no agents are enabled").hint(format!("run {}", scope.command("agent add NAME"))),
        );
    } else if !as_json {
        ui.line(totals(&outcome, options.dry_run));
        report_coverage(ui, summary);
        plugin::print_rows(context, &summary.plugins);
        report_still_on(ui, &summary.still_on);
    }
    Ok(())
}

/// Lists what was done, if asked to. What was left alone or failed is an error.
pub fn report_steps(ui: &Ui, scope: &Scope, outcome: &Outcome, list: bool) {
    let mut kept = Vec::new();
    for step in &outcome.steps {
        let verb = match step.action {
            Action::Synced => "synced",
            Action::Write => "write",
            Action::Remove => "remove",
            Action::Keep => {
                kept.push(format!(
                    "\n  {}: {} ({})",
                    label(scope, &step.slot),
                    step.class.meaning(),
                    step.class.name()
                ));
                continue;
            }
        };
        if list {
            ui.line(format!("{verb:<7}{}", label(scope, &step.slot)));
        }
    }
    outcome.faults.iter().for_each(|fault| ui.error(fault));
    if !kept.is_empty() {
        let [reconcile, import, force] =
            ["reconcile", "import AGENT", "apply --force"].map(|words| scope.command(words));
        let hint = format!(
            "choose for each with {reconcile}, take them into the source with {import}, or overwrite them with {force}"
        );
        ui.error(
            &Error::new(format!("left {} alone:{}", count(kept.len(), "destination"), kept.concat()))
                .hint(hint),
        );
    }
}

pub fn totals(outcome: &Outcome, dry_run: bool) -> String {
    let done = |action| outcome.steps.iter().filter(move |step| step.action == action);
    let (written, removed) = (done(Action::Write).count(), done(Action::Remove).count());
    if written + removed + done(Action::Keep).count() + outcome.faults.len() + outcome.approved.len() == 0 {
        return format!("up to date: {} ops, no changes", outcome.summary.slots);
    }
    let keys = done(Action::Remove).filter(|step| step.slot.pointer().is_some()).count();
    let removals = if removed > 0 {
        format!(", removed: {keys} key(s), {} file(s)", removed - keys)
    } else {
        String::new()
    };
    format!("{}: {written} ops{removals}", if dry_run { "would apply" } else { "applied" })
}

fn report_coverage(ui: &Ui, summary: &Summary) {
    for (agent, kinds) in &summary.coverage {
        ui.line(format!("  {agent:<12}{}", count_line(kinds.iter().map(|(kind, number)| (*kind, *number)))));
        for line in
            skip_lines(summary.skips.iter().filter(|skip| skip.agent == *agent && skip.plugin.is_none()))
        {
            ui.line(format!("  {:<12}{line}", ""));
        }
    }
}

pub fn count_line(counts: impl Iterator<Item = (Kind, usize)>) -> String {
    let counts: Vec<_> = counts.map(|(kind, number)| format!("{number} {}", kind.name())).collect();
    if counts.is_empty() { "nothing".into() } else { counts.join(", ") }
}

pub fn report_still_on(ui: &Ui, still_on: &[StillOn]) {
    for StillOn { plugin, agent, components, is_declared } in still_on {
        let why = if *is_declared {
            "it has no per-project switch for"
        } else {
            "the project does not declare it, so it keeps"
        };
        let components: Vec<_> = components.iter().map(ToString::to_string).collect();
        ui.line(format!("plugin {plugin} still loads in {agent}: {why} {}", components.join(", ")));
    }
}

/// One line for all that lose the same.
pub fn skip_lines<'a>(skips: impl Iterator<Item = &'a Skip>) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for Skip { origin, kind, reason, .. } in skips {
        let verb = if *kind == Loss::Dropped { "dropped" } else { "reduced" };
        groups.entry((verb, origin.kind.name(), reason)).or_default().push(&origin.name);
    }
    groups
        .into_iter()
        .map(|((verb, kind, reason), names)| format!("{verb} {kind} {}: {reason}", names.join(", ")))
        .collect()
}
