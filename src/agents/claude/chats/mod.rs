//! Claude Code's chats: `projects/<encoded folder>/<id>.jsonl`, with side files in `<id>/` beside it.

mod events;
mod lean;
mod read;
mod recency;
mod sessions;
mod side;
mod write;

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::chats::{
    Activity, Bookmark, Chats, Delivery, Found, NativeChat, Reading, Restored, Sink, Unlisted, Visitor,
};
use crate::agents::conversation::Event;
use crate::agents::transcript::Transcript;
use crate::error::{Error, Result};
use crate::files::{self, json::Json};
use crate::machine::Machine;

/// The type of the row in which a restored fork records its id in the store.
const ORIGIN_ROW: &str = "ridealong-origin";
/// Claude Code cuts a folder's encoded name here, and adds a hash.
const MAX_FOLDER_NAME: usize = 200;

pub struct ClaudeChats;

impl Chats for ClaudeChats {
    fn find(&self, machine: &Machine, roots: &[PathBuf]) -> Result<Vec<Found>> {
        let prefixes: Vec<String> =
            roots.iter().map(|root| dashed(root).take(MAX_FOLDER_NAME).collect()).collect();
        let mut found = Vec::new();
        for folder in files::list(&super::home(machine).join("projects"))? {
            let name = folder.file_name().to_string_lossy().into_owned();
            // A name that is no encoded path was chosen by the person, and could be any project's.
            let is_encoded = name.starts_with('-') || name.get(1..3) == Some("--");
            let begins = |prefix: &String| {
                name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
            };
            if !is_encoded || prefixes.iter().any(begins) {
                found.extend(transcripts_in(&folder.path())?);
            }
        }
        Ok(found)
    }

    fn identify(&self, _machine: &Machine, path: &Path) -> Result<Option<NativeChat>> {
        let (Some(id), Some(transcript)) = (chat_id(path), Transcript::open(path)?) else { return Ok(None) };
        let mut origin = None;
        transcript.find(|row| {
            if row.get("type").word() == ORIGIN_ROW {
                origin = Some(row.get("id").word().to_owned());
            }
            let cwd = PathBuf::from(&*row.get("cwd").string()?);
            let parents = [row.get("forkedFrom").get("sessionId").word(), row.get("sessionId").word()];
            let copied_from =
                parents.into_iter().find(|other| !other.is_empty() && *other != id).map(str::to_owned);
            Some(NativeChat {
                id: id.to_owned(),
                path: path.to_owned(),
                cwd,
                origin: origin.take(),
                copied_from,
            })
        })
    }

    fn keeps_folders_apart(&self) -> bool {
        true
    }

    fn activity(&self, machine: &Machine, chat: &NativeChat) -> Activity {
        sessions::activity(&super::home(machine), &chat.id)
    }

    fn side_streams(&self, chat: &NativeChat) -> Result<Vec<String>> {
        side::subagent_streams(chat)
    }

    fn read(&self, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
        match side::Stream::parse(reading.chat, reading.stream)? {
            side::Stream::Rows(path) => read::rows(&path, reading, sink),
            side::Stream::File(path) => side::read(&path, reading, sink).map(Some),
        }
    }

    fn look_back(&self, _machine: &Machine, chat: &NativeChat, visit: &mut Visitor<'_>) -> Result<()> {
        Transcript::look_back(&chat.path, events::of, visit)
    }

    fn events(&self, record: &Json<'_>) -> Vec<Event> {
        events::of(record)
    }

    fn place(&self, machine: &Machine, id: &str, cwd: &Path, _started: Timestamp) -> Result<PathBuf> {
        let folder =
            machine.var("CLAUDE_CODE_PROJECT_DIR_NAME").map_or_else(|| folder_name(cwd), str::to_owned);
        let path = super::home(machine).join("projects").join(folder).join(format!("{id}.jsonl"));
        match chat_id(&path) {
            Some(_) => Ok(path),
            None => Err(Error::new(format!("{id} is not the id of a Claude Code chat"))),
        }
    }

    fn own_path(&self, chat: &NativeChat) -> String {
        side::folder(chat).to_string_lossy().into_owned()
    }

    fn write(&self, delivery: Delivery<'_>) -> Result<()> {
        match side::Stream::parse(delivery.chat, delivery.stream)? {
            side::Stream::Rows(path) => write::rows(&path, delivery),
            side::Stream::File(path) => {
                delivery.records.next().map_or(Ok(()), |record| side::write(&path, &record?))
            }
        }
    }

    fn register(&self, machine: &Machine, chats: &[Restored]) -> Result<Vec<Unlisted>> {
        recency::set_times(machine, chats).map(|()| Vec::new())
    }
}

fn transcripts_in(folder: &Path) -> Result<Vec<Found>> {
    Ok(Found::among(files::list(folder)?, |path| chat_id(path).is_some()))
}

/// The file's name is the id, whatever its rows say. Older versions kept subagents in the same folder.
fn chat_id(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_suffix(".jsonl").filter(|id| !id.starts_with("agent-"))
}

fn units(path: &Path) -> std::vec::IntoIter<u16> {
    path.to_string_lossy().encode_utf16().collect::<Vec<_>>().into_iter()
}

fn dashed(path: &Path) -> impl Iterator<Item = char> {
    units(path).map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from))
}

fn folder_name(cwd: &Path) -> String {
    let name: String = dashed(cwd).collect();
    if name.len() <= MAX_FOLDER_NAME {
        return name;
    }
    let hash =
        units(cwd).fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())).unsigned_abs();
    let quotients = std::iter::successors(Some(hash), |rest| Some(rest / 36).filter(|&rest| rest > 0));
    let digits: Vec<char> = quotients.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{}-{}", &name[..MAX_FOLDER_NAME], digits.iter().rev().collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_named_as_claude_code_names_them() {
        assert_eq!(folder_name(Path::new("/a.b_c d/é🙂")), "-a-b-c-d----");
        assert_eq!(folder_name(Path::new(r"C:\Users\me")), "C--Users-me");
        let long = format!("/{}", "a".repeat(250));
        assert_eq!(folder_name(Path::new(&long)), format!("-{}-feo44x", "a".repeat(199)));
    }
}
