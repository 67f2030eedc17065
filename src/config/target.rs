//! What rendering yields: a target for each slot, and a note of whatever an agent cannot have.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::form::{Form, Meaning};
use super::launch::{Definition, Grant};
use super::slot::{Content, Origin, Slot};

/// What one slot should hold.
#[derive(Clone)]
pub struct Target {
    pub slot: Slot,
    pub content: Content,
    pub origin: Origin,
    /// The source file.
    pub file: PathBuf,
    pub agents: Vec<String>,
    pub(super) form: Form,
    /// It runs a program or grants tools, so only a person may apply it.
    pub acts: bool,
    /// The plugin that it comes from, or turns off.
    pub plugin: Option<String>,
    /// What the content starts, if it is a call to the launcher.
    pub(super) grant: Option<Box<Grant>>,
    /// The content has references to secrets, and is written with their values.
    pub(super) needs_secrets: bool,
}

impl Target {
    pub(super) fn new(
        origin: Origin,
        file: PathBuf,
        agent: &str,
        slot: Slot,
        content: Content,
        form: Form,
    ) -> Self {
        let agents = vec![agent.to_owned()];
        Self {
            slot,
            content,
            origin,
            file,
            agents,
            form,
            acts: false,
            plugin: None,
            grant: None,
            needs_secrets: false,
        }
    }

    /// What the agent itself will start or connect to, for a person to approve.
    pub(super) fn starts(&self) -> Option<String> {
        match self.form.read(&self.origin, &self.content).ok().filter(|_| self.grant.is_none())? {
            Meaning::Server(server) if server.command.is_empty() => {
                Some(format!("connect to {}", server.url))
            }
            Meaning::Server(server) => Some(Definition::of_server(&server).describe()),
            Meaning::Hook(hook) => Some(format!("run {}", hook.command)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Loss {
    Reduced,
    Dropped,
}

/// Something that an agent gets only in part, or not at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    pub agent: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub kind: Loss,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
}
