//! The source tree, read whole and checked before anything is written.

pub mod edit;
mod load;
mod manifest;
pub mod memory;
mod mistakes;
pub mod scaffold;
mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::plugins::{Plugin, Unwanted};
use super::slot::{Blob, Origin};
use crate::agents::config::hook::Hook;
use crate::agents::config::prompt;
use crate::agents::config::server::Server;
use crate::agents::config::variables::Syntax;
use crate::error::Result;
use crate::files::front_matter::Page;
use crate::vault::Store;
pub(super) use load::{definitions, new_table, read_skill, tables};
pub use manifest::{FILE as MANIFEST, Manifest, agent, select};
pub use mistakes::{check_hook, check_name, check_server, suggest};
pub(super) use mistakes::{check_url, line_of, parse};
pub(super) use walk::Walk;

pub const SKILL_FILE: &str = "SKILL.md";
/// Where older trees keep their subagents.
pub const OLD_SUBAGENTS: &str = "agents";

pub struct Entry<T> {
    pub origin: Origin,
    pub file: PathBuf,
    pub item: T,
}

pub struct Skill {
    pub page: Page,
    /// The page as every agent gets it.
    pub rendered: Blob,
    pub acts: bool,
    /// By their paths below the skill's folder.
    pub assets: Vec<(PathBuf, Blob)>,
}

impl Skill {
    pub(super) fn new(page: Page, assets: Vec<(PathBuf, Blob)>) -> Result<Self> {
        Ok(Self { rendered: Blob::new(page.text()?), acts: prompt::acts(&page), page, assets })
    }
}

#[derive(Default)]
pub struct Source {
    pub manifest: Manifest,
    pub servers: Vec<Entry<Server>>,
    pub languages: Vec<Entry<Server>>,
    pub skills: Vec<Entry<Skill>>,
    pub subagents: Vec<Entry<Page>>,
    pub commands: Vec<Entry<Page>>,
    pub hooks: Vec<Entry<Vec<Hook>>>,
    /// With its fragments in place and its banner.
    pub memory: Option<Entry<String>>,
    /// Those that are enabled. Their components are not among the above.
    pub plugins: Vec<Plugin>,
    pub unwanted: Vec<Unwanted>,
    /// Where its secrets are looked up; nowhere if it refers to none.
    pub stores: Vec<Store>,
    /// Every file and folder that was read or looked for.
    pub(super) read: Vec<PathBuf>,
}

impl Source {
    /// The tree's own components, then each plugin's.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.plugins.iter().map(|plugin| &plugin.parts))
    }

    /// Each variable, or each key, that is referred to, and by what.
    pub fn references(&self, syntax: Syntax) -> Vec<(String, &Origin)> {
        let mut found = Vec::new();
        let servers = self.parts().flat_map(|parts| parts.servers.iter().chain(&parts.languages));
        for entry in servers.filter(|entry| entry.item.enabled != Some(false)) {
            found.extend(entry.item.references(syntax).into_iter().map(|name| (name, &entry.origin)));
        }
        for entry in self.parts().flat_map(|parts| &parts.hooks) {
            let references = entry.item.iter().flat_map(|hook| syntax.find(&hook.command));
            found.extend(references.map(|(_, name)| (name.to_owned(), &entry.origin)));
        }
        found.sort();
        found.dedup();
        found
    }

    /// Every component of its own, and its main file.
    pub fn files(&self) -> BTreeMap<Origin, PathBuf> {
        fn named<T>(entries: &[Entry<T>]) -> impl Iterator<Item = (Origin, PathBuf)> {
            entries.iter().map(|entry| (entry.origin.clone(), entry.file.clone()))
        }
        let servers = named(&self.servers).chain(named(&self.languages));
        let pages = named(&self.skills).chain(named(&self.subagents)).chain(named(&self.commands));
        servers.chain(pages).chain(named(&self.hooks)).chain(named(self.memory.as_slice())).collect()
    }
}

pub(super) fn is_skill_file(below: &Path) -> bool {
    below.as_os_str().eq_ignore_ascii_case(SKILL_FILE)
}
