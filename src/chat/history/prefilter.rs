//! Rules out most of the store by its raw bytes, so that only records that could match are decoded.

use regex::bytes::{Match, Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};

/// A character as JSON may write it, also inside a string that holds JSON.
const BY_NUMBER: &str = r"\\+u[0-9a-fA-F]{4}(?:\\+u[0-9a-fA-F]{4})?";
const BY_LETTER: &str = r"\\+.";
/// Longer repetitions make large patterns, and rule out little more.
const MAX_REPEATS: u32 = 8;

pub struct Prefilter {
    /// Texts of which a match holds one.
    clues: Option<Regex>,
    /// The whole pattern, as it would match undecoded text. It rules out more, and without a literal to start from is slow.
    whole: Option<Regex>,
    skips_keys: bool,
}

impl Prefilter {
    /// For text that matches the regular expression `pattern`.
    pub fn new(pattern: &str, ignores_case: bool) -> Self {
        let hir = regex_syntax::parse(pattern).ok();
        let build = |pattern: &str, unicode: bool| {
            RegexBuilder::new(pattern).case_insensitive(ignores_case).unicode(unicode).build().ok()
        };
        let clues = hir.as_ref().and_then(clues).and_then(|clues| {
            let mut patterns: Vec<String> = clues.iter().map(|clue| regex::escape(clue)).collect();
            // Some writers escape all that is not ASCII.
            let is_ascii = clues.iter().all(|clue| clue.is_ascii());
            patterns.extend((!is_ascii).then(|| r"\\u(?:00[89a-f]|0[1-9a-f]|[1-9a-f])".to_owned()));
            build(&patterns.join("|"), !is_ascii)
        });
        let whole = hir.filter(|hir| clues.is_none() || goes_on_from_a_literal(hir));
        Self { clues, whole: whole.and_then(|hir| build(&undecoded(&hir), true)), skips_keys: false }
    }

    /// A word such as `error` is in a key of nearly every record.
    pub fn skipping_keys(self) -> Self {
        Self { skips_keys: true, ..self }
    }

    /// A place in the first line that could hold a whole match.
    pub fn first_clue(&self, raw: &[u8]) -> Option<usize> {
        self.clues.as_ref().or(self.whole.as_ref()).map_or(Some(0), |regex| Some(regex.find(raw)?.start()))
    }

    pub fn may_match(&self, raw: &[u8]) -> bool {
        let counts = |found: Match<'_>| !(self.skips_keys && ends_key(&raw[found.end()..]));
        self.clues.as_ref().is_none_or(|clues| clues.find_iter(raw).any(counts))
            && self.whole.as_ref().is_none_or(|whole| whole.is_match(raw))
    }
}

/// Whether `rest` is the end of a key. In a value, the quote would be escaped.
fn ends_key(rest: &[u8]) -> bool {
    let word = rest.iter().take(32).take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    rest[word..].starts_with(b"\":")
}

fn goes_on_from_a_literal(hir: &Hir) -> bool {
    matches!(hir.kind(), HirKind::Concat(parts) if matches!(parts[0].kind(), HirKind::Literal(_)))
}

pub fn may_hold(class: &Class, c: char) -> bool {
    match class {
        Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&c)),
        Class::Bytes(_) => true,
    }
}

fn may_be_escaped(c: char) -> bool {
    c.is_control() || "\"\\/<>&'".contains(c)
}

