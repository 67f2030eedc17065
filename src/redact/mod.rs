//! Finds credentials in text and replaces them with `[redacted:<rule>]`.
//!
//! Every built-in rule starts from a cue, a short literal such as `ghp_` or `password`. One pass finds the
//! cues, and a rule looks only at the bytes around its own. Nothing is compiled, so a hook can afford a
//! new [`Redactor`] for each turn.

mod assignment;
mod command;
mod cues;
mod custom;
mod dotenv;
mod json;
mod known;
mod named;
mod names;
mod private_key;
mod sealed;
mod shapes;
mod text;
mod url;
mod values;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

pub use custom::Settings;
pub use known::KnownSecrets;
pub use sealed::is_sealed;

use crate::error::Result;
use cues::{Cue, Cues};

/// A replacement can uncover a neighbour, so changed text is searched again, this often at most.
const MAX_PASSES: usize = 8;
/// The furthest that a secret starts from its cue.
const REACH: usize = 512;

#[derive(Debug)]
pub struct Redacted<'a> {
    /// Borrowed when nothing was found.
    pub text: Cow<'a, str>,
    pub count: usize,
}

pub struct Redactor {
    cues: Cues,
    custom: Vec<custom::Rule>,
    allowed: HashSet<String>,
}

/// Where a secret lies, and the rule that says so.
struct Finding<'a> {
    range: Range<usize>,
    rule: &'a str,
}

impl Redactor {
    pub fn new(settings: &Settings, known: &KnownSecrets) -> Result<Self> {
        Ok(Self { cues: Cues::new(known), custom: settings.rules()?, allowed: settings.allowed() })
    }

    pub fn text<'a>(&self, text: &'a str) -> Redacted<'a> {
        self.passes(text.into())
    }

    /// Each pass lets go of the text before, so that only two copies are in memory.
    fn passes<'a>(&self, text: Cow<'a, str>) -> Redacted<'a> {
        let mut redacted = Redacted { text, count: 0 };
        for _ in 0..MAX_PASSES {
            let findings = self.find(&redacted.text);
            if findings.is_empty() {
                break;
            }
            redacted.count += findings.len();
            redacted.text = replace(&redacted.text, &findings).into();
        }
        redacted
    }

    /// Where the secrets in `text` lie, for a caller that replaces them in its own way.
    pub fn locate(&self, text: &str) -> Vec<Range<usize>> {
        self.find(text).into_iter().map(|finding| finding.range).collect()
    }

    /// The secrets in `text`, in order and apart.
    fn find(&self, text: &str) -> Vec<Finding<'_>> {
        let (mut findings, mut covered) = (Vec::new(), 0);
        self.cues.search(text.as_bytes(), 0, |cue, at| {
            // Passing over the inside of a long finding keeps the search linear.
            if (at.start + REACH >= covered || matches!(cue, Cue::Known { .. }))
                && let Some(finding) = cue.secret(text.as_bytes(), at)
            {
                covered = covered.max(finding.range.end);
                findings.push(finding);
            }
            false
        });
        for rule in &self.custom {
            rule.find(text, &mut findings);
        }
        if findings.is_empty() {
            return findings;
        }
        for Finding { range, .. } in &mut findings {
            *range = text::whole_characters(text, range.clone());
        }
        findings.retain(|finding| !self.allowed.contains(&text[finding.range.clone()]));
        outside(join(findings), &text::untouchable(text.as_bytes()))
    }
}

/// Makes one finding of those that overlap, named by the first.
fn join(mut findings: Vec<Finding<'_>>) -> Vec<Finding<'_>> {
    // Of two rules for the same bytes, the one that knows the provider says more.
    findings.sort_by_key(|finding| (finding.range.start, !shapes::is_rule(finding.rule)));
    findings.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    findings
}

/// The parts of the findings that lie in none of the ranges. Both are in order.
fn outside<'a>(findings: Vec<Finding<'a>>, ranges: &[Range<usize>]) -> Vec<Finding<'a>> {
    let mut parts = Vec::with_capacity(findings.len());
    for Finding { range: Range { mut start, end }, rule } in findings {
        let first = ranges.partition_point(|range| range.end <= start);
        for range in ranges[first..].iter().take_while(|range| range.start < end) {
            parts.push(Finding { range: start..range.start, rule });
            start = range.end;
        }
        parts.push(Finding { range: start..end, rule });
    }
    parts.retain(|part| !part.range.is_empty());
    parts
}

fn replace(text: &str, findings: &[Finding<'_>]) -> String {
    let (mut out, mut copied) = (String::with_capacity(text.len() + 32), 0);
    for Finding { range, rule } in findings {
        out.extend([&text[copied..range.start], text::MARKER, rule, "]"]);
        copied = range.end;
    }
    out + &text[copied..]
}

#[cfg(test)]
mod tests;
