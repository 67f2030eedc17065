//! Copilot's chats in VS Code: `workspaceStorage/<workspace>/chatSessions/<id>.jsonl`, listed in `state.vscdb`.

mod events;
mod hook_log;
mod index;
mod lean;
mod log;
mod paths;
mod read;
mod storage;
mod sync_chat;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use memchr::memmem;

use crate::agents::chats::{
    Activity, Bookmark, Chats, Delivery, Found, NativeChat, Reading, Restored, Sink, SyncChatReader,
    Unlisted, Visitor, uuid_from,
};
use crate::agents::conversation::{Action, Call, Event, What};
use crate::agents::hook_io::{Moment, Payload};
use crate::agents::transcript::Transcript;
use crate::error::{Context, Result};
use crate::files::{self, json::Json};
use crate::machine::Machine;
use crate::store;
use read::Format;
use storage::{HOOK_LOGS, SESSIONS, Storage};

/// Where a UUID gives its version. VS Code's have 4, and our forks' 8, so that only those are searched for an origin.
const UUID_VERSION: std::ops::Range<usize> = 14..15;
/// How much of a chat is searched for the one that it was copied from.
const HEAD_BYTES: u64 = 256 << 10;

pub struct CopilotChats;

impl Chats for CopilotChats {
    fn find(&self, machine: &Machine, roots: &[PathBuf]) -> Result<Vec<Found>> {
        let is_inside = |folder: &Path| roots.iter().any(|root| folder.starts_with(root));
        // Following every other project's path would be slow, and would wake network drives.
        let may_be_a_link = |folder: &Path| roots.iter().any(|root| root.file_name() == folder.file_name());
        let is_ours = |folder: &PathBuf| {
            is_inside(folder)
                || may_be_a_link(folder) && folder.canonicalize().is_ok_and(|real| is_inside(&real))
        };
        let mut found = Vec::new();
        for storage in Storage::all(machine, roots, |folders| folders.iter().any(is_ours))? {
            let entries =
                files::list(&storage.0.join(if storage.is_remote() { HOOK_LOGS } else { SESSIONS }))?;
            found.extend(Found::among(entries, |path| match path.extension().and_then(|it| it.to_str()) {
                Some("json") => !path.with_extension("jsonl").exists(),
                extension => extension == Some("jsonl"),
            }));
        }
        Ok(found)
    }

    fn identify(&self, machine: &Machine, path: &Path) -> Result<Option<NativeChat>> {
        let id = path.file_stem().and_then(|stem| stem.to_str()).filter(|_| path.is_file());
        let (Some(id), Some(storage)) = (id, Storage::holding(path)) else { return Ok(None) };
        let Some(cwd) = owner(storage.folders(machine, &[]), path)? else { return Ok(None) };
        let mut head = Vec::new();
        let limit = if id.get(UUID_VERSION) == Some("8") { u64::MAX } else { HEAD_BYTES };
        File::open(path).and_then(|file| file.take(limit).read_to_end(&mut head)).at(path)?;
        let word_after = |needle: &str| {
            memmem::find_iter(&head, needle).find_map(|start| {
                let word = head[start + needle.len()..].split(|&byte| byte == b'"').next()?;
                str::from_utf8(word)
                    .ok()
                    .filter(|word| *word != id && store::is_valid_id(word))
                    .map(str::to_owned)
            })
        };
        let (origin, copied_from) = (word_after(&write::fork_suffix(id)), word_after("\"sessionId\":\""));
        Ok(Some(NativeChat { id: id.to_owned(), path: path.to_owned(), cwd, origin, copied_from }))
    }

    fn locate(&self, _machine: &Machine, id: &str, transcript: Option<&Path>) -> Option<PathBuf> {
        Some(Storage::holding(transcript.filter(|_| store::is_valid_id(id))?)?.chat_file(id))
    }

    fn keeps_folders_apart(&self) -> bool {
        true
    }

    fn attend(&self, machine: &Machine, payload: &Payload, _moment: Moment) -> Result<()> {
        let storage = payload.transcript.as_deref().and_then(Storage::holding);
        storage.map_or(Ok(()), |storage| storage.note_folder(payload.cwd.as_ref().unwrap_or(&machine.cwd)))
    }

    /// VS Code saves its chats once a minute.
    fn lag(&self) -> Duration {
        Duration::from_secs(75)
    }

