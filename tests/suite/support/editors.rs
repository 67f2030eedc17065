//! Stand-ins for Copilot in VS Code and for Cursor: they write files of the real shape, and fire the hooks.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::chats::uuid;
use super::{Checkout, Output, World, snapshot, write};

pub const INDEX_KEY: &str = "chat.ChatSessionStore.index";

/// Two machines of one person, installed for both editors, with checkouts at unlike paths.
pub fn two_editors() -> (Checkout, Checkout) {
    let world = World::new();
    let a = world.machine("a").publish("alex.k/my app");
    a.ok("install --agent copilot --agent cursor");
    a.push();
    let b = world.machine("b").clone_remote("src/app2");
    b.ok("install --agent copilot --agent cursor");
    (a, b)
}

pub fn append(path: &Path, rows: &[Value]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let text: String = rows.iter().map(|row| format!("{row}\n")).collect();
    File::options().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

pub fn rows(path: &Path) -> Vec<Value> {
    fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn file_uri(path: &Path) -> String {
    format!("file://{}", path.display()).replace(' ', "%20")
}

pub fn vscode_data(checkout: &Checkout) -> PathBuf {
    let base = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    checkout.machine.home.join(base).join("Code")
}

/// A finished request. Each call is a tool's name, its arguments and its output.
pub fn request(prompt: &str, calls: &[(&str, Value, &str)]) -> Value {
    let (mut rounds, mut results) = (Vec::new(), json!({}));
    for (name, arguments, output) in calls {
        let id = format!("call_{}__vscode-1", uuid());
        rounds.push(json!({ "response": "", "toolCalls": [{ "id": id, "name": name, "arguments": arguments.to_string() }] }));
        let lines: Vec<_> =
            output.lines().map(|line| json!({ "type": 2, "text": line, "lineBreakBefore": true })).collect();
        results[id] = json!({ "$mid": 20, "content": [{ "$mid": 23, "value": { "node": { "type": 1, "children": lines } } }] });
    }
    rounds.push(json!({ "response": "Done.", "toolCalls": [] }));
    let now = jiff::Timestamp::now().as_millisecond();
    json!({
        "requestId": format!("request_{}", uuid()), "responseId": format!("response_{}", uuid()), "timestamp": now,
        "message": { "text": prompt, "parts": [] },
        "modeInfo": { "kind": "agent", "permissionLevel": "autoApprove", "modeInstructions": { "content": "PRIVATE mode" } },
        "variableData": { "variables": [{ "kind": "promptText", "id": "list", "value": "PRIVATE instructions" }] },
        "response": [{ "value": "Done.", "isTrusted": true }],
        "result": { "metadata": {
            "renderedUserMessage": [{ "text": "PRIVATE memory" }], "toolCallRounds": rounds, "toolCallResults": results,
        } },
        "modelState": { "value": 1, "completedAt": now },
    })
}

pub fn state(id: &str, requests: &[Value]) -> Value {
    json!({
        "version": 3, "sessionId": id, "creationDate": 1, "responderUsername": "GitHub Copilot", "requests": requests,
        "requesterUsername": "PRIVATE account", "pendingRequests": [{ "message": "PRIVATE queue" }],
        "inputState": { "inputText": "PRIVATE draft", "permissionLevel": "autoApprove" },
    })
}

/// One turn of the transcript that Copilot writes for hooks.
pub fn hook_turn(prompt: &str) -> Vec<Value> {
    let row =
        |kind, data| json!({ "type": kind, "data": data, "id": uuid(), "timestamp": jiff::Timestamp::now() });
    vec![
        row("user.message", json!({ "content": prompt })),
        row("assistant.message", json!({ "content": "Done.", "toolRequests": [] })),
    ]
}

/// A workspace's storage in VS Code.
#[derive(Clone)]
pub struct Window {
    pub checkout: Checkout,
    pub storage: PathBuf,
}

impl Window {
    pub fn open(checkout: &Checkout) -> Self {
        Self::open_as(checkout, &vscode_data(checkout), json!({ "folder": file_uri(&checkout.root) }))
    }

    pub fn open_as(checkout: &Checkout, data: &Path, workspace: Value) -> Self {
        let storage = data.join("User/workspaceStorage").join(uuid().replace('-', ""));
        write(&storage.join("workspace.json"), workspace.to_string());
        Self { checkout: checkout.clone(), storage }
    }

    pub fn start(&self) -> Session {
        let chat = self.chat(&uuid());
        append(&chat.path, &[json!({ "kind": 0, "v": state(&chat.id, &[]) })]);
        chat
    }

    pub fn chat(&self, id: &str) -> Session {
        let path = self.storage.join(format!("chatSessions/{id}.jsonl"));
        Session { window: self.clone(), id: id.to_owned(), path, end: Cell::default() }
    }

    pub fn chats(&self) -> Vec<Session> {
        let names = snapshot(&self.storage.join("chatSessions")).into_keys();
        names.map(|name| self.chat(name.file_stem().unwrap().to_str().unwrap())).collect()
    }

    pub fn database(&self) -> rusqlite::Connection {
        let database = rusqlite::Connection::open(self.storage.join("state.vscdb")).unwrap();
        database
            .execute(
                "CREATE TABLE IF NOT EXISTS ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)",
                [],
            )
            .unwrap();
        database
    }

    pub fn set_index(&self, index: &str) {
        self.database().execute("INSERT INTO ItemTable VALUES (?, ?)", [INDEX_KEY, index]).unwrap();
    }

    pub fn listed(&self) -> Value {
        let text =
            self.database()
                .query_row("SELECT value FROM ItemTable WHERE key = ?", [INDEX_KEY], |row| row.get(0));
        text.map_or(Value::Null, |text: String| {
            serde_json::from_str::<Value>(&text).unwrap()["entries"].take()
        })
    }
}

pub struct Session {
    pub window: Window,
    pub id: String,
    pub path: PathBuf,
    /// The file's length when we last wrote, and how many requests it had.
    end: Cell<(u64, usize)>,
}

impl Session {
    /// Adds a request as VS Code does: running at first, and then in pieces.
    pub fn add(&self, mut request: Value) {
        let len = || self.path.metadata().unwrap().len();
        let index = if self.end.get().0 == len() { self.end.get().1 } else { self.requests().len() };
        let set = |member: &str, request: &mut Value| json!({ "kind": 1, "k": ["requests", index, member], "v": request[member].take() });
        let (result, finished) = (set("result", &mut request), set("modelState", &mut request));
        let parts = json!({ "kind": 2, "k": ["requests", index, "response"], "v": request["response"].take(), "i": 0 });
        (request["modelState"], request["response"]) = (json!({ "value": 0 }), json!([{ "value": "Do" }]));
        append(
            &self.path,
            &[json!({ "kind": 2, "k": ["requests"], "v": [request] }), parts, result, finished],
        );
        self.end.set((len(), index + 1));
    }

    pub fn turn(&self, prompt: &str) {
        self.add(request(prompt, &[]));
    }

    pub fn say(&self, prompt: &str) {
        self.turn(prompt);
        self.fire("stop");
    }

    pub fn payload(&self) -> Value {
        let transcript =
            self.window.storage.join(format!("GitHub.copilot-chat/transcripts/{}.jsonl", self.id));
        json!({ "session_id": self.id, "transcript_path": transcript, "cwd": self.window.checkout.root, "timestamp": uuid() })
    }

    pub fn fire(&self, event: &str) -> Output {
        self.window
            .checkout
            .run_with_input(&format!("hook copilot {event}"), self.payload().to_string())
            .success()
    }

    pub fn requests(&self) -> Vec<Value> {
        let mut state = Value::Null;
        for mut row in rows(&self.path) {
            let (kind, value) = (row["kind"].as_u64().expect("an operation"), row["v"].take());
            let steps = row["k"].as_array().into_iter().flatten();
            let target = steps.fold(&mut state, |at, step| match step.as_str() {
                Some(name) => &mut at[name],
                None => &mut at[step.as_u64().unwrap() as usize],
            });
            if kind == 2 {
                let items = target.as_array_mut().unwrap();
                items.truncate(row["i"].as_u64().map_or(usize::MAX, |len| len as usize));
                items.extend(value.as_array().into_iter().flatten().cloned());
            } else {
                *target = value;
            }
        }
        assert!(
            state["sessionId"] == self.id
                && state["creationDate"].is_number()
                && state["responderUsername"].is_string()
        );
        state["requests"].as_array().unwrap().clone()
    }

    pub fn prompts(&self) -> Vec<String> {
        self.requests()
            .iter()
            .map(|request| request["message"]["text"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Rewrites the log as one line, with only what VS Code knows.
    pub fn compact(&self) {
        write(&self.path, format!("{}\n", json!({ "kind": 0, "v": state(&self.id, &self.requests()) })));
    }

    pub fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }
}

pub fn cursor_folder(checkout: &Checkout) -> PathBuf {
    let words = checkout.root.to_str().unwrap().split(|c: char| !c.is_ascii_alphanumeric());
    let slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    checkout.machine.home.join(".cursor/projects").join(slug).join("agent-transcripts")
}

pub fn cursor_turn(prompt: &str, calls: &[(&str, Value)]) -> Vec<Value> {
    let row = |role, block| json!({ "role": role, "message": { "content": [block] } });
    let text = format!("<rules>PRIVATE rules</rules>\n<user_query>\n{prompt}\n</user_query>");
    let mut rows = vec![row("user", json!({ "type": "text", "text": text }))];
    rows.extend(
        calls.iter().map(|(name, input)| {
            row("assistant", json!({ "type": "tool_use", "name": name, "input": input }))
        }),
    );
    rows.extend([
        row("assistant", json!({ "type": "text", "text": "Done." })),
        json!({ "type": "turn_ended", "status": "success" }),
    ]);
    rows
}

/// A chat in Cursor.
pub struct Composer {
    pub checkout: Checkout,
    pub id: String,
    pub path: PathBuf,
    /// How long the mark is that ends the file.
    mark: Cell<u64>,
}

impl Composer {
    pub fn start(checkout: &Checkout) -> Self {
        Self::with_id(checkout, &uuid())
    }

    pub fn with_id(checkout: &Checkout, id: &str) -> Self {
        let path = cursor_folder(checkout).join(format!("{id}/{id}.jsonl"));
        Self { checkout: checkout.clone(), id: id.to_owned(), path, mark: Cell::new(0) }
    }

    /// As Cursor does, takes away the mark that ended the last turn.
    pub fn turn(&self, prompt: &str, calls: &[(&str, Value)]) {
        if let Ok(file) = File::options().write(true).open(&self.path) {
            file.set_len(file.metadata().unwrap().len() - self.mark.get()).unwrap();
        }
        let rows = cursor_turn(prompt, calls);
        self.mark.set(rows.last().unwrap().to_string().len() as u64 + 1);
        append(&self.path, &rows);
    }

    pub fn say(&self, prompt: &str) {
        self.fire("prompt");
        self.turn(prompt, &[]);
        self.fire("stop");
    }

    pub fn payload(&self) -> Value {
        json!({
            "conversation_id": self.id, "generation_id": uuid(), "cursor_version": "3",
            "workspace_roots": [self.checkout.root], "transcript_path": self.path.exists().then_some(&self.path),
        })
    }

    pub fn fire(&self, event: &str) -> Output {
        self.checkout
            .run_with_input(&format!("hook cursor {event}"), format!("\u{feff}{}", self.payload()))
            .success()
    }

    pub fn prompts(&self) -> Vec<String> {
        let query = |row: &Value| {
            let text = row["message"]["content"][0]["text"].as_str()?;
            Some(text.split_once("<user_query>\n")?.1.strip_suffix("\n</user_query>")?.to_owned())
        };
        rows(&self.path).iter().filter_map(query).collect()
    }
}
