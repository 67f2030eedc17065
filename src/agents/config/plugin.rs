//! Plugins, which all come in Claude Code's format: what their files say, which ones an agent has installed by
//! itself, and how a project turns off what the user's files give.

use serde_json::{Value, json};

use super::hook::{self, Hook};
use super::language;
use super::server::{self, Server, Transport};
use super::variables::{SOURCE, Syntax, for_shell};
use crate::error::{Error, Result};

pub const CATALOGUE: &str = ".claude-plugin/marketplace.json";
pub const MANIFEST: &str = ".claude-plugin/plugin.json";

/// The folders that a plugin's files refer to by variable.
pub struct Folders {
    pub root: String,
    pub data: String,
}

impl Folders {
    fn named(&self) -> [(&str, &str); 2] {
        [("CLAUDE_PLUGIN_ROOT", &self.root), ("CLAUDE_PLUGIN_DATA", &self.data)]
    }

    pub fn server(&self, entry: &Value) -> Result<Server> {
        self.placed(server::CLAUDE.decode(entry)?)
    }

    pub fn language(&self, entry: &Value) -> Result<Server> {
        self.placed(language::Dialect::Copilot.decode(entry)?)
    }

    fn placed(&self, mut server: Server) -> Result<Server> {
        let mut options = Ok(());
        server.visit(&mut |_, text| {
            options = options.clone().and(refuse_options(text));
            // Servers start in the project.
            for (name, folder) in self.named().into_iter().chain([("CLAUDE_PROJECT_DIR", ".")]) {
                *text = text.replace(&SOURCE.spell(name), folder);
            }
        });
        options.map(|()| server)
    }

    /// The folders are exported rather than pasted in, since a hook's scripts read them too.
    pub fn hook(&self, element: &Value) -> Result<Hook> {
        let mut element = element.clone();
        for pointer in ["", "/hooks/0"] {
            if let Some(Value::Object(fields)) = element.pointer_mut(pointer) {
                fields.retain(|key, _| !["description", "statusMessage"].contains(&key.as_str()));
            }
        }
        let mut hook = hook::CLAUDE.decode(&element)?;
        refuse_options(&hook.command)?;
        if hook.command.contains("CLAUDE_PLUGIN_") {
            let mut exports = String::from("export");
            for (name, folder) in self.named() {
                // Outside a plugin, Claude Code refuses a command that refers to the long names.
                let (short, folder) = (name.trim_start_matches("CLAUDE_"), folder.replace('\'', r"'\''"));
                hook.command =
                    for_shell(&hook.command.replace(&Syntax::Dollar.spell(name), &SOURCE.spell(short)));
                exports += &format!(" {name}='{folder}' {short}='{folder}'");
            }
            hook.command = format!("{exports}; {}", hook.command);
        }
        if hook.matcher.is_empty() {
            hook.matcher = "*".into();
        }
        Ok(hook)
    }

    pub fn prose(&self, text: &str) -> String {
        self.named().iter().fold(text.to_owned(), |text, (name, folder)| {
            text.replace(&Syntax::Dollar.spell(name), &SOURCE.translate(folder, Syntax::Dollar))
        })
    }
}

fn refuse_options(text: &str) -> Result<()> {
    if text.contains("${user_config.") {
        return Err(Error::new("it takes options that only an agent's own installer asks for"));
    }
    Ok(())
}

