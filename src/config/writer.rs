//! Replaces a file only while it is what it was, since agents write their own settings at any moment.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::slot::Blob;
use crate::agents::config as agents;
use crate::error::{Context, Error, Result};
use crate::files::{self, Access, Draft};

/// An agent's own lock on its file.
pub struct Guard(PathBuf);

impl Guard {
    /// Agents take a lock of this age for abandoned.
    const STALE: Duration = Duration::from_secs(10);

    pub fn take(file: &Path) -> Result<Option<Self>> {
        let Some(folder) = agents::lock_folder(file) else { return Ok(None) };
        let start = Instant::now();
        while start.elapsed() < Self::STALE * 2 {
            match fs::create_dir(&folder) {
                Ok(()) => return Ok(Some(Self(folder))),
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Ok(None),
                Err(_) => {}
            }
            let age =
                fs::metadata(&folder).and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > Self::STALE) {
                let _ = fs::remove_dir(&folder);
            }
            thread::sleep(Duration::from_millis(1));
        }
        Err(Error::new("its agent keeps it locked").hint("run the command again"))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

/// Turns `before` into `after`, and returns the folders that it made; `None` if the file is no longer `before`.
///
/// A new file's mode obeys the umask, unless it is to be `exact`.
pub fn swap(
    path: &Path,
    before: Option<&Blob>,
    after: Option<&Blob>,
    exact: bool,
) -> Result<Option<Vec<PathBuf>>> {
    let (mut made, is_unchanged) = (Vec::new(), || Blob::read(path).map(|now| now.as_ref() == before));
    let Some(after) = after else {
        return if is_unchanged()? { files::remove(path).map(|_| Some(made)) } else { Ok(None) };
    };
    if let (None, Some(folder)) = (before, path.parent()) {
        make_folder(folder, &mut made).at(path)?;
    }
    let sets_mode = exact || before.is_some();
    let access = match after.mode {
        _ if !sets_mode && after.is_executable() => Access::Executable,
        mode if sets_mode || mode & 0o044 == 0 => Access::Private,
        _ => Access::Shared,
    };
    let mut draft = Draft::beside(path, access)?;
    draft.write_all(&after.bytes).at(path)?;
    #[cfg(unix)]
    if sets_mode {
        draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(after.mode)).at(path)?;
    }
    if before.is_none() {
        return match draft.create() {
            Err(_) if path.exists() => Ok(None),
            created => created.map(|()| Some(made)),
        };
    }
    draft.as_file().sync_data().at(path)?;
    if is_unchanged()? { draft.replace().map(|()| Some(made)) } else { Ok(None) }
}

fn make_folder(folder: &Path, made: &mut Vec<PathBuf>) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), |parent| make_folder(parent, made))?;
    match fs::create_dir(folder) {
        Ok(()) => made.push(folder.to_owned()),
        Err(_) if folder.is_dir() => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Removes the empty folders above a removed file: those that were `made` for it, and a skill's own.
pub fn prune(removed: &Path, root: &Path, made: &mut BTreeSet<PathBuf>) {
    for folder in removed.ancestors().skip(1) {
        let below_root = folder.strip_prefix(root).unwrap_or(Path::new(""));
        let is_skills = below_root.ancestors().skip(1).any(|above| above.ends_with("skills"));
        if !(is_skills || made.contains(folder)) || fs::remove_dir(folder).is_err() {
            return;
        }
        made.remove(folder);
    }
}
