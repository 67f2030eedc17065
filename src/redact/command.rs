//! Passwords that a command takes with no name to tell them by.

use std::ops::Range;

use super::text::{bare_end, byte, contains, is_at, line_before, quoted_end, unescaped};
use super::values::is_stand_in;

pub const CUES: &[&str] = &[" -u ", " --user ", " -p", "identified by ", " password "];

const MAX_PASSWORD: usize = 256;

pub fn password(text: &[u8], cue: Range<usize>) -> Option<Range<usize>> {
    let follows = |programs: &[&str]| {
        let command =
            line_before(text, cue.start).rsplit(|byte| b"|;&".contains(byte)).next().unwrap_or_default();
        programs.iter().any(|program| contains(command, program))
    };
    let found = if is_at(text, cue.start, "identified") {
        (follows(&["user ", "grant "]) && b"'\"".contains(&unescaped(text, cue.end).0))
            .then(|| argument(text, cue.end))?
    } else if is_at(text, cue.start, " password") {
        // A line of `.netrc`.
        let before: Vec<_> = line_before(text, cue.start).rsplit(|&byte| byte == b' ').take(4).collect();
        matches!(before[..], [_, b"login", _, b"machine"]).then(|| argument(text, cue.end))?
    } else if &text[cue.clone()] == b" -p" {
        match byte(text, cue.end) {
            b' ' if line_before(text, cue.start).ends_with(b"sshpass") || follows(&["docker login"]) => {
                argument(text, cue.end + 1)
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'\'' | b'"' | b'\\'
                if follows(&["mysql -", "mysqldump -", "mysqladmin -", "mariadb -"]) =>
            {
                argument(text, cue.end)
            }
            _ => return None,
        }
    } else {
        let pair = follows(&["curl"]).then(|| argument(text, cue.end))?;
        pair.start + memchr::memchr(b':', &text[pair.clone()])? + 1..pair.end
    };
    (found.len() >= 4 && !is_stand_in(&text[found.clone()])).then_some(found)
}

/// The word at `at`, inside its quotes if it has any.
fn argument(text: &[u8], at: usize) -> Range<usize> {
    match unescaped(text, at) {
        (b'"' | b'\'', start) => start..quoted_end(text, at..start, MAX_PASSWORD),
        _ => at..bare_end(text, at, MAX_PASSWORD, b" \"'`"),
    }
}
