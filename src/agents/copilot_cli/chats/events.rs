//! Copilot CLI's events in neutral words.

use super::lean;
use crate::agents::conversation::{Action, Call, Event, Outcome, What};
use crate::agents::tools;
use crate::files::json::{Json, Node};
use crate::store::Kind;

pub use crate::agents::copilot_cli::plans::FILE as PLAN;

pub fn of(row: &Json<'_>) -> Vec<Event> {
    let data = row.get("data");
    let text = |member| Some(data.get(member).text()).filter(|text| !text.trim().is_empty());
    let said = match row.get("type").word() {
        "user.message" if lean::kind(row) == Some(Kind::Prompt) => {
            vec![What::Prompt(data.get("content").text())]
        }
        "assistant.message" => {
            // What a subagent says goes to the agent, not to the person.
            let says = if lean::is_subagents(row) { What::Notice } else { What::Reply };
            let calls = data.get("toolRequests").children().map(|request| call(request, "name"));
            text("reasoningText")
                .map(What::Thought)
                .into_iter()
                .chain(text("content").map(says))
                .chain(calls)
                .collect()
        }
        "tool.user_requested" => vec![call(data, "toolName")],
        "tool.execution_complete" => vec![What::Outcome(Outcome {
            call: data.get("toolCallId").text(),
            text: data.get("result").get("content").lazy_text()
                + data.get("error").get("message").lazy_text(),
            failed: !data.get("success").is_true()
                || data.get("shellExecution").get("exitCode").parse::<i64>().is_some_and(|code| code != 0),
        })],
        "session.compaction_complete" => text("summaryContent").map(What::Notice).into_iter().collect(),
        _ => Vec::new(),
    };
    Event::all_at(row.get("timestamp").parse(), said)
}

fn call(request: Node<'_>, name: &str) -> What {
    let (tool, arguments) = (request.get(name).text(), request.get("arguments"));
    let text = |member| arguments.get(member).text();
    let is_plan = |path: String| path.contains("session-state") && path.ends_with(PLAN);
    let action = match &*tool {
        _ if request.get("mcpServerName").is_string() => Action::Mcp {
            server: request.get("mcpServerName").text(),
            tool: request.get("mcpToolName").text(),
        },
        "bash" | "powershell" | "local_shell" => Action::Shell(text("command")),
        "view" => Action::Read(text("path")),
        "create" if is_plan(text("path")) => {
            Action::Plan { text: text("file_text"), file: Some(text("path")) }
        }
        "create" => tools::edit(arguments, ["path", "", "file_text"]),
        "edit" => tools::edit(arguments, ["path", "old_str", "new_str"]),
        "apply_patch" => Action::patch(&arguments.descendants().find_map(Node::string).unwrap_or_default()),
        _ => Action::Other,
    };
    What::Call(Call { id: request.get("toolCallId").text(), tool, input: arguments.raw().to_owned(), action })
}
