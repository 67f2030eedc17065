//! Files appear whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::optional;
use crate::error::{Context, Result};

/// Who may use a new file, before the umask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Shared,
    Private,
    Executable,
}

/// Creates or replaces `path` in one step, with any folders that it needs.
///
/// A file that is replaced keeps its mode when `access` is `Shared`. A link at `path` is replaced, not
/// followed: a caller that means to edit its target resolves it first.
pub fn write(path: &Path, bytes: &[u8], access: Access) -> Result<()> {
    let mut draft = Draft::beside(path, access)?;
    draft.write_all(bytes).at(path)?;
    if let Some(old) = optional(fs::symlink_metadata(path)).at(path)? {
        if access == Access::Shared && old.is_file() {
            draft.file.as_file().set_permissions(old.permissions()).at(path)?;
        }
        // The old bytes are about to go, so the new ones must survive a power cut.
        draft.file.as_file().sync_data().at(path)?;
    }
    draft.replace()
}

/// Removes a file, and says whether it was there.
pub fn remove(path: &Path) -> Result<bool> {
    Ok(optional(fs::remove_file(path)).at(path)?.is_some())
}

/// A file being written under a temporary name. Dropping it leaves nothing behind.
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn beside(target: &Path, access: Access) -> Result<Self> {
        Self::inside(target.parent().unwrap_or(Path::new(".")), target, access)
    }

    /// Drafts in `scratch`, where neither `git add` nor an agent will come across half a file.
    pub fn inside(scratch: &Path, target: &Path, access: Access) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".ridealong-").suffix(".tmp");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(match access {
            Access::Shared => 0o666,
            Access::Private => 0o600,
            Access::Executable => 0o777,
        }));
        let file = match optional(builder.tempfile_in(scratch)).at(target)? {
            Some(file) => file,
            None => fs::create_dir_all(scratch).and_then(|()| builder.tempfile_in(scratch)).at(target)?,
        };
        Ok(Self { file, target: target.to_owned() })
    }

    pub fn as_file(&self) -> &fs::File {
        self.file.as_file()
    }

    /// Puts the file in place, over whatever is there.
    pub fn replace(self) -> Result<()> {
        self.file.persist(&self.target).map(drop).map_err(io::Error::from).at(&self.target)
    }

    /// Puts the file in place, and fails if the name is taken.
    pub fn create(self) -> Result<()> {
        let Self { file, target } = self;
        let Err(failed) = file.persist_noclobber(&target) else { return Ok(()) };
        match (failed.error.kind(), target.parent()) {
            // The folder is missing, or was until another thread made it just now.
            (io::ErrorKind::NotFound, Some(folder)) if failed.file.path().exists() => {
                fs::create_dir_all(folder).at(folder)?;
                Self { file: failed.file, target }.create()
            }
            (io::ErrorKind::CrossesDevices, _) => {
                let mut copy = Self::beside(&target, Access::Shared)?;
                io::copy(&mut failed.file.reopen().at(&target)?, &mut copy).at(&target)?;
                copy.create()
            }
            _ => Err(failed.error).at(target),
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
