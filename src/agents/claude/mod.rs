//! Claude Code.

mod chats;
mod hooks;
mod plans;
mod resume;

use std::path::PathBuf;

use super::Agent;
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "claude",
    title: "Claude Code",
    hooks: &hooks::FILES,
    resume: &resume::RESUME,
    chats: &chats::ClaudeChats,
    plans: &plans::PLANS,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", ".claude")
}
