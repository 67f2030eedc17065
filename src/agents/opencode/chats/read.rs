//! Turns a session's messages into lean records, one for each message with its parts.

use serde::Deserialize;

use super::database::{Database, Message};
use super::{UNTITLED, ids, lean, session_of};
use crate::agents::chats::{Bookmark, Reading, Sink};
use crate::error::{Error, Result};
use crate::files::json::Json;
use crate::store::{Key, MAIN_STREAM};

pub fn stream(reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
    let Reading { chat, stream, bookmark, .. } = *reading;
    let Some(database) = Database::holding(&chat.path)? else {
        return Ok(bookmark.is_none().then_some(Bookmark::Null));
    };
    let session = session_of(Some(&database), chat, stream)?;
    // The time and the id of the last message that was read. An undo deletes it.
    let from = bookmark.and_then(|bookmark| <(i64, String)>::deserialize(bookmark).ok());
    let start = from.as_ref().map_or((i64::MIN, ""), |(created, id)| (*created, id));
    if from.is_some()
        && database.forward(&session, start, |first| Ok(Some(first.id == start.1)))? != Some(true)
    {
        return Ok(None);
    }
    let running = if reading.whole_turns { running_turn(&database, &session)? } else { None };

    let mut last = from.clone();
    database.forward(&session, start, |message| {
        if running
            .as_ref()
            .is_some_and(|prompt| (message.created, &message.id) >= (prompt.created, &prompt.id))
        {
            return Ok(Some(()));
        }
        if message.id != start.1 {
            pass_on(reading, &message, &database.record(&message)?, sink)?;
            last = Some((message.created, message.id));
        }
        Ok(None)
    })?;
    if stream == MAIN_STREAM {
        let titled = database.session(&session)?.filter(|session| !session.title.starts_with(UNTITLED));
        titled.inspect(|session| sink.title(&session.title));
    }
    Ok(Some(serde_json::to_value(last)?))
}

fn pass_on(reading: &Reading<'_>, message: &Message, text: &str, sink: &mut dyn Sink) -> Result<()> {
    let Some((kind, record)) =
        Json::parse_str(text).ok().and_then(|record| Some((lean::kind(&record)?, record)))
    else {
        let error = Error::new(format!("message {} left out: not of the known format", message.id));
        sink.skipped(
            error.at(&reading.chat.path).hint("OpenCode's database still has it; upgrade ridealong"),
        );
        return Ok(());
    };
    let lean = lean::trim(&record, &reading.chat.cwd, &mut |origin| sink.keeps(origin));
    sink.record(kind, Some(Key::of(&[&ids::stem(&message.id)])), &lean)
}

/// The prompt of a last turn that has not ended.
fn running_turn(database: &Database, session: &str) -> Result<Option<Message>> {
    let found = database.backward(session, |message| {
        let Ok(info) = Json::parse_str(&message.data) else { return Ok(None) };
        let is_final = !matches!(info.get("finish").word(), "" | "tool-calls" | "unknown");
        let has_ended =
            info.get("time").get("completed").exists() && (is_final || info.get("error").exists());
        let is_prompt = info.get("role").word() == "user";
        Ok((has_ended || is_prompt).then(|| is_prompt.then_some(message)))
    })?;
    Ok(found.flatten())
}
