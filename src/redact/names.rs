//! Tells from a name whether its value is secret.

use super::text::is_among;
use super::values::words;

/// Every secret name holds one of these.
pub const CUES: &[&str] = &["pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie"];

/// Words that may follow the telling one, as in `API_KEY_PROD`.
const SUFFIXES: &str = "base value prod production dev staging test live local old new hex";

const SECRET_KEYS: &str = "api private access auth signing encryption master license licence client \
    account app admin service role subscription shared session consumer deploy write hmac jwt";

const PHRASES: &str = "client jwt app api session cookie webhook signing auth token shared";

/// Tokens that mark a place or a piece of syntax.
const PLAIN_TOKENS: &str = "page next continuation pagination cursor sync cancel cancellation start end last \
    first prev previous current eos bos pad unk sep cls mask stop design color idempotency progress \
    request change action update";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Chosen by a person, so it may be any word.
    Password,
    /// An application's own secret, which a person may have chosen too.
    Phrase,
    /// Usually issued, and then random.
    Secret,
    /// A scheme, then a credential.
    Authorization,
    Cookie,
    /// Secret only in a variable whose value is long and random, such as `MAPS_KEY`.
    Possible,
}

impl Kind {
    /// Judges by the last word, since `token_count` and `password_file` hold no secret.
    pub fn of(name: &[u8]) -> Option<Self> {
        // `AWS::IAM::AccessKey` is a type.
        if name.windows(2).any(|pair| pair == b"::") {
            return None;
        }
        let mut words =
            words(name).rev().skip_while(|word| word[0].is_ascii_digit() || is_among(word, SUFFIXES));
        let (last, before) = (words.next()?, words.next().unwrap_or_default());
        let ends_with = |end: &str| last.len() >= end.len() && is_among(&last[last.len() - end.len()..], end);
        let stem = |end: &str| if last.len() > end.len() { &last[..last.len() - end.len()] } else { before };
        if ["password", "passwd", "passphrase"].into_iter().any(ends_with) {
            Some(Self::Password)
        } else if is_among(last, "pass pwd") {
            // Alone, these are a test's result and the working folder.
            let owners =
                "db database mysql pg postgres redis smtp mail email ftp ssh admin root user auth proxy";
            Some(if is_among(before, owners) { Self::Password } else { Self::Secret })
        } else if ends_with("secret") && is_among(stem("secret"), PHRASES)
            || ends_with("key") && is_among(stem("key"), "secret")
        {
            Some(Self::Phrase)
        } else if ends_with("secret") || is_among(last, "credential credentials auth") {
            Some(Self::Secret)
        } else if ends_with("token") {
            (!is_among(stem("token"), PLAIN_TOKENS)).then_some(Self::Secret)
        } else if ends_with("key") && is_among(stem("key"), SECRET_KEYS) {
            Some(Self::Secret)
        } else if is_among(last, "key") {
            let public = "public pub publishable cache primary foreign sort partition gpg idempotency";
            (!before.is_empty() && is_variable(name) && !is_among(before, public)).then_some(Self::Possible)
        } else if is_among(last, "authorization") {
            Some(Self::Authorization)
        } else {
            is_among(last, "cookie").then_some(Self::Cookie)
        }
    }

    pub fn rule(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Phrase | Self::Secret | Self::Possible => "secret",
            Self::Authorization => "authorization",
            Self::Cookie => "cookie",
        }
    }
}

/// Whether it is written as environment variables are.
pub fn is_variable(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}
