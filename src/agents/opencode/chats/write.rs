//! Writes records as a file that `opencode import` takes.

use std::io::{BufWriter, Write};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::database::Database;
use super::events::time_of;
use super::ids::{self, Names};
use super::inbox::Parcel;
use super::{ORIGIN, UNTITLED, lean, model, session_of};
use crate::agents::chats::Delivery;
use crate::error::{Context, Result};
use crate::files::json::{Json, quote};
use crate::files::{Access, Draft};
use crate::store::MAIN_STREAM;

pub fn stream(delivery: Delivery<'_>) -> Result<()> {
    let Delivery { machine, chat, stream, records, title } = delivery;
    let database = Database::holding(&chat.path)?;
    let session = session_of(database.as_ref(), chat, stream)?;
    let (messages, children) = match &database {
        Some(database) => (database.message_ids(&session)?, database.children(&session)?),
        None => Default::default(),
    };
    let mut parcel = Parcel {
        chat: chat.id.clone(),
        session: session.clone(),
        cwd: chat.cwd.clone(),
        after: messages.len(),
        model: String::new(),
    };
    let names = Renaming {
        session: &session,
        messages: Names::new(&session, messages),
        subagents: Names::new(&session, children),
    };

    let path = parcel.messages_path(machine);
    let mut draft = Draft::beside(&path, Access::Private)?;
    let mut out = BufWriter::new(&mut draft);
    let (mut first, mut ended) = (None, None);
    out.write_all(br#"{"messages":["#).at(&path)?;
    for record in records {
        let record = record?;
        let record = Json::parse_str(&record.json)?;
        if lean::kind(&record).is_some() {
            let lean = lean::trim(&record, &chat.cwd, &mut |_| true);
            let separator = if first.is_some() { "," } else { "" };
            writeln!(out, "{separator}{}", names.apply(&Json::parse_str(&lean)?)).at(&path)?;
            parcel.model = model::of_prompt(&record).unwrap_or(parcel.model);
            ended = time_of(&record);
            first.get_or_insert(ended);
        }
    }

    let time = |time: Option<Timestamp>| time.unwrap_or(machine.now).min(machine.now).as_millisecond();
    let started = first.flatten();
    let untitled = format!("{UNTITLED}{:.3}", started.unwrap_or(machine.now));
    let mut info: Value = json!({
        "id": session, "slug": session, "version": "1.0.0", "title": title.unwrap_or(&untitled),
        "time": { "created": time(started), "updated": time(ended.or(started)) },
    });
    match &chat.origin {
        _ if stream != MAIN_STREAM => info["parentID"] = json!(chat.id),
        Some(origin) => info["metadata"] = json!({ ORIGIN: origin }),
        None => {}
    }
    write!(out, r#"],"info":{info}}}"#).and_then(|()| out.flush()).at(&path)?;
    drop(out);
    draft.replace()?;
    parcel.post(machine)
}

struct Renaming<'a> {
    session: &'a str,
    messages: Names,
    subagents: Names,
}

impl Renaming<'_> {
    /// A record as OpenCode exports a message, with the ids that it has here.
    fn apply(&self, record: &Json<'_>) -> String {
        let (info, mut edit) = (record.get("info"), record.edit());
        let id = self.messages.of(record.get("id").word());
        edit.remove(record.get("id"));
        edit.set(info, "id", quote(&id));
        edit.set(info, "sessionID", quote(self.session));
        edit.replace_string(info.get("parentID"), &self.messages.of(info.get("parentID").word()));
        // OpenCode goes on with the last prompt's agent, and so with its permissions.
        if info.get("role").word() == "user" && info.get("agent").word() != "plan" {
            edit.replace_string(info.get("agent"), "build");
        }
        for (index, part) in record.get("parts").children().enumerate() {
            edit.set(part, "id", quote(&ids::part(&id, index)));
            edit.set(part, "sessionID", quote(self.session));
            edit.set(part, "messageID", quote(&id));
            let (tail, state) = (part.get("tail_start_id"), part.get("state"));
            edit.replace_string(tail, &self.messages.of(tail.word()));
            let (output, metadata) = (state.get("output"), state.get("metadata"));
            if let Some(old) = metadata.get("sessionId").string().filter(|id| ids::is_session(id)) {
                let new = self.subagents.of(&old);
                edit.replace_string(metadata.get("sessionId"), &new);
                edit.replace(output, output.raw().replace(&*old, &new));
            } else if part.get("tool").word() == "bash" && output.exists() {
                // It displays this second copy.
                edit.set(metadata, "output", output.raw());
            }
        }
        edit.finish().into_owned()
    }
}
