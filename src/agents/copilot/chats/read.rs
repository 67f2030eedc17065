//! Turns a chat file, or a hook's transcript, into lean records: one for each finished request.

use std::ops::ControlFlow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::hook_log::{self, Turns};
use super::log::{self, Replay, Start, malformed};
use super::{events, lean, sync_chat};
use crate::agents::chats::{Bookmark, Reading, Sink, Visitor};
use crate::agents::conversation::{Event, What};
use crate::agents::transcript::{Position, Transcript};
use crate::error::{Context, Error, Result};
use crate::files::lines::MAX_LINE_BYTES;
use crate::files::{self, Stamp, json::Json};
use crate::store::{Key, Kind};

#[derive(Default, Serialize, Deserialize)]
struct Mark {
    /// How far the file was read.
    end: Position,
    /// Where the first request that has not been given begins.
    start: Start,
    given: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Whole,
    Log,
    Hook,
}

impl Format {
    pub fn of(path: &Path, file: &Transcript) -> Result<Self> {
        if path.extension().is_some_and(|extension| extension == "json") {
            return Ok(Self::Whole);
        }
        // A log's first line may hold the whole chat, and a transcript's is short.
        let mut lines = file.lines(0..file.len.min(4096));
        let first = lines.next_line().at(path)?.and_then(|line| Json::parse(line.bytes).ok());
        Ok(if first.is_some_and(|row| hook_log::is_row(&row)) { Self::Hook } else { Self::Log })
    }
}

pub fn records(reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
    let (path, cwd) = (&reading.chat.path, &reading.chat.cwd);
    let mark = reading.bookmark.and_then(|bookmark| Mark::deserialize(bookmark).ok()).unwrap_or_default();
    let Some(file) = Transcript::open(path)? else { return Ok(Some(serde_json::to_value(mark)?)) };
    if !file.continues(mark.end)? {
        return Ok(None);
    }
    let format = Format::of(path, &file)?;
    if format == Format::Hook {
        let end = hook_turns(&file, mark.end, reading, sink)?;
        return Ok(Some(serde_json::to_value(Mark { end, ..mark })?));
    }
    // The older file is written anew each time, so no bookmark outlasts a change.
    if format == Format::Whole && reading.bookmark.is_some() {
        return Ok(None);
    }
    let (replay, end) = replay(path, &file, mark.start)?;
    let was_given = |request: &log::Request| request.start.offset < mark.end.offset;
    let known = mark.given.saturating_sub(replay.earlier);
    if replay.rewound || !replay.requests.get(..known).is_some_and(|known| known.iter().all(was_given)) {
        return Ok(None);
    }

    let mut aliases = sync_chat::Aliases::of(reading.chat, mark.given);
    let mut next = Mark { end: file.position(end.offset, end.line)?, start: end, given: mark.given };
    for request in &replay.requests[known..] {
        let text = request.json().at(path)?;
        let json = Json::parse_str(&text).at(path)?;
        if next.given + 1 == replay.len() && !log::is_finished(&json) {
            // A line that cut the list short cannot be replayed on its own.
            next.start = if request.start.requests > next.given { mark.start } else { request.start };
            break;
        }
        give(&json, aliases.next(&json), cwd, sink).at(path)?;
        next.given += 1;
    }
    replay.title.inspect(|title| sink.title(title));
    Ok(Some(serde_json::to_value(next)?))
}

/// `alias` is the id that the store knows the request by, if that is not its own.
pub fn give(request: &Json<'_>, alias: Option<String>, cwd: &Path, sink: &mut dyn Sink) -> Result<()> {
    if let Some(alias) = alias {
        let mut edit = request.edit();
        edit.replace_string(request.get("requestId"), &alias);
        return give(&Json::parse_str(&edit.finish())?, None, cwd, sink);
    }
    let id = lean::stored_id(request.get("requestId"));
    if id.is_empty() {
        return Err(malformed("a request has no id"));
    }
    let json = lean::request(request, "", cwd, &mut |origin| sink.keeps(origin));
    // The older format is indented, and a line end cannot stand inside a JSON string.
    let json = if json.contains('\n') { json.lines().map(str::trim).collect() } else { json };
    sink.record(Kind::Prompt, Some(Key::of(&[id])), &json)
}

/// Replays a file from `start`, and says where its last whole line ends.
pub fn replay(path: &Path, file: &Transcript, start: Start) -> Result<(Replay, Start)> {
    let (mut replay, mut at) = (Replay::from(start), start);
    if Format::of(path, file)? == Format::Whole {
        if file.len > MAX_LINE_BYTES as u64 {
            let cause =
                format!("larger than the limit of {} MB for a chat in one JSON text", MAX_LINE_BYTES >> 20);
            return Err(Error::new(cause)
                .at(path)
                .hint("go on with the chat in a newer VS Code, which saves it as a log"));
        }
        let text = files::optional(std::fs::read(path)).at(path)?.unwrap_or_default();
        let state = Json::parse(files::without_bom(&text));
        replay.set_state(state.map_err(|error| malformed(&error.cause)).at(path)?.root(), start).at(path)?;
        return Ok((replay, at));
    }
    let mut lines = file.lines(start.offset..file.len);
    while let Some(line) = lines.next_line().at(path)? {
        let applied = match Json::parse(line.bytes) {
            Ok(row) => replay.apply(&row, at.offset, at.line),
            Err(_) if line.bytes.is_empty() => Ok(()),
            // VS Code may be writing it at this moment.
            Err(_) if !line.ended => break,
            Err(error) => Err(malformed(&error.cause)),
        };
        applied.map_err(|error| error.at(path).on_line(at.line + 1))?;
        at =
            Start { offset: line.range.end, line: at.line + usize::from(line.ended), requests: replay.len() };
    }
    Ok((replay, at))
}

