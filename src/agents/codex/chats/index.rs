//! What Codex keeps beside its rollouts: the names of threads, and the database that its picker reads.

use std::path::PathBuf;

use rusqlite::types::Value;
use rusqlite::{Connection, TransactionBehavior};
use serde_json::json;

use super::rollouts::Meta;
use crate::agents::chats::Restored;
use crate::agents::codex::home;
use crate::agents::sqlite;
use crate::agents::transcript::{self, Transcript};
use crate::error::{Context, Result};
use crate::files;
use crate::machine::Machine;

const NAMES: &str = "session_index.jsonl";

pub fn name_of(machine: &Machine, thread: &str) -> Result<Option<String>> {
    let Some(names) = Transcript::open(&home(machine).join(NAMES))? else { return Ok(None) };
    names.find_back(0..names.len, thread, |row, _| {
        (row.get("id").word() == thread).then(|| row.get("thread_name").text())
    })
}

pub fn set_name(machine: &Machine, thread: &str, name: &str) -> Result<()> {
    let row = json!({ "id": thread, "thread_name": name, "updated_at": machine.now });
    transcript::append(&home(machine).join(NAMES), |rows| rows.push(row.to_string()))
}

fn config(machine: &Machine) -> toml::Table {
    files::read_toml(&home(machine).join("config.toml")).ok().flatten().unwrap_or_default()
}

/// The provider that is set here. Codex refuses a chat whose provider it lacks, and hides one with another.
pub fn provider(machine: &Machine) -> Option<String> {
    let config = config(machine);
    let profile = || config.get("profiles")?.get(config.get("profile")?.as_str()?)?.get("model_provider");
    profile().or_else(|| config.get("model_provider")).and_then(toml::Value::as_str).map(str::to_owned)
}

/// The newest `state_<n>.sqlite`. With none, Codex indexes every rollout when it next starts.
fn database(machine: &Machine) -> Result<Option<PathBuf>> {
    let configured = config(machine).get("sqlite_home").and_then(toml::Value::as_str).map(PathBuf::from);
    let folder = configured
        .or_else(|| machine.var("CODEX_SQLITE_HOME").map(PathBuf::from))
        .unwrap_or_else(|| home(machine));
    let versions = files::list(&folder)?.into_iter().filter_map(|entry| {
        let version: u32 =
            entry.file_name().to_str()?.strip_prefix("state_")?.strip_suffix(".sqlite")?.parse().ok()?;
        Some((version, entry.path()))
    });
    Ok(versions.max().map(|(_, path)| path))
}

pub fn register(machine: &Machine, chats: &[Restored]) -> Result<()> {
    // Codex deletes nothing by age, and takes a rollout's modification time for its last use.
    for Restored { chat, last_active, .. } in chats.iter().filter(|restored| restored.written) {
        files::set_modified(&chat.path, *last_active)?;
    }
    let Some(path) = database(machine)? else { return Ok(()) };
    let indexed = sqlite::open(&path).and_then(|mut database| add_threads(&mut database, machine, chats));
    indexed
        .at(path)
        .hint("run `ridealong chat restore` again; until then, `codex resume ID` opens a restored chat")
}

fn add_threads(database: &mut Connection, machine: &Machine, chats: &[Restored]) -> Result<()> {
    let columns = sqlite::columns(database, "threads")?;
    let provider = provider(machine).unwrap_or_else(|| "openai".to_owned());
    let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for Restored { chat, written, title, first_prompt, started, last_active } in chats {
        let mut row: Vec<(&str, Value)> = vec![
            ("rollout_path", chat.path.to_string_lossy().into_owned().into()),
            ("updated_at", last_active.as_second().into()),
            ("updated_at_ms", last_active.as_millisecond().into()),
            ("recency_at", last_active.as_second().into()),
            ("recency_at_ms", last_active.as_millisecond().into()),
        ];
        row.extend(title.clone().map(|title| ("name", title.into())));
        let is_listed =
            transaction.prepare_cached("SELECT 1 FROM threads WHERE id = ?")?.exists([&chat.id])?;
        if is_listed && !written {
            continue;
        }
        if let (false, Some(meta)) = (is_listed, Meta::read(&chat.path)?) {
            let texts = [
                ("cwd", &*chat.cwd.to_string_lossy()),
                ("source", "cli"),
                ("thread_source", "user"),
                ("model_provider", &provider),
                ("title", first_prompt),
                ("first_user_message", first_prompt),
                ("preview", first_prompt),
                ("cli_version", &meta.cli_version),
                ("history_mode", if meta.paginated { "paginated" } else { "legacy" }),
                // What Codex itself records for a rollout that names no settings.
                ("sandbox_policy", r#"{"type":"read-only"}"#),
                ("approval_mode", "on-request"),
            ]
            .map(|(column, text)| (column, Value::from(text.to_owned())));
            row.extend(texts);
            row.extend([
                ("created_at", started.as_second().into()),
                ("created_at_ms", started.as_millisecond().into()),
            ]);
        }
        // Columns come and go between versions of Codex.
        let (names, mut values): (Vec<&str>, Vec<Value>) =
            row.into_iter().filter(|(name, _)| columns.contains(*name)).unzip();
        values.push(chat.id.clone().into());
        let statement = match is_listed {
            true => format!("UPDATE threads SET {} = ? WHERE id = ?", names.join(" = ?, ")),
            false => format!(
                "INSERT INTO threads ({}, id) VALUES ({}?)",
                names.join(", "),
                "?, ".repeat(names.len())
            ),
        };
        transaction.prepare_cached(&statement)?.execute(rusqlite::params_from_iter(values))?;
    }
    Ok(transaction.commit()?)
}
