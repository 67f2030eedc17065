//! Where each agent keeps its configuration, and how it spells it.

pub mod hook;
pub mod language;
pub mod plugin;
pub mod prompt;
pub mod server;
mod table;
pub mod variables;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::machine::Machine;
pub use table::PROFILES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    User,
    Project,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
        }
    }
}

/// A path below the home folder or the project root, and the dialect that is spoken there.
#[derive(Clone, Copy)]
pub struct Place<D> {
    pub path: &'static str,
    pub dialect: D,
}

/// An agent's place for one component at each level, where it has one.
#[derive(Clone, Copy)]
pub struct Places<D>([Option<Place<D>>; 2]);

impl<D: Copy> Places<D> {
    const NONE: Self = Self([None, None]);

    /// Sets the levels whose path is not empty.
    const fn with(mut self, user: &'static str, project: &'static str, dialect: D) -> Self {
        if !user.is_empty() {
            self.0[Level::User as usize] = Some(Place { path: user, dialect });
        }
        if !project.is_empty() {
            self.0[Level::Project as usize] = Some(Place { path: project, dialect });
        }
        self
    }

    pub fn at(&self, level: Level) -> Option<Place<D>> {
        self.0[level as usize]
    }
}

pub struct Profile {
    pub name: &'static str,
    pub servers: Places<&'static server::Dialect>,
    pub languages: Places<language::Dialect>,
    /// The dialect is the text that the file must begin with.
    pub memory: Places<&'static str>,
    pub skills: Places<()>,
    /// A second folder of skills that the agent reads, and so `import` does.
    pub more_skills: Places<()>,
    pub subagents: Places<&'static prompt::Dialect>,
    pub commands: Places<&'static prompt::Dialect>,
    pub hooks: Places<&'static hook::Dialect>,
    pub plugins: Option<&'static plugin::Dialect>,
    /// The agent whose project hooks this one runs as well.
    pub runs_hooks_of: Option<&'static str>,
}

pub fn profile(name: &str) -> Option<&'static Profile> {
    PROFILES.iter().find(|profile| profile.name.eq_ignore_ascii_case(name))
}

/// Files that an agent reads beside the usual one. Where such a file is in use, entries go there.
const ALTERNATIVES: &[(&str, &str)] = &[("opencode.json", "opencode.jsonc"), ("hooks.json", "config.toml")];

pub fn alternative(file: &Path) -> Option<PathBuf> {
    let (_, other) = ALTERNATIVES.iter().find(|(usual, _)| file.ends_with(usual))?;
    Some(file.with_file_name(other))
}

/// A variable that moves something out of the home folder: its name, the usual place, and the place below
/// the variable's folder.
const MOVES: &[(&str, &str, &str)] = &[
    ("CLAUDE_CONFIG_DIR", ".claude", ""),
    ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
    ("CODEX_HOME", ".codex", ""),
    ("COPILOT_HOME", ".copilot", ""),
    ("GEMINI_CLI_HOME", ".gemini", ".gemini"),
    ("XDG_CONFIG_HOME", ".config/opencode", "opencode"),
];

/// Each movable place below the home folder, and where this machine's variables have moved it, if they have.
pub fn movable(machine: &Machine) -> impl Iterator<Item = (&'static str, Option<PathBuf>)> {
    MOVES.iter().map(|(name, usual, below)| {
        (*usual, machine.var(name).map(|folder| machine.cwd.join(folder).join(below).components().collect()))
    })
}

/// The folder that an agent creates while it rewrites `file`, so that other writers wait.
pub fn lock_folder(file: &Path) -> Option<PathBuf> {
    file.ends_with(".claude.json").then(|| file.with_extension("json.lock"))
}
