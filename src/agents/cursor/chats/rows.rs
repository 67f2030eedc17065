//! Reads and writes one transcript.

use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::{lean, plain};
use crate::agents::chats::{Bookmark, Delivery, Reading, Sink};
use crate::agents::transcript::{self, Position, Transcript};
use crate::error::Result;
use crate::files::{self, Stamp, json::Json};
use crate::store::Kind;

/// The member of a restored transcript's first row that holds its folder and its origin.
pub const RESTORED: &str = "ridealong";

/// `None` unless the transcript is of the older kind.
pub fn of_plain(path: &Path) -> Result<Option<Vec<String>>> {
    let is_plain = path.extension().is_some_and(|extension| extension == "txt");
    is_plain.then(|| Ok(plain::rows(&files::read_text(path)?.unwrap_or_default()))).transpose()
}

pub fn read(path: &Path, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
    let written = Stamp::of(path).map(Stamp::time);
    if let Some(rows) = of_plain(path)? {
        if reading.bookmark.is_some() {
            return Ok(None);
        }
        rows.iter().try_for_each(|row| give(&Json::parse_str(row)?, written, sink))?;
        return Ok(Some(Bookmark::Bool(true)));
    }
    let from = reading.bookmark.and_then(|bookmark| Position::deserialize(bookmark).ok()).unwrap_or_default();
    let Some(file) = Transcript::open(path)? else { return Ok(Some(serde_json::to_value(from)?)) };
    if !file.continues(from)? {
        return Ok(None);
    }
    // The next turn takes the last mark away, so the bookmark stays before it.
    let unread = from.offset..file.len;
    let mark = |row: &Json<'_>, start| Some((row.get("type").word() == "turn_ended").then_some(start));
    let end = match file.find_back(unread.clone(), "", mark)?.flatten() {
        Some(mark) => mark,
        None if reading.whole_turns => {
            let prompt = |row: &Json<'_>, start| (lean::kind(row) == Some(Kind::Prompt)).then_some(start);
            file.find_back(unread, "", prompt)?.unwrap_or(from.offset)
        }
        None => file.len,
    };
    let end = file.read(from, end, sink, |row, sink| row.map_or(Ok(()), |row| give(row, written, sink)))?;
    Ok(Some(serde_json::to_value(end)?))
}

pub fn give(row: &Json<'_>, written: Option<Timestamp>, sink: &mut dyn Sink) -> Result<()> {
    let Some(kind) = lean::kind(row) else { return Ok(()) };
    let (key, json) = lean::record(row, written);
    sink.record(kind, Some(key), &json)
}

pub fn write(path: &Path, delivery: Delivery<'_>) -> Result<()> {
    let Delivery { chat, records, .. } = delivery;
    // An older transcript goes on in a file of the later kind, which is then the one that is read.
    let (earlier, path) = (of_plain(path)?.unwrap_or_default(), path.with_extension("jsonl"));
    let is_new = !path.exists();
    transcript::append(&path, |rows| {
        if is_new {
            rows.push(
                json!({ "type": "metadata", RESTORED: { "cwd": chat.cwd, "origin": chat.origin } })
                    .to_string(),
            )?;
        }
        earlier.iter().try_for_each(|row| rows.push(row))?;
        for record in records {
            let record = record?;
            let row = Json::parse_str(&record.json)?;
            if lean::kind(&row).is_some() {
                rows.push(lean::record(&row, None).1)?;
            }
        }
        rows.push(r#"{"type":"turn_ended","status":"success"}"#)
    })
}
