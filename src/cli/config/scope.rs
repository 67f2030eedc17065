//! Choosing the scope. Inside a project it is never guessed.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::Context;
use crate::config::Scope;
use crate::error::{Error, Result};

const TRIES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Level {
    User,
    Project,
}

#[derive(clap::Args)]
pub struct Flags {
    /// The user's tree, or that of the nearest project from here upward
    #[arg(long, global = true, ignore_case = true)]
    scope: Option<Level>,
    /// The project at this path; implies `--scope project`
    #[arg(long, global = true, value_name = "PATH")]
    project: Option<PathBuf>,
    /// Fail rather than ask
    #[arg(long, global = true)]
    pub no_input: bool,
}

impl Context<'_> {
    /// The scope to work in, which has a tree.
    pub fn scope(&self) -> Result<Scope> {
        if let Some(stated) = self.stated_scope()? {
            return stated.require();
        }
        match Scope::around(self.machine, &self.machine.cwd)? {
            Some(project) => self.ask(project)?,
            None => Scope::user(self.machine),
        }
        .require()
    }

    /// For commands that agentsync has at user scope only, whose command lines name no scope.
    pub fn stated_or_users(&self) -> Result<Scope> {
        self.stated_scope()?.unwrap_or_else(|| Scope::user(self.machine)).require()
    }

    /// The scope that the flags name, if they name one.
    pub fn stated_scope(&self) -> Result<Option<Scope>> {
        let is_bare_project = self.flags.project.is_none() && self.flags.scope == Some(Level::Project);
        match is_bare_project.then(|| Scope::around(self.machine, &self.machine.cwd)).transpose()? {
            Some(Some(nearest)) => Ok(Some(nearest)),
            Some(None) => Err(Error::new("there is no `.agentsync/` folder here or above")
                .at(&self.machine.cwd)
                .hint("run `ridealong config init --scope project` in the project's root")),
            None => self.scope_at(&self.machine.cwd),
        }
    }

    /// The same without a walk: `--scope project` alone means `folder`.
    pub fn scope_at(&self, folder: &Path) -> Result<Option<Scope>> {
        match (self.flags.scope, &self.flags.project) {
            (Some(Level::User), Some(_)) => {
                Err(Error::new("--project conflicts with --scope user").hint("drop one of them"))
            }
            (_, Some(root)) => Scope::project(self.machine, root).map(Some),
            (Some(Level::Project), None) => Scope::project(self.machine, folder).map(Some),
            (Some(Level::User), None) => Ok(Some(Scope::user(self.machine))),
            (None, None) => Ok(None),
        }
    }

    fn ask(&self, project: Scope) -> Result<Scope> {
        let user = Scope::user(self.machine);
        if !self.flags.no_input && io::stdin().is_terminal() {
            self.ui.note(format!(
                "Which scope?\n  1) project  {}\n  2) user     {}",
                project.tree.display(),
                user.tree.display()
            ));
            for answer in io::stdin().lines().take(TRIES) {
                match answer?.trim().to_lowercase().as_str() {
                    "1" | "p" | "project" => return Ok(project),
                    "2" | "u" | "user" => return Ok(user),
                    _ => self.ui.note("Type 1 or 2."),
                }
            }
        }
        Err(Error::new("this project has a source tree, and no scope was given")
            .at(project.root)
            .hint("add `--scope project` or `--scope user`"))
    }
}
