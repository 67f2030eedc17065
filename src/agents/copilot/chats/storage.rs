//! A workspace's folder under `workspaceStorage/`: whose it is, and whether VS Code is using it.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::paths::{self, SERVERS, System};
use crate::agents::process;
use crate::error::{Context, Error, Result};
use crate::files::{self, Access, cache, jsonc};
use crate::machine::Machine;
use crate::parallel;

const STORAGES: &str = "User/workspaceStorage";
pub const SESSIONS: &str = "chatSessions";
pub const HOOK_LOGS: &str = "GitHub.copilot-chat/transcripts";
/// Where a hook records the window's folder, if VS Code has not.
const NOTE: &str = "ridealong-folder";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Storage(pub PathBuf);

impl Storage {
    /// The one that holds a chat file or a hook's transcript.
    pub fn holding(file: &Path) -> Option<Self> {
        let is_storage =
            |folder: &&Path| folder.parent().is_some_and(|all| all.ends_with("workspaceStorage"));
        file.ancestors().take(4).find(is_storage).map(|folder| Self(folder.to_owned()))
    }

    /// Those of every installation whose folders `wanted` accepts. `guesses` are as for [`Storage::folders`].
    pub fn all(
        machine: &Machine,
        guesses: &[PathBuf],
        wanted: impl Fn(&[PathBuf]) -> bool + Sync,
    ) -> Result<Vec<Self>> {
        let mut entries = Vec::new();
        for data in installations(machine) {
            entries.append(&mut files::list(&data.join(STORAGES))?);
        }
        let found = parallel::map(&entries, parallel::QUICK, |entry| {
            Some(Self(entry.path())).filter(|storage| wanted(&storage.folders(machine, guesses)))
        });
        Ok(found.into_iter().flatten().collect())
    }

    /// The one that VS Code will use when it next opens `folder`, which may not exist yet.
    pub fn for_folder(machine: &Machine, folder: &Path) -> Result<Self> {
        let id = identity(folder).at(folder)?.0;
        let (remote, local): (Vec<_>, Vec<_>) =
            installations(machine).into_iter().partition(|data| is_server(data));
        let desktops: Vec<_> =
            local.iter().filter(|data| !data.iter().any(|part| part == "code-server")).collect();
        let exact = desktops.iter().map(|data| Self(data.join(STORAGES).join(&id)));
        if let Some(storage) = exact.filter(|storage| storage.0.is_dir()).max_by_key(Self::last_used) {
            return Ok(storage);
        }
        let named = Self::all(machine, &[folder.to_owned()], |folders| folders == [folder])?;
        let usable = named.into_iter().filter(|it| !it.is_remote() && !it.is_left_behind(folder));
        if let Some(storage) = usable.max_by_key(Self::last_used) {
            return Ok(storage);
        }
        let data = match desktops.into_iter().max_by_key(|data| modified(&data.join("User/globalStorage"))) {
            Some(data) => data.clone(),
            None if !local.is_empty() => {
                return Err(Error::new(
                    "code-server has no storage for this folder that can be told from the rest",
                )
                .hint("open the folder in it and send a prompt, then run `ridealong chat restore`"));
            }
            None if !remote.is_empty() => return Err(on_the_client()),
            None => System::HERE.data_folders(machine).swap_remove(0),
        };
        Ok(Self(data.join(STORAGES).join(id)))
    }

    /// VS Code takes over a storage that was made for it, but names the folder only in one that it made.
    pub fn create(&self, folder: &Path) -> Result<()> {
        let path = self.0.join("workspace.json");
        if path.exists() || self.is_in_browser() {
            return Ok(());
        }
        let uri = System::HERE.uri_of(&folder.to_string_lossy());
        files::write(&path, json!({ "folder": uri }).to_string().as_bytes(), Access::Shared)
    }

    /// The folders of its window. A browser's storage names none, and is tried against `guesses`.
    pub fn folders(&self, machine: &Machine, guesses: &[PathBuf]) -> Vec<PathBuf> {
        if let Some(named) = self.json("workspace.json") {
            let path = |member: &str| System::HERE.path_of(named[member].as_str()?).map(PathBuf::from);
            return path("workspace")
                .map_or_else(|| Vec::from_iter(path("folder")), |file| folders_in(&file));
        }
        let meta = self.json("meta.json").unwrap_or_default();
        if let Some(uri) = meta["configuration"].as_str() {
            let path =
                uri.splitn(4, '/').nth(3).and_then(|path| System::HERE.path_of(&format!("file:///{path}")));
            return path.map_or(Vec::new(), |file| folders_in(Path::new(&file)));
        }
        let is_it = |folder: &&Path| {
            let is_named =
                |host: &String| self.0.ends_with(paths::browser_id(host, &folder.to_string_lossy()));
            folder.file_name().is_some_and(|name| meta["name"].as_str() == name.to_str())
                && browser_hosts(machine).iter().any(is_named)
        };
        let mut guesses = guesses.iter().map(PathBuf::as_path).chain(machine.cwd.ancestors());
        Vec::from_iter(cache::load(&self.0.join(NOTE)).or_else(|| guesses.find(is_it).map(Path::to_owned)))
    }

