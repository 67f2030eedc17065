//! How each agent writes a server.

use serde_json::{Map, Value, json};

use super::{Fields, Server, Transport};
use crate::agents::config::variables::{SOURCE, Syntax};
use crate::error::{Error, Result};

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
    /// Whether an entry can name a variable for the agent to pass on.
    pub fn passes_variables(&self) -> bool {
        self.variables.is_some() || self.shape == Shape::Codex
    }

    /// The native entry, or why the agent cannot have this server.
    pub fn encode(&self, id: &str, server: &Server) -> Result<Value, String> {
        let mut server = server.clone();
        let named = if self.shape == Shape::Codex { name_variables(&mut server) } else { Map::new() };
        if let Some(syntax) = self.variables {
            server = server.translated(SOURCE, syntax);
        } else if let Some(name) = server.references(SOURCE).first() {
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
