use crate::agents::hook_files::{HookFiles, Template};
use crate::agents::hook_io::{Answer, Dialect};

pub static FILES: HookFiles = HookFiles {
    path: ".opencode/plugins/ridealong.js",
    template: Template::Whole(include_str!("../../../hooks-templates/opencode.js")),
    local_path: None,
    sync_chat_path: None,
    is_on_machine: |machine| super::home(machine).is_dir() || machine.which("opencode").is_some(),
    trust: None,
    dialect: Dialect { render: Answer::context_at, shows_messages: false, ..Dialect::COMMON },
};
