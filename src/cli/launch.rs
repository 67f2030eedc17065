//! `ridealong launch SCOPE NAME DIGEST`, which rendered files call in place of what needs a secret.

use std::process::{Command, ExitCode};

use crate::agents::config::Level;
use crate::config::launch;
use crate::error::{Error, Result};
use crate::machine::Machine;

pub fn run(args: &[String], machine: &Machine) -> Result<ExitCode> {
    let (level, name, digest) = match args {
        [scope, name, digest] if scope == Level::User.name() => (Level::User, name, digest),
        [scope, name, digest] if scope == Level::Project.name() => (Level::Project, name, digest),
        _ => {
            return Err(Error::new("`launch` takes a scope, a name and a digest")
                .hint("`ridealong config apply` writes these calls"));
        }
    };
    let (command, program) = launch::command(machine, level, name, digest)?;
    let folder = command.get_current_dir().unwrap_or(&machine.cwd).display().to_string();
    become_program(command).map_err(|error| {
        Error::new(format!("cannot start {name}, which runs `{program}` in {folder}: {error}"))
            .hint("check its `command`, and the agent's PATH")
    })
}

#[cfg(unix)]
fn become_program(mut command: Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn become_program(mut command: Command) -> std::io::Result<ExitCode> {
    std::process::exit(command.status()?.code().unwrap_or(1))
}
