//! All that is known of each agent. The jobs above name none of them.

/// One coding agent.
pub struct Agent {
    /// As typed after `--agent`, and the name of its folder in the store.
    pub name: &'static str,
    /// As its makers write it.
    pub title: &'static str,
    pub hooks: &'static hook_files::HookFiles,
    pub resume: &'static resume::Resume,
    pub chats: &'static dyn chats::Chats,
    pub plans: &'static plans::Plans,
}

pub static ALL: &[&Agent] = &[
    &claude::AGENT,
    &codex::AGENT,
    &copilot::AGENT,
    &copilot_cli::AGENT,
    &cursor::AGENT,
    &gemini::AGENT,
    &opencode::AGENT,
];

pub fn named(name: &str) -> Option<&'static Agent> {
    ALL.iter().copied().find(|agent| agent.name.eq_ignore_ascii_case(name))
}

pub mod chats;
pub mod claude;
pub mod codex;
pub mod config;
pub mod conversation;
pub mod copilot;
pub mod copilot_cli;
pub mod cursor;
pub mod gemini;
pub mod hook_files;
pub mod hook_io;
pub mod opencode;
pub mod plans;
mod presence;
pub mod process;
pub mod resume;
mod sqlite;
mod tools;
mod transcript;
