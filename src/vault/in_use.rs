//! The secrets that could turn up in a repository's chats.
//!
//! The user's vault and the one at the repository's top are found from their settings. `apply` notes the others:
//! those of projects in subfolders, of a moved tree, and the variables that stand in for a vault.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Settings, Store, tree};
use crate::error::{Context, Result};
use crate::files::{self, Access, Lock};
use crate::machine::Machine;

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Use {
    stores: Vec<Store>,
    keys: BTreeSet<String>,
}

fn path(machine: &Machine) -> PathBuf {
    tree::fixed_state(machine).join("vaults.v1.json")
}

/// By the project's root. The user's is empty, and so lies above every repository.
fn load(path: &Path) -> Result<BTreeMap<PathBuf, Use>> {
    let Some(text) = files::read_text(path)? else { return Ok(BTreeMap::new()) };
    serde_json::from_str(&text)
        .at(path)
        .hint("delete it, then run `ridealong config apply` with its `--scope`")
}

pub fn note(
    machine: &Machine,
    project: Option<&Path>,
    stores: &[Store],
    keys: BTreeSet<String>,
) -> Result<()> {
    let (path, root) = (path(machine), project.unwrap_or(Path::new("")));
    let _lock = Lock::acquire(&path.with_extension("lock"), PATIENCE)?;
    let (mut uses, new) = (load(&path)?, Use { stores: stores.to_vec(), keys });
    if uses.get(root) == Some(&new) {
        return Ok(());
    }
    uses.insert(root.to_owned(), new);
    files::write(&path, &serde_json::to_vec(&uses)?, Access::Private)
}

/// Each key with its value. A vault that is for other people is passed over; a damaged one is an error.
pub fn secrets(machine: &Machine, root: &Path) -> Result<Vec<(String, String)>> {
    let (users, tree) = (Settings::read(&tree::users(machine))?, root.join(tree::FOLDER));
    let mut stores = BTreeSet::from_iter(users.stores(machine));
    stores.extend(Settings::read(&tree)?.stores_over(machine, &tree, &users));
    let mut secrets = Vec::new();
    for (_, used) in
        load(&path(machine))?.into_iter().filter(|(it, _)| it.starts_with(root) || root.starts_with(it))
    {
        let variables = used.keys.into_iter().filter(|_| used.stores.contains(&Store::Env));
        secrets.extend(variables.filter_map(|key| machine.var(&key).map(|value| (key, value.to_owned()))));
        stores.extend(used.stores);
    }
    for store in stores {
        if let Store::Age(file) = store {
            secrets.extend(file.readable()?.iter().map(|(key, value)| (key.to_owned(), value.to_owned())));
        }
    }
    Ok(secrets)
}
