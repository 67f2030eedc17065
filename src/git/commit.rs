//! Staging and committing for the person. The `git` program does it, so that their filters, signing and hooks apply.

use super::Repo;
use crate::error::Result;

impl Repo {
    /// Stages what is new or changed under `folders`. A removal is left for the person to stage.
    pub fn stage_new_files(&self, folders: &[&str]) -> Result<()> {
        if folders.is_empty() {
            Ok(())
        } else {
            self.run_git(&[&["add", "--sparse", "--ignore-removal", "--"], folders].concat()).map(drop)
        }
    }

    /// Commits `folders` alone, leaving whatever else is staged as it is. False if they had not changed.
    pub fn commit_only(&self, folders: &[&str], message: &str) -> Result<bool> {
        let run = |args: &[&str]| self.run_git(&[args, &["--"], folders].concat());
        if folders.is_empty()
            || run(&["add", "--sparse", "--all"])
                .and_then(|_| run(&["diff", "--cached", "--name-only"]))?
                .is_empty()
        {
            return Ok(false);
        }
        run(&["commit", "--quiet", "--only", "--message", message]).map(|_| true)
    }
}
