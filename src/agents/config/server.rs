//! MCP servers: the source's form, and each agent's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::variables::{SOURCE, Syntax};
use crate::error::{Error, Result};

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
        let mut before = String::new();
        for arg in &mut self.args {
            visit(&std::mem::replace(&mut before, arg.clone()), arg);
        }
        self.env.iter_mut().chain(&mut self.headers).for_each(|(key, text)| visit(key, text));
        self.extra.iter_mut().for_each(|(key, value)| visit_value(key, value, visit));
    }

    pub fn translated(mut self, from: Syntax, to: Syntax) -> Self {
        self.visit(&mut |_, text| *text = from.translate(text, to));
        self
    }

    /// The environment variables that the server refers to.
    pub fn variables(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.clone().visit(&mut |_, text| names.extend(SOURCE.find(text).map(|(_, name)| name.to_owned())));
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

fn visit_value(key: &str, value: &mut Value, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_value(key, item, visit)),
        Value::Object(map) => map.iter_mut().for_each(|(key, item)| visit_value(key, item, visit)),
        _ => {}
    }
}

pub(super) fn without_empty_fields(mut entry: Value) -> Value {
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Plain,
    /// The command and its arguments are one array.
    OpenCode,
    /// Nothing is expanded; dedicated keys name the variables to pass on.
    Codex,
    /// A YAML file for each server.
    Continue,
}

