//! Finds the project's `.env*` files without walking the project on every turn.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::error::Result;
use crate::files::{self, Stamp, cache};
use crate::store::Key;

/// How many folders are looked at, nearest the root first. A hook also knows what the last command found.
pub const FOLDERS_IN_A_HOOK: usize = 200;
pub const FOLDERS_IN_A_COMMAND: usize = 20_000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Listed {
    stamp: Option<Stamp>,
    env_files: Vec<String>,
    /// Those that git does not ignore.
    folders: Vec<String>,
}

/// The ones that git ignores. Any other is published anyway, and usually holds placeholders.
pub fn find(workspace: &Workspace<'_>, max_folders: usize) -> Result<Vec<PathBuf>> {
    let root = workspace.root();
    let path = workspace.cache(&format!("env-files.{:x}", Key::of(&[&root.to_string_lossy()]).0));
    let before: BTreeMap<String, Listed> = cache::load(&path).unwrap_or_default();
    let mut after: BTreeMap<String, Listed> = before
        .iter()
        .filter(|(_, listed)| !listed.env_files.is_empty())
        .map(|(folder, listed)| (folder.clone(), listed.clone()))
        .collect();

    let (mut queue, mut visited) = (VecDeque::from([String::new()]), 0);
    while let Some(folder) = queue.pop_front().filter(|_| visited < max_folders) {
        visited += 1;
        let stamp = Stamp::of(&root.join(&folder));
        let listed = match before.get(&folder) {
            Some(listed) if listed.stamp == stamp => listed.clone(),
            old => Listed { stamp, ..list(workspace, &folder, old)? },
        };
        queue.extend(listed.folders.iter().map(|name| format!("{folder}{name}/")));
        if visited <= FOLDERS_IN_A_HOOK || !listed.env_files.is_empty() {
            after.insert(folder, listed);
        }
    }
    if after != before {
        cache::save(&path, &after)?;
    }

    let mut found = Vec::new();
    for file in after
        .iter()
        .flat_map(|(folder, listed)| listed.env_files.iter().map(move |name| format!("{folder}{name}")))
    {
        if workspace.repo.with(|repo| repo.is_ignored(Path::new(&file)))? {
            found.push(root.join(file));
        }
    }
    Ok(found)
}

fn list(workspace: &Workspace<'_>, folder: &str, old: Option<&Listed>) -> Result<Listed> {
    let mut listed = Listed::default();
    for entry in files::list(&workspace.root().join(folder)).unwrap_or_default() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            listed
                .env_files
                .extend(Some(name).filter(|name| name.starts_with(".env") || name.ends_with(".env")));
        } else if old.is_some_and(|old| old.folders.binary_search(&name).is_ok())
            || !(is_ours(&name)
                || workspace.repo.with(|repo| repo.is_ignored(Path::new(&format!("{folder}{name}/"))))?)
        {
            listed.folders.push(name);
        }
    }
    listed.folders.sort();
    Ok(listed)
}

fn is_ours(name: &str) -> bool {
    [".git", super::CHAT_STORE, super::PLAN_STORE].contains(&name)
}