/// What a switch is for.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Server(&'a str, &'a Server),
    Language(&'a str),
    Skill(&'a str),
    Subagent(&'a str),
    Command(&'a str),
    /// `name@marketplace`, where the agent has installed it by itself.
    Plugin(&'a str),
}

pub enum Switch<'a> {
    /// These keys lead to this value.
    Set(Vec<&'a str>, Value),
    /// These keys lead to a list that has this element.
    List(Vec<&'a str>, Value),
}

pub struct Dialect {
    /// The project's settings; the person's own, where the agent has such a file.
    pub switches_in: &'static str,
    pub switch: for<'a> fn(Subject<'a>) -> Option<Switch<'a>>,
    /// The user's files that list the agent's own plugins and marketplaces.
    pub installed_in: &'static [&'static str],
}

pub const CLAUDE: Dialect = Dialect {
    switches_in: ".claude/settings.local.json",
    installed_in: &[".claude/settings.json", ".claude/plugins/known_marketplaces.json"],
    switch: |subject| match subject {
        Subject::Server(id, _) => Some(Switch::List(vec!["deniedMcpServers"], json!({ "serverName": id }))),
        Subject::Skill(name) | Subject::Command(name) => {
            Some(Switch::Set(vec!["skillOverrides", name], "off".into()))
        }
        Subject::Subagent(name) => {
            Some(Switch::List(vec!["permissions", "deny"], format!("Agent({name})").into()))
        }
        Subject::Plugin(id) => Some(Switch::Set(vec!["enabledPlugins", id], false.into())),
        Subject::Language(_) => None,
    },
};

pub const CODEX: Dialect = Dialect {
    switches_in: ".codex/config.toml",
    installed_in: &[".codex/config.toml"],
    switch: |subject| match subject {
        // The entry has to be whole, or Codex refuses to start for someone who lacks the plugin.
        Subject::Server(id, server) => Some(Switch::Set(
            vec!["mcp_servers", id],
            match server.transport() {
                Transport::Stdio => json!({ "enabled": false, "command": "false" }),
                _ => json!({ "enabled": false, "url": "https://disabled.invalid" }),
            },
        )),
        Subject::Plugin(id) => Some(Switch::Set(vec!["plugins", id], json!({ "enabled": false }))),
        _ => None,
    },
};

/// A project's `disabledSkills` does not keep the user's skills from the model.
pub const COPILOT_CLI: Dialect = Dialect {
    switches_in: ".github/copilot/settings.local.json",
    installed_in: &[".copilot/settings.json"],
    switch: |subject| match subject {
        Subject::Server(id, _) => Some(Switch::List(vec!["disabledMcpServers"], id.into())),
        Subject::Plugin(id) => Some(Switch::Set(vec!["enabledPlugins", id], false.into())),
        _ => None,
    },
};

pub const GEMINI: Dialect = Dialect {
    switches_in: ".gemini/settings.json",
    installed_in: &[],
    switch: |subject| match subject {
        Subject::Server(id, _) => Some(Switch::List(vec!["mcp", "excluded"], id.into())),
        Subject::Skill(name) => Some(Switch::List(vec!["skills", "disabled"], name.into())),
        Subject::Subagent(name) => {
            Some(Switch::Set(vec!["agents", "overrides", name, "enabled"], false.into()))
        }
        _ => None,
    },
};

pub const OPENCODE: Dialect = Dialect {
    switches_in: "opencode.json",
    installed_in: &[],
    switch: |subject| match subject {
        Subject::Server(id, _) => Some(Switch::Set(vec!["mcp", id], json!({ "enabled": false }))),
        Subject::Language(id) => Some(Switch::Set(vec!["lsp", id], json!({ "disabled": true }))),
        Subject::Skill(name) => Some(Switch::Set(vec!["permission", "skill", name], "deny".into())),
        Subject::Subagent(name) => Some(Switch::Set(vec!["agent", name], json!({ "disable": true }))),
        _ => None,
    },
};

/// The ids, `name@marketplace`, that an agent's files enable.
pub fn installed(files: &[Value]) -> Vec<&str> {
    let tables = files.iter().flat_map(|file| [&file["enabledPlugins"], &file["plugins"]]);
    let is_on = |state: &Value| *state == true || state.is_object() && state["enabled"] != false;
    tables
        .filter_map(Value::as_object)
        .flatten()
        .filter(|(_, state)| is_on(state))
        .map(|(id, _)| &**id)
        .collect()
}

/// Where those files say that a marketplace comes from, and its branch or tag.
pub fn marketplace<'a>(files: &'a [Value], name: &str) -> Option<(String, &'a str)> {
    let entries = files.iter().flat_map(|it| [&it["extraKnownMarketplaces"], &it["marketplaces"], it]);
    entries.map(|all| &all[name]).find_map(|entry| {
        let source = if entry["source"].is_object() { &entry["source"] } else { entry };
        let place = match source["repo"].as_str() {
            Some(repository) => format!("github:{repository}"),
            None => ["url", "path", "source"].iter().find_map(|key| source[key].as_str())?.to_owned(),
        };
        Some((place, source["ref"].as_str().unwrap_or_default()))
    })
}
