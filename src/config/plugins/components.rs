//! Reads a plugin's folder as a source of its own, with its pages under the plugin's name.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use crate::agents::config::hook::{self, Hook};
use crate::agents::config::plugin::{Folders, MANIFEST};
use crate::agents::config::server::Server;
use crate::config::document::Document;
use crate::config::source::{self, Entry, Skill, Walk, check_name};
use crate::config::{Kind, Origin, Source};
use crate::error::{Context, Error, Result};
use crate::files::front_matter::Page;

/// The keys with which a manifest, or an entry of a marketplace, declares components.
pub const KEYS: [&str; 6] = ["skills", "commands", "agents", "hooks", "mcpServers", "lspServers"];
const MAX_SKILLS: usize = 256;

struct Reader<'a> {
    plugin: &'a str,
    root: &'a Path,
    folders: &'a Folders,
    walk: Walk<'a>,
    /// What is read now replaces what has the same name.
    overrides: bool,
    parts: Source,
    lost: Vec<(Origin, String)>,
}

/// The components, and those that cannot be rendered with the reason.
pub fn read(
    plugin: &str,
    root: &Path,
    entry: &Value,
    folders: &Folders,
) -> Result<(Source, Vec<(Origin, String)>)> {
    let root = &root.canonicalize().at(root)?;
    let (walk, parts, lost) = (Walk::new(root), Source::default(), Vec::new());
    let mut reader = Reader { plugin, root, folders, walk, overrides: false, parts, lost };
    let has_manifest = root.join(MANIFEST).exists();
    let manifest = if has_manifest { reader.json(MANIFEST)? } else { Value::Null };
    // Such entries share one folder, and each picks its own skills from it.
    let is_selection = !has_manifest && entry["strict"] == false && !entry["skills"].is_null();
    let usual = serde_json::json!({
        "skills": (!is_selection).then_some("skills"),
        "commands": "commands",
        "agents": "agents",
        "hooks": "hooks/hooks.json",
        "mcpServers": manifest["mcpServers"].is_null().then_some(".mcp.json"),
        "lspServers": manifest["lspServers"].is_null().then_some(".lsp.json"),
    });
    reader.declared(&usual, false)?;
    reader.declared(&manifest, true).at(root.join(MANIFEST))?;
    reader.overrides = entry["strict"] == false;
    reader.declared(entry, true)?;
    Ok((Source { read: reader.walk.read, ..reader.parts }, reader.lost))
}

/// `base` and a path from a plugin's or a marketplace's files, which must stay in it.
pub fn below(base: &Path, path: &str) -> Result<PathBuf> {
    let stays =
        Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let joined: PathBuf = base.join(path).components().collect();
    if !stays || joined.canonicalize().is_ok_and(|real| !real.starts_with(base)) {
        return Err(
            Error::new(format!("the path `{path}` leaves its folder")).hint("tell the plugin's author")
        );
    }
    Ok(joined)
}

