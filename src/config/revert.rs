//! Gives back what earlier runs found. What was edited since stays, and a revert leaves a checkpoint too.

use std::collections::BTreeMap;

use super::Scope;
use super::document::Document;
use super::history::{self, Checkpoint, SavedSlot};
use super::ledger::{Ledger, Record};
use super::links::Links;
use super::slot::{Blob, Content, Part, Slot};
use super::transaction::{Change, Restoration, Transaction};
use crate::error::{Error, Result};
use crate::machine::Machine;

#[derive(Clone, Copy)]
pub enum Reach {
    /// This many runs.
    Last(usize),
    /// Every run after the checkpoint of this number.
    After(u32),
}

#[derive(Default)]
pub struct Outcome {
    pub undone: Vec<u32>,
    /// Each slot, and whether it holds something again.
    pub slots: Vec<(Slot, bool)>,
    /// Edited since the run, and left alone.
    pub kept: Vec<Slot>,
    pub faults: Vec<Error>,
}

/// Undoes what concerns `agents`, or everything if none is named.
pub fn revert(
    machine: &Machine,
    scope: &Scope,
    agents: &[&str],
    reach: Reach,
    force: bool,
    dry_run: bool,
) -> Result<Outcome> {
    let _lock = (!dry_run).then(|| scope.lock()).transpose()?;
    let is_chosen =
        |slot: &SavedSlot| agents.is_empty() || slot.agents.iter().any(|it| agents.contains(&it.as_str()));
    let (mut outcome, mut undo) = (Outcome::default(), Undo::default());
    for checkpoint in history::list(scope)? {
        let checkpoint = checkpoint?;
        match reach {
            Reach::Last(runs) if outcome.undone.len() == runs => break,
            Reach::After(number) if checkpoint.number <= number => break,
            _ => {}
        }
        if checkpoint.files.iter().flat_map(|file| &file.slots).any(is_chosen) {
            outcome.undone.push(checkpoint.number);
        }
        undo.add(scope, &checkpoint, is_chosen)?;
    }
    let Undo { changes, mut transaction, mut adopted, left } = undo;
    let mut links = Links::new(scope);
    for (slot, change) in changes {
        let is_source = slot.path.starts_with(&scope.tree);
        match links.destination(&slot.path) {
            Ok(now) if now.as_ref().map_or(is_source, |now| now.path == slot.path) => {
                let is_edit = |found: u64| {
                    ![left[&slot], change.content.as_ref().map(Content::lenient_digest)]
                        .contains(&Some(found))
                };
                match read(&slot) {
                    Ok(Some(found)) if !force && is_edit(found.lenient_digest()) => outcome.kept.push(slot),
                    _ => transaction.changes.push(change),
                }
            }
            _ => {
                outcome.faults.push(Error::new("it has become a link").at(slot.path).hint("remove the link"))
            }
        }
    }
    outcome.slots =
        transaction.changes.iter().map(|change| (change.slot.clone(), change.content.is_some())).collect();
    if !dry_run && !transaction.changes.is_empty() {
        let mut ledger = Ledger::load(scope)?;
        for change in &mut transaction.changes {
            if let Some(record) = adopted.remove(&change.slot) {
                change.record = record;
            }
        }
        let receipt = transaction.commit(scope, &mut ledger, machine.now, "revert")?;
        ledger.adopt(scope, adopted.into_iter().collect(), receipt.checkpoint)?;
        outcome.slots.retain(|(slot, _)| !receipt.failed(&slot.path));
        outcome.faults.extend(receipt.faults);
    }
    Ok(outcome)
}

fn read(slot: &Slot) -> Result<Option<Content>> {
    Ok(match &slot.part {
        Part::Whole => Blob::read(&slot.path)?.map(Content::File),
        part => Document::read(&slot.path)?.get(part).map(Content::Value),
    })
}

#[derive(Default)]
struct Undo {
    changes: BTreeMap<Slot, Change>,
    transaction: Transaction,
    /// The records that slots had before they were adopted.
    adopted: BTreeMap<Slot, Option<Record>>,
    /// What the newest of the runs left in each slot.
    left: BTreeMap<Slot, Option<u64>>,
}

impl Undo {
    /// Checkpoints come newest first, so the oldest has the last word.
    fn add(
        &mut self,
        scope: &Scope,
        checkpoint: &Checkpoint,
        is_chosen: impl Fn(&SavedSlot) -> bool,
    ) -> Result<()> {
        for (index, file) in
            checkpoint.files.iter().enumerate().filter(|(_, file)| file.slots.iter().any(&is_chosen))
        {
            let before = checkpoint.before(scope, index)?;
            let is_shared = file.slots[0].part != Part::Whole;
            let document = is_shared.then(|| Document::of(&file.path, before.as_ref())).transpose()?;
            // A shared file gets its very bytes back only if nothing else has changed it in between.
            let expected = match self.transaction.restorations.remove(&file.path) {
                Some(later) => {
                    (later.blob.as_ref().map(Blob::digest) == file.after).then_some(later.expected)
                }
                None => (!is_shared || !self.changes.keys().any(|slot| slot.path == file.path))
                    .then_some(file.after),
            };
            if let Some(expected) = expected.filter(|_| file.slots.iter().all(&is_chosen)) {
                let scaffold = file.scaffold.clone().unwrap_or_default();
                self.transaction
                    .restorations
                    .insert(file.path.clone(), Restoration { expected, blob: before.clone(), scaffold });
            }
            for SavedSlot { part, agents, record, left } in file.slots.iter().filter(|slot| is_chosen(slot)) {
                let content = match &document {
                    Some(document) => document.get(part).map(Content::Value),
                    None => before.clone().map(Content::File),
                };
                let slot = Slot { path: file.path.clone(), part: part.clone() };
                self.adopted.remove(&slot);
                self.left.entry(slot.clone()).or_insert(*left);
                self.changes.insert(
                    slot.clone(),
                    Change { slot, agents: agents.clone(), content, record: record.clone() },
                );
            }
        }
        for (path, saved) in checkpoint.adopted.iter().filter(|(_, slot)| is_chosen(slot)) {
            self.adopted.insert(Slot { path: path.clone(), part: saved.part.clone() }, saved.record.clone());
        }
        Ok(())
    }
}
