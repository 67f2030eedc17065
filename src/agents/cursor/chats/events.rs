//! What a row says. Cursor records no results, so a call has no outcome.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::lean;
use crate::agents::conversation::{Action, Call, Event, What, text_of};
use crate::agents::tools;
use crate::files::json::{Json, Node};
use crate::store::Kind;

pub fn of(row: &Json<'_>) -> Vec<Event> {
    let (content, written) = (row.get("message").get("content"), row.get(lean::TIME).parse());
    match lean::kind(row) {
        Some(Kind::Prompt) => {
            let text = text_of(content);
            let time = lean::tagged(&text, "timestamp").and_then(time).or(written);
            vec![Event { time, what: What::Prompt(lean::as_typed(&text)) }]
        }
        Some(_) if content.is_string() => Event::all_at(written, vec![What::Reply(content.text())]),
        Some(_) => Event::all_at(written, content.children().filter_map(block).collect()),
        None => Event::all_at(None, Vec::from_iter(row.get("error").parse().map(What::Notice))),
    }
}

/// Reads `Monday, Aug 24, 2026, 3:01 PM (UTC-5)`.
fn time(text: &str) -> Option<Timestamp> {
    let (local, zone) = text.split_once(", ")?.1.strip_suffix(')')?.split_once(" (UTC")?;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let hours: i8 = if hours.is_empty() { 0 } else { hours.parse().ok()? };
    let minutes = i32::from(minutes.parse::<u8>().ok()?) * if zone.starts_with('-') { -1 } else { 1 };
    let offset = Offset::from_seconds(i32::from(hours) * 3600 + minutes * 60).ok()?;
    offset.to_timestamp(DateTime::strptime("%b %d, %Y, %I:%M %p", local).ok()?).ok()
}

fn block(block: Node<'_>) -> Option<What> {
    match block.get("type").word() {
        "text" => {
            // Cursor's own mark for reasoning that it hides.
            let text = block.get("text").text();
            let text = text.trim_end().trim_end_matches("[REDACTED]").trim_end();
            (!text.is_empty()).then(|| What::Reply(text.to_owned()))
        }
        "thinking" => Some(What::Thought(block.get("thinking").text())),
        "tool_use" => {
            let (tool, input) = (block.get("name").text(), block.get("input"));
            let action = action(&tool, input);
            Some(What::Call(Call { id: String::new(), tool, input: input.raw().to_owned(), action }))
        }
        _ => None,
    }
}

fn action(tool: &str, input: Node<'_>) -> Action {
    match tool {
        "Shell" | "run_terminal_cmd" => Action::Shell(input.get("command").text()),
        "Read" | "ReadFile" => Action::Read(input.get("path").text()),
        "Write" => tools::edit(input, ["path", "", "contents"]),
        "StrReplace" => tools::edit(input, ["path", "old_string", "new_string"]),
        "Delete" => tools::edit(input, ["path", "", ""]),
        "EditNotebook" => tools::edit(input, ["target_notebook", "old_string", "new_string"]),
        "ApplyPatch" => Action::patch(&input.descendants().find_map(Node::string).unwrap_or_default()),
        "CreatePlan" => Action::Plan { text: input.get("plan").text(), file: None },
        "CallMcpTool" => {
            Action::Mcp { server: input.get("server").text(), tool: input.get("toolName").text() }
        }
        _ => match tool.strip_prefix("mcp_").and_then(|rest| rest.split_once('_')) {
            Some((server, name)) => {
                Action::mcp(tool).unwrap_or(Action::Mcp { server: server.into(), tool: name.into() })
            }
            None => Action::Other,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompts_time_is_read_with_its_zone() {
        for (zone, expected) in [("-5", "20:01"), ("+5:30", "09:31"), ("", "15:01")] {
            let read = time(&format!("Monday, Aug 24, 2026, 3:01 PM (UTC{zone})"));
            assert_eq!(read, format!("2026-08-24T{expected}:00Z").parse().ok());
        }
    }

    #[test]
    fn calls_say_what_they_did() {
        let did = |tool, input| action(tool, Json::parse_str(input).unwrap().root());
        let Action::Edit(edits) = did("StrReplace", r#"{"path":"a","old_string":"x","new_string":"y"}"#)
        else {
            panic!()
        };
        assert_eq!([&*edits[0].path, &edits[0].old, &edits[0].new], ["a", "x", "y"]);
        assert_eq!(did("CallMcpTool", r#"{"server":"s","toolName":"t"}"#), did("mcp_s_t", "{}"));
        assert_eq!(did("CreatePlan", r#"{"plan":"Go"}"#), Action::Plan { text: "Go".into(), file: None });
    }
}
