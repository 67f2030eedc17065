//! This machine's chats for the clone, and what each was when last exported or restored.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::error::{Context, Error, Result};
use crate::files::{Stamp, cache};
use crate::machine::Machine;
use crate::parallel;
use crate::store::{self, Tip};

/// A chat at a moment when a hook had no reason to export it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    pub stamp: Stamp,
    pub tip: Tip,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub chat: NativeChat,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settled: Option<Settled>,
    #[serde(skip)]
    pub stamp: Stamp,
    /// The work tree that it was held in; `None` for a chat of another project.
    #[serde(skip)]
    pub root: Option<PathBuf>,
}

pub struct Catalog {
    path: PathBuf,
    entries: HashMap<PathBuf, Entry>,
    changed: bool,
    pub problems: Vec<Error>,
}

impl Catalog {
    pub fn load(workspace: &Workspace<'_>, agent: &Agent) -> Result<Self> {
        let path = workspace.cache(&format!("catalog.{}", agent.name));
        let found = agent.chats.find(workspace.machine, workspace.roots())?;
        let cached: Vec<Entry> =
            if found.is_empty() { Vec::new() } else { cache::load(&path).unwrap_or_default() };
        let mut cached: HashMap<PathBuf, Entry> =
            cached.into_iter().map(|entry| (entry.chat.path.clone(), entry)).collect();
        let mut catalog =
            Self { path, entries: HashMap::with_capacity(found.len()), changed: false, problems: Vec::new() };

        let mut unknown = Vec::new();
        for found in found {
            match cached.remove(&found.path) {
                Some(entry) => {
                    drop(catalog.entries.insert(found.path, Entry { stamp: found.stamp, ..entry }))
                }
                None => unknown.push(found),
            }
        }
        let identified =
            parallel::map(&unknown, parallel::QUICK, |found| identify(workspace.machine, agent, &found.path));
        for (found, chat) in unknown.into_iter().zip(identified) {
            match chat {
                Ok(Some(chat)) => catalog.put(Entry { chat, settled: None, stamp: found.stamp, root: None }),
                Ok(None) => {}
                Err(problem) => catalog.problems.push(problem),
            }
        }
        let mut roots: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
        for entry in catalog.entries.values_mut() {
            if !roots.contains_key(&entry.chat.cwd) {
                roots.insert(
                    entry.chat.cwd.clone(),
                    workspace.root_of_chat(&entry.chat.cwd).map(Path::to_owned),
                );
            }
            entry.root.clone_from(&roots[&entry.chat.cwd]);
        }
        Ok(catalog)
    }

    /// Every chat that was found, other projects' too.
    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn ours(&self) -> impl Iterator<Item = &Entry> {
        self.all().filter(|entry| entry.root.is_some())
    }

    /// Our chats by their id in the store, newest first. A chat that was continued twice has two.
    pub fn families(&self) -> HashMap<&str, Vec<&Entry>> {
        let mut families: HashMap<&str, Vec<&Entry>> = HashMap::with_capacity(self.entries.len());
        self.ours().for_each(|entry| families.entry(entry.chat.stored_id()).or_default().push(entry));
        for family in families.values_mut() {
            family.sort_by(|a, b| (b.stamp.modified, &b.chat.path).cmp(&(a.stamp.modified, &a.chat.path)));
        }
        families
    }

    pub fn settle(&mut self, chat: NativeChat, settled: Settled) {
        self.put(Entry { chat, settled: Some(settled), stamp: settled.stamp, root: None });
    }

    fn put(&mut self, entry: Entry) {
        self.entries.insert(entry.chat.path.clone(), entry);
        self.changed = true;
    }

    /// The caller holds the workspace's lock, so that it overwrites nothing newer.
    pub fn save(&self) -> Result<()> {
        if self.changed {
            cache::save(&self.path, &self.entries.values().collect::<Vec<_>>())
        } else {
            Ok(())
        }
    }
}

/// The chat at `path`, with ids that are safe as file names.
pub fn identify(machine: &Machine, agent: &Agent, path: &Path) -> Result<Option<NativeChat>> {
    let chat = agent.chats.identify(machine, path)?;
    let checked = chat.iter().flat_map(|chat| [&chat.id, chat.stored_id()]).try_for_each(store::check_id);
    checked.map(|()| chat).at(path).hint("move it out of the agent's folder, or give it another id")
}
