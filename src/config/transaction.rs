//! The one way that anything is written: a checkpoint first, then the files, then the ledger.
//!
//! A run that is killed midway leaves whole files, which the next one finds equal to their targets.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::document::{Document, Scaffold};
use super::history::{Checkpoint, Saved, SavedSlot};
use super::ledger::{Ledger, Record};
use super::slot::{Blob, Content, Part, Slot};
use super::writer::{self, Guard};
use super::{Scope, secrets};
use crate::agents::config::Level;
use crate::error::{Context, Error, Result};
use crate::parallel;

/// How often a shared file is read again because its agent wrote it meanwhile.
const MAX_ATTEMPTS: usize = 100;
/// Neighbours share a folder, which threads would queue for.
const FILES_PER_BATCH: usize = 16;

pub struct Change {
    pub slot: Slot,
    pub agents: Vec<String>,
    /// `None` removes it.
    pub content: Option<Content>,
    pub record: Option<Record>,
}

/// The very bytes and mode to give a file, as long as it has the digest `expected`.
pub struct Restoration {
    pub expected: Option<u64>,
    pub blob: Option<Blob>,
    pub scaffold: Scaffold,
}

#[derive(Default)]
pub struct Transaction {
    pub changes: Vec<Change>,
    pub restorations: HashMap<PathBuf, Restoration>,
}

#[derive(Default)]
pub struct Receipt {
    pub checkpoint: Option<u32>,
    /// Each names a file that was left as it was.
    pub faults: Vec<Error>,
}

impl Receipt {
    pub fn failed(&self, path: &Path) -> bool {
        self.faults.iter().any(|fault| fault.file.as_deref() == Some(path))
    }
}

/// All that happens to one file.
#[derive(Clone)]
struct Edit<'a> {
    path: &'a Path,
    changes: Vec<&'a Change>,
    before: Option<Blob>,
    after: Option<Blob>,
    scaffold: Scaffold,
}

impl Transaction {
    /// The caller holds the scope's lock.
    pub fn commit(
        &self,
        scope: &Scope,
        ledger: &mut Ledger,
        time: Timestamp,
        command: &str,
    ) -> Result<Receipt> {
        let mut by_file: BTreeMap<OsString, Vec<&Change>> = BTreeMap::new();
        self.changes
            .iter()
            .for_each(|change| by_file.entry(change.slot.path.clone().into()).or_default().push(change));
        let (mut receipt, mut edits) = (Receipt::default(), Vec::new());
        for changes in by_file.into_values() {
            self.prepare(scope, ledger, changes)
                .map_or_else(|fault| receipt.faults.push(fault), |edit| edits.push(edit));
        }
        if !edits.is_empty() {
            let saved = edits.iter().map(|edit| (edit.saved(ledger), edit.before.as_ref())).collect();
            receipt.checkpoint = Some(Checkpoint::write(scope, time, command, saved)?);
        }
        let written = parallel::map(&edits, FILES_PER_BATCH, |edit| self.write(scope, ledger, edit.clone()));
        let mut emptied = Vec::new();
        for (planned, written) in edits.iter().zip(written) {
            match written {
                Err(fault) => receipt.faults.push(Error { file: Some(planned.path.to_owned()), ..fault }),
                Ok((edit, made)) => {
                    ledger.folders.extend(made);
                    emptied.extend(edit.after.is_none().then_some(edit.path));
                    edit.enter(ledger);
                }
            }
        }
        emptied.into_iter().for_each(|path| writer::prune(path, &scope.root, &mut ledger.folders));
        ledger.save(scope)?;
        Ok(receipt)
    }

