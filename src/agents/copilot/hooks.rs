use crate::agents::copilot_cli;
use crate::agents::hook_files::{HookFiles, Template, Trust};
use crate::agents::hook_io::{Dialect, Payload};
use crate::machine::Machine;

pub const FILES: HookFiles = HookFiles {
    path: ".github/hooks/ridealong.json",
    template: Template::Settings(include_str!("../../../hooks-templates/copilot.json")),
    local_path: None,
    sync_chat_path: Some(".github/hooks/sync-chat.json"),
    is_on_machine,
    trust: Some(Trust { step: "trust the workspace, and leave `chat.useHooks` on", is_given: None }),
    dialect: Dialect { also_runs: &["claude"], sent, ..Dialect::COMMON },
};

fn is_on_machine(machine: &Machine) -> bool {
    let folders = [".vscode", ".vscode-insiders", ".vscode-oss", ".vscode-server", ".vscode-server-insiders"];
    let programs = ["code", "code-insiders", "codium", "code-server"];
    folders.iter().any(|folder| machine.home.join(folder).is_dir())
        || programs.iter().any(|program| machine.which(program).is_some())
}

fn sent(payload: &Payload, machine: &Machine) -> bool {
    match &payload.transcript {
        Some(path) => path.to_string_lossy().to_ascii_lowercase().contains("github.copilot-chat"),
        None => payload.has("timestamp") && !copilot_cli::hooks::sent(payload, machine),
    }
}
