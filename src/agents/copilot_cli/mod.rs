//! Copilot CLI.

pub(super) mod hooks;

use std::path::PathBuf;

use super::Agent;
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "copilot-cli",
    title: "Copilot CLI",
    hooks: &hooks::FILES,
    chats: &super::unsupported::Unsupported,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("COPILOT_HOME", ".copilot")
}
