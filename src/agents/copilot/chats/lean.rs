//! What of a request travels. Export and restore both pass it through here.

use std::path::Path;

use serde_json::{Value, json};

use super::log;
use super::paths::System;
use crate::agents::chats::{Origin, STUB};
use crate::agents::tools::{Keeps, keeps_file, keeps_files};
use crate::files::json::{Edit, Json, Node};

/// Parts a fork's own suffix from the id that a request has in the store.
pub const FORK_SEPARATOR: char = '~';

#[rustfmt::skip]
const MEMBERS: &[&str] = &[
    "requestId", "responseId", "timestamp", "responseTimestamp", "agent", "modelId", "modeInfo", "message",
    "variableData", "response", "result", "modelState", "isCanceled",
];
/// The rendered prompts are not among these: they quote instruction files, memory and attachments.
#[rustfmt::skip]
const METADATA: &[&str] = &[
    "toolCallRounds", "toolCallResults", "summary", "summaries", "modelMessageId", "responseId", "sessionId", "agentId",
];
/// Progress, checkpoints, what hooks said, and buttons that would run or approve something.
#[rustfmt::skip]
const DROPPED_PARTS: &[&str] = &[
    "command", "confirmation", "elicitation", "elicitation2", "elicitationSerialized", "hook", "mcpServersStarting",
    "prepareToolInvocation", "progressMessage", "progressTask", "progressTaskSerialized", "undoStop",
];
/// These read the person's skills and other chats, and name no file.
const OUTSIDE_TOOLS: &[&str] = &["skill", "session_store_sql"];
const PATH_MEMBERS: &[&str] = &["filePath", "filePaths", "dirPath", "path", "includePattern"];

pub fn stored_id(id: Node<'_>) -> &str {
    id.word().split(FORK_SEPARATOR).next().unwrap_or_default()
}

/// A tool's result as plain text, in the form that VS Code revives.
pub fn tool_result(text: &str) -> Value {
    json!({ "$mid": 20, "content": [{ "$mid": 21, "value": text }] })
}

/// The text of a result, which is mostly a tree of prompt elements with a line in each leaf.
pub fn result_text(result: Node<'_>) -> String {
    let mut text = String::new();
    for part in result.get("content").children() {
        let value = part.get("value");
        let leaves = value.descendants().filter(|node| node.get("text").is_string());
        let pieces = leaves.map(|leaf| (leaf.get("text"), leaf.get("lineBreakBefore").is_true()));
        for (piece, on_new_line) in pieces.chain(value.is_string().then_some((value, true))) {
            if on_new_line && !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text.push_str(&piece.string().unwrap_or_default());
        }
    }
    text
}

/// The id that the model gave a call. Copilot adds a counter to it.
pub fn call_id(id: &str) -> &str {
    id.split("__vscode").next().unwrap_or(id)
}

/// Plan mode keeps its plan among the agent's memory files.
pub fn is_plan(arguments: Node<'_>) -> bool {
    arguments.get("path").word().ends_with("/session/plan.md")
}

/// `suffix` is added to the request's ids.
pub fn request(request: &Json<'_>, suffix: &str, cwd: &Path, keeps: &mut Keeps<'_>) -> String {
    let mut lean = Lean { edit: request.edit(), cwd, keeps };
    let (root, edit) = (request.root(), &mut lean.edit);
    edit.keep_members(root, MEMBERS);
    for id in [root.get("requestId"), root.get("responseId")] {
        edit.replace(id, format!("\"{}{suffix}\"", stored_id(id)));
    }
    edit.keep_members(root.get("modeInfo"), &["kind", "isBuiltin", "modeId", "modeName"]);
    for list in ["slashCommands", "disambiguation"] {
        edit.replace(root.get("agent").get(list), "[]");
    }
    // One that was abandoned must read as finished when it is the last of a restored chat.
    if !log::is_finished(request) {
        let time = root.get("timestamp").parse::<u64>();
        edit.set(root, "modelState", json!({ "value": 2, "completedAt": time }).to_string());
        if !root.get("result").is_object() {
            edit.set(root, "result", "{}");
        }
    }
    root.get("variableData").get("variables").children().for_each(|variable| lean.attachment(variable));
    root.get("response").children().for_each(|part| lean.part(part));
    lean.result(root.get("result"));
    for node in ["response", "result", "variableData"].into_iter().flat_map(|it| root.get(it).descendants()) {
        match &*node.key() {
            // A trusted text may hold links that run commands.
            "isTrusted" => lean.edit.replace(node, "false"),
            // A URI's cached forms would go on naming the writer's root.
            "external" | "fsPath" if node.parent().get("scheme").exists() => lean.edit.remove(node),
            _ => {}
        }
    }
    lean.edit.finish().into_owned()
}

