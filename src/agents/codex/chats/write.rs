//! Writes records as a rollout that Codex resumes and displays.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::rollouts::{self, Meta, ORIGIN};
use super::{index, lean};
use crate::agents::chats::Delivery;
use crate::agents::transcript::{self, Rows, Transcript};
use crate::error::{Error, Result};
use crate::files::json::{Edit, Json};
use crate::store::MAIN_STREAM;

pub fn stream(delivery: Delivery<'_>) -> Result<()> {
    let Delivery { machine, chat, stream, records, title, .. } = delivery;
    let (thread, is_main) = (rollouts::thread_of(chat, stream)?, stream == MAIN_STREAM);
    let mut records = records.peekable();
    let first = records
        .peek()
        .and_then(|record| record.as_ref().ok())
        .map_or("{}".to_owned(), |record| record.json.clone());
    let first = Json::parse_str(&first)?;
    let path = match is_main {
        true => chat.path.clone(),
        false => match rollouts::with_id(machine, thread)? {
            // A stream that starts from its beginning is not the one in that file.
            Some(path) if first.get("type").word() == "session_meta" => {
                return Err(Error::new(
                    "belongs to another chat, so the subagent of this id is not restored",
                )
                .at(path));
            }
            Some(path) => path,
            None => rollouts::place(machine, thread, first.get("timestamp").parse().unwrap_or(machine.now))?,
        },
    };

    let mut rollout = Rollout { thread, next_ordinal: None, open_turn: None };
    let mut meta = None;
    match Transcript::open(&path)? {
        Some(existing) if Meta::read(&path)?.is_some_and(|meta| meta.paginated) => {
            let last = existing.find_back(0..existing.len, "", |row, _| row.get("ordinal").parse::<u64>())?;
            rollout.next_ordinal = last.map(|last| last.saturating_add(1));
        }
        Some(_) => {}
        None => {
            rollout.next_ordinal = first.get("ordinal").exists().then_some(0);
            let mut row = new_meta(&first, machine.now)?;
            let own = &mut row["payload"];
            (own["id"], own["session_id"], own["cwd"]) = (json!(thread), json!(chat.id), json!(chat.cwd));
            // With none, the chat takes whichever provider Codex has when it first runs.
            own["model_provider"] = json!(index::provider(machine));
            if is_main {
                // The picker hides chats that `codex exec` started.
                (own["source"], own["thread_source"]) = (json!("cli"), json!("user"));
                chat.origin.iter().for_each(|origin| own[ORIGIN] = json!(origin));
            } else {
                own["thread_source"] = json!("subagent");
            }
            meta = Some(row.to_string());
        }
    }
    transcript::append(&path, |rows| {
        if let Some(meta) = meta {
            let meta = Json::parse_str(&meta)?;
            rollout.push(&meta, meta.edit(), rows)?;
        }
        for record in records {
            rollout.record(&Json::parse_str(&record?.json)?, rows)?;
        }
        rollout.close_turn(rows)
    })?;
    title.map_or(Ok(()), |title| index::set_name(machine, thread, title))
}

/// The stored `session_meta`, with all that Codex needs to load one.
fn new_meta(first: &Json<'_>, now: Timestamp) -> Result<Value> {
    let time = first.get("timestamp").parse().unwrap_or(now).to_string();
    let mut payload = json!({ "timestamp": time, "originator": "ridealong", "cli_version": "0.0.0" });
    if first.get("ordinal").exists() {
        payload["history_mode"] = json!("paginated");
    }
    if first.get("type").word() == "session_meta" {
        let mut edit = first.edit();
        lean::trim(first, &mut edit);
        let stored: Value = serde_json::from_str(&edit.finish())?;
        stored["payload"]
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| payload[key] = value.clone());
    }
    Ok(json!({ "timestamp": time, "type": "session_meta", "payload": payload }))
}

struct Rollout<'a> {
    thread: &'a str,
    /// `None` in an older rollout, whose rows have no number.
    next_ordinal: Option<u64>,
    /// The turn that has started and not ended, and the time of its last row.
    open_turn: Option<(String, String)>,
}

impl Rollout<'_> {
    fn record(&mut self, row: &Json<'_>, rows: &mut Rows<'_>) -> Result<()> {
        if lean::kind(row).is_none() || row.get("type").word() == "session_meta" {
            return Ok(());
        }
        let payload = row.get("payload");
        match payload.get("type").word() {
            "task_started" => {
                self.close_turn(rows)?;
                self.open_turn = payload.get("turn_id").parse().map(|turn| (turn, String::new()));
            }
            "task_complete" | "turn_aborted" => self.open_turn = None,
            _ => {}
        }
        if let Some((_, time)) = &mut self.open_turn {
            row.get("timestamp").word().clone_into(time);
        }
        let mut edit = row.edit();
        lean::trim(row, &mut edit);
        edit.replace_string(payload.get("thread_id"), self.thread);
        self.push(row, edit, rows)
    }

    /// Codex records a turn's end after the stop hook has exported it, and displays only turns that ended.
    fn close_turn(&mut self, rows: &mut Rows<'_>) -> Result<()> {
        let Some((turn, time)) = self.open_turn.take() else { return Ok(()) };
        let payload = json!({ "type": "task_complete", "turn_id": turn, "last_agent_message": null });
        let row = json!({ "timestamp": time, "type": "event_msg", "payload": payload }).to_string();
        let row = Json::parse_str(&row)?;
        self.push(&row, row.edit(), rows)
    }

    /// Colliding ordinals would hide the turn from the display.
    fn push(&mut self, row: &Json<'_>, mut edit: Edit<'_>, rows: &mut Rows<'_>) -> Result<()> {
        match &mut self.next_ordinal {
            Some(next) => {
                edit.set(row.root(), "ordinal", std::mem::replace(next, next.saturating_add(1)).to_string())
            }
            None => edit.remove(row.get("ordinal")),
        }
        rows.push(edit.finish())
    }
}