    pub fn note_folder(&self, folder: &Path) -> Result<()> {
        let is_known = ["workspace.json", NOTE].iter().any(|name| self.0.join(name).exists());
        if is_known { Ok(()) } else { cache::save(&self.0.join(NOTE), &folder) }
    }

    /// A chat's file: its log, unless it has only the older kind.
    pub fn chat_file(&self, id: &str) -> PathBuf {
        let log = if self.is_remote() {
            self.hook_log(id)
        } else {
            self.0.join(SESSIONS).join(format!("{id}.jsonl"))
        };
        Some(log.with_extension("json")).filter(|older| !log.exists() && older.exists()).unwrap_or(log)
    }

    pub fn hook_log(&self, id: &str) -> PathBuf {
        self.0.join(HOOK_LOGS).join(format!("{id}.jsonl"))
    }

    /// One that was last used before `folder` was made belongs to an earlier clone at that path.
    pub fn is_left_behind(&self, folder: &Path) -> bool {
        identity(folder).is_ok_and(|(id, born)| self.last_used() < born && !self.0.ends_with(id))
            && !self.is_in_browser()
    }

    /// Whether this is the far side of a remote window, whose chat files are on the client.
    pub fn is_remote(&self) -> bool {
        is_server(self.data())
    }

    /// Whether the window is a browser's, which keeps the index to itself.
    pub fn is_in_browser(&self) -> bool {
        !self.0.join("workspace.json").exists()
            && ["meta.json", NOTE].iter().any(|name| self.0.join(name).exists())
    }

    /// The desktop program locks its data folder, and a server's extension host the storage.
    pub fn is_in_use(&self) -> bool {
        let desktop = files::read_text(&self.data().join("code.lock"))
            .ok()
            .flatten()
            .and_then(|pid| pid.trim().parse().ok());
        let server = self.json("vscode.lock").and_then(|lock| lock["pid"].as_u64()?.try_into().ok());
        desktop.into_iter().chain(server).any(|pid| process::is_running(pid, None))
    }

    pub fn link(&self, folder: &Path, id: &str) -> String {
        let product = self.data().file_name().unwrap_or_default().to_string_lossy();
        System::HERE.link(&product, &folder.to_string_lossy(), id)
    }

    fn data(&self) -> &Path {
        self.0.ancestors().nth(3).unwrap_or(&self.0)
    }

    fn last_used(&self) -> SystemTime {
        modified(&self.0).max(modified(&self.0.join("state.vscdb")))
    }

    fn json(&self, name: &str) -> Option<Value> {
        let bytes = files::read_bytes(&self.0.join(name)).ok()??;
        serde_json::from_slice(files::without_bom(&bytes)).ok()
    }
}

pub fn on_the_client() -> Error {
    Error::new("VS Code keeps the chats of a remote window on the client, not on this machine").hint(
        "run `ridealong chat restore` in a clone there, or read the chat here with `ridealong chat show`",
    )
}

/// The user data folders that exist. A portable install keeps its own beside the program.
fn installations(machine: &Machine) -> Vec<PathBuf> {
    let programs = ["code", "code-insiders", "codium"].into_iter().filter_map(|name| machine.which(name));
    let portable = programs
        .filter_map(|program| Some(program.canonicalize().ok()?.parent()?.parent()?.join("data/user-data")));
    let mut found: Vec<_> =
        System::HERE.data_folders(machine).into_iter().chain(portable).filter(|data| data.is_dir()).collect();
    found.sort();
    found.dedup();
    found
}

fn is_server(data: &Path) -> bool {
    data.parent().is_some_and(|parent| SERVERS.iter().any(|server| parent.ends_with(server)))
}

fn modified(path: &Path) -> SystemTime {
    path.metadata().and_then(|file| file.modified()).unwrap_or(UNIX_EPOCH)
}

/// A folder's workspace id, and when the folder was made.
fn identity(folder: &Path) -> Result<(String, SystemTime)> {
    let metadata = folder.metadata()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    let born = metadata.created().unwrap_or(UNIX_EPOCH);
    let nanoseconds = born.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    Ok((System::HERE.workspace_id(&folder.to_string_lossy(), inode, nanoseconds), born))
}

/// The folders of a `.code-workspace` file.
fn folders_in(file: &Path) -> Vec<PathBuf> {
    let (Ok(document), Some(base)) = (jsonc::Document::read(file), file.parent()) else { return Vec::new() };
    let folder = |entry: &Value| {
        let path = entry["path"]
            .as_str()
            .map(str::to_owned)
            .or_else(|| System::HERE.path_of(entry["uri"].as_str()?));
        base.join(path?).canonicalize().ok()
    };
    document.value()["folders"].as_array().into_iter().flatten().filter_map(folder).collect()
}

/// The addresses at which a browser on this machine reaches code-server.
fn browser_hosts(machine: &Machine) -> [String; 2] {
    let config = machine.folder("XDG_CONFIG_HOME", ".config").join("code-server/config.yaml");
    let config = files::read_text(&config).ok().flatten().unwrap_or_default();
    let port = config.lines().find_map(|line| line.strip_prefix("bind-addr:")?.rsplit(':').next());
    ["localhost", "127.0.0.1"]
        .map(|host| format!("{host}:{}", port.unwrap_or("8080").trim_matches([' ', '"', '\''])))
}
