//! Which rows are the conversation. Export and restore both ask, so that a forged store gains nothing.

use crate::files::json::{Edit, Json, Node};
use crate::store::Kind;

/// Request logs, snapshots, progress, modes and settings, and titles, which travel on their own.
const BOOKKEEPING_ROWS: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "cost-state",
    "custom-title",
    "last-prompt",
    "mode",
    "permission-mode",
    "progress",
    "queue-operation",
    "summary",
    "tools-used",
    "worktree-state",
    super::ORIGIN_ROW,
];
const BOOKKEEPING_PREFIXES: &[&str] = &["api-request", "file-history"];
const BOOKKEEPING_SUBTYPES: &[&str] =
    &["api_error", "bridge_status", "memory_saved", "stop_hook_summary", "turn_duration"];

/// Attachments are context that Claude Code adds, and adds again on another machine. One whose type has any
/// of these words holds the person's instructions, memory, tools or settings.
const CONTEXT_WORDS: &[&str] = &[
    "account",
    "budget",
    "context",
    "date",
    "delta",
    "diagnostics",
    "effort",
    "environment",
    "hook",
    "instructions",
    "listing",
    "mcp",
    "memories",
    "memory",
    "mode",
    "model",
    "permission",
    "permissions",
    "reminder",
    "sandbox",
    "session",
    "skill",
    "skills",
    "snapshot",
    "style",
    "tools",
    "usage",
];

/// Second copies of tool output, and grants.
const DROPPED_MEMBERS: &[&str] =
    &["mcpMeta", "permissionDecision", "permissionMode", "toolLimits", "toolUseResult"];

/// Text in a user row that came from Claude Code, and asked nothing of the model.
const LOCAL_TEXT: &[&str] = &["<command-name>", "<local-command-", INTERRUPTED];
pub const INTERRUPTED: &str = "[Request interrupted by user";
/// Text in a user row that reaches the model, but is no prompt.
const RELAYED_TEXT: &[&str] = &["<bash-", "<task-notification>", "Operation stopped by hook:"];

/// How a row travels, if it does.
pub fn kind(row: &Json<'_>) -> Option<Kind> {
    part(row).map(|kind| if row.get("uuid").is_string() { kind } else { Kind::Aside })
}

/// The part that a row plays in the conversation, if any.
pub fn part(row: &Json<'_>) -> Option<Kind> {
    match row.get("type").word() {
        "user" => Some(user_kind(row)),
        "assistant" => Some(if is_synthetic(row) { Kind::Aside } else { Kind::Step }),
        "system" => match row.get("subtype").word() {
            "compact_boundary" => Some(Kind::Step),
            subtype => (!BOOKKEEPING_SUBTYPES.contains(&subtype)).then_some(Kind::Aside),
        },
        "attachment" => {
            let mut words = row.get("attachment").get("type").word().split('_');
            (!words.any(|word| CONTEXT_WORDS.contains(&word))).then_some(Kind::Aside)
        }
        other if BOOKKEEPING_ROWS.contains(&other) => None,
        other if BOOKKEEPING_PREFIXES.iter().any(|prefix| other.starts_with(prefix)) => None,
        _ => Some(Kind::Aside),
    }
}

fn user_kind(row: &Json<'_>) -> Kind {
    let content = row.get("message").get("content");
    let starts_with = |marks: &[&str]| marks.iter().any(|mark| first_text(content).starts_with(mark));
    if content.children().any(|block| block.get("type").word() == "tool_result") {
        Kind::Step
    } else if row.get("isMeta").is_true() || starts_with(LOCAL_TEXT) {
        Kind::Aside
    } else if row.get("isCompactSummary").is_true()
        || row.get("isSidechain").is_true()
        || starts_with(RELAYED_TEXT)
    {
        Kind::Step
    } else {
        Kind::Prompt
    }
}

/// A reply that Claude Code made up, such as an API error or the filler that it adds on resuming.
fn is_synthetic(row: &Json<'_>) -> bool {
    row.get("message").get("model").word() == "<synthetic>"
}

/// A message's first text, as written.
pub fn first_text(content: Node<'_>) -> &str {
    content.children().next().map_or(content, |block| block.get("text")).word()
}

pub fn drop_members(row: &Json<'_>, edit: &mut Edit<'_>) {
    edit.remove_members(row.root(), DROPPED_MEMBERS);
}

/// Whether no turn is running if this is the last row; `None` for a row that does not tell.
pub fn ends_turn(row: &Json<'_>) -> Option<bool> {
    let message = row.get("message");
    match row.get("type").word() {
        "assistant" => {
            let last_block = message.get("content").children().last().map(|block| block.get("type").word());
            Some(matches!(last_block, None | Some("text")) && message.get("stop_reason").word() != "tool_use")
        }
        "user" if first_text(message.get("content")).starts_with(INTERRUPTED) => Some(true),
        "user" => kind(row)?.in_sequence().then_some(false),
        "system" => {
            matches!(row.get("subtype").word(), "stop_hook_summary" | "turn_duration").then_some(true)
        }
        _ => None,
    }
}
