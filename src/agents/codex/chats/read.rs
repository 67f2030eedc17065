//! Turns a rollout's rows into lean records.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::rollouts::{self, Meta, SUBAGENT_STREAM};
use super::{index, lean};
use crate::agents::chats::{Bookmark, Origin, Reading, STUB, Sink};
use crate::agents::transcript::{Position, Transcript};
use crate::error::{Error, Result};
use crate::files::json::{Edit, Json, Node, quote};
use crate::store::{Key, MAIN_STREAM};

/// How many forks of forks are followed.
const MAX_ANCESTORS: usize = 256;

#[derive(Serialize, Deserialize)]
struct Mark {
    path: PathBuf,
    position: Position,
}

pub fn stream(reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
    let thread = rollouts::thread_of(reading.chat, reading.stream)?;
    let Mark { path, position } = match reading.bookmark.and_then(|bookmark| Mark::deserialize(bookmark).ok())
    {
        Some(mark) => mark,
        None if reading.stream == MAIN_STREAM => {
            Mark { path: reading.chat.path.clone(), position: Position::default() }
        }
        None => match subagent_rollout(reading, thread)? {
            Some(path) => Mark { path, position: Position::default() },
            None => return Ok(Some(Bookmark::Null)),
        },
    };
    let transcript = match Transcript::open(&path)? {
        Some(transcript) if transcript.continues(position)? => transcript,
        _ if reading.bookmark.is_some() => return Ok(None),
        _ => return Ok(Some(Bookmark::Null)),
    };

    let mut reader = Reader { cwd: &reading.chat.cwd, calls: HashMap::new(), script_called_mcp: false };
    // A fork is stored whole, under its own `session_meta`, so that no byte offset has to survive the trip.
    if position.offset == 0 {
        let ancestors = ancestors(reading, &path)?;
        if !ancestors.is_empty() {
            transcript.find(|meta| Some(reader.row(meta, &transcript, sink)))?.transpose()?;
        }
        for (ancestor, end) in ancestors.iter().rev() {
            reader.read(ancestor, Position::default(), *end, sink)?;
        }
    }
    let mut end = transcript.len;
    if reading.whole_turns {
        let running_since = |row: &Json<'_>, start| match row.get("payload").get("type").word() {
            "task_started" => Some(start),
            "task_complete" | "turn_aborted" => Some(transcript.len),
            _ => None,
        };
        end = transcript.find_back(position.offset..end, "", running_since)?.unwrap_or(end);
    }
    let position = reader.read(&transcript, position, end, sink)?;
    if reading.stream == MAIN_STREAM {
        index::name_of(reading.machine, thread)?.inspect(|name| sink.title(name));
    }
    Ok(Some(serde_json::to_value(Mark { path, position })?))
}

/// A pulled chat could name any thread as its subagent, to have a private one published.
fn subagent_rollout(reading: &Reading<'_>, thread: &str) -> Result<Option<PathBuf>> {
    let Some(path) = rollouts::with_id(reading.machine, thread)? else { return Ok(None) };
    let ours = Meta::read(&path)?.is_some_and(|meta| {
        let family = [&reading.chat.id, reading.chat.stored_id()];
        meta.is_subagent
            && (meta.cwd.starts_with(&reading.chat.cwd) || family.contains(&meta.session.as_str()))
    });
    Ok(ours.then_some(path))
}

/// The rollouts that this one continues, nearest first, each with how many of its bytes count.
fn ancestors(reading: &Reading<'_>, path: &Path) -> Result<Vec<(Transcript, u64)>> {
    let (mut found, mut next) = (Vec::new(), path.to_owned());
    while let Some((id, end)) = Meta::read(&next)?.and_then(|meta| meta.base) {
        let missing = || {
            let error =
                Error::new(format!("continues the Codex chat {id}, which is not on this machine")).at(path);
            error.hint("bring that chat back, or leave this one out with `ridealong chat forget`")
        };
        next = rollouts::with_id(reading.machine, &id)?
            .filter(|_| found.len() < MAX_ANCESTORS)
            .ok_or_else(missing)?;
        found.push((Transcript::open(&next)?.ok_or_else(missing)?, end));
    }
    Ok(found)
}

struct Reader<'a> {
    cwd: &'a Path,
    /// Whether the output of each unanswered call may travel.
    calls: HashMap<Key, bool>,
    /// In code mode a script makes the calls, and its output may repeat what they read.
    script_called_mcp: bool,
}

