//! The one vault that a scope's `secret` commands read and write.

use std::path::PathBuf;

use crate::agents::config::Level;
use crate::config::Scope;
use crate::config::source::edit::Edit;
use crate::config::source::{MANIFEST, Walk, scaffold};
use crate::error::{Context, Error, Result};
use crate::machine::Machine;
use crate::vault::{AgeFile, Backend, Contents, Settings, identity};

/// Outside the user's tree, which is often a repository.
const DEFAULT_IDENTITY: &str = "~/.config/agentsync/age.key";

pub struct Own<'a> {
    machine: &'a Machine,
    scope: &'a Scope,
    pub settings: Settings,
    pub file: AgeFile,
}

impl<'a> Own<'a> {
    pub fn of(machine: &'a Machine, scope: &'a Scope) -> Result<Self> {
        let own = Self::as_it_is(machine, scope)?;
        if own.settings == Settings::default() {
            let error = Error::new("no vault is set up").at(scope.tree.join(MANIFEST));
            return Err(error.hint(format!("run {}", scope.command("secret init"))));
        }
        Ok(own)
    }

    fn as_it_is(machine: &'a Machine, scope: &'a Scope) -> Result<Self> {
        let settings = Settings::read(&scope.tree)?;
        if settings.backend == Backend::Env {
            return Err(Error::new("the `env` backend keeps no vault")
                .at(scope.tree.join(MANIFEST))
                .hint("set the variable instead, or choose `backend = \"age\"`"));
        }
        let file = settings.file_in(machine, &scope.tree, &Settings::read(&scope.user_tree)?);
        // Or else a repository could have the user's vault encrypted to its own recipients.
        let nearest = file.path.ancestors().find_map(|known| Some((known.canonicalize().ok()?, known)));
        let stays = nearest.is_some_and(|(real, known)| {
            real.starts_with(&scope.tree)
                && file.path.strip_prefix(known).is_ok_and(|rest| rest.iter().all(|part| part != ".."))
        });
        if scope.level == Level::Project && !stays {
            return Err(Error::new(format!("a project's vault must lie in {}", scope.tree.display()))
                .at(file.path)
                .hint("correct `file` under [secrets], or use `--scope user`"));
        }
        Ok(Self { machine, scope, settings, file })
    }

    pub fn open(&self) -> Result<Contents> {
        self.file.open(self.machine)
    }

    /// Whether people have been added or taken off since it was encrypted, and this person can mend that.
    pub fn is_due_for_rekey(&self) -> bool {
        self.file.reader_count().is_some_and(|count| count != self.settings.recipients().count())
            && self.open().is_ok()
    }

    /// Encrypts what `change` makes of the plain text, to today's recipients.
    pub fn change(&self, dry_run: bool, change: impl FnOnce(&str) -> Result<Contents>) -> Result<()> {
        let _lock = (!dry_run).then(|| self.scope.lock()).transpose()?;
        let text = self.file.text(self.machine)?;
        let readers =
            self.file.readers(self.machine, self.settings.recipients()).at(self.scope.tree.join(MANIFEST))?;
        let contents = change(&text).at(&self.file.path)?;
        if dry_run { Ok(()) } else { self.file.save(&contents, &readers) }
    }
}

pub struct SetUp {
    pub identity: PathBuf,
    pub recipient: String,
    /// The vault was written for others, one of whom has to encrypt it again.
    pub needs_rekey: bool,
}

/// Gives the person an identity if they have none, and makes it a recipient of the scope's vault.
pub fn set_up(machine: &Machine, scope: &Scope) -> Result<SetUp> {
    let user = Scope::user(machine);
    let is_users = scope.level == Level::User;
    Walk::new(&scope.tree).confine(&scope.tree.join(MANIFEST))?;
    let mut users = Settings::read(&user.tree)?;
    let is_unnamed = users.identity_file.is_empty();
    if is_unnamed {
        users.identity_file = DEFAULT_IDENTITY.into();
    }
    Own::as_it_is(machine, scope)?;
    // A repository does not choose where a private key is written.
    let identity = users.file_in(machine, &user.tree, &users).identity.unwrap_or_default();
    let recipient = identity::ensure(machine, &identity)?;
    if !user.exists() {
        scaffold::begin(&user)?;
    }
    if is_unnamed {
        let name = DEFAULT_IDENTITY.into();
        Edit::of(user.tree.join(MANIFEST), |it| it.set(&["secrets", "identity_file"], &name))?.save()?;
    }
    enrol(scope, &recipient)?;
    if !is_users && users.backend == Backend::Unset && users.recipients().next().is_none() {
        enrol(&user, &recipient)?;
    }
    let needs_rekey = Own::of(machine, scope)?.file.text(machine).is_err();
    Ok(SetUp { identity, recipient, needs_rekey })
}

fn enrol(scope: &Scope, recipient: &str) -> Result<()> {
    let settings = Settings::read(&scope.tree)?;
    let edit = Edit::of(scope.tree.join(MANIFEST), |document| {
        document.set(&["secrets", "backend"], &"age".into())?;
        match settings.recipients().next() {
            _ if settings.recipients().any(|known| known == recipient) => Ok(()),
            None if scope.level == Level::User => document.set(&["secrets", "recipient"], &recipient.into()),
            _ => document.push(&["secrets", "recipients"], &recipient.into()),
        }
    });
    edit?.save()
}
