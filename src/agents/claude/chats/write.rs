//! Writes records as rows that Claude Code lists and resumes.

use std::path::Path;

use serde_json::json;

use super::{ORIGIN_ROW, lean};
use crate::agents::chats::Delivery;
use crate::agents::transcript;
use crate::error::Result;
use crate::files::json::Json;
use crate::store::MAIN_STREAM;

pub fn rows(path: &Path, delivery: Delivery<'_>) -> Result<()> {
    let Delivery { chat, stream, records, title, .. } = delivery;
    let (is_main, is_new) = (stream == MAIN_STREAM, !path.exists());
    // The model is sent only the branch that the last such row names.
    let select =
        |leaf: &str| json!({ "type": "last-prompt", "leafUuid": leaf, "sessionId": chat.id }).to_string();

    transcript::append(path, |rows| {
        if let Some(origin) = chat.origin.as_ref().filter(|_| is_main && is_new) {
            rows.push(json!({ "type": ORIGIN_ROW, "id": origin }).to_string())?;
        }
        let mut leaf = String::new();
        for record in records {
            let record = record?;
            let row = Json::parse_str(&record.json)?;
            if lean::kind(&row).is_none() {
                continue;
            }
            let mut edit = row.edit();
            lean::drop_members(&row, &mut edit);
            if row.get("sessionId").word() != chat.id {
                edit.replace_string(row.get("sessionId"), &chat.id);
            }
            // The picker hides chats that were started with `-p`.
            if row.get("entrypoint").word().starts_with("sdk") {
                edit.replace_string(row.get("entrypoint"), "cli");
            }
            rows.push(edit.finish())?;

            let follows_leaf = row.get("uuid").is_string() && row.get("parentUuid").word() == leaf;
            if (record.kind.in_sequence() || follows_leaf) && !row.get("isSidechain").is_true() {
                row.get("uuid").word().clone_into(&mut leaf);
            }
        }
        if let Some(title) = title {
            rows.push(
                json!({ "type": "custom-title", "customTitle": title, "sessionId": chat.id }).to_string(),
            )?;
        }
        if is_main && !leaf.is_empty() { rows.push(select(&leaf)) } else { Ok(()) }
    })
}
