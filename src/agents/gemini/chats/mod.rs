//! Gemini CLI's chats: a log each in `tmp/<project>/chats/`, in which a later row may replace an earlier one.

mod events;
mod lean;
mod projects;
mod read;
mod recency;
mod write;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::chats::{
    Activity, Bookmark, Chats, Delivery, Found, NativeChat, Reading, Restored, Sink, Unlisted, Visitor,
};
use crate::agents::conversation::Event;
use crate::agents::hook_io::{Moment, Payload};
use crate::agents::presence;
use crate::agents::transcript::Transcript;
use crate::error::{Error, Result};
use crate::files::{self, json::Json};
use crate::machine::Machine;
use crate::store::{self, MAIN_STREAM};

/// The member of the first row that holds a fork's id in the store.
const ORIGIN: &str = "ridealongOrigin";
const SUBAGENT_STREAM: &str = "subagents/";

pub struct GeminiChats;

fn logs_in(folder: &Path) -> Result<Vec<Found>> {
    Ok(Found::among(files::list(folder)?, |path| path.extension().is_some_and(|it| it == "jsonl")))
}

/// The session id and the log of a stream, whose name may come from the store.
fn log_of<'a>(chat: &'a NativeChat, stream: &'a str) -> Result<(&'a str, PathBuf)> {
    match stream.strip_prefix(SUBAGENT_STREAM).filter(|id| store::is_valid_id(id)) {
        Some(id) => Ok((id, chat.path.with_file_name(&chat.id).join(format!("{id}.jsonl")))),
        None if stream == MAIN_STREAM => Ok((&chat.id, chat.path.clone())),
        None => Err(Error::new(format!("{stream:?} is not a part of a Gemini CLI chat"))),
    }
}

impl Chats for GeminiChats {
    fn find(&self, machine: &Machine, roots: &[PathBuf]) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for project in projects::under(machine, roots)? {
            found.extend(logs_in(&project.join("chats"))?);
        }
        Ok(found)
    }

    fn identify(&self, _machine: &Machine, path: &Path) -> Result<Option<NativeChat>> {
        let cwd = path.ancestors().nth(2).and_then(projects::owner);
        let (Some(log), Some(cwd)) = (Transcript::open(path)?, cwd) else { return Ok(None) };
        // Resuming leaves a second log of the same id, with no message.
        if log.find(lean::message_kind)?.is_none() {
            return Ok(None);
        }
        let header = log.find(|row| Some((row.get("sessionId").parse(), row.get(ORIGIN).parse())))?;
        let Some((Some(id), origin)) = header else {
            let error = Error::new("does not start with a session id, as the known format does").at(path);
            return Err(error.hint("repair its first line, or upgrade ridealong"));
        };
        Ok(Some(NativeChat { id, path: path.to_owned(), cwd, origin, copied_from: None }))
    }

    fn keeps_folders_apart(&self) -> bool {
        true
    }

    fn attend(&self, machine: &Machine, payload: &Payload, moment: Moment) -> Result<()> {
        presence::note(machine, &super::home(machine), &payload.id, moment)
    }

    fn activity(&self, machine: &Machine, chat: &NativeChat) -> Activity {
        presence::activity(machine, &super::home(machine), &chat.id)
    }

    fn side_streams(&self, chat: &NativeChat) -> Result<Vec<String>> {
        let logs = logs_in(&chat.path.with_file_name(&chat.id))?;
        let ids = logs.iter().filter_map(|log| log.path.file_stem()?.to_str());
        Ok(ids.filter(|id| store::is_valid_id(id)).map(|id| format!("{SUBAGENT_STREAM}{id}")).collect())
    }

    fn read(&self, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
        read::stream(reading, sink)
    }

    fn look_back(&self, _machine: &Machine, chat: &NativeChat, visit: &mut Visitor<'_>) -> Result<()> {
        let Some(log) = Transcript::open(&chat.path)? else { return Ok(()) };
        // Going backward, a message's final form comes first.
        let mut seen = HashSet::new();
        let stop = |row: &Json<'_>, _| {
            let events = seen.insert(row.get("id").text()).then(|| events::of(row))?;
            ControlFlow::break_value(events.into_iter().rev().try_for_each(&mut *visit))
        };
        log.find_back(0..log.len, "", stop).map(drop)
    }

    fn events(&self, record: &Json<'_>) -> Vec<Event> {
        events::of(record)
    }

    fn place(&self, machine: &Machine, id: &str, cwd: &Path, started: Timestamp) -> Result<PathBuf> {
        store::check_id(id)?;
        let folder = projects::folder_for(machine, cwd)?.join("chats");
        let (time, short) = (started.strftime("%Y-%m-%dT%H-%M"), id.get(..8).unwrap_or(id));
        let mut path = folder.join(format!("session-{time}-{short}.jsonl"));
        for number in 1.. {
            if !path.exists() {
                break;
            }
            path.set_file_name(format!("session-{time}-{number}-{short}.jsonl"));
        }
        Ok(path)
    }

    fn write(&self, delivery: Delivery<'_>) -> Result<()> {
        write::stream(delivery)
    }

    fn register(&self, machine: &Machine, chats: &[Restored]) -> Result<Vec<Unlisted>> {
        recency::set_times(machine, chats).map(|()| Vec::new())
    }
}
