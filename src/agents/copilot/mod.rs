//! Copilot in VS Code.

pub(super) mod hooks;

use super::Agent;

pub static AGENT: Agent = Agent {
    name: "copilot",
    title: "Copilot in VS Code",
    hooks: &hooks::FILES,
    chats: &super::unsupported::Unsupported,
};
