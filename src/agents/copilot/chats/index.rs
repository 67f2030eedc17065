//! The list of chats, which is one key of the workspace's `state.vscdb`. No other key is read.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use serde_json::{Map, Value, json};

use super::paths;
use super::storage::Storage;
use crate::agents::chats::{Restored, Unlisted};
use crate::agents::sqlite;
use crate::error::{Context, Error, Result};

const KEY: &str = "chat.ChatSessionStore.index";
const TABLE: &str = "CREATE TABLE IF NOT EXISTS ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)";
/// VS Code drops the oldest entries past its cap. Only an index that is longer proves the later, larger one.
const CAPS: [usize; 2] = [50, 400];

/// `chats` are all in `storage`, newest first.
pub fn register(storage: &Storage, chats: &[&Restored]) -> Result<Vec<Unlisted>> {
    let unlisted = |Restored { chat, .. }: &Restored, cause: &str, otherwise: &str| {
        let step = match storage.is_in_browser() {
            // No address of a browser's window opens a chat.
            true => {
                let uri = paths::session_uri(&chat.id);
                let binding = json!({ "key": "ctrl+alt+o", "command": "vscode.open", "args": uri });
                format!("add {binding} to keybindings.json, and press that key once")
            }
            false => format!("open it with {}{otherwise}", storage.link(&chat.cwd, &chat.id)),
        };
        let reason = Error::new(format!("chat {} is in place but not listed: {cause}", chat.id)).hint(step);
        Unlisted { id: chat.id.clone(), reason }
    };
    if storage.is_in_browser() {
        let written = chats.iter().filter(|chat| chat.written);
        return Ok(written.map(|chat| unlisted(chat, "the browser keeps VS Code's list", "")).collect());
    }
    let (path, is_in_use) = (storage.0.join("state.vscdb"), storage.is_in_use());
    let [waiting, left_out] = update(&path, chats, is_in_use).at(&path).hint(format!(
        "the chats are in place, and the list is as it was; quit VS Code and run `ridealong chat restore` again, or open the newest with {}",
        storage.link(&chats[0].chat.cwd, &chats[0].chat.id)
    ))?;
    let later = ", or quit VS Code and run `ridealong chat restore`";
    let waiting = waiting
        .into_iter()
        .map(|chat| unlisted(chat, "VS Code is running, and would undo a change to its list", later));
    let left_out = left_out
        .into_iter()
        .map(|chat| unlisted(chat, "VS Code's list is full, and would lose another chat", ""));
    Ok(waiting.chain(left_out).collect())
}

/// Returns the chats that wait for VS Code to close, and the new ones for which there is no room.
fn update<'a>(path: &Path, chats: &[&'a Restored], is_in_use: bool) -> Result<[Vec<&'a Restored>; 2]> {
    let mut database = match (path.exists(), is_in_use) {
        (true, _) => sqlite::open(path)?,
        (false, true) => Connection::open_in_memory()?,
        (false, false) => Connection::open(path)?,
    };
    let behavior = if is_in_use { TransactionBehavior::Deferred } else { TransactionBehavior::Immediate };
    let transaction = database.transaction_with_behavior(behavior)?;
    transaction.execute(TABLE, [])?;
    let text: Option<String> = transaction
        .query_row("SELECT CAST(value AS TEXT) FROM ItemTable WHERE key = ?", [KEY], |row| row.get(0))
        .optional()?;
    let mut index = match text {
        Some(text) => serde_json::from_str(&text)
            .map_err(|error| Error::new(format!("its list of chats is damaged: {error}")))?,
        None => json!({ "version": 1, "entries": {} }),
    };
    let (is_known, before) = (index["version"] == 1, index.clone());
    let Some(entries) = index.get_mut("entries").and_then(Value::as_object_mut).filter(|_| is_known) else {
        return Err(Error::new("its list of chats is in a format that this ridealong does not know"));
    };

    let cap = CAPS[usize::from(entries.len() > CAPS[0])];
    let (mut added, mut left_out) = (Vec::new(), Vec::new());
    for &restored in chats {
        let is_listed = entries.contains_key(&restored.chat.id);
        if !is_listed && entries.len() >= cap {
            left_out.extend(restored.written.then_some(restored));
        } else if !is_listed || restored.written {
            enter(entries, restored);
            added.extend((!is_listed).then_some(restored));
        }
    }
    if is_in_use {
        return Ok([added, left_out]);
    }
    if index != before {
        transaction.execute(
            "INSERT OR REPLACE INTO ItemTable (key, value) VALUES (?, ?)",
            [KEY, &index.to_string()],
        )?;
    }
    transaction.commit()?;
    Ok([Vec::new(), left_out])
}

fn enter(entries: &mut Map<String, Value>, restored: &Restored) {
    let Restored { chat, title, first_prompt, started, last_active, .. } = restored;
    let (created, last) = (started.as_millisecond(), last_active.as_millisecond());
    let new = json!({
        "sessionId": chat.id, "title": first_prompt, "initialLocation": "panel", "hasPendingEdits": false,
        "isExternal": false, "lastResponseState": 1,
    });
    let entry = entries.entry(&chat.id).or_insert(Value::Null);
    if !entry.is_object() {
        *entry = new;
    }
    entry["lastMessageDate"] = last.into();
    entry["timing"] = json!({ "created": created, "lastRequestStarted": last, "lastRequestEnded": last });
    entry["isEmpty"] = false.into();
    if let Some(title) = title {
        entry["title"] = title.as_str().into();
    }
}
