//! Checkpoints: what each run found in the files that it changed. They are never pruned.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Scope;
use super::document::Scaffold;
use super::ledger::Record;
use super::slot::{Blob, Part};
use crate::error::{Context, Error, Result};
use crate::files::{self, Access};

const VERSION: u32 = 1;
const MANIFEST: &str = "checkpoint.json";

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    version: u32,
    pub number: u32,
    pub time: Timestamp,
    pub command: String,
    pub files: Vec<Saved>,
    /// Slots that became ours without being written.
    pub(super) adopted: Vec<(PathBuf, SavedSlot)>,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub path: PathBuf,
    /// The mode of the file that was there, whose bytes lie beside the manifest.
    pub(super) before: Option<u32>,
    /// The digest of the file that was left.
    pub(super) after: Option<u64>,
    pub(super) scaffold: Option<Scaffold>,
    pub(super) slots: Vec<SavedSlot>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedSlot {
    pub part: Part,
    pub agents: Vec<String>,
    pub record: Option<Record>,
    /// The lenient digest of what the run left there.
    pub left: Option<u64>,
}

fn folder(scope: &Scope) -> PathBuf {
    scope.state().join("history")
}

fn numbers(scope: &Scope) -> Result<Vec<u32>> {
    let entries = files::list(&folder(scope))?;
    let mut numbers: Vec<u32> =
        entries.iter().filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    numbers.sort_unstable();
    Ok(numbers)
}

/// Newest first, read as they are asked for.
pub fn list(scope: &Scope) -> Result<impl Iterator<Item = Result<Checkpoint>>> {
    let read = move |number: u32| {
        let path = folder(scope).join(number.to_string()).join(MANIFEST);
        // A run that was killed before it wrote its manifest had changed nothing.
        files::read_versioned(&path, VERSION).hint("delete its folder")
    };
    Ok(numbers(scope)?.into_iter().rev().filter_map(move |number| read(number).transpose()))
}

impl Checkpoint {
    pub(super) fn write(
        scope: &Scope,
        time: Timestamp,
        command: &str,
        saved: Vec<(Saved, Option<&Blob>)>,
    ) -> Result<u32> {
        // The folder of a run that was killed before it wrote its manifest is used again.
        let is_whole = |number: &u32| folder(scope).join(number.to_string()).join(MANIFEST).exists();
        let number = numbers(scope)?.into_iter().rfind(is_whole).map_or(1, |last| last + 1);
        let (files, blobs): (_, Vec<_>) = saved.into_iter().unzip();
        let checkpoint =
            Self { version: VERSION, number, time, command: command.to_owned(), files, adopted: Vec::new() };
        for (index, blob) in blobs.into_iter().enumerate() {
            if let Some(blob) = blob {
                files::write(&checkpoint.path(scope, index), &blob.bytes, Access::Private)?;
            }
        }
        checkpoint.save(scope).map(|()| number)
    }

    pub(super) fn save(&self, scope: &Scope) -> Result<()> {
        files::write(&self.path(scope, MANIFEST), &serde_json::to_vec(self)?, Access::Private)
    }

    /// The file at `index`, as the run found it.
    pub(super) fn before(&self, scope: &Scope, index: usize) -> Result<Option<Blob>> {
        let Some(mode) = self.files[index].before else { return Ok(None) };
        let path = self.path(scope, index);
        let blob = Blob::read(&path)?.ok_or_else(|| Error::new("the saved copy is gone").at(path))?;
        Ok(Some(Blob { mode, ..blob }))
    }

    fn path(&self, scope: &Scope, name: impl ToString) -> PathBuf {
        folder(scope).join(self.number.to_string()).join(name.to_string())
    }
}
