//! Gemini CLI's messages in neutral words.

use super::lean::{self, parts};
use crate::agents::conversation::{Action, Call, Event, Outcome, What};
use crate::agents::tools;
use crate::files::json::{Json, LazyText, Node};
use crate::store::Kind;

/// Follows what was typed, before the files that it names with `@`.
const REFERENCED_FILES: &str = "--- Content from referenced files ---";

pub fn of(row: &Json<'_>) -> Vec<Event> {
    let Some(kind) = lean::message_kind(row) else { return Vec::new() };
    let (content, mut said) = (row.get("content"), Vec::new());
    if row.get("type").word() == "gemini" {
        let thoughts = row.get("thoughts").children().map(|thought| {
            format!("{} {}", thought.get("subject").text(), thought.get("description").text())
        });
        said.extend(thoughts.map(|thought| What::Thought(thought.trim().to_owned())));
        let spoken = parts(content).filter(|part| !part.get("thought").is_true());
        let reply: String = spoken.filter_map(|part| lean::text_node(part).string()).collect();
        said.extend((!reply.trim().is_empty()).then_some(What::Reply(reply)));
        for request in calls(row) {
            said.push(call(request));
            said.extend(parts(request.get("result")).filter_map(outcome));
            if matches!(request.get("status").word(), "error" | "cancelled")
                && !request.get("result").exists()
            {
                said.push(What::Outcome(Outcome {
                    call: request.get("id").text(),
                    text: LazyText::default(),
                    failed: true,
                }));
            }
        }
    } else if lean::has_responses(row) {
        said.extend(parts(content).filter_map(outcome));
    } else {
        let texts = parts(content).filter_map(lean::own_text);
        let text: String = texts.take_while(|text| text.trim() != REFERENCED_FILES).collect();
        said.push(if kind == Kind::Prompt { What::Prompt(text) } else { What::Notice(text) });
    }
    Event::all_at(row.get("timestamp").parse(), said)
}

/// A message's calls, which one that was rebuilt from the model's history has among its parts.
pub fn calls<'a>(row: &'a Json<'_>) -> impl Iterator<Item = Node<'a>> {
    let among_parts = parts(row.get("content")).map(|part| part.get("functionCall"));
    among_parts.filter(|call| call.exists()).chain(row.get("toolCalls").children())
}

/// The name joins server and tool with `_`, which either may hold too, so the label comes first.
pub fn mcp(call: Node<'_>) -> Option<Action> {
    let (label, name) = (call.get("displayName").word(), call.get("name").word());
    let labelled = label.strip_suffix(" MCP Server)").and_then(|rest| rest.rsplit_once(" ("));
    let named = || name.strip_prefix("mcp_")?.split_once('_');
    let (server, tool) = labelled.map(|(tool, server)| (server, tool)).or_else(named)?;
    Some(Action::Mcp { server: server.to_owned(), tool: tool.to_owned() })
}

fn call(request: Node<'_>) -> What {
    let (tool, arguments) = (request.get("name").text(), request.get("args"));
    let action = mcp(request).unwrap_or_else(|| match &*tool {
        "run_shell_command" => Action::Shell(arguments.get("command").text()),
        "read_file" => Action::Read(arguments.get("file_path").text()),
        "write_file" => tools::edit(arguments, ["file_path", "", "content"]),
        "replace" => tools::edit(arguments, ["file_path", "old_string", "new_string"]),
        "exit_plan_mode" => Action::Plan {
            text: String::new(),
            file: ["plan_path", "plan_filename"].iter().find_map(|member| arguments.get(member).parse()),
        },
        _ => Action::Other,
    });
    What::Call(Call { id: request.get("id").text(), tool, input: arguments.raw().to_owned(), action })
}

fn outcome(part: Node<'_>) -> Option<What> {
    let answer = Some(part.get("functionResponse")).filter(|answer| answer.exists())?;
    let response = answer.get("response");
    let text = response.get("output").lazy_text() + response.get("error").lazy_text();
    // Only a command that failed has this among the lines that follow its output.
    let has_exit_code = answer.get("name").word() == "run_shell_command"
        && text
            .lines()
            .rev()
            .take(5)
            .any(|line| line.strip_prefix("Exit Code: ").is_some_and(|code| code != "0"));
    let failed = has_exit_code || response.get("error").exists();
    Some(What::Outcome(Outcome { call: answer.get("id").text(), text, failed }))
}
