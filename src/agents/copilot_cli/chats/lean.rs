//! Which of Copilot CLI's events are the conversation, and which parts of them.

use crate::files::json::{Edit, Json, Node};
use crate::store::Kind;

/// The events that are kept, each with the members of its data that are.
#[rustfmt::skip]
const KEPT: &[(&str, &[&str])] = &[
    ("user.message", &["content", "messageId", "attachments", "source"]),
    ("assistant.message", &[
        "messageId", "model", "content", "toolRequests", "reasoningText", "reasoningOpaque", "reasoningWireField",
        "reasoningBlocks", "encryptedContent", "phase", "chunkIndex", "chunkCount", "parentToolCallId",
    ]),
    ("assistant.reasoning", &["reasoningId", "content"]),
    ("tool.user_requested", &["toolCallId", "toolName", "arguments"]),
    // Its arguments repeat those of the request, and restore copies them from there.
    ("tool.execution_start", &["toolCallId", "toolName", "mcpServerName", "mcpToolName", "parentToolCallId"]),
    ("tool.execution_complete", &[
        "toolCallId", "success", "result", "error", "isUserRequested", "shellExecution", "parentToolCallId",
    ]),
    ("subagent.started", &["toolCallId", "agentName", "agentDisplayName", "agentDescription"]),
    ("subagent.completed", &["toolCallId", "agentName", "agentDisplayName"]),
    ("subagent.failed", &["toolCallId", "agentName", "agentDisplayName", "error"]),
    ("session.compaction_complete", &["success", "summaryContent", "messagesRemoved", "preCompactionMessagesLength"]),
    ("session.context_cleared", &["initialMessage", "messagesCleared"]),
    ("session.task_complete", &["summary", "success"]),
    ("abort", &["reason"]),
];

/// Any other type with one of these in its name is bookkeeping, private context, or something that Copilot obeys.
#[rustfmt::skip]
const DROPPED: &[&str] = &[
    "session", "assistant", "subagent", "system", "hook", "model", "tool", "skill", "mcp", "human_response",
    "permission", "sandbox", "approv", "auth", "memory", "instruction",
];

/// The sources of user messages that Copilot writes itself, from the person's private context.
const INJECTED: [&str; 4] = ["skill", "hook", "system", "instruction"];

fn members(row: &Json<'_>) -> Option<&'static [&'static str]> {
    let name = row.get("type").word();
    KEPT.iter().find(|(kept, _)| *kept == name).map(|(_, members)| *members)
}

pub fn is_subagents(row: &Json<'_>) -> bool {
    row.get("agentId").is_string() || row.get("data").get("parentToolCallId").is_string()
}

/// `None` for an event that stays behind.
pub fn kind(row: &Json<'_>) -> Option<Kind> {
    let (name, source) = (row.get("type").word(), row.get("data").get("source").word());
    match name {
        _ if name.is_empty() || !row.get("id").is_string() => None,
        "user.message" if INJECTED.iter().any(|start| source.starts_with(start)) => None,
        "user.message" if !is_subagents(row) => Some(Kind::Prompt),
        _ if members(row).is_some() => Some(Kind::Step),
        _ => DROPPED.iter().all(|word| !name.contains(word)).then_some(Kind::Aside),
    }
}

/// Leaves `parentId` to the caller.
pub fn trim(row: &Json<'_>, edit: &mut Edit<'_>) {
    let (data, Some(members)) = (row.get("data"), members(row)) else { return };
    edit.keep_members(row.root(), &["type", "data", "id", "timestamp", "agentId", "parentId"]);
    edit.keep_members(data, members);
    edit.keep_members(data.get("result"), &["content"]);
    // The bytes are in an event of their own, which cannot be told from a file that a tool read.
    let is_asset = |attachment: &Node<'_>| attachment.get("assetId").exists();
    data.get("attachments").children().filter(is_asset).for_each(|attachment| edit.remove(attachment));
}
