//! Decides whether the value of a secret name is a secret, or code, a label or a stand-in.

use std::ops::Range;

use super::names::{self, Kind};
use super::text::{bare_end, byte, contains, is_among, run_end, skip, trim_end};
use super::values::{is_location, is_stand_in, is_wordy, looks_random, words};

/// A value is judged by this many bytes, which keeps a run of names linear.
pub const JUDGED: usize = 256;
/// What a message about a password has, and a passphrase mostly lacks.
const SENTENCE_WORDS: &str = "is be must the a to of not no or and for too if in at enter required requires invalid \
    with when will flag flags option options argument arguments parameter";

/// How a value is given, which says how likely it is to be data and not code or prose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// `NAME=value` or `--name=value`: never anything but data.
    Variable,
    Quoted,
    /// `name: value` alone on its line, or `--name value`.
    Setting,
    Loose,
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
    if value.len() < 4 || value[0] == b' ' {
        return false;
    }
    let has_word = |list| words(value).any(|word| is_among(word, list));
    // `reset_password = "reset-password"` is a label, and `password: new_password` is code.
    let echoes_name = || is_wordy(value) && has_word("password passwd passphrase pass pwd secret token key");
    let has_space = value.contains(&b' ');
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_number = value.iter().all(|byte| byte.is_ascii_digit() || b".-".contains(byte));
    let names_a_place = || is_among(words(name).next_back().unwrap_or_default(), "pwd oldpwd credentials");
    let is_plausible = match (kind, form) {
        // `PWD` is the working folder however random its name, and taking it for a secret would blank every path.
        (Kind::Secret, _) if matches!(value, [b'/', ..] | [_, b':', b'\\' | b'/', ..]) && names_a_place() => {
            false
        }
        (_, Form::Variable) if name.starts_with(b"--") && echoes_name() => false,
        (Kind::Password, Form::Variable) => true,
        (Kind::Password | Kind::Phrase, Form::Quoted) => {
            let is_phrase = || value[0].is_ascii_lowercase() && is_wordy(value) && !has_word(SENTENCE_WORDS);
            let is_label = is_wordy(value) && !value.is_ascii() || value.ends_with(b":");
            !echoes_name() && !is_label && (!has_space || is_phrase())
        }
        (Kind::Password | Kind::Phrase, Form::Setting) => {
            let is_type = value[0].is_ascii_uppercase() && is_wordy(value) && words(value).count() > 1;
            let is_expression =
                is_code(value) && !value.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
            !echoes_name() && !is_expression && !is_type && !is_among(value, SENTENCE_WORDS)
        }
        (Kind::Password, Form::Loose) => value.len() >= 6 && has_digit && !is_code(value),
        (Kind::Secret | Kind::Phrase, Form::Variable) => {
            // `AUTH=oidc` chooses a method.
            let may_be_mode = is_among(words(name).next_back().unwrap_or_default(), "auth credentials pwd");
            !has_space
                && !is_number
                && if may_be_mode { value.len() >= 12 && is_issued(value) } else { value.len() >= 6 }
        }
        (Kind::Secret, Form::Quoted) => value.len() >= 8 && !is_number && is_issued(value),
        (Kind::Secret, Form::Setting) if names::is_variable(name) && contains(name, "secret") => {
            value.len() >= 6 && !echoes_name() && !is_code(value)
        }
        (Kind::Secret | Kind::Phrase, _) => {
            value.len() >= 12 && !is_number && is_issued(value) && !is_code(value)
        }
        _ => {
            let is_long_and_random = value.len() >= 20 && has_digit && !is_number && looks_random(value);
            is_long_and_random && is_issued(value) && (form == Form::Quoted || !is_code(value))
        }
    };
    is_plausible && !is_stand_in(value) && !is_location(value)
}

/// Whether it could have come from a token generator.
pub fn is_issued(value: &[u8]) -> bool {
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    value.iter().all(|byte| byte.is_ascii_graphic() && !b"(){}<>[]\\,".contains(byte))
        && !is_wordy(value)
        && (digits >= 4 && value.len() >= 16 || looks_random(value))
        && !is_stand_in(value)
        && !is_location(value)
}

/// Whether a value without quotes is an expression.
fn is_code(value: &[u8]) -> bool {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.:?&*".contains(byte);
    let is_member = |pair: &[u8]| b".:".contains(&pair[0]) && !pair[1].is_ascii_digit();
    let is_path = value.iter().all(is_name)
        && (value[0] == b'&' || value.contains(&b'_') || value.windows(2).any(is_member));
    let head = value.iter().take_while(|byte| is_name(byte) || **byte == b'!').count();
    let is_call = b"([<{".contains(&byte(value, head)) || value[head..].starts_with(b"->");
    is_call
        || is_path
            && !value[0].is_ascii_digit()
            && (value.len() < 20 || !looks_random(value) || value.len() < 32 && value.contains(&b'.'))
}

/// The credential in the value of an `Authorization` header.
fn credential(value: &[u8]) -> Option<Range<usize>> {
    let scheme = run_end(value, 0, 16, |byte| byte.is_ascii_alphanumeric() || byte == b'-');
    // `Basic x` has a scheme, and `a1b2c3 failed` has none.
    let scheme = if is_wordy(&value[..scheme]) || value.starts_with(b"AWS4") { scheme } else { 0 };
    let start = if byte(value, scheme) == b' ' { skip(value, scheme, b" ") } else { 0 };
    let end = trim_end(value, start, bare_end(value, start, usize::MAX, b" "));
    let judged = &value[start..end.min(start + JUDGED)];
    let has_scheme = is_among(&value[..start.min(scheme)], "basic bearer token");
    let plausible = has_scheme && !is_stand_in(judged) && !is_code(judged) && !is_wordy(judged);
    (judged.len() >= 8 && (plausible || is_issued(judged) && !is_code(judged))).then_some(start..end)
}
