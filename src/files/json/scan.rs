//! Finds the spans of a JSON text in one pass. It checks the structure, and not what is inside strings.

use wide::u8x32;

use super::Span;
use crate::error::{Error, Result};

/// The deepest nesting that is read.
pub const MAX_DEPTH: usize = 256;
/// A span is twelve times the size of the shortest value.
const MAX_VALUES: usize = 16_000_000;
/// Enough for most records, and under the 1 KB up to which allocators are quickest.
const USUAL_VALUES: usize = 42;
const CHUNK: usize = 32;

pub(super) fn spans(text: &[u8]) -> Result<Vec<Span>> {
    let mut scanner = Scanner { text, at: 0, spans: Vec::with_capacity(USUAL_VALUES), too_deep: false };
    let whole = u32::try_from(text.len()).is_ok()
        && scanner.value(None, u32::MAX, 0).is_some()
        && scanner.peek().is_none();
    match (whole, scanner.too_deep) {
        (true, _) => Ok(scanner.spans),
        (false, true) => Err(Error::new(format!("nested deeper than the limit of {MAX_DEPTH} levels"))),
        (false, false) if scanner.spans.len() == MAX_VALUES => {
            Err(Error::new(format!("holds more than the limit of {MAX_VALUES} values")))
        }
        (false, false) => Err(Error::new(format!("not valid JSON at byte {}", scanner.at + 1))),
    }
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    spans: Vec<Span>,
    too_deep: bool,
}

impl Scanner<'_> {
    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn value(&mut self, key: Option<(u32, u32)>, parent: u32, depth: usize) -> Option<()> {
        let first = self.peek().filter(|_| self.spans.len() < MAX_VALUES)?;
        let (start, index) = (self.at as u32, self.spans.len());
        let (key_start, key_end) = key.unwrap_or((start, start));
        self.spans.push(Span { key_start, key_end, start, end: 0, after: 0, parent });
        match first {
            b'"' => self.string()?,
            b'{' => self.container(b'}', depth)?,
            b'[' => self.container(b']', depth)?,
            _ => self.literal()?,
        }
        (self.spans[index].end, self.spans[index].after) = (self.at as u32, self.spans.len() as u32);
        Some(())
    }

    fn container(&mut self, close: u8, depth: usize) -> Option<()> {
        if depth == MAX_DEPTH {
            self.too_deep = true;
            return None;
        }
        let parent = self.spans.len() as u32 - 1;
        self.at += 1;
        if self.eat(close) {
            return Some(());
        }
        loop {
            let key = if close == b'}' { Some(self.key()?) } else { None };
            self.value(key, parent, depth + 1)?;
            if !self.eat(b',') {
                return self.eat(close).then_some(());
            }
        }
    }

    fn key(&mut self) -> Option<(u32, u32)> {
        (self.peek()? == b'"').then_some(())?;
        let start = self.at as u32;
        self.string()?;
        let end = self.at as u32;
        self.eat(b':').then_some((start, end))
    }

    fn string(&mut self) -> Option<()> {
        for start in (self.at + 1..self.text.len()).step_by(CHUNK) {
            let mut quotes = likely_closing_quotes(&self.text[start..]);
            while quotes != 0 {
                let quote = start + quotes.trailing_zeros() as usize;
                if self.text[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
                    self.at = quote + 1;
                    return Some(());
                }
                quotes &= quotes - 1;
            }
        }
        None
    }

    fn literal(&mut self) -> Option<()> {
        let rest = &self.text[self.at..];
        let len = match [&b"true"[..], b"false", b"null"].into_iter().find(|word| rest.starts_with(word)) {
            Some(word) => word.len(),
            None if matches!(rest[0], b'-' | b'0'..=b'9') => rest
                .iter()
                .take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'))
                .count(),
            None => return None,
        };
        self.at += len;
        Some(())
    }
}

/// A bit for each quote in the first chunk of `bytes`, but for those that plainly follow a single backslash.
/// Source code in a string is full of these, and stopping at each would take most of the time.
fn likely_closing_quotes(bytes: &[u8]) -> u32 {
    let chunk = u8x32::new(bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; CHUNK];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    }));
    let [quotes, backslashes] = [b'"', b'\\'].map(|byte| chunk.simd_eq(u8x32::splat(byte)).to_bitmask());
    quotes & !(backslashes << 1 & !backslashes << 2)
}
