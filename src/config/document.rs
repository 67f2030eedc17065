//! A shared file, JSON or TOML, seen as slots. Whatever is not an edited slot keeps its bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::slot::{Blob, Part};
use crate::agents::config::hook::{self, Handler};
use crate::error::{Context, Error, Result};
use crate::files::{jsonc, toml_document};

pub enum Document {
    Json(jsonc::Document),
    Toml(Box<toml_document::Document>),
}

/// What had to be added to a file to hold entries, and goes again with the last of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scaffold {
    /// There was no file.
    pub file: bool,
    /// The file held this white space, and nothing else.
    pub blank: Option<String>,
    pub keys: BTreeSet<Vec<String>>,
}

impl Document {
    /// An absent file is an empty one.
    pub fn of(path: &Path, blob: Option<&Blob>) -> Result<Self> {
        let text = blob.map_or(Ok(""), Blob::verbatim).at(path)?;
        let document = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            Self::Toml(Box::new(toml_document::Document::parse(text).at(path)?))
        } else {
            Self::Json(jsonc::Document::parse(text).at(path)?)
        };
        if !document.value().is_object() {
            return Err(Error::new("the top level is not an object").at(path).hint("correct the file"));
        }
        Ok(document)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::of(path, Blob::read(path)?.as_ref())
    }

    pub fn value(&self) -> &Value {
        match self {
            Self::Json(document) => document.value(),
            Self::Toml(document) => document.value(),
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Json(document) => document.text(),
            Self::Toml(document) => document.text(),
        }
    }

    pub fn get(&self, part: &Part) -> Option<Value> {
        match part {
            Part::Handler { .. } => self.handler(part).map(|handler| handler.element),
            Part::Setting { keys } => self.at(&borrowed(keys)).cloned(),
            Part::Element { keys, json } => self.element(&borrowed(keys), json).map(|(_, it)| it.clone()),
            _ => self.at(&part.keys()?).cloned(),
        }
    }

    /// All that stands under the key `root`.
    pub fn parts(&self, root: &str) -> Vec<(Part, Value)> {
        let mut parts = Vec::new();
        for (id, value) in self.value()[root].as_object().into_iter().flatten() {
            if root == hook::ROOT {
                parts.extend(
                    hook::handlers(value).into_iter().map(|it| (Part::handler(id, &it.element), it.element)),
                );
            } else {
                parts.push((Part::Entry { root: root.to_owned(), id: id.clone() }, value.clone()));
            }
        }
        parts
    }

    /// Gives each part its value, or removes it.
    pub fn edit(&mut self, parts: &[(&Part, Option<&Value>)], scaffold: &mut Scaffold) -> Result<()> {
        let mut entries: BTreeMap<&str, Vec<(&str, Option<&Value>)>> = BTreeMap::new();
        for &(part, value) in parts {
            match part {
                Part::Entry { root, id } => entries.entry(root).or_default().push((id, value)),
                Part::Handler { event, .. } => {
                    self.edit_handler(part, &[hook::ROOT, event], value, scaffold)?
                }
                Part::Setting { keys } => self.edit_setting(&borrowed(keys), value, scaffold)?,
                Part::Element { keys, json } => self.edit_element(&borrowed(keys), json, value, scaffold)?,
                Part::Whole => {}
            }
        }
        for (root, entries) in entries {
            self.note_absent(&[root], scaffold);
            match self {
                Self::Toml(_) => self.edit_entries(root, &entries)?,
                // `~/.claude.json` grows to megabytes.
                Self::Json(whole) => whole.narrowed(root, |narrow| {
                    let mut document = Self::Json(narrow.clone());
                    document.edit_entries(root, &entries)?;
                    jsonc::Document::parse(&document.text()).map(|edited| *narrow = edited)
                })?,
            }
        }
        self.take_down(scaffold)
    }

    fn edit_entries(&mut self, root: &str, entries: &[(&str, Option<&Value>)]) -> Result<()> {
        let mut added = Vec::new();
        for &(id, value) in entries {
            match (self.at(&[root, id]).cloned(), value) {
                (None, Some(value)) => added.push((id, value)),
                (Some(old), Some(value)) => self.change(&[root, id], &old, value)?,
                (_, None) => self.remove(&[root, id])?,
            }
        }
        match self {
            _ if added.is_empty() => Ok(()),
            Self::Json(document) => document.extend(&[root], &added),
            Self::Toml(document) => added.iter().try_for_each(|(id, value)| document.set(&[root, id], value)),
        }
    }

    /// Makes at `path` the edits that turn `old` into `new`, and no others.
    pub fn change(&mut self, path: &[&str], old: &Value, new: &Value) -> Result<()> {
        match (old, new, self.at(path).is_some()) {
            _ if old == new => Ok(()),
            (Value::Object(old), Value::Object(new), true) => {
                for (key, value) in new {
                    self.change(&[path, &[key]].concat(), old.get(key).unwrap_or(&Value::Null), value)?;
                }
                let mut gone = old.keys().filter(|key| !new.contains_key(*key));
                gone.try_for_each(|key| self.remove(&[path, &[key]].concat()))
            }
            (Value::Array(old), Value::Array(new), true) => {
                for (index, (old, new)) in old.iter().zip(new).enumerate() {
                    self.change(&[path, &[&index.to_string()]].concat(), old, new)?;
                }
                for index in (new.len()..old.len()).rev() {
                    self.remove(&[path, &[&index.to_string()]].concat())?;
                }
                new.iter().skip(old.len()).try_for_each(|value| self.push(path, value))
            }
            _ => self.set(path, new),
        }
    }

    fn edit_setting(&mut self, keys: &[&str], new: Option<&Value>, scaffold: &mut Scaffold) -> Result<()> {
        let Some(new) = new else { return self.remove(keys) };
        (1..keys.len()).for_each(|depth| _ = self.note_absent(&keys[..depth], scaffold));
        self.set(keys, new)
    }

    fn element(&self, keys: &[&str], json: &str) -> Option<(usize, &Value)> {
        let wanted: Value = serde_json::from_str(json).ok()?;
        self.at(keys)?.as_array()?.iter().enumerate().find(|(_, element)| **element == wanted)
    }

    fn edit_element(
        &mut self,
        keys: &[&str],
        json: &str,
        new: Option<&Value>,
        scaffold: &mut Scaffold,
    ) -> Result<()> {
        match (self.element(keys, json), new) {
            (None, Some(new)) => {
                (1..=keys.len()).for_each(|depth| _ = self.note_absent(&keys[..depth], scaffold));
                self.push(keys, new)
            }
            (Some((index, _)), None) => self.remove(&[keys, &[&index.to_string()]].concat()),
            _ => Ok(()),
        }
    }

    fn handler(&self, part: &Part) -> Option<Handler> {
        let keys @ [_, event] = part.keys()?;
        hook::handlers(self.at(&keys)?).into_iter().find(|it| Part::handler(event, &it.element) == *part)
    }

    fn edit_handler(
        &mut self,
        part: &Part,
        event: &[&str],
        new: Option<&Value>,
        scaffold: &mut Scaffold,
    ) -> Result<()> {
        let Some(Handler { position: (index, inner), element }) = self.handler(part) else {
            let Some(new) = new else { return Ok(()) };
            let (version, number) = hook::VERSION;
            if new.get(hook::ROOT).is_none() && self.has_no_hooks() && self.note_absent(&[version], scaffold)
            {
                self.set(&[version], &number.into())?;
            }
            self.note_absent(&event[..1], scaffold);
            self.note_absent(event, scaffold);
            return self.push(event, new);
        };
        let (index, within) = (index.to_string(), inner.unwrap_or_default().to_string());
        let outer = [event, &[&index]].concat();
        let handler = [&outer[..], &[hook::ROOT, &within]].concat();
        let has_company = inner.is_some() && self.at(&[&outer[..], &[hook::ROOT, "1"]].concat()).is_some();
        match (new, has_company) {
            (Some(new), true) => {
                self.change(&handler, &element[hook::ROOT][0], new[hook::ROOT].get(0).unwrap_or(new))
            }
            (Some(new), false) => self.change(&outer, &element, new),
            (None, true) => self.remove(&handler),
            (None, false) => self.remove(&outer),
        }
    }

    fn has_no_hooks(&self) -> bool {
        self.parts(hook::ROOT).is_empty()
    }

    fn note_absent(&self, path: &[&str], scaffold: &mut Scaffold) -> bool {
        let absent = self.at(path).is_none();
        scaffold.keys.extend(absent.then(|| path.iter().map(|&key| key.to_owned()).collect()));
        absent
    }

    fn take_down(&mut self, scaffold: &mut Scaffold) -> Result<()> {
        let mut keys: Vec<_> = scaffold.keys.iter().cloned().collect();
        keys.sort_by_key(|path| (std::cmp::Reverse(path.len()), path[0] == hook::VERSION.0));
        for owned in keys {
            let path: Vec<_> = owned.iter().map(String::as_str).collect();
            let is_spare = match self.at(&path) {
                Some(Value::Object(map)) => map.is_empty(),
                Some(Value::Array(items)) => items.is_empty(),
                Some(_) => path == [hook::VERSION.0] && self.has_no_hooks(),
                None => true,
            };
            if is_spare {
                self.remove(&path)?;
                scaffold.keys.remove(&owned);
            }
        }
        Ok(())
    }

    fn at(&self, path: &[&str]) -> Option<&Value> {
        match self {
            Self::Json(document) => document.get(path),
            Self::Toml(document) => document.get(path),
        }
    }

    pub fn set(&mut self, path: &[&str], value: &Value) -> Result<()> {
        match self {
            Self::Json(document) => document.set(path, value),
            Self::Toml(document) => document.set(path, value),
        }
    }

    pub fn push(&mut self, path: &[&str], value: &Value) -> Result<()> {
        match self {
            Self::Json(document) => document.push(path, value),
            Self::Toml(document) => document.push(path, value),
        }
    }

    fn remove(&mut self, path: &[&str]) -> Result<()> {
        match self {
            Self::Json(document) => document.remove(path).map(drop),
            Self::Toml(document) => document.remove(path),
        }
    }
}

fn borrowed(keys: &[String]) -> Vec<&str> {
    keys.iter().map(String::as_str).collect()
}
