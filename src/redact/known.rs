//! The secrets that this machine knows, which are found by their exact values.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::named::{Form, secret_part};
use super::names::Kind;
use super::text::{byte, is_among, starts_word};
use super::values::{is_location, is_stand_in, is_wordy, looks_random, words};
use super::{dotenv, url};
use crate::files::json::quote;

/// What is escaped in a path, by RFC 3986, in a form, and by JavaScript's `encodeURIComponent`.
static URL_ENCODINGS: [AsciiSet; 4] = {
    let form = NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');
    let script = form.remove(b'~').remove(b'!').remove(b'\'').remove(b'(').remove(b')');
    let strict = form.add(b'*').remove(b'~');
    [strict.remove(b'/'), strict, form, script]
};

/// Anything shorter occurs in every chat.
const MIN_LEN: usize = 4;
/// A tool call's JSON, in a log, in a transcript, is escaped three times.
const MAX_ESCAPES: usize = 3;

/// Words in the names of variables that are random but public.
const PUBLIC: &str = "id ids uuid guid sha hash commit digest checksum public pub publishable version arn \
    address host hostname bucket name region path dir file url uri endpoint";

const WHERE: &str =
    "user username login role name host hostname database db schema env environment mode type";

#[derive(Clone, Default)]
pub struct KnownSecrets {
    values: BTreeSet<String>,
}

impl KnownSecrets {
    pub fn add(&mut self, value: &str) {
        if value.trim().len() >= MIN_LEN {
            self.values.insert(value.trim().to_owned());
        }
    }

    /// Takes a vault's value, unless it is a plain word that only says who or where, as `user = "admin"` does.
    pub fn add_stored(&mut self, key: &str, value: &str) {
        let says_where = words(key.as_bytes()).last().is_some_and(|word| is_among(word, WHERE));
        if !(says_where && value.len() < 12 && value.bytes().all(|byte| byte.is_ascii_alphabetic())) {
            self.add(value);
        }
    }

    /// Takes the values under secret names, and the passwords in URLs.
    pub fn add_environment(&mut self, vars: &BTreeMap<String, String>) {
        self.add_variables(&vars.iter().map(|(name, value)| (&**name, &**value)).collect::<Vec<_>>());
    }

    /// Takes the same from a `.env` file, and any other long random value: these files are kept for secrets.
    pub fn add_env_file(&mut self, text: &str) {
        let variables = dotenv::variables(text);
        let variables: Vec<_> = variables.iter().map(|(name, value)| (*name, &**value)).collect();
        self.add_variables(&variables);
        for (name, value) in variables {
            let bytes = value.as_bytes();
            if value.len() >= 20
                && !words(name.as_bytes()).any(|word| is_among(word, PUBLIC))
                && !value.contains([' ', ','])
                && looks_random(bytes)
                && !is_location(bytes)
                && !is_stand_in(bytes)
            {
                self.add(value);
            }
        }
    }

    fn add_variables(&mut self, variables: &[(&str, &str)]) {
        let (mut secrets, mut plain) = (Vec::new(), Vec::new());
        for &(name, value) in variables {
            match secret_of(name, value) {
                Some(secret) => secrets.push(secret.to_owned()),
                None => plain.push(value),
            }
            for (at, _) in value.match_indices("://") {
                let password = url::password(value.as_bytes(), at + 3).map(|range| &value[range]);
                secrets.extend(
                    password.into_iter().flat_map(|it| {
                        [it.to_owned(), percent_decode_str(it).decode_utf8_lossy().into_owned()]
                    }),
                );
            }
        }
        // A word that also names the user, the database or a folder is everywhere, and hides nothing.
        let is_also_plain =
            |word: &str| plain.iter().any(|value| value.split(['/', '\\']).any(|part| part == word));
        for secret in secrets.iter().filter(|it| !(is_wordy(it.as_bytes()) && is_also_plain(it))) {
            self.add(secret);
        }
    }

    /// Each way in which a value may be written, and whether it counts only as a whole word.
    pub(super) fn spellings(&self) -> impl Iterator<Item = (String, bool)> {
        self.values.iter().flat_map(|value| {
            let mut spellings = BTreeSet::from([value.clone()]);
            if !value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
                for mut escaped in [value.clone(), value.replace('/', "\\/")] {
                    spellings.insert(escaped.clone());
                    for _ in 0..MAX_ESCAPES {
                        let quoted = quote(&escaped);
                        escaped = quoted[1..quoted.len() - 1].to_owned();
                        spellings.insert(escaped.clone());
                    }
                }
                for encoding in &URL_ENCODINGS {
                    let encoded = utf8_percent_encode(value, encoding).to_string();
                    spellings.extend([encoded.replace("%20", "+"), encoded]);
                }
            }
            let whole_word = value.len() < 8 && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
            spellings.into_iter().map(move |spelling| (spelling, whole_word))
        })
    }
}

fn secret_of<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let name = name.to_ascii_uppercase();
    // The telling word may come first, as in `TOKEN_GITHUB`; then only a random value counts.
    let early = || {
        let has = |list| words(name.as_bytes()).any(|word| is_among(word, list));
        (has("password secret token key") && !has(PUBLIC)).then_some(Kind::Possible)
    };
    let kind = Kind::of(name.as_bytes()).or_else(early)?;
    value.get(secret_part(name.as_bytes(), kind, Form::Variable, value.as_bytes())?)
}

pub(super) fn find(text: &[u8], at: Range<usize>, whole_word: bool) -> Option<Range<usize>> {
    (!whole_word || starts_word(text, at.start) && !byte(text, at.end).is_ascii_alphanumeric()).then_some(at)
}
