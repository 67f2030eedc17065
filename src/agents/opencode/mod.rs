//! OpenCode.

mod chats;
mod hooks;
mod plans;
mod resume;

use std::path::PathBuf;

use super::Agent;
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    hooks: &hooks::FILES,
    resume: &resume::RESUME,
    chats: &chats::OpenCodeChats,
    plans: &plans::PLANS,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("XDG_DATA_HOME", ".local/share").join("opencode")
}
