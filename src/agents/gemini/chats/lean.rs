//! Which of Gemini CLI's rows are the conversation, and which parts of them.

use std::borrow::Cow;

use serde_json::json;

use crate::agents::tools::without_sections;
use crate::files::json::{Edit, Json, Node};
use crate::store::Kind;

/// Gemini CLI puts instruction files, memory and hooks' output into messages, between these marks.
const CONTEXT: [(&str, &str); 4] = [
    ("<session_context>", "</session_context>"),
    ("<loaded_context>", "</loaded_context>"),
    ("<hook_context>", "</hook_context>"),
    ("--- Newly Discovered Project Context ---", "--- End Project Context ---"),
];
/// How its reports of the files open in an editor begin.
const EDITOR_CONTEXT: [&str; 2] =
    ["Here is the user's editor context", "Here is a summary of changes in the user's editor context"];

/// A message's content is a string, a part or a list of parts.
pub fn parts<'a>(content: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let (list, single) = if content.is_array() { (Some(content), None) } else { (None, Some(content)) };
    list.into_iter().flat_map(Node::children).chain(single.filter(|part| part.exists()))
}

pub fn text_node(part: Node<'_>) -> Node<'_> {
    if part.is_string() { part } else { part.get("text") }
}

/// What is left of a text without the context in it, if it has any. A mark in the middle of a line is
/// someone writing about it.
fn without_context(node: Node<'_>) -> Option<String> {
    let raw = node.word();
    if EDITOR_CONTEXT.iter().any(|start| raw.starts_with(start)) {
        return Some(String::new());
    }
    let opens_line = |mark: &str| {
        memchr::memmem::find_iter(raw.as_bytes(), mark).any(|at| at == 0 || raw[..at].ends_with("\\n"))
    };
    let mut found = CONTEXT.iter().filter(|(open, _)| opens_line(open)).peekable();
    found.peek()?;
    Some(found.fold(node.string()?, |text, (open, close)| without_sections(text, open, close)).into_owned())
}

/// The text of a part of a user message, as the person gave it.
pub fn own_text(part: Node<'_>) -> Option<Cow<'_, str>> {
    let node = text_node(part);
    without_context(node).map(Cow::Owned).or_else(|| node.string())
}

fn is_context(part: Node<'_>) -> bool {
    without_context(text_node(part)).is_some_and(|rest| rest.is_empty())
}

pub fn has_responses(row: &Json<'_>) -> bool {
    parts(row.get("content")).any(|part| part.get("functionResponse").exists())
}

/// `None` for a row that is no message, or one that stays behind.
pub fn message_kind(row: &Json<'_>) -> Option<Kind> {
    let id = row.get("id").string()?;
    match row.get("type").word() {
        "info" | "warning" | "error" => None,
        // Merely opening a chat makes up an answer for each call that has none.
        "user" if has_responses(row) && id.ends_with("_response") => Some(Kind::Aside),
        "user" if has_responses(row) => Some(Kind::Step),
        "user" => {
            let first = parts(row.get("content")).find(|&part| !is_context(part))?;
            Some(if text_node(first).word().contains("<state_snapshot>") { Kind::Step } else { Kind::Prompt })
        }
        _ => Some(Kind::Step),
    }
}

pub fn trim(row: &Json<'_>, edit: &mut Edit<'_>) {
    // Gemini CLI takes a row with one of the last three for that, whatever else it holds.
    edit.remove_members(row.root(), &["tokens", "$set", "$patch", "$rewindTo"]);
    for call in row.get("toolCalls").children() {
        edit.keep_members(
            call,
            &["id", "name", "args", "status", "timestamp", "displayName", "result", "agentId"],
        );
        parts(call.get("result")).for_each(|part| trim_part(part, edit));
    }
    if row.get("type").word() == "user" {
        parts(row.get("content")).for_each(|part| trim_part(part, edit));
    }
}

fn trim_part(part: Node<'_>, edit: &mut Edit<'_>) {
    for text in [text_node(part), part.get("functionResponse").get("response").get("output")] {
        match without_context(text) {
            Some(rest) if rest.is_empty() && text_node(part).exists() => edit.remove(part),
            Some(rest) => edit.replace_string(text, &rest),
            None => {}
        }
    }
}

/// What a `$patch` does to the list of messages, as when a chat is compressed. Its other changes repeat
/// what the messages already say, with the context put back.
pub fn rearrangement(row: &Json<'_>) -> Option<String> {
    let lists = ["removeIds", "orderIds"].into_iter().filter_map(|name| {
        Some((name.to_owned(), json!(row.get("$patch").get(name).parse::<Vec<String>>()?)))
    });
    let patch: serde_json::Map<_, _> = lists.collect();
    (!patch.is_empty()).then(|| json!({ "$patch": patch }).to_string())
}
