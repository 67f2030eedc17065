//! Subagents and commands: Markdown with front matter in the source, and each agent's form of it.

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::files::front_matter::Page;

enum Fields {
    Only(&'static [&'static str]),
    AllBut(&'static [&'static str]),
}

/// What a field is set to when the source lacks it.
enum Fallback {
    Name,
    Text(&'static str),
    True,
}

pub struct Dialect {
    /// What follows the name in the file's path.
    pub suffix: &'static str,
    fields: Fields,
    fallbacks: &'static [(&'static str, Fallback)],
    /// The file is TOML, and this key holds the body.
    body_key: Option<&'static str>,
    first_line: &'static str,
    /// How the agent spells `$ARGUMENTS`.
    arguments: &'static str,
}

const ARGUMENTS: &str = "$ARGUMENTS";
const NAME: (&str, Fallback) = ("name", Fallback::Name);
const DESCRIPTION: (&str, Fallback) = ("description", Fallback::Name);

pub const VERBATIM: Dialect = Dialect {
    suffix: ".md",
    fields: Fields::AllBut(&[]),
    fallbacks: &[],
    body_key: None,
    first_line: "",
    arguments: ARGUMENTS,
};
pub const BODY_ONLY: Dialect = only(&[]);
pub const CLINE_WORKFLOW: Dialect =
    Dialect { first_line: "<!-- agentsync:managed cline-workflow -->\n", ..BODY_ONLY };
pub const CODEX_SUBAGENT: Dialect = Dialect {
    suffix: ".toml",
    fallbacks: &[NAME, DESCRIPTION],
    body_key: Some("developer_instructions"),
    ..only(&["name", "description", "model", "model_reasoning_effort", "sandbox_mode"])
};
pub const COMMAND_AS_SKILL: Dialect =
    Dialect { suffix: "/SKILL.md", fallbacks: &[NAME, DESCRIPTION], ..only(&["description"]) };
pub const CONTINUE_PROMPT: Dialect =
    Dialect { fallbacks: &[NAME, ("invokable", Fallback::True)], ..only(&["name", "description"]) };
pub const COPILOT_PROMPT: Dialect = Dialect {
    suffix: ".prompt.md",
    ..only(&["name", "description", "argument-hint", "agent", "model", "tools"])
};
pub const COPILOT_SUBAGENT: Dialect = Dialect {
    suffix: ".agent.md",
    fallbacks: &[DESCRIPTION],
    ..only(&["name", "description", "tools", "model", "argument-hint", "handoffs", "target"])
};
pub const CURSOR_SUBAGENT: Dialect = only(&["name", "description", "model", "readonly", "is_background"]);
pub const GEMINI_COMMAND: Dialect =
    Dialect { suffix: ".toml", body_key: Some("prompt"), arguments: "{{args}}", ..only(&["description"]) };
pub const GEMINI_SUBAGENT: Dialect =
    Dialect { fields: Fields::AllBut(&["tools", "color"]), fallbacks: &[NAME], ..VERBATIM };
pub const OPENCODE_COMMAND: Dialect = only(&["description", "model", "agent", "subtask"]);
pub const OPENCODE_SUBAGENT: Dialect = Dialect {
    fallbacks: &[("mode", Fallback::Text("subagent"))],
    ..only(&[
        "description",
        "model",
        "mode",
        "temperature",
        "top_p",
        "permission",
        "disable",
        "prompt",
        "steps",
    ])
};
pub const ROO_COMMAND: Dialect = only(&["description", "argument-hint"]);

const fn only(fields: &'static [&'static str]) -> Dialect {
    Dialect { fields: Fields::Only(fields), ..VERBATIM }
}

impl Fallback {
    fn value(&self, name: &str) -> Value {
        match self {
            Self::Name => name.into(),
            Self::Text(text) => (*text).into(),
            Self::True => true.into(),
        }
    }
}

impl Dialect {
    /// Each file has a folder of its own, among the agent's skills.
    pub fn is_skill(&self) -> bool {
        self.suffix.starts_with('/')
    }

    pub fn is_verbatim(&self) -> bool {
        matches!(self.fields, Fields::AllBut([]))
    }

    fn keeps(&self, key: &str) -> bool {
        match self.fields {
            Fields::Only(kept) => kept.contains(&key),
            Fields::AllBut(dropped) => !dropped.contains(&key),
        }
    }

    /// The file's text, and the fields that it leaves out.
    pub fn encode(&self, name: &str, page: &Page) -> Result<(String, Vec<String>)> {
        let (mut fields, mut dropped) = (Map::new(), Vec::new());
        for (key, value) in &page.fields {
            if self.keeps(key) {
                fields.insert(key.clone(), value.clone());
            } else if !(key == "name" && value == name) {
                dropped.push(key.clone());
            }
        }
        for (key, fallback) in self.fallbacks {
            fields.entry(*key).or_insert_with(|| fallback.value(name));
        }
        let body = page.body.replace(ARGUMENTS, self.arguments);
        let text = match self.body_key {
            Some(key) => {
                fields.retain(|_, value| !value.is_null());
                fields.insert(key.into(), body.into());
                toml::to_string_pretty(&fields).map_err(Error::new)?
            }
            None => format!("{}{}", self.first_line, page.with(fields, body)?.text()?),
        };
        Ok((text, dropped))
    }

    pub fn decode(&self, name: &str, text: &str) -> Result<Page> {
        let mut page = match self.body_key {
            Some(key) => {
                let mut fields: Map<String, Value> = crate::files::parse_toml(text)?;
                let body = fields.shift_remove(key);
                Page::new(fields, body.as_ref().and_then(Value::as_str).unwrap_or_default())
            }
            None => Page::parse(text.strip_prefix(self.first_line).unwrap_or(text))?,
        };
        page.body = page.body.replace(self.arguments, ARGUMENTS);
        let implied = |key: &str, value: &Value| {
            self.fallbacks.iter().any(|(known, fallback)| *known == key && fallback.value(name) == *value)
        };
        page.fields.retain(|key, value| !implied(key, value));
        Ok(page)
    }

    /// The fields of a native file that rendering it again would not give back.
    pub fn foreign_fields<'a>(&self, page: &'a Page) -> Vec<&'a str> {
        page.fields.keys().map(String::as_str).filter(|key| !self.keeps(key)).collect()
    }
}

/// Whether a page does more than instruct: it sets tools, hooks or modes, runs a shell or inlines outside files.
pub fn acts(page: &Page) -> bool {
    #[rustfmt::skip]
    const DESCRIPTIVE: &[&str] = &[
        "name", "description", "argument-hint", "model", "color", "license", "metadata", "version", "when_to_use",
        "compatibility", "temperature", "top_p",
    ];
    page.fields.keys().any(|key| !DESCRIPTIVE.contains(&key.as_str()))
        || ["!`", "```!", "!{"].iter().any(|shell| page.body.contains(shell))
        || inlines_outside_files(&page.body)
}

/// Whether `text` has an `@path`, which agents replace with the file, that may reach a hidden or outside one.
pub fn inlines_outside_files(text: &str) -> bool {
    text.match_indices('@').filter(|&(at, _)| !text[..at].ends_with(char::is_alphanumeric)).any(|(at, _)| {
        let path = text[at + 1..].split([' ', '\n', '@']).next().unwrap_or_default().trim_start_matches("./");
        path.starts_with(['~', '/', '.', '{']) || path.contains("/.")
    })
}
