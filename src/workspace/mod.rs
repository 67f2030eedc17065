//! One work tree, and the person at it: what the jobs that publish from an agent's storage have in common.

pub mod catalog;
pub mod env_files;
pub mod kept_out;
pub mod screen;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::agents::{self, Agent};
use crate::consent::{Consent, Job};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::git::{Person, Repo, SharedRepo};
use crate::machine::Machine;
use crate::store::Folder;

/// The folders of the stores, at the root of the work tree.
pub const CHAT_STORE: &str = ".chat-sync";
pub const PLAN_STORE: &str = ".plan-sync";

/// Further names and addresses of the person, in git's settings.
const ALIASES: &str = "ridealong.me";

pub struct Workspace<'a> {
    pub machine: &'a Machine,
    pub repo: SharedRepo,
    consent: Option<&'a Consent>,
    /// How long to wait for another ridealong in this clone.
    patience: Duration,
    /// The clone's present work trees, then those that it once had.
    roots: Vec<PathBuf>,
    present_roots: usize,
    me: OnceLock<Result<Me>>,
}

#[derive(Clone, Debug, Hash)]
pub struct Me {
    pub person: Person,
    names: Vec<String>,
}

impl Me {
    pub fn wrote(&self, author: &Person) -> bool {
        [&author.email, &author.name].iter().any(|name| self.names.contains(&name.to_lowercase()))
    }
}

impl<'a> Workspace<'a> {
    pub fn new(machine: &'a Machine, repo: &Repo, consent: Option<&'a Consent>) -> Result<Self> {
        let mut roots = repo.worktree_roots()?;
        let present_roots = roots.len();
        let past: Vec<PathBuf> = consent
            .iter()
            .flat_map(|consent| &consent.worktrees)
            .filter(|root| !roots.contains(root))
            .cloned()
            .collect();
        roots.extend(past);
        let (patience, me) = (Duration::from_secs(120), OnceLock::new());
        Ok(Self { machine, repo: SharedRepo::new(repo), consent, patience, roots, present_roots, me })
    }

    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn root(&self) -> &Path {
        self.repo.root()
    }

    /// Nothing is exported without it.
    pub fn consent(&self) -> Result<&'a Consent> {
        match self.consent {
            Some(consent) if consent.allows(Job::Chat) => Ok(consent),
            Some(_) => Err(Error::new("chats are turned off in this clone")
                .hint("run `ridealong uninstall`, then `ridealong install`")),
            None => Err(Consent::missing()),
        }
    }

    /// The agents whose chats the person has agreed to publish.
    pub fn chosen_agents(&self) -> Vec<&'static Agent> {
        self.consent()
            .iter()
            .flat_map(|consent| &consent.agents)
            .filter_map(|name| agents::named(name))
            .collect()
    }

    pub fn folder(&self, agent: &Agent) -> Folder<'_> {
        let folder = Folder::new(&self.repo, format!("{CHAT_STORE}/{}", agent.name));
        let Some(reader) = agent.chats.sync_chat_reader() else { return folder };
        folder.with_foreign(Box::new(move |bytes| {
            let mut records = Vec::new();
            reader(bytes, &mut records).map(|()| records)
        }))
    }

    pub fn cache(&self, name: &str) -> PathBuf {
        self.repo.cache_dir().join("chat").join(name)
    }

    pub fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.cache("lock"), self.patience)
    }

    /// For a reader, which saves its caches only if it has the clone to itself.
    pub fn try_lock(&self) -> Option<Lock> {
        Lock::acquire(&self.cache("lock"), Duration::ZERO).ok()
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The work tree of this clone, present or removed, in which `folder` lies.
    pub fn root_of(&self, folder: &Path) -> Option<&Path> {
        let (index, root) = self
            .roots
            .iter()
            .enumerate()
            .filter(|(_, root)| folder.starts_with(root))
            .max_by_key(|(_, root)| root.as_os_str().len())?;
        // A submodule, a nested clone, or another repository where a work tree once was.
        let is_foreign =
            |inner: &Path| (inner != root || index >= self.present_roots) && inner.join(".git").exists();
        (!folder.ancestors().take_while(|inner| inner.starts_with(root)).any(is_foreign)).then_some(root)
    }

    /// As [`Workspace::root_of`], for a folder that an agent may have reached through a link.
    pub fn root_of_chat(&self, cwd: &Path) -> Option<&Path> {
        self.root_of(cwd).or_else(|| self.root_of(&cwd.canonicalize().ok()?))
    }

    pub fn me(&self) -> Result<&Me> {
        match self.me.get() {
            Some(me) => me.as_ref().map_err(Clone::clone),
            None => self.repo.with(|repo| self.me_in(repo)),
        }
    }

    /// For a caller that has the repository open already.
    pub fn me_in(&self, repo: &Repo) -> Result<&Me> {
        let read = || {
            let mut person = repo.user()?;
            for (part, variable) in
                [(&mut person.name, "GIT_AUTHOR_NAME"), (&mut person.email, "GIT_AUTHOR_EMAIL")]
            {
                if part.is_empty() {
                    self.machine.var(variable).unwrap_or_default().clone_into(part);
                }
            }
            let names =
                repo.config_values(ALIASES)?.into_iter().chain([person.email.clone(), person.name.clone()]);
            Ok(Me {
                names: names.filter(|name| !name.is_empty()).map(|name| name.to_lowercase()).collect(),
                person,
            })
        };
        self.me.get_or_init(read).as_ref().map_err(Clone::clone)
    }
}
