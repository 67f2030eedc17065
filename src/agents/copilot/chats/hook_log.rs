//! The transcript that Copilot writes for hooks. It is another format than a chat file, and lacks tool output.
//! Each of its turns is turned into the request that a chat file would hold.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::files::json::Json;

pub fn is_row(row: &Json<'_>) -> bool {
    row.get("type").is_string() && !row.get("kind").exists()
}

pub fn is_prompt(row: &Json<'_>) -> bool {
    row.get("type").word() == "user.message"
}

#[derive(Default)]
pub struct Turns {
    open: Option<Turn>,
}

#[derive(Default)]
struct Turn {
    id: String,
    prompt: String,
    started: Option<i64>,
    ended: Option<i64>,
    parts: Vec<Value>,
    rounds: Vec<Value>,
    results: serde_json::Map<String, Value>,
}

impl Turns {
    /// Returns the request that a new prompt ends.
    pub fn push(&mut self, row: &Json<'_>) -> Option<String> {
        let (data, time) = (row.get("data"), row.get("timestamp").parse().map(Timestamp::as_millisecond));
        if is_prompt(row) {
            let (id, prompt) = (row.get("id").text(), data.get("content").text());
            return self
                .open
                .replace(Turn { id, prompt, started: time, ended: time, ..Turn::default() })
                .map(Turn::request);
        }
        let turn = self.open.as_mut()?;
        turn.ended = time.or(turn.ended);
        match row.get("type").word() {
            "assistant.message" => turn.add_message(row),
            "tool.execution_complete" => {
                let failed = !data.get("success").is_true();
                let text = if failed { "ERROR: the tool failed" } else { "[the output was not recorded]" };
                turn.results.insert(data.get("toolCallId").text(), super::lean::tool_result(text));
            }
            _ => {}
        }
        None
    }

    pub fn finish(self) -> Option<String> {
        self.open.map(Turn::request)
    }
}

impl Turn {
    fn add_message(&mut self, row: &Json<'_>) {
        let data = row.get("data");
        let (text, thought) = (data.get("content").text(), data.get("reasoningText").text());
        self.parts.extend((!thought.is_empty()).then(|| json!({ "kind": "thinking", "value": thought })));
        self.parts.extend((!text.is_empty()).then(|| json!({ "value": format!("{text}\n\n") })));
        let mut calls = Vec::new();
        for call in data.get("toolRequests").children() {
            let (id, name, arguments) =
                (call.get("toolCallId").text(), call.get("name").text(), call.get("arguments"));
            self.parts.push(json!({
                "kind": "toolInvocationSerialized", "toolId": name, "toolCallId": id, "invocationMessage": name,
                "isConfirmed": { "type": 1 }, "isComplete": true,
            }));
            calls.push(json!({ "id": id, "name": name, "arguments": arguments.string().unwrap_or(arguments.raw().into()) }));
        }
        self.rounds.push(
            json!({ "id": row.get("id").text(), "response": text, "toolCalls": calls, "toolInputRetry": 0 }),
        );
    }

    fn request(self) -> String {
        let length = |text: &str| text.encode_utf16().count();
        let lines: Vec<_> = self.prompt.split('\n').collect();
        let part = json!({
            "kind": "text", "text": self.prompt, "range": { "start": 0, "endExclusive": length(&self.prompt) },
            "editorRange": {
                "startLineNumber": 1, "startColumn": 1,
                "endLineNumber": lines.len(), "endColumn": length(lines[lines.len() - 1]) + 1,
            },
        });
        let extension = json!({ "value": "GitHub.copilot-chat", "_lower": "github.copilot-chat" });
        let request = json!({
            "requestId": format!("request_{}", self.id), "responseId": format!("response_{}", self.id),
            "timestamp": self.started, "responseTimestamp": self.started,
            "agent": {
                "id": "github.copilot.editsAgent", "name": "agent", "fullName": "GitHub Copilot", "isDefault": true,
                "extensionId": extension, "metadata": {}, "locations": ["panel"], "modes": ["agent"],
                "slashCommands": [], "disambiguation": [],
            },
            "modeInfo": { "kind": "agent", "isBuiltin": true, "modeId": "agent" },
            "message": { "text": self.prompt, "parts": [part] },
            "variableData": { "variables": [] },
            "response": self.parts,
            "result": { "metadata": { "toolCallRounds": self.rounds, "toolCallResults": self.results } },
            "modelState": { "value": 1, "completedAt": self.ended },
        });
        request.to_string()
    }
}
