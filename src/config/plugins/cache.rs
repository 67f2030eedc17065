//! Where the files of plugins lie. Each pinned content has a folder, so scopes and branches can differ.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::marketplace::Catalogue;
use super::{Pin, digest, pin};
use crate::agents::config::Level;
use crate::agents::config::plugin::Folders;
use crate::agents::config::variables::SOURCE;
use crate::config::Scope;
use crate::config::ledger::hex;
use crate::config::source::{Entry, check_name};
use crate::error::{Context, Error, Result};
use crate::files;
use crate::machine::Machine;
use crate::vault::tree;

fn folder(scope: &Scope, name: &str, hash: &str) -> PathBuf {
    scope.states().join("plugins").join(format!("{name}-{}", &hex(Sha256::new_with_prefix(hash))[..16]))
}

fn data(scope: &Scope, name: &str) -> PathBuf {
    scope.states().join("plugin-data").join(name)
}

/// A folder to fetch into, from which a rename reaches the cache.
pub fn scratch(scope: &Scope) -> Result<TempDir> {
    let state = scope.states();
    fs::create_dir_all(&state).and_then(|()| tempfile::tempdir_in(&state)).at(&state)
}

pub fn store(scope: &Scope, name: &str, hash: &str, staged: &Path) -> Result<()> {
    let target = folder(scope, name, hash);
    for needed in [target.parent().unwrap_or(&target), &data(scope, name)] {
        fs::create_dir_all(needed).at(needed)?;
    }
    if target.exists() && digest::check(&target, hash)?.is_some() {
        return Ok(());
    }
    files::optional(fs::remove_dir_all(&target)).and_then(|_| fs::rename(staged, &target)).at(&target)
}

/// The folder of a pinned plugin, the components that its marketplace adds, and the paths that were checked.
pub fn find(machine: &Machine, scope: &Scope, pinned: &Entry<Pin>) -> Result<(PathBuf, Value, Vec<PathBuf>)> {
    let (name, hash) = (&pinned.origin.name, &pinned.item.manifest_sha);
    let fetch = scope.command("plugin fetch");
    let (ours, agentsyncs) = (folder(scope, name, hash), scope.user_tree.join(tree::STATE).join("cache"));
    let may_drift = machine.var("AGENTSYNC_ALLOW_PLUGIN_DRIFT") == Some("1");
    let check = |root: &Path| if may_drift { Ok(Some(Vec::new())) } else { digest::check(root, hash) };
    if ours.is_dir() {
        let Some(mut read) = check(&ours)? else {
            return Err(Error::new(format!("the files in {} do not have the pinned hash", ours.display()))
                .hint(format!("run {fetch} to restore them")));
        };
        read.push(ours.clone());
        return Ok((ours.clone(), entry(&ours)?, read));
    }
    let theirs = agentsyncs.join("plugins").join(name);
    if let Some(mut read) = theirs.is_dir().then(|| check(&theirs)).transpose()?.flatten() {
        let (plugin, marketplace) = pin::split(&pinned.item.id);
        let marketplace = marketplace.filter(|name| check_name(name).is_ok()).unwrap_or_default();
        if let Ok(catalogue) = Catalogue::read(&agentsyncs.join("marketplaces").join(marketplace)) {
            read.extend([ours, theirs.clone()]);
            return Ok((theirs, catalogue.entry(plugin).cloned().unwrap_or_default(), read));
        }
    }
    Err(Error::new(format!("the plugin {name} is not in this machine's cache with the pinned hash"))
        .hint(format!("run {fetch}")))
}

pub fn entry(root: &Path) -> Result<Value> {
    let path = root.join(digest::ENTRY);
    files::read_text(&path)?.map_or(Ok(Value::Null), |text| serde_json::from_str(&text).at(&path))
}

/// A project's files are for everyone, so there a path starts from a variable.
pub fn folders(machine: &Machine, scope: &Scope, name: &str, root: &Path) -> Folders {
    let spell = |path: &Path| {
        let mut variables = ["HOME", tree::HOME_VARIABLE, tree::TREE_VARIABLE].into_iter();
        let portable = variables.find_map(|variable| {
            let below = path.strip_prefix(Path::new(machine.var(variable)?).canonicalize().ok()?).ok()?;
            Some(format!("{}/{}", SOURCE.spell(variable), below.display()))
        });
        portable.filter(|_| scope.level == Level::Project).unwrap_or_else(|| path.display().to_string())
    };
    Folders { root: spell(root), data: spell(&data(scope, name)) }
}
