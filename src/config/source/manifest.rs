//! `agentsync.toml`: which agents the tree is for.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::mistakes::{self, line_of, suggest};
use super::walk::Walk;
use crate::agents::config::{self as agents, Level, PROFILES, Profile};
use crate::config::Scope;
use crate::config::plugins::Mode;
use crate::error::{Context, Error, Result};
use crate::machine::Machine;
use crate::vault;
pub use crate::vault::tree::MANIFEST as FILE;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    pub agents: BTreeMap<String, Declared>,
    memory: Memory,
    pub updates: Updates,
    secrets: vault::Settings,
    pub destination_directory_git_backup: GitBackup,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declared {
    pub enabled: bool,
    pub scope: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Memory {
    banner: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Updates {
    pub default_mode: Mode,
    /// Has no effect.
    pub default_interval: String,
}

/// Has no effect, since checkpoints are always kept; accepted so that existing trees load.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GitBackup {
    pub mode: String,
    pub author_name: String,
    pub author_email: String,
}

impl Manifest {
    pub fn read(scope: &Scope) -> Result<Self> {
        Self::load(scope, &mut Walk::new(&scope.tree))
    }

    pub(super) fn load(scope: &Scope, walk: &mut Walk) -> Result<Self> {
        let path = scope.tree.join(FILE);
        walk.confine(&path)?;
        let text = walk.text(&path)?;
        let mut manifest: Self = mistakes::parse(&text).at(&path)?;
        for name in manifest.agents.keys() {
            agent(name).map_err(|error| error.on_line(line_of(&text, name))).at(&path)?;
        }
        if scope.level == Level::Project {
            // A mistake in the user's tree is no reason to stop work on a project.
            let users =
                walk.text(&scope.user_tree.join(FILE)).and_then(|text| mistakes::parse::<Self>(&text));
            let Self { memory, updates, .. } = users.unwrap_or_default();
            manifest.memory.banner = manifest.memory.banner.or(memory.banner);
            if manifest.updates.default_mode == Mode::Unset {
                manifest.updates = updates;
            }
        }
        Ok(manifest)
    }

    /// Where the tree's secrets are looked up.
    pub(super) fn stores(&self, machine: &Machine, scope: &Scope) -> Result<Vec<vault::Store>> {
        Ok(match scope.level {
            Level::User => self.secrets.stores(machine),
            Level::Project => {
                self.secrets.stores_over(machine, &scope.tree, &vault::Settings::read(&scope.user_tree)?)
            }
        })
    }

    pub(super) fn has_banner(&self) -> bool {
        self.memory.banner != Some(false)
    }

    /// The key under which an agent is declared, and whether it is enabled.
    pub fn declared(&self, agent: &Profile) -> Option<(&str, bool)> {
        let found = self.agents.iter().find(|(name, _)| name.eq_ignore_ascii_case(agent.name));
        found.map(|(name, declared)| (name.as_str(), declared.enabled))
    }

    /// A project must say which agents it is for; the user's choice never stands in.
    pub fn enabled(&self, scope: &Scope) -> Result<Vec<&'static Profile>> {
        if scope.level == Level::Project && self.agents.is_empty() {
            let error = Error::new("the project declares no agents").at(scope.tree.join(FILE));
            return Err(error.hint(format!("run {}", scope.command("agent add NAME"))));
        }
        Ok(PROFILES.iter().filter(|agent| self.declared(agent).is_some_and(|(_, enabled)| enabled)).collect())
    }
}

pub fn agent(name: &str) -> Result<&'static Profile> {
    agents::profile(name).ok_or_else(|| {
        let hint = suggest(name, PROFILES.iter().map(|agent| agent.name));
        Error::new(format!("unknown agent `{name}`"))
            .hint(hint.unwrap_or_else(|| "`ridealong config agent list --all` shows the names".into()))
    })
}

/// The enabled agents that `names` picks: all of them for `*`, or with no names.
pub fn select(enabled: &[&'static Profile], names: &[String]) -> Result<Vec<&'static Profile>> {
    if names.is_empty() || names.iter().any(|name| name == "*") {
        return Ok(enabled.to_vec());
    }
    let pick = |name: &String| match agent(name.trim())? {
        agent if enabled.iter().any(|other| other.name == agent.name) => Ok(agent),
        _ => Err(Error::new(format!("{name} is not enabled"))
            .hint(format!("run `ridealong config agent add {name}`"))),
    };
    names.iter().map(pick).collect()
}
