//! Changes to a line of JSON, applied in one copy.

use std::borrow::Cow;
use std::ops::Range;

use super::{Node, quote};

/// A list of changes. One to an absent node does nothing, and so does one inside a changed node.
pub struct Edit<'a> {
    text: &'a str,
    changes: Vec<(Range<usize>, Change)>,
}

enum Change {
    Replace(String),
    Remove,
    /// A member or item to put before a closing bracket.
    Append(String),
}

impl<'a> Edit<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, changes: Vec::new() }
    }

    /// Replaces a value with JSON text.
    pub fn replace(&mut self, node: Node<'_>, json: impl Into<String>) {
        if node.exists() {
            self.changes.push((node.range(), Change::Replace(json.into())));
        }
    }

    /// Replaces a value with a string.
    pub fn replace_string(&mut self, node: Node<'_>, text: &str) {
        self.replace(node, quote(text));
    }

    /// Replaces a member's key.
    pub fn rename(&mut self, node: Node<'_>, key: &str) {
        if let Some(span) = node.span().filter(|span| span.key_end > span.key_start) {
            self.changes.push((span.key_start as usize..span.key_end as usize, Change::Replace(quote(key))));
        }
    }

    /// Takes a member out of its object, or an item out of its array.
    pub fn remove(&mut self, node: Node<'_>) {
        if let Some(span) = node.span() {
            self.changes.push((span.key_start as usize..span.end as usize, Change::Remove));
        }
    }

    /// Takes out every member of an object whose key is one of `keys`.
    pub fn remove_members(&mut self, object: Node<'_>, keys: &[&str]) {
        object
            .children()
            .filter(|member| keys.contains(&member.plain_key()))
            .for_each(|member| self.remove(member));
    }

    /// Takes out every member of an object but those whose key is one of `keys`.
    pub fn keep_members(&mut self, object: Node<'_>, keys: &[&str]) {
        object
            .children()
            .filter(|member| !keys.contains(&member.plain_key()))
            .for_each(|member| self.remove(member));
    }

    /// Gives an object's member the value `json`, adding the member if need be.
    pub fn set(&mut self, object: Node<'_>, key: &str, json: impl Into<String>) {
        match object.get(key) {
            member if member.exists() => self.replace(member, json),
            _ if object.is_object() => {
                let close = object.range().end - 1;
                self.changes.push((close..close, Change::Append(format!("{}:{}", quote(key), json.into()))));
            }
            _ => {}
        }
    }

    pub fn finish(mut self) -> Cow<'a, str> {
        if self.changes.is_empty() {
            return self.text.into();
        }
        self.changes.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let (mut out, mut copied) = (String::with_capacity(self.text.len() + 32), 0);
        for (range, change) in &self.changes {
            if range.start < copied {
                continue;
            }
            out.push_str(&self.text[copied..range.start]);
            copied = range.end;
            match change {
                Change::Replace(json) => out.push_str(json),
                Change::Append(json) => {
                    if !out.trim_end().ends_with(['{', '[']) {
                        out.push(',');
                    }
                    out.push_str(json);
                }
                // One comma goes with it: the one before, or else the one after.
                Change::Remove => match out.trim_end().strip_suffix(',') {
                    Some(before) => out.truncate(before.len()),
                    None => {
                        let after = self.text[copied..].trim_start().strip_prefix(',');
                        copied = after.map_or(copied, |after| self.text.len() - after.len());
                    }
                },
            }
        }
        out.push_str(&self.text[copied..]);
        out.into()
    }
}