#[derive(Clone, Copy)]
pub struct Dialect {
    /// The key that holds the servers.
    pub root: &'static str,
    pub shape: Shape,
    /// The `type` of a stdio, an http and an sse server; empty where none is written.
    pub types: [&'static str; 3],
    /// A stdio server has a `type` only if the source states one.
    pub type_as_stated: bool,
    /// The key for the address of an http and an sse server.
    pub urls: [&'static str; 2],
    pub variables: Option<Syntax>,
}

pub const PLAIN: Dialect = Dialect {
    root: "mcpServers",
    shape: Shape::Plain,
    types: ["", "", ""],
    type_as_stated: false,
    urls: ["url", "url"],
    variables: None,
};
pub const TYPED: Dialect = Dialect { types: ["stdio", "http", "sse"], ..PLAIN };
pub const CLAUDE: Dialect = Dialect { type_as_stated: true, variables: Some(Syntax::Dollar), ..TYPED };
pub const CODEX: Dialect = Dialect { root: "mcp_servers", shape: Shape::Codex, ..PLAIN };
pub const CONTINUE: Dialect = Dialect {
    shape: Shape::Continue,
    types: ["stdio", "streamable-http", "sse"],
    variables: Some(Syntax::Secrets),
    ..PLAIN
};
pub const COPILOT_CLI: Dialect =
    Dialect { types: ["local", "http", "sse"], variables: Some(Syntax::Dollar), ..PLAIN };
pub const CURSOR: Dialect =
    Dialect { types: ["stdio", "", ""], variables: Some(Syntax::DollarEnv), ..CLAUDE };
pub const GEMINI: Dialect = Dialect { urls: ["httpUrl", "url"], variables: Some(Syntax::Dollar), ..PLAIN };
pub const OPENCODE: Dialect = Dialect {
    root: "mcp",
    shape: Shape::OpenCode,
    types: ["local", "remote", "remote"],
    variables: Some(Syntax::BraceEnv),
    ..PLAIN
};
pub const ROO: Dialect =
    Dialect { types: ["", "streamable-http", "sse"], variables: Some(Syntax::DollarEnv), ..PLAIN };
pub const WINDSURF: Dialect =
    Dialect { urls: ["serverUrl", "serverUrl"], variables: Some(Syntax::DollarEnv), ..PLAIN };

impl Dialect {
    /// The native entry, or why the agent cannot have this server.
    pub fn encode(&self, id: &str, server: &Server) -> Result<Value, String> {
        let mut server = server.clone();
        let named = if self.shape == Shape::Codex { name_variables(&mut server) } else { Map::new() };
        if let Some(syntax) = self.variables {
            server = server.translated(SOURCE, syntax);
        } else if let Some(name) = server.variables().first() {
            return Err(format!("the agent cannot expand {} there", SOURCE.spell(name)));
        }
        let transport = server.transport() as usize;
        let unstated = self.type_as_stated && server.stated == Transport::Unstated && transport == 0;
        let mut entry = json!({ "type": if unstated { "" } else { self.types[transport] } });
        if transport > 0 {
            entry[self.urls[transport - 1]] = json!(server.url);
            match self.shape {
                Shape::Codex => entry["http_headers"] = json!(server.headers),
                Shape::Continue if server.headers.is_empty() => {}
                Shape::Continue => entry["requestOptions"] = json!({ "headers": server.headers }),
                _ => entry["headers"] = json!(server.headers),
            }
        } else if self.shape == Shape::OpenCode {
            entry["command"] = std::iter::once(&server.command).chain(&server.args).cloned().collect();
            entry["environment"] = json!(server.env);
        } else {
            entry["command"] = json!(server.command);
            entry["args"] = json!(server.args);
            entry["env"] = json!(server.env);
        }
        named.into_iter().for_each(|(key, value)| entry[key] = value);
        let mut entry = server.finish(entry);
        if self.shape == Shape::Continue {
            let block = |key, default: &str| server.extra.get(key).cloned().unwrap_or_else(|| default.into());
            let (version, schema) = (block("__block_version", "0.0.1"), block("__block_schema", "v1"));
            entry["name"] = json!(id);
            entry = json!({ "name": id, "version": version, "schema": schema, self.root: [entry] });
        }
        Ok(entry)
    }

    pub fn decode(&self, entry: &Value) -> Result<Server> {
        let entry = match (self.shape, entry[self.root].as_array().map(Vec::as_slice)) {
            (Shape::Continue, Some([only])) => only,
            (Shape::Continue, _) => return Err(Error::new("it does not hold exactly one server")),
            _ => entry,
        };
        let mut fields = Fields::of(entry)?;
        let stated = fields.text("type");
        let mut server = Server::default();
        fields.take_command(&mut server);
        server.headers = fields.strings("headers");
        let url_key = ["httpUrl", "serverUrl", "url"].into_iter().find(|key| fields.0.contains_key(*key));
        server.url = url_key.map(|key| fields.text(key)).unwrap_or_default();
        let sse_by_key = stated.is_empty() && self.urls[0] != self.urls[1] && url_key == Some(self.urls[1]);
        server.stated = match (server.command.is_empty(), server.url.is_empty()) {
            (false, _) => Transport::Stdio,
            (true, true) => return Err(Error::new("it has neither a command nor a URL")),
            (true, false) if stated == "sse" || sse_by_key => Transport::Sse,
            (true, false) => Transport::Http,
        };
        match self.shape {
            Shape::Codex => fields.take_named_variables(&mut server),
            Shape::Continue => {
                fields.0.shift_remove("name");
                if let Ok(mut options) = Fields::of(fields.0.get("requestOptions").unwrap_or(&Value::Null)) {
                    server.headers = options.strings("headers");
                    fields.0.insert("requestOptions".into(), options.0.into());
                    fields.0.retain(|key, value| key != "requestOptions" || *value != json!({}));
                }
            }
            Shape::Plain | Shape::OpenCode => {}
        }
        server.extra = fields.rest();
        Ok(server.translated(self.variables.unwrap_or(SOURCE), SOURCE))
    }
}

/// Moves the references that Codex has keys for out of `server`, and returns those keys.
fn name_variables(server: &mut Server) -> Map<String, Value> {
    let (mut passed, mut bearer, mut headers) = (Vec::new(), String::new(), Map::new());
    server.env.retain(|key, value| {
        let same = SOURCE.whole(value) == Some(key);
        passed.extend(same.then(|| key.clone()));
        !same
    });
    server.headers.retain(|key, value| {
        let token = value.strip_prefix("Bearer ").filter(|_| key.eq_ignore_ascii_case("authorization"));
        match (token.and_then(|token| SOURCE.whole(token)), SOURCE.whole(value)) {
            (Some(name), _) => bearer = name.to_owned(),
            (_, Some(name)) => drop(headers.insert(key.clone(), name.into())),
            _ => return true,
        }
        false
    });
    let keys = [
        ("env_vars", passed.into()),
        ("bearer_token_env_var", bearer.into()),
        ("env_http_headers", headers.into()),
    ];
    keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// A native entry, from which the known fields are taken one by one.
pub(super) struct Fields(Map<String, Value>);

impl Fields {
    pub fn of(entry: &Value) -> Result<Self> {
        entry.as_object().cloned().map(Self).ok_or_else(|| Error::new("it is not a table of settings"))
    }

    fn text(&mut self, key: &str) -> String {
        self.0.shift_remove(key).as_ref().map(text).unwrap_or_default()
    }

    fn words(&mut self, key: &str) -> Vec<String> {
        match self.0.shift_remove(key) {
            Some(Value::Array(items)) => items.iter().map(text).collect(),
            other => other.iter().filter(|value| !value.is_null()).map(text).collect(),
        }
    }

    fn strings(&mut self, key: &str) -> BTreeMap<String, String> {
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

    fn take_named_variables(&mut self, server: &mut Server) {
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
