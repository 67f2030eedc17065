//! Cursor's transcripts: `projects/<slug>/agent-transcripts/<id>/<id>.jsonl`. Cursor writes them and never
//! reads them back; its own history is in a database that also holds the login, and is not opened.

mod events;
mod folders;
mod lean;
mod plain;
mod rows;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::home;
use crate::agents::chats::{
    Activity, Bookmark, Chats, Delivery, Found, NativeChat, Reading, Restored, Sink, SyncChatReader,
    Unlisted, Visitor,
};
use crate::agents::conversation::{Event, What};
use crate::agents::hook_io::{Moment, Payload};
use crate::agents::presence;
use crate::agents::transcript::{self, Transcript};
use crate::error::{Error, Result};
use crate::files::json::{Json, Node};
use crate::files::{self, Stamp, cache};
use crate::machine::Machine;
use crate::parallel;
use crate::store::{self, MAIN_STREAM};

const TRANSCRIPTS: &str = "agent-transcripts";
const SUBAGENTS: &str = "subagents";

pub struct CursorChats;

impl Chats for CursorChats {
    fn find(&self, machine: &Machine, roots: &[PathBuf]) -> Result<Vec<Found>> {
        let slugs: Vec<_> = roots.iter().map(|root| folders::slug(root)).collect();
        let mut found = Vec::new();
        for project in files::list(&home(machine).join("projects"))? {
            let name = project.file_name().to_string_lossy().into_owned();
            if slugs.iter().any(|slug| folders::after(&name, slug).is_some()) {
                let folder = project.path().join(TRANSCRIPTS);
                let ids: BTreeSet<_> =
                    files::list(&folder)?.iter().filter_map(|entry| id_of(&entry.path())).collect();
                let chats =
                    parallel::map(&Vec::from_iter(ids), parallel::QUICK, |id| transcript_in(&folder, id));
                found.extend(chats.into_iter().flatten());
            }
        }
        Ok(found)
    }

    /// A chat that could be either of two projects' is neither's.
    fn identify(&self, machine: &Machine, path: &Path) -> Result<Option<NativeChat>> {
        let folder = path.ancestors().take(3).find(|folder| folder.ends_with(TRANSCRIPTS));
        let slug = folder.and_then(|folder| folder.parent()?.file_name()?.to_str());
        let (Some(slug), Some(id), Some(file)) = (slug, id_of(path), Transcript::open(path)?) else {
            return Ok(None);
        };
        let restored = file.find(|row| {
            let note = row.get(rows::RESTORED);
            Some((note.get("cwd").parse::<PathBuf>(), note.get("origin").parse::<String>()))
        })?;
        let (cwd, origin) = restored.unwrap_or_default();
        let cwd = match cwd.or_else(|| cache::load(&sighting(machine, slug, &id))) {
            None => folders::only_one(slug, &paths_in(path)?),
            known => known,
        };
        Ok(cwd.map(|cwd| NativeChat { id, path: path.to_owned(), cwd, origin, copied_from: None }))
    }

    /// Some builds name no transcript. Hooks run in the project's folder.
    fn locate(&self, machine: &Machine, id: &str, transcript: Option<&Path>) -> Option<PathBuf> {
        let named =
            transcript.or(machine.var("CURSOR_TRANSCRIPT_PATH").map(Path::new)).filter(|path| path.is_file());
        named.map(Path::to_owned).or_else(|| {
            let project = machine.var("CURSOR_PROJECT_DIR").map_or(&*machine.cwd, Path::new);
            Some(
                transcript_in(&transcripts_of(machine, project), id).filter(|_| store::is_valid_id(id))?.path,
            )
        })
    }

    fn keeps_folders_apart(&self) -> bool {
        true
    }

    fn attend(&self, machine: &Machine, payload: &Payload, moment: Moment) -> Result<()> {
        presence::note(machine, &home(machine), &payload.id, moment)?;
        let Some(cwd) = &payload.cwd else { return Ok(()) };
        let path = sighting(machine, &folders::slug(cwd), &payload.id);
        if path.exists() { Ok(()) } else { cache::save(&path, cwd) }
    }

    fn activity(&self, machine: &Machine, chat: &NativeChat) -> Activity {
        presence::activity(machine, &home(machine), &chat.id)
    }

