use std::path::Path;

use serde_json::Value;

use crate::agents::copilot;
use crate::agents::hook_files::{HookFiles, Trust, elements};
use crate::error::Result;
use crate::files::jsonc::Document;
use crate::machine::Machine;

/// One file serves the CLI and VS Code, since each would run a second one too.
pub static FILES: HookFiles = HookFiles {
    is_on_machine: |machine| super::home(machine).is_dir() || machine.which("copilot").is_some(),
    trust: Some(Trust { step: "start `copilot` here and trust the folder", is_given: Some(is_trusted) }),
    ..copilot::hooks::FILES
};

fn is_trusted(machine: &Machine, root: &Path) -> Result<bool> {
    let config = Document::read(&super::home(machine).join("config.json"))?;
    let folders = elements(&config.value()["trustedFolders"]);
    Ok(folders.iter().filter_map(Value::as_str).any(|folder| root.starts_with(folder)))
}
