//! What the chat job asks of an agent, whether that keeps its chats in logs, in a database or behind a command.

use std::collections::BTreeMap;
use std::fs::{DirEntry, Metadata};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::conversation::Event;
use super::hook_io::{Moment, Payload};
use crate::error::{Error, Result};
use crate::files::Stamp;
use crate::files::json::Json;
use crate::machine::Machine;
use crate::parallel;
use crate::store::{Key, Kind, Record};

/// Stands in for what a tool read from outside the repository.
pub const STUB: &str = "[not stored: read from outside the repository]";

pub trait Chats: Sync {
    /// Every chat that may have been held under one of `roots`, without reading any.
    fn find(&self, machine: &Machine, roots: &[PathBuf]) -> Result<Vec<Found>>;

    /// Reads just enough to say which chat is at `path`, if any is. A chat's answer never changes.
    fn identify(&self, machine: &Machine, path: &Path) -> Result<Option<NativeChat>>;

    /// Where the chat that fired a hook is, given the transcript that the hook named.
    fn locate(&self, _machine: &Machine, _id: &str, transcript: Option<&Path>) -> Option<PathBuf> {
        transcript.map(Path::to_owned)
    }

    /// Whether one id can name a chat in each working folder, instead of one on the whole machine.
    fn keeps_folders_apart(&self) -> bool;

    /// Hears of each hook, for an agent that itself keeps no record of which chats it has open, or where.
    fn attend(&self, _machine: &Machine, _payload: &Payload, _moment: Moment) -> Result<()> {
        Ok(())
    }

    /// How long after the stop event a reply may still reach the chat's file. It usually takes under 300 ms.
    fn lag(&self) -> Duration {
        Duration::from_secs(3)
    }

    fn activity(&self, machine: &Machine, chat: &NativeChat) -> Activity;

