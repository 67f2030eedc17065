//! Trees and blobs: what a commit holds, read without the index or the work tree.

use std::collections::HashSet;
use std::path::Path;

use git2::{FileMode, ObjectFormat, Oid};
use serde::{Deserialize, Serialize};

use super::{Repo, optional};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ObjectId(pub(super) Oid);

impl From<ObjectId> for String {
    fn from(id: ObjectId) -> Self {
        id.0.to_string()
    }
}

impl TryFrom<String> for ObjectId {
    type Error = Error;

    fn try_from(hex: String) -> Result<Self> {
        let format = if hex.len() > 40 { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 };
        Ok(Self(Oid::from_str_ext(&hex, format)?))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TreeEntry {
    pub name: String,
    pub id: ObjectId,
    /// False for a folder, a link and a submodule.
    pub is_file: bool,
}

impl Repo {
    /// The commit that a full ref name, or `HEAD`, points to.
    pub fn resolve(&self, reference: &str) -> Result<Option<ObjectId>> {
        Ok(optional(self.inner.refname_to_id(reference))?.map(ObjectId))
    }

    /// The folder at `path` in a commit or tree.
    pub fn subtree(&self, within: ObjectId, path: &str) -> Result<Option<ObjectId>> {
        let tree = self.inner.find_object(within.0, None)?.peel_to_tree()?;
        let entry = optional(tree.get_path(Path::new(path)))?;
        Ok(entry
            .filter(|entry| entry.filemode() == i32::from(FileMode::Tree))
            .map(|entry| ObjectId(entry.id())))
    }

    /// What the folder at `path` in a commit or tree holds; nothing if either is absent.
    pub fn entries(&self, within: Option<ObjectId>, path: &str) -> Result<Vec<TreeEntry>> {
        let Some(folder) = within.map(|within| self.subtree(within, path)).transpose()?.flatten() else {
            return Ok(Vec::new());
        };
        let file_modes = [FileMode::Blob, FileMode::BlobExecutable].map(i32::from);
        let entry = |entry: git2::TreeEntry<'_>| TreeEntry {
            name: String::from_utf8_lossy(entry.name_bytes()).into_owned(),
            id: ObjectId(entry.id()),
            is_file: file_modes.contains(&entry.filemode()),
        };
        Ok(self.inner.find_tree(folder.0)?.iter().map(entry).collect())
    }

    /// The files named `prefix*` that the folder at `path` has ever held in a commit's history, newest first.
    pub fn past_entries(&self, commit: ObjectId, path: &str, prefix: &str) -> Result<Vec<TreeEntry>> {
        let (mut folders, mut names, mut found) = (HashSet::new(), HashSet::new(), Vec::new());
        let mut walk = self.inner.revwalk()?;
        walk.push(commit.0)?;
        for commit in walk {
            let commit = ObjectId(commit?);
            // A partial clone lacks old trees, which is as good as their not holding the file.
            if self.subtree(commit, path).ok().flatten().is_some_and(|folder| folders.insert(folder)) {
                let entries = self.entries(Some(commit), path).unwrap_or_default().into_iter();
                found.extend(
                    entries
                        .filter(|entry| entry.name.starts_with(prefix) && names.insert(entry.name.clone())),
                );
            }
        }
        Ok(found)
    }

    /// A blob's size; `None` where a partial clone has not fetched it.
    pub fn blob_size(&self, id: ObjectId) -> Result<Option<u64>> {
        Ok(optional(self.inner.odb()?.read_header(id.0))?.map(|(size, _)| size as u64))
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        Ok(self.inner.odb()?.read(id.0)?.data().to_owned())
    }
}
