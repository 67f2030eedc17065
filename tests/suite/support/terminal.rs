//! Stand-ins for Copilot CLI, Gemini CLI and OpenCode: they keep chats in the real shape, and fire the hooks.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::Connection;
use serde_json::{Value, json};

use super::chats::uuid;
use super::{Checkout, Output, World, write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terminal {
    Copilot,
    Gemini,
    OpenCode,
}

pub const TERMINALS: [Terminal; 3] = [Terminal::Copilot, Terminal::Gemini, Terminal::OpenCode];

const TABLES: &str = "PRAGMA journal_mode = WAL;
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, metadata, time_updated);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data);
    CREATE TABLE part (id INTEGER PRIMARY KEY, message_id TEXT, data);
    CREATE INDEX by_parent ON session (parent_id);
    CREATE INDEX by_session ON message (session_id, time_created, id);
    CREATE INDEX by_message ON part (message_id, id);";

impl Terminal {
    pub fn name(self) -> &'static str {
        match self {
            Self::Copilot => "copilot-cli",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    /// Two machines of one person, installed for this agent.
    pub fn two_machines(self) -> (Checkout, Checkout) {
        let world = World::new();
        let a = world.machine("a").publish("alex.k/app");
        a.write(".gitignore", "*.private\n");
        a.ok(&format!("install --agent {}", self.name()));
        a.push();
        let b = world.machine("b").clone_remote("src/My App");
        b.ok(&format!("install --agent {}", self.name()));
        (a, b)
    }
}

#[derive(Clone)]
pub struct Session {
    pub checkout: Checkout,
    pub agent: Terminal,
    pub id: String,
    /// The log, or the database.
    pub path: PathBuf,
}

fn opencode_id(prefix: &str) -> String {
    format!("{prefix}_{:013x}{:013x}", Timestamp::now().as_microsecond(), fastrand::u64(..1 << 52))
}

impl Session {
    pub fn start(checkout: &Checkout, agent: Terminal) -> Self {
        let (home, root) = (&checkout.machine.home, checkout.root.to_str().unwrap());
        let id = if agent == Terminal::OpenCode { opencode_id("ses") } else { uuid() };
        let project = home.join(".gemini/tmp").join(checkout.root.file_name().unwrap());
        let path = match agent {
            Terminal::Copilot => home.join(format!(".copilot/session-state/{id}/events.jsonl")),
            Terminal::Gemini => project.join(format!("chats/session-2027-01-01T09-00-{}.jsonl", &id[..8])),
            Terminal::OpenCode => home.join(".local/share/opencode/opencode.db"),
        };
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let session = Self { checkout: checkout.clone(), agent, id: id.clone(), path };
        match agent {
            Terminal::Copilot => session
                .event("session.start", json!({ "sessionId": id, "version": 1, "context": { "cwd": root } })),
            Terminal::Gemini => {
                write(&project.join(".project_root"), root);
                session.row(json!({ "sessionId": id, "projectHash": "0", "lastUpdated": Timestamp::now() }));
            }
            Terminal::OpenCode => {
                let sql = "INSERT INTO session VALUES (?, NULL, ?, 'New session - today', NULL, 0)";
                session.database().execute(sql, [&id, root]).unwrap();
            }
        }
        session
    }

    /// The log that restore has made of this chat on another machine.
    #[track_caller]
    pub fn on(&self, checkout: &Checkout) -> Self {
        let home = &checkout.machine.home;
        let path = match self.agent {
            Terminal::Copilot => home.join(format!(".copilot/session-state/{}/events.jsonl", self.id)),
            _ => {
                let name = format!("{}.jsonl", &self.id[..8]);
                let mut paths = super::snapshot(&home.join(".gemini")).into_keys();
                home.join(".gemini").join(paths.find(|path| path.to_str().unwrap().ends_with(&name)).unwrap())
            }
        };
        Self { checkout: checkout.clone(), path, ..self.clone() }
    }

    pub fn text(&self) -> String {
        self.checkout.read(&self.path)
    }

