//! What the previous turn changed, from the tool calls that did not fail.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::path::Path;

use super::channels::{Channel, Channels};
use super::shell;
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::agents::conversation::{Action, Call, What};
use crate::error::Result;
use crate::machine::Machine;

/// The first of these words in an MCP tool's name says whether it reads or writes.
const READS: &[&str] = &[
    "check", "describe", "download", "fetch", "find", "get", "list", "query", "read", "retrieve", "search",
    "show", "view",
];
const WRITES: &[&str] = &[
    "add",
    "append",
    "archive",
    "assign",
    "close",
    "commit",
    "create",
    "delete",
    "deploy",
    "duplicate",
    "edit",
    "insert",
    "merge",
    "move",
    "patch",
    "post",
    "publish",
    "push",
    "put",
    "remove",
    "rename",
    "reply",
    "save",
    "send",
    "set",
    "submit",
    "transition",
    "update",
    "upload",
    "upsert",
    "write",
];

/// The kinds of change, in order of name. `prompt` is the one being submitted, which some agents record first.
pub fn in_previous_turn(
    machine: &Machine,
    agent: &Agent,
    chat: &NativeChat,
    prompt: Option<&str>,
    channels: &Channels,
) -> Result<BTreeSet<String>> {
    let (mut changes, mut failed, mut is_last) = (BTreeSet::new(), HashSet::new(), true);
    agent.chats.look_back(machine, chat, &mut |event| {
        match event.what {
            What::Prompt(text) if is_last && prompt.is_none_or(|prompt| text.contains(prompt.trim())) => {}
            What::Prompt(_) => return ControlFlow::Break(()),
            What::Notice(_) => return ControlFlow::Continue(()),
            What::Outcome(outcome) => failed.extend(outcome.failed_call()),
            What::Call(call) if !failed.contains(&call.id) => {
                changes.extend(changes_of(call, &chat.cwd, channels))
            }
            _ => {}
        }
        is_last = false;
        ControlFlow::Continue(())
    })?;
    Ok(changes)
}

fn changes_of(call: Call, cwd: &Path, channels: &Channels) -> Vec<String> {
    let is_write_back = |target: &str| channels.enabled().any(|channel| is_destination(channel, target));
    match call.action {
        Action::Edit(edits)
            if edits.is_empty() || edits.iter().any(|edit| shell::is_lasting(&edit.path, cwd)) =>
        {
            vec![call.tool]
        }
        Action::Shell(line) => {
            let target = |change: &str| change.replacen("gh ", "github ", 1).replacen("glab ", "gitlab ", 1);
            shell::changes(&line, cwd)
                .into_iter()
                .filter(|change| !(change.contains(" issue ") && is_write_back(&target(change))))
                .collect()
        }
        Action::Mcp { server, tool } if writes(&tool) => {
            // A connector's server may be named by an id, and then only the tool tells whose it is.
            let maker = if tool == "save_issue" { "linear" } else { "" };
            if is_write_back(&format!("{maker} {server} {tool}")) { Vec::new() } else { vec![tool] }
        }
        _ => Vec::new(),
    }
}

/// Whether `target` has every word of the channel's tool: "GitHub Issues" is `github create_issue`.
fn is_destination(channel: &Channel, target: &str) -> bool {
    let (target, tool) = (target.to_lowercase(), channel.tool.to_lowercase());
    let mut words = tool.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| target.contains(word.trim_end_matches('s')))
}

fn writes(tool: &str) -> bool {
    let spaced: String = tool
        .chars()
        .flat_map(|c| c.is_ascii_uppercase().then_some(' ').into_iter().chain([c.to_ascii_lowercase()]))
        .collect();
    let mut words = spaced.split(|c: char| !c.is_ascii_alphabetic());
    words
        .find(|word| READS.contains(word) || WRITES.contains(word))
        .is_some_and(|verb| WRITES.contains(&verb))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_verb_of_a_tool_decides() {
        for tool in [
            "create_pull_request",
            "notion-update-page",
            "editJiraIssue",
            "issue_write",
            "slack_post_message",
        ] {
            assert!(super::writes(tool), "{tool}");
        }
        for tool in [
            "get_post",
            "list_commits",
            "searchJiraIssues",
            "get_status_update",
            "settings",
            "resolve-library-id",
        ] {
            assert!(!super::writes(tool), "{tool}");
        }
    }
}
