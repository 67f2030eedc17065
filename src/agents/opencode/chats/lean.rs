//! Which parts of an OpenCode message are the conversation.

use std::borrow::Cow;
use std::path::Path;

use serde_json::json;

use crate::agents::chats::{Origin, STUB};
use crate::agents::tools::{self, Keeps};
use crate::files::json::{Edit, Json, Node};
use crate::store::Kind;

/// Any other tool is an MCP server's or a plugin's.
#[rustfmt::skip]
pub const OWN_TOOLS: &[&str] = &[
    "apply_patch", "bash", "codesearch", "edit", "glob", "grep", "invalid", "list", "lsp", "multiedit", "patch",
    "plan_enter", "plan_exit", "question", "read", "skill", "task", "todoread", "todowrite", "webfetch", "websearch", "write",
];
/// Announces the text of a file that the prompt names with `@`.
const FILE_HEADING: &str = "Called the Read tool with the following input: ";

pub fn is_typed(part: Node<'_>) -> bool {
    matches!(part.get("type").word(), "text" | "file" | "subtask") && !part.get("synthetic").is_true()
}

/// `None` for anything but a message.
pub fn kind(record: &Json<'_>) -> Option<Kind> {
    match record.get("info").get("role").word() {
        _ if !record.get("id").word().starts_with("msg") => None,
        "user" if record.get("parts").children().any(is_typed) => Some(Kind::Prompt),
        "user" | "assistant" => Some(Kind::Step),
        _ => None,
    }
}

pub fn trim<'a>(record: &Json<'a>, cwd: &Path, keeps: &mut Keeps<'_>) -> Cow<'a, str> {
    let (info, mut edit) = (record.get("info"), record.edit());
    edit.keep_members(record.root(), &["id", "info", "parts"]);
    // A system prompt, and tool grants that OpenCode would obey.
    edit.remove_members(info, &["system", "tools", "permission"]);
    let is_users = info.get("role").word() == "user";
    if is_users {
        edit.remove(info.get("summary"));
    }
    edit.keep_members(info.get("error").get("data"), &["message", "isRetryable", "providerID", "retries"]);

    let (is_prompt, mut keeps_next) = (kind(record) == Some(Kind::Prompt), None);
    for (index, part) in record.get("parts").children().enumerate() {
        let (text, announced) = (part.get("text"), keeps_next.take());
        match part.get("type").word() {
            "text" if is_users && part.get("synthetic").is_true() => match announced {
                Some(true) => drop_instructions(text, &mut edit),
                Some(false) => edit.replace_string(text, STUB),
                None if text.word().starts_with(FILE_HEADING) => {
                    let input = text.text().split_off(FILE_HEADING.len());
                    let keeps_input =
                        |input: Json<'_>| tools::keeps_files(input.root(), &["filePath"], cwd, keeps);
                    keeps_next = Some(Json::parse_str(&input).is_ok_and(keeps_input));
                }
                // A message that OpenCode wrote itself. All else that it adds is context.
                None if !is_prompt && index == 0 => {}
                None => edit.remove(part),
            },
            "file" if announced == Some(false) || is_outside(part, cwd, keeps) => edit.remove(part),
            "tool" => trim_call(part, cwd, keeps, &mut edit),
            // OpenCode would run one that has no answer.
            "subtask" => {
                edit.replace(part, json!({ "type": "text", "text": part.get("prompt").text() }).to_string())
            }
            "step-start" => edit.keep_members(part, &["type"]),
            "step-finish" | "patch" | "snapshot" | "retry" => edit.remove(part),
            _ => {}
        }
    }
    edit.finish()
}

/// An attachment that OpenCode added itself does not say where it is from.
fn is_outside(file: Node<'_>, cwd: &Path, keeps: &mut Keeps<'_>) -> bool {
    file.get("synthetic").is_true() || !tools::keeps_files(file.get("source"), &["path", "uri"], cwd, keeps)
}

fn trim_call(part: Node<'_>, cwd: &Path, keeps: &mut Keeps<'_>, edit: &mut Edit<'_>) {
    let (tool, state) = (part.get("tool").word(), part.get("state"));
    edit.keep_members(state.get("metadata"), &["exit", "sessionId", "interrupted"]);
    let is_kept = match tool != "skill" && OWN_TOOLS.contains(&tool) {
        true => tools::keeps_files(state.get("input"), &["filePath", "path"], cwd, keeps),
        false => keeps(Origin::Mcp),
    };
    if !is_kept {
        edit.replace_string(state.get("output"), STUB);
        edit.replace_string(state.get("error"), STUB);
        edit.remove(state.get("attachments"));
    } else if tool == "read" {
        drop_instructions(state.get("output"), edit);
    }
}

/// Reading a file brings along the instruction files of the folders above it.
fn drop_instructions(output: Node<'_>, edit: &mut Edit<'_>) {
    if output.word().contains("<system-reminder>\\nInstructions from: ") {
        let text = output.string().unwrap_or_default();
        let rest =
            tools::without_sections(text, "<system-reminder>\nInstructions from: ", "</system-reminder>");
        edit.replace_string(output, &rest);
    }
}
