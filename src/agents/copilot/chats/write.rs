//! Writes records as a log that VS Code opens.

use std::fs::File;
use std::io::{BufWriter, Write};

use serde_json::json;

use super::events;
use super::lean::{self, FORK_SEPARATOR};
use super::log::{self, Start, malformed};
use super::read::{self, Format};
use super::storage::{self, Storage};
use crate::agents::chats::{Delivery, NativeChat};
use crate::agents::transcript::Transcript;
use crate::error::{Context, Error, Result};
use crate::files::json::Json;
use crate::files::{Access, Draft};

/// What a fork's requests have after their ids, and then its origin. VS Code mixes up the requests of two
/// chats that share ids, and when it compacts a log it keeps only the members that it knows.
pub fn fork_suffix(id: &str) -> String {
    format!("{FORK_SEPARATOR}{id}{FORK_SEPARATOR}")
}

pub fn overwritten() -> Error {
    Error::new("this is a hook's transcript, which VS Code cannot open; sync-chat wrote it over the chat")
        .hint("run `ridealong chat export`, move the file away, then run `ridealong chat restore`")
}

/// One torn line loses the whole chat, so even an addition is drafted beside the file.
pub fn chat(storage: &Storage, delivery: Delivery<'_>) -> Result<()> {
    let Delivery { machine, chat, records, title, .. } = delivery;
    if storage.is_remote() {
        return Err(storage::on_the_client());
    }
    storage.create(&chat.cwd)?;
    let path = chat.path.with_extension("jsonl");
    let mut draft = Draft::beside(&path, Access::Private)?;
    let mut out = BufWriter::with_capacity(128 << 10, &mut draft);
    let (old, suffix) =
        (Transcript::open(&chat.path)?, chat.origin.as_ref().map(|origin| fork_suffix(&chat.id) + origin));
    let unfinished = old.as_ref().map(|old| copy(chat, old, &mut out)).transpose()?.flatten();

    for (index, record) in records.enumerate() {
        let record = record?;
        let request = Json::parse_str(&record.json)?;
        if index == 0 && old.is_none() {
            let created = events::time(request.get("timestamp")).unwrap_or(machine.now).as_millisecond();
            let state = json!({
                "version": log::VERSION, "sessionId": chat.id, "creationDate": created, "initialLocation": "panel",
                "responderUsername": "GitHub Copilot", "requests": [], "pendingRequests": [], "hasPendingEdits": false,
            });
            writeln!(out, "{}", json!({ "kind": 0, "v": state })).at(&path)?;
        }
        if record.kind.in_sequence() && request.get("requestId").is_string() {
            let request =
                lean::request(&request, suffix.as_deref().unwrap_or_default(), &chat.cwd, &mut |_| true);
            add(&request, &mut out).at(&path)?;
        }
    }
    unfinished.map_or(Ok(()), |request| add(&request, &mut out)).at(&path)?;
    if let Some(title) = title {
        writeln!(out, "{}", json!({ "kind": 1, "k": ["customTitle"], "v": title })).at(&path)?;
    }
    out.flush().at(&path)?;
    drop(out);
    if old.is_none() || path != chat.path {
        return draft.create();
    }
    draft.as_file().sync_data().at(&path)?;
    draft.replace()
}

/// Copies a chat's file into another storage, unless that has the chat.
pub fn carry_over(chat: &NativeChat, to: &Storage) -> Result<()> {
    let path = to.chat_file(&chat.id);
    if path.exists() {
        return Ok(());
    }
    to.create(&chat.cwd)?;
    // Restore may just have begun a log beside the older kind of file.
    let from = Some(chat.path.with_extension("jsonl"))
        .filter(|log| log.exists())
        .unwrap_or_else(|| chat.path.clone());
    let mut draft =
        Draft::beside(&path.with_extension(from.extension().unwrap_or_default()), Access::Private)?;
    File::open(&from).and_then(|mut file| std::io::copy(&mut file, &mut draft)).at(&from)?;
    draft.create()
}

fn add(request: &str, out: &mut impl Write) -> std::io::Result<()> {
    writeln!(out, r#"{{"kind":2,"k":["requests"],"v":[{request}]}}"#)
}

/// Starts the log with all that the chat has. A last request that never finished is taken off the list and
/// returned, to go after the new ones.
fn copy(chat: &NativeChat, old: &Transcript, out: &mut impl Write) -> Result<Option<String>> {
    let path = &chat.path;
    let on_one_line =
        |json: &str| json.trim_start_matches('\u{feff}').lines().map(str::trim).collect::<String>();
    let format = Format::of(path, old)?;
    if format == Format::Hook {
        return Err(overwritten().at(path));
    }
    let (replay, end) = read::replay(path, old, Start::default())?;
    if format == Format::Whole {
        writeln!(out, r#"{{"kind":0,"v":{}}}"#, on_one_line(&std::fs::read_to_string(path).at(path)?))
            .at(path)?;
    } else if end.offset < old.len || end.offset == 0 {
        return Err(malformed("its last line is cut short").at(path).on_line(end.line + 1));
    } else {
        File::open(path).and_then(|mut file| std::io::copy(&mut file, out)).at(path)?;
        if !old.lines(old.len - 1..old.len).next_line().at(path)?.is_some_and(|line| line.ended) {
            writeln!(out).at(path)?;
        }
    }
    let last = replay.requests.last().map(log::Request::json).transpose()?.map(|json| on_one_line(&json));
    let unfinished = last.filter(|last| Json::parse_str(last).is_ok_and(|last| !log::is_finished(&last)));
    if unfinished.is_some() {
        writeln!(out, "{}", json!({ "kind": 2, "k": ["requests"], "i": replay.len() - 1 })).at(path)?;
    }
    Ok(unfinished)
}
