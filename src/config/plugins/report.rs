//! What each agent gets of each plugin, in the shape of agentsync's `plugin explain --json`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::config::render::Skip;
use crate::config::{Kind, Plan};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub plugin: String,
    pub agent: String,
    /// `full`, `partial` or `none`.
    pub coverage: String,
    pub mcp: usize,
    pub commands: usize,
    pub skills: usize,
    pub subagents: usize,
    pub hooks: usize,
    pub lsp: usize,
    pub skips: usize,
    pub skip_details: Vec<Skip>,
}

impl Row {
    pub fn counts(&self) -> [(Kind, usize); 6] {
        [
            (Kind::Mcp, self.mcp),
            (Kind::Skill, self.skills),
            (Kind::Subagent, self.subagents),
            (Kind::Command, self.commands),
            (Kind::Hook, self.hooks),
            (Kind::Lsp, self.lsp),
        ]
    }
}

pub fn rows(plan: &Plan) -> Vec<Row> {
    let pairs = plan.plugins.iter().flat_map(|plugin| plan.agents.iter().map(move |agent| (plugin, *agent)));
    pairs
        .filter(|((_, pin), agent)| pin.reaches(agent))
        .map(|((name, _), agent)| row(plan, name, agent))
        .collect()
}

fn row(plan: &Plan, plugin: &str, agent: &str) -> Row {
    let targets = plan.items.iter().filter_map(|item| item.target.as_ref());
    let its = targets
        .filter(|it| it.plugin.as_deref() == Some(plugin) && it.agents.iter().any(|name| name == agent));
    let origins: BTreeSet<_> = its.map(|target| &target.origin).collect();
    let count = |kind| origins.iter().filter(|origin| origin.kind == kind).count();
    let is_its = |skip: &&Skip| skip.plugin.as_deref() == Some(plugin) && skip.agent == agent;
    let skip_details: Vec<_> = plan.skips.iter().filter(is_its).cloned().collect();
    let coverage = match (origins.len(), skip_details.len()) {
        (_, 0) => "full",
        (0, _) => "none",
        _ => "partial",
    };
    Row {
        plugin: plugin.into(),
        agent: agent.into(),
        coverage: coverage.into(),
        mcp: count(Kind::Mcp),
        commands: count(Kind::Command),
        skills: count(Kind::Skill),
        subagents: count(Kind::Subagent),
        hooks: count(Kind::Hook),
        lsp: count(Kind::Lsp),
        skips: skip_details.len(),
        skip_details,
    }
}
