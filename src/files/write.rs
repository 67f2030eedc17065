//! Files appear whole or not at all.

use std::fs;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, PersistError};

use super::{optional, scratch};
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

/// Dates a file that exists, and leaves its bytes alone.
pub fn set_modified(path: &Path, time: jiff::Timestamp) -> Result<()> {
    fs::File::options().append(true).open(path).and_then(|file| file.set_modified(time.into())).at(path)
}

/// A file being written under a temporary name. Dropping it leaves nothing behind, and what a kill leaves
/// goes with the next draft.
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
    access: Access,
}

impl Draft {
    pub fn beside(target: &Path, access: Access) -> Result<Self> {
        let file = scratch::file_for(folder_of(target), access).at(target)?;
        Ok(Self { file, target: target.to_owned(), access })
    }

    pub fn as_file(&self) -> &fs::File {
        self.file.as_file()
    }

    /// Puts the file in place, over whatever is there.
    pub fn replace(self) -> Result<()> {
        self.place(|file, target| file.persist(target)).map(drop)
    }

    /// As [`Draft::replace`], but ext4 does not start writing to the disk for it.
    pub fn replace_lazily(self) -> Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if renameat_with(CWD, self.file.path(), CWD, &self.target, RenameFlags::EXCHANGE).is_ok() {
                return Ok(());
            }
        }
        self.replace()
    }

    /// Puts the file in place, and fails if the name is taken.
    pub fn create(self) -> Result<()> {
        self.create_locked().map(drop)
    }

    /// The file stays locked for as long as the handle lives.
    pub(super) fn create_locked(self) -> Result<fs::File> {
        self.place(|file, target| file.persist_noclobber(target))
    }

    fn place(self, rename: fn(NamedTempFile, &Path) -> Result<fs::File, PersistError>) -> Result<fs::File> {
        let Self { file, target, access } = self;
        let PersistError { error, mut file } = match rename(file, &target) {
            Ok(file) => return Ok(file),
            Err(failed) => failed,
        };
        match error.kind() {
            io::ErrorKind::NotFound => fs::create_dir_all(folder_of(&target)).at(&target)?,
            io::ErrorKind::CrossesDevices => {
                file = copy_into(folder_of(&target), file, access).at(&target)?
            }
            _ => return Err(error).at(target),
        }
        rename(file, &target).map_err(io::Error::from).at(&target)
    }
}

fn copy_into(folder: &Path, mut draft: NamedTempFile, access: Access) -> io::Result<NamedTempFile> {
    let mut copy = scratch::file_near(folder, access)?;
    draft.rewind()?;
    io::copy(draft.as_file_mut(), copy.as_file_mut())?;
    copy.as_file().set_permissions(draft.as_file().metadata()?.permissions())?;
    copy.as_file().sync_data().map(|()| copy)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