fn hook_turns(
    file: &Transcript,
    from: Position,
    reading: &Reading<'_>,
    sink: &mut dyn Sink,
) -> Result<Position> {
    let (unread, cwd) = (from.offset..file.len, &reading.chat.cwd);
    let is_last_reply = |row: &Json<'_>, _| match row.get("type").word() {
        "assistant.message" => Some(row.get("data").get("toolRequests").children().next().is_none()),
        _ => hook_log::is_prompt(row).then_some(false),
    };
    let mut end = file.len;
    if reading.whole_turns && file.find_back(unread.clone(), "", is_last_reply)? != Some(true) {
        end = last_prompt(file, unread)?.unwrap_or(from.offset);
    }
    let give = |request: Option<String>, sink: &mut dyn Sink| {
        request.map_or(Ok(()), |request| give(&Json::parse_str(&request)?, None, cwd, sink))
    };
    let mut turns = Turns::default();
    let end = file.read(from, end, sink, |row, sink| give(row.and_then(|row| turns.push(row)), sink))?;
    give(turns.finish(), sink).map(|()| end)
}

fn last_prompt(file: &Transcript, range: std::ops::Range<u64>) -> Result<Option<u64>> {
    file.find_back(range, "user.message", |row, start| hook_log::is_prompt(row).then_some(start))
}

/// The prompt that a hook's transcript has, if it came after VS Code last saved the chat.
pub fn unsaved_prompt(transcript: &Path, chat: &Path) -> Result<Option<Event>> {
    let saved = Stamp::of(chat).map(Stamp::time);
    let Some(file) = Transcript::open(transcript)?.filter(|_| Stamp::of(transcript).map(Stamp::time) > saved)
    else {
        return Ok(None);
    };
    let prompt = file.find_back(0..file.len, "user.message", |row, _| {
        let what = What::Prompt(row.get("data").get("content").text());
        hook_log::is_prompt(row).then(|| Event { time: row.get("timestamp").parse(), what })
    })?;
    Ok(prompt.filter(|prompt| prompt.time > saved))
}

pub fn look_back(path: &Path, visit: &mut Visitor<'_>) -> Result<()> {
    let Some(file) = Transcript::open(path)? else { return Ok(()) };
    let mut show = |request: &str| {
        let Ok(request) = Json::parse_str(request) else { return ControlFlow::Continue(()) };
        let mut events = events::of(&request);
        // The text of a reply that is still coming must not pass for the end of the turn.
        events.truncate(if log::is_finished(&request) { usize::MAX } else { 1 });
        events.into_iter().rev().try_for_each(&mut *visit)
    };
    let format = Format::of(path, &file)?;
    if format == Format::Hook {
        let mut end = file.len;
        while let Some(start) = last_prompt(&file, 0..end)? {
            let (mut turns, mut lines) = (Turns::default(), file.lines(start..end));
            while let Some(line) = lines.next_line().at(path)? {
                Json::parse(line.bytes).ok().and_then(|row| turns.push(&row));
            }
            if turns.finish().is_some_and(|request| show(&request).is_break()) {
                break;
            }
            end = start;
        }
        return Ok(());
    }
    let tail = if format == Format::Log { last_addition(&file)? } else { None };
    let mut shown = 0;
    for start in tail.into_iter().chain([Start::default()]) {
        let replay = match replay(path, &file, start) {
            Err(_) if start.offset > 0 => continue,
            replayed => replayed?.0,
        };
        for request in replay.requests.iter().rev().skip(shown) {
            if show(&request.json().at(path)?).is_break() {
                return Ok(());
            }
        }
        shown = replay.requests.len();
    }
    Ok(())
}

/// The line that added the newest request. The log does not say how many came before, but the operations
/// that follow name it by its index, and none can name a later one.
fn last_addition(file: &Transcript) -> Result<Option<Start>> {
    let mut highest = None;
    let found = file.find_back(0..file.len, "\"requests\"", |row, offset| {
        let path: Vec<_> = row.get("k").children().collect();
        match path[..] {
            [] => Some(None),
            [list] if list.word() == "requests" => {
                let added: Vec<_> = row.get("v").children().collect();
                let is_running = !added.last().is_some_and(|last| last.get("result").is_object());
                let before = highest
                    .filter(|_| is_running)
                    .and_then(|index: usize| (index + 1).checked_sub(added.len()));
                let requests = row.get("i").parse().or(before).unwrap_or(u32::MAX as usize);
                Some(Some(Start { offset, line: 0, requests }))
            }
            [list, index, ..] if list.word() == "requests" => {
                highest = highest.max(index.parse::<u32>().map(|index| index as usize));
                None
            }
            _ => None,
        }
    })?;
    Ok(found.flatten())
}
