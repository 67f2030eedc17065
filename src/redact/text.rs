//! Small steps through bytes. Chats are full of logs and JSON that were escaped once more, so these
//! read `\n` as a line end and `\"` as a quote, behind any number of backslashes.

use std::ops::Range;

use memchr::memmem;

/// What a replacement starts with.
pub const MARKER: &str = "[redacted:";
pub const MAX_RULE_NAME: usize = 40;

/// The byte at `at`, and a line end outside the text.
pub fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b'\n')
}

pub fn byte_before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

/// Where the bytes that `keep` accepts end, at most `limit` on from `at`.
pub fn run_end(text: &[u8], at: usize, limit: usize, keep: impl Fn(u8) -> bool) -> usize {
    at + text.get(at..).unwrap_or_default().iter().take(limit).take_while(|&&byte| keep(byte)).count()
}

/// Where the bytes that `keep` accepts start, at most `limit` back from `at`.
pub fn run_start(text: &[u8], at: usize, limit: usize, keep: impl Fn(u8) -> bool) -> usize {
    let start = at - text[..at].iter().rev().take(limit).take_while(|&&byte| keep(byte)).count();
    start + usize::from(start < at && is_escape_letter(text, start))
}

/// Whether this is the `n` of `\n`, or the like.
fn is_escape_letter(text: &[u8], at: usize) -> bool {
    byte_before(text, at) == b'\\' && matches!(byte(text, at), b'n' | b'r' | b't' | b'b' | b'f')
}

/// The first byte from `at` that is no backslash, and the place after it.
pub fn unescaped(text: &[u8], at: usize) -> (u8, usize) {
    let letter = run_end(text, at, 31, |byte| byte == b'\\');
    let meaning = match byte(text, letter) {
        b'n' if letter > at => b'\n',
        b'r' if letter > at => b'\r',
        b't' if letter > at => b'\t',
        other => other,
    };
    (meaning, letter + 1)
}

/// Steps over the bytes of `set`, escaped or not.
pub fn skip(text: &[u8], mut at: usize, set: &[u8]) -> usize {
    for _ in 0..64 {
        match unescaped(text, at) {
            (byte, next) if next <= text.len() && set.contains(&byte) => at = next,
            _ => break,
        }
    }
    at
}

pub fn is_at(text: &[u8], at: usize, word: &str) -> bool {
    text.get(at..at + word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether it has `word`, which is given in small letters, in any letter case.
pub fn contains(text: &[u8], word: &str) -> bool {
    let first = word.as_bytes()[0];
    memchr::memchr2_iter(first, first.to_ascii_uppercase(), text).any(|at| is_at(text, at, word))
}

/// Whether `word`, in any letter case, is in a list that has small letters and spaces between its items.
pub fn is_among(word: &[u8], list: &str) -> bool {
    let (list, Some(first)) = (list.as_bytes(), word.first()) else { return false };
    memchr::memchr_iter(first.to_ascii_lowercase(), list).any(|at| {
        let end = at + word.len();
        byte(list, end) <= b' '
            && byte_before(list, at) <= b' '
            && list.get(at..end).is_some_and(|item| item.eq_ignore_ascii_case(word))
    })
}

/// Whether a word starts here. The letters that end `\n`, `\u0020`, `%20` or a colour code are no word.
pub fn starts_word(text: &[u8], at: usize) -> bool {
    let ends_colour =
        || byte_before(text, run_start(text, at - 1, 16, |b| b.is_ascii_digit() || b == b';')) == b'[';
    match &text[..at] {
        [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] | [.., b'\\', b'x', _, _] => true,
        [.., b'm' | b'K'] => ends_colour(),
        [.., last] => !last.is_ascii_alphanumeric() || is_escape_letter(text, at - 1),
        [] => true,
    }
}

/// What stands before `at` on its line, or the last 200 bytes of that.
pub fn line_before(text: &[u8], at: usize) -> &[u8] {
    let near = &text[at.saturating_sub(200)..at];
    let ends_line = |&index: &usize| near[index] == b'\n' || near[..=index].ends_with(b"\\n");
    &near[(0..near.len()).rev().find(ends_line).map_or(0, |index| index + 1)..]
}

/// Where the string ends that the quote at `open`, with its backslashes, starts.
pub fn quoted_end(text: &[u8], open: Range<usize>, limit: usize) -> usize {
    let (quote, depth, mut at) = (text[open.end - 1], open.len(), open.end);
    while at < text.len() && at - open.end < limit {
        match unescaped(text, at) {
            (b'\n' | b'\r', next) if next - at <= depth => break,
            (found, next) if found == quote && (next - at) % (2 * depth) == depth => return next - depth,
            // The string around this one ends.
            (b'"', next) if next - at < depth => break,
            (_, next) => at = next,
        }
    }
    at.min(text.len())
}

/// Where a value without quotes ends: with its line, or at one of `stops`.
pub fn bare_end(text: &[u8], start: usize, limit: usize, stops: &[u8]) -> usize {
    let mut at = start;
    while at < text.len() && at - start < limit {
        match unescaped(text, at) {
            (found, next) if !found.is_ascii_control() && !stops.contains(&found) => at = next,
            _ => break,
        }
    }
    at.min(text.len())
}

/// Leaves the punctuation after a value to the sentence or statement.
pub fn trim_end(text: &[u8], start: usize, end: usize) -> usize {
    let value = text.get(start..end).unwrap_or_default();
    let opens = value.iter().any(|byte| b"([{".contains(byte));
    end - value
        .iter()
        .rev()
        .take_while(|byte| b",;.:".contains(byte) || !opens && b")]}".contains(byte))
        .count()
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub fn is_media_type_byte(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"/.+-".contains(&byte)
}

pub fn is_rule_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')
}

pub fn whole_characters(text: &str, Range { start, end }: Range<usize>) -> Range<usize> {
    let start = (0..=start).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0);
    start..(end..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}

/// What no rule may change, in order: earlier replacements, and the bytes of inline images.
pub fn untouchable(text: &[u8]) -> Vec<Range<usize>> {
    let markers = memmem::find_iter(text, MARKER).filter_map(|start| {
        let end = run_end(text, start + MARKER.len(), MAX_RULE_NAME, is_rule_name_byte);
        (byte(text, end) == b']').then_some(start..end + 1)
    });
    let images = memmem::find_iter(text, "data:image/").filter_map(|start| {
        let kind_end = run_end(text, start + "data:".len(), 40, is_media_type_byte);
        let data = is_at(text, kind_end, ";base64,").then_some(kind_end + 8)?;
        Some(data..run_end(text, data, usize::MAX, is_base64))
    });
    let mut ranges: Vec<_> = markers.chain(images).collect();
    ranges.sort_by_key(|range| range.start);
    ranges
}
