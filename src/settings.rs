//! The team's optional settings, in `.ridealong.toml` at the root of the work tree.

use std::path::Path;

use serde::Deserialize;

use crate::error::Result;
use crate::{files, redact};

pub const FILE_NAME: &str = ".ridealong.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub chat: ChatSettings,
    pub plan: PlanSettings,
    pub redact: redact::Settings,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChatSettings {
    /// Store the results of MCP calls, and of reading files that git does not hold, instead of a stub.
    pub keep_outside_reads: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanSettings {
    /// Turn steps into tasks at every sync, a hook's too.
    pub import_tasks: bool,
    /// Also record each plan's hash in git notes.
    pub notes: bool,
}

impl Settings {
    pub fn load(root: &Path) -> Result<Self> {
        files::refuse_links(root, FILE_NAME)?;
        Ok(files::read_toml(&root.join(FILE_NAME))?.unwrap_or_default())
    }
}
