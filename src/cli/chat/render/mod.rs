//! A conversation for people to read. Whatever a chat holds stays text, in each of these forms.

mod highlight;
pub mod html;
pub mod markdown;
pub mod terminal;

use similar::{ChangeTag, TextDiff};

use crate::agents::conversation::{Action, Call, FileEdit};
use crate::chat::history::{Conversation, Turn};
use crate::words::{count, when};

const FOLDED_CHARS: usize = 100;
const DIFF_CONTEXT: usize = 3;

/// The agent, the author, the branch, the length and the date.
fn byline(conversation: &Conversation) -> Vec<String> {
    let parts = [
        Some(conversation.agent.title.to_owned()),
        Some(conversation.author.name.clone()),
        conversation.branch.clone(),
        Some(count(conversation.total_turns, "turn")),
        conversation.last_active.map(when),
    ];
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect()
}

fn turn_heading(turn: &Turn) -> String {
    let name = if turn.number == 0 { "Start".to_owned() } else { format!("Turn {}", turn.number) };
    turn.time.map_or(name.clone(), |time| format!("{name} · {}", when(time)))
}

/// What a call was given, when it is unfolded.
enum Detail<'a> {
    None,
    Code { language: &'static str, text: String },
    Prose(&'a str),
    Edits(&'a [FileEdit]),
}

fn detail(call: &Call) -> Detail<'_> {
    match &call.action {
        Action::Read(_) => Detail::None,
        Action::Shell(line) => Detail::Code { language: "sh", text: line.clone() },
        Action::Edit(edits) => Detail::Edits(edits),
        Action::Plan { text, .. } => Detail::Prose(text),
        Action::Mcp { .. } | Action::Other => match serde_json::from_str::<serde_json::Value>(&call.input) {
            Ok(arguments) if arguments.as_object().is_some_and(serde_json::Map::is_empty) => Detail::None,
            Ok(arguments) => Detail::Code { language: "json", text: format!("{arguments:#}") },
            Err(_) => Detail::Code { language: "", text: call.input.clone() },
        },
    }
}

/// An edit's lines, each after `-`, `+` or a space. Unchanged stretches shrink to `…`.
fn diff(edit: &FileEdit) -> Vec<(char, &str)> {
    let (old, new): (Vec<&str>, Vec<&str>) = (edit.old.lines().collect(), edit.new.lines().collect());
    let diff = TextDiff::configure().timeout(std::time::Duration::from_millis(200)).diff_slices(&old, &new);
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(DIFF_CONTEXT) {
        lines.extend((!lines.is_empty()).then_some((' ', "…")));
        lines.extend(hunk.iter().flat_map(|step| step.iter_changes(&old, &new)).map(|change| {
            match change.tag() {
                ChangeTag::Delete => ('-', change.value()),
                ChangeTag::Insert => ('+', change.value()),
                ChangeTag::Equal => (' ', change.value()),
            }
        }));
    }
    lines
}
