//! Tells values that could be secret from words, code and stand-ins.

use super::text::{contains, is_among};

/// What documents and tests write where a secret would go.
const STAND_IN_WORDS: &str = "your yours example sample placeholder changeme change replace insert dummy fake \
    mock redacted hidden masked omitted todo tbd here xxx xxxx";

/// Types, constants, and the defaults that everyone knows.
const COMMON_WORDS: &str = "true false null none nil undefined yes no on off auto default required optional \
    enabled disabled empty unset set string str text bytes number int integer bool boolean any unknown object \
    varchar value self this new old password passwd pass pwd secret token key apikey user username admin root \
    test testing guest demo dev development local production postgres mysql redis mongo foo bar baz abc xyz";

/// Splits at punctuation, at capitals that start a word, and between letters and digits.
pub fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.chunk_by(|&left, &right| match left {
        b'a'..=b'z' => right.is_ascii_lowercase(),
        b'A'..=b'Z' => right.is_ascii_alphabetic(),
        b'0'..=b'9' => right.is_ascii_digit(),
        _ => false,
    })
    .filter(|word| word[0].is_ascii_alphanumeric())
    .flat_map(|word| {
        // In `APIKey`, the last capital belongs to the next word.
        let capitals = word.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        let (acronym, rest) =
            word.split_at(if capitals < word.len() { capitals.saturating_sub(1) } else { 0 });
        [acronym, rest].into_iter().filter(|word| !word.is_empty())
    })
}

/// Whether too little of it can be pronounced for it to be a name.
pub fn looks_random(value: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let (mut spoken, mut all) = (0, 0);
    for word in words(value) {
        let pronounceable = (3..=18).contains(&word.len())
            && word.iter().any(is_vowel)
            && word.split(is_vowel).all(|consonants| consonants.len() <= 4);
        // Three letters come about by chance too often to count in full.
        spoken += if pronounceable { word.len() - usize::from(word.len() == 3) } else { 0 };
        all += word.len();
    }
    all >= 6 && spoken * 2 < all
}

/// Whether it has the form of a token, with the secret left out.
pub fn is_masked(value: &[u8]) -> bool {
    let parts = || value.split(|byte| !byte.is_ascii_alphanumeric());
    contains(value, "xxxxxx")
        || contains(value, "example")
        || parts().any(|part| part.len() > 3 && is_among(part, STAND_IN_WORDS)) && !looks_random(value)
}

/// Whether it stands for a secret that is elsewhere, or is known to all.
pub fn is_stand_in(value: &[u8]) -> bool {
    let reference = match value {
        []
        | [b'$' | b'#' | b'%', b'{' | b'(', ..]
        | [b'{', b'{', ..]
        | [b'%', b's']
        | [b'%', b's', b':', ..] => true,
        [b'<', .., b'>'] | [b'[', .., b']'] | [b'{', .., b'}'] | [b'(', .., b')'] | [b'%', .., b'%'] => true,
        [b'$', name @ ..] => is_variable(name),
        _ => false,
    };
    let marks = ["...", "…", "***", "•••", "[redacted:", "process.env", "op://", "xxxxxx", "example"];
    let is_template = [("${", "}"), ("$(", ")"), ("{{", "}}")]
        .iter()
        .any(|(open, close)| contains(value, open) && contains(value, close));
    // `Change2024!` is a password, though `change-me` is none.
    let telling = if is_wordy(value) { STAND_IN_WORDS } else { "your placeholder dummy fake" };
    reference
        || is_template
        || marks.iter().any(|mark| contains(value, mark))
        || value.iter().all(|byte| !byte.is_ascii_alphanumeric() && byte.is_ascii() || *byte == value[0])
        || is_among(value, COMMON_WORDS)
        || words(value).any(|word| is_among(word, telling)) && !looks_random(value)
}

/// A name after `$`, as in `$DB_PASSWORD` or `$env:token`, unlike the rest of `$3cr3t`.
fn is_variable(name: &[u8]) -> bool {
    let one_case = !name.iter().any(u8::is_ascii_lowercase) || !name.iter().any(u8::is_ascii_digit);
    name.len() < 2
        || one_case && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_:.->".contains(byte))
}

/// Whether it is words and nothing else, as a name or a label is.
pub fn is_wordy(value: &[u8]) -> bool {
    value.iter().all(|byte| byte.is_ascii_alphabetic() || b"_-./: ".contains(byte) || !byte.is_ascii())
        && (value.len() < 16 || !looks_random(value))
}

/// Whether it says where something is.
pub fn is_location(value: &[u8]) -> bool {
    let is_rooted =
        matches!(value, [b'/' | b'~', ..] | [b'.', b'/' | b'.', ..] | [_, b':', b'\\' | b'/', ..]);
    let extension = value.rsplit(|&byte| byte == b'.').next().filter(|end| end.len() < value.len());
    let slashes = value.iter().filter(|byte| b"/\\".contains(byte)).count();
    let is_plain = || value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/\\_-.~: ".contains(byte));
    let is_path = slashes > usize::from(!is_rooted || !is_wordy(value)) && is_plain();
    is_path && (is_rooted && value.iter().any(|byte| b".-_".contains(byte)) || !looks_random(value))
        || contains(value, "://")
        || extension.is_some_and(|end| is_among(end, "json pem key txt env yml yaml toml js ts rs py md"))
}