    fn side_streams(&self, chat: &NativeChat) -> Result<Vec<String>> {
        let entries = files::list(&own_folder(chat).join(SUBAGENTS))?;
        let paths = entries
            .iter()
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|it| it == "jsonl"));
        Ok(paths.filter_map(|path| Some(format!("{SUBAGENTS}/{}", id_of(&path)?))).collect())
    }

    fn read(&self, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
        rows::read(&stream_path(reading.chat, reading.stream)?, reading, sink)
    }

    fn sync_chat_reader(&self) -> Option<SyncChatReader> {
        Some(|bytes, sink| transcript::each_row(bytes, |row| rows::give(row, None, sink)))
    }

    fn look_back(&self, _machine: &Machine, chat: &NativeChat, visit: &mut Visitor<'_>) -> Result<()> {
        look_back(&chat.path, visit)
    }

    fn events(&self, record: &Json<'_>) -> Vec<Event> {
        events::of(record)
    }

    fn place(&self, machine: &Machine, id: &str, cwd: &Path, _started: Timestamp) -> Result<PathBuf> {
        let folder = transcripts_of(machine, cwd);
        let (found, path) = (transcript_in(&folder, id), folder.join(id).join(format!("{id}.jsonl")));
        match found {
            Some(Found { path, .. }) if self.identify(machine, &path)?.is_none() => Err(Error::new(
                "a transcript with this id is already there, and may be another project's",
            )
            .at(path)
            .hint("send a prompt in that chat, or move the file away; then run `ridealong chat restore`")),
            found => Ok(found.map_or(path, |found| found.path)),
        }
    }

    fn write(&self, delivery: Delivery<'_>) -> Result<()> {
        rows::write(&stream_path(delivery.chat, delivery.stream)?, delivery)
    }

    fn register(&self, _machine: &Machine, _chats: &[Restored]) -> Result<Vec<Unlisted>> {
        Ok(Vec::new())
    }

    fn never_lists(&self) -> bool {
        true
    }
}

/// The absolute paths that a chat's calls name.
fn paths_in(transcript: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut paths = BTreeSet::new();
    look_back(transcript, &mut |event| {
        if let What::Call(call) = event.what
            && let Ok(input) = Json::parse_str(&call.input)
        {
            let named = ["path", "target_directory", "working_directory"].map(|member| input.get(member));
            paths.extend(
                named.into_iter().filter_map(Node::parse::<PathBuf>).filter(|path| path.is_absolute()),
            );
        }
        ControlFlow::Continue(())
    })?;
    Ok(paths)
}

fn look_back(path: &Path, visit: &mut Visitor<'_>) -> Result<()> {
    let Some(rows) = rows::of_plain(path)? else { return Transcript::look_back(path, events::of, visit) };
    let events = rows.iter().flat_map(|row| Json::parse_str(row).map_or(Vec::new(), |row| events::of(&row)));
    let _ = events.rev().try_for_each(visit);
    Ok(())
}

fn id_of(path: &Path) -> Option<String> {
    path.file_stem()?.to_str().filter(|id| store::is_valid_id(id)).map(str::to_owned)
}

fn transcripts_of(machine: &Machine, project: &Path) -> PathBuf {
    home(machine).join("projects").join(folders::slug(project)).join(TRANSCRIPTS)
}

/// A chat's transcript, in the newest layout that it has.
fn transcript_in(folder: &Path, id: &str) -> Option<Found> {
    let layouts =
        [format!("{id}/{id}.jsonl"), format!("{id}.jsonl"), format!("{id}/{id}.txt"), format!("{id}.txt")];
    layouts
        .into_iter()
        .map(|name| folder.join(name))
        .find_map(|path| Some(Found { stamp: Stamp::of(&path)?, path }))
}

/// Where a hook records the folder in which it saw a chat.
fn sighting(machine: &Machine, slug: &str, id: &str) -> PathBuf {
    home(machine).join("ridealong/folders").join(slug.to_ascii_lowercase()).join(id)
}

fn own_folder(chat: &NativeChat) -> PathBuf {
    let parent = chat.path.parent().unwrap_or(&chat.path);
    if parent.ends_with(TRANSCRIPTS) { parent.join(&chat.id) } else { parent.to_owned() }
}

fn stream_path(chat: &NativeChat, stream: &str) -> Result<PathBuf> {
    match stream.split_once('/') {
        None if stream == MAIN_STREAM => Ok(chat.path.clone()),
        Some((SUBAGENTS, id)) if store::is_valid_id(id) => {
            Ok(own_folder(chat).join(format!("{stream}.jsonl")))
        }
        _ => Err(Error::new(format!("{stream:?} is no part of a Cursor chat"))),
    }
}
