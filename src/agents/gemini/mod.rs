//! Gemini CLI.

mod hooks;

use std::path::PathBuf;

use super::Agent;
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "gemini",
    title: "Gemini CLI",
    hooks: &hooks::FILES,
    chats: &super::unsupported::Unsupported,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("GEMINI_CLI_HOME", "").join(".gemini")
}
