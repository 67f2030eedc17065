//! Where drafts lie: out of git's sight, and not for long once their process has been killed.
//!
//! A draft is locked while its process lives, so one that can be locked is abandoned.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::NamedTempFile;

use super::{Access, optional};

const PREFIX: &str = ".ridealong-";
const SUFFIX: &str = ".tmp";
const SHELTER: &str = ".ridealong-drafts";

/// For each folder that this process has looked at, the git directory of the work tree that it lies in.
static GIT_DIRS: Mutex<BTreeMap<PathBuf, Option<PathBuf>>> = Mutex::new(BTreeMap::new());
static SWEPT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A draft for a file in `folder`. In a work tree it lies in the git directory, where `git add` never looks.
pub fn file_for(folder: &Path, access: Access) -> io::Result<NamedTempFile> {
    let git_dir = git_dir(folder, &mut GIT_DIRS.lock().unwrap_or_else(PoisonError::into_inner));
    // An agent's sandbox may leave the git directory read-only.
    git_dir.and_then(|git_dir| file_in(&git_dir, access).ok()).map_or_else(|| file_near(folder, access), Ok)
}

/// A draft on the disk that `folder` is on. In a work tree, a private one lies in a folder that ignores itself.
pub fn file_near(folder: &Path, access: Access) -> io::Result<NamedTempFile> {
    if access != Access::Private || !folder.ancestors().any(|outer| outer.join(".git").exists()) {
        return file_in(folder, access);
    }
    let shelter = folder.join(SHELTER);
    fs::create_dir_all(&shelter)?;
    super::refuse_links(folder, Path::new(SHELTER).join(".gitignore"))
        .map_err(|error| io::Error::other(error.cause))?;
    fs::write(shelter.join(".gitignore"), "*\n")?;
    file_in(&shelter, access)
}

fn file_in(folder: &Path, access: Access) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).suffix(SUFFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(match access {
        Access::Shared => 0o666,
        Access::Private => 0o600,
        Access::Executable => 0o777,
    }));
    sweep_once(folder);
    loop {
        let Some(draft) = optional(builder.tempfile_in(folder))? else {
            fs::create_dir_all(folder)?;
            continue;
        };
        // Another process may sweep it up before it is locked. Where nothing can be locked, nothing is swept.
        if draft.as_file().lock().is_err() || draft.path().exists() {
            return Ok(draft);
        }
    }
}

fn sweep_once(folder: &Path) {
    let mut swept = SWEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let Err(place) = swept.binary_search_by(|other| other.as_os_str().cmp(folder.as_os_str())) else {
        return;
    };
    swept.insert(place, folder.to_owned());
    drop(swept);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(draft) = File::open(entry.path())
            && draft.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn git_dir(folder: &Path, known: &mut BTreeMap<PathBuf, Option<PathBuf>>) -> Option<PathBuf> {
    if let Some(found) = known.get(folder) {
        return found.clone();
    }
    let marker = folder.join(".git");
    let found = match fs::metadata(&marker) {
        Err(_) => folder.parent().and_then(|parent| git_dir(parent, known)),
        // Its owner could exchange a draft for another file.
        #[cfg(unix)]
        Ok(found) if std::os::unix::fs::MetadataExt::uid(&found) != rustix::process::geteuid().as_raw() => {
            None
        }
        Ok(found) if found.is_dir() => Some(marker),
        Ok(_) => super::read_text(&marker)
            .ok()
            .flatten()
            .and_then(|link| Some(folder.join(link.strip_prefix("gitdir:")?.trim())))
            .filter(|git_dir| git_dir.is_dir()),
    };
    known.insert(folder.to_owned(), found.clone());
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_draft_is_ignored_where_the_git_directory_is_out_of_reach() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join(".git"), "gitdir: elsewhere").unwrap();
        let draft = file_for(root.path(), Access::Private).unwrap();
        assert_eq!(fs::read_to_string(draft.path().with_file_name(".gitignore")).unwrap(), "*\n");
    }
}
