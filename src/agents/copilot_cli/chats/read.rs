//! Turns a log of events into lean records.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use super::{folder, lean, workspace};
use crate::agents::chats::{Bookmark, Origin, Reading, STUB, Sink};
use crate::agents::tools;
use crate::agents::transcript::{Position, Transcript};
use crate::error::{Context, Error, Result};
use crate::files::json::{Json, Node};
use crate::store::{Key, Kind};

pub const VERSION: u64 = 1;

pub fn stream(reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
    let from = reading.bookmark.and_then(|bookmark| Position::deserialize(bookmark).ok()).unwrap_or_default();
    let transcript = match Transcript::open(&reading.chat.path)? {
        Some(transcript) if transcript.continues(from)? => transcript,
        _ => return Ok(reading.bookmark.is_none().then_some(Bookmark::Null)),
    };
    let mut end = transcript.len;
    if reading.whole_turns {
        let running_since = |row: &Json<'_>, start| match row.get("type").word() {
            _ if lean::is_subagents(row) => None,
            "assistant.message" if row.get("data").get("toolRequests").children().count() == 0 => Some(end),
            "abort" | "session.shutdown" => Some(end),
            _ => (lean::kind(row) == Some(Kind::Prompt)).then_some(start),
        };
        end = transcript.find_back(from.offset..end, "", running_since)?.unwrap_or(end);
    }
    let mut reader = Reader { transcript: &transcript, cwd: &reading.chat.cwd, calls: HashMap::new() };
    let position = transcript
        .read(from, end, sink, |row, sink| row.map_or(Ok(()), |row| reader.row(row, sink)))
        .at(&reading.chat.path)?;
    workspace::title(folder(reading.chat), &transcript)?.inspect(|title| sink.title(title));
    Ok(Some(serde_json::to_value(position)?))
}

struct Reader<'a> {
    transcript: &'a Transcript,
    cwd: &'a Path,
    /// Whether the result of each unanswered call may travel.
    calls: HashMap<Key, bool>,
}

impl Reader<'_> {
    fn row(&mut self, row: &Json<'_>, sink: &mut dyn Sink) -> Result<()> {
        let (name, data) = (row.get("type").word(), row.get("data"));
        if name == "session.start"
            && let Some(version) = data.get("version").parse::<u64>().filter(|&version| version > VERSION)
        {
            let cause = format!("has version {version} of Copilot CLI's format, and only {VERSION} is known");
            return Err(Error::new(cause).hint("upgrade ridealong"));
        }
        let Some(kind) = lean::kind(row) else { return Ok(()) };
        let (id, mut edit) = (data.get("toolCallId"), row.edit());
        lean::trim(row, &mut edit);
        edit.remove(row.get("parentId"));
        if data.get("toolName").exists() {
            self.calls.insert(Key::of(&[id.word()]), self.keeps_result(data, sink));
        } else if name == "tool.execution_complete" && !self.answer(id, sink)? {
            edit.replace_string(data.get("result").get("content"), STUB);
            edit.replace_string(data.get("error").get("message"), STUB);
        }
        for attachment in data.get("attachments").children() {
            if !tools::keeps_files(attachment, &["filePath"], self.cwd, &mut |origin| sink.keeps(origin)) {
                edit.replace_string(attachment.get("text"), STUB);
            }
        }
        sink.record(kind, Some(Key::of(&[row.get("id").word()])), &edit.finish())
    }

    /// Whether the result of a call may travel. One whose call is nowhere could be anything.
    fn answer(&mut self, id: Node<'_>, sink: &mut dyn Sink) -> Result<bool> {
        if let Some(keeps) = self.calls.remove(&Key::of(&[id.word()])) {
            return Ok(keeps);
        }
        let keeps = self.transcript.find_back(0..self.transcript.len, id.raw(), |row, _| {
            let call = row.get("data");
            let is_it = call.get("toolName").exists() && call.get("toolCallId").raw() == id.raw();
            is_it.then(|| self.keeps_result(call, sink))
        })?;
        Ok(keeps.unwrap_or_else(|| sink.keeps(Origin::Mcp)))
    }

    fn keeps_result(&self, call: Node<'_>, sink: &mut dyn Sink) -> bool {
        let (name, arguments) = (call.get("toolName").word(), call.get("arguments"));
        // The session store indexes the chats of every project.
        let is_private = ["skill", "memor", "session_store"].iter().any(|word| name.contains(word))
            || arguments.get("database").word() == "session_store";
        if is_private || call.get("mcpServerName").exists() {
            return sink.keeps(Origin::Mcp);
        }
        tools::keeps_files(arguments, &["path", "paths"], self.cwd, &mut |origin| sink.keeps(origin))
    }
}
