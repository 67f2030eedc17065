//! The edits that commands make to source files. Comments, order and line ends stay.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::walk::Walk;
use super::{MANIFEST, Manifest, OLD_SUBAGENTS, check_name, check_server};
use crate::agents::config::server::Server;
use crate::agents::config::{Level, Profile};
use crate::config::{Kind, Scope};
use crate::error::{Context, Error, Result};
use crate::files::toml_document::Document;
use crate::files::{self, Access};

/// A new text for a source file, not yet written; none removes the file.
pub struct Edit {
    pub path: PathBuf,
    text: Option<String>,
}

impl Edit {
    pub(in crate::config) fn removal(path: PathBuf) -> Self {
        Self { path, text: None }
    }

    pub fn save(&self) -> Result<()> {
        let Some(text) = &self.text else { return files::remove(&self.path).map(drop) };
        let real = files::optional(self.path.canonicalize()).at(&self.path)?;
        files::write(real.as_ref().unwrap_or(&self.path), text.as_bytes(), Access::Shared)
    }

    pub(in crate::config) fn of(
        path: PathBuf,
        change: impl FnOnce(&mut Document) -> Result<()>,
    ) -> Result<Self> {
        let mut document = Document::parse(&files::read_verbatim(&path)?.unwrap_or_default()).at(&path)?;
        change(&mut document).at(&path)?;
        Ok(Self { path, text: Some(document.text()) })
    }
}

/// Declares an agent, enabled; one that is declared already is enabled.
pub fn add_agent(scope: &Scope, agent: &Profile) -> Result<Edit> {
    if Manifest::read(scope)?.declared(agent).is_some() {
        return switch_agent(scope, agent, Some(true));
    }
    Edit::of(scope.tree.join(MANIFEST), |document| {
        if document.get(&["agents"]).is_none() {
            document.set(&["agents"], &json!({}))?;
        }
        let entry = match scope.level {
            Level::User => json!({ "enabled": true, "scope": "user" }),
            Level::Project => json!({ "enabled": true }),
        };
        document.set_inline(&["agents", agent.name], &entry)
    })
}

/// Enables or disables a declared agent, or with `None` removes it.
pub fn switch_agent(scope: &Scope, agent: &Profile, enabled: Option<bool>) -> Result<Edit> {
    let (manifest, path) = (Manifest::read(scope)?, scope.tree.join(MANIFEST));
    let Some((key, _)) = manifest.declared(agent) else {
        let add = scope.command(&format!("agent add {}", agent.name));
        return Err(Error::new(format!("{} is not declared", agent.name))
            .at(path)
            .hint(format!("run {add}")));
    };
    Edit::of(path, |document| match enabled {
        Some(enabled) => document.set(&["agents", key, "enabled"], &enabled.into()),
        None => document.remove(&["agents", key]),
    })
}

pub fn add_server(scope: &Scope, id: &str, server: &Server) -> Result<Edit> {
    check_server(server)?;
    let path = server_file(scope, id)?;
    if path.symlink_metadata().is_ok() {
        return Err(Error::new(format!("the server {id} already exists"))
            .at(path)
            .hint("edit that file, or remove it"));
    }
    Edit::of(path, |document| document.set(&["server"], &server.table()))
}

/// Enables or disables a server, or with `None` removes it.
pub fn switch_server(scope: &Scope, id: &str, enabled: Option<bool>) -> Result<Edit> {
    let path = server_file(scope, id)?;
    if !path.is_file() {
        return Err(
            Error::new(format!("there is no server {id}")).hint(format!("run {}", scope.command("mcp list")))
        );
    }
    match enabled {
        Some(enabled) => Edit::of(path, |document| document.set(&["server", "enabled"], &enabled.into())),
        None => Ok(Edit::removal(path)),
    }
}

fn server_file(scope: &Scope, id: &str) -> Result<PathBuf> {
    check_name(id)?;
    let folder = scope.tree.join(Kind::Mcp.folder());
    let mut listed = Walk::new(&scope.tree).list(&folder)?.into_iter();
    let found = listed.find(|found| found.stem("toml").is_some_and(|stem| stem.eq_ignore_ascii_case(id)));
    Ok(found.map_or_else(|| folder.join(format!("{id}.toml")), |found| found.path))
}

/// Moves subagents from their older folder to the newer, and returns where they went.
pub fn migrate_subagents(scope: &Scope, dry_run: bool) -> Result<Vec<PathBuf>> {
    let (old, new) = (scope.tree.join(OLD_SUBAGENTS), scope.tree.join(Kind::Subagent.folder()));
    let mut walk = Walk::new(&scope.tree);
    walk.confine(&new)?;
    let files: Vec<_> = walk.list(&old)?.into_iter().filter(|found| found.stem("md").is_some()).collect();
    let moved = |file: &Path| new.join(file.file_name().unwrap_or_default());
    if let Some(clash) = files.iter().find(|found| moved(&found.path).exists()) {
        return Err(Error::new("both folders have this name").at(&clash.path).hint("rename one of them"));
    }
    if !dry_run {
        for found in &files {
            fs::create_dir_all(&new)
                .and_then(|()| fs::rename(&found.path, moved(&found.path)))
                .at(&found.path)?;
        }
        let _ = fs::remove_dir(old);
    }
    Ok(files.iter().map(|found| moved(&found.path)).collect())
}
