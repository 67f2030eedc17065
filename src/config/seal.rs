//! Lets an `apply` with nothing to do end after one `stat` of each file that the last one depended on.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::Scope;
use super::apply::Summary;
use super::launch::Grants;
use super::ledger::Ledger;
use crate::files::{self, Access, Stamp};
use crate::machine::Machine;

const SECOND: i64 = 1_000_000_000;
/// File times come from a clock that ticks at least this often, except where they are whole seconds.
const TICK: i64 = SECOND / 50;

#[derive(Serialize, Deserialize)]
struct Seal {
    digest: u64,
    paths: Vec<PathBuf>,
    summary: Summary,
}

fn path(scope: &Scope) -> PathBuf {
    scope.state().join("seal.json")
}

/// The last run's summary, if no file has changed since.
pub fn check(machine: &Machine, scope: &Scope) -> Option<Summary> {
    let seal: Seal = serde_json::from_slice(&fs::read(path(scope)).ok()?).ok()?;
    (digest(machine, scope, &seal.paths, |_, _| true) == Some(seal.digest)).then_some(seal.summary)
}

/// Seals a run that left everything clean. It is only a short cut, so a failure is no error.
pub fn write(
    machine: &Machine,
    scope: &Scope,
    mut paths: Vec<PathBuf>,
    written: &HashSet<&Path>,
    summary: &Summary,
) {
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths.dedup();
    // A file that changed about when this run read it could change again and show the same times.
    let start = machine.now.as_nanosecond() as i64;
    let is_at_rest = |path: &Path, changed: i64| {
        changed + if changed % SECOND == 0 { 2 * SECOND } else { TICK } < start
            || written.contains(path)
            || path.canonicalize().is_ok_and(|real| written.contains(real.as_path()))
    };
    let seal = digest(machine, scope, &paths, is_at_rest).map(|digest| Seal {
        digest,
        paths,
        summary: summary.clone(),
    });
    if let Some(bytes) = seal.and_then(|seal| serde_json::to_vec(&seal).ok()) {
        let _ = files::remove(&path(scope)).and_then(|_| files::write(&path(scope), &bytes, Access::Private));
    }
}

fn digest(
    machine: &Machine,
    scope: &Scope,
    paths: &[PathBuf],
    accept: impl Fn(&Path, i64) -> bool,
) -> Option<u64> {
    let mut hasher = Xxh3::new();
    for folder in scope.homes().chain([&scope.tree]) {
        hasher.update(folder.as_os_str().as_encoded_bytes());
    }
    let ours =
        [machine.program.clone(), Ledger::path(scope), Grants::path(machine, scope.level, &scope.root)];
    for (index, path) in ours.iter().chain(paths).enumerate() {
        let identity = fs::metadata(path).map(|metadata| identity(&metadata)).unwrap_or_default();
        if index >= ours.len() && !accept(path, identity[0]) {
            return None;
        }
        identity.iter().for_each(|number| hasher.update(&number.to_le_bytes()));
    }
    Some(hasher.digest())
}

/// The time of the last change of any kind comes first.
fn identity(metadata: &Metadata) -> [i64; 4] {
    let Stamp { len, modified } = metadata.into();
    #[cfg(unix)]
    let (changed, node) = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime() * SECOND + metadata.ctime_nsec(), metadata.ino() as i64)
    };
    #[cfg(not(unix))]
    let (changed, node) = (modified, 0);
    [changed, modified, len as i64, node]
}
