//! Cursor.

mod chats;
mod hooks;
mod plans;

use std::path::PathBuf;

use super::Agent;
use super::resume::{Resume, Takes};
use crate::machine::Machine;

pub static AGENT: Agent = Agent {
    name: "cursor",
    title: "Cursor",
    hooks: &hooks::FILES,
    resume: &RESUME,
    chats: &chats::CursorChats,
    plans: &plans::PLANS,
};

pub fn home(machine: &Machine) -> PathBuf {
    machine.folder("CURSOR_DATA_DIR", ".cursor")
}

static RESUME: Resume = Resume { open: |_| None, takes: Takes::Prompt(&["cursor-agent"]) };
