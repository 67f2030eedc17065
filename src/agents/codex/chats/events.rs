//! What a row says.

use super::lean;
use crate::agents::conversation::{Action, Call, Event, FileEdit, Outcome, What, lazy_text_of, text_of};
use crate::files::json::{Json, LazyText, Node};
use crate::store::Kind;

pub fn of(row: &Json<'_>) -> Vec<Event> {
    let payload = row.get("payload");
    let said = match (row.get("type").word(), lean::kind(row)) {
        ("response_item", Some(kind)) => model_item(payload, kind).into_iter().collect(),
        ("event_msg", Some(_)) if payload.get("type").word() == "item_completed" => {
            display_item(payload.get("item"))
        }
        ("compacted", _) => vec![What::Notice(payload.get("message").text())],
        _ => Vec::new(),
    };
    Event::all_at(row.get("timestamp").parse(), said)
}

fn model_item(item: Node<'_>, kind: Kind) -> Option<What> {
    let id = item.get("call_id").text();
    Some(match item.get("type").word() {
        "message" if item.get("role").word() == "user" => {
            let text = lean::own_parts(item)
                .filter_map(|part| part.get("text").string())
                .collect::<Vec<_>>()
                .join("\n");
            if kind == Kind::Prompt { What::Prompt(text) } else { What::Notice(text) }
        }
        "message" => What::Reply(text_of(item.get("content"))),
        "reasoning" => What::Thought(Some(text_of(item.get("summary"))).filter(|text| !text.is_empty())?),
        "function_call" | "custom_tool_call" => {
            let (tool, input) =
                (item.get("name").text(), item.get("arguments").text() + &item.get("input").text());
            let action = action(item.get("namespace").word(), &tool, &input);
            What::Call(Call { id, tool, input, action })
        }
        "function_call_output" | "custom_tool_call_output" => {
            let text = lazy_text_of(item.get("output"));
            What::Outcome(Outcome { call: id, failed: reports_failure(&text), text })
        }
        _ => return None,
    })
}

/// Output has no status of its own; that of a command is in the lines that Codex puts before it.
fn reports_failure(output: &LazyText) -> bool {
    let output: String = output.passages(|_| Some(0)).take(4).collect();
    let code = |line: &str| {
        ["Process exited with code ", "Exit code: "]
            .iter()
            .find_map(|mark| line.strip_prefix(mark))
            .map(|code| code != "0")
    };
    output.lines().take(4).find_map(code).unwrap_or_else(|| {
        output.starts_with("apply_patch verification failed") || output.starts_with("aborted")
    })
}

fn action(namespace: &str, tool: &str, input: &str) -> Action {
    let arguments = Json::parse_str(input).ok();
    let argument =
        |name: &str| arguments.as_ref().map(|arguments| arguments.get(name)).filter(|node| node.exists());
    match tool {
        "exec_command" | "shell" | "shell_command" => argument("cmd").or(argument("command")).map(shell),
        "apply_patch" => Some(Action::patch(&argument("input").map_or(input.to_owned(), Node::text))),
        "view_image" => argument("path").map(|path| Action::Read(path.text())),
        _ => {
            Action::mcp(&format!("{}__{tool}", namespace.trim_end_matches('_'))).or_else(|| Action::mcp(tool))
        }
    }
    .unwrap_or(Action::Other)
}

/// A command is a line, or a list of words that is usually `bash -lc <line>`.
fn shell(command: Node<'_>) -> Action {
    let words: Vec<String> = command.children().map(Node::text).collect();
    Action::Shell(match &words[..] {
        [] => command.text(),
        [_, flag, line] if flag.starts_with('-') && flag.ends_with('c') => line.clone(),
        _ => words.join(" "),
    })
}

/// These also cover the calls that a script makes in code mode, which the model's history does not show.
fn display_item(item: Node<'_>) -> Vec<What> {
    let (tool, input, action) = match item.get("type").word() {
        "CommandExecution" => ("exec_command".to_owned(), item.get("command"), shell(item.get("command"))),
        "FileChange" => (
            "apply_patch".to_owned(),
            item.get("changes"),
            Action::Edit(item.get("changes").children().flat_map(edits).collect()),
        ),
        "McpToolCall" => {
            let (server, tool) = (item.get("server").text(), item.get("tool").text());
            (tool.clone(), item.get("arguments"), Action::Mcp { server, tool })
        }
        "Plan" => {
            ("plan".to_owned(), item.get("text"), Action::Plan { text: item.get("text").text(), file: None })
        }
        _ => return Vec::new(),
    };
    let failed = matches!(item.get("status").word(), "failed" | "declined")
        || item.get("exit_code").parse::<i64>().is_some_and(|code| code != 0)
        || item.get("result").get("isError").is_true();
    let id = item.get("id").text();
    let outcome = Outcome { call: id.clone(), text: LazyText::default(), failed };
    vec![What::Call(Call { id, tool, input: input.raw().to_owned(), action }), What::Outcome(outcome)]
}

fn edits(change: Node<'_>) -> Vec<FileEdit> {
    let empty = FileEdit { path: change.key().into_owned(), ..FileEdit::default() };
    match change.get("type").word() {
        "add" => vec![FileEdit { new: change.get("content").lazy_text(), ..empty }],
        "delete" => vec![FileEdit { old: change.get("content").lazy_text(), ..empty }],
        _ => {
            let mut hunks = Vec::new();
            for line in change.get("unified_diff").text().lines() {
                match hunks.last_mut() {
                    _ if line.starts_with("@@") => hunks.push(empty.clone()),
                    Some(hunk) => FileEdit::add_diff_line(hunk, line),
                    None => {}
                }
            }
            if hunks.is_empty() { vec![empty] } else { hunks }
        }
    }
}
