//! Whether git has taken a copy of a file. The index is slow to load, so callers look only when it has changed.

use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid};

use super::{ObjectId, Repo};
use crate::error::Result;

impl Repo {
    /// This work tree's index.
    pub fn index_path(&self) -> PathBuf {
        self.inner.path().join("index")
    }

    /// The id that `bytes` have as a blob.
    pub fn blob_id(&self, bytes: &[u8]) -> Result<ObjectId> {
        Ok(ObjectId(Oid::hash_object_ext(ObjectType::Blob, bytes, self.inner.object_format())?))
    }

    /// The blob that the index holds for `path`, which is relative to the root.
    pub fn staged_blob(&self, path: &str) -> Result<Option<ObjectId>> {
        if let Ok(index) = self.inner.index().and_then(|mut index| index.read(false).map(|()| index)) {
            return Ok(index.get_path(Path::new(path), 0).map(|entry| ObjectId(entry.id)));
        }
        // libgit2 reads neither a sparse index nor a split one.
        let listed = self.run_git(&["ls-files", "--stage", "--", &format!(":(literal){path}")])?;
        String::from_utf8_lossy(&listed).split(' ').nth(1).map(|hex| hex.to_owned().try_into()).transpose()
    }
}
