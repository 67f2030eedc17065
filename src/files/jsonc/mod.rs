//! Edits people's JSON and JSONC settings in place. Bytes outside the edited entry stay as they are,
//! so adding an entry and removing it again gives the file back.
//!
//! A path is a list of keys. Within an array, a key is an index in decimal.

mod splice;
#[cfg(test)]
mod tests;

use std::path::Path;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::{Value, json};

use crate::error::{Context, Error, Result};
use splice::Container;

/// Comments and trailing commas, which agents accept, and none of JSON5, which they do not.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};
const CORRECT_IT: &str = "correct the file, then run the command again";

#[derive(Clone, Debug)]
pub struct Document {
    bom: &'static str,
    text: String,
    value: Value,
}

impl Document {
    /// Text without a value reads as an empty object. Nesting past 512 levels is refused.
    pub fn parse(text: &str) -> Result<Self> {
        let (bom, text) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| ("\u{feff}", rest));
        let value = tree(text)?.map_or_else(|| json!({}), Value::from);
        Ok(Self { bom, text: text.to_owned(), value })
    }

    /// An absent file reads as an empty one.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&super::read_verbatim(path)?.unwrap_or_default()).at(path)
    }

    /// The whole file, to be written back.
    pub fn text(&self) -> String {
        format!("{}{}", self.bom, self.text)
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Whether nothing is left that a person could miss: no entry and no comment.
    pub fn is_blank(&self) -> bool {
        self.text.chars().all(|c| c.is_whitespace() || matches!(c, '{' | '}'))
    }

    pub fn get(&self, path: &[&str]) -> Option<&Value> {
        value_at(&self.value, path)
    }

    /// Replaces the value at `path`, or adds it with any objects that lead to it.
    pub fn set(&mut self, path: &[&str], value: &Value) -> Result<()> {
        match (self.get(path), path.split_last()) {
            (Some(old), _) if old == value => Ok(()),
            (Some(_), _) | (_, None) => {
                self.edit(path, |text, node| splice::replace(text, node.start()..node.end(), value))
            }
            (None, Some((key, parent))) => self.extend(parent, &[(key, value)]),
        }
    }

    /// Adds keys that the object at `path` lacks, all in one pass over the text.
    pub fn extend(&mut self, path: &[&str], entries: &[(&str, &Value)]) -> Result<()> {
        match self.get(path) {
            None => self.set(path, &entries.iter().map(|&(key, value)| (key, value.clone())).collect()),
            Some(Value::Object(_)) => {
                let entries: Vec<_> = entries.iter().map(|&(key, value)| (Some(key), value)).collect();
                self.edit(path, |text, node| Container::new(text, node).append(&entries))
            }
            Some(_) => Err(mismatch(path, "an object")),
        }
    }

    /// Appends to the array at `path`, which is added if it is absent.
    pub fn push(&mut self, path: &[&str], value: &Value) -> Result<()> {
        match self.get(path) {
            None => self.set(path, &json!([value])),
            Some(Value::Array(_)) => {
                self.edit(path, |text, node| Container::new(text, node).append(&[(None, value)]))
            }
            Some(_) => Err(mismatch(path, "an array")),
        }
    }

    /// Replaces one element of the array at `path`.
    pub fn set_element(&mut self, path: &[&str], index: usize, value: &Value) -> Result<()> {
        self.set(&[path, &[index.to_string().as_str()]].concat(), value)
    }

    /// Removes a key or an element, and says whether it was there. Comments beside it stay.
    pub fn remove(&mut self, path: &[&str]) -> Result<bool> {
        let (Some(_), Some((key, parent))) = (self.get(path), path.split_last()) else { return Ok(false) };
        self.edit(parent, |text, node| match child(node, key) {
            Some((index, _)) => Container::new(text, node).remove(index),
            None => text.to_owned(),
        })?;
        // A key that was written twice would show its earlier value.
        if self.get(parent).is_some_and(Value::is_object) {
            self.remove(path)?;
        }
        Ok(true)
    }

    /// Removes the elements of the array at `path` that `doomed` picks, and counts them.
    pub fn remove_elements(&mut self, path: &[&str], doomed: impl Fn(&Value) -> bool) -> Result<usize> {
        let items = self.get(path).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let indexes: Vec<_> = (0..items.len()).rev().filter(|&index| doomed(&items[index])).collect();
        for index in &indexes {
            self.remove(&[path, &[index.to_string().as_str()]].concat())?;
        }
        Ok(indexes.len())
    }

    /// Removes the container at `path`, then those around it, for as long as they hold no entry or comment.
    pub fn prune(&mut self, path: &[&str]) -> Result<()> {
        for path in (1..=path.len()).rev().map(|len| &path[..len]) {
            let root = tree(&self.text)?;
            let Some(node) = root.as_ref().and_then(|root| find(root, path)) else { continue };
            let is_container = matches!(node, Node::Object(_) | Node::Array(_));
            if !is_container || !self.text[node.start() + 1..node.end() - 1].trim().is_empty() {
                break;
            }
            self.remove(path)?;
        }
        Ok(())
    }

    /// Makes many edits below one top-level key, which `edits` must leave in place.
    ///
    /// Each edit parses the text again, so they are made on a document that holds that key alone.
    pub fn narrowed(&mut self, key: &str, edits: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let range = |text: &str| {
            Ok::<_, Error>(tree(text)?.and_then(|root| child(&root, key).map(|(_, it)| it.start()..it.end())))
        };
        let Some(old) = range(&self.text)? else { return edits(self) };
        let mut narrow = Self::parse(&splice::isolate(&self.text, key, old.clone()))?;
        edits(&mut narrow)?;
        let new = range(&narrow.text)?.ok_or_else(|| mismatch(&[key], "present"))?;
        let changed = [&self.text[..old.start], &narrow.text[new], &self.text[old.end..]].concat();
        *self = Self { bom: self.bom, ..Self::parse(&changed)? };
        Ok(())
    }

    /// Takes the text that `change` makes from the node at `path`, provided that it parses.
    fn edit(&mut self, path: &[&str], change: impl FnOnce(&str, &Node) -> String) -> Result<()> {
        let changed = match tree(&self.text)? {
            Some(root) => change(&self.text, find(&root, path).ok_or_else(|| mismatch(path, "present"))?),
            None => {
                self.text = splice::add_root(&self.text);
                return self.edit(path, change);
            }
        };
        *self = Self { bom: self.bom, ..Self::parse(&changed)? };
        Ok(())
    }
}