impl Reader<'_> {
    fn read(
        &mut self,
        transcript: &Transcript,
        from: Position,
        end: u64,
        sink: &mut dyn Sink,
    ) -> Result<Position> {
        transcript
            .read(from, end, sink, |row, sink| row.map_or(Ok(()), |row| self.row(row, transcript, sink)))
    }

    fn row(&mut self, row: &Json<'_>, transcript: &Transcript, sink: &mut dyn Sink) -> Result<()> {
        let Some(kind) = lean::kind(row) else { return Ok(()) };
        let (payload, mut edit) = (row.get("payload"), row.edit());
        lean::trim(row, &mut edit);
        match row.get("type").word() {
            "response_item" => self.item(payload, transcript, &mut edit, sink)?,
            "event_msg" => self.display_item(payload.get("item"), &mut edit, sink),
            "compacted" => {
                for item in payload.get("replacement_history").children() {
                    self.item(item, transcript, &mut edit, sink)?;
                }
            }
            _ => {}
        }
        sink.record(kind, lean::key(row, kind), &edit.finish())
    }

    /// An item of the model's history.
    fn item(
        &mut self,
        item: Node<'_>,
        transcript: &Transcript,
        edit: &mut Edit<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let id = item.get("call_id");
        match item.get("type").word() {
            "tool_search_output" if !sink.keeps(Origin::Mcp) => edit.replace(item.get("tools"), "[]"),
            kind if kind.ends_with("_call") => {
                self.calls.insert(Key::of(&[id.word()]), self.keeps_output(item, sink));
            }
            kind if kind.ends_with("_call_output") => {
                let keeps = match self.calls.remove(&Key::of(&[id.word()])) {
                    Some(keeps) => Some(keeps),
                    None => transcript.find_back(0..transcript.len, id.raw(), |row, _| {
                        let call = row.get("payload");
                        let is_it = call.get("call_id").raw() == id.raw()
                            && call.get("type").word().ends_with("_call");
                        is_it.then(|| self.keeps_output(call, sink))
                    })?,
                };
                if (std::mem::take(&mut self.script_called_mcp) || keeps != Some(true))
                    && !sink.keeps(Origin::Mcp)
                {
                    edit.replace_string(item.get("output"), STUB);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn keeps_output(&self, call: Node<'_>, sink: &mut dyn Sink) -> bool {
        let (name, script) = (call.get("name").word(), call.get("input").word());
        let is_mcp = call.get("namespace").word().starts_with("mcp")
            || name.contains("__")
            || name.contains("mcp_resource");
        if is_mcp
            || (name == "exec"
                && ["mcp__", "mcp_resource", "view_image"].iter().any(|tool| script.contains(tool)))
        {
            return sink.keeps(Origin::Mcp);
        }
        let arguments = call.get("arguments").string().unwrap_or_default();
        let Ok(arguments) = Json::parse_str(&arguments) else { return true };
        let mut paths =
            ["path", "file_path", "dir_path"].into_iter().filter_map(|member| arguments.get(member).string());
        paths.all(|path| sink.keeps(Origin::File(&self.cwd.join(&*path))))
    }

    /// An item of the history that the person is shown.
    fn display_item(&mut self, item: Node<'_>, edit: &mut Edit<'_>, sink: &mut dyn Sink) {
        if item.get("type").word() == "McpToolCall" && !sink.keeps(Origin::Mcp) {
            self.script_called_mcp |= !self.calls.contains_key(&Key::of(&[item.get("id").word()]));
            if item.get("result").is_object() {
                edit.replace(
                    item.get("result"),
                    format!(r#"{{"content":[{{"type":"text","text":{}}}]}}"#, quote(STUB)),
                );
            }
            edit.replace_string(item.get("error").get("message"), STUB);
        }
        // A change to a file that git does not hold shows its old text.
        for change in item.get("changes").children() {
            if !sink.keeps(Origin::File(&self.cwd.join(&*change.key()))) {
                edit.replace_string(change.get("unified_diff"), STUB);
                edit.replace_string(change.get("content"), STUB);
            }
        }
        let subagents = item.get("receiver_thread_ids").children().chain([item.get("agent_thread_id")]);
        for id in subagents.map(Node::word).filter(|id| rollouts::is_uuid(id)) {
            sink.link(format!("{SUBAGENT_STREAM}{id}"));
        }
    }
}
