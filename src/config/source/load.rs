//! Reads a tree's files into a [`Source`], and collects every mistake on the way.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{
    Entry, MANIFEST, Manifest, OLD_SUBAGENTS, Skill, Source, Walk, check_name, is_skill_file, memory,
    mistakes, walk,
};
use crate::agents::config::Level;
use crate::agents::config::hook::Hook;
use crate::agents::config::server::Server;
use crate::agents::config::variables::SECRET;
use crate::config::launch::Definition;
use crate::config::plugins::marketplace::Marketplace;
use crate::config::plugins::{self, Pin, Plugin, Unwanted};
use crate::config::{Checked, Kind, Origin, Scope};
use crate::error::{Context, Error, Result};
use crate::files::{self, front_matter::Page};
use crate::machine::Machine;
use crate::vault::Store;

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
        loader.plugins(machine, &mut source);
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
        let skills: Vec<_> =
            folders.map(|found| read_skill(&mut self.walk, &found.path).at(&found.path)).collect();
        skills.into_iter().filter_map(|skill| self.note(skill).flatten()).collect()
    }

    fn memory(&mut self, banner: bool) -> Option<Entry<String>> {
        let is_main =
            |found: &walk::Found| found.stem("md").is_some_and(|it| it.eq_ignore_ascii_case(memory::NAME));
        let file = self.list(Kind::Memory.folder()).into_iter().find(is_main)?.path;
        let expanded = memory::expand(&mut self.walk, &file, banner);
        let item = self.note(expanded).flatten()?;
        Some(Entry { origin: Origin { kind: Kind::Memory, name: memory::NAME.into() }, file, item })
    }

    fn plugins(&mut self, machine: &Machine, source: &mut Source) {
        self.entries(Kind::Marketplace, &[], "toml", Marketplace::parse);
        for pinned in self.entries(Kind::Plugin, &[], "toml", Pin::parse) {
            if !pinned.item.disabled {
                let loaded = Plugin::load(machine, self.scope, &pinned);
                source.plugins.extend(self.note(loaded));
            } else if self.scope.level == Level::Project {
                let loaded = Unwanted::load(machine, &pinned, &mut self.walk.read);
                source.unwanted.extend(self.note(loaded));
            }
        }
        source.plugins.iter_mut().for_each(|plugin| self.walk.read.append(&mut plugin.parts.read));
        if !source.plugins.is_empty() {
            self.mistakes.extend(plugins::check_names(source));
        }
    }
}

/// The TOML files of one kind, for a command that needs no others.
pub fn tables<T>(
    scope: &Scope,
    kind: Kind,
    parse: impl Fn(&str, &str) -> Result<T>,
) -> Result<Vec<Entry<T>>> {
    let mut loader = Loader { scope, walk: Walk::new(&scope.tree), mistakes: Vec::new() };
    let entries = loader.entries(kind, &[], "toml", parse);
    loader.mistakes.into_iter().next().map_or(Ok(entries), Err)
}

/// Where a new one of them goes.
pub fn new_table(scope: &Scope, kind: Kind, name: &str) -> Result<PathBuf> {
    let folder = scope.tree.join(kind.folder());
    check_name(name).and_then(|()| Walk::new(&scope.tree).confine(&folder))?;
    Ok(folder.join(format!("{name}.toml")))
}

pub fn read_skill(walk: &mut Walk, folder: &Path) -> Result<Option<Entry<Skill>>> {
    let mut assets = walk.files(folder)?;
    let Some(index) = assets.iter().position(|(below, _)| is_skill_file(below)) else { return Ok(None) };
    let (below, blob) = assets.remove(index);
    let (file, name) =
        (folder.join(below), folder.file_name().unwrap_or_default().to_string_lossy().into_owned());
    check_name(&name)?;
    let page = blob.text().and_then(|text| Page::parse(&text)).at(&file)?;
    Ok(Some(Entry { origin: Origin { kind: Kind::Skill, name }, file, item: Skill::new(page, assets)? }))
}

/// What one source file would start; nothing if it is gone or wrong.
pub fn definitions(kind: Kind, file: &Path) -> Vec<Definition> {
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
