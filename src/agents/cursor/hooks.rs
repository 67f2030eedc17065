use crate::agents::hook_files::{HookFiles, Template, Trust};
use crate::agents::hook_io::{Answer, Dialect, Moment, ascii};

pub static FILES: HookFiles = HookFiles {
    path: ".cursor/hooks.json",
    template: Template::Settings(include_str!("../../../hooks-templates/cursor.json")),
    local_path: None,
    sync_chat_path: Some(".cursor/hooks.json"),
    is_on_machine: |machine| {
        super::home(machine).is_dir()
            || ["cursor", "cursor-agent"].iter().any(|name| machine.which(name).is_some())
    },
    trust: Some(Trust { step: "trust the workspace", is_given: None }),
    dialect: Dialect {
        also_runs: &["claude"],
        sent: |payload, _| payload.has("cursor_version") || payload.has("workspace_roots"),
        render,
        shows_messages: false,
    },
};

fn render(answer: &Answer, moment: Moment) -> Option<String> {
    let mut json = serde_json::json!({ "additional_context": answer.context_at(moment)? });
    if moment == Moment::Prompt {
        json["continue"] = true.into();
    }
    Some(ascii(&json))
}