pub(super) fn value_at<'a>(root: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(root, |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => value.get(key),
    })
}

fn tree(text: &str) -> Result<Option<Node<'_>>> {
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &DIALECT) {
        Ok(parsed) => Ok(parsed.value),
        Err(error) => Err(Error::new(error.kind()).on_line(error.line_display()).hint(CORRECT_IT)),
    }
}

fn find<'a>(root: &'a Node<'a>, path: &[&str]) -> Option<&'a Node<'a>> {
    path.iter().try_fold(root, |node, key| Some(child(node, key)?.1))
}

/// A child and its position. Of two equal keys the last counts, as it does for the agents.
fn child<'a, 'b>(node: &'a Node<'b>, key: &str) -> Option<(usize, &'a Node<'b>)> {
    match node {
        Node::Object(object) => {
            let index = object.properties.iter().rposition(|property| property.name.as_str() == key)?;
            Some((index, &object.properties[index].value))
        }
        Node::Array(array) => {
            key.parse().ok().and_then(|index: usize| Some((index, array.elements.get(index)?)))
        }
        _ => None,
    }
}

fn mismatch(path: &[&str], expected: &str) -> Error {
    let place = if path.is_empty() { "the top level".to_owned() } else { format!("`{}`", path.join(".")) };
    Error::new(format!("{place} is not {expected}")).hint(CORRECT_IT)
}
