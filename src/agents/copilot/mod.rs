//! Copilot in VS Code.

mod chats;
pub(super) mod hooks;

use super::Agent;
use super::resume::{Resume, Takes};

pub static AGENT: Agent = Agent {
    name: "copilot",
    title: "Copilot in VS Code",
    hooks: &hooks::FILES,
    resume: &RESUME,
    chats: &chats::CopilotChats,
    plans: &super::plans::Plans::NONE,
};

static RESUME: Resume = Resume { open: chats::opening_command, takes: Takes::Prompt(&["code", "chat"]) };
