//! How far each chat has been exported, which lets a hook read only the new turn and none of the store.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::agents::chats::{Bookmark, NativeChat};
use crate::chat::Workspace;
use crate::error::{Context, Result};
use crate::files::{self, Stamp, cache};
use crate::store::{Folder, Key, OpenSegment, Stored, Tip, Written};

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The files that hold everything before the bookmarks.
    files: BTreeMap<String, Stamp>,
    pub(super) streams: BTreeMap<String, Progress>,
    #[serde(skip)]
    pub(super) new_files: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub bookmark: Option<Bookmark>,
    pub tip: Tip,
    pub open: Option<OpenSegment>,
    pub title: Option<Key>,
}

impl Ledger {
    fn path(workspace: &Workspace<'_>, chat: &NativeChat) -> PathBuf {
        workspace.cache("ledgers").join(format!("{:016x}", Key::of(&[&chat.path.to_string_lossy()]).0))
    }

    pub(super) fn load(workspace: &Workspace<'_>, chat: &NativeChat) -> Option<Self> {
        cache::load(&Self::path(workspace, chat))
    }

    pub(super) fn save(&self, workspace: &Workspace<'_>, chat: &NativeChat) -> Result<()> {
        OwnSegments::add(workspace, &self.new_files)?;
        cache::save(&Self::path(workspace, chat), self)
    }

    /// Makes the next export look at the store, as it must once that has records which the ledger lacks.
    pub fn discard(workspace: &Workspace<'_>, chat: &NativeChat) -> Result<()> {
        files::remove(&Self::path(workspace, chat)).map(drop)
    }

    /// Whether the work tree still has those files. A switch there and back changes only their times, which
    /// counts if `strict`.
    pub(super) fn is_intact(&self, folder: &Folder<'_>, strict: bool) -> bool {
        self.files.iter().all(|(name, then)| {
            Stamp::of(&folder.path(name)).is_some_and(|now| now.len == then.len && (!strict || now == *then))
        })
    }

    pub(super) fn rely_on(&mut self, folder: &Folder<'_>, files: &[Stored]) {
        let stamped =
            files.iter().filter_map(|file| Some((file.name.clone(), Stamp::of(&folder.path(&file.name))?)));
        self.files.extend(stamped);
    }

    pub(super) fn add(&mut self, written: Vec<Written>) {
        for Written { name, stamp } in written {
            if self.files.insert(name.clone(), stamp).is_none() {
                self.new_files.push(name);
            }
        }
    }
}

/// The names of the files that this clone wrote. When they come back from the remote, there is nothing to restore.
pub struct OwnSegments;

impl OwnSegments {
    const FILE: &str = "own-segments";

    fn add(workspace: &Workspace<'_>, names: &[String]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let path = workspace.cache(Self::FILE);
        let mut file = cache::open(&path)?;
        file.seek(SeekFrom::End(0))
            .and_then(|_| file.write_all((names.join("\n") + "\n").as_bytes()))
            .at(path)
    }

    pub fn load(workspace: &Workspace<'_>) -> HashSet<String> {
        fs::read_to_string(workspace.cache(Self::FILE))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }
}
