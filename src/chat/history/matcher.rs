//! Finds the first match in a text, and cuts a snippet around it.

use std::borrow::Cow;
use std::ops::Range;

use regex::{Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde::Serialize;

use super::prefilter::Prefilter;
use crate::error::{Error, Result};
use crate::files::json::{Json, LazyText, Node};
use crate::words::{add_on_one_line, first_chars, last_chars};

/// How much text a snippet has on each side of the match, and of the match itself.
const CONTEXT_CHARS: usize = 60;
const MAX_MATCH_CHARS: usize = 200;

/// A match among the rest of its line.
#[derive(Debug, PartialEq, Serialize)]
pub struct Snippet {
    #[serde(rename = "snippet")]
    pub text: String,
    #[serde(skip)]
    pub matched: Range<usize>,
}

pub struct Matcher {
    regex: Regex,
    pub prefilter: Prefilter,
    /// Whether the lines that have one of the prefilter's clues are all that need decoding.
    goes_by_line: bool,
}

impl Matcher {
    pub fn new(pattern: &str, ignores_case: bool) -> Result<Self> {
        let regex =
            RegexBuilder::new(pattern).case_insensitive(ignores_case).multi_line(true).crlf(true).build();
        let regex =
            regex.map_err(|error| Error::new(error).hint("correct the pattern, or leave out `--regex`"))?;
        let prefilter = Prefilter::new(pattern, ignores_case).skipping_keys();
        let hir = ParserBuilder::new().multi_line(true).build().parse(pattern);
        let goes_by_line = prefilter.has_clues() && hir.is_ok_and(|hir| stays_in_line(&hir));
        Ok(Self { regex, prefilter, goes_by_line })
    }

    pub fn in_text(&self, text: &str) -> Option<Snippet> {
        Some(snippet(text, self.regex.find(text)?.range()))
    }

    pub fn in_lazy(&self, text: &LazyText) -> Option<Snippet> {
        match self.goes_by_line {
            true => self.in_any(text.passages(|raw| self.prefilter.first_clue(raw))),
            false => self.in_text(text),
        }
    }

    /// Looks in the values of a call's arguments, or in the whole where they are not JSON.
    pub fn in_arguments(&self, input: &str) -> Option<Snippet> {
        let Ok(json) = Json::parse_str(input) else { return self.in_text(input) };
        let values = json.root().descendants();
        match self.goes_by_line {
            true => {
                self.in_any(values.flat_map(|value| value.passages(|raw| self.prefilter.first_clue(raw))))
            }
            false => self.in_any(values.filter_map(Node::string)),
        }
    }

    fn in_any<'a>(&self, mut texts: impl Iterator<Item = Cow<'a, str>>) -> Option<Snippet> {
        texts.find_map(|text| self.in_text(&text))
    }
}

/// Whether it matches a line alone just as it does that line among others.
fn stays_in_line(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => !literal.0.contains(&b'\n'),
        HirKind::Class(Class::Unicode(class)) => {
            !class.iter().any(|range| (range.start()..=range.end()).contains(&'\n'))
        }
        HirKind::Class(Class::Bytes(_)) => false,
        HirKind::Look(_) => !hir.properties().look_set().contains_anchor_haystack(),
        other => other.subs().iter().all(stays_in_line),
    }
}

fn snippet(text: &str, found: Range<usize>) -> Snippet {
    let (before, after) = (&text[..found.start], &text[found.end..]);
    let before = before[before.rfind('\n').map_or(0, |end| end + 1)..].trim_start();
    let after = after[..after.find('\n').unwrap_or(after.len())].trim_end();
    let (near_before, near_after) = (last_chars(before, CONTEXT_CHARS), first_chars(after, CONTEXT_CHARS));
    let ellipsis = |near: &str, whole: &str| if near.len() < whole.len() { "…" } else { "" };

    let mut line = String::with_capacity(3 * CONTEXT_CHARS);
    line += ellipsis(near_before, before);
    let start = add_on_one_line(&mut line, near_before);
    let end = add_on_one_line(&mut line, first_chars(&text[found], MAX_MATCH_CHARS));
    add_on_one_line(&mut line, near_after);
    Snippet { text: line + ellipsis(near_after, after), matched: start..end }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::json::quote;

    #[test]
    fn undecoded_text_gives_the_snippet_that_decoded_text_does() {
        let mut random = fastrand::Rng::with_seed(11);
        let alphabet: Vec<char> = "nnnab  \"\\\\\n\n\r\té語😀".chars().collect();
        let patterns = [
            "n", "ab", "na", r"\\n", "é", "^a", "b$", r"\Aa", r"b\z", r"a\sn", r"\bn\b", "a.*b", "a[^x]b",
            "語|nn",
        ];
        for matcher in patterns.map(|pattern| Matcher::new(pattern, true).unwrap()) {
            for _ in 0..300 {
                let text: String =
                    (0..random.usize(..40)).map(|_| random.choice(&alphabet).unwrap()).collect();
                let escaped = quote(&text).replace('é', r"\u00e9").replace('😀', r"\ud83d\ude00");
                for raw in [quote(&text), escaped] {
                    let lazy = Json::parse_str(&raw).unwrap().root().lazy_text();
                    assert_eq!(matcher.in_lazy(&lazy), matcher.in_text(&text), "{} in {raw}", matcher.regex);
                    assert_eq!(
                        matcher.in_arguments(&raw),
                        matcher.in_text(&text),
                        "{} in {raw}",
                        matcher.regex
                    );
                }
            }
        }
    }

    #[test]
    fn a_snippet_is_the_near_part_of_the_matchs_line() {
        let found = |text: &str| Matcher::new("needle$|pin", true).unwrap().in_text(text).unwrap();
        let short = found("above\r\n\t a  \t needle\r\nbelow");
        assert_eq!((&*short.text, &short.text[short.matched.clone()]), ("a needle", "needle"));
        let long = found(&format!("{0}pin{0}", "é".repeat(100)));
        assert_eq!(long.text, format!("…{0}pin{0}…", "é".repeat(CONTEXT_CHARS)));
    }
}
