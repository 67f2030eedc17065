use std::path::Path;

use serde_json::{Value, json};

use crate::agents::copilot;
use crate::agents::hook_files::{HookFiles, Trust, elements};
use crate::agents::hook_io::{Dialect, Payload, ascii};
use crate::error::Result;
use crate::files::jsonc::Document;
use crate::machine::Machine;

/// One file serves the CLI and VS Code, since each would run a second one too.
pub static FILES: HookFiles = HookFiles {
    is_on_machine: |machine| super::home(machine).is_dir() || machine.which("copilot").is_some(),
    trust: Some(Trust { step: "start `copilot` here and trust the folder", is_given: Some(is_trusted) }),
    dialect: Dialect {
        also_runs: &["claude", "copilot"],
        sent,
        render: |answer, moment| Some(ascii(&json!({ "additionalContext": answer.context_at(moment)? }))),
        shows_messages: false,
    },
    ..copilot::hooks::FILES
};

fn is_trusted(machine: &Machine, root: &Path) -> Result<bool> {
    let config = Document::read(&super::home(machine).join("config.json"))?;
    let folders = elements(&config.value()["trustedFolders"]);
    Ok(folders.iter().filter_map(Value::as_str).any(|folder| root.starts_with(folder)))
}

/// It names a transcript only at a stop. Inside VS Code its variable may be unset, but it has the chat's folder.
pub fn sent(payload: &Payload, machine: &Machine) -> bool {
    let has_chat = || !payload.id.is_empty() && super::sessions(machine).join(&payload.id).is_dir();
    match &payload.transcript {
        Some(path) => path.ends_with("events.jsonl"),
        None => payload.has("timestamp") && (machine.var("COPILOT_CLI").is_some() || has_chat()),
    }
}
