//! Chats that stay out of the stores, with their plans: forgotten ones, and those held with `RIDEALONG=off`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{CHAT_STORE, Workspace};
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::error::Result;
use crate::files::{self, Access, cache};
use crate::git::ObjectId;
use crate::machine::Machine;
use crate::store;

/// Holds `<agent>.<id>.<random>`. The random part lets two clones forget one chat without a conflict.
const TOMBSTONES: &str = "forgotten";

/// A set of chats, read from the names of files.
#[derive(Default)]
pub struct Marked(HashSet<String>);

impl Marked {
    fn add(&mut self, name: &str) {
        self.0.insert(name.split('.').take(2).collect::<Vec<_>>().join("."));
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        files::list(folder)?.iter().for_each(|entry| self.add(&entry.file_name().to_string_lossy()));
        Ok(())
    }

    pub fn has(&self, agent: &Agent, id: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&marker(agent, id))
    }

    /// A chat that began as a copy of a marked one holds its turns, so it counts too.
    pub fn has_chat(&self, agent: &Agent, chat: &NativeChat) -> bool {
        [Some(&chat.id), chat.origin.as_ref(), chat.copied_from.as_ref()]
            .into_iter()
            .flatten()
            .any(|id| self.has(agent, id))
    }
}

fn marker(agent: &Agent, id: &str) -> String {
    format!("{}.{id}", agent.name)
}

fn tombstones() -> String {
    format!("{CHAT_STORE}/{TOMBSTONES}")
}

/// Kept in the home folder, since it must hold for every clone, and before `install`.
fn withheld(machine: &Machine) -> PathBuf {
    machine.folder("XDG_STATE_HOME", ".local/state").join("ridealong/withheld")
}

/// Keeps a chat out of every store for good.
pub fn withhold(machine: &Machine, agent: &Agent, id: &str) -> Result<()> {
    store::check_id(id)?;
    cache::open(&withheld(machine).join(marker(agent, id))).map(drop)
}

/// The chats that have a tombstone in the work tree, or in `commit`.
pub fn forgotten(workspace: &Workspace<'_>, commit: Option<ObjectId>) -> Result<Marked> {
    let mut marked = Marked::default();
    files::refuse_links(workspace.root(), tombstones())?;
    marked.add_folder(&workspace.root().join(tombstones()))?;
    if commit.is_some() {
        workspace
            .repo
            .with(|repo| repo.entries(commit, &tombstones()))?
            .iter()
            .for_each(|entry| marked.add(&entry.name));
    }
    Ok(marked)
}

/// Notes tombstones in the cache, so that export obeys them on branches that lack them too.
pub fn remember(workspace: &Workspace<'_>, forgotten: &Marked) -> Result<()> {
    forgotten.0.iter().try_for_each(|name| cache::open(&workspace.cache(TOMBSTONES).join(name)).map(drop))
}

/// The chats that export leaves out.
pub fn kept_out(workspace: &Workspace<'_>) -> Result<Marked> {
    let mut marked = forgotten(workspace, None)?;
    marked.add_folder(&workspace.cache(TOMBSTONES))?;
    marked.add_folder(&withheld(workspace.machine))?;
    Ok(marked)
}

/// Leaves a tombstone for a chat.
pub fn bury(workspace: &Workspace<'_>, agent: &Agent, id: &str) -> Result<()> {
    if !forgotten(workspace, None)?.has(agent, id) {
        let name = format!("{}.{}", marker(agent, id), store::random_name());
        files::write(
            &workspace.root().join(tombstones()).join(&name),
            format!("{name}\n").as_bytes(),
            Access::Shared,
        )?;
    }
    remember(workspace, &Marked([marker(agent, id)].into()))
}
