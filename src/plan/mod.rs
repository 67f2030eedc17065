//! The plan job: from each agent's plans into `.plan-sync/`, and from their steps to tasks.

pub mod agenda;
pub mod archive;
pub mod find;
mod identity;
mod import;
mod likeness;
mod mentions;
pub mod notes;
pub mod restore;
pub mod scrub;
pub mod steps;
pub mod sync;
pub mod tally;
pub mod tasks;
pub mod turn;

use std::path::{Path, PathBuf};

use crate::store::Key;
pub use crate::workspace::PLAN_STORE as STORE;

/// A cache that belongs to one work tree of the clone.
fn cache_of(cache_dir: &Path, root: &Path, name: &str) -> PathBuf {
    cache_dir.join("plan").join(format!("{name}.{:x}", Key::of(&[&root.to_string_lossy()]).0))
}
