//! What an agent tells a hook, and what it takes for an answer.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Agent;
use crate::error::Result;
use crate::files::json::Json;
use crate::machine::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    Prompt,
    Stop,
    End,
}

impl Moment {
    pub const ALL: [Self; 4] = [Self::Start, Self::Prompt, Self::Stop, Self::End];

    /// As the installed hook commands spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Prompt => "prompt",
            Self::Stop => "stop",
            Self::End => "end",
        }
    }
}

/// How one agent talks to its hooks.
pub struct Dialect {
    /// The other agents that the commands it runs may name, since it also reads their hook files.
    pub also_runs: &'static [&'static str],
    /// Whether it sent a payload that came to such a command. Variables alone prove nothing: an agent
    /// started from another's shell inherits them.
    pub sent: fn(&Payload, &Machine) -> bool,
    /// What to print for an answer, if anything.
    pub render: fn(&Answer, Moment) -> Option<String>,
    /// Whether that carries the messages. If not, they go to standard error.
    pub shows_messages: bool,
}

impl Dialect {
    /// Claude Code's, from which the others depart.
    pub const COMMON: Self = Self {
        also_runs: &[],
        sent: |_, _| false,
        render: |answer, moment| {
            answer.nested(match moment {
                Moment::Start => Some("SessionStart"),
                Moment::Prompt => Some("UserPromptSubmit"),
                Moment::Stop | Moment::End => None,
            })
        },
        shows_messages: true,
    };
}

/// The agent in whose form plugins are written.
pub static PLUGIN_HOST: &Agent = &super::claude::AGENT;

