//! Language servers, for the agents that take them from a settings file.

use serde_json::{Map, Value, json};

use super::server::{Fields, Server};
use super::variables::{SOURCE, Syntax};
use crate::error::{Error, Result};

/// The keys of `extra` that may say which files a server is for: a list, or a map to language ids.
const EXTENSION_KEYS: [&str; 3] = ["extensionToLanguage", "fileExtensions", "extensions"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Copilot,
    OpenCode,
}

impl Dialect {
    pub fn root(self) -> &'static str {
        match self {
            Self::Copilot => "lspServers",
            Self::OpenCode => "lsp",
        }
    }

    fn variables(self) -> Syntax {
        match self {
            Self::Copilot => Syntax::Dollar,
            Self::OpenCode => Syntax::BraceEnv,
        }
    }

    /// The native entry, or why the agent cannot have this server.
    pub fn encode(self, id: &str, server: &Server) -> Result<Value, String> {
        let mut server = server.clone().translated(SOURCE, self.variables());
        let stated: Vec<_> =
            EXTENSION_KEYS.iter().filter_map(|key| server.extra.shift_remove(*key)).collect();
        let languages: Map<_, _> = match stated.into_iter().next() {
            _ if server.command.is_empty() => return Err("the agent takes only a command, not a URL".into()),
            Some(Value::Object(map)) => map,
            Some(Value::Array(list)) => {
                list.iter().filter_map(Value::as_str).map(|extension| (extension.into(), id.into())).collect()
            }
            _ => return Err("the agent needs `extensions = [\".ext\"]` under [server.extra]".into()),
        };
        let Server { command, args, env, .. } = &server;
        Ok(server.finish(match self {
            Self::Copilot => {
                json!({ "command": command, "args": args, "env": env, "fileExtensions": languages })
            }
            Self::OpenCode => {
                let words: Vec<_> = std::iter::once(command).chain(args).collect();
                json!({ "command": words, "env": env, "extensions": languages.keys().collect::<Vec<_>>() })
            }
        }))
    }

    pub fn decode(self, entry: &Value) -> Result<Server> {
        let (mut fields, mut server) = (Fields::of(entry)?, Server::default());
        fields.take_command(&mut server);
        if server.command.is_empty() {
            return Err(Error::new("it has no command"));
        }
        server.extra = fields.rest();
        Ok(server.translated(self.variables(), SOURCE))
    }
}

/// Keeps only the statement of extensions that differs from `old`'s, so that an edited one takes effect.
pub fn settle_extensions(old: &Server, new: &mut Server) {
    if let Some(edited) = EXTENSION_KEYS.iter().find(|key| new.extra.get(**key) != old.extra.get(**key)) {
        new.extra.retain(|key, _| key == edited || !EXTENSION_KEYS.contains(&key.as_str()));
    }
}
