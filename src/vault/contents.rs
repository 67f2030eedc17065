//! A vault's plain text: TOML with strings only, whose tables give dotted keys. No error repeats any of it.

use std::collections::BTreeMap;

use toml::{Table, Value};

use crate::error::{Error, Result};
use crate::files::{self, toml_document::Document};

#[derive(Default)]
pub struct Contents {
    text: String,
    /// For each key, the way to it through the tables, and its value.
    entries: BTreeMap<String, (Vec<String>, String)>,
}

/// Whether a reference can name `key`.
pub fn is_key(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

impl Contents {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let table: Table = files::parse_toml(text).map_err(|error| Error {
            line: error.line,
            ..Error::new("the vault's text is not TOML").hint("write each secret as `key = \"value\"`")
        })?;
        let mut contents = Self { text: text.to_owned(), entries: BTreeMap::new() };
        contents.flatten(&[], table).map(|()| contents)
    }

    fn flatten(&mut self, above: &[String], table: Table) -> Result<()> {
        for (name, value) in table {
            let path = [above, &[name]].concat();
            let key = path.join(".");
            let cause = match value {
                Value::Table(table) => {
                    self.flatten(&path, table)?;
                    continue;
                }
                Value::String(value) => match self.entries.insert(key.clone(), (path, value)) {
                    None => continue,
                    Some(_) => "is defined twice",
                },
                _ => "is not a string in quotes",
            };
            return Err(Error::new(format!("{key} {cause}"))
                .hint("correct it with `secret edit`, in this vault's scope"));
        }
        Ok(())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries.get(key).map(|(_, value)| value.as_str())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().map(|(key, (_, value))| (key.as_str(), value.as_str()))
    }

    /// These contents with `key` set, or removed. Comments and order stay.
    pub fn with(&self, key: &str, value: Option<&str>) -> Result<Self> {
        // A mistyped `KEY=VALUE` may be a secret, so it is not repeated.
        if !is_key(key) || key.split('.').any(str::is_empty) {
            return Err(Error::new("that cannot be a key").hint("use letters, digits, `_`, `-` and `.`"));
        }
        let holds =
            |outer: &str, inner: &str| inner.strip_prefix(outer).is_some_and(|it| it.starts_with('.'));
        let mut document = Document::parse(&self.text)?;
        let path: Vec<&str> = match (self.entries.get(key), value) {
            (Some((path, _)), _) => path.iter().map(String::as_str).collect(),
            (None, None) => {
                return Err(Error::new(format!("there is no secret {key}"))
                    .hint("`secret list`, in the same scope, shows the keys"));
            }
            (None, Some(_)) => match self.entries.keys().find(|it| holds(it, key) || holds(key, it)) {
                Some(other) => {
                    return Err(Error::new(format!("{key} and {other} cannot both be keys"))
                        .hint(format!("choose another key, or remove {other}")));
                }
                None => key.split('.').collect(),
            },
        };
        match value {
            Some(value) => document.set(&path, &value.into())?,
            None => document.remove(&path)?,
        }
        Self::parse(&document.text())
    }
}
