//! OpenCode's chats: rows of one database, all projects together. It is only read; `opencode import` writes.

mod database;
mod events;
mod ids;
mod inbox;
mod lean;
pub(super) mod model;
mod read;
mod write;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::chats::{
    Activity, Bookmark, Chats, Delivery, Found, Importer, NativeChat, Reading, Restored, Sink, Unlisted,
    Visitor,
};
use crate::agents::conversation::Event;
use crate::agents::hook_io::{Moment, Payload};
use crate::agents::presence;
use crate::error::{Error, Result};
use crate::files::{Stamp, json::Json};
use crate::machine::Machine;
use crate::store::{self, MAIN_STREAM};
use database::Database;

/// The member of a session's metadata that holds a fork's id in the store.
const ORIGIN: &str = "ridealongOrigin";
/// Followed by the stem of the subagent's session id.
const SUBAGENT_STREAM: &str = "subagents/";
/// How the title begins until the model has written one.
const UNTITLED: &str = "New session - ";

/// A chat's path is the database's, followed by the session's id.
pub struct OpenCodeChats;

/// The session that holds a stream on this machine, or will.
fn session_of(database: Option<&Database>, chat: &NativeChat, stream: &str) -> Result<String> {
    match stream.strip_prefix(SUBAGENT_STREAM).filter(|stem| ids::is_session(stem)) {
        Some(stem) => {
            let children = database.map(|database| database.children(&chat.id)).transpose()?;
            Ok(ids::Names::new(&chat.id, children.unwrap_or_default()).of(stem))
        }
        None if stream == MAIN_STREAM => Ok(chat.id.clone()),
        None => Err(Error::new(format!("{stream:?} is not a part of an OpenCode chat"))),
    }
}

impl Chats for OpenCodeChats {
    /// Other projects' chats too: importing an id that one of them has would take it away from there.
    fn find(&self, machine: &Machine, _roots: &[PathBuf]) -> Result<Vec<Found>> {
        let path = database::path(machine);
        let Some(database) = Database::open(&path)? else { return Ok(Vec::new()) };
        let found = database.chats()?.into_iter().map(|(id, updated)| Found {
            path: path.join(id),
            stamp: Stamp { len: 0, modified: updated.saturating_mul(1_000_000) },
        });
        Ok(found.collect())
    }

    fn identify(&self, _machine: &Machine, path: &Path) -> Result<Option<NativeChat>> {
        let id = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let Some(database) = Database::holding(path)? else { return Ok(None) };
        Ok(database.session(&id)?.filter(|session| !session.is_subagent).map(|session| NativeChat {
            id,
            path: path.to_owned(),
            cwd: session.directory.into(),
            origin: Json::parse_str(&session.metadata).ok().and_then(|metadata| metadata.get(ORIGIN).parse()),
            copied_from: None,
        }))
    }

    fn locate(&self, machine: &Machine, id: &str, _transcript: Option<&Path>) -> Option<PathBuf> {
        store::is_valid_id(id).then(|| database::path(machine).join(id))
    }

    fn keeps_folders_apart(&self) -> bool {
        false
    }

    fn attend(&self, machine: &Machine, payload: &Payload, moment: Moment) -> Result<()> {
        presence::note(machine, &super::home(machine), &payload.id, moment)
    }

    fn activity(&self, machine: &Machine, chat: &NativeChat) -> Activity {
        presence::activity(machine, &super::home(machine), &chat.id)
    }

    fn side_streams(&self, chat: &NativeChat) -> Result<Vec<String>> {
        let children =
            Database::holding(&chat.path)?.map(|database| database.children(&chat.id)).transpose()?;
        Ok(children.iter().flatten().map(|id| format!("{SUBAGENT_STREAM}{}", ids::stem(id))).collect())
    }

    fn read(&self, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
        read::stream(reading, sink)
    }

    fn look_back(&self, _machine: &Machine, chat: &NativeChat, visit: &mut Visitor<'_>) -> Result<()> {
        let Some(database) = Database::holding(&chat.path)? else { return Ok(()) };
        database.backward(&chat.id, |message| {
            let text = database.record(&message)?;
            let events = Json::parse_str(&text).map_or(Vec::new(), |record| events::of(&record));
            Ok(ControlFlow::break_value(events.into_iter().rev().try_for_each(&mut *visit)))
        })?;
        Ok(())
    }

    fn events(&self, record: &Json<'_>) -> Vec<Event> {
        events::of(record)
    }

    fn place(&self, machine: &Machine, id: &str, _cwd: &Path, _started: Timestamp) -> Result<PathBuf> {
        let unfit =
            || Error::new(format!("{id:?} is not the id of an OpenCode chat")).hint("remove the file");
        ids::is_session(id).then(|| database::path(machine).join(id)).ok_or_else(unfit)
    }

    fn id_from(&self, seed: u128) -> String {
        format!("ses_{:026x}", seed >> 24)
    }

    fn write(&self, delivery: Delivery<'_>) -> Result<()> {
        write::stream(delivery)
    }

    fn register(&self, machine: &Machine, chats: &[Restored]) -> Result<Vec<Unlisted>> {
        inbox::register(machine, chats)
    }

    fn importer(&self) -> Option<Importer> {
        Some(Importer { is_ready: inbox::is_ready, run: |machine| inbox::import(machine).map(drop) })
    }
}
