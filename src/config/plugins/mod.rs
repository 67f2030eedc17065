//! Plugins: a [`Pin`] in the source names the files of one, which lie in a cache that all scopes share.
//!
//! Loading only reads that cache. The commands in [`manage`] fill it, and are all that uses the network.

mod cache;
mod components;
mod digest;
mod fetch;
pub mod import;
pub mod manage;
pub mod marketplace;
mod pin;
pub mod report;
pub mod switches;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::source::{Entry, Manifest};
use super::{Kind, Origin, Scope, Source};
use crate::agents::config::Profile;
use crate::error::{Context, Error, Result};
use crate::machine::Machine;
pub use pin::{Mode, Pin, pins};

pub struct Plugin {
    pub name: String,
    pub pin: Pin,
    /// The file of the pin.
    pub file: PathBuf,
    pub parts: Source,
    /// What no agent can be given, and why.
    pub lost: Vec<(Origin, String)>,
}

/// A plugin that a project turns off.
pub struct Unwanted {
    pub name: String,
    /// `name@marketplace`, where that is known.
    pub id: Option<String>,
    pub file: PathBuf,
    /// The user's plugin of that name, if there is one, and the agents that the user renders for.
    pub users: Option<(Plugin, Vec<&'static Profile>)>,
}

impl Plugin {
    pub(super) fn load(machine: &Machine, scope: &Scope, pinned: &Entry<Pin>) -> Result<Self> {
        let (root, entry, read) = cache::find(machine, scope, pinned).at(&pinned.file)?;
        let mut plugin = Self::read(machine, scope, pinned, &root, &entry)?;
        plugin.parts.read.extend(read);
        Ok(plugin)
    }

    fn read(
        machine: &Machine,
        scope: &Scope,
        pinned: &Entry<Pin>,
        root: &Path,
        entry: &serde_json::Value,
    ) -> Result<Self> {
        let name = &pinned.origin.name;
        let (parts, lost) = components::read(name, root, entry, &cache::folders(machine, scope, name, root))?;
        Ok(Self { name: name.clone(), pin: pinned.item.clone(), file: pinned.file.clone(), parts, lost })
    }
}

impl Unwanted {
    /// `read` gains the files of the user's that this depends on.
    pub(super) fn load(machine: &Machine, off: &Entry<Pin>, read: &mut Vec<PathBuf>) -> Result<Self> {
        let (user, name) = (Scope::user(machine), off.origin.name.clone());
        let pinned = pins(&user)?.into_iter().find(|it| it.origin.name.eq_ignore_ascii_case(&name));
        read.extend([user.tree.join(Kind::Plugin.folder()), user.tree.join(super::source::MANIFEST)]);
        read.extend(pinned.iter().map(|it| it.file.clone()));
        let id = [off].into_iter().chain(&pinned).map(|it| it.item.id.clone()).find(|id| id.contains('@'));
        let users = match pinned.filter(|it| !it.item.disabled) {
            Some(pinned) => {
                Some((Plugin::load(machine, &user, &pinned)?, Manifest::read(&user)?.enabled(&user)?))
            }
            None => None,
        };
        Ok(Self { name, id, file: off.file.clone(), users })
    }
}

/// Two components of one name would have one place. The same server twice is no quarrel.
pub(super) fn check_names(source: &Source) -> Vec<Error> {
    let (mut owners, mut errors) = (BTreeMap::new(), Vec::new());
    let plugins = source.plugins.iter().map(|plugin| (&plugin.parts, Some(plugin)));
    for (parts, plugin) in [(source, None)].into_iter().chain(plugins) {
        for (origin, file) in parts.files().into_iter().filter(|(origin, _)| origin.kind != Kind::Hook) {
            let server = parts.servers.iter().chain(&parts.languages).find(|it| it.origin == origin);
            if server.is_some_and(|it| it.item.enabled == Some(false)) {
                continue;
            }
            let definition = server
                .map(|it| (&it.item.command, &it.item.args, &it.item.env, &it.item.url, &it.item.headers));
            let owner = plugin.map_or(file, |plugin| plugin.file.clone());
            match owners.insert((origin.kind, origin.name.to_lowercase()), (owner.clone(), definition)) {
                Some((other, theirs)) if definition.is_none() || theirs != definition => errors.push(
                    Error::new(format!("{} gives a different {origin}", other.display()))
                        .at(owner)
                        .hint("rename or disable one of them"),
                ),
                _ => {}
            }
        }
    }
    errors
}
