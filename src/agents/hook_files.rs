//! How an agent takes hooks.

use std::path::Path;

use serde_json::Value;

use super::Agent;
use super::config::{self, Level};
use super::hook_io::Dialect;
use crate::error::Result;
use crate::machine::Machine;

pub struct HookFiles {
    /// The file to commit, from the root of the work tree.
    pub path: &'static str,
    pub template: Template,
    /// A file that takes the same hooks and is kept out of git.
    pub local_path: Option<&'static str>,
    /// The file in which sync-chat put its hooks for this agent.
    pub sync_chat_path: Option<&'static str>,
    pub is_on_machine: fn(&Machine) -> bool,
    pub trust: Option<Trust>,
    pub dialect: Dialect,
}

#[derive(Clone, Copy)]
pub enum Template {
    /// JSON with a `hooks` object of lists, merged into what the file holds.
    Settings(&'static str),
    /// A file of our own.
    Whole(&'static str),
}

/// What an agent wants from the person before it runs a repository's hooks.
pub struct Trust {
    pub step: &'static str,
    /// Absent where the agent's record of it cannot be read.
    pub is_given: Option<TrustCheck>,
}

/// Takes the root of the work tree.
pub type TrustCheck = fn(&Machine, &Path) -> Result<bool>;

/// Whether a handler in an agent's settings is one that `install` wrote.
pub fn is_ours(handler: &Value) -> bool {
    handler["command"].as_str().is_some_and(|command| command.contains("ridealong hook "))
}

/// The elements of a list in an agent's settings; none if it is something else.
pub fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The skill that `install` adds: its folder's name and its text.
pub const SKILL: (&str, &str) = ("project-sync", include_str!("../../plugin/skills/project-sync/SKILL.md"));

/// Where an agent finds that skill, from the root of the work tree.
pub fn skill_path(agent: &Agent) -> Option<String> {
    let skills = config::profile(agent.name)?.skills.at(Level::Project)?;
    Some(format!("{}/{}/SKILL.md", skills.path, SKILL.0))
}