    fn prepare<'a>(&self, scope: &Scope, ledger: &Ledger, changes: Vec<&'a Change>) -> Result<Edit<'a>> {
        let path = &changes[0].slot.path;
        let before = Blob::read(path)?;
        let mut scaffold = ledger.scaffolds.get(path).cloned().unwrap_or_default();
        let restoration =
            self.restorations.get(path).filter(|it| it.expected == before.as_ref().map(Blob::digest));
        let mut after = match (restoration, &changes[0].slot.part, &changes[0].content) {
            (Some(restoration), ..) => {
                scaffold = restoration.scaffold.clone();
                restoration.blob.clone()
            }
            (None, Part::Whole, Some(Content::File(blob))) => {
                Some(Blob { mode: mode_for(blob, before.as_ref()), ..blob.clone() })
            }
            (None, Part::Whole, _) => None,
            (None, ..) => edit_shared(scope, path, before.as_ref(), &changes, &mut scaffold).at(path)?,
        };
        if changes.iter().any(|change| change.record.as_ref().is_some_and(|record| record.holds_secret)) {
            secrets::check_hidden_from_git(path)?;
            after.iter_mut().for_each(|blob| blob.mode = secrets::PRIVATE_MODE);
        }
        Ok(Edit { path, changes, before, after, scaffold })
    }

    /// Returns what was done in the end, and the folders that it made.
    fn write<'a>(
        &self,
        scope: &Scope,
        ledger: &Ledger,
        mut edit: Edit<'a>,
    ) -> Result<(Edit<'a>, Vec<PathBuf>)> {
        let exact = self.restorations.contains_key(edit.path);
        for _ in 0..MAX_ATTEMPTS {
            let _guard = Guard::take(edit.path)?;
            if edit.is_shared() && Blob::read(edit.path)? != edit.before {
                let again = self.prepare(scope, ledger, edit.changes.clone())?;
                // The checkpoint has these slots as they were, so it must still be true of them.
                if again.slots_before()? != edit.slots_before()? {
                    break;
                }
                edit = again;
            }
            match writer::swap(edit.path, edit.before.as_ref(), edit.after.as_ref(), exact)? {
                Some(made) => return Ok((edit, made)),
                None if edit.is_shared() => {}
                None => break,
            }
        }
        Err(Error::new("another program changed it meanwhile").hint("run the command again"))
    }
}

impl Edit<'_> {
    fn is_shared(&self) -> bool {
        self.changes[0].slot.part != Part::Whole
    }

    fn slots_before(&self) -> Result<Vec<Option<serde_json::Value>>> {
        let document = Document::of(self.path, self.before.as_ref())?;
        Ok(self.changes.iter().map(|change| document.get(&change.slot.part)).collect())
    }

    fn saved(&self, ledger: &Ledger) -> Saved {
        let slots = self.changes.iter().map(|Change { slot, agents, content, .. }| SavedSlot {
            part: slot.part.clone(),
            agents: agents.clone(),
            record: ledger.records.get(slot).cloned(),
            left: content.as_ref().map(Content::lenient_digest),
        });
        let (before, after) =
            (self.before.as_ref().map(|blob| blob.mode), self.after.as_ref().map(Blob::digest));
        let scaffold = ledger.scaffolds.get(self.path).cloned();
        Saved { path: self.path.to_owned(), before, after, scaffold, slots: slots.collect() }
    }

    fn enter(self, ledger: &mut Ledger) {
        for Change { slot, record, .. } in self.changes {
            ledger.enter(slot, record.clone());
        }
        if self.after.is_none() || self.scaffold == Scaffold::default() {
            ledger.scaffolds.remove(self.path);
        } else {
            ledger.scaffolds.insert(self.path.to_owned(), self.scaffold);
        }
    }
}

/// A file that is replaced keeps its mode, apart from whether it can be run.
fn mode_for(new: &Blob, old: Option<&Blob>) -> u32 {
    match old {
        None => new.mode,
        Some(old) if old.is_executable() == new.is_executable() => old.mode,
        Some(old) if new.is_executable() => old.mode | (old.mode & 0o444) >> 2,
        Some(old) => old.mode & !0o111,
    }
}

fn edit_shared(
    scope: &Scope,
    path: &Path,
    before: Option<&Blob>,
    changes: &[&Change],
    scaffold: &mut Scaffold,
) -> Result<Option<Blob>> {
    let mut document = Document::of(path, before)?;
    match before.map(Blob::verbatim).transpose()? {
        None => *scaffold = Scaffold { file: true, ..Scaffold::default() },
        Some(text) if text.trim_start_matches('\u{feff}').trim().is_empty() => {
            scaffold.blank = Some(text.to_owned())
        }
        Some(_) => {}
    }
    let parts = changes.iter().map(|change| match &change.content {
        Some(Content::Value(value)) => (&change.slot.part, Some(value)),
        _ => (&change.slot.part, None),
    });
    document.edit(&parts.collect::<Vec<_>>(), scaffold)?;
    let mut text = document.text();
    if text.chars().all(|c| c.is_whitespace() || matches!(c, '{' | '}' | '\u{feff}')) {
        if scaffold.file {
            return Ok(None);
        }
        text = scaffold.blank.take().unwrap_or(text);
    }
    // Agents go on to keep their credentials in the user's files.
    let fresh = if scope.level == Level::User { 0o600 } else { 0o644 };
    Ok(Some(Blob { mode: before.map_or(fresh, |blob| blob.mode), ..Blob::new(text) }))
}
