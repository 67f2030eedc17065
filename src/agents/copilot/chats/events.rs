//! What a request says.

use jiff::Timestamp;

use super::lean;
use crate::agents::conversation::{Action, Call, Event, FileEdit, Outcome, What};
use crate::agents::tools;
use crate::files::json::{Json, LazyText, Node};

pub fn time(milliseconds: Node<'_>) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds.parse()?).ok()
}

pub fn prompt(request: &Json<'_>) -> String {
    let message = request.get("message");
    if message.is_string() { message.text() } else { message.get("text").text() }
}

/// The rounds are what the model saw, and the parts what the person saw. Only the rounds have arguments.
pub fn of(request: &Json<'_>) -> Vec<Event> {
    let (parts, result) = (request.get("response"), request.get("result"));
    let mut said = shown(parts);
    let rounds = rounds(result.get("metadata"), parts);
    if !rounds.is_empty() {
        let has_reply = rounds.iter().any(|what| matches!(what, What::Reply(_)));
        let (thoughts, rest): (Vec<_>, _) =
            said.into_iter().partition(|what| matches!(what, What::Thought(_)));
        let replies = rest.into_iter().filter(|what| !has_reply && matches!(what, What::Reply(_)));
        said = thoughts.into_iter().chain(rounds).chain(replies).collect();
    }
    said.extend(result.get("errorDetails").get("message").parse().map(What::Notice));
    let started = time(request.get("timestamp"));
    let mut events = Event::all_at(time(request.get("modelState").get("completedAt")).or(started), said);
    events.insert(0, Event { time: started, what: What::Prompt(prompt(request)) });
    events
}

fn rounds(metadata: Node<'_>, parts: Node<'_>) -> Vec<What> {
    let mut said = Vec::new();
    let mut unmatched: Vec<_> = parts.children().filter(|part| part.get("toolId").exists()).collect();
    for round in metadata.get("toolCallRounds").children() {
        said.extend(
            Some(round.get("response").text()).filter(|text| !text.trim().is_empty()).map(What::Reply),
        );
        for call in round.get("toolCalls").children() {
            let (id, tool, input) =
                (call.get("id").text(), call.get("name").text(), call.get("arguments").text());
            let mut action =
                Json::parse_str(&input).map_or(Action::Other, |input| action(&tool, input.root()));
            // Older versions give a call's part an id of its own.
            let is_its_part = |part: &Node<'_>| {
                lean::call_id(part.get("toolCallId").word()) == lean::call_id(&id)
                    || part.get("toolId").word() == tool && !matches!(action, Action::Shell(_))
                    || command(*part).is_some_and(|command| action == Action::Shell(command))
            };
            let part = unmatched.iter().position(is_its_part).map(|index| unmatched.remove(index));
            action = mcp(&tool, part).unwrap_or(action);
            let result = metadata.get("toolCallResults").get(&id);
            said.push(What::Call(Call { id: id.clone(), tool, input, action }));
            if result.exists() {
                let text = lean::result_text(result);
                let failed = part.is_some_and(has_failed) || reports_failure(&text);
                said.push(What::Outcome(Outcome { call: id, text: text.into(), failed }));
            }
        }
    }
    said
}

fn shown(parts: Node<'_>) -> Vec<What> {
    let mut said = Vec::new();
    for part in parts.children() {
        let text = match part.get("kind").word() {
            "" => part.get("value").text(),
            "markdownContent" | "markdownVuln" => part.get("content").get("value").text(),
            "inlineReference" => {
                let target = part.get("inlineReference");
                let name = target.descendants().find(|node| matches!(&*node.key(), "name" | "path"));
                format!(
                    "`{}`",
                    name.map(Node::text).unwrap_or_default().rsplit('/').next().unwrap_or_default()
                )
            }
            _ => {
                said.extend(activity(part));
                continue;
            }
        };
        match said.last_mut() {
            Some(What::Reply(reply)) => reply.push_str(&text),
            _ => said.push(What::Reply(text)),
        }
    }
    said.retain(|what| !matches!(what, What::Reply(text) | What::Thought(text) if text.trim().is_empty()));
    said
}

