//! `marketplaces/<name>.toml`, and the catalogue that it points to.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Mode, cache, components, fetch, pin, pins};
use crate::agents::config::Level;
use crate::agents::config::plugin::CATALOGUE;
use crate::agents::config::server::without_empty_fields;
use crate::config::document::Document;
use crate::config::source::edit::Edit;
use crate::config::source::{self, Entry, check_name, suggest};
use crate::config::{Kind, Scope};
use crate::error::{Context, Error, Result};
use crate::git;
use crate::machine::Machine;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Marketplace {
    pub url: String,
    #[serde(rename = "ref")]
    pub reference: String,
    pub default_update_mode: Mode,
    pub head_sha: String,
    pub name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MarketplaceFile {
    marketplace: Marketplace,
}

pub(super) struct Catalogue(Value);

/// A marketplace's files at one commit, or a folder as it is.
pub(super) struct Opened {
    pub root: PathBuf,
    /// Empty for a folder.
    pub commit: String,
    pub catalogue: Catalogue,
    /// It lies on this machine, so its entries may name other things here.
    pub is_local: bool,
    _scratch: Option<TempDir>,
}

impl Catalogue {
    pub fn read(root: &Path) -> Result<Self> {
        let path = components::below(root, CATALOGUE)?;
        if !path.is_file() {
            return Err(Error::new(format!("it has no {CATALOGUE}")).hint("name a plugin marketplace"));
        }
        Ok(Self(Document::read(&path)?.value().clone()))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries().filter_map(|entry| entry["name"].as_str())
    }

    pub fn entry(&self, name: &str) -> Option<&Value> {
        self.entries().find(|entry| entry["name"] == name)
    }

    /// The folder that bare names of plugins' folders start from.
    pub fn plugin_root(&self) -> &str {
        self.0["metadata"]["pluginRoot"].as_str().unwrap_or(".")
    }

    fn entries(&self) -> impl Iterator<Item = &Value> {
        self.0["plugins"].as_array().into_iter().flatten()
    }
}

impl Marketplace {
    pub(in crate::config) fn parse(_: &str, text: &str) -> Result<Self> {
        source::parse(text).map(|MarketplaceFile { marketplace }| marketplace)
    }

    /// From `github:owner/repo[@ref]`, a git URL with an optional `#ref`, or a folder.
    pub fn named_by(machine: &Machine, scope: &Scope, words: &str) -> Self {
        let (url, reference) = match (machine.cwd.join(words).canonicalize(), words.strip_prefix("github:")) {
            (Ok(folder), _) => {
                let within = folder.strip_prefix(&scope.root).ok().filter(|_| scope.level == Level::Project);
                (within.map_or(folder.clone(), |below| Path::new(".").join(below)).display().to_string(), "")
            }
            (_, Some(repository)) => {
                let (repository, reference) = repository.split_once(['@', '#']).unwrap_or((repository, ""));
                (fetch::github(repository), reference)
            }
            _ => words.split_once('#').map_or((words.to_owned(), ""), |(url, it)| (url.to_owned(), it)),
        };
        Self { url, reference: reference.to_owned(), ..Self::default() }
    }

    /// Fetches `commit`, or else what the marketplace's branch has now.
    pub(super) fn open(&self, machine: &Machine, scope: &Scope, commit: Option<&str>) -> Result<Opened> {
        let Self { url, reference, .. } = match self.url.starts_with("github:") {
            true => Self::named_by(machine, scope, &self.url),
            false => self.clone(),
        };
        let folder = match url.strip_prefix("~/") {
            Some(below) => scope.home.join(below),
            None => scope.root.join(url.strip_prefix("file://").unwrap_or(&url)),
        };
        let is_repository = [".git", "HEAD"].iter().any(|sign| folder.join(sign).exists());
        let is_local = folder.is_dir();
        let (root, commit, scratch) = if is_local && !(url.starts_with("file://") && is_repository) {
            (folder, String::new(), None)
        } else {
            source::check_url(machine, &url)?;
            let wanted = commit.into_iter().chain([&*self.reference, &reference]).find(|it| !it.is_empty());
            let scratch = cache::scratch(scope)?;
            let commit =
                git::snapshot(&url, wanted, scratch.path()).hint("check the URL and your access to it")?;
            (scratch.path().to_owned(), commit, Some(scratch))
        };
        let root = root.canonicalize().at(&root)?;
        let catalogue = Catalogue::read(&root).at(&url)?;
        Ok(Opened { root, commit, catalogue, is_local, _scratch: scratch })
    }

    pub(super) fn edit(&self, scope: &Scope, name: &str) -> Result<Edit> {
        let fields =
            json!({ "name": name, "url": self.url, "ref": self.reference, "head_sha": self.head_sha });
        let path = source::new_table(scope, Kind::Marketplace, name)?;
        Edit::of(path, |document| document.set(&["marketplace"], &without_empty_fields(fields)))
    }
}

pub fn list(scope: &Scope) -> Result<Vec<Entry<Marketplace>>> {
    source::tables(scope, Kind::Marketplace, Marketplace::parse)
}

pub struct Added {
    pub name: String,
    pub plugins: Vec<String>,
    /// `None` if the tree has it already.
    pub edit: Option<Edit>,
}

/// Fetches a marketplace, which goes by the name in its catalogue unless it is given one.
pub fn add(machine: &Machine, scope: &Scope, new: Marketplace, name: Option<&str>) -> Result<Added> {
    fetch::refuse_password(&new.url)?;
    let opened = new.open(machine, scope, None)?;
    let name = name.or(opened.catalogue.0["name"].as_str()).unwrap_or_default().to_owned();
    check_name(&name).at(&new.url)?;
    let edit = match list(scope)?.into_iter().find(|known| known.origin.name.eq_ignore_ascii_case(&name)) {
        Some(known) if (&known.item.url, &known.item.reference) == (&new.url, &new.reference) => None,
        Some(known) => {
            let error = Error::new(format!("the name {name} is taken by {}", known.item.url)).at(known.file);
            return Err(error.hint("edit that file, or remove it"));
        }
        None => Some(Marketplace { head_sha: opened.commit.clone(), ..new }.edit(scope, &name)?),
    };
    Ok(Added { name, plugins: opened.catalogue.names().map(Into::into).collect(), edit })
}

/// Also names the plugins that came from it, which stay but can no longer be fetched.
pub fn remove(scope: &Scope, name: &str) -> Result<(Edit, Vec<String>)> {
    let known = list(scope)?;
    let Some(found) = known.iter().find(|it| it.origin.name.eq_ignore_ascii_case(name)) else {
        let hint = suggest(name, known.iter().map(|it| &*it.origin.name));
        return Err(Error::new(format!("there is no marketplace {name}"))
            .hint(hint.unwrap_or_else(|| format!("run {}", scope.command("marketplace list")))));
    };
    let users = pins(scope)?.into_iter().filter(|it| pin::split(&it.item.id).1 == Some(&found.origin.name));
    Ok((Edit::removal(found.file.clone()), users.map(|it| it.origin.name).collect()))
}
