//! Which rows are the conversation. Export and restore both ask, so that a forged store gains nothing.

use crate::files::json::{Edit, Json, Node};
use crate::store::{Key, Kind};

/// Of `session_meta`, all but the saved system prompt, the account, the provider, the workspace roots and
/// the references to other rollouts.
const META_MEMBERS: &[&str] = &[
    "agent_nickname",
    "agent_path",
    "agent_role",
    "cli_version",
    "cwd",
    "history_mode",
    "id",
    "multi_agent_version",
    "originator",
    "parent_thread_id",
    "session_id",
    "source",
    "thread_source",
    "timestamp",
];
/// Of `compacted`, all but second copies and the settings to resume with.
const COMPACTED_MEMBERS: &[&str] = &["message", "replacement_history"];

/// Settings, which Codex would obey, the person's instructions, and usage.
const DROPPED_ROWS: &[&str] = &["token_usage_record", "turn_context", "world_state"];
const DROPPED_EVENTS: &[&str] = &["session_configured", "thread_settings_applied", "token_count"];
/// Older events that repeat a tool's input and output, and those of hooks and approvals.
const DROPPED_EVENT_WORDS: &[&str] =
    &["approval", "begin", "delta", "end", "guardian", "hook", "permissions"];
const OUTPUT_COPIES: &[&str] = &["aggregated_output", "formatted_output"];

/// Context that Codex sends as the user's, and adds again on another machine: by its kind, and by its text
/// where there are no kinds.
const CONTEXT_WORDS: &[&str] =
    &["environment", "hook", "instructions", "memor", "permission", "plugin", "skill"];
const CONTEXT_TEXT: &[&str] =
    &["# AGENTS.md instructions", "<environment_context>", "<hook", "<skill", "<user_instructions>"];
/// Text that Codex sends as the user's, and that belongs to the conversation.
const RELAYED_TEXT: &[&str] = &["<subagent_notification>", "<turn_aborted>", "<user_shell_command>"];
const PASSTHROUGH: &str = "internal_chat_message_metadata_passthrough";

/// How a row travels, if it does.
pub fn kind(row: &Json<'_>) -> Option<Kind> {
    let payload = row.get("payload");
    match (row.get("type").word(), payload.get("type").word()) {
        ("response_item", _) => item_kind(payload),
        ("compacted", _) | ("event_msg", "task_started" | "thread_rolled_back") => Some(Kind::Step),
        ("event_msg", "item_completed") if payload.get("item").get("type").word().contains("Hook") => None,
        ("event_msg", "user_message") if is_context_text(payload.get("message").word()) => None,
        ("event_msg", event) if DROPPED_EVENTS.contains(&event) => None,
        ("event_msg", event) if event.split('_').any(|word| DROPPED_EVENT_WORDS.contains(&word)) => None,
        (other, _) => (!DROPPED_ROWS.contains(&other)).then_some(Kind::Aside),
    }
}

/// How an item of the model's history travels, if it does.
fn item_kind(item: Node<'_>) -> Option<Kind> {
    match (item.get("type").word(), item.get("role").word()) {
        ("message", "user") => {
            let first = own_parts(item).next()?.get("text").word();
            Some(if RELAYED_TEXT.iter().any(|mark| first.starts_with(mark)) {
                Kind::Step
            } else {
                Kind::Prompt
            })
        }
        ("additional_tools" | "ghost_snapshot", _) | (_, "developer" | "system") => None,
        _ => Some(Kind::Step),
    }
}

/// Ordinals are no use here: both machines hand out the same ones, and restore renumbers.
pub fn key(row: &Json<'_>, kind: Kind) -> Option<Key> {
    let payload = row.get("payload");
    let (outer, inner) = (row.get("type").word(), payload.get("type").word());
    let ids =
        [payload.get("item").get("id"), payload.get("id"), payload.get("call_id"), payload.get("turn_id")];
    match ids.into_iter().find(|id| id.is_string()) {
        _ if outer == "session_meta" => Some(Key::of(&[outer])),
        Some(id) if kind.in_sequence() || payload.get("item").exists() || inner == "task_complete" => {
            Some(Key::of(&[outer, inner, id.word()]))
        }
        _ => kind
            .in_sequence()
            .then(|| Key::of(&[outer, inner, payload.get("role").word(), row.get("timestamp").word()])),
    }
}

/// The parts of a user message that are not Codex's context.
pub fn own_parts(message: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut kinds = message.get(PASSTHROUGH).get("content_item_kinds").children();
    message.get("content").children().filter(move |part| match kinds.next().map(Node::word) {
        Some(kind) if kind.starts_with("user.") => true,
        Some(kind) if CONTEXT_WORDS.iter().any(|word| kind.contains(word)) => false,
        _ => !is_context_text(part.get("text").word()),
    })
}

fn is_context_text(text: &str) -> bool {
    CONTEXT_TEXT.iter().any(|mark| text.starts_with(mark))
}

/// Takes out of a row that travels the parts that do not.
pub fn trim(row: &Json<'_>, edit: &mut Edit<'_>) {
    let payload = row.get("payload");
    edit.remove_members(row.root(), &["metadata"]);
    match row.get("type").word() {
        "session_meta" => edit.keep_members(payload, META_MEMBERS),
        "response_item" => trim_item(payload, edit),
        "event_msg" => edit.remove_members(payload.get("item"), OUTPUT_COPIES),
        "compacted" => {
            edit.keep_members(payload, COMPACTED_MEMBERS);
            for item in payload.get("replacement_history").children() {
                match item_kind(item) {
                    Some(_) => trim_item(item, edit),
                    None => edit.remove(item),
                }
            }
        }
        _ => {}
    }
}

fn trim_item(item: Node<'_>, edit: &mut Edit<'_>) {
    let content = item.get("content");
    if item.get("role").word() == "user" && own_parts(item).count() < content.children().count() {
        edit.replace(content, format!("[{}]", own_parts(item).map(Node::raw).collect::<Vec<_>>().join(",")));
        edit.remove(item.get(PASSTHROUGH));
    }
}