struct Lean<'a, 'k> {
    edit: Edit<'a>,
    cwd: &'a Path,
    keeps: &'a mut Keeps<'k>,
}

impl Lean<'_, '_> {
    /// Whether every file that has a URI inside `holder` may travel.
    fn keeps_uris(&mut self, holder: Node<'_>) -> bool {
        let mut uris = holder.descendants().filter(|node| node.is_object() && node.get("scheme").is_string());
        uris.all(|uri| {
            let path = uri.get("path").text();
            let path = if System::HERE == System::Windows { path.trim_start_matches('/') } else { &path };
            uri.get("scheme").word().starts_with("http") || keeps_file(path, self.cwd, self.keeps)
        })
    }

    /// VS Code attaches instruction files, and much else, by itself.
    fn attachment(&mut self, variable: Node<'_>) {
        let is_kept = match variable.get("kind").word() {
            "image" | "paste" => true,
            "file" | "directory" | "symbol" => {
                !variable.get("id").word().starts_with("vscode.prompt") && self.keeps_uris(variable)
            }
            _ => false,
        };
        if !is_kept {
            self.edit.remove(variable);
        }
    }

    fn part(&mut self, part: Node<'_>) {
        let kind = part.get("kind").word();
        if DROPPED_PARTS.contains(&kind) || (kind.ends_with("EditGroup") && !self.keeps_uris(part.get("uri")))
        {
            return self.edit.remove(part);
        }
        // These two name a standing approval.
        if matches!(part.get("isConfirmed").get("type").raw(), "2" | "3") {
            self.edit.replace(part.get("isConfirmed"), r#"{"type":1}"#);
        }
        // The details are a second copy of the output, but they alone say that a call failed.
        match part.get("resultDetails") {
            details if details.get("isError").is_true() => {
                self.edit.replace(details, r#"{"input":"","output":[],"isError":true}"#);
            }
            details => self.edit.remove(details),
        }
        match part.get("toolSpecificData") {
            data if data.get("kind").word() == "terminal" => {
                self.edit.remove_members(data, &["autoApproveInfo", "confirmation"])
            }
            data if matches!(data.get("kind").word(), "todoList" | "subagent") => {}
            data => self.edit.remove(data),
        }
    }

    fn result(&mut self, result: Node<'_>) {
        let metadata = result.get("metadata");
        self.edit.keep_members(result, &["errorDetails", "timings", "details", "metadata"]);
        self.edit.remove(result.get("errorDetails").get("confirmationButtons"));
        self.edit.keep_members(metadata, METADATA);
        let mut verdicts = std::collections::HashMap::new();
        for round in metadata.get("toolCallRounds").children() {
            self.edit.keep_members(
                round,
                &["id", "response", "toolCalls", "toolInputRetry", "summary", "timestamp"],
            );
            for call in round.get("toolCalls").children() {
                verdicts.insert(call.get("id").word(), self.call(call));
            }
        }
        for output in metadata.get("toolCallResults").children() {
            // A result whose call cannot be found could have come from anywhere.
            let is_kept = verdicts.get(&*output.key()).copied().unwrap_or_else(|| (self.keeps)(Origin::Mcp));
            // As one text, a secret that spans lines can be recognised.
            let text = if is_kept && self.keeps_uris(output) { result_text(output) } else { STUB.to_owned() };
            self.edit.replace(output, tool_result(&text).to_string());
        }
    }

    /// Returns whether the call's result may travel.
    fn call(&mut self, call: Node<'_>) -> bool {
        let (name, text) = (call.get("name").word(), call.get("arguments").text());
        let Ok(arguments) = Json::parse_str(&text) else { return (self.keeps)(Origin::Mcp) };
        let arguments = arguments.root();
        if name == "memory" && !is_plan(arguments) {
            self.edit.replace_string(call.get("arguments"), "{}");
            return false;
        }
        if name.starts_with("mcp_")
            || OUTSIDE_TOOLS.contains(&name)
            || arguments.get("includeIgnoredFiles").is_true()
        {
            return (self.keeps)(Origin::Mcp);
        }
        keeps_files(arguments, PATH_MEMBERS, self.cwd, self.keeps)
    }
}
