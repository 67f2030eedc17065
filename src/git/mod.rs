//! The only user of git2. It hands out owned values, and turns "not found" into `None`.

mod blame;
mod branch;
mod commit;
mod compare;
mod known;
mod layout;
mod notes;
mod objects;
mod renames;
mod shared;
mod snapshot;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use git2::{ErrorCode, Repository, RepositoryOpenFlags};
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
pub use blame::Blamed;
pub use objects::{ObjectId, TreeEntry};
pub use renames::Name;
pub use shared::SharedRepo;
pub use snapshot::snapshot;

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::new(error.message())
    }
}

fn optional<T>(result: Result<T, git2::Error>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => Ok(None),
        other => Ok(Some(other?)),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Person {
    pub name: String,
    pub email: String,
}

/// One work tree of a repository.
pub struct Repo {
    inner: Repository,
    root: PathBuf,
}

impl Repo {
    /// The work tree that holds `folder`, if there is one. Like git, it obeys `GIT_DIR` and its kin.
    pub fn discover(folder: &Path) -> Result<Option<Self>> {
        accept_partial_clones();
        let opened = Repository::open_ext(folder, RepositoryOpenFlags::FROM_ENV, &[] as &[&Path]);
        let Some(inner) = optional(opened).at(folder)? else { return Ok(None) };
        let root = inner.workdir().map(|root| root.components().collect());
        Ok(root.map(|root| Self { inner, root }))
    }

    pub fn require(folder: &Path) -> Result<Self> {
        Self::discover(folder)?.ok_or_else(|| {
            Error::new("not inside a git work tree")
                .at(folder)
                .hint("change to your project, or run `git init`")
        })
    }

    /// The top of the work tree, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The git directory that all work trees of the clone share.
    pub fn common_dir(&self) -> &Path {
        self.inner.commondir()
    }

    /// The clone's private state. Deleting it must lose nothing and duplicate nothing.
    pub fn cache_dir(&self) -> PathBuf {
        self.common_dir().join("ridealong")
    }

    /// Every value of a git setting, in the order that git reads them.
    pub fn config_values(&self, name: &str) -> Result<Vec<String>> {
        let mut values = Vec::new();
        self.inner.config()?.multivar(name, None)?.for_each(|entry| {
            if entry.has_value() {
                values.push(String::from_utf8_lossy(entry.value_bytes()).into_owned());
            }
        })?;
        Ok(values)
    }

    pub fn config(&self, name: &str) -> Result<Option<String>> {
        Ok(self.config_values(name)?.pop())
    }

    /// Whether an ignore rule covers `path`, which is relative to the root.
    pub fn is_ignored(&self, path: &Path) -> Result<bool> {
        Ok(self.inner.is_path_ignored(path)?)
    }

    /// Runs the `git` program, for what needs the person's credentials, signing or hooks.
    pub fn run_git(&self, args: &[&str]) -> Result<Vec<u8>> {
        run_git(&self.root, args)
    }
}

/// Clones into the empty folder `into`.
pub fn clone(url: &str, into: &Path, from: &Path) -> Result<()> {
    run_git(from, &["clone", "--quiet", "--", url, &into.to_string_lossy()]).map(drop)
}

fn run_git(folder: &Path, args: &[&str]) -> Result<Vec<u8>> {
    run(Command::new("git").current_dir(folder), args)
}

fn run(git: &mut Command, args: &[&str]) -> Result<Vec<u8>> {
    log::debug!("running `git {}`", args[0]);
    let output = git.args(args).stdin(Stdio::null()).output();
    let output = output.at("git").hint("install git, and put it on PATH")?;
    if !output.status.success() {
        let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        return Err(Error::new(format!(
            "`git {}` failed: {}",
            args[0],
            String::from_utf8_lossy(said).trim()
        )));
    }
    Ok(output.stdout)
}

/// libgit2 refuses the older way of marking a partial clone, although it reads one well.
#[expect(unsafe_code, reason = "git2 offers no safe way to set this")]
fn accept_partial_clones() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: the list is read only while a repository is opened, and every opening waits for this call.
    ONCE.call_once(|| drop(unsafe { git2::opts::set_extensions(&["partialclone"]) }));
}
