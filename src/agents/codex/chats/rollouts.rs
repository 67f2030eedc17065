//! Where rollouts lie, and what their first row says of them.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::chats::NativeChat;
use crate::agents::codex::home;
use crate::agents::transcript::Transcript;
use crate::error::{Error, Result};
use crate::files;
use crate::machine::Machine;
use crate::store::{self, MAIN_STREAM};

/// The member of `session_meta` in which a restored fork records its id in the store.
pub const ORIGIN: &str = "ridealong_origin";
pub const SUBAGENT_STREAM: &str = "subagents/";

pub struct Meta {
    pub id: String,
    /// The id of the chat, which a subagent shares.
    pub session: String,
    pub cwd: PathBuf,
    pub origin: Option<String>,
    pub forked_from: Option<String>,
    pub is_subagent: bool,
    pub cli_version: String,
    /// Whether rows are numbered, which they are not in older rollouts.
    pub paginated: bool,
    /// A fork or revert holds only its own rows. The rest are the first bytes of the rollout with this id.
    pub base: Option<(String, u64)>,
}

impl Meta {
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(transcript) = Transcript::open(path)? else { return Ok(None) };
        let first = transcript.find(|row| {
            let (meta, base) = (row.get("payload"), row.get("payload").get("history_base"));
            Some((row.get("type").word() == "session_meta").then(|| Self {
                id: meta.get("id").text(),
                session: meta.get("session_id").text(),
                cwd: meta.get("cwd").text().into(),
                origin: meta.get(ORIGIN).parse(),
                forked_from: meta.get("forked_from_id").parse(),
                is_subagent: meta.get("source").get("subagent").exists()
                    || meta.get("thread_source").word() == "subagent",
                cli_version: meta.get("cli_version").text(),
                paginated: row.get("ordinal").exists(),
                base: base.get("thread_id").parse().zip(base.get("end_byte_offset").parse()),
            }))
        })?;
        Ok(first.flatten())
    }
}

pub fn all(machine: &Machine) -> Result<Vec<DirEntry>> {
    let (mut found, mut folders) =
        (Vec::new(), ["sessions", "archived_sessions"].map(|name| home(machine).join(name)).to_vec());
    while let Some(folder) = folders.pop() {
        for entry in files::list(&folder)? {
            let name = entry.file_name();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else if name
                .to_str()
                .is_some_and(|name| name.starts_with("rollout-") && name.ends_with(".jsonl"))
            {
                found.push(entry);
            }
        }
    }
    Ok(found)
}

/// The rollout whose name ends in `id`: a thread's first, or a later one that a revert started.
pub fn with_id(machine: &Machine, id: &str) -> Result<Option<PathBuf>> {
    let ending = format!("{id}.jsonl");
    Ok(all(machine)?
        .iter()
        .find(|entry| entry.file_name().to_string_lossy().ends_with(&ending))
        .map(DirEntry::path))
}

/// The id of the thread that holds a stream.
pub fn thread_of<'a>(chat: &'a NativeChat, stream: &'a str) -> Result<&'a str> {
    match stream.strip_prefix(SUBAGENT_STREAM) {
        _ if stream == MAIN_STREAM => Ok(&chat.id),
        Some(id) if is_uuid(id) => Ok(id),
        _ => Err(Error::new(format!("{stream:?} is not a stream of a Codex chat"))),
    }
}

pub fn is_uuid(id: &str) -> bool {
    store::is_valid_id(id) && id.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

pub fn place(machine: &Machine, id: &str, started: Timestamp) -> Result<PathBuf> {
    store::check_id(id)?;
    let name = started.strftime("sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
    Ok(home(machine).join(format!("{name}-{id}.jsonl")))
}
