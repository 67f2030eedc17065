//! The one seam for the writes of `install` and `uninstall`, so that a dry run takes the same path.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};
use crate::files::{self, Access};
use crate::git::Repo;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Update,
    Remove,
}

pub struct Change {
    pub action: Action,
    pub path: PathBuf,
    /// Whether git would pick the change up.
    pub to_commit: bool,
}

#[derive(Default)]
pub struct Report {
    pub changes: Vec<Change>,
    /// What is left for the person to do.
    pub warnings: Vec<Error>,
    pub errors: Vec<Error>,
}

pub struct Editor<'a> {
    pub repo: &'a Repo,
    pub dry_run: bool,
    pub force: bool,
    pub report: Report,
}

impl<'a> Editor<'a> {
    pub fn new(repo: &'a Repo, dry_run: bool, force: bool) -> Self {
        Self { repo, dry_run, force, report: Report::default() }
    }

    /// Runs a step whose failure does not end the run.
    pub fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = step(self) {
            super::add_new(&mut self.report.errors, [error]);
        }
    }

    /// Does nothing if the file holds `text` already.
    pub fn write(&mut self, path: &Path, text: &str, access: Access) -> Result<()> {
        let (existed, old) = (path.exists(), files::read_bytes(path).ok().flatten());
        if old.as_deref() == Some(text.as_bytes()) {
            return Ok(());
        }
        if !self.dry_run {
            files::write(path, text.as_bytes(), access)?;
        }
        self.note(if existed { Action::Update } else { Action::Create }, path);
        Ok(())
    }

    /// Removes a file and, outside the git directory, the folders that this leaves empty.
    pub fn delete(&mut self, path: &Path) -> Result<()> {
        if files::optional(fs::symlink_metadata(path)).at(path)?.is_none() {
            return Ok(());
        }
        if !self.dry_run {
            files::remove(path)?;
            let mut folders =
                path.ancestors().skip(1).take_while(|_| !path.starts_with(self.repo.common_dir()));
            folders
                .find(|folder| is_linked_from(self.repo.root(), folder) || fs::remove_dir(folder).is_err());
        }
        self.note(Action::Remove, path);
        Ok(())
    }

    /// Writes a file of our own. One that differs may be an edit or another version's, and stays.
    pub fn add_whole(&mut self, relative: &str, text: &str) -> Result<()> {
        files::refuse_links(self.repo.root(), relative)?;
        let path = self.repo.root().join(relative);
        match files::read_text(&path)? {
            Some(old) if old.lines().eq(text.lines()) => {}
            Some(_) if !self.force => self.keep_edited(&path, "`ridealong install --force` replaces it"),
            _ => self.write(&path, text, Access::Shared)?,
        }
        Ok(())
    }

    pub fn remove_whole(&mut self, relative: &str, text: &str) -> Result<()> {
        if files::refuse_links(self.repo.root(), relative).is_err() {
            return Ok(());
        }
        let path = self.repo.root().join(relative);
        match files::read_text(&path)? {
            Some(old) if old.lines().eq(text.lines()) => self.delete(&path)?,
            Some(_) => self.keep_edited(&path, "delete it if you do not need it"),
            None => {}
        }
        Ok(())
    }

    pub fn note(&mut self, action: Action, path: &Path) {
        if self.report.changes.iter().any(|change| change.path == path) {
            return;
        }
        let relative = path.strip_prefix(self.repo.root()).ok().filter(|path| !is_gits_own(path));
        let to_commit = relative.is_some_and(|path| {
            self.repo.is_committed(path)
                || action != Action::Remove && self.repo.is_ignored(path) == Ok(false)
        });
        self.report.changes.push(Change { action, path: path.to_owned(), to_commit });
    }

    fn keep_edited(&mut self, path: &Path, hint: &str) {
        let warning = Error::new("differs from ridealong's template, and was left as it is");
        super::add_new(&mut self.report.warnings, [warning.at(path).hint(hint)]);
    }
}

/// Where `relative` really is. Links are followed only while they stay among the work tree's files.
pub fn resolve(root: &Path, relative: impl AsRef<Path>) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for part in relative.as_ref() {
        path.push(part);
        if path.is_symlink() {
            let (real_root, target) =
                (root.canonicalize().at(root)?, path.canonicalize().unwrap_or_default());
            let Some(inside) = target.strip_prefix(real_root).ok().filter(|path| !is_gits_own(path)) else {
                let error =
                    Error::new("a link that leads out of the work tree or nowhere, which is not followed");
                return Err(error.at(path).hint("replace the link with a copy of its target"));
            };
            path = root.join(inside);
        }
    }
    Ok(path)
}

/// Whether an entry of `root`, such as an agent's folder, is a link to `folder`.
fn is_linked_from(root: &Path, folder: &Path) -> bool {
    let mut links =
        files::list(root).unwrap_or_default().into_iter().filter(|entry| entry.path().is_symlink());
    links.any(|link| resolve(root, link.file_name()).is_ok_and(|target| target == folder))
}

fn is_gits_own(relative: &Path) -> bool {
    relative.iter().any(|part| part.eq_ignore_ascii_case(".git"))
}