    /// Nothing says which chats a window has loaded, so all count as open.
    fn activity(&self, _machine: &Machine, chat: &NativeChat) -> Activity {
        match Storage::holding(&chat.path).filter(Storage::is_in_use) {
            Some(storage) if storage.is_remote() => Activity::Busy,
            Some(_) => Activity::Idle,
            None => Activity::Closed,
        }
    }

    fn read(&self, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
        read::records(reading, sink)
    }

    fn sync_chat_reader(&self) -> Option<SyncChatReader> {
        Some(sync_chat::records)
    }

    fn look_back(&self, _machine: &Machine, chat: &NativeChat, visit: &mut Visitor<'_>) -> Result<()> {
        let transcript = Storage::holding(&chat.path).map(|storage| storage.hook_log(&chat.id));
        let unsaved =
            transcript.map(|transcript| read::unsaved_prompt(&transcript, &chat.path)).transpose()?;
        if unsaved.flatten().is_some_and(|prompt| visit(prompt).is_break()) {
            return Ok(());
        }
        read::look_back(&chat.path, visit)
    }

    fn events(&self, record: &Json<'_>) -> Vec<Event> {
        if record.get("requestId").exists() { events::of(record) } else { Vec::new() }
    }

    fn place(&self, machine: &Machine, id: &str, cwd: &Path, _started: Timestamp) -> Result<PathBuf> {
        Ok(Storage::for_folder(machine, cwd)?.chat_file(id))
    }

    fn id_from(&self, seed: u128) -> String {
        let mut id = uuid_from(seed);
        id.replace_range(UUID_VERSION, "8");
        id
    }

    fn write(&self, delivery: Delivery<'_>) -> Result<()> {
        match Storage::holding(&delivery.chat.path) {
            Some(storage) if delivery.stream == store::MAIN_STREAM => write::chat(&storage, delivery),
            _ => Ok(()),
        }
    }

    fn register(&self, machine: &Machine, chats: &[Restored]) -> Result<Vec<Unlisted>> {
        let (mut by_storage, mut unlisted) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for restored in chats {
            let NativeChat { id, path, cwd, .. } = &restored.chat;
            let Some(mut storage) = Storage::holding(path).filter(|storage| !storage.is_remote()) else {
                continue;
            };
            if Transcript::open(path)?.map(|file| Format::of(path, &file)).transpose()? == Some(Format::Hook)
            {
                unlisted.push(Unlisted { id: id.clone(), reason: write::overwritten().at(path) });
                continue;
            }
            // After a fresh clone at the same path, VS Code no longer looks where the chat is.
            if storage.is_left_behind(cwd) && storage.folders(machine, &[]) == [cwd.as_path()] {
                storage = Storage::for_folder(machine, cwd)?;
                write::carry_over(&restored.chat, &storage)?;
            }
            by_storage.entry(storage).or_default().push(restored);
        }
        for (storage, mut chats) in by_storage {
            chats.sort_by_key(|chat| std::cmp::Reverse(chat.last_active));
            unlisted.append(&mut index::register(&storage, &chats)?);
        }
        Ok(unlisted)
    }
}

/// Which of a window's folders a chat belongs to. Where they lie in several repositories, it is the only
/// one whose files the chat has read or changed.
fn owner(folders: Vec<PathBuf>, chat: &Path) -> Result<Option<PathBuf>> {
    if folders.len() < 2 {
        return Ok(folders.into_iter().next());
    }
    let repository = |folder: &PathBuf| {
        folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(folder).to_owned()
    };
    let mut owners: BTreeSet<_> = folders.iter().map(repository).collect();
    if owners.len() > 1 {
        owners.clear();
        read::look_back(chat, &mut |event| {
            let paths = match event.what {
                What::Call(Call { action: Action::Read(path), .. }) => vec![path],
                What::Call(Call { action: Action::Edit(edits), .. }) => {
                    edits.into_iter().map(|edit| edit.path).collect()
                }
                _ => Vec::new(),
            };
            let touched =
                folders.iter().filter(|folder| paths.iter().any(|path| Path::new(path).starts_with(folder)));
            owners.extend(touched.map(repository));
            ControlFlow::Continue(())
        })?;
    }
    Ok(owners.pop_first().filter(|_| owners.is_empty()))
}

/// The link opens a chat also while its index entry has to wait.
pub fn opening_command(chat: &NativeChat) -> Option<Vec<String>> {
    let link = Storage::holding(&chat.path).filter(|storage| !storage.is_remote())?.link(&chat.cwd, &chat.id);
    Some(vec!["code".to_owned(), "--open-url".to_owned(), link])
}
