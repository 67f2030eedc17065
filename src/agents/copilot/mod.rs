//! Copilot in VS Code.

mod chats;
pub(super) mod hooks;

use super::Agent;

pub static AGENT: Agent = Agent {
    name: "copilot",
    title: "Copilot in VS Code",
    hooks: &hooks::FILES,
    chats: &chats::CopilotChats,
    plans: &super::plans::Plans::NONE,
};
