//! Values that follow a secret name: in variables, YAML, JSON, XML, code, headers, queries and flags.

use std::ops::Range;

use super::names::{self, Kind};
use super::shapes::Alphabet;
use super::text::{
    byte, byte_before, contains, is_among, is_at, line_before, run_end, run_start, skip, unescaped,
};
use super::values::{is_location, is_stand_in, is_wordy, looks_random, words};

const MAX_NAME: usize = 64;
/// A value is judged by this many bytes, which keeps a run of names linear.
const JUDGED: usize = 256;
const QUOTES: &[u8] = b"\"'`";

/// How a value is given, which says how likely it is to be data and not code or prose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// `NAME=value` or `--name=value`: never anything but data.
    Variable,
    Quoted,
    /// `name: value`, alone on its line.
    Setting,
    Loose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// `=` with no space around it.
    Tight,
    Colon,
    Tag,
    Other,
}

fn is_name_byte(byte: u8) -> bool {
    Alphabet::UrlSafe.has(byte)
}

/// Whether the name around `cue` is secret and has a value.
pub fn is_assigned(text: &[u8], cue: Range<usize>) -> bool {
    assignment(text, cue).is_some()
}

fn assignment(text: &[u8], cue: Range<usize>) -> Option<(Range<usize>, Kind, Link, usize)> {
    // Most cues are the start of another word, such as `tokens`, `author` or `passed`.
    let ending = &text[cue.end..run_end(text, cue.end, 16, |byte| byte.is_ascii_lowercase())];
    let is_plural = ending == b"s" && is_at(text, cue.start, "credential");
    if !is_plural && !matches!(ending, b"" | b"word" | b"wd" | b"phrase" | b"orization") {
        return None;
    }
    let name =
        run_start(text, cue.start, MAX_NAME, is_name_byte)..run_end(text, cue.end, MAX_NAME, is_name_byte);
    let (link, value) = link(text, name.clone())?;
    Some((name.clone(), Kind::of(&text[name])?, link, value))
}

/// What joins a name to its value, and where that value starts.
fn link(text: &[u8], name: Range<usize>) -> Option<(Link, usize)> {
    let closed = skip(text, name.end, b"\"'`*");
    let closed = closed + usize::from(closed > name.end && byte(text, closed) == b']');
    let at = skip(text, closed, b" \t");
    let after = |len: usize| skip(text, at + len, b" \t");
    let is_flag = text[name.start..].starts_with(b"--");
    let is_quote = |at| QUOTES.contains(&unescaped(text, at).0);
    match (byte(text, at), byte(text, at + 1)) {
        (b'=', b'=') | (b':', b':') => None,
        (b'=', b'>') | (b':' | b'?', b'=') => Some((Link::Other, after(2))),
        (b'=', next) if at == name.end && next != b' ' => Some((Link::Tight, at + 1)),
        (b'=', _) => Some((Link::Other, after(1))),
        (b':', _) => {
            // A type may stand between: `password: &str = "..."`.
            let typed =
                run_end(text, after(1), 24, |byte| byte.is_ascii_alphabetic() || b"&' ".contains(&byte));
            let is_typed = is_at(text, typed, "= ") && is_quote(typed + 2);
            Some(if is_typed { (Link::Other, typed + 2) } else { (Link::Colon, after(1)) })
        }
        (b'>', _) if byte_before(text, name.start) == b'<' => Some((Link::Tag, at + 1)),
        (b',', _) if closed > name.end && is_flag => Some((Link::Other, after(1))),
        _ if is_flag && at > closed => (byte(text, at) != b'-').then_some((Link::Other, at)),
        _ if at > name.end
            && closed == name.end
            && is_among(&text[name.clone()], "password")
            && is_quote(at) =>
        {
            // As SQL has it. In prose, the word is in small letters and the quote is another's end.
            names::is_variable(&text[name]).then_some((Link::Other, at))
        }
        _ if is_at(text, at, "is ") => Some((Link::Other, after(3))),
        _ => {
            // `name: DB_PASSWORD`, and then `value: ...`.
            let next = skip(text, closed, b" \t\r\n,\"");
            let sign = skip(text, next + "value".len(), b"\"");
            (is_at(text, next, "value") && b":=".contains(&byte(text, sign)))
                .then(|| (Link::Colon, skip(text, sign + 1, b" \t")))
        }
    }
}

