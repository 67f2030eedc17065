//! The names that a file has had.

use std::path::Path;

use git2::{Commit, Delta, Diff};
use jiff::Timestamp;

use super::Repo;
use super::blame::committed_at;

/// Each commit must be read, and the chats that matter are recent.
const MAX_COMMITS: usize = 500;

pub struct Name {
    pub path: String,
    /// When the rename that ended it was committed. Another file may have it since.
    pub until: Option<Timestamp>,
}

impl Repo {
    /// A file's name, then its earlier ones, as far as the index and recent commits show them.
    pub fn names_of(&self, path: &str) -> Vec<Name> {
        let head = self.inner.head().and_then(|head| head.peel_to_commit()).ok();
        let commits: Vec<Commit<'_>> =
            std::iter::successors(head, |commit| commit.parent(0).ok()).take(MAX_COMMITS).collect();
        let mut from = 0;
        let earlier = |name: &Name| {
            let path = Path::new(&name.path);
            let has_it = |commit: &Commit<'_>| commit.tree().is_ok_and(|tree| tree.get_path(path).is_ok());
            from += commits[from..].partition_point(has_it);
            let (before, renaming) = (commits.get(from)?.tree().ok()?, commits[..from].last());
            let changes = match renaming {
                Some(commit) => self.inner.diff_tree_to_tree(Some(&before), Some(&commit.tree().ok()?), None),
                None => self.inner.diff_tree_to_index(Some(&before), None, None),
            };
            Some(Name { path: renamed_to(path, changes.ok()?)?, until: renaming.and_then(committed_at) })
        };
        std::iter::successors(Some(Name { path: path.to_owned(), until: None }), earlier).collect()
    }
}

fn renamed_to(name: &Path, mut changes: Diff<'_>) -> Option<String> {
    changes.find_similar(Some(git2::DiffFindOptions::new().renames(true))).ok()?;
    let mut renames = changes.deltas().filter(|change| change.status() == Delta::Renamed);
    let rename = renames.find(|rename| rename.new_file().path() == Some(name))?;
    Some(rename.old_file().path()?.to_str()?.to_owned())
}
