use std::path::Path;

use crate::agents::hook_files::{HookFiles, Template, Trust};
use crate::agents::hook_io::Dialect;
use crate::error::Result;
use crate::files::jsonc::Document;
use crate::machine::Machine;

pub static FILES: HookFiles = HookFiles {
    path: ".claude/settings.json",
    template: Template::Settings(include_str!("../../../hooks-templates/claude.json")),
    // Started in a subfolder, Claude Code reads only this one of the root's two files.
    local_path: Some(".claude/settings.local.json"),
    sync_chat_path: None,
    is_on_machine: |machine| super::home(machine).is_dir() || machine.which("claude").is_some(),
    trust: Some(Trust { step: "start `claude` here and trust the folder", is_given: Some(is_trusted) }),
    dialect: Dialect::COMMON,
};

fn is_trusted(machine: &Machine, root: &Path) -> Result<bool> {
    let state = Document::read(&machine.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"))?;
    let mut projects = state.value()["projects"].as_object().into_iter().flatten();
    Ok(projects
        .any(|(folder, project)| root.starts_with(folder) && project["hasTrustDialogAccepted"] == true))
}
