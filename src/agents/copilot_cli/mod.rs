//! Copilot CLI.

mod chats;
pub(super) mod hooks;
mod plans;
mod resume;

use std::path::PathBuf;

use super::Agent;
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "copilot-cli",
    title: "Copilot CLI",
    hooks: &hooks::FILES,
    resume: &resume::RESUME,
    chats: &chats::CopilotChats,
    plans: &plans::PLANS,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("COPILOT_HOME", ".copilot")
}

fn sessions(machine: &Machine) -> PathBuf {
    home(machine).join("session-state")
}
