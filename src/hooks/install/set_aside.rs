//! Keeps a git hook that cannot take a line of shell, for the shim to run.
//!
//! It moves to a folder beside the hooks folder that has links to its old neighbours. So its name, its
//! depth and the files around it stay as it expects.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::git_hooks::ALL;
use crate::error::{Context, Error, Result};
use crate::files;

fn aside(folder: &Path) -> PathBuf {
    folder.with_file_name("hooks.ridealong")
}

pub fn kept(folder: &Path, hook: &str) -> Option<PathBuf> {
    Some(aside(folder).join(hook)).filter(|path| path.symlink_metadata().is_ok())
}

/// Gives `path` its second name. It stays in place until the shim replaces it, so git never misses it.
pub fn keep(folder: &Path, path: &Path, hook: &str) -> Result<()> {
    let aside = aside(folder);
    fs::create_dir_all(&aside).at(&aside)?;
    // Something has written over an earlier shim. What that shim ran is not lost.
    if let Some(earlier) = kept(folder, hook) {
        let is_same = files::read_bytes(&earlier).is_ok_and(|old| files::read_bytes(path) == Ok(old));
        let backup = earlier.with_extension(format!("{:08x}", fastrand::u32(..)));
        if is_same { fs::remove_file(&earlier) } else { fs::rename(&earlier, backup) }.at(&earlier)?;
    }
    fs::hard_link(path, aside.join(hook)).at(path)?;
    #[cfg(unix)]
    for name in files::list(folder)?.iter().map(fs::DirEntry::file_name) {
        let link = aside.join(&name);
        if !is_hook_name(&name) && link.symlink_metadata().is_err() {
            std::os::unix::fs::symlink(link_target(folder, &name), &link).at(&link)?;
        }
    }
    Ok(())
}

/// Removes the folder, or says what keeps it.
pub fn tidy(folder: &Path) -> Result<Option<Error>> {
    let aside = aside(folder);
    let entries = files::list(&aside)?;
    let (links, hooks): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| {
        fs::read_link(entry.path()).is_ok_and(|to| to == link_target(folder, &entry.file_name()))
    });
    if !hooks.is_empty() {
        let warning = Error::new("holds hooks from before ridealong whose places have since been taken");
        return Ok(Some(warning.at(aside).hint("move back what you still need, and delete the folder")));
    }
    links.iter().try_for_each(|link| files::remove(&link.path()).map(drop))?;
    files::optional(fs::remove_dir(&aside)).at(aside)?;
    Ok(None)
}

/// Whether `path` is at either end of a link to one of our hooks' names. Changing one would change both.
pub fn is_entangled(folder: &Path, path: &Path) -> Result<bool> {
    Ok(files::list(folder)?.iter().any(|entry| {
        let Ok(target) = fs::read_link(entry.path()).map(|target| folder.join(target)) else { return false };
        let is_beside =
            target.parent().is_some_and(|parent| parent.canonicalize().ok() == folder.canonicalize().ok());
        let name = target.file_name().filter(|name| is_beside && is_hook_name(name));
        name.is_some() && (entry.path() == path || name == path.file_name())
    }))
}

fn is_hook_name(name: &OsStr) -> bool {
    ALL.iter().any(|hook| name == *hook)
}

fn link_target(folder: &Path, name: &OsStr) -> PathBuf {
    Path::new("..").join(folder.file_name().unwrap_or_default()).join(name)
}
