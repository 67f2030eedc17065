//! `plugins/<name>.toml`: which plugin, at exactly which content, and for whom.

use serde::Deserialize;

use crate::config::source::{self, Entry};
use crate::config::{Kind, Scope};
use crate::error::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// `plugin upgrade --all` takes new versions.
    Track,
    Pinned,
    Manual,
    #[default]
    #[serde(rename = "")]
    Unset,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pin {
    /// `name@marketplace`.
    pub id: String,
    pub version: String,
    pub manifest_sha: String,
    /// The marketplace's commit, and the commit or npm version of a plugin that lies outside it. They let
    /// another machine fetch these very files after both have moved on.
    pub marketplace_sha: String,
    pub source_revision: String,
    pub update: Mode,
    pub agents: Vec<String>,
    /// Agents that have installed it by themselves.
    pub native_agents: Vec<String>,
    pub disabled: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PinFile {
    plugin: Pin,
}

impl Pin {
    pub(in crate::config) fn parse(name: &str, text: &str) -> Result<Self> {
        let PinFile { mut plugin } = source::parse(text)?;
        for agent in plugin.agents.iter().chain(&plugin.native_agents).filter(|agent| *agent != "*") {
            source::agent(agent).map_err(|error| error.on_line(source::line_of(text, agent)))?;
        }
        if plugin.id.is_empty() {
            plugin.id = name.to_owned();
        }
        Ok(plugin)
    }

    pub fn reaches(&self, agent: &str) -> bool {
        let named = |name: &String| name == "*" || name.eq_ignore_ascii_case(agent);
        (self.agents.is_empty() || self.agents.iter().any(named)) && !self.native_agents.iter().any(named)
    }
}

/// The plugin's name, and the marketplace's if the id has one.
pub(super) fn split(id: &str) -> (&str, Option<&str>) {
    id.split_once('@').map_or((id, None), |(name, marketplace)| (name, Some(marketplace)))
}

/// A scope's pins, whatever the state of the cache.
pub fn pins(scope: &Scope) -> Result<Vec<Entry<Pin>>> {
    source::tables(scope, Kind::Plugin, Pin::parse)
}
