//! Hooks: the source's form, with Claude Code's event names, and each agent's.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::server::without_empty_fields;
use super::variables;
use crate::agents::hook_files;
use crate::error::{Error, Result};

/// The key that holds the events, in every dialect.
pub const ROOT: &str = "hooks";
/// The key beside [`ROOT`], and its value, that files of ungrouped handlers need.
pub const VERSION: (&str, u64) = ("version", 1);

#[rustfmt::skip]
pub const EVENTS: &[&str] = &[
    "SessionStart", "SessionEnd", "UserPromptSubmit", "UserPromptExpansion", "PreToolUse", "PostToolUse",
    "PostToolUseFailure", "PostToolBatch", "Stop", "StopFailure", "Interrupt", "SubagentStart", "SubagentStop",
    "PreCompact", "PostCompact", "Notification", "PermissionRequest", "PermissionDenied", "PreModelSwitch",
    "PostModelSwitch", "Setup", "TeammateIdle", "TaskCreated", "TaskCompleted", "Elicitation",
    "ElicitationResult", "ConfigChange", "WorktreeCreate", "WorktreeRemove", "InstructionsLoaded", "CwdChanged",
    "FileChanged", "DirectoryAdded", "MessageDisplay", "PreSkillShellCommand",
];

/// One `[[hook]]` of a source file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    #[serde(default)]
    pub matcher: String,
    #[serde(default, rename = "type")]
    pub kind: String,
    pub command: String,
    /// In seconds.
    pub timeout: Option<u64>,
}

impl Hook {
    pub fn table(&self) -> Value {
        without_empty_fields(json!(self))
    }
}

pub struct Dialect {
    /// Handlers stand in groups that carry the matcher.
    grouped: bool,
    typed: bool,
    /// The unit of `timeout`.
    per_second: u64,
    /// The source's name of each event, then the agent's where it differs. With none listed, any will do.
    events: &'static [(&'static str, &'static str)],
    /// The agent's tools have other names than Claude Code's, and only tool events take a matcher.
    own_tools: bool,
}

pub const CLAUDE: Dialect =
    Dialect { grouped: true, typed: true, per_second: 1, events: &[], own_tools: false };
#[rustfmt::skip]
pub const CODEX: Dialect = Dialect {
    events: &[
        ("SessionStart", ""), ("SessionEnd", ""), ("UserPromptSubmit", ""), ("PreToolUse", ""), ("PostToolUse", ""),
        ("PermissionRequest", ""), ("PreCompact", ""), ("PostCompact", ""), ("SubagentStart", ""),
        ("SubagentStop", ""), ("Stop", ""), ("Interrupt", ""),
    ],
    ..CLAUDE
};
#[rustfmt::skip]
pub const COPILOT: Dialect = Dialect {
    grouped: false,
    events: &[
        ("SessionStart", ""), ("SessionEnd", ""), ("UserPromptSubmit", ""), ("PreToolUse", ""), ("PostToolUse", ""),
        ("PreCompact", ""), ("SubagentStart", ""), ("SubagentStop", ""), ("Stop", ""),
    ],
    ..CLAUDE
};
#[rustfmt::skip]
pub const CURSOR: Dialect = Dialect {
    grouped: false,
    typed: false,
    events: &[
        ("SessionStart", "sessionStart"), ("SessionEnd", "sessionEnd"), ("UserPromptSubmit", "beforeSubmitPrompt"),
        ("PreToolUse", "preToolUse"), ("PostToolUse", "postToolUse"), ("PostToolUseFailure", "postToolUseFailure"),
        ("PreCompact", "preCompact"), ("SubagentStart", "subagentStart"), ("SubagentStop", "subagentStop"),
        ("Stop", "stop"),
    ],
    ..CLAUDE
};
#[rustfmt::skip]
pub const GEMINI: Dialect = Dialect {
    per_second: 1000,
    own_tools: true,
    events: &[
        ("SessionStart", ""), ("SessionEnd", ""), ("UserPromptSubmit", "BeforeAgent"), ("PreToolUse", "BeforeTool"),
        ("PostToolUse", "AfterTool"), ("PreCompact", "PreCompress"), ("Notification", ""), ("Stop", "AfterAgent"),
    ],
    ..CLAUDE
};

