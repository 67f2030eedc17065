//! Gemini CLI.

mod chats;
mod hooks;
mod plans;
mod resume;

use std::path::PathBuf;

use super::Agent;
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "gemini",
    title: "Gemini CLI",
    hooks: &hooks::FILES,
    resume: &resume::RESUME,
    chats: &chats::GeminiChats,
    plans: &plans::PLANS,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("GEMINI_CLI_HOME", "").join(".gemini")
}