/// A pattern that matches the JSON spelling of all that `hir` does, and more.
fn undecoded(hir: &Hir) -> String {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => {
            let spell = |c: char| match (regex::escape(&c.to_string()), may_be_escaped(c) || !c.is_ascii()) {
                (plain, true) => format!("(?:{plain}|{BY_NUMBER}|{BY_LETTER})"),
                (plain, false) => plain,
            };
            String::from_utf8_lossy(&literal.0).chars().map(spell).collect()
        }
        HirKind::Class(class) => match "\"\\/\u{8}\u{c}\n\r\t".chars().any(|c| may_hold(class, c)) {
            true => format!("(?:{hir}|{BY_NUMBER}|{BY_LETTER})"),
            false => format!("(?:{hir}|{BY_NUMBER})"),
        },
        HirKind::Capture(capture) => undecoded(&capture.sub),
        HirKind::Repetition(repetition) => {
            format!("(?:{}){{{},}}", undecoded(&repetition.sub), repetition.min.min(MAX_REPEATS))
        }
        HirKind::Concat(parts) => parts.iter().map(undecoded).collect(),
        HirKind::Alternation(choices) => {
            format!("(?:{})", choices.iter().map(undecoded).collect::<Vec<_>>().join("|"))
        }
    }
}

/// Texts of which every match holds one, and which JSON writes as they are.
fn clues(hir: &Hir) -> Option<Vec<String>> {
    let worth = |clues: &Vec<String>| clues.iter().map(String::len).min();
    match hir.kind() {
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            let longest = |ascii_only: bool| {
                let runs = text.split(|c: char| may_be_escaped(c) || (ascii_only && !c.is_ascii()));
                runs.max_by_key(|run| run.len()).map(str::to_owned)
            };
            Some(vec![
                longest(true)
                    .filter(|run| run.len() >= 4)
                    .or_else(|| longest(false))
                    .filter(|run| !run.is_empty())?,
            ])
        }
        HirKind::Capture(capture) => clues(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => clues(&repetition.sub),
        HirKind::Concat(parts) => parts.iter().filter_map(clues).max_by_key(worth),
        HirKind::Alternation(choices) => {
            choices.iter().map(clues).collect::<Option<Vec<_>>>().map(|all| all.concat())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_never_rules_out_a_match() {
        let mut random = fastrand::Rng::with_seed(5);
        let alphabet: Vec<char> = "abAB \"\\/\n<é語".chars().collect();
        for _ in 0..100 {
            let text: Vec<char> = (0..20).map(|_| *random.choice(&alphabet).unwrap()).collect();
            let start = random.usize(..19);
            let needle = regex::escape(&text[start..random.usize(start + 1..20)].iter().collect::<String>());
            let raw = serde_json::to_string(&text.iter().collect::<String>()).unwrap();
            let escaped = raw
                .replace('é', "\\u00e9")
                .replace('語', "\\u8A9E".to_lowercase().as_str())
                .replace('/', "\\/")
                .replace('<', "\\u003c");
            let twice = serde_json::to_string(&escaped).unwrap();
            for pattern in [
                needle.clone(),
                format!("zz|({needle})+x?"),
                format!(r"(?s)^.{{{start}}}{needle}\b?"),
                text.iter().map(|c| if c.is_alphabetic() { "[abABé語]" } else { "[^abABé語]" }).collect(),
            ] {
                assert!(
                    [&raw, &escaped, &twice]
                        .iter()
                        .all(|raw| Prefilter::new(&pattern, false).skipping_keys().may_match(raw.as_bytes())),
                    "{pattern} in {escaped}"
                );
            }
            assert!(Prefilter::new(&needle.to_lowercase(), true).may_match(raw.as_bytes()));
        }
    }

    #[test]
    fn it_rules_out_what_lacks_the_longest_literal() {
        assert!(!Prefilter::new(r"\w+ = parse_\d+", false).may_match(b"x = parse"));
        assert!(!Prefilter::new(r"[a-z]{3}\d", false).may_match(br"ab1 abc\n1"));
        assert!(Prefilter::new(r#"[a-z",]{3,}"#, false).skipping_keys().may_match(br#"{"A":"abc","key":1}"#));
        assert!(!Prefilter::new(r"parse[a-z]+\(", false).may_match(b"parser = parse(x)"));
        let error = Prefilter::new("error", true).skipping_keys();
        assert!(!error.may_match(br#"{"is_error":false}"#) && error.may_match(br#"{"text":"\"error\":"}"#));
    }
}
