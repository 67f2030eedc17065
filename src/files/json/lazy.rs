//! Long strings, such as a tool's output, which most readers want one line of, or none.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Deref};
use std::sync::OnceLock;

use serde::{Serialize, Serializer};

use super::{Node, decode};

/// Text that is decoded when it is first read.
#[derive(Clone, Default)]
pub struct LazyText {
    /// As JSON has it. Empty if the text came decoded.
    quoted: Box<str>,
    decoded: OnceLock<String>,
}

impl LazyText {
    pub fn is_empty(&self) -> bool {
        self.decoded.get().map_or(self.quoted.len() <= 2, String::is_empty)
    }

    pub fn push_str(&mut self, text: &str) {
        *self = (String::from(std::mem::take(self)) + text).into();
    }

    /// As [`Node::passages`]. Text that is decoded already is one passage.
    pub fn passages(&self, find: impl Fn(&[u8]) -> Option<usize>) -> impl Iterator<Item = Cow<'_, str>> {
        let decoded = self.decoded.get().map(Cow::from);
        let quoted = if decoded.is_some() { "" } else { &self.quoted };
        decoded.into_iter().chain(passages(quoted, find))
    }
}

impl<'a> Node<'a> {
    /// A string, and otherwise empty.
    pub fn lazy_text(self) -> LazyText {
        LazyText { quoted: self.quoted().into(), decoded: OnceLock::new() }
    }

    /// Decodes only the lines of a string that `find` points into, when it is given the undecoded rest.
    /// A passage is whole lines, and nearly always one.
    pub fn passages(self, find: impl Fn(&[u8]) -> Option<usize>) -> impl Iterator<Item = Cow<'a, str>> {
        passages(self.quoted(), find)
    }

    fn quoted(self) -> &'a str {
        if self.is_string() { self.raw() } else { "" }
    }
}

fn passages(quoted: &str, find: impl Fn(&[u8]) -> Option<usize>) -> impl Iterator<Item = Cow<'_, str>> {
    let mut rest = super::unquoted(quoted);
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let found = find(bytes).filter(|&found| found < bytes.len())?;
        // After another backslash, `\n` may be no line end. To pass one by only makes the passage longer.
        let line_end =
            |at: usize| (bytes[at..].starts_with(b"\\n") && !bytes[..at].ends_with(b"\\")).then_some(at + 2);
        let start = memchr::memrchr_iter(b'\\', &bytes[..found.saturating_sub(1)]).find_map(line_end);
        let end = memchr::memchr_iter(b'\\', &bytes[found..]).find_map(|at| line_end(found + at));
        let (taken, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after;
        Some(decode(&["\"", &taken[start.unwrap_or(0)..], "\""].concat()).into_owned().into())
    })
}

impl Deref for LazyText {
    type Target = str;

    fn deref(&self) -> &str {
        self.decoded.get_or_init(|| decode(&self.quoted).into_owned())
    }
}

impl From<String> for LazyText {
    fn from(text: String) -> Self {
        Self { quoted: Box::default(), decoded: text.into() }
    }
}

impl From<&str> for LazyText {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<LazyText> for String {
    fn from(text: LazyText) -> Self {
        text.decoded.into_inner().unwrap_or_else(|| decode(&text.quoted).into_owned())
    }
}

impl Add for LazyText {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        if self.is_empty() {
            return other;
        }
        if !other.is_empty() {
            self.push_str(&other);
        }
        self
    }
}

impl PartialEq for LazyText {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for LazyText {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(out)
    }
}

impl Serialize for LazyText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
