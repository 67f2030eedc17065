//! The hash that pins a plugin, in agentsync's format.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::agents::config::plugin::MANIFEST;
use crate::config::ledger::hex;
use crate::error::{Context, Error, Result};
use crate::files;

const TREE: &str = "tree:v1:";
/// agentsync gives this to a plugin that has no files to hash.
const UNCHECKED: &str = "tree:v1:entry:";
/// The components that only the marketplace declares are kept among the plugin's files, so the hash covers them.
pub const ENTRY: &str = ".ridealong-entry.json";
/// What a plugin's own programs leave in its folder when they run.
const BY_PRODUCTS: [&str; 3] = ["__pycache__", "node_modules", ".venv"];
const MAX_ENTRIES: usize = 100_000;

/// Everything below `root` but `.git` and the `skipped` names, each folder before what it holds.
pub fn list(root: &Path, skipped: &[&str]) -> Result<Vec<(PathBuf, fs::FileType)>> {
    let (mut found, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in files::list(&folder)? {
            let (path, kind) = (entry.path(), entry.file_type().at(entry.path())?);
            if [".git"].iter().chain(skipped).all(|name| entry.file_name() != **name) {
                folders.extend(kind.is_dir().then(|| path.clone()));
                found.push((path, kind));
            }
        }
        if found.len() > MAX_ENTRIES {
            let error = Error::new(format!("a plugin has at most {MAX_ENTRIES} files")).at(root);
            return Err(error.hint("check the plugin's `source` in its marketplace"));
        }
    }
    Ok(found)
}

pub fn of(root: &Path) -> Result<String> {
    tree(root, &list(root, &[])?)
}

/// If the plugin at `root` is the pinned one, the paths that this was judged by.
pub fn check(root: &Path, pinned: &str) -> Result<Option<Vec<PathBuf>>> {
    if pinned.starts_with(UNCHECKED) {
        return Ok(Some(Vec::new()));
    } else if !pinned.starts_with(TREE) {
        let manifest = root.join(MANIFEST);
        return Ok((manifest.is_file() && file(&manifest)? == pinned).then(|| vec![manifest]));
    }
    // agentsync's pins do not cover the entry, and some plugins ship their packages.
    for skipped in [&BY_PRODUCTS[..], &[&BY_PRODUCTS[..], &[ENTRY]].concat(), &[], &[ENTRY]] {
        let listed = list(root, skipped)?;
        if tree(root, &listed)? == pinned {
            return Ok(Some(listed.into_iter().map(|(path, _)| path).collect()));
        }
    }
    Ok(None)
}

fn tree(root: &Path, listed: &[(PathBuf, fs::FileType)]) -> Result<String> {
    let slashed = |path: &Path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let mut lines = Vec::new();
    for (path, kind) in listed {
        let name = slashed(path.strip_prefix(root).unwrap_or(path));
        if kind.is_symlink() {
            lines.push(format!("{name}\0symlink\0{}", slashed(&fs::read_link(path).at(path)?)));
        } else if kind.is_file() {
            lines.push(format!("{name}\0{}", file(path)?));
        }
    }
    lines.sort_unstable();
    Ok(format!("{TREE}{}", hex(Sha256::new_with_prefix(lines.join("\n")))))
}

fn file(path: &Path) -> Result<String> {
    let (mut hasher, mut file, mut buffer) = (Sha256::new(), File::open(path).at(path)?, [0; 1 << 14]);
    while let length @ 1.. = file.read(&mut buffer).at(path)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hex(hasher))
}
