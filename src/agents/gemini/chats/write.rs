//! Writes records as a log that Gemini CLI lists and resumes.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{ORIGIN, lean, log_of, projects};
use crate::agents::chats::Delivery;
use crate::agents::transcript;
use crate::error::Result;
use crate::files::json::Json;
use crate::store::MAIN_STREAM;

pub fn stream(delivery: Delivery<'_>) -> Result<()> {
    let Delivery { machine, chat, stream, records, title, .. } = delivery;
    let (id, path) = log_of(chat, stream)?;
    let mut header = None;
    if !path.exists() {
        chat.path.ancestors().nth(2).map_or(Ok(()), |project| projects::claim(project, &chat.cwd))?;
        let hash = Sha256::digest(chat.cwd.as_os_str().as_encoded_bytes());
        let mut row = json!({
            "sessionId": id,
            "projectHash": base16ct::lower::encode_string(&hash),
            "lastUpdated": format!("{:.3}", machine.now),
            "kind": if stream == MAIN_STREAM { "main" } else { "subagent" },
        });
        chat.origin.iter().for_each(|origin| row[ORIGIN] = json!(origin));
        header = Some(row);
    }
    transcript::append(&path, |rows| {
        for record in records {
            let record = record?;
            let row = Json::parse_str(&record.json)?;
            if let Some(mut header) = header.take() {
                header["startTime"] =
                    json!(format!("{:.3}", row.get("timestamp").parse().unwrap_or(machine.now)));
                rows.push(header.to_string())?;
            }
            if let Some(patch) = lean::rearrangement(&row) {
                rows.push(patch)?;
            } else if lean::message_kind(&row).is_some() {
                let mut edit = row.edit();
                lean::trim(&row, &mut edit);
                rows.push(edit.finish())?;
            }
        }
        title.map_or(Ok(()), |title| rows.push(json!({ "$set": { "summary": title } }).to_string()))
    })
}
