//! Turns a rendered call into the program that it stands for.

use std::path::Path;
use std::process::Command;

use super::{Grant, Grants};
use crate::agents::config::Level;
use crate::agents::config::variables::{self, Reference, SECRET, SOURCE, Syntax};
use crate::config::{FOLDER, Kind, source};
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::vault::{Store, Vault};

/// The program that a rendered call stands for, ready to run, and its name with no secret in it.
pub fn command(machine: &Machine, level: Level, name: &str, digest: &str) -> Result<(Command, String)> {
    let apply =
        format!("run `ridealong config apply --scope {}`, which shows what it would start", level.name());
    let roots = machine.cwd.ancestors().filter(|root| root.join(FOLDER).is_dir());
    // A work tree inside another one has approvals of its own.
    let mut roots: Vec<_> = match level {
        Level::User => vec![Path::new("")],
        Level::Project => roots.collect(),
    };
    roots.truncate(
        roots.iter().position(|root| root.join(".git").exists()).map_or(roots.len(), |top| top + 1),
    );
    for root in roots {
        let Grants(grants) = Grants::load(&Grants::path(machine, level, root))?;
        match grants.iter().find(|grant| grant.digest == digest) {
            Some(grant) if grant.stands() => {
                return Ok((grant.command(machine, root)?, grant.definition.words[0].clone()));
            }
            Some(grant) => {
                let error = Error::new(format!("{} has changed since you applied it", grant.origin));
                return Err(Error { file: grant.file.clone(), ..error.hint(apply) });
            }
            None => {}
        }
    }
    Err(Error::new(format!("you have not applied this definition of {name} here")).hint(apply))
}

impl Grant {
    fn command(&self, machine: &Machine, root: &Path) -> Result<Command> {
        let vault = Vault::new(machine, &self.stores);
        // Some agents pass a reference to an unset variable on as it is.
        let variable = |name: &str| {
            let is_unexpanded =
                |value: &str| [Syntax::Dollar, SOURCE].iter().any(|it| it.whole(value) == Some(name));
            machine.vars.get(name).filter(|value| !is_unexpanded(value))
        };
        let resolve = |text: &String| {
            variables::expand(text, |reference| match reference {
                Reference::Secret(key) if self.stores == [Store::Env] && variable(key).is_none() => {
                    Err(unset(key))
                }
                Reference::Secret(key) => vault.get(key).map(|value| Some(value.to_owned())),
                Reference::Variable(name) => variable(name).cloned().map(Some).ok_or_else(|| unset(name)),
                // A hook's script is for the shell to expand.
                Reference::Plain { .. } if self.origin.kind == Kind::Hook => Ok(None),
                Reference::Plain { name, .. } if self.is_the_programs(name, text) => Ok(None),
                Reference::Plain { name, default } => {
                    Ok(variable(name).filter(|it| !it.is_empty()).cloned().or(default.map(Into::into)))
                }
            })
        };
        let words = self.definition.words.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let (program, arguments) = words.split_first().ok_or_else(|| Error::new("it has no command"))?;
        // Only a search finds `npx.cmd`.
        let found = cfg!(windows).then(|| machine.which(program)).flatten();
        let mut command = Command::new(found.unwrap_or_else(|| program.into()));
        command.args(arguments);
        // A project writes paths from its root, and an agent may have been started in a subfolder.
        let is_roots = |word: &String| {
            word.contains('/') && !machine.cwd.join(word).exists() && root.join(word).exists()
        };
        if words.iter().any(is_roots) {
            command.current_dir(root);
        }
        for (name, value) in &self.definition.env {
            command.env(name, resolve(value)?);
        }
        Ok(command)
    }

    /// Whether `${name}` in `text` means a variable that the definition itself gives the program.
    fn is_the_programs(&self, name: &str, text: &String) -> bool {
        self.definition.env.get(name).is_some_and(|value| SECRET.occurs_in(value))
            && self.definition.words.contains(text)
    }

    /// Whether the source still says what was applied.
    fn stands(&self) -> bool {
        self.file
            .as_ref()
            .is_none_or(|file| source::definitions(self.origin.kind, file).contains(&self.definition))
    }
}

fn unset(name: &str) -> Error {
    Error::new(format!("{name} is not set")).hint("set it where the agent starts")
}
