//! MCP servers: the source's form, and each agent's.

mod dialect;
mod fields;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::variables::Syntax;
pub use dialect::*;
pub(super) use fields::Fields;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Stdio,
    Http,
    Sse,
    #[default]
    #[serde(rename = "")]
    Unstated,
}

/// The `[server]` table of a source file, for MCP and language servers alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    #[serde(rename = "type")]
    pub stated: Transport,
    pub command: String,
    pub args: Vec<String>,
    pub url: String,
    pub agents: Vec<String>,
    pub enabled: Option<bool>,
    pub env: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub extra: Map<String, Value>,
}

impl Server {
    pub fn transport(&self) -> Transport {
        match self.stated {
            Transport::Unstated if self.command.is_empty() && !self.url.is_empty() => Transport::Http,
            Transport::Unstated => Transport::Stdio,
            stated => stated,
        }
    }

    pub fn is_for(&self, agent: &str) -> bool {
        let named = |name: &String| name == "*" || name.eq_ignore_ascii_case(agent);
        self.enabled != Some(false) && (self.agents.is_empty() || self.agents.iter().any(named))
    }

    /// The fields that say something, as the source file holds them.
    pub fn table(&self) -> Value {
        without_empty_fields(json!(self))
    }

    /// Visits each string that may hold a reference, with the key or the argument that stands before it.
    pub fn visit(&mut self, visit: &mut impl FnMut(&str, &mut String)) {
        visit("command", &mut self.command);
        visit("url", &mut self.url);
        visit_words("", self.args.iter_mut(), visit);
        self.env.iter_mut().chain(&mut self.headers).for_each(|(key, text)| visit(key, text));
        self.extra.iter_mut().for_each(|(key, value)| visit_value(key, value, visit));
    }

    pub fn translated(mut self, from: Syntax, to: Syntax) -> Self {
        self.visit(&mut |_, text| *text = from.translate(text, to));
        self
    }

    /// The variables, or the keys, that the server refers to.
    pub fn references(&self, syntax: Syntax) -> Vec<String> {
        let mut names = Vec::new();
        self.clone().visit(&mut |_, text| names.extend(syntax.find(text).map(|(_, name)| name.to_owned())));
        names
    }

    /// Finishes a native entry: empty fields go, and `extra` fills what is still free.
    pub(super) fn finish(&self, entry: Value) -> Value {
        let mut entry = without_empty_fields(entry);
        for (key, value) in self.extra.iter().filter(|(key, _)| !key.starts_with("__")) {
            if entry.get(key).is_none() {
                entry[key] = value.clone();
            }
        }
        entry
    }
}

/// Visits each string in `value`, with the key or the element that stands before it.
pub fn visit_value(key: &str, value: &mut Value, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => {
            items.iter_mut().filter(|item| !item.is_string()).for_each(|item| visit_value(key, item, visit));
            let words = items
                .iter_mut()
                .filter_map(|item| if let Value::String(text) = item { Some(text) } else { None });
            visit_words(key, words, visit);
        }
        Value::Object(map) => map.iter_mut().for_each(|(key, item)| visit_value(key, item, visit)),
        _ => {}
    }
}

fn visit_words<'a>(
    key: &str,
    words: impl Iterator<Item = &'a mut String>,
    visit: &mut impl FnMut(&str, &mut String),
) {
    let mut before = key.to_owned();
    for word in words {
        visit(&std::mem::replace(&mut before, word.clone()), word);
    }
}

pub fn without_empty_fields(mut entry: Value) -> Value {
    if let Some(map) = entry.as_object_mut() {
        map.retain(|_, value| match value {
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(map) => !map.is_empty(),
            other => !other.is_null(),
        });
    }
    entry
}