    /// The streams besides the main one that can be seen without reading it.
    fn side_streams(&self, _chat: &NativeChat) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Gives `sink` the stream's lean records from the bookmark on, and returns the next bookmark. If the
    /// bookmark no longer fits, it gives nothing and returns `None`. An absent stream has no records.
    fn read(&self, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>>;

    /// For an agent whose chats sync-chat copied into the store.
    fn sync_chat_reader(&self) -> Option<SyncChatReader> {
        None
    }

    /// Shows `visit` the chat's events, newest first, at a cost that follows how far back it goes.
    fn look_back(&self, machine: &Machine, chat: &NativeChat, visit: &mut Visitor<'_>) -> Result<()>;

    /// What a stored record says. Most say one thing, and bookkeeping says nothing.
    fn events(&self, record: &Json<'_>) -> Vec<Event>;

    /// Where a chat that this machine lacks would go.
    fn place(&self, machine: &Machine, id: &str, cwd: &Path, started: Timestamp) -> Result<PathBuf>;

    /// An id of the agent's own form, for a chat that cannot have the one it has in the store.
    fn id_from(&self, seed: u128) -> String {
        uuid_from(seed)
    }

    /// The path under which records mention the chat's own files, so that restore can rewrite it.
    fn own_path(&self, _chat: &NativeChat) -> String {
        String::new()
    }

    /// Creates the stream or appends to it, wholly or not at all. Reading it back gives the same keys.
    /// The records are untrusted: whatever `read` leaves out must be left out here too.
    fn write(&self, delivery: Delivery<'_>) -> Result<()>;

    /// Makes the agent list these chats in their right order, and returns what has to wait. It also gets
    /// chats that were here already, so that it finishes what a killed run began.
    fn register(&self, machine: &Machine, chats: &[Restored]) -> Result<Vec<Unlisted>>;

    /// Whether the agent loads no chat from its files, so that a restored one can be read but not resumed.
    fn never_lists(&self) -> bool {
        false
    }

    /// For an agent whose own program must take in what `write` prepared. Until it has, the chat is
    /// unlisted and not yet restored.
    fn importer(&self) -> Option<Importer> {
        None
    }
}

pub struct Importer {
    /// Whether a hook has reason to try a waiting chat again.
    pub is_ready: fn(&Machine) -> bool,
    pub run: fn(&Machine) -> Result<()>,
}

/// The hook event of the detached child that runs an [`Importer`].
pub const IMPORT: &str = "import";

/// Gives the records of one of sync-chat's files, with the keys that `read` gives the same turns.
pub type SyncChatReader = fn(&[u8], &mut dyn Sink) -> Result<()>;

pub type Visitor<'a> = dyn FnMut(Event) -> ControlFlow<()> + 'a;

pub struct Found {
    /// A file, or any other name that the agent's module can open again.
    pub path: PathBuf,
    pub stamp: Stamp,
}

impl Found {
    /// The regular files among a folder's entries that `wanted` accepts.
    pub fn among(entries: Vec<DirEntry>, wanted: impl Fn(&Path) -> bool + Sync) -> Vec<Self> {
        let found = parallel::map(&entries, parallel::QUICK, |entry| {
            let path = entry.path();
            let metadata = wanted(&path).then(|| entry.metadata())?.ok().filter(Metadata::is_file)?;
            Some(Self { path, stamp: Stamp::from(&metadata) })
        });
        found.into_iter().flatten().collect()
    }
}

/// A chat in an agent's own storage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NativeChat {
    pub id: String,
    pub path: PathBuf,
    pub cwd: PathBuf,
    /// The id in the store, if restore had to give the chat another. The native chat records it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The chat whose turns the agent copied to start this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copied_from: Option<String>,
}

impl NativeChat {
    pub fn stored_id(&self) -> &str {
        self.origin.as_ref().unwrap_or(&self.id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Closed,
    /// The agent has it open, and is waiting for the person.
    Idle,
    /// The agent has it open, and a turn may be running.
    Busy,
}

/// How far a stream has been read, in a form that only its agent's module knows.
pub type Bookmark = serde_json::Value;

#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub machine: &'a Machine,
    pub chat: &'a NativeChat,
    pub stream: &'a str,
    pub bookmark: Option<&'a Bookmark>,
    /// Stop before a last turn that has not ended.
    pub whole_turns: bool,
}

/// What a tool read.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Mcp,
    File(&'a Path),
}

pub trait Sink {
    /// Takes one JSON object on one line. Only an aside may lack a key; its redacted text then names it.
    /// Which records are in the sequence must not depend on the machine or its settings.
    fn record(&mut self, kind: Kind, key: Option<Key>, json: &str) -> Result<()>;

    fn title(&mut self, _title: &str) {}

    /// Names a side stream that a kept record refers to.
    fn link(&mut self, _stream: String) {}

    /// Reports something that could not be read, and was left out.
    fn skipped(&mut self, _problem: Error) {}

    /// Whether what came from `origin` may travel. If not, the record holds [`STUB`] instead.
    fn keeps(&mut self, _origin: Origin<'_>) -> bool {
        true
    }
}

impl Sink for Vec<Record> {
    fn record(&mut self, kind: Kind, key: Option<Key>, json: &str) -> Result<()> {
        self.push(Record { kind, key: key.unwrap_or_else(|| Key::of(&[json])), json: json.to_owned() });
        Ok(())
    }

    fn title(&mut self, title: &str) {
        let json = serde_json::json!({ "title": title }).to_string();
        self.push(Record { kind: Kind::Title, key: Key::of(&["title", title]), json });
    }
}

/// Records for one stream, with their paths already rewritten for this machine.
pub struct Delivery<'a> {
    pub machine: &'a Machine,
    pub chat: &'a NativeChat,
    pub stream: &'a str,
    pub records: &'a mut dyn Iterator<Item = Result<Record>>,
    pub title: Option<&'a str>,
}

pub struct Restored {
    pub chat: NativeChat,
    /// False if the chat needed no new turns.
    pub written: bool,
    pub title: Option<String>,
    pub first_prompt: String,
    pub started: Timestamp,
    pub last_active: Timestamp,
}

impl Restored {
    /// The chats that were written to, in each folder the latest first.
    pub fn written_by_folder(chats: &[Self]) -> BTreeMap<&Path, Vec<&Self>> {
        let mut folders: BTreeMap<&Path, Vec<&Self>> = BTreeMap::new();
        for restored in chats.iter().filter(|restored| restored.written) {
            folders.entry(restored.chat.path.parent().unwrap_or(Path::new(""))).or_default().push(restored);
        }
        folders.values_mut().for_each(|chats| chats.sort_by_key(|chat| std::cmp::Reverse(chat.last_active)));
        folders
    }
}

/// A restored chat that the agent cannot be made to list yet. Later hooks try again.
pub struct Unlisted {
    pub id: String,
    pub reason: Error,
}

/// A version 4 UUID made of `seed`.
pub fn uuid_from(seed: u128) -> String {
    let hex = format!("{seed:032x}");
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