impl Reader<'_> {
    fn declared(&mut self, declaration: &Value, must_exist: bool) -> Result<()> {
        for key in KEYS {
            for item in
                declaration[key].as_array().map_or(std::slice::from_ref(&declaration[key]), Vec::as_slice)
            {
                match item {
                    Value::Null => {}
                    Value::String(path) => self.path(key, path, must_exist)?,
                    inline => self.inline(key, inline, &self.root.join(MANIFEST))?,
                }
            }
        }
        Ok(())
    }

    fn path(&mut self, key: &str, path: &str, must_exist: bool) -> Result<()> {
        let path = path.trim_start_matches("${CLAUDE_PLUGIN_ROOT}/");
        let found = below(self.root, path)?;
        match key {
            _ if !found.exists() && must_exist => {
                Err(Error::new(format!("the plugin has no `{path}`")).hint("tell the plugin's author"))
            }
            _ if !found.exists() => Ok(()),
            "skills" => self.skills(if found.is_dir() { &found } else { found.parent().unwrap_or(&found) }),
            "commands" => self.pages(Kind::Command, &found),
            "agents" => self.pages(Kind::Subagent, &found),
            _ => {
                let value = self.json(path)?;
                self.inline(key, &value, &found)
            }
        }
        .at(&found)
    }

    fn json(&mut self, path: &str) -> Result<Value> {
        let file = below(self.root, path)?;
        Ok(Document::of(&file, self.walk.blob(&file)?.as_ref())?.value().clone())
    }

    fn inline(&mut self, key: &str, value: &Value, file: &Path) -> Result<()> {
        for (name, definition) in value.get(key).unwrap_or(value).as_object().into_iter().flatten() {
            let origin = |kind| Origin { kind, name: name.clone() };
            match key {
                "hooks" => self.hooks(origin(Kind::Hook), definition, file),
                "mcpServers" => self.server(origin(Kind::Mcp), self.folders.server(definition), file)?,
                "lspServers" => self.server(origin(Kind::Lsp), self.folders.language(definition), file)?,
                _ => {
                    let kind = if key == "commands" { Kind::Command } else { Kind::Subagent };
                    self.lost.push((origin(kind), "it is not given as a file".into()));
                }
            }
        }
        Ok(())
    }

    fn server(&mut self, origin: Origin, server: Result<Server>, file: &Path) -> Result<()> {
        check_name(&origin.name)?;
        match server.and_then(|server| source::check_server(&server).map(|()| server)) {
            Ok(item) => {
                let list = if origin.kind == Kind::Mcp {
                    &mut self.parts.servers
                } else {
                    &mut self.parts.languages
                };
                return add(list, Entry { origin, file: file.to_owned(), item }, self.overrides, Server::eq);
            }
            Err(error) => self.lost.push((origin, error.cause)),
        }
        Ok(())
    }

    fn hooks(&mut self, origin: Origin, handlers: &Value, file: &Path) {
        for handler in hook::handlers(handlers) {
            let checked = |hook: Hook| source::check_hook(&origin.name, &hook).map(|()| hook);
            match self.folders.hook(&handler.element).and_then(checked) {
                Ok(hook)
                    if self.parts.hooks.iter().any(|it| it.origin == origin && it.item.contains(&hook)) => {}
                Ok(hook) => self.parts.hooks.push(Entry {
                    origin: origin.clone(),
                    file: file.into(),
                    item: vec![hook],
                }),
                Err(error) => self.lost.push((origin.clone(), error.cause)),
            }
        }
    }

    fn skills(&mut self, folder: &Path) -> Result<()> {
        let pages = self.walk.files(folder)?.into_iter().map(|(below, _)| folder.join(below));
        let is_page =
            |path: &PathBuf| path.file_name().is_some_and(|name| source::is_skill_file(name.as_ref()));
        let mut folders: Vec<_> =
            pages.filter(is_page).filter_map(|page| Some(page.parent()?.to_owned())).collect();
        folders.sort();
        // A page within a skill is one of its files.
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        if folders.len() > MAX_SKILLS {
            return Err(Error::new(format!("a plugin has at most {MAX_SKILLS} skills"))
                .hint("tell the plugin's author"));
        }
        for folder in folders {
            let Some(Entry { origin, file, item }) = source::read_skill(&mut self.walk, &folder)? else {
                continue;
            };
            let stem = if folder == self.root { self.plugin } else { &origin.name };
            let (origin, page) = self.renamed(Kind::Skill, stem, &item.page).at(&file)?;
            let entry = Entry { origin, file, item: Skill::new(page, item.assets)? };
            add(&mut self.parts.skills, entry, self.overrides, |a, b| {
                a.page == b.page && a.assets == b.assets
            })?;
        }
        Ok(())
    }

    fn pages(&mut self, kind: Kind, path: &Path) -> Result<()> {
        let (folder, mut names) = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !path.is_dir() => (folder, vec![PathBuf::from(name)]),
            _ => (path, self.walk.files(path)?.into_iter().map(|(below, _)| below).collect()),
        };
        names.retain(|name| name.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")));
        names.sort();
        for name in names {
            let (file, stem) =
                (folder.join(&name), name.with_extension("").to_string_lossy().replace(['/', '\\'], "-"));
            let page = Page::parse(&self.walk.text(&file)?);
            let (origin, item) = page.and_then(|page| self.renamed(kind, &stem, &page)).at(&file)?;
            let list =
                if kind == Kind::Command { &mut self.parts.commands } else { &mut self.parts.subagents };
            add(list, Entry { origin, file, item }, self.overrides, Page::eq)?;
        }
        Ok(())
    }

    fn renamed(&self, kind: Kind, stem: &str, page: &Page) -> Result<(Origin, Page)> {
        let stated = page.fields.get("name").and_then(Value::as_str).filter(|name| check_name(name).is_ok());
        let (name, mut fields) = (format!("{}-{}", self.plugin, stated.unwrap_or(stem)), page.fields.clone());
        check_name(&name)?;
        if kind != Kind::Command || fields.contains_key("name") {
            fields.insert("name".into(), name.clone().into());
        }
        Ok((Origin { kind, name }, page.with(fields, self.folders.prose(&page.body))?))
    }
}

fn add<T>(
    list: &mut Vec<Entry<T>>,
    new: Entry<T>,
    overrides: bool,
    same: impl Fn(&T, &T) -> bool,
) -> Result<()> {
    match list.iter_mut().find(|old| old.origin.name.eq_ignore_ascii_case(&new.origin.name)) {
        None => list.push(new),
        Some(old) if overrides || same(&old.item, &new.item) => *old = new,
        Some(old) => {
            let cause = format!("{} gives a different {}", old.file.display(), new.origin);
            return Err(Error::new(cause).at(new.file).hint("tell the plugin's author"));
        }
    }
    Ok(())
}
