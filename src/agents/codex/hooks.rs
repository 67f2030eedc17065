use std::path::Path;

use serde_json::Value;

use crate::agents::hook_files::{HookFiles, Template, Trust, elements, is_ours};
use crate::agents::hook_io::{Dialect, Payload};
use crate::error::Result;
use crate::files::{self, jsonc::Document};
use crate::machine::Machine;

pub static FILES: HookFiles = HookFiles {
    path: ".codex/hooks.json",
    template: Template::Settings(include_str!("../../../hooks-templates/codex.json")),
    local_path: None,
    sync_chat_path: None,
    is_on_machine: |machine| super::home(machine).is_dir() || machine.which("codex").is_some(),
    trust: Some(Trust {
        step: "start `codex` here, trust the folder and approve the hooks; `codex exec` skips them until then",
        is_given: Some(is_trusted),
    }),
    dialect: Dialect { also_runs: &["claude"], sent, ..Dialect::COMMON },
};

/// It runs plugins that were written for Claude Code.
fn sent(payload: &Payload, _: &Machine) -> bool {
    let name = payload.transcript.as_deref().and_then(Path::file_name);
    name.is_some_and(|name| name.to_string_lossy().starts_with("rollout-"))
}

/// The folder must be trusted, and each handler approved under its event and position.
fn is_trusted(machine: &Machine, root: &Path) -> Result<bool> {
    let config: Value = files::read_toml(&super::home(machine).join("config.toml"))?.unwrap_or_default();
    let path = root.join(FILES.path);
    let settings = Document::read(&path)?;
    for (event, groups) in settings.value()["hooks"].as_object().into_iter().flatten() {
        for (group_index, group) in elements(groups).iter().enumerate() {
            let Some(index) = elements(&group["hooks"]).iter().position(is_ours) else { continue };
            let key = format!("{}:{}:{group_index}:{index}", path.display(), snake_case(event));
            let state = &config["hooks"]["state"][key];
            if !state["trusted_hash"].is_string() || state["enabled"] == false {
                return Ok(false);
            }
        }
    }
    Ok(config["projects"][root.to_string_lossy().as_ref()]["trust_level"] == "trusted")
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
