//! One line of a transcript, as spans of its own text.
//!
//! Transcripts are mostly long strings that are only copied. Indexing a line once and splicing it is
//! several times faster than decoding and encoding it, and leaves every other byte as the agent wrote it.

mod edit;
mod lazy;
mod scan;

use std::borrow::Cow;
use std::ops::Range;

pub use edit::Edit;
pub use lazy::LazyText;
pub use scan::MAX_DEPTH;

use crate::error::{Error, Result};

/// A value and its key. Spans lie in the order of the text, each followed by those inside it.
#[derive(Clone, Copy)]
struct Span {
    /// The key's opening quote, or `start` where there is no key.
    key_start: u32,
    key_end: u32,
    start: u32,
    end: u32,
    /// The index of the first span that is not inside this one.
    after: u32,
    /// The index of the span that holds this one; past the end for the root.
    parent: u32,
}

pub struct Json<'a> {
    text: &'a str,
    spans: Vec<Span>,
}

impl<'a> Json<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::parse_str(simdutf8::basic::from_utf8(bytes).map_err(|_| Error::new("not UTF-8 text"))?)
    }

    pub fn parse_str(text: &'a str) -> Result<Self> {
        Ok(Self { text, spans: scan::spans(text.as_bytes())? })
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn root(&self) -> Node<'_> {
        Node { text: self.text, spans: &self.spans, index: 0 }
    }

    pub fn get(&self, key: &str) -> Node<'_> {
        self.root().get(key)
    }

    pub fn edit(&self) -> Edit<'a> {
        Edit::new(self.text)
    }
}

/// A value in a [`Json`], or the lack of one: lookups chain, and an absent node answers with nothing.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    text: &'a str,
    spans: &'a [Span],
    index: usize,
}

impl<'a> Node<'a> {
    fn span(self) -> Option<Span> {
        self.spans.get(self.index).copied()
    }

    pub fn exists(self) -> bool {
        self.span().is_some()
    }

    /// Where the value lies in the line.
    pub fn range(self) -> Range<usize> {
        self.span().map_or(0..0, |span| span.start as usize..span.end as usize)
    }

    /// The value as JSON text; empty if it is absent.
    pub fn raw(self) -> &'a str {
        &self.text[self.range()]
    }

    /// The decoded key that it has in its object; empty elsewhere.
    pub fn key(self) -> Cow<'a, str> {
        decode(self.raw_key())
    }

    /// The key as written, without its quotes.
    fn plain_key(self) -> &'a str {
        unquoted(self.raw_key())
    }

    fn raw_key(self) -> &'a str {
        self.span().map_or("", |span| &self.text[span.key_start as usize..span.key_end as usize])
    }

    /// An object's member: the last, if the key repeats, as in JavaScript. Keys are compared as written.
    pub fn get(self, key: &str) -> Self {
        let quoted_len = key.len() + 2;
        let matching = self.children().filter(|child| {
            let span = child.spans[child.index];
            (span.key_end - span.key_start) as usize == quoted_len
                && &self.text.as_bytes()[span.key_start as usize + 1..][..key.len()] == key.as_bytes()
        });
        matching.last().unwrap_or(Self { index: usize::MAX, ..self })
    }

    /// The array or object that holds it.
    pub fn parent(self) -> Self {
        Self { index: self.span().map_or(usize::MAX, |span| span.parent as usize), ..self }
    }

    /// An array's items or an object's members.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let (mut index, end) = self.span().map_or((0, 0), |span| (self.index + 1, span.after as usize));
        std::iter::from_fn(move || {
            (index < end).then(|| {
                let child = Self { index, ..self };
                index = self.spans[index].after as usize;
                child
            })
        })
    }

    /// This value and all inside it, in the order of the text.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let indexes = self.span().map_or(0..0, |span| self.index..span.after as usize);
        indexes.map(move |index| Self { index, ..self })
    }

    pub fn is_string(self) -> bool {
        self.raw().starts_with('"')
    }

    pub fn is_array(self) -> bool {
        self.raw().starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.raw().starts_with('{')
    }

    pub fn is_true(self) -> bool {
        self.raw() == "true"
    }

    /// A string as written, escapes and all, and otherwise empty: for type names and ids.
    pub fn word(self) -> &'a str {
        let raw = self.raw();
        if self.is_string() { &raw[1..raw.len() - 1] } else { "" }
    }

    /// A decoded string.
    pub fn string(self) -> Option<Cow<'a, str>> {
        self.is_string().then(|| decode(self.raw()))
    }

    /// A decoded string, and otherwise empty.
    pub fn text(self) -> String {
        self.string().unwrap_or_default().into_owned()
    }

    /// The value as any type that serde can read from it.
    pub fn parse<T: serde::Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.raw()).ok()
    }
}

fn unquoted(quoted: &str) -> &str {
    quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default()
}

/// Decodes a quoted string. Half a surrogate pair, which JavaScript writes when it cuts text, becomes U+FFFD.
fn decode(quoted: &str) -> Cow<'_, str> {
    struct Lossy;
    impl serde::de::Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            out.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            let checked = simdutf8::basic::from_utf8(bytes);
            Ok(checked.map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from).into_owned())
        }
    }

    let inner = unquoted(quoted);
    if !inner.contains('\\') {
        return inner.into();
    }
    let decoded =
        serde::Deserializer::deserialize_bytes(&mut serde_json::Deserializer::from_str(quoted), Lossy);
    decoded.map_or(inner.into(), Cow::Owned)
}

/// Text as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serialises")
}

#[cfg(test)]
mod tests;