/// The agent that really fired a hook whose command names `named`.
pub fn caller(named: &'static Agent, payload: &Payload, machine: &Machine) -> &'static Agent {
    let sent = |agent: &&Agent| {
        let dialect = &agent.hooks.dialect;
        dialect.also_runs.contains(&named.name) && (dialect.sent)(payload, machine)
    };
    super::ALL.iter().copied().find(sent).unwrap_or(named)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Payload {
    pub id: String,
    pub transcript: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    /// How the reply that ended the turn ends.
    pub reply: Option<String>,
    /// How the prompt that is being submitted ends.
    pub prompt: Option<String>,
    /// Tells this event from the chat's others of its kind, where the agent gives a time or an id for it.
    pub occasion: Option<String>,
    members: Vec<String>,
}

impl Payload {
    pub fn parse(input: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(input);
        let text = text.trim_start_matches('\u{feff}').trim();
        let json = Json::parse_str(if text.is_empty() { "{}" } else { text })?;
        let first = |keys: &[&str]| {
            keys.iter()
                .find_map(|key| json.get(key).string().filter(|text| !text.is_empty()))
                .map(String::from)
        };
        let first_root = || json.get("workspace_roots").children().find_map(|root| root.parse());
        let occasion = ["timestamp", "generation_id", "prompt_id", "turn_id"].map(|key| json.get(key).raw());
        let occasion: String = occasion.into_iter().filter(|raw| *raw != "null").collect();
        Ok(Self {
            id: first(&["conversation_id", "session_id", "sessionId"]).unwrap_or_default(),
            transcript: first(&["transcript_path", "transcriptPath"]).map(native_path),
            cwd: first(&["cwd"]).or_else(first_root).map(native_path),
            reply: first(&["last_assistant_message", "prompt_response"]).map(|reply| end_of(&reply)),
            prompt: first(&["prompt"]).map(|prompt| end_of(&prompt)),
            occasion: Some(occasion).filter(|occasion| !occasion.is_empty()),
            members: json.root().children().map(|member| member.key().into_owned()).collect(),
        })
    }

    pub fn has(&self, member: &str) -> bool {
        self.members.iter().any(|name| name == member)
    }
}

fn end_of(reply: &str) -> String {
    const BYTES: usize = 400;
    let start = (reply.len().saturating_sub(BYTES)..).find(|&at| reply.is_char_boundary(at));
    reply[start.unwrap_or(0)..].to_owned()
}

/// Editors pass a Windows path as it stands in a URI: `/c:/Users`.
fn native_path(path: String) -> PathBuf {
    match path.as_bytes() {
        [b'/', drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => path[1..].into(),
        _ => path.into(),
    }
}

#[derive(Debug, Default)]
pub struct Answer {
    /// Shown to the person, and not sent to the model.
    pub messages: Vec<String>,
    /// Sent to the model, at the moments at which the agent takes it: never at a stop or an end.
    pub context: Vec<String>,
}

impl Answer {
    pub fn context_at(&self, moment: Moment) -> Option<String> {
        self.context_text().filter(|_| matches!(moment, Moment::Start | Moment::Prompt))
    }

    fn context_text(&self) -> Option<String> {
        (!self.context.is_empty()).then(|| self.context.join("\n\n"))
    }

    /// The form with the context under the name of its `event`, or without it. It has no other key, since
    /// Codex rejects an answer with one that it does not know.
    pub fn nested(&self, event: Option<&str>) -> Option<String> {
        let mut answer = Value::Null;
        if !self.messages.is_empty() {
            answer["systemMessage"] = json!(self.messages.join("\n"));
        }
        if let Some((event, context)) = event.zip(self.context_text()) {
            answer["hookSpecificOutput"] = json!({ "hookEventName": event, "additionalContext": context });
        }
        (!answer.is_null()).then(|| ascii(&answer))
    }
}

/// JSON that reads the same in any code page, which PowerShell applies to a hook's output.
pub fn ascii(answer: &Value) -> String {
    let mut text = String::new();
    for unit in answer.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => text.push(byte.into()),
            _ => text.push_str(&format!("\\u{unit:04x}")),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::named;

    #[test]
    fn an_editors_payload_gives_native_paths() {
        let input = r#"{"conversation_id":"c","workspace_roots":["/c:/app"],"transcript_path":null}"#;
        let payload = Payload::parse(format!("\u{feff}\u{feff}{input}\r\n").as_bytes()).unwrap();
        assert_eq!((&*payload.id, payload.cwd, payload.transcript), ("c", Some("c:/app".into()), None));
    }

    #[test]
    fn the_payload_outweighs_inherited_variables() {
        let vars = ["COPILOT_CLI", "CURSOR_VERSION", "CLAUDECODE"].map(|name| (name.into(), "1".into()));
        let machine = Machine { vars: vars.into(), ..Machine::default() };
        let in_editor =
            json!({ "timestamp": "t", "transcript_path": "/w/GitHub.copilot-chat/transcripts/a.jsonl" });
        for (name, payload, expected) in [
            ("claude", json!({ "transcript_path": "/h/.claude/projects/p/a.jsonl" }), "claude"),
            ("claude", json!({ "cursor_version": "3" }), "cursor"),
            ("claude", json!({ "timestamp": "t" }), "copilot-cli"),
            ("claude", in_editor.clone(), "copilot"),
            ("copilot", in_editor, "copilot"),
            ("copilot", json!({ "timestamp": 1, "transcriptPath": "/s/a/events.jsonl" }), "copilot-cli"),
            ("gemini", json!({ "timestamp": "t" }), "gemini"),
        ] {
            let parsed = Payload::parse(payload.to_string().as_bytes()).unwrap();
            assert_eq!(caller(named(name).unwrap(), &parsed, &machine).name, expected, "{payload}");
        }
    }

    #[test]
    fn each_agent_gets_context_in_its_own_form() {
        let answer = Answer { messages: Vec::new(), context: vec!["é".into()] };
        let render = |name, moment| (named(name).unwrap().hooks.dialect.render)(&answer, moment);
        let nested = |event| {
            format!(r#"{{"hookSpecificOutput":{{"hookEventName":"{event}","additionalContext":"\u00e9"}}}}"#)
        };
        for (name, expected) in [
            ("claude", &*nested("UserPromptSubmit")),
            ("codex", &nested("UserPromptSubmit")),
            ("copilot", &nested("UserPromptSubmit")),
            ("copilot-cli", r#"{"additionalContext":"\u00e9"}"#),
            ("cursor", r#"{"additional_context":"\u00e9","continue":true}"#),
            ("gemini", &nested("BeforeAgent")),
            ("opencode", "é"),
        ] {
            assert_eq!(render(name, Moment::Prompt).as_deref(), Some(expected));
            assert_eq!(render(name, Moment::Stop), None);
        }
        assert_eq!(render("gemini", Moment::Start), None);
    }
}
