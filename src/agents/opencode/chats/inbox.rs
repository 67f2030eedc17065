//! Restored turns that wait for `opencode import`. It takes about a second a chat, so a hook leaves it to a
//! detached child. The store still has them, so whatever happens here, the restore can be done again.

use std::collections::HashMap;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::database::{self, Database};
use super::model::{self, Models};
use crate::agents::chats::{IMPORT, Restored, Unlisted};
use crate::agents::opencode::{AGENT, home};
use crate::agents::process;
use crate::error::{Context, Error, Result};
use crate::files::{self, Lock, cache};
use crate::machine::Machine;

/// For one run of OpenCode, and for another ridealong that is importing.
const PATIENCE: Duration = Duration::from_secs(120);
/// How long hooks leave OpenCode alone after an import has failed.
const BACK_OFF: SignedDuration = SignedDuration::from_hours(1);
const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(10);

/// Says where a file of messages is to go.
#[derive(Serialize, Deserialize)]
pub struct Parcel {
    pub chat: String,
    /// The chat's own, or a subagent's.
    pub session: String,
    pub cwd: PathBuf,
    /// How many messages the session had.
    pub after: usize,
    /// That of the last prompt.
    pub model: String,
}

fn folder(machine: &Machine) -> PathBuf {
    home(machine).join("ridealong/inbox")
}

impl Parcel {
    pub fn messages_path(&self, machine: &Machine) -> PathBuf {
        folder(machine).join(format!("{}.{}.json", self.session, self.after))
    }

    fn path(&self, machine: &Machine) -> PathBuf {
        self.messages_path(machine).with_extension("parcel")
    }

    pub fn post(&self, machine: &Machine) -> Result<()> {
        cache::save(&self.path(machine), self)
    }

    fn discard(&self, machine: &Machine) -> Result<()> {
        files::remove(&self.path(machine))?;
        files::remove(&self.messages_path(machine)).map(drop)
    }

    /// False if the chat has gone on here meanwhile; the next restore then makes a fork. Messages that a
    /// killed import left are no obstacle, and may lack parts that this one adds.
    fn still_fits(&self, machine: &Machine) -> Result<bool> {
        let database = Database::open(&database::path(machine))?;
        let ids =
            database.map(|database| database.message_ids(&self.session)).transpose()?.unwrap_or_default();
        let Some(added) = ids.get(self.after..) else { return Ok(false) };
        if added.is_empty() {
            return Ok(true);
        }
        let path = self.messages_path(machine);
        let messages = std::fs::read(&path).at(path)?;
        Ok(added.iter().all(|id| memchr::memmem::find(&messages, id.as_bytes()).is_some()))
    }

    fn import(&self, machine: &Machine, program: &Path) -> Result<()> {
        if !self.still_fits(machine)? {
            return Err(Error::new(format!("chat {} went on while its new turns were waiting", self.chat)));
        }
        let mut command = opencode(machine, program);
        run(command.args(["import", "--pure"]).arg(self.messages_path(machine)).current_dir(&self.cwd))
            .map(drop)
    }
}

/// Chats come before their subagents.
fn waiting(machine: &Machine) -> Result<Vec<Parcel>> {
    let paths = files::list(&folder(machine))?.into_iter().map(|entry| entry.path());
    let labels = paths.filter(|path| path.extension().is_some_and(|it| it == "parcel"));
    let mut parcels: Vec<Parcel> = labels.filter_map(|path| cache::load(&path)).collect();
    parcels.sort_by_key(|parcel| (parcel.session != parcel.chat, parcel.after));
    Ok(parcels)
}

/// Editors start git with a short `PATH`, so the installer's own folder is tried too.
fn program(machine: &Machine) -> Result<PathBuf> {
    let installed = || Some(machine.home.join(".opencode/bin/opencode")).filter(|path| path.is_file());
    machine.which("opencode").or_else(installed).ok_or_else(|| {
        Error::new("an OpenCode chat cannot be restored without `opencode`, which is not on PATH")
            .hint("install OpenCode, then run `ridealong chat restore`")
    })
}

fn lock(machine: &Machine, patience: Duration) -> Result<Lock> {
    Lock::acquire(&folder(machine).with_extension("lock"), patience)
}

fn last_failure(machine: &Machine) -> PathBuf {
    folder(machine).with_extension("failed")
}