impl Dialect {
    fn events(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.events.iter().map(|&(ours, theirs)| (ours, if theirs.is_empty() { ours } else { theirs }))
    }

    pub fn native_event<'a>(&self, event: &'a str) -> Option<&'a str> {
        let listed = self.events().find(|(ours, _)| *ours == event).map(|(_, theirs)| theirs);
        listed.or(self.events.is_empty().then_some(event))
    }

    pub fn source_event<'a>(&self, event: &'a str) -> Option<&'a str> {
        let listed = self.events().find(|(_, theirs)| *theirs == event).map(|(ours, _)| ours);
        listed.or(self.events.is_empty().then_some(event))
    }

    /// An element of the event's array, and what the agent will not honour in it.
    pub fn encode(&self, event: &str, hook: &Hook) -> (Value, Option<String>) {
        let (matcher, caveat) = match hook.matcher.as_str() {
            matcher if !self.own_tools => (matcher, None),
            matcher @ ("" | "*" | ".*") => (if event.ends_with("ToolUse") { matcher } else { "" }, None),
            _ if !event.ends_with("ToolUse") => {
                ("", Some("the agent takes no matcher for this event".into()))
            }
            matcher if matcher.contains(char::is_uppercase) => {
                (matcher, Some(format!("the agent's tools have other names, so `{matcher}` may match none")))
            }
            matcher => (matcher, None),
        };
        let kind = match hook.kind.as_str() {
            "" | "command" if self.typed => "command",
            "command" => "",
            other => other,
        };
        let handler = without_empty_fields(json!({
            "type": kind,
            "command": variables::for_shell(&hook.command),
            "matcher": if self.grouped { "" } else { matcher },
            "timeout": hook.timeout.map(|seconds| seconds.saturating_mul(self.per_second)),
        }));
        let element = if self.grouped {
            without_empty_fields(json!({ "matcher": matcher, ROOT: [handler] }))
        } else {
            handler
        };
        (element, caveat)
    }

    /// Reads an element that holds one handler. It fails rather than lose a field.
    pub fn decode(&self, element: &Value) -> Result<Hook> {
        let handler = element[ROOT].get(0).unwrap_or(element);
        let known = ["type", "command", "matcher", "timeout", ROOT];
        let mut keys = [element, handler].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
        if let Some(key) = keys.find(|key| !known.contains(&key.as_str())) {
            return Err(Error::new(format!("the source has no place for its `{key}`")));
        }
        let (matcher, command) = identity(element);
        if command.is_empty() {
            return Err(Error::new("it runs no command"));
        }
        Ok(Hook {
            matcher: matcher.to_owned(),
            kind: handler["type"].as_str().filter(|kind| !kind.is_empty()).unwrap_or("command").to_owned(),
            command: command.to_owned(),
            timeout: handler["timeout"].as_f64().map(|time| (time / self.per_second as f64).ceil() as u64),
        })
    }
}

/// One handler of an event's array.
pub struct Handler {
    /// Its element's index, and its own within the group if it stands in one.
    pub position: (usize, Option<usize>),
    /// An element that holds this handler alone.
    pub element: Value,
}

pub fn handlers(event: &Value) -> Vec<Handler> {
    let mut found = Vec::new();
    for (index, element) in event.as_array().into_iter().flatten().enumerate() {
        let (Some(fields), Some(group)) = (element.as_object(), element[ROOT].as_array()) else {
            found.push(Handler { position: (index, None), element: element.clone() });
            continue;
        };
        found.extend(group.iter().enumerate().map(|(inner, handler)| {
            let alone = |(key, value): (&String, &Value)| {
                (key.clone(), if key == ROOT { json!([handler]) } else { value.clone() })
            };
            Handler {
                position: (index, Some(inner)),
                element: Value::Object(fields.iter().map(alone).collect()),
            }
        }));
    }
    found
}

/// The matcher and the command, which tell one handler of an event from the others.
pub fn identity(element: &Value) -> (&str, &str) {
    let command = &element[ROOT].get(0).unwrap_or(element)["command"];
    (element["matcher"].as_str().unwrap_or_default(), command.as_str().unwrap_or_default())
}

/// Whether `install` wrote the one handler of this element.
pub fn is_ridealongs(element: &Value) -> bool {
    hook_files::is_ours(element[ROOT].get(0).unwrap_or(element))
}
