//! Finds the first match in a text, and cuts a snippet around it.

use std::borrow::Cow;
use std::ops::Range;

use regex::{Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};
use serde::Serialize;

use super::prefilter::{Prefilter, may_hold};
use crate::error::{Error, Result};
use crate::files::json::{Json, LazyText};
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
    reach: Reach,
}

/// How much of a text must be decoded to tell whether it matches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Line,
    /// A match may span lines, and mostly does not.
    Lines,
    /// It speaks of the text's start or end, or matches an empty one.
    Text,
}

impl Matcher {
    pub fn new(pattern: &str, ignores_case: bool) -> Result<Self> {
        let regex =
            RegexBuilder::new(pattern).case_insensitive(ignores_case).multi_line(true).crlf(true).build();
        let regex =
            regex.map_err(|error| Error::new(error).hint("correct the pattern, or leave out `--regex`"))?;
        let prefilter = Prefilter::new(pattern, ignores_case).skipping_keys();
        let hir = ParserBuilder::new().multi_line(true).build().parse(pattern);
        let hir = hir.ok().filter(|hir| hir.properties().minimum_len() > Some(0));
        Ok(Self { regex, prefilter, reach: hir.map_or(Reach::Text, |hir| reach(&hir)) })
    }

    pub fn in_text(&self, text: &str) -> Option<Snippet> {
        Some(snippet(text, self.regex.find(text)?.range()))
    }

    pub fn in_lazy(&self, text: &LazyText) -> Option<Snippet> {
        self.in_lines_or_whole(text.passages(|raw| self.prefilter.first_clue(raw)), || self.in_text(text))
    }

    /// Looks in the values of a call's arguments, or in the whole where they are not JSON.
    pub fn in_arguments(&self, input: &str) -> Option<Snippet> {
        let Ok(json) = Json::parse_str(input) else { return self.in_text(input) };
        json.root().descendants().find_map(|value| {
            if value.raw().starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
                return self.in_text(value.raw());
            }
            let passages = value.passages(|raw| self.prefilter.first_clue(raw));
            self.in_lines_or_whole(passages, || self.in_text(&value.string()?))
        })
    }

    fn in_lines_or_whole<'a>(
        &self,
        mut passages: impl Iterator<Item = Cow<'a, str>>,
        in_whole: impl Fn() -> Option<Snippet>,
    ) -> Option<Snippet> {
        let in_passage = |passage: Cow<'_, str>| {
            // Whether a match holds at the very end depends on the next line.
            let found = self
                .regex
                .find(&passage)
                .filter(|found| found.end() < passage.len() || !passage.ends_with('\n'))?;
            Some(snippet(&passage, found.range()))
        };
        match self.reach {
            Reach::Line => passages.find_map(in_passage),
            Reach::Lines => passages.next().map(in_passage)?.or_else(in_whole),
            Reach::Text => in_whole(),
        }
    }
}

fn reach(hir: &Hir) -> Reach {
    match hir.kind() {
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => Reach::Lines,
        HirKind::Class(class) if may_hold(class, '\n') => Reach::Lines,
        HirKind::Look(_) if hir.properties().look_set().contains_anchor_haystack() => Reach::Text,
        other => other.subs().iter().map(reach).max().unwrap_or(Reach::Line),
    }
}

fn snippet(text: &str, found: Range<usize>) -> Snippet {
    let (before, after) = (&text[..found.start], &text[found.end..]);
    let before = before[before.rfind('\n').map_or(0, |end| end + 1)..].trim_start();
    let after = after[..after.find('\n').unwrap_or(after.len())].trim_end();
    let [before, after] = [before, after].map(without_colours);
    let (before, after) = (&*before, &*after);
    let (near_before, near_after) = (last_chars(before, CONTEXT_CHARS), first_chars(after, CONTEXT_CHARS));
    let ellipsis = |near: &str, whole: &str| if near.len() < whole.len() { "…" } else { "" };

    let mut line = String::with_capacity(3 * CONTEXT_CHARS);
    line += ellipsis(near_before, before);
    let start = add_on_one_line(&mut line, near_before);
    let end = add_on_one_line(&mut line, first_chars(&text[found], MAX_MATCH_CHARS));
    add_on_one_line(&mut line, near_after);
    Snippet { text: line + ellipsis(near_after, after), matched: start..end }
}

fn without_colours(text: &str) -> Cow<'_, str> {
    if text.contains('\u{1b}') { anstream::adapter::strip_str(text).to_string().into() } else { text.into() }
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
            "n",
            "ab",
            "na",
            r"\\n",
            "é",
            "^a",
            "b$",
            r"\Aa",
            r"b\z",
            r"a\sn",
            r"\bn\b",
            "a.*b",
            "a[^x]b",
            "語|nn",
            r"\w{3}",
            r"[ab]{2}$",
            r"a\s$",
            r"\s+b",
            "x*",
        ];
        for matcher in patterns.map(|pattern| Matcher::new(pattern, true).unwrap()) {
            for _ in 0..300 {
                let text: String =
                    (0..random.usize(..40)).map(|_| random.choice(&alphabet).unwrap()).collect();
                let escaped = quote(&text).replace('é', r"\u00e9").replace('😀', r"\ud83d\ude00");
                for raw in [quote(&text), escaped] {
                    let lazy = Json::parse_str(&raw).unwrap().root().lazy_text();
                    let expected = matcher.in_text(&text);
                    for found in [matcher.in_lazy(&lazy), matcher.in_arguments(&raw)] {
                        assert_eq!(found.is_some(), expected.is_some(), "{} in {raw}", matcher.regex);
                        // Within its first line, a match that could span lines may be another or a shorter one.
                        assert!(
                            matcher.reach == Reach::Lines || found == expected,
                            "{} in {raw}",
                            matcher.regex
                        );
                    }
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
