//! A native entry, from which the known fields are taken one by one.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::Server;
use crate::agents::config::variables::SOURCE;
use crate::error::{Error, Result};

pub struct Fields(pub(super) Map<String, Value>);

impl Fields {
    pub fn of(entry: &Value) -> Result<Self> {
        entry.as_object().cloned().map(Self).ok_or_else(|| Error::new("it is not a table of settings"))
    }

    pub(super) fn text(&mut self, key: &str) -> String {
        self.0.shift_remove(key).as_ref().map(text).unwrap_or_default()
    }

    fn words(&mut self, key: &str) -> Vec<String> {
        match self.0.shift_remove(key) {
            Some(Value::Array(items)) => items.iter().map(text).collect(),
            other => other.iter().filter(|value| !value.is_null()).map(text).collect(),
        }
    }

    pub(super) fn strings(&mut self, key: &str) -> BTreeMap<String, String> {
        let map = self.0.shift_remove(key);
        map.iter()
            .filter_map(Value::as_object)
            .flatten()
            .map(|(key, value)| (key.clone(), text(value)))
            .collect()
    }

    pub fn take_command(&mut self, server: &mut Server) {
        let mut words = self.words("command").into_iter();
        server.command = words.next().unwrap_or_default();
        server.args = words.chain(self.words("args")).collect();
        server.env = self.strings("env").into_iter().chain(self.strings("environment")).collect();
    }

    pub(super) fn take_named_variables(&mut self, server: &mut Server) {
        if self
            .0
            .get("env_vars")
            .and_then(Value::as_array)
            .is_some_and(|all| all.iter().all(Value::is_string))
        {
            server
                .env
                .extend(self.words("env_vars").into_iter().map(|name| (name.clone(), SOURCE.spell(&name))));
        }
        server.headers.extend(self.strings("http_headers"));
        let named = self.strings("env_http_headers");
        server.headers.extend(named.into_iter().map(|(key, name)| (key, SOURCE.spell(&name))));
        for name in self.words("bearer_token_env_var") {
            server.headers.insert("Authorization".into(), format!("Bearer {}", SOURCE.spell(&name)));
        }
    }

    /// What is left, less the switches that stand at their default.
    pub fn rest(mut self) -> Map<String, Value> {
        self.0.retain(|key, value| {
            !matches!(
                (key.as_str(), value),
                ("enabled", Value::Bool(true)) | ("disabled", Value::Bool(false)) | (_, Value::Null)
            )
        });
        self.0
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
