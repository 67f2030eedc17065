//! Private keys in PEM form, as chats hold them: whole, cut off at either end, numbered, or quoted in code.

use std::ops::Range;

use super::text::{byte, is_base64, run_end, run_start, skip};
use super::values::looks_random;

pub const RULE: &str = "private-key";

/// What the first line of a key has, whatever its secret: PKCS #1, PKCS #8, SEC 1, Ed25519 and OpenSSH.
pub const BODY_CUES: &[&str] = &[
    "IBAAKCAQEA",
    "IBAAKCAgEA",
    "IBADANBgkqhkiG9w0BAQEFAASC",
    "AgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQg",
    "MHcCAQEEI",
    "MC4CAQAwBQYDK2VwBCIEI",
    "b3BlbnNzaC1rZXktdjEAAAAA",
];

/// The shortest run of base64 that counts as a full line.
const LINE: usize = 40;
/// The most that stands between two lines: a file name and a number, or the headers of an encrypted key.
const GAP: usize = 160;

/// The key that starts or ends with the `-----BEGIN` or `-----END` line around `cue`.
pub fn from_armour(text: &[u8], cue: Range<usize>) -> Option<Range<usize>> {
    let is_label = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ';
    let label = run_start(text, cue.start, 32, is_label)..run_end(text, cue.end, 8, is_label);
    let armour = run_start(text, label.start, 5, |byte| byte == b'-')..run_end(text, label.end, 5, |byte| {
        byte == b'-'
    });
    if label.start - armour.start < 4 {
        return None;
    }
    let label = text[label].trim_ascii_start();
    if label.starts_with(b"BEGIN ") {
        let end = body_end(text, armour.end);
        (end > armour.end).then(|| armour.start..footer_end(text, end))
    } else {
        let start = label.starts_with(b"END ").then(|| body_start(text, armour.start))?;
        (start < armour.start).then_some(start..armour.end)
    }
}

/// The key whose first line is around `cue`.
pub fn from_body(text: &[u8], cue: Range<usize>) -> Range<usize> {
    let end = body_end(text, run_end(text, cue.end, usize::MAX, is_base64));
    run_start(text, cue.start, 16, is_base64)..footer_end(text, end)
}

fn is_line(run: &[u8]) -> bool {
    let head = &run[..run.len().min(64)];
    run.len() >= LINE
        && head.iter().any(u8::is_ascii_uppercase)
        && (looks_random(head) || !head.contains(&b'/'))
}

/// Where the lines that follow `at` end, with a last short one.
fn body_end(text: &[u8], mut end: usize) -> usize {
    let mut at = end;
    while at < text.len() && at - end < GAP && !text[at..].starts_with(b"-----") {
        let run = run_end(text, at, usize::MAX, is_base64);
        if is_line(&text[at..run]) {
            end = run;
        }
        at = run.max(at + 1);
    }
    let last = skip(text, end, "0123456789 \t\r\n:|→".as_bytes());
    let last = last..run_end(text, last, LINE, is_base64);
    if last.len() >= 8 && looks_random(&text[last.clone()]) { last.end } else { end }
}

/// Where the lines that stand before `at` start.
fn body_start(text: &[u8], mut start: usize) -> usize {
    let mut at = start;
    while at > 0 && start - at < GAP && !text[..at].ends_with(b"----") {
        let run = run_start(text, at, usize::MAX, is_base64);
        if is_line(&text[run..at]) {
            start = run;
        }
        at = run.min(at - 1);
    }
    start
}

/// The end of the `-----END` line, if one follows closely.
fn footer_end(text: &[u8], body_end: usize) -> usize {
    let near = &text[body_end..text.len().min(body_end + GAP)];
    memchr::memmem::find(near, b"-----END ").map_or(body_end, |footer| {
        let label_end =
            run_end(text, body_end + footer + 5, 48, |byte| byte.is_ascii_uppercase() || byte == b' ');
        if byte(text, label_end) == b'-' {
            run_end(text, label_end, 5, |byte| byte == b'-')
        } else {
            body_end
        }
    })
}
