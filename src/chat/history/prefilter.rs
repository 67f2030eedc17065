//! Rules out most of the store by its raw bytes, so that only records that could match are decoded.

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

pub struct Prefilter(Option<Regex>);

impl Prefilter {
    /// For text that matches the regular expression `pattern`.
    pub fn new(pattern: &str, ignores_case: bool) -> Self {
        let clues = regex_syntax::parse(pattern).ok().and_then(|hir| clues(&hir));
        let regex = clues.and_then(|clues| {
            let mut patterns: Vec<String> = clues.iter().map(|clue| regex::escape(clue)).collect();
            // Some writers escape all that is not ASCII.
            let is_ascii = clues.iter().all(|clue| clue.is_ascii());
            patterns.extend((!is_ascii).then(|| r"\\u(?:00[89a-f]|0[1-9a-f]|[1-9a-f])".to_owned()));
            RegexBuilder::new(&patterns.join("|"))
                .case_insensitive(ignores_case)
                .unicode(!is_ascii)
                .build()
                .ok()
        });
        Self(regex)
    }

    pub fn may_match(&self, raw: &[u8]) -> bool {
        self.0.as_ref().is_none_or(|regex| regex.is_match(raw))
    }
}

/// Texts of which every match holds one, and which JSON writes as they are.
fn clues(hir: &Hir) -> Option<Vec<String>> {
    let worth = |clues: &Vec<String>| clues.iter().map(String::len).min();
    match hir.kind() {
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            let longest = |ascii_only: bool| {
                let runs = text.split(|c: char| {
                    c.is_control() || "\"\\/<>&'".contains(c) || (ascii_only && !c.is_ascii())
                });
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
        for _ in 0..600 {
            let text: Vec<char> = (0..20).map(|_| *random.choice(&alphabet).unwrap()).collect();
            let start = random.usize(..19);
            let needle = regex::escape(&text[start..random.usize(start + 1..20)].iter().collect::<String>());
            let raw = serde_json::to_string(&text.iter().collect::<String>()).unwrap();
            let escaped = raw
                .replace('é', "\\u00e9")
                .replace('語', "\\u8A9E".to_lowercase().as_str())
                .replace('/', "\\/")
                .replace('<', "\\u003c");
            for pattern in [needle.clone(), format!("zz|({needle})+x?")] {
                assert!(
                    [&raw, &escaped]
                        .iter()
                        .all(|raw| Prefilter::new(&pattern, false).may_match(raw.as_bytes())),
                    "{pattern} in {escaped}"
                );
            }
            assert!(Prefilter::new(&needle.to_lowercase(), true).may_match(raw.as_bytes()));
        }
    }

    #[test]
    fn it_rules_out_what_lacks_the_longest_literal() {
        assert!(!Prefilter::new(r"\w+ = parse_\d+", false).may_match(b"x = parse"));
    }
}