/// The child that is importing tries the waiting chats itself when it has finished.
pub fn is_ready(machine: &Machine) -> bool {
    let has_just_failed =
        cache::load(&last_failure(machine)).is_some_and(|time| machine.now.duration_since(time) < BACK_OFF);
    (!machine.is_awaited || !has_just_failed)
        && program(machine).is_ok()
        && lock(machine, Duration::ZERO).is_ok()
}

pub fn register(machine: &Machine, chats: &[Restored]) -> Result<Vec<Unlisted>> {
    let parcels = waiting(machine)?;
    let is_waiting = |restored: &&Restored| parcels.iter().any(|parcel| parcel.chat == restored.chat.id);
    let chats: Vec<_> = chats.iter().filter(is_waiting).map(|restored| &restored.chat).collect();
    let Some(first) = chats.first() else { return Ok(Vec::new()) };
    let all_for = |reason: Error| chats.iter().map(|chat| (chat.id.clone(), reason.clone())).collect();
    let reasons = match program(machine) {
        Err(missing) => all_for(missing),
        Ok(_) if machine.is_awaited => {
            let in_clone = if first.cwd.is_dir() { &first.cwd } else { &machine.cwd };
            process::detached(machine, &[AGENT.name, IMPORT]).current_dir(in_clone).spawn()?;
            all_for(
                Error::new("OpenCode is importing a chat in the background").hint("give it a few seconds"),
            )
        }
        Ok(_) => import(machine).unwrap_or_else(all_for),
    };
    Ok(reasons.into_iter().map(|(id, reason)| Unlisted { id, reason }).collect())
}

/// Empties the inbox, and returns why each chat that failed did.
pub fn import(machine: &Machine) -> Result<HashMap<String, Error>> {
    let (program, _lock) = (program(machine)?, lock(machine, PATIENCE)?);
    let failures = import_with(machine, &program);
    match &failures {
        Ok(failures) if failures.is_empty() => files::remove(&last_failure(machine)).map(drop)?,
        _ => cache::save(&last_failure(machine), &machine.now)?,
    }
    failures
}

fn import_with(machine: &Machine, program: &Path) -> Result<HashMap<String, Error>> {
    // Once there is a database, its tables tell the version.
    if !database::path(machine).exists()
        && run(opencode(machine, program).arg("--version"))?.trim().starts_with("2.")
    {
        return Err(database::unsupported_version().at(program));
    }
    let ask = |args: &[&str]| {
        run(opencode(machine, program).args(args).current_dir(&machine.home)).unwrap_or_default()
    };
    let models = Models::new(machine, &ask);
    let mut failures = HashMap::new();
    for parcel in waiting(machine)? {
        if parcel.after == 0
            && let Some(model) = models.instead_of(&parcel.model)
        {
            model::set(&parcel.messages_path(machine), model)?;
        }
        if !failures.contains_key(&parcel.chat)
            && let Err(error) = parcel.import(machine, program)
        {
            failures.insert(parcel.chat.clone(), error.hint("run `ridealong chat restore` to try again"));
        }
        parcel.discard(machine)?;
    }
    Ok(failures)
}

/// It loads nothing that the repository names, and does not inherit a git hook's view of it.
fn opencode(machine: &Machine, program: &Path) -> Command {
    let mut command = Command::new(program);
    for name in machine.vars.keys().filter(|name| name.starts_with("GIT_") && !name.starts_with("GIT_CONFIG"))
    {
        command.env_remove(name);
    }
    let switches = ["PROJECT_CONFIG", "AUTOUPDATE", "MODELS_FETCH"];
    command.envs(switches.map(|name| (format!("OPENCODE_DISABLE_{name}"), "true"))).env_remove("PWD");
    command
}

/// Returns what it printed.
fn run(command: &mut Command) -> Result<String> {
    let (program, mut output) = (PathBuf::from(command.get_program()), tempfile::tempfile()?);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?)
        .spawn()
        .at(&program)?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if started.elapsed() > PATIENCE {
            child.kill()?;
        }
        std::thread::sleep(POLL);
    }
    let mut bytes = Vec::new();
    output.rewind().and_then(|()| output.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes))?;
    let (status, text) = (child.wait()?, String::from_utf8_lossy(&bytes).into_owned());
    let said = || text.split_whitespace().take(40).collect::<Vec<_>>().join(" ");
    if status.success() {
        Ok(text)
    } else {
        Err(Error::new(format!("failed ({status}): {}", said())).at(program))
    }
}
