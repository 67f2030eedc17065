//! What a row says.

use super::lean;
use crate::agents::conversation::{Action, Call, Event, FileEdit, Outcome, What, lazy_text_of, text_of};
use crate::files::json::{Json, Node};
use crate::store::Kind;

pub fn of(row: &Json<'_>) -> Vec<Event> {
    let content = row.get("message").get("content");
    let said = match (row.get("type").word(), lean::part(row)) {
        ("user", Some(Kind::Prompt)) => vec![What::Prompt(as_typed(text_of(content)))],
        ("user", Some(Kind::Step)) => {
            let outcomes: Vec<What> = content.children().filter_map(outcome).collect();
            if outcomes.is_empty() { vec![What::Notice(text_of(content))] } else { outcomes }
        }
        ("user", Some(Kind::Aside)) if lean::first_text(content).starts_with(lean::INTERRUPTED) => {
            vec![What::Notice(text_of(content))]
        }
        ("assistant", Some(Kind::Step)) if content.is_string() => vec![What::Reply(text_of(content))],
        ("assistant", Some(Kind::Step)) => content.children().filter_map(reply).collect(),
        ("attachment", _) if row.get("attachment").get("type").word() == "queued_command" => {
            vec![What::Notice(text_of(row.get("attachment").get("prompt")))]
        }
        _ => Vec::new(),
    };
    Event::all_at(row.get("timestamp").parse(), said)
}

/// A slash command is recorded as tags around its name and arguments.
fn as_typed(text: String) -> String {
    let tagged =
        |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    match tagged("command-name").filter(|_| text.starts_with("<command-")) {
        Some(name) => format!("{name} {}", tagged("command-args").unwrap_or_default()).trim_end().to_owned(),
        None => text,
    }
}

fn outcome(block: Node<'_>) -> Option<What> {
    (block.get("type").word() == "tool_result").then(|| {
        let call = block.get("tool_use_id").word().to_owned();
        What::Outcome(Outcome {
            call,
            text: lazy_text_of(block.get("content")),
            failed: block.get("is_error").is_true(),
        })
    })
}

fn reply(block: Node<'_>) -> Option<What> {
    match block.get("type").word() {
        "text" => Some(What::Reply(block.get("text").text())),
        "thinking" => Some(block.get("thinking").text()).filter(|text| !text.is_empty()).map(What::Thought),
        "tool_use" | "server_tool_use" => {
            let (tool, input) = (block.get("name").text(), block.get("input"));
            let action = action(&tool, input);
            Some(What::Call(Call { id: block.get("id").text(), tool, input: input.raw().to_owned(), action }))
        }
        _ => None,
    }
}

fn action(tool: &str, input: Node<'_>) -> Action {
    let edit = |path: &str, change: Node<'_>, new: &str| {
        FileEdit::from_nodes(input.get(path), change.get("old_string"), change.get(new))
    };
    match tool {
        "Bash" | "PowerShell" => Action::Shell(input.get("command").text()),
        "Read" => Action::Read(input.get("file_path").text()),
        "Write" => Action::Edit(vec![edit("file_path", input, "content")]),
        "Edit" => Action::Edit(vec![edit("file_path", input, "new_string")]),
        "MultiEdit" => Action::Edit(
            input.get("edits").children().map(|one| edit("file_path", one, "new_string")).collect(),
        ),
        "NotebookEdit" => Action::Edit(vec![edit("notebook_path", input, "new_source")]),
        "ExitPlanMode" => {
            Action::Plan { text: input.get("plan").text(), file: input.get("planFilePath").parse() }
        }
        _ => Action::mcp(tool).unwrap_or(Action::Other),
    }
}
