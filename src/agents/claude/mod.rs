//! Claude Code.

mod chats;
mod hooks;
mod plans;

use std::path::PathBuf;

use super::Agent;
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "claude",
    title: "Claude Code",
    hooks: &hooks::FILES,
    chats: &chats::ClaudeChats,
    plans: &plans::PLANS,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", ".claude")
}
