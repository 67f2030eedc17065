//! OpenCode goes on with a chat's last model, and fails if this machine lacks it. So such a chat is given one that it has.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use serde_json::json;

use super::database::{self, Database};
use crate::error::{Context, Result};
use crate::files::json::Json;
use crate::machine::Machine;

/// Stands for the model in a chat that another agent held.
pub const FOREIGN: &str = "ridealong";

/// The models on this machine, each as `provider/model`. Asking takes a second, so each question is put once.
pub struct Models<'a> {
    machine: &'a Machine,
    /// Runs OpenCode with some arguments, and gives what it printed.
    ask: &'a dyn Fn(&[&str]) -> String,
    usual: OnceCell<Option<String>>,
    available: OnceCell<Vec<String>>,
}

impl<'a> Models<'a> {
    pub fn new(machine: &'a Machine, ask: &'a dyn Fn(&[&str]) -> String) -> Self {
        Self { machine, ask, usual: OnceCell::new(), available: OnceCell::new() }
    }

    /// What a chat should go on with, unless that is `wanted`. A hook may lack the keys that make a model
    /// available, so a chat's own gives way only to one that the person has chosen.
    pub fn instead_of(&self, wanted: &str) -> Option<&String> {
        match self.usual() {
            usual if wanted.starts_with(FOREIGN) => usual.or_else(|| self.available().first()),
            usual => usual
                .filter(|usual| *usual != wanted && !self.available().iter().any(|model| model == wanted)),
        }
    }

    fn usual(&self) -> Option<&String> {
        let last_used = || Database::open(&database::path(self.machine)).ok()??.last_model().ok()?;
        let configured =
            || Json::parse_str(&(self.ask)(&["debug", "config", "--pure"])).ok()?.get("model").parse();
        self.usual.get_or_init(|| last_used().or_else(configured)).as_ref()
    }

    fn available(&self) -> &[String] {
        let is_model = |line: &&str| line.contains('/') && !line.contains(' ');
        self.available.get_or_init(|| {
            (self.ask)(&["models", "--pure"]).lines().filter(is_model).map(str::to_owned).collect()
        })
    }
}

/// The model that a message names, if it is a prompt.
pub fn of_prompt(record: &Json<'_>) -> Option<String> {
    let model = record.get("info").get("model");
    model.exists().then(|| format!("{}/{}", model.get("providerID").text(), model.get("modelID").text()))
}

/// Adds the model to a file to import, which ends with the session's `info`.
pub fn set(path: &Path, model: &str) -> Result<()> {
    let (provider, id) = model.split_once('/').unwrap_or_default();
    let mut file = File::options().write(true).open(path).at(path)?;
    let ending = format!(",\"model\":{}}}}}", json!({ "providerID": provider, "id": id }));
    file.seek(SeekFrom::End(-2)).and_then(|_| file.write_all(ending.as_bytes())).at(path)
}
