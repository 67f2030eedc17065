use crate::agents::hook_files::{HookFiles, Template, Trust};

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
};