    pub fn rows(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn row(&self, row: impl std::fmt::Display) {
        let mut log = File::options().create(true).append(true).open(&self.path).unwrap();
        log.write_all(format!("{row}\n").as_bytes()).unwrap();
    }

    /// One of Copilot CLI's.
    pub fn event(&self, name: &str, data: Value) {
        self.row(json!({ "type": name, "data": data, "id": uuid(), "timestamp": Timestamp::now(), "parentId": null }));
    }

    /// One of Gemini CLI's. Returns the row.
    pub fn message(&self, role: &str, content: Value) -> Value {
        let row = json!({ "id": uuid(), "timestamp": Timestamp::now(), "type": role, "content": content });
        self.row(&row);
        self.row(json!({ "$set": { "lastUpdated": Timestamp::now() } }));
        row
    }

    pub fn database(&self) -> Connection {
        let is_new = !self.path.exists();
        let database = Connection::open(&self.path).unwrap();
        database.execute_batch(if is_new { TABLES } else { "PRAGMA synchronous = OFF" }).unwrap();
        database
    }

    /// One of OpenCode's messages.
    pub fn insert(&self, mut info: Value, parts: &[Value]) {
        let (database, id, now) = (self.database(), opencode_id("msg"), Timestamp::now().as_millisecond());
        info["time"] = json!({ "created": now, "completed": now });
        database
            .execute("INSERT INTO message VALUES (?, ?, ?, ?)", (&id, &self.id, now, info.to_string()))
            .unwrap();
        for part in parts {
            database.execute("INSERT INTO part VALUES (NULL, ?, ?)", (&id, part.to_string())).unwrap();
        }
        database.execute("UPDATE session SET time_updated = ? WHERE id = ?", (now, &self.id)).unwrap();
    }

    pub fn prompt(&self, text: &str) {
        match self.agent {
            Terminal::Copilot => self.event("user.message", json!({ "content": text })),
            Terminal::Gemini => drop(self.message("user", json!([{ "text": text }]))),
            Terminal::OpenCode => {
                self.insert(json!({ "role": "user" }), &[json!({ "type": "text", "text": text })])
            }
        }
    }

    pub fn reply(&self, text: &str) {
        match self.agent {
            Terminal::Copilot => {
                self.event("assistant.message", json!({ "content": text, "toolRequests": [] }))
            }
            Terminal::Gemini => drop(self.message("gemini", json!(text))),
            Terminal::OpenCode => self.insert(
                json!({ "role": "assistant", "finish": "stop" }),
                &[json!({ "type": "text", "text": text })],
            ),
        }
    }

    /// The tool `tracker_get`, with whatever prefix the agent gives it, is an MCP server's.
    pub fn call(&self, tool: &str, input: Value, output: &str) {
        let id = uuid();
        match self.agent {
            Terminal::Copilot => {
                let mut call =
                    json!({ "toolCallId": id, "name": tool, "toolName": tool, "arguments": input });
                if tool == "tracker_get" {
                    (call["mcpServerName"], call["mcpToolName"]) = (json!("tracker"), json!("get"));
                }
                self.event("assistant.message", json!({ "content": "", "toolRequests": [call] }));
                self.event("tool.execution_start", call);
                let result = json!({ "content": output, "detailedContent": output });
                self.event(
                    "tool.execution_complete",
                    json!({ "toolCallId": id, "success": true, "result": result }),
                );
            }
            Terminal::Gemini => {
                let result = json!([{ "functionResponse": { "id": id, "name": tool, "response": { "output": output } } }]);
                let mut row = self.message("gemini", json!(""));
                row["toolCalls"] = json!([{ "id": id, "name": tool, "args": input, "result": result, "resultDisplay": output }]);
                self.row(row);
                self.message("user", result);
            }
            Terminal::OpenCode => {
                let state = json!({ "status": "completed", "input": input, "output": output, "metadata": { "preview": output } });
                let part = json!({ "type": "tool", "tool": tool, "callID": id, "state": state });
                self.insert(json!({ "role": "assistant", "finish": "tool-calls" }), &[part]);
            }
        }
    }

    pub fn payload(&self) -> Value {
        let transcript = (self.agent != Terminal::OpenCode).then_some(&self.path);
        json!({ "session_id": self.id, "transcript_path": transcript, "cwd": self.checkout.root })
    }

    /// The name in the installed command.
    pub fn hook_name(&self) -> &'static str {
        if self.agent == Terminal::Copilot { "copilot" } else { self.agent.name() }
    }

    #[track_caller]
    pub fn fire(&self, event: &str) -> Output {
        let hook = format!("hook {} {event}", self.hook_name());
        self.checkout.run_with_input(&hook, self.payload().to_string()).success()
    }

    /// A whole turn, after which the chat is closed.
    pub fn say(&self, text: &str) {
        self.prompt(text);
        self.finish();
    }

    pub fn finish(&self) {
        self.reply("Done.");
        self.fire("stop");
        self.fire("end");
    }
}
