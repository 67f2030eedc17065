//! A new source tree: empty, or cloned.

use std::fs;

use super::MANIFEST;
use crate::agents::config::Level;
use crate::config::scope::STATE;
use crate::config::{Kind, Scope};
use crate::error::{Context, Error, Result};
use crate::files::{self, Access};
use crate::git;
use crate::machine::Machine;

const TEMPLATE: &str = "\
# The agents that this tree is rendered for. `ridealong config agent list --all` shows the names.
[agents]
";

fn check_vacant(scope: &Scope) -> Result<()> {
    if files::list(&scope.tree)?.iter().all(|entry| entry.file_name() == STATE) {
        return Ok(());
    }
    Err(Error::new("it already contains files")
        .at(&scope.tree)
        .hint("use the tree as it is, or move it away"))
}

/// Refuses a tree that has files, unless a command that needed the user's has only begun it: that has no `[agents]`.
pub fn check(scope: &Scope, is_clone: bool) -> Result<()> {
    let manifest =
        files::read_text(&scope.tree.join(MANIFEST))?.and_then(|text| text.parse::<toml::Table>().ok());
    let is_begun = scope.level == Level::User && manifest.is_some_and(|it| !it.contains_key("agents"));
    if is_begun && !is_clone { Ok(()) } else { check_vacant(scope) }
}

pub fn create(scope: &Scope) -> Result<()> {
    check(scope, false)?;
    begin(scope)?;
    let manifest = scope.tree.join(MANIFEST);
    let begun = files::read_verbatim(&manifest)?.map(|text| text + "\n").unwrap_or_default();
    files::write(&manifest, (begun + TEMPLATE).as_bytes(), Access::Shared)
}

/// All but the manifest.
pub fn begin(scope: &Scope) -> Result<()> {
    let users = (scope.level == Level::User).then_some("marketplaces");
    for name in Kind::ALL.map(Kind::folder).into_iter().chain(["memory/fragments", "plugins"]).chain(users) {
        fs::create_dir_all(scope.tree.join(name)).at(scope.tree.join(name))?;
    }
    let mut private = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
    private.recursive(true).create(scope.tree.join("secrets")).at(&scope.tree)?;
    if scope.level == Level::User && !scope.tree.join(".gitignore").exists() {
        private.create(scope.tree.join(STATE)).at(&scope.tree)?;
        files::write(&scope.tree.join(".gitignore"), format!("/{STATE}/\n").as_bytes(), Access::Shared)?;
    }
    Ok(())
}

/// Clones beside the state, which projects may have put there already, and then moves in.
pub fn clone(machine: &Machine, scope: &Scope, url: &str) -> Result<()> {
    check_vacant(scope)?;
    super::check_url(machine, url)?;
    let state = scope.tree.join(STATE);
    let scratch = fs::create_dir_all(&state).and_then(|()| tempfile::tempdir_in(&state)).at(&state)?;
    git::clone(url, scratch.path(), &machine.cwd).hint("check the URL and your access to it")?;
    for entry in files::list(scratch.path())?.iter().filter(|entry| entry.file_name() != STATE) {
        fs::rename(entry.path(), scope.tree.join(entry.file_name())).at(entry.path())?;
    }
    Ok(())
}
