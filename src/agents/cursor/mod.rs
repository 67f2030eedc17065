//! Cursor.

mod chats;
mod hooks;
mod plans;

use std::path::PathBuf;

use super::Agent;
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "cursor",
    title: "Cursor",
    hooks: &hooks::FILES,
    chats: &chats::CursorChats,
    plans: &plans::PLANS,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("CURSOR_DATA_DIR", ".cursor")
}
