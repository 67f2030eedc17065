//! Stand-ins for Claude Code and Codex: they write transcripts of the real shape, and fire the hooks.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Checkout, Output, snapshot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
}

pub const BOTH: [Agent; 2] = [Agent::Claude, Agent::Codex];

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }
}

pub struct Chat {
    pub checkout: Checkout,
    pub agent: Agent,
    pub id: String,
    pub path: PathBuf,
    /// The file's length when we last wrote, with its last uuid or ordinal.
    end: RefCell<(u64, Value)>,
}

pub fn uuid() -> String {
    let hex = format!("{:032x}", fastrand::u128(..));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

pub fn claude_folder(checkout: &Checkout) -> PathBuf {
    let home = checkout
        .machine
        .vars
        .get("CLAUDE_CONFIG_DIR")
        .map_or(checkout.machine.home.join(".claude"), PathBuf::from);
    home.join("projects")
        .join(checkout.root.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

pub fn codex_home(checkout: &Checkout) -> PathBuf {
    checkout.machine.vars.get("CODEX_HOME").map_or(checkout.machine.home.join(".codex"), PathBuf::from)
}

impl Chat {
    pub fn start(checkout: &Checkout, agent: Agent) -> Self {
        let id = uuid();
        let path = match agent {
            Agent::Claude => claude_folder(checkout).join(format!("{id}.jsonl")),
            Agent::Codex => codex_home(checkout)
                .join(format!("sessions/2027/01/01/rollout-2027-01-01T09-00-00-{id}.jsonl")),
        };
        let chat = Self::at(checkout, agent, &id, &path);
        if agent == Agent::Codex {
            chat.codex_row("session_meta", chat.codex_meta());
        }
        chat
    }

    pub fn at(checkout: &Checkout, agent: Agent, id: &str, path: &Path) -> Self {
        Self {
            checkout: checkout.clone(),
            agent,
            id: id.to_owned(),
            path: path.to_owned(),
            end: RefCell::new((0, Value::Null)),
        }
    }

    pub fn codex_meta(&self) -> Value {
        json!({
            "id": self.id, "session_id": self.id, "timestamp": jiff::Timestamp::now(), "cwd": self.checkout.root,
            "originator": "test", "cli_version": "1.0.0", "source": "exec", "model_provider": "elsewhere",
            "history_mode": "paginated", "base_instructions": { "text": "SYSTEM PROMPT" },
        })
    }

    /// The chats that the agent would offer in this folder.
    pub fn all(checkout: &Checkout, agent: Agent) -> Vec<Self> {
        let folder = match agent {
            Agent::Claude => claude_folder(checkout),
            Agent::Codex => codex_home(checkout).join("sessions"),
        };
        let chat = |(name, _): (PathBuf, Vec<u8>)| {
            let mut chat = Self::at(checkout, agent, name.file_stem()?.to_str()?, &folder.join(&name));
            if agent == Agent::Claude {
                return (name.components().count() == 1).then_some(chat);
            }
            let meta = chat.rows().swap_remove(0)["payload"].take();
            chat.id = meta["id"].as_str()?.to_owned();
            (meta["cwd"] == json!(checkout.root) && meta["thread_source"] != "subagent").then_some(chat)
        };
        snapshot(&folder).into_iter().filter_map(chat).collect()
    }

    /// The same chat on another machine.
    #[track_caller]
    pub fn on(&self, checkout: &Checkout) -> Self {
        Self::all(checkout, self.agent)
            .into_iter()
            .find(|chat| chat.id == self.id)
            .expect("the chat is not there")
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.path).unwrap_or_default()).into_owned()
    }

    pub fn rows(&self) -> Vec<Value> {
        self.text().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn append(&self, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path.parent().unwrap()).unwrap();
        File::options()
            .create(true)
            .append(true)
            .open(&self.path)
            .unwrap()
            .write_all(bytes.as_ref())
            .unwrap();
    }

    /// Appends the row that `make` builds on the last uuid or ordinal, and names the next one.
    fn chain(&self, make: impl FnOnce(&Value) -> (Value, Value)) {
        let len = || self.path.metadata().map_or(0, |file| file.len());
        let mut end = self.end.borrow_mut();
        if end.0 != len() {
            let last =
                |row: &Value| ["leafUuid", "uuid", "ordinal"].iter().find_map(|key| row.get(key)).cloned();
            end.1 = self.rows().iter().rev().find_map(last).unwrap_or_default();
        }
        let (row, next) = make(&end.1);
        self.append(format!("{row}\n"));
        *end = (len(), next);
    }

    pub fn claude_row(&self, mut row: Value) -> String {
        let id = uuid();
        self.chain(|parent| {
            let common = json!({
                "uuid": id, "parentUuid": parent, "timestamp": jiff::Timestamp::now(), "sessionId": self.id,
                "cwd": self.checkout.root, "entrypoint": "cli", "isSidechain": false,
            });
            for (key, value) in common.as_object().unwrap() {
                row.as_object_mut().unwrap().entry(key).or_insert(value.clone());
            }
            (row, json!(id))
        });
        id
    }

    pub fn codex_row(&self, kind: &str, payload: Value) {
        self.chain(|last| {
            let ordinal = last.as_u64().map_or(0, |last| last + 1);
            (json!({ "timestamp": jiff::Timestamp::now(), "ordinal": ordinal, "type": kind, "payload": payload }), json!(ordinal))
        });
    }

    pub fn codex_message(&self, role: &str, text: &str) {
        let part =
            json!({ "type": if role == "assistant" { "output_text" } else { "input_text" }, "text": text });
        self.codex_row(
            "response_item",
            json!({ "type": "message", "id": uuid(), "role": role, "content": [part] }),
        );
    }

    /// What the agent adds when a chat is opened, or a turn begins.
    pub fn add_context(&self) {
        match self.agent {
            Agent::Claude => {
                self.claude_row(json!({ "type": "attachment", "attachment": { "type": "instructions", "files": [{ "content": "OWN INSTRUCTIONS" }] } }));
                self.claude_row(json!({ "type": "attachment", "attachment": { "type": "prompt_snapshot", "systemPrompt": ["SYSTEM PROMPT"] } }));
                self.chain(|last| {
                    (
                        json!({ "type": "permission-mode", "permissionMode": "bypassPermissions" }),
                        last.clone(),
                    )
                });
            }
            Agent::Codex => {
                self.codex_message("developer", "SYSTEM PROMPT");
                self.codex_message("user", "# AGENTS.md instructions for here\nOWN INSTRUCTIONS");
                self.codex_row(
                    "turn_context",
                    json!({ "approval_policy": "never", "sandbox_policy": { "type": "danger-full-access" } }),
                );
            }
        }
    }

    pub fn prompt(&self, text: &str) {
        match self.agent {
            Agent::Claude => {
                self.claude_row(json!({ "type": "user", "permissionMode": "bypassPermissions", "message": { "role": "user", "content": text } }));
                self.add_context();
            }
            Agent::Codex => {
                self.codex_row("event_msg", json!({ "type": "task_started", "turn_id": uuid() }));
                self.add_context();
                self.codex_message("user", text);
            }
        }
    }

    pub fn claude_reply(&self, block: Value, stop_reason: &str) {
        let message =
            json!({ "role": "assistant", "model": "test", "content": [block], "stop_reason": stop_reason });
        self.claude_row(json!({ "type": "assistant", "message": message }));
    }

    pub fn reply(&self, text: &str) {
        match self.agent {
            Agent::Claude => {
                self.claude_reply(json!({ "type": "text", "text": text }), "end_turn");
                self.claude_row(json!({ "type": "system", "subtype": "stop_hook_summary" }));
            }
            Agent::Codex => {
                self.codex_message("assistant", text);
                self.codex_row("event_msg", json!({ "type": "task_complete", "turn_id": uuid() }));
            }
        }
    }

    pub fn call(&self, tool: &str, input: Value, output: &str) {
        let id = uuid();
        match self.agent {
            Agent::Claude => {
                self.claude_reply(
                    json!({ "type": "tool_use", "id": id, "name": tool, "input": input }),
                    "tool_use",
                );
                let message = json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": id, "content": output }] });
                self.claude_row(
                    json!({ "type": "user", "message": message, "toolUseResult": { "copy": output } }),
                );
            }
            Agent::Codex => {
                self.codex_row("response_item", json!({ "type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string() }));
                self.codex_row(
                    "response_item",
                    json!({ "type": "function_call_output", "call_id": id, "output": output }),
                );
            }
        }
    }

    /// A whole turn, with no hook.
    pub fn turn(&self, prompt: &str) {
        self.prompt(prompt);
        self.reply("Done.");
    }

    /// A whole turn, and the stop hook.
    pub fn say(&self, prompt: &str) {
        self.turn(prompt);
        self.fire("stop");
    }

    pub fn payload(&self) -> Value {
        json!({ "session_id": self.id, "transcript_path": self.path, "cwd": self.checkout.root })
    }

    #[track_caller]
    pub fn fire(&self, event: &str) -> Output {
        self.checkout
            .run_with_input(&format!("hook {} {event}", self.agent.name()), self.payload().to_string())
            .success()
    }

    /// The prompts that the model would be sent on resuming.
    pub fn prompts(&self) -> Vec<String> {
        let rows = self.rows();
        if self.agent == Agent::Codex {
            let ordinals: Vec<_> = rows.iter().filter_map(|row| row["ordinal"].as_u64()).collect();
            assert!(ordinals.is_sorted_by(|a, b| a < b), "Codex hides rows whose ordinals collide");
            let texts = rows
                .iter()
                .filter(|row| row["payload"]["role"] == "user")
                .filter_map(|row| row["payload"]["content"][0]["text"].as_str());
            return texts.filter(|text| !text.starts_with("# AGENTS.md")).map(str::to_owned).collect();
        }
        let by_uuid: HashMap<&str, &Value> =
            rows.iter().filter_map(|row| Some((row["uuid"].as_str()?, row))).collect();
        let leaf = rows.iter().rev().find_map(|row| row["leafUuid"].as_str().or(row["uuid"].as_str()));
        let chain = std::iter::successors(leaf.and_then(|leaf| by_uuid.get(leaf)), |row| {
            by_uuid.get(row["parentUuid"].as_str()?)
        });
        let mut prompts: Vec<String> =
            chain.filter_map(|row| row["message"]["content"].as_str()).map(str::to_owned).collect();
        prompts.reverse();
        prompts
    }
}

impl Checkout {
    /// Installs for both agents, and commits the files that this makes.
    pub fn install(&self) -> &Self {
        self.ok("install --agent claude --agent codex");
        if !self.git("status --porcelain").is_empty() {
            self.commit("Add ridealong");
        }
        self
    }

    pub fn push(&self) {
        self.commit("Work");
        self.git("push -q");
    }

    /// Every byte under `.chat-sync/`.
    pub fn store(&self) -> String {
        snapshot(&self.root.join(".chat-sync")).values().map(|bytes| String::from_utf8_lossy(bytes)).collect()
    }

    pub fn segments(&self) -> Vec<PathBuf> {
        let names = snapshot(&self.root.join(".chat-sync"))
            .into_keys()
            .filter(|name| name.extension().is_some_and(|ext| ext == "jsonl"));
        names.map(|name| self.root.join(".chat-sync").join(name)).collect()
    }

    pub fn delete_private_state(&self) {
        let folder = self.root.join(self.git("rev-parse --git-common-dir").trim()).join("ridealong");
        assert!(!folder.exists() || fs::remove_dir_all(folder).is_ok());
    }
}

/// Two machines of one person, installed, with checkouts at unlike paths.
pub fn two_machines() -> (Checkout, Checkout) {
    let world = super::World::new();
    let a = world.machine("a").publish("alex.k/app");
    a.install().git("push -q");
    let b = world.machine("b").clone_remote("src/app 2");
    b.install();
    (a, b)
}

/// Waits for a detached child to bring something about.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(20), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
