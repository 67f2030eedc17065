//! Starts what needs a secret, so that the agent's file holds only a call and is the same for everyone.
//!
//! `apply` records a [`Grant`] for each definition that it renders as a call. The call names the grant by a
//! digest, and what runs is what the grant says, never what a pull has brought since.

mod start;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::ledger::hex;
use super::{Origin, Scope, scope};
use crate::agents::config::Level;
use crate::agents::config::hook::Hook;
use crate::agents::config::server::Server;
use crate::agents::config::variables::{self, SECRET, SOURCE, Syntax};
use crate::error::{Context, Result};
use crate::files::{self, Access};
use crate::machine::Machine;
use crate::vault::{Store, tree};
pub use start::command;

pub const PROGRAM: &str = "ridealong";
pub const SUBCOMMAND: &str = "launch";
const FILE: &str = "grants.v1.json";

/// A program, with its references still in place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    words: Vec<String>,
    env: BTreeMap<String, String>,
}

impl Definition {
    pub fn of_server(server: &Server) -> Self {
        Self {
            words: [&server.command].into_iter().chain(&server.args).cloned().collect(),
            env: server.env.clone(),
        }
    }

    /// The shell gets each secret as a variable, so that no value is ever read as code.
    pub fn of_hook(hook: &Hook) -> Self {
        let mut env = BTreeMap::new();
        let script = SECRET.replace(&hook.command, |_, key| {
            let name = format!("RIDEALONG_SECRET_{}", env.len() + 1);
            env.insert(name.clone(), SECRET.spell(key));
            SOURCE.spell(&name)
        });
        Self { words: vec!["sh".into(), "-c".into(), variables::for_shell(&script)], env }
    }

    /// A line for the command and one for each variable.
    pub(super) fn describe(&self) -> String {
        let quoted = |word: &String| shlex::try_quote(word).map_or_else(|_| word.clone(), Into::into);
        let mut text = format!("run {}\n", self.words.iter().map(quoted).collect::<Vec<_>>().join(" "));
        for (name, value) in &self.env {
            let _ = writeln!(text, "env {name}={value}");
        }
        text
    }

    fn names(&self, syntax: Syntax) -> impl Iterator<Item = &str> {
        self.words
            .iter()
            .chain(self.env.values())
            .flat_map(move |text| syntax.find(text).map(|(_, name)| name))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.names(SECRET)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub origin: Origin,
    pub definition: Definition,
    digest: String,
    /// The source file, which must still say the same. A plugin's files cannot change.
    file: Option<PathBuf>,
    stores: Vec<Store>,
}

impl Grant {
    pub fn new(origin: &Origin, definition: Definition, file: Option<&Path>, stores: &[Store]) -> Self {
        let digest = hex(Sha256::new_with_prefix(json!([origin, definition]).to_string()))[..16].to_owned();
        let stores = if definition.keys().next().is_some() { stores.to_vec() } else { Vec::new() };
        Self { origin: origin.clone(), definition, digest, file: file.map(Into::into), stores }
    }

    fn arguments(&self, scope: &Scope) -> [String; 4] {
        [SUBCOMMAND, scope.name(), &self.origin.name, &self.digest].map(Into::into)
    }

    /// The server that an agent is given. It names its variables, since some agents pass on no others.
    pub fn server(&self, scope: &Scope, original: &Server, passes_variables: bool) -> Server {
        let in_env =
            self.definition.keys().filter(|key| self.stores == [Store::Env] && variables::is_name(key));
        let names = self.definition.names(SOURCE).chain(in_env).filter(|_| passes_variables);
        Server {
            command: PROGRAM.into(),
            args: self.arguments(scope).into(),
            env: names
                .filter(|name| *name != "HOME")
                .map(|name| (name.to_owned(), SOURCE.spell(name)))
                .collect(),
            ..original.clone()
        }
    }

    pub fn hook(&self, scope: &Scope, original: &Hook) -> Hook {
        let arguments = shlex::try_join(self.arguments(scope).iter().map(String::as_str)).unwrap_or_default();
        Hook { command: format!("{PROGRAM} {arguments}"), ..original.clone() }
    }

    /// For a person to approve: a line for the command, each variable and each vault.
    pub fn describe(&self) -> String {
        let mut text = self.definition.describe();
        for store in &self.stores {
            let _ = match store {
                Store::Age(file) => writeln!(text, "secrets from {}", file.path.display()),
                Store::Env => writeln!(text, "secrets from the environment"),
            };
        }
        text
    }
}

/// Whether this is a rendered call, which says nothing that the source could take back.
pub fn is_call(words: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
    words.into_iter().zip([PROGRAM, SUBCOMMAND]).filter(|(word, ours)| word.as_ref() == *ours).count() == 2
}

/// All that the person has applied in one scope, newest last. Older ones serve other branches.
#[derive(Default)]
pub struct Grants(Vec<Grant>);

/// A definition that has not been applied, and the one that it follows.
pub struct News {
    pub before: Option<Grant>,
    pub after: Grant,
}

impl Grants {
    pub(super) fn path(machine: &Machine, level: Level, root: &Path) -> PathBuf {
        // The home folder has one user scope, however an agent spells the way to it.
        let root = if level == Level::User { Path::new("") } else { root };
        tree::fixed_state(machine).join(scope::state_name(level, root)).join(FILE)
    }

    pub(super) fn load(path: &Path) -> Result<Self> {
        let Some(text) = files::read_text(path)? else { return Ok(Self::default()) };
        serde_json::from_str(&text)
            .map(Self)
            .at(path)
            .hint("delete it, then run `ridealong config apply` with its `--scope`")
    }

    pub(super) fn news<'a>(&self, wanted: impl Iterator<Item = &'a Grant>) -> Vec<News> {
        let mut news = Vec::<News>::new();
        for grant in wanted.filter(|grant| !self.0.contains(grant)) {
            if news.iter().all(|it| it.after != *grant) {
                let before = self.0.iter().rfind(|old| old.origin == grant.origin).cloned();
                news.push(News { before, after: grant.clone() });
            }
        }
        news
    }

    pub(super) fn add(path: &Path, news: &[News]) -> Result<()> {
        if news.is_empty() {
            return Ok(());
        }
        let Self(mut grants) = Self::load(path)?;
        grants.retain(|old| news.iter().all(|it| it.after.digest != old.digest));
        grants.extend(news.iter().map(|it| it.after.clone()));
        files::write(path, &serde_json::to_vec(&grants)?, Access::Private)
    }
}
