//! Where `${secret:KEY}` comes from: age-encrypted files, or the environment.
//!
//! Config resolves references with a [`Vault`], and whatever is exported is screened for the same values.
//! Plain text exists only in memory.

mod age_file;
mod contents;
pub mod identity;
pub mod in_use;
mod settings;
pub mod tree;

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::machine::Machine;
pub use age_file::AgeFile;
pub use contents::{Contents, is_key};
pub use settings::{Backend, Settings};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Store {
    Age(AgeFile),
    /// A key is the name of a variable.
    Env,
}

/// Looks a key up in each store in turn, and opens none before it has to.
pub struct Vault<'a> {
    machine: &'a Machine,
    stores: Vec<(&'a Store, OnceCell<Result<Contents>>)>,
}

impl<'a> Vault<'a> {
    pub fn new(machine: &'a Machine, stores: &'a [Store]) -> Self {
        Self { machine, stores: stores.iter().map(|store| (store, OnceCell::new())).collect() }
    }

    /// Someone who cannot open a team's vault may keep the key in their own, so a failure counts only at the end.
    pub fn get(&self, key: &str) -> Result<&str> {
        let mut failure = None;
        for (store, opened) in &self.stores {
            let found = match store {
                Store::Env => Ok(self.machine.var(key)),
                Store::Age(file) => {
                    opened.get_or_init(|| file.open(self.machine)).as_ref().map(|contents| contents.get(key))
                }
            };
            match found {
                Ok(Some(value)) => return Ok(value),
                Ok(None) => {}
                Err(error) => _ = failure.get_or_insert(error),
            }
        }
        Err(failure.cloned().unwrap_or_else(|| self.missing(key)))
    }

    fn missing(&self, key: &str) -> Error {
        Error::new(format!("there is no secret {key}")).hint(match self.stores.first() {
            None => format!("run `ridealong config secret init --scope user`, then `ridealong config secret set {key} --scope user`"),
            Some((Store::Env, _)) => format!("set the variable {key}"),
            Some((Store::Age(file), _)) => format!("run {}", file.command(self.machine, &format!("set {key}"))),
        })
    }
}
