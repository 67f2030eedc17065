//! Which source tree is meant, and where its output and its state go.

use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use crate::agents::config::{self as agents, Level};
use crate::error::{Context, Error, Result};
use crate::files::{self, Access, Lock};
use crate::machine::Machine;
pub(super) use crate::vault::tree::STATE;
use crate::vault::tree::{self, FOLDER};

const RETIRED_MARKER: &str = ".agentsync.toml";

#[derive(Clone, Debug)]
pub struct Scope {
    pub level: Level,
    /// The home folder or the project root, with links resolved.
    pub root: PathBuf,
    pub tree: PathBuf,
    pub user_tree: PathBuf,
    pub(super) home: PathBuf,
    /// The agents' folders that a variable can move: the usual place, and today's.
    homes: Vec<(&'static str, PathBuf)>,
    patience: Duration,
}

impl Scope {
    pub fn user(machine: &Machine) -> Self {
        let redirected = machine.var(tree::HOME_VARIABLE);
        let (root, tree) = (real(&tree::home(machine)), real(&tree::users(machine)));
        let homes = agents::movable(machine).map(|(usual, moved)| {
            (usual, real(&moved.filter(|_| redirected.is_none()).unwrap_or_else(|| root.join(usual))))
        });
        let wait = machine.var("AGENTSYNC_LOCK_TIMEOUT_MS").and_then(|millis| millis.parse().ok());
        let patience = Duration::from_millis(wait.unwrap_or(30_000));
        Self {
            level: Level::User,
            homes: homes.collect(),
            home: root.clone(),
            root,
            user_tree: tree.clone(),
            tree,
            patience,
        }
    }

    /// The project at `root`, whether or not it has a tree yet.
    pub fn project(machine: &Machine, root: &Path) -> Result<Self> {
        let root = machine.cwd.join(root).canonicalize().at(root).hint("name a folder that exists")?;
        let (user, tree) = (Self::user(machine), real(&root.join(FOLDER)));
        if user.is_users(machine, &tree) {
            return Err(Error::new("this is the user's tree, not a project's")
                .at(tree)
                .hint("use `--scope user`"));
        }
        if root.to_str().is_none() {
            return Err(Error::new("its path is not UTF-8").at(root).hint("rename the folder"));
        }
        if !tree.starts_with(&root) || tree == root || tree.starts_with(root.join(".git")) {
            let error = Error::new("a link that leaves the project").at(root.join(FOLDER));
            return Err(error.hint("replace the link with a folder"));
        }
        Ok(Self { level: Level::Project, root, tree, homes: Vec::new(), ..user })
    }

    /// The project at `root`, if it has a tree. A home folder that is a repository has only the user's.
    pub fn at(machine: &Machine, root: &Path) -> Result<Option<Self>> {
        let tree = root.join(FOLDER);
        if !tree.is_dir() {
            return refuse_marker(root).map(|()| None);
        }
        let is_users = Self::user(machine).is_users(machine, &real(&tree));
        (!is_users).then(|| Self::project(machine, root)).transpose()
    }

    /// The nearest project that has a tree, from `folder` upward.
    pub fn around(machine: &Machine, folder: &Path) -> Result<Option<Self>> {
        folder.ancestors().find_map(|root| Self::at(machine, root).transpose()).transpose()
    }

    fn is_users(&self, machine: &Machine, tree: &Path) -> bool {
        tree == self.user_tree
            || [&self.root, &machine.home].iter().any(|home| tree == real(&home.join(FOLDER)))
    }

    /// The state of projects lives in the user's tree, and does not make it exist.
    pub fn exists(&self) -> bool {
        match self.level {
            Level::Project => self.tree.is_dir(),
            Level::User => {
                files::list(&self.tree).is_ok_and(|all| all.iter().any(|it| it.file_name() != STATE))
            }
        }
    }

    pub fn require(self) -> Result<Self> {
        if self.exists() {
            return Ok(self);
        }
        if self.level == Level::Project {
            refuse_marker(&self.root)?;
        }
        let init = match self.level {
            Level::User => "run `ridealong config init`",
            Level::Project => "run `ridealong config init --scope project` in the project's root",
        };
        Err(Error::new("there is no source tree").at(&self.tree).hint(init))
    }

    pub fn name(&self) -> &'static str {
        self.level.name()
    }

    /// A command line for this scope, quoted for a hint.
    pub fn command(&self, words: &str) -> String {
        format!("`ridealong config {words} --scope {}`", self.name())
    }

    /// Where a path from the table of agents lies on this machine.
    pub(super) fn locate(&self, place: &str) -> PathBuf {
        let moved = self.homes.iter().find_map(|(usual, now)| {
            Some(now.join(Path::new(place).strip_prefix(usual).ok()?).components().collect())
        });
        moved.unwrap_or_else(|| self.root.join(place))
    }

    pub(super) fn homes(&self) -> impl Iterator<Item = &PathBuf> {
        self.homes.iter().map(|(_, now)| now)
    }

    /// A path as a person would type it.
    pub fn show(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.root), self.level) {
            (Ok(below), Level::Project) => below.display().to_string(),
            (Ok(below), Level::User) => Path::new("~").join(below).display().to_string(),
            (Err(_), _) => path.display().to_string(),
        }
    }

    pub(super) fn state(&self) -> PathBuf {
        self.states().join(state_name(self.level, &self.root))
    }

    pub(super) fn states(&self) -> PathBuf {
        self.user_tree.join(STATE).join("ridealong")
    }

    /// The user's scope, for what does not depend on where agents' folders have been moved.
    pub(super) fn as_user(&self) -> Self {
        Self { level: Level::User, root: self.home.clone(), tree: self.user_tree.clone(), ..self.clone() }
    }

    pub(super) fn waiting_at_most(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub(super) fn lock(&self) -> Result<Lock> {
        // Checkpoints hold whatever people had in their files, and the user's tree is often a repository.
        let ignore = self.states().join(".gitignore");
        if !ignore.exists() {
            files::write(&ignore, b"*\n", Access::Shared)?;
        }
        Lock::acquire(&self.state().join("lock"), self.patience)
    }
}

pub(super) fn state_name(level: Level, root: &Path) -> String {
    format!("{}-{:016x}", level.name(), xxh3_64(root.as_os_str().as_encoded_bytes()))
}

/// `path` with the links resolved in as much of it as exists.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    })
}

fn refuse_marker(root: &Path) -> Result<()> {
    let marker = root.join(RETIRED_MARKER);
    if !marker.is_file() {
        return Ok(());
    }
    Err(Error::new("this marker file is retired: a project's config is now a `.agentsync/` folder").at(marker).hint(
        "run `ridealong config init --scope project` there, move the marker's settings into the new tree, and delete it",
    ))
}
