//! `config reconcile`.

use std::io::{self, Read};

use super::{AgentFilter, Context, DryRun, diff, label};
use crate::config::capture::reconcile::{self, Choice};
use crate::config::capture::tokens::Tokens;
use crate::config::plan::Item;
use crate::config::{Checked, Class, Plan, Scope};
use crate::error::Error;

/// Decide about each hand edit: take it into the source, or overwrite it
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: AgentFilter,
    /// Take every edit of a rendered destination into the source
    #[arg(long, group = "auto")]
    auto_writeback: bool,
    /// Overwrite every edit; `revert` brings them back
    #[arg(long, group = "auto")]
    auto_override: bool,
    /// Only list what needs a decision
    #[arg(long, group = "auto")]
    auto_safe: bool,
    #[command(flatten)]
    dry: DryRun,
}

pub fn run(args: &Args, context: &Context) -> Checked<()> {
    let (scope, ui) = (context.scope()?, context.ui);
    let (source, mut plan) = Plan::load(context.machine, &scope, &args.filter.agents)?;
    if reconcile::open_items(&plan).any(|item| item.holds_secret) {
        plan.resolve(context.machine, &source)?;
    }
    context.report(&plan.faults);
    let items: Vec<_> = reconcile::open_items(&plan).collect();
    if items.is_empty() {
        ui.line("nothing to reconcile");
        return Ok(());
    }
    let choices = if args.auto_writeback || args.auto_override || args.auto_safe {
        items.iter().map(|&item| (item, automatic(args, item.class))).collect()
    } else if context.flags.no_input {
        let hint = "add `--auto-writeback`, `--auto-override` or `--auto-safe`";
        return Err(Error::new("reconcile has questions, and `--no-input` forbids them").hint(hint).into());
    } else {
        interview(context, &scope, &Tokens::new(context.machine, &scope, &source)?, &items)
    };
    let outcome = reconcile::settle(context.machine, &scope, &source, &choices, args.dry.dry_run)?;
    for item in items {
        let verb = match (outcome.settled.iter().find(|(slot, _)| *slot == item.slot), &item.target) {
            (Some((_, Choice::WriteBack)), _) => "write back",
            (Some((_, Choice::Override)), Some(_)) => "override",
            (Some((_, Choice::Override)), None) => "remove",
            (Some((_, Choice::Ignore)), _) => "ignore",
            _ => "leave",
        };
        ui.line(format!("{verb:<11}{} ({})", label(&scope, &item.slot), item.class.name()));
    }
    context.announce(&outcome.replaced);
    outcome.warnings.iter().for_each(|warning| ui.warning(warning));
    context.report(&outcome.faults);
    if !args.dry.dry_run && outcome.settled.iter().any(|(_, choice)| *choice == Choice::WriteBack) {
        ui.note(format!("Next: {} passes the edits on to the other agents.", scope.command("apply")));
    }
    Ok(())
}

fn automatic(args: &Args, class: Class) -> Choice {
    match class {
        Class::OrphanDrifted => Choice::Skip,
        _ if args.auto_override => Choice::Override,
        Class::Drift | Class::Conflict if args.auto_writeback => Choice::WriteBack,
        _ => Choice::Skip,
    }
}

/// Reads single letters, from a terminal or a pipe. The choices made before the input ends stand.
fn interview<'a>(
    context: &Context,
    scope: &Scope,
    tokens: &Tokens,
    items: &[&'a Item],
) -> Vec<(&'a Item, Choice)> {
    let mut letters = io::stdin().lock().bytes().map_while(Result::ok).filter(u8::is_ascii_graphic);
    let (ui, mut choices, mut for_the_rest) = (context.ui, Vec::new(), None);
    for &item in items {
        let is_orphan = item.target.is_none();
        let choice = loop {
            if let Some(choice) = for_the_rest {
                break if is_orphan { Choice::Skip } else { choice };
            }
            let menu = match is_orphan {
                true => "[r]emove, [k]eep, [d]iff, [q]uit",
                false => {
                    "[w]rite back, [o]verride, [s]kip, [i]gnore, [d]iff, [q]uit; W, O or S for all the rest"
                }
            };
            ui.note(format!("{}: {}\n  {menu}", label(scope, &item.slot), item.class.meaning()));
            let Some(letter) = letters.next().filter(|&letter| letter != b'q') else { return choices };
            let choice = match (letter.to_ascii_lowercase(), is_orphan) {
                (b'w', false) => Choice::WriteBack,
                (b'o', false) | (b'r', true) => Choice::Override,
                (b'i', false) | (b'k', true) => Choice::Ignore,
                (b's', _) => Choice::Skip,
                (other, _) => {
                    (other == b'd').then(|| ui.note(diff::unified(scope, tokens, item)));
                    continue;
                }
            };
            if !matches!(letter, b'W' | b'O' | b'S') {
                break choice;
            }
            ui.note("  For this and all the rest? [y/n]");
            for_the_rest = (letters.next() == Some(b'y')).then_some(choice);
        };
        choices.push((item, choice));
    }
    choices
}
