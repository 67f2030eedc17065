//! The `[secrets]` table of a tree's manifest, and the stores that it names.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{AgeFile, Store, tree};
use crate::error::{Context, Result};
use crate::files;
use crate::machine::Machine;

const DEFAULT_FILE: &str = "secrets/secrets.age";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    Age,
    Env,
    #[default]
    #[serde(rename = "")]
    Unset,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub backend: Backend,
    file: String,
    recipient: String,
    recipients: Vec<String>,
    pub identity_file: String,
}

impl Settings {
    /// Reads only this table, so that a mistake in another one stops nothing.
    pub fn read(tree: &Path) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Manifest {
            secrets: Settings,
        }
        let path = tree.join(tree::MANIFEST);
        match files::read_text(&path)?.filter(|text| text.contains("secrets")) {
            Some(text) => files::parse_toml::<Manifest>(&text).map(|manifest| manifest.secrets).at(&path),
            None => Ok(Self::default()),
        }
    }

    pub fn recipients(&self) -> impl Iterator<Item = &str> {
        [&self.recipient].into_iter().chain(&self.recipients).map(|it| it.trim()).filter(|it| !it.is_empty())
    }

    /// The vault of `tree`, whose settings these are. A team shares a project's, so the identity may be left
    /// to each user's settings.
    pub fn file_in(&self, machine: &Machine, tree: &Path, users: &Self) -> AgeFile {
        let file = if self.file.is_empty() { DEFAULT_FILE } else { &self.file };
        let identity = [&self.identity_file, &users.identity_file].into_iter().find(|path| !path.is_empty());
        AgeFile {
            path: tree.join(expand(machine, file)),
            identity: identity.map(|path| tree::users(machine).join(expand(machine, path))),
        }
    }

    /// Where the references of the user's tree are looked up.
    pub fn stores(&self, machine: &Machine) -> Vec<Store> {
        match self.backend {
            Backend::Env => vec![Store::Env],
            Backend::Unset if self.identity_file.is_empty() => Vec::new(),
            _ => vec![Store::Age(self.file_in(machine, &tree::users(machine), self))],
        }
    }

    /// Where those of the project with this `tree` are: its own vault, then the user's.
    pub fn stores_over(&self, machine: &Machine, tree: &Path, users: &Self) -> Vec<Store> {
        if self.backend == Backend::Env {
            return vec![Store::Env];
        }
        // agentsync looks for a project's file in the user's tree.
        let places = [tree.to_owned(), tree::users(machine)];
        let mut files = places.iter().map(|tree| self.file_in(machine, tree, users));
        let own = (*self != Self::default()).then(|| files.find(|file| file.path.exists())).flatten();
        let mut stores: Vec<_> = own.map(Store::Age).into_iter().chain(users.stores(machine)).collect();
        stores.dedup();
        stores
    }
}

fn expand(machine: &Machine, path: &str) -> PathBuf {
    let below = ["~/", "${env:HOME}/"].iter().find_map(|home| path.strip_prefix(home));
    below.map_or_else(|| path.into(), |below| tree::home(machine).join(below))
}
