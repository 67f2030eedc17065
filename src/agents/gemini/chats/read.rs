//! Turns a log into lean records: each message once, in its final form.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::lean::{self, parts};
use super::{events, log_of};
use crate::agents::chats::{Bookmark, Origin, Reading, STUB, Sink};
use crate::agents::tools;
use crate::agents::transcript::{Position, Transcript};
use crate::error::Result;
use crate::files::json::{Edit, Json, Node};
use crate::store::{Key, Kind};

/// How many messages back a row is recognised as a late form of one that has gone out.
const REMEMBERED: usize = 16;
const PATHS: &[&str] = &["file_path", "absolute_path", "dir_path", "path", "paths", "include"];

#[derive(Default, Serialize, Deserialize)]
struct Mark {
    position: Position,
    recent: VecDeque<Key>,
}

pub fn stream(reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
    let Mark { position, recent } =
        reading.bookmark.and_then(|it| Mark::deserialize(it).ok()).unwrap_or_default();
    let log = match Transcript::open(&log_of(reading.chat, reading.stream)?.1)? {
        Some(log) if log.continues(position)? => log,
        _ => return Ok(reading.bookmark.is_none().then_some(Bookmark::Null)),
    };
    let mut end = log.len;
    if reading.whole_turns {
        // Nothing marks a turn's end: a reply may yet gain calls.
        let prompt = |row: &Json<'_>, start| (lean::message_kind(row) == Some(Kind::Prompt)).then_some(start);
        end = log.find_back(position.offset..end, "", prompt)?.unwrap_or(end);
    }
    let mut reader = Reader { log: &log, cwd: &reading.chat.cwd, held: None, recent, calls: HashMap::new() };
    let position =
        log.read(position, end, sink, |row, sink| row.map_or(Ok(()), |row| reader.row(row, sink)))?;
    reader.release(false, sink)?;
    Ok(Some(serde_json::to_value(Mark { position, recent: reader.recent })?))
}

struct Reader<'a> {
    log: &'a Transcript,
    cwd: &'a Path,
    /// The model's last message, which the next row may replace.
    held: Option<(Key, String)>,
    recent: VecDeque<Key>,
    /// Whether the result of each call may travel.
    calls: HashMap<Key, bool>,
}

