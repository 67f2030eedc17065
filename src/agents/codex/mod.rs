//! Codex.

mod chats;
mod hooks;
mod resume;

use std::path::PathBuf;

use super::Agent;
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "codex",
    title: "Codex",
    hooks: &hooks::FILES,
    resume: &resume::RESUME,
    chats: &chats::CodexChats,
    plans: &super::plans::Plans::NONE,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("CODEX_HOME", ".codex")
}