fn activity(part: Node<'_>) -> Vec<What> {
    let (id, tool) = (part.get("toolCallId").text(), part.get("toolId").text());
    match part.get("kind").word() {
        "thinking" => vec![What::Thought(part.get("value").descendants().filter_map(Node::string).collect())],
        "textEditGroup" => {
            let texts = part.get("edits").descendants().filter(|node| node.key() == "text");
            let edit = |new: Node<'_>| FileEdit {
                path: part.get("uri").get("path").text(),
                old: LazyText::default(),
                new: new.lazy_text(),
            };
            let action = Action::Edit(texts.map(edit).collect());
            vec![What::Call(Call { id, tool: "edit".to_owned(), input: String::new(), action })]
        }
        "toolInvocationSerialized" => {
            let action =
                command(part).map(Action::Shell).or_else(|| mcp(&tool, Some(part))).unwrap_or(Action::Other);
            let text = part.get("toolSpecificData").get("terminalCommandOutput").get("text").lazy_text();
            let outcome = Outcome { call: id.clone(), text, failed: has_failed(part) };
            vec![What::Call(Call { id, tool, input: String::new(), action }), What::Outcome(outcome)]
        }
        _ => Vec::new(),
    }
}

fn command(part: Node<'_>) -> Option<String> {
    part.get("toolSpecificData").get("commandLine").get("original").parse()
}

fn has_failed(part: Node<'_>) -> bool {
    let exit_code = part.get("toolSpecificData").get("terminalCommandState").get("exitCode").parse::<i64>();
    let confirmation = part.get("isConfirmed");
    let was_refused = confirmation.raw() == "false" || matches!(confirmation.get("type").raw(), "0" | "5");
    was_refused
        || exit_code.is_some_and(|code| code != 0)
        || part.get("resultDetails").get("isError").is_true()
}

fn reports_failure(text: &str) -> bool {
    let exit_code =
        text.trim_end().lines().next_back().and_then(|line| line.strip_prefix("Command exited with code "));
    exit_code.is_some_and(|code| code != "0")
        || ["ERROR", "String replacement failed", "Applying patch failed"]
            .iter()
            .any(|start| text.starts_with(start))
}

/// The name is `mcp_<server>_<tool>`, with the server's name cut short. The call's part has all of that.
fn mcp(name: &str, part: Option<Node<'_>>) -> Option<Action> {
    let rest = name.strip_prefix("mcp_")?;
    let label = part.map(|part| part.get("source").get("label").text()).filter(|label| !label.is_empty());
    let prefix = label.as_ref().map(|label| {
        let safe = label
            .to_lowercase()
            .replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
        format!("{safe:.13}_")
    });
    let (short, tool) = rest.split_once('_').unwrap_or((rest, ""));
    let tool = prefix.and_then(|prefix| rest.strip_prefix(&prefix)).unwrap_or(tool).to_owned();
    Some(Action::Mcp { server: label.unwrap_or_else(|| short.to_owned()), tool })
}

fn action(tool: &str, input: Node<'_>) -> Action {
    match tool {
        "run_in_terminal" => Action::Shell(input.get("command").text()),
        "read_file" => Action::Read(input.get("filePath").text()),
        "create_file" => tools::edit(input, ["filePath", "", "content"]),
        "insert_edit_into_file" => tools::edit(input, ["filePath", "", "code"]),
        "edit_notebook_file" => tools::edit(input, ["filePath", "", "newCode"]),
        "replace_string_in_file" => tools::edit(input, ["filePath", "oldString", "newString"]),
        "multi_replace_string_in_file" => {
            let edit = |one: Node<'_>| {
                FileEdit::from_nodes(one.get("filePath"), one.get("oldString"), one.get("newString"))
            };
            Action::Edit(input.get("replacements").children().map(edit).collect())
        }
        "apply_patch" => Action::patch(&input.get("input").text()),
        "memory" if lean::is_plan(input) && input.get("file_text").exists() => {
            Action::Plan { text: input.get("file_text").text(), file: None }
        }
        _ => Action::Other,
    }
}
