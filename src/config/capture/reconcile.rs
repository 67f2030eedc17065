//! Settles each hand edit as the person decides.

use std::path::PathBuf;

use super::Capture;
use super::tokens::Replaced;
use crate::config::form::Meaning;
use crate::config::ledger::{Ledger, Record};
use crate::config::plan::{Class, Item, Plan};
use crate::config::render::Target;
use crate::config::slot::{Kind, Slot};
use crate::config::transaction::Transaction;
use crate::config::{Scope, Source};
use crate::error::{Error, Result};
use crate::machine::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// The source takes the edit.
    WriteBack,
    /// The destination takes the source; an orphan is removed.
    Override,
    /// It stays as it is, and is not brought up again; an orphan becomes the person's own.
    Ignore,
    Skip,
}

#[derive(Default)]
pub struct Outcome {
    pub settled: Vec<(Slot, Choice)>,
    pub replaced: Vec<Replaced>,
    pub warnings: Vec<Error>,
    pub faults: Vec<Error>,
}

pub fn open_items(plan: &Plan) -> impl Iterator<Item = &Item> {
    plan.items.iter().filter(|item| item.class.is_hand_made() && !item.ignored)
}

/// The person may have taken a while to choose, so the lock is taken only now.
pub fn settle(
    machine: &Machine,
    scope: &Scope,
    source: &Source,
    choices: &[(&Item, Choice)],
    dry_run: bool,
) -> Result<Outcome> {
    let _lock = (!dry_run).then(|| scope.lock()).transpose()?;
    let (mut ledger, mut capture) = (Ledger::load(scope)?, Capture::new(machine, scope, source)?);
    let (mut outcome, mut changes, mut adopted, mut agents) =
        (Outcome::default(), Vec::new(), Vec::new(), Vec::new());
    for &(item, choice) in choices {
        match (choice, &item.target) {
            (Choice::Skip, _) | (Choice::WriteBack, None) => continue,
            (Choice::Override, target) => {
                target.iter().filter(|target| target.acts).for_each(|target| _ = ledger.approve(target));
                changes.push(item.change());
            }
            (Choice::Ignore, None) => drop(ledger.records.remove(&item.slot)),
            (Choice::Ignore, Some(_)) => drop(ledger.ignored.insert(item.slot.clone())),
            (Choice::WriteBack, Some(target)) => {
                if let Err(error) = capture.all_or_nothing(|capture| {
                    write_back(capture, item, target, ledger.records.get(&item.slot))
                }) {
                    let cause = format!("{} was not written back: {}", item.origin, error.cause);
                    outcome.faults.push(Error { cause, ..error }.at(&item.slot.path));
                    continue;
                }
                agents.extend(item.agents.iter().cloned());
                adopted.extend(item.found.iter().map(|found| (item, found, &target.file)));
            }
        }
        outcome.settled.push((item.slot.clone(), choice));
    }
    if !dry_run && !outcome.settled.is_empty() {
        changes.extend(capture.changes(&agents));
        let receipt = Transaction { changes, ..Transaction::default() }.commit(
            scope,
            &mut ledger,
            machine.now,
            "reconcile",
        )?;
        if !capture.files.keys().any(|file| receipt.failed(file)) {
            let record = |(item, found, file): (&Item, _, &PathBuf)| {
                (
                    item.slot.clone(),
                    Some(Record { target: None, source: super::digest_of(file), ..item.record(found) }),
                )
            };
            ledger.adopt(scope, adopted.into_iter().map(record).collect(), receipt.checkpoint)?;
        }
        outcome.settled.retain(|(slot, _)| !receipt.failed(&slot.path));
        outcome.faults.extend(receipt.faults);
    }
    (outcome.replaced, outcome.warnings) = (capture.tokens.replaced, capture.doubled);
    Ok(outcome)
}

fn write_back(capture: &mut Capture, item: &Item, target: &Target, record: Option<&Record>) -> Result<()> {
    super::refuse_plugins(capture.scope, target)?;
    let Some(found) = &item.found else {
        if item.origin.kind == Kind::Hook {
            let import = capture.scope.command(&format!("import {}:hook", item.agents[0]));
            let hint =
                format!("edit {}, or take the new command with {import}", capture.scope.show(&target.file));
            return Err(Error::new("it was removed, or its command was changed").hint(hint));
        }
        if item.class == Class::Conflict {
            let hint = format!("delete {} yourself if you mean it", capture.scope.show(&target.file));
            return Err(Error::new("it was removed, but its source has changed since").hint(hint));
        }
        return capture.stage(&target.file, None);
    };
    let has_fragments = |content| match target.form.read(&item.origin, content) {
        Ok(Meaning::Memory(memory)) => memory.collapse().map_or(true, |files| files.len() > 1),
        _ => false,
    };
    if has_fragments(&target.content) && !has_fragments(found) {
        let import = capture.scope.command(&format!("import {}:memory", item.agents[0]));
        return Err(
            Error::new("its fragment markers are gone").hint(format!("{import} takes it as one page"))
        );
    }
    capture.take(&Target { content: found.clone(), ..target.clone() }, Some(&target.content), record)
}
