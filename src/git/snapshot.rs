//! The files of one commit of another repository, fetched by the `git` program with the person's credentials.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::run;
use crate::error::{Context, Result};
use crate::files::{self, Access};

/// Set by a git hook or alias, these would point the work at the person's own repository.
const LOCATORS: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// Fills the empty folder `into` with `revision`, or the default branch, and returns the commit.
pub fn snapshot(url: &str, revision: Option<&str>, into: &Path) -> Result<String> {
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        run(LOCATORS.iter().fold(git.current_dir(into), Command::env_remove), args)
    };
    git(&["init", "--quiet", "--template="])?;
    // The same commit must give the same bytes on every machine.
    files::write(
        &into.join(".git/info/attributes"),
        b"* -text -ident -filter -working-tree-encoding\n",
        Access::Shared,
    )?;
    git(&["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, revision.unwrap_or("HEAD")])?;
    // Unlike a checkout, this runs none of the person's hooks.
    git(&["read-tree", "--reset", "-u", "FETCH_HEAD"])?;
    let commit = git(&["rev-parse", "FETCH_HEAD^{commit}"])?;
    fs::remove_dir_all(into.join(".git")).at(into)?;
    Ok(String::from_utf8_lossy(&commit).trim().to_owned())
}
