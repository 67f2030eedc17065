//! Values that follow a secret name: in variables, YAML, JSON, XML, code, headers, queries and flags.

use std::ops::Range;

use super::named::{Form, JUDGED, is_issued, secret_part};
use super::names::{self, Kind};
use super::shapes::Alphabet;
use super::text::{
    bare_end, byte, byte_before, is_among, is_at, line_before, quoted_end, run_end, run_start, skip,
    trim_end, unescaped,
};

const MAX_NAME: usize = 64;
const QUOTES: &[u8] = b"\"'`";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// `=` with no space around it.
    Tight,
    /// `=` with space around it.
    Spaced,
    Colon,
    Tag,
    /// One space after a flag, or after a Dockerfile's `ENV NAME`.
    Space,
    /// The comma between a call's first two arguments.
    Argument,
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
    // After `::` it names a type or a resource.
    if text[..name.start].ends_with(b"::") {
        return None;
    }
    let (link, value) = link(text, name.clone())?;
    let kind = match (is_among(&text[name.clone()], "key"), byte_before(text, name.start)) {
        (true, b'?' | b'&') => Kind::Possible,
        // Prose writes `API key`.
        (true, b' ') => {
            Kind::of(&text[run_start(text, name.start - 1, 16, |byte| byte.is_ascii_alphabetic())..name.end])
                .filter(|kind| *kind != Kind::Possible)
                .map(|_| Kind::Secret)?
        }
        _ => Kind::of(&text[name.clone()])?,
    };
    // `b"..."` and `r"..."` are strings too.
    let has_prefix = b"bru".contains(&byte(text, value)) && QUOTES.contains(&unescaped(text, value + 1).0);
    Some((name, kind, link, value + usize::from(has_prefix)))
}

/// What joins a name to its value, and where that value starts.
fn link(text: &[u8], name: Range<usize>) -> Option<(Link, usize)> {
    let closed = skip(text, name.end, b"\"'`*");
    let closed = closed + usize::from(closed > name.end && byte(text, closed) == b']');
    let at = skip(text, closed, b" \t");
    let after = |len: usize| skip(text, at + len, b" \t");
    let is_flag = text[name.start..].starts_with(b"--");
    let is_quote = |at| QUOTES.contains(&unescaped(text, at).0);
    let is_first_argument = || {
        byte_before(text, run_start(text, name.start, 8, |byte| byte == b'\\' || QUOTES.contains(&byte)))
            == b'('
    };
    match (byte(text, at), byte(text, at + 1)) {
        (b'=', b'=') | (b':', b':') => None,
        (b'=', b'>') | (b':' | b'?', b'=') => Some((Link::Other, after(2))),
        (b'=', next) if at == name.end && next != b' ' => Some((Link::Tight, at + 1)),
        (b'=', _) => Some((Link::Spaced, after(1))),
        (b'|', b'|') | (b'?', b'?') if is_quote(after(2)) => Some((Link::Other, after(2))),
        (b':', b'*') if is_at(text, at, ":** ") => Some((Link::Colon, after(3))),
        (b':', _) => {
            // A type may stand between: `password: &str = "..."`.
            let typed =
                run_end(text, after(1), 24, |byte| byte.is_ascii_alphabetic() || b"&' ".contains(&byte));
            let is_typed = is_at(text, typed, "= ") && is_quote(typed + 2);
            Some(if is_typed { (Link::Other, typed + 2) } else { (Link::Colon, after(1)) })
        }
        (b'>', _) if byte_before(text, name.start) == b'<' => Some((Link::Tag, at + 1)),
        (b',', _) if closed > name.end && is_flag => Some((Link::Other, after(1))),
        // `getenv("NAME", "default")`, `set("Header", "value")`.
        (b',', _) if closed > name.end && is_quote(after(1)) && is_first_argument() => {
            Some((Link::Argument, after(1)))
        }
        _ if at == name.end + 1 && text[..name.start].ends_with(b"ENV ") => Some((Link::Space, at)),
        _ if is_flag && at > closed => {
            // A help text lines its descriptions up, and prose quotes the flag.
            let link = if at == name.end + 1 { Link::Space } else { Link::Other };
            (byte(text, at) != b'-').then_some((link, at))
        }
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
    let form = match link {
        _ if is_variable => Form::Variable,
        Link::Argument => Form::Loose,
        _ if is_quoted => Form::Quoted,
        Link::Tag => Form::Quoted,
        Link::Tight if in_query => Form::Quoted,
        Link::Space if kind == Kind::Password || names::is_variable(name) => Form::Setting,
        Link::Colon | Link::Tight if is_alone(text, name_range.start..end) => Form::Setting,
        // An INI file has this at the margin, where code seldom does.
        Link::Spaced
            if line_before(text, name_range.start).is_empty() && is_alone(text, name_range.start..end) =>
        {
            Form::Setting
        }
        _ => Form::Loose,
    };
    // `arn:aws:secret:name` and minified code have no space after the colon, and `<password>` may be a blank.
    if form == Form::Loose && text[name_range.end..at] == *b":" && kind != Kind::Authorization
        || link == Link::Tag && !is_at(text, end, "</")
    {
        return None;
    }
    let secret = secret_part(name, kind, form, text.get(start..end)?)?;
    let runs_on = end - start + 8 >= JUDGED && start + secret.end == end;
    Some((
        start + secret.start..if runs_on { end_within(usize::MAX) } else { start + secret.end },
        kind.rule(),
    ))
}

/// Whether its line has nothing else but indentation, a line number, a dotted path and a comment.
fn is_alone(text: &[u8], setting: Range<usize>) -> bool {
    let line = line_before(text, setting.start);
    // `grep -n` leads with a file's name and a number.
    let number = line.windows(2).position(|pair| pair[0].is_ascii_digit() && pair[1] == b':');
    let before = &line
        [number.filter(|&at| line[..at].iter().any(|byte| b"./".contains(byte))).map_or(0, |at| at + 2)..];
    let path = before.iter().rev().take_while(|&&byte| is_name_byte(byte) || byte == b'.').count();
    let after = skip(text, setting.end, b" \t");
    !before[..before.len() - path].iter().any(|byte| byte.is_ascii_alphabetic() || b"/*(".contains(byte))
        && b"\r\n#".contains(&unescaped(text, after).0)
}

/// The token after the word `Bearer`, wherever that stands.
pub fn bearer(text: &[u8], cue: Range<usize>) -> Option<Range<usize>> {
    let has = |byte| Alphabet::Base64.has(byte) || Alphabet::Dotted.has(byte);
    let head = &text[cue.end..run_end(text, cue.end, JUDGED, has)];
    (head.len() >= 16 && is_issued(head))
        .then(|| cue.end..trim_end(text, cue.end, run_end(text, cue.end, usize::MAX, has)))
}
