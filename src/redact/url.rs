//! Credentials in URLs: `scheme://user:password@host`.

use std::ops::Range;

use super::text::{is_among, is_base64, run_end};
use super::values::{is_stand_in, looks_random};

const MAX_AUTHORITY: usize = 512;

/// What stands between `://`, which ends at `start`, and the host. People leave `@`, `#` and `?` in
/// passwords unencoded, so it runs to the last `@`.
pub fn user_info(text: &[u8], start: usize) -> Option<Range<usize>> {
    let end = run_end(text, start, MAX_AUTHORITY, |byte| byte > b' ' && !b"\"'`\\".contains(&byte));
    let url = &text[start..end];
    let authority = url.split(|&byte| byte == b'/').next()?;
    // What follows a colon and is no port is a password, though a slash cuts it.
    let is_cut = || {
        authority.splitn(2, |&byte| byte == b':').nth(1).is_some_and(|port| {
            !port.iter().all(u8::is_ascii_digit)
                && port.iter().all(|&byte| is_base64(byte))
                && !is_among(port, "port")
        })
    };
    Some(
        start
            ..start
                + memchr::memrchr(b'@', authority)
                    .or_else(|| memchr::memchr(b'@', url).filter(|_| is_cut()))?,
    )
}

pub fn password(text: &[u8], start: usize) -> Option<Range<usize>> {
    let info = user_info(text, start)?;
    let colon = memchr::memchr(b':', &text[info.clone()]).map_or(info.end, |colon| start + colon);
    let (user, password) = (&text[start..colon], &text[info.end.min(colon + 1)..info.end]);
    if user.iter().any(|byte| b"?#[,".contains(byte)) {
        None
    } else if user.len() >= 20 && user.iter().all(u8::is_ascii_alphanumeric) && looks_random(user) {
        // A token in the place of the user.
        Some(info)
    } else {
        (password.len() >= 3 && !is_stand_in(password)).then_some(colon + 1..info.end)
    }
}
