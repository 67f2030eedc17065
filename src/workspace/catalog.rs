//! This machine's chats for the clone, and what each was when last exported or restored.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::agents::Agent;
use crate::agents::chats::{Found, NativeChat};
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
    pub root: Option<Arc<Path>>,
}

pub struct Catalog {
    path: PathBuf,
    entries: Vec<Entry>,
    /// Entries that take the place of those for the same file when the catalog is saved.
    newly_settled: Vec<Entry>,
    has_new_entries: bool,
    pub problems: Vec<Error>,
}

impl Catalog {
    pub fn load(workspace: &Workspace<'_>, agent: &Agent) -> Result<Self> {
        let path = workspace.cache(&format!("catalog.{}", agent.name));
        let found = agent.chats.find(workspace.machine, workspace.roots())?;
        let mut entries: Vec<Entry> =
            if found.is_empty() { None } else { cache::load(&path) }.unwrap_or_default();
        let mut unknown: HashMap<&OsStr, &Found> =
            found.iter().map(|found| (found.path.as_os_str(), found)).collect();
        entries.retain_mut(|entry| {
            unknown.remove(entry.chat.path.as_os_str()).inspect(|found| entry.stamp = found.stamp).is_some()
        });

        let (known, mut problems) = (entries.len(), Vec::new());
        let unknown: Vec<&Found> = unknown.into_values().collect();
        let identified =
            parallel::map(&unknown, parallel::QUICK, |found| identify(workspace.machine, agent, &found.path));
        for (found, chat) in unknown.into_iter().zip(identified) {
            match chat {
                Ok(chat) => entries.extend(chat.map(|chat| Entry {
                    chat,
                    settled: None,
                    stamp: found.stamp,
                    root: None,
                })),
                Err(problem) => problems.push(problem),
            }
        }
        let mut roots: HashMap<OsString, Option<Arc<Path>>> = HashMap::default();
        for Entry { chat, root, .. } in &mut entries {
            *root = match roots.get(chat.cwd.as_os_str()) {
                Some(root) => root.clone(),
                None => roots
                    .entry(chat.cwd.clone().into())
                    .or_insert(workspace.root_of_chat(&chat.cwd).map(Arc::from))
                    .clone(),
            };
        }
        Ok(Self {
            path,
            has_new_entries: entries.len() > known,
            entries,
            newly_settled: Vec::new(),
            problems,
        })
    }

    /// Every chat that was found, other projects' too.
    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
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
        self.newly_settled.push(Entry { chat, settled: Some(settled), stamp: settled.stamp, root: None });
    }

    /// The caller holds the workspace's lock, so that it overwrites nothing newer.
    pub fn save(&self) -> Result<()> {
        if !self.has_new_entries && self.newly_settled.is_empty() {
            return Ok(());
        }
        let latest: HashMap<&OsStr, &Entry> =
            self.all().chain(&self.newly_settled).map(|entry| (entry.chat.path.as_os_str(), entry)).collect();
        cache::save(&self.path, &latest.into_values().collect::<Vec<_>>())
    }
}

/// The chat at `path`, with ids that are safe as file names.
pub fn identify(machine: &Machine, agent: &Agent, path: &Path) -> Result<Option<NativeChat>> {
    let chat = agent.chats.identify(machine, path)?;
    let checked = chat.iter().flat_map(|chat| [&chat.id, chat.stored_id()]).try_for_each(store::check_id);
    checked.map(|()| chat).at(path).hint("move it out of the agent's folder, or give it another id")
}
