//! Copilot CLI's chats: a folder each in `session-state/`, all projects together, with a log of events.

mod events;
mod lean;
mod read;
mod workspace;
mod write;

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::chats::{
    Activity, Bookmark, Chats, Delivery, Found, NativeChat, Reading, Restored, Sink, Unlisted, Visitor,
};
use crate::agents::conversation::Event;
use crate::agents::process;
use crate::agents::transcript::Transcript;
use crate::error::{Error, Result};
use crate::files::{self, Stamp, json::Json};
use crate::machine::Machine;
use crate::parallel;
use crate::store::{self, MAIN_STREAM};

const LOG: &str = "events.jsonl";
/// The member of `session.start` that holds a fork's id in the store.
const ORIGIN: &str = "ridealongOrigin";

pub struct CopilotChats;

fn log_of(machine: &Machine, id: &str) -> PathBuf {
    super::sessions(machine).join(id).join(LOG)
}

fn folder(chat: &NativeChat) -> &Path {
    chat.path.parent().unwrap_or(&chat.path)
}

/// Subagents write to the chat's own log.
fn check_stream(stream: &str) -> Result<()> {
    let unknown = || Error::new(format!("{stream:?} is not a part of a Copilot CLI chat"));
    (stream == MAIN_STREAM).then_some(()).ok_or_else(unknown)
}

impl Chats for CopilotChats {
    fn find(&self, machine: &Machine, _roots: &[PathBuf]) -> Result<Vec<Found>> {
        let found = parallel::map(&files::list(&super::sessions(machine))?, parallel::QUICK, |entry| {
            let path = entry.path().join(LOG);
            Some(Found { stamp: Stamp::of(&path)?, path })
        });
        Ok(found.into_iter().flatten().collect())
    }

    fn identify(&self, _machine: &Machine, path: &Path) -> Result<Option<NativeChat>> {
        let (Some(transcript), Some(folder)) = (Transcript::open(path)?, path.parent()) else {
            return Ok(None);
        };
        let start = transcript.find(|row| {
            let data = row.get("data");
            Some((data.get("context").get("cwd").parse::<PathBuf>(), data.get(ORIGIN).parse()))
        })?;
        let Some((cwd, origin)) = start else { return Ok(None) };
        Ok(cwd.or_else(|| workspace::cwd(folder)).map(|cwd| NativeChat {
            id: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            path: path.to_owned(),
            cwd,
            origin,
            copied_from: None,
        }))
    }

    fn locate(&self, machine: &Machine, id: &str, transcript: Option<&Path>) -> Option<PathBuf> {
        transcript.map(Path::to_owned).or_else(|| store::is_valid_id(id).then(|| log_of(machine, id)))
    }

    fn keeps_folders_apart(&self) -> bool {
        false
    }

    fn activity(&self, _machine: &Machine, chat: &NativeChat) -> Activity {
        let entries = files::list(folder(chat)).unwrap_or_default();
        let mut holders = entries.iter().filter_map(|entry| {
            entry.file_name().to_str()?.strip_prefix("inuse.")?.strip_suffix(".lock")?.parse().ok()
        });
        if holders.any(|pid| process::is_running(pid, None)) { Activity::Busy } else { Activity::Closed }
    }

    fn read(&self, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
        check_stream(reading.stream)?;
        read::stream(reading, sink)
    }

    fn look_back(&self, _machine: &Machine, chat: &NativeChat, visit: &mut Visitor<'_>) -> Result<()> {
        Transcript::look_back(&chat.path, events::of, visit)
    }

    fn events(&self, record: &Json<'_>) -> Vec<Event> {
        events::of(record)
    }

    fn place(&self, machine: &Machine, id: &str, _cwd: &Path, _started: Timestamp) -> Result<PathBuf> {
        store::check_id(id).map(|()| log_of(machine, id))
    }

    fn own_path(&self, chat: &NativeChat) -> String {
        folder(chat).to_string_lossy().into_owned()
    }

    fn write(&self, delivery: Delivery<'_>) -> Result<()> {
        check_stream(delivery.stream)?;
        write::stream(delivery)
    }

    fn register(&self, _machine: &Machine, chats: &[Restored]) -> Result<Vec<Unlisted>> {
        chats.iter().try_for_each(workspace::register).map(|()| Vec::new())
    }
}