impl Reader<'_> {
    fn row(&mut self, row: &Json<'_>, sink: &mut dyn Sink) -> Result<()> {
        for holder in [row.root(), row.get("$set")] {
            holder.get("summary").string().inspect(|title| sink.title(title));
        }
        if let Some(patch) = self.rewind(row)?.or_else(|| lean::rearrangement(row)) {
            self.release(false, sink)?;
            return sink.record(Kind::Aside, Some(Key::of(&[&patch])), &patch);
        }
        let Some(kind) = lean::message_kind(row) else { return Ok(()) };
        for call in events::calls(row) {
            self.calls.insert(Key::of(&[call.get("id").word()]), self.keeps_result(call, sink));
        }
        let key = Key::of(&[row.get("id").word()]);
        if self.recent.contains(&key) {
            return Ok(());
        }
        if self.held.as_ref().is_some_and(|(held, _)| *held != key) {
            self.release(kind == Kind::Step && lean::has_responses(row), sink)?;
        }
        if row.get("type").word() == "gemini" {
            self.held = Some((key, row.text().to_owned()));
            return Ok(());
        }
        let mut edit = row.edit();
        self.stub(row.get("content"), &mut edit, sink)?;
        self.emit((kind, key), row, edit, sink)
    }

    /// Passes on the held message. If the next one answers its calls, their results here are a second copy.
    fn release(&mut self, is_answered: bool, sink: &mut dyn Sink) -> Result<()> {
        let Some((key, text)) = self.held.take() else { return Ok(()) };
        let row = Json::parse_str(&text)?;
        let mut edit = row.edit();
        for call in row.get("toolCalls").children() {
            match call.get("result") {
                result if is_answered => edit.remove(result),
                result if result.is_string() && !self.keeps_result(call, sink) => {
                    edit.replace_string(result, STUB)
                }
                result => self.stub(result, &mut edit, sink)?,
            }
        }
        self.emit((Kind::Step, key), &row, edit, sink)
    }

    fn emit(
        &mut self,
        (kind, key): (Kind, Key),
        row: &Json<'_>,
        mut edit: Edit<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        lean::trim(row, &mut edit);
        self.recent.push_front(key);
        self.recent.truncate(REMEMBERED);
        sink.record(kind, Some(key), &edit.finish())
    }

    /// A rewind as the removal that it stands for. Told to rewind to a message that stayed behind, Gemini CLI
    /// would empty the chat.
    fn rewind(&self, rewind: &Json<'_>) -> Result<Option<String>> {
        let Some(target) = rewind.get("$rewindTo").string() else { return Ok(None) };
        let (mut ids, mut is_past) = (Vec::new(), false);
        self.log.find(|row| {
            is_past |= row.get("id").word() == target;
            ids.extend(lean::message_kind(row).filter(|_| is_past).map(|_| row.get("id").text()));
            (row.text() == rewind.text()).then_some(())
        })?;
        ids.dedup();
        Ok((!ids.is_empty()).then(|| json!({ "$patch": { "removeIds": ids } }).to_string()))
    }

    /// Replaces what was read from outside: by a tool, or through an `@` in the prompt.
    fn stub(&self, content: Node<'_>, edit: &mut Edit<'_>, sink: &mut dyn Sink) -> Result<()> {
        // What a result or a file holds may go on in the parts after it.
        let mut is_outside = false;
        for part in parts(content) {
            let (answer, text) = (part.get("functionResponse"), lean::text_node(part));
            if answer.exists() {
                is_outside = !self.keeps_answer(answer.get("id"), sink)?;
                if is_outside {
                    let member =
                        if answer.get("response").get("error").exists() { "error" } else { "output" };
                    edit.replace(answer.get("response"), json!({ member: STUB }).to_string());
                    edit.remove(answer.get("parts"));
                }
            } else if text.word().starts_with("\\nContent from @") {
                let heading = text.text();
                let path = heading.trim().trim_start_matches("Content from @").trim_end_matches(':');
                is_outside = !tools::keeps_file(path, self.cwd, &mut |origin| sink.keeps(origin));
            } else if text.word().starts_with("\\n--- End of content") {
                is_outside = false;
            } else if is_outside {
                edit.replace(part, json!({ "text": STUB }).to_string());
            }
        }
        Ok(())
    }

    /// An answer whose call is nowhere could be anything.
    fn keeps_answer(&self, id: Node<'_>, sink: &mut dyn Sink) -> Result<bool> {
        if let Some(keeps) = self.calls.get(&Key::of(&[id.word()])).filter(|_| id.exists()) {
            return Ok(*keeps);
        }
        let keeps = self.log.find_back(0..self.log.len, id.raw(), |row, _| {
            let call = events::calls(row).find(|call| id.exists() && call.get("id").raw() == id.raw())?;
            Some(self.keeps_result(call, sink))
        })?;
        Ok(keeps.unwrap_or_else(|| sink.keeps(Origin::Mcp)))
    }

    fn keeps_result(&self, call: Node<'_>, sink: &mut dyn Sink) -> bool {
        let (name, arguments) = (call.get("name").word(), call.get("args"));
        let reads_ignored = arguments.get("no_ignore").is_true()
            || arguments.get("file_filtering_options").get("respect_git_ignore").raw() == "false";
        let is_private = ["skill", "memory", "mcp"].iter().any(|word| name.contains(word));
        if reads_ignored || is_private || events::mcp(call).is_some() {
            return sink.keeps(Origin::Mcp);
        }
        name == "run_shell_command"
            || tools::keeps_files(arguments, PATHS, self.cwd, &mut |origin| sink.keeps(origin))
    }
}
