//! Codex's chats: rollouts in `sessions/YYYY/MM/DD/`, all projects together, listed from an SQLite index.

mod events;
mod index;
mod lean;
mod read;
mod rollouts;
mod write;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::chats::{
    Activity, Bookmark, Chats, Delivery, Found, NativeChat, Reading, Restored, Sink, Unlisted, Visitor,
};
use crate::agents::conversation::Event;
use crate::agents::transcript::Transcript;
use crate::error::Result;
use crate::files::json::Json;
use crate::machine::Machine;

pub struct CodexChats;

impl Chats for CodexChats {
    fn find(&self, machine: &Machine, _roots: &[PathBuf]) -> Result<Vec<Found>> {
        Ok(Found::among(rollouts::all(machine)?, |_| true))
    }

    fn identify(&self, _machine: &Machine, path: &Path) -> Result<Option<NativeChat>> {
        Ok(rollouts::Meta::read(path)?.filter(|meta| !meta.is_subagent).map(|meta| NativeChat {
            id: meta.id,
            path: path.to_owned(),
            cwd: meta.cwd,
            origin: meta.origin,
            copied_from: meta.forked_from,
        }))
    }

    fn keeps_folders_apart(&self) -> bool {
        false
    }

    fn activity(&self, machine: &Machine, chat: &NativeChat) -> Activity {
        let lock =
            File::open(super::home(machine).join("thread-writer-locks").join(format!("{}.lock", chat.id)));
        match lock.map(|lock| lock.try_lock_shared()) {
            Ok(Err(TryLockError::WouldBlock)) => Activity::Busy,
            _ => Activity::Closed,
        }
    }

    fn read(&self, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
        read::stream(reading, sink)
    }

    fn look_back(&self, _machine: &Machine, chat: &NativeChat, visit: &mut Visitor<'_>) -> Result<()> {
        Transcript::look_back(&chat.path, events::of, visit)
    }

    fn events(&self, record: &Json<'_>) -> Vec<Event> {
        events::of(record)
    }

    fn place(&self, machine: &Machine, id: &str, _cwd: &Path, started: Timestamp) -> Result<PathBuf> {
        rollouts::place(machine, id, started)
    }

    fn write(&self, delivery: Delivery<'_>) -> Result<()> {
        write::stream(delivery)
    }

    fn register(&self, machine: &Machine, chats: &[Restored]) -> Result<Vec<Unlisted>> {
        index::register(machine, chats).map(|()| Vec::new())
    }
}
