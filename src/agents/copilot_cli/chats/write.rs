//! Writes records as a log that Copilot CLI resumes and displays.

use std::collections::HashMap;
use std::path::Path;

use serde_json::json;

use super::events::{self, PLAN};
use super::{ORIGIN, folder, lean, read};
use crate::agents::chats::{Delivery, NativeChat, uuid_from};
use crate::agents::conversation::{Action, FileEdit, What};
use crate::agents::transcript::{self, Transcript};
use crate::error::Result;
use crate::files::json::Json;
use crate::files::{self, Access};

pub fn stream(delivery: Delivery<'_>) -> Result<()> {
    let Delivery { machine, chat, records, .. } = delivery;
    let mut parent = match Transcript::open(&chat.path)? {
        Some(log) => log.find_back(0..log.len, "", |row, _| row.get("id").parse::<String>())?,
        None => None,
    };
    let plan_path = folder(chat).join(PLAN);
    let plan_before = files::read_verbatim(&plan_path)?;
    let mut plan = Plan { path: &plan_path, text: plan_before.clone(), edits: HashMap::new() };
    let mut arguments = HashMap::new();
    transcript::append(&chat.path, |rows| {
        for record in records {
            let record = record?;
            let row = Json::parse_str(&record.json)?;
            if lean::kind(&row).is_none() {
                continue;
            }
            if parent.is_none() {
                let id = uuid_from(fastrand::u128(..));
                let time = row.get("timestamp").parse().unwrap_or(machine.now);
                rows.push(start(chat, &id, &format!("{time:.3}")))?;
                parent = Some(id);
            }
            let (data, mut edit) = (row.get("data"), row.edit());
            lean::trim(&row, &mut edit);
            edit.set(row.root(), "parentId", json!(parent.replace(row.get("id").text())).to_string());
            for request in data.get("toolRequests").children().filter(|it| it.get("arguments").exists()) {
                arguments.insert(request.get("toolCallId").text(), request.get("arguments").raw().to_owned());
            }
            if row.get("type").word() == "tool.execution_start"
                && let Some(arguments) = arguments.remove(data.get("toolCallId").word())
            {
                edit.set(data, "arguments", arguments);
            }
            rows.push(edit.finish())?;
            plan.follow(&row);
        }
        // Before the rows: once they are there, no later run comes back for the plan.
        let changed = plan.text.filter(|text| plan_before.as_ref() != Some(text));
        changed.map_or(Ok(()), |text| files::write(&plan_path, text.as_bytes(), Access::Private))
    })
}

fn start(chat: &NativeChat, id: &str, time: &str) -> String {
    let mut data = json!({
        "sessionId": chat.id, "version": read::VERSION, "producer": "ridealong", "copilotVersion": "0.0.0",
        "startTime": time, "context": { "cwd": chat.cwd },
    });
    chat.origin.iter().for_each(|origin| data[ORIGIN] = json!(origin));
    json!({ "type": "session.start", "data": data, "id": id, "timestamp": time, "parentId": null })
        .to_string()
}

/// The chat's plan changes in place, so it is not stored: the calls that wrote it are, and are played again.
struct Plan<'a> {
    path: &'a Path,
    text: Option<String>,
    /// By the call that is yet to succeed.
    edits: HashMap<String, Vec<FileEdit>>,
}

impl Plan<'_> {
    fn follow(&mut self, row: &Json<'_>) {
        if self.edits.is_empty() && memchr::memmem::find(row.text().as_bytes(), PLAN.as_bytes()).is_none() {
            return;
        }
        for event in events::of(row) {
            match event.what {
                What::Call(call) => {
                    let mut edits = match call.action {
                        Action::Edit(edits) => edits,
                        Action::Plan { text, file: Some(path) } => {
                            vec![FileEdit { path, new: text.into(), ..FileEdit::default() }]
                        }
                        _ => continue,
                    };
                    edits.retain(|edit| Path::new(&edit.path) == self.path);
                    self.edits.insert(call.id, edits);
                }
                What::Outcome(outcome) => {
                    let edits = self.edits.remove(&outcome.call).filter(|_| !outcome.failed);
                    edits.into_iter().flatten().for_each(|edit| self.apply(edit));
                }
                _ => {}
            }
        }
    }

    /// What the person has written here is never replaced whole.
    fn apply(&mut self, FileEdit { old, new, .. }: FileEdit) {
        match &mut self.text {
            None if old.is_empty() => self.text = Some(new.into()),
            Some(text) if !old.is_empty() => *text = text.replacen(&*old, &new, 1),
            _ => {}
        }
    }
}
