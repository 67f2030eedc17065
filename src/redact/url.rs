//! Credentials in URLs: `scheme://user:password@host`.

use std::ops::Range;

use super::text::run_end;
use super::values::{is_stand_in, looks_random};

const MAX_AUTHORITY: usize = 512;

/// What stands between `://`, which ends at `start`, and the host. People leave `@`, `#` and `?` in
/// passwords unencoded, so it runs to the last `@`.
pub fn user_info(text: &[u8], start: usize) -> Option<Range<usize>> {
    let end = run_end(text, start, MAX_AUTHORITY, |byte| byte > b' ' && !b"/\"'`\\".contains(&byte));
    Some(start..start + memchr::memrchr(b'@', &text[start..end])?)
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
