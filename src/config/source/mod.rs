//! The source tree, read whole and checked before anything is written.

pub mod edit;
mod manifest;
pub mod memory;
mod mistakes;
pub mod scaffold;
mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::launch::Definition;
use super::slot::{Blob, Kind, Origin};
use super::{Checked, Scope};
use crate::agents::config::hook::Hook;
use crate::agents::config::prompt;
use crate::agents::config::server::Server;
use crate::agents::config::variables::{SECRET, Syntax};
use crate::error::{Context, Error, Result};
use crate::files::{self, front_matter::Page};
use crate::machine::Machine;
use crate::vault::Store;
pub use manifest::{FILE as MANIFEST, Manifest, agent, select};
pub use mistakes::{check_hook, check_name, check_server, suggest, unsupported};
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
    /// Where its secrets are looked up; nowhere if it refers to none.
    pub stores: Vec<Store>,
    /// Every file and folder that was read or looked for.
    pub(super) read: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ServerFile {
    server: Server,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HookFile {
    #[serde(default)]
    hook: Vec<Hook>,
}

impl Source {
    pub fn load(machine: &Machine, scope: &Scope) -> Checked<Self> {
        let mut loader = Loader { scope, walk: Walk::new(&scope.tree), mistakes: Vec::new() };
        let manifest = Manifest::load(scope, &mut loader.walk);
        let manifest = loader.note(manifest).unwrap_or_default();
        let server = |_: &str, text: &str| {
            let ServerFile { server } = mistakes::parse(text)?;
            mistakes::check_server_in(text, &server).map(|()| server)
        };
        let hooks = |event: &str, text: &str| {
            let HookFile { hook } = mistakes::parse(text)?;
            mistakes::check_hooks(text, event, &hook).map(|()| hook)
        };
        let page = |_: &str, text: &str| Page::parse(text);
        let mut source = Self {
            servers: loader.entries(Kind::Mcp, &[], "toml", server),
            languages: loader.entries(Kind::Lsp, &[], "toml", server),
            skills: loader.skills(),
            subagents: loader.entries(Kind::Subagent, &[OLD_SUBAGENTS], "md", page),
            commands: loader.entries(Kind::Command, &[], "md", page),
            hooks: loader.entries(Kind::Hook, &[], "toml", hooks),
            memory: loader.memory(manifest.has_banner()),
            manifest,
            ..Self::default()
        };
        loader.refuse_plugins();
        if !source.references(SECRET).is_empty() {
            source.stores = loader.note(source.manifest.stores(machine, scope)).unwrap_or_default();
            loader.walk.read.extend([scope.user_tree.join(MANIFEST), scope.tree.join("secrets")]);
            for store in &source.stores {
                if let Store::Age(file) = store {
                    loader.walk.read.extend([&file.path].into_iter().chain(&file.identity).cloned());
                }
            }
        }
        if loader.mistakes.is_empty() {
            Ok(Self { read: loader.walk.read, ..source })
        } else {
            Err(loader.mistakes)
        }
    }

    /// Each variable, or each key, that is referred to, and by what.
    pub fn references(&self, syntax: Syntax) -> Vec<(String, &Origin)> {
        let mut found = Vec::new();
        for entry in
            self.servers.iter().chain(&self.languages).filter(|entry| entry.item.enabled != Some(false))
        {
            found.extend(entry.item.references(syntax).into_iter().map(|name| (name, &entry.origin)));
        }
        for entry in &self.hooks {
            let references = entry.item.iter().flat_map(|hook| syntax.find(&hook.command));
            found.extend(references.map(|(_, name)| (name.to_owned(), &entry.origin)));
        }
        found.sort();
        found.dedup();
        found
    }

    /// Every component, and its main file.
    pub fn files(&self) -> BTreeMap<Origin, PathBuf> {
        fn named<T>(entries: &[Entry<T>]) -> impl Iterator<Item = (Origin, PathBuf)> {
            entries.iter().map(|entry| (entry.origin.clone(), entry.file.clone()))
        }
        let servers = named(&self.servers).chain(named(&self.languages));
        let pages = named(&self.skills).chain(named(&self.subagents)).chain(named(&self.commands));
        servers.chain(pages).chain(named(&self.hooks)).chain(named(self.memory.as_slice())).collect()
    }
}

struct Loader<'a> {
    scope: &'a Scope,
    walk: Walk<'a>,
    mistakes: Vec<Error>,
}

