//! The repository that a command runs in.

use crate::chat::Workspace;
use crate::consent::Consent;
use crate::error::Result;
use crate::git::Repo;
use crate::machine::Machine;

pub struct Project<'a> {
    pub machine: &'a Machine,
    pub repo: Repo,
    pub consent: Option<Consent>,
}

impl<'a> Project<'a> {
    pub fn open(machine: &'a Machine) -> Result<Self> {
        let repo = Repo::require(&machine.cwd)?;
        Ok(Self { machine, consent: Consent::load(&repo)?, repo })
    }

    pub fn chats(&self) -> Result<Workspace<'_>> {
        Workspace::new(self.machine, &self.repo, self.consent.as_ref())
    }
}