/// The secret value of the name around `cue`, and its rule.
pub fn find(text: &[u8], cue: Range<usize>) -> Option<(Range<usize>, &'static str)> {
    let (name_range, kind, link, at) = assignment(text, cue)?;
    let name = &text[name_range.clone()];
    let is_variable = link == Link::Tight && (names::is_variable(name) || name.starts_with(b"--"));
    let (first, after_first) = unescaped(text, at);
    let is_quoted = QUOTES.contains(&first);
    let in_query = b"?&;".contains(&byte_before(text, name_range.start));
    let start = if is_quoted { after_first } else { at };
    let end_within = |limit| match (is_quoted, kind) {
        (true, _) => quoted_end(text, at..after_first, limit),
        (false, _) if link == Link::Tag => bare_end(text, at, limit, b"<"),
        (false, Kind::Authorization | Kind::Cookie) => bare_end(text, at, limit, QUOTES),
        (false, _) if in_query => bare_end(text, at, limit, b" \"'`&;<"),
        (false, _) => trim_end(text, at, bare_end(text, at, limit, b" \"'`")),
    };
    let end = end_within(JUDGED);
    let form = if is_variable {
        Form::Variable
    } else if is_quoted || link == Link::Tag || in_query && link == Link::Tight {
        Form::Quoted
    } else if (link == Link::Colon || link == Link::Tight) && is_alone(text, name_range.start..end) {
        Form::Setting
    } else {
        Form::Loose
    };
    let secret = secret_part(name, kind, form, text.get(start..end)?)?;
    let runs_on = end - start + 8 >= JUDGED && start + secret.end == end;
    Some((
        start + secret.start..if runs_on { end_within(usize::MAX) } else { start + secret.end },
        kind.rule(),
    ))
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
fn trim_end(text: &[u8], start: usize, end: usize) -> usize {
    let value = text.get(start..end).unwrap_or_default();
    let opens = value.iter().any(|byte| b"([{".contains(byte));
    end - value
        .iter()
        .rev()
        .take_while(|byte| b",;.".contains(byte) || !opens && b")]}".contains(byte))
        .count()
}

/// Whether its line has nothing else but indentation, a line number, a dotted path and a comment.
fn is_alone(text: &[u8], setting: Range<usize>) -> bool {
    let before = line_before(text, setting.start);
    let path = before.iter().rev().take_while(|&&byte| is_name_byte(byte) || byte == b'.').count();
    let after = skip(text, setting.end, b" \t");
    !before[..before.len() - path].iter().any(|byte| byte.is_ascii_alphabetic() || b"/*(".contains(byte))
        && b"\r\n#".contains(&unescaped(text, after).0)
}

/// The part of a named value that is secret.
pub fn secret_part(name: &[u8], kind: Kind, form: Form, value: &[u8]) -> Option<Range<usize>> {
    let judged = &value[..value.len().min(JUDGED)];
    match kind {
        Kind::Authorization => credential(value),
        Kind::Cookie => {
            let is_session = |pair: &[u8]| {
                let value = pair.splitn(2, |&byte| byte == b'=').nth(1).unwrap_or_default();
                value.len() >= 16 && is_issued(value)
            };
            judged.split(|&byte| byte == b';').any(is_session).then_some(0..value.len())
        }
        _ => is_secret(name, kind, form, judged).then_some(0..value.len()),
    }
}

fn is_secret(name: &[u8], kind: Kind, form: Form, value: &[u8]) -> bool {
    if value.len() < 4 || is_stand_in(value) || is_location(value) {
        return false;
    }
    let has_space = value.contains(&b' ');
    // `reset_password = "reset-password"` is a label, and `password: new_password` is code.
    let echoes_name = || is_wordy(value) && names::CUES.iter().any(|cue| contains(value, cue));
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_number = value.iter().all(|byte| byte.is_ascii_digit() || b".-".contains(byte));
    match (kind, form) {
        (Kind::Password, Form::Variable) => true,
        (Kind::Password, Form::Quoted) => {
            let is_label = is_wordy(value) && !value.is_ascii() || value.ends_with(b":");
            !echoes_name() && !is_label && (!has_space || contains(name, "phrase") && is_wordy(value))
        }
        (Kind::Password, Form::Setting) => {
            let is_type = value[0].is_ascii_uppercase() && is_wordy(value) && words(value).count() > 1;
            !echoes_name() && !is_code(value) && !is_type
        }
        (Kind::Password, Form::Loose) => value.len() >= 6 && has_digit && !is_code(value),
        (Kind::Secret, Form::Variable) => {
            let is_plain_name =
                is_among(words(name).next_back().unwrap_or_default(), "auth credentials pass pwd");
            let is_mode = is_plain_name && is_wordy(value);
            value.len() >= 6 && !has_space && !is_number && !is_mode
        }
        (Kind::Secret, Form::Quoted) => value.len() >= 8 && !is_number && is_issued(value),
        (Kind::Secret, Form::Setting) if names::is_variable(name) && contains(name, "secret") => {
            value.len() >= 6 && !echoes_name() && !is_code(value)
        }
        (Kind::Secret, _) => value.len() >= 12 && !is_number && is_issued(value) && !is_code(value),
        _ => {
            value.len() >= 20
                && is_issued(value)
                && looks_random(value)
                && (form == Form::Quoted || !is_code(value))
        }
    }
}

/// Whether it could have come from a token generator.
fn is_issued(value: &[u8]) -> bool {
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    value.iter().all(|byte| byte.is_ascii_graphic() && !b"(){}<>[]\\,".contains(byte))
        && !is_stand_in(value)
        && !is_wordy(value)
        && (looks_random(value) || digits >= 4 && value.len() >= 16)
}

/// Whether a value without quotes is an expression.
fn is_code(value: &[u8]) -> bool {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.:?&*".contains(byte);
    let is_path = value.iter().all(is_name) && value.iter().any(|byte| b"._:&".contains(byte));
    let head = value.iter().take_while(|byte| is_name(byte) || **byte == b'!').count();
    let is_call = b"([<{".contains(&byte(value, head)) || value[head..].starts_with(b"->");
    is_call || is_path && !value[0].is_ascii_digit() && (value.len() < 20 || !looks_random(value))
}

/// The credential in the value of an `Authorization` header.
fn credential(value: &[u8]) -> Option<Range<usize>> {
    let scheme = run_end(value, 0, 16, |byte| byte.is_ascii_alphabetic() || byte == b'-');
    let start = if byte(value, scheme) == b' ' { skip(value, scheme, b" ") } else { 0 };
    let end = trim_end(value, start, bare_end(value, start, usize::MAX, b" "));
    let judged = &value[start..end.min(start + JUDGED)];
    let has_scheme = is_among(&value[..start.min(scheme)], "basic bearer token");
    let plausible = has_scheme && !is_stand_in(judged) && !is_code(judged) && !is_wordy(judged);
    (judged.len() >= 8 && (plausible || is_issued(judged) && !is_code(judged))).then_some(start..end)
}

/// The token after the word `Bearer`, wherever that stands.
pub fn bearer(text: &[u8], cue: Range<usize>) -> Option<Range<usize>> {
    let has = |byte| Alphabet::Base64.has(byte) || Alphabet::Dotted.has(byte);
    let head = &text[cue.end..run_end(text, cue.end, JUDGED, has)];
    (head.len() >= 16 && is_issued(head))
        .then(|| cue.end..trim_end(text, cue.end, run_end(text, cue.end, usize::MAX, has)))
}
