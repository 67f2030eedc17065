//! OpenCode's messages in neutral words.

use jiff::Timestamp;

use super::lean;
use crate::agents::conversation::{Action, Call, Event, Outcome, What};
use crate::agents::tools;
use crate::files::json::{Json, Node};
use crate::store::Kind;

pub fn of(record: &Json<'_>) -> Vec<Event> {
    let (info, parts, mut said) = (record.get("info"), record.get("parts"), Vec::new());
    if lean::kind(record) == Some(Kind::Prompt) {
        let typed = parts.children().filter(|&part| lean::is_typed(part));
        let texts: Vec<_> = typed.filter_map(|part| part.get("text").string()).collect();
        said.push(What::Prompt(texts.join("\n")));
    } else {
        let is_reply = info.get("role").word() == "assistant" && !info.get("summary").is_true();
        for part in parts.children() {
            let text = Some(part.get("text").text()).filter(|text| !text.trim().is_empty());
            match part.get("type").word() {
                "text" => said.extend(text.map(if is_reply { What::Reply } else { What::Notice })),
                "reasoning" => said.extend(text.map(What::Thought)),
                "tool" => said.extend([call(part)].into_iter().chain(outcome(part))),
                _ => {}
            }
        }
    }
    Event::all_at(time_of(record), said)
}

pub fn time_of(record: &Json<'_>) -> Option<Timestamp> {
    Timestamp::from_millisecond(record.get("info").get("time").get("created").parse()?).ok()
}

fn call(part: Node<'_>) -> What {
    let (tool, input) = (part.get("tool").text(), part.get("state").get("input"));
    let action = match &*tool {
        "bash" => Action::Shell(input.get("command").text()),
        "read" => Action::Read(input.get("filePath").text()),
        "write" => tools::edit(input, ["filePath", "", "content"]),
        "edit" => tools::edit(input, ["filePath", "oldString", "newString"]),
        "apply_patch" | "patch" => Action::patch(&input.get("patchText").text()),
        "plan_exit" => Action::Plan { text: String::new(), file: None },
        name => match name.split_once('_').filter(|_| !lean::OWN_TOOLS.contains(&name)) {
            Some((server, tool)) => Action::Mcp { server: server.to_owned(), tool: tool.to_owned() },
            None => Action::Other,
        },
    };
    What::Call(Call { id: part.get("callID").text(), tool, input: input.raw().to_owned(), action })
}

fn outcome(part: Node<'_>) -> Option<What> {
    let state = part.get("state");
    let failed = match state.get("status").word() {
        "completed" => !matches!(state.get("metadata").get("exit").raw(), "" | "0"),
        "error" => true,
        _ => return None,
    };
    let text = state.get("output").lazy_text() + state.get("error").lazy_text();
    Some(What::Outcome(Outcome { call: part.get("callID").text(), text, failed }))
}