impl Loader<'_> {
    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|mistake| self.mistakes.push(mistake)).ok()
    }

    fn list(&mut self, folder: &str) -> Vec<walk::Found> {
        let listed = self.walk.list(&self.scope.tree.join(folder));
        self.note(listed).unwrap_or_default()
    }

    fn entries<T>(
        &mut self,
        kind: Kind,
        also: &[&str],
        extension: &str,
        parse: impl Fn(&str, &str) -> Result<T>,
    ) -> Vec<Entry<T>> {
        let (mut entries, mut taken) = (Vec::new(), BTreeMap::new());
        for found in
            [kind.folder()].iter().chain(also).flat_map(|folder| self.list(folder)).collect::<Vec<_>>()
        {
            let Some(name) = found.stem(extension) else { continue };
            // Two names that differ only in case are one file on most laptops.
            let item =
                match taken.insert(name.to_lowercase(), found.path.clone()) {
                    Some(other) => Err(Error::new(format!("{} has the same name", other.display()))
                        .hint("rename one of them")),
                    None => check_name(&name).and_then(|()| parse(&name, &self.walk.text(&found.path)?)),
                };
            let Some(item) = self.note(item.at(&found.path)) else { continue };
            entries.push(Entry { origin: Origin { kind, name }, file: found.path, item });
        }
        entries
    }

    fn skills(&mut self) -> Vec<Entry<Skill>> {
        let folders = self.list(Kind::Skill.folder()).into_iter().filter(|found| found.is_folder);
        let skills: Vec<_> = folders.map(|found| self.skill(&found.path).at(&found.path)).collect();
        skills.into_iter().filter_map(|skill| self.note(skill).flatten()).collect()
    }

    fn skill(&mut self, folder: &Path) -> Result<Option<Entry<Skill>>> {
        let mut assets = self.walk.files(folder)?;
        let Some(index) = assets.iter().position(|(below, _)| is_skill_file(below)) else { return Ok(None) };
        let (below, blob) = assets.remove(index);
        let (file, name) =
            (folder.join(below), folder.file_name().unwrap_or_default().to_string_lossy().into_owned());
        check_name(&name)?;
        let page = blob.text().and_then(|text| Page::parse(&text)).at(&file)?;
        let item = Skill { rendered: Blob::new(page.text()?), acts: prompt::acts(&page), page, assets };
        Ok(Some(Entry { origin: Origin { kind: Kind::Skill, name }, file, item }))
    }

    fn memory(&mut self, banner: bool) -> Option<Entry<String>> {
        let is_main =
            |found: &walk::Found| found.stem("md").is_some_and(|it| it.eq_ignore_ascii_case(memory::NAME));
        let file = self.list(Kind::Memory.folder()).into_iter().find(is_main)?.path;
        let expanded = memory::expand(&mut self.walk, &file, banner);
        let item = self.note(expanded).flatten()?;
        Some(Entry { origin: Origin { kind: Kind::Memory, name: memory::NAME.into() }, file, item })
    }

    fn refuse_plugins(&mut self) {
        for folder in ["plugins", "marketplaces"] {
            let files = self.list(folder).into_iter().filter(|found| found.stem("toml").is_some());
            self.mistakes.extend(
                files.map(|found| unsupported(folder).at(found.path).hint("move the file out of the tree")),
            );
        }
    }
}

/// What one source file would start; nothing if it is gone or wrong.
pub(super) fn definitions(kind: Kind, file: &Path) -> Vec<Definition> {
    let read = || {
        Some(match kind {
            Kind::Hook => {
                files::read_toml::<HookFile>(file).ok()??.hook.iter().map(Definition::of_hook).collect()
            }
            _ => vec![Definition::of_server(&files::read_toml::<ServerFile>(file).ok()??.server)],
        })
    };
    read().unwrap_or_default()
}

pub(super) fn is_skill_file(below: &Path) -> bool {
    below.as_os_str().eq_ignore_ascii_case(SKILL_FILE)
}
