//! A team's own rules and allow-list. They come with the repository, so they are not trusted.

use std::collections::HashSet;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::Finding;
use super::text::{MAX_RULE_NAME, is_rule_name_byte};
use crate::error::{Error, Result};

const MAX_RULES: usize = 64;
const MAX_PATTERN: usize = 512;
const MAX_COMPILED: usize = 256 << 10;
/// One search sees twice this much. Over a whole text, some patterns take quadratic time.
const MAX_MATCH: usize = 4096;

/// The `[redact]` table of `.ridealong.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    rules: Vec<RuleSettings>,
    /// Exact values, so that whoever adds one knows it already. A pattern would let a pull end redaction.
    allow: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleSettings {
    name: String,
    pattern: String,
}

pub struct Rule {
    name: String,
    pattern: Regex,
}

impl Settings {
    pub(super) fn rules(&self) -> Result<Vec<Rule>> {
        let rules = match self.rules.len() {
            0..=MAX_RULES => self.rules.iter().map(Rule::new).collect(),
            _ => Err(Error::new(format!("more than the limit of {MAX_RULES} redaction rules"))),
        };
        rules.map_err(|error| error.at(crate::settings::FILE_NAME).hint("correct it under [[redact.rules]]"))
    }

    pub(super) fn allowed(&self) -> HashSet<String> {
        self.allow.iter().cloned().collect()
    }
}

impl Rule {
    fn new(RuleSettings { name, pattern }: &RuleSettings) -> Result<Self> {
        let refuse = |cause: String| Error::new(format!("the redaction rule {name:?} {cause}"));
        if !(1..=MAX_RULE_NAME).contains(&name.len()) || !name.bytes().all(is_rule_name_byte) {
            return Err(refuse(format!(
                "needs a name of up to {MAX_RULE_NAME} small letters, digits and dashes"
            )));
        }
        if pattern.len() > MAX_PATTERN {
            return Err(refuse(format!("has a pattern longer than the limit of {MAX_PATTERN} bytes")));
        }
        let pattern =
            (RegexBuilder::new(pattern).unicode(false).multi_line(true).size_limit(MAX_COMPILED).build())
                .map_err(|error| refuse(format!("has a pattern that cannot be used: {error}")))?;
        if pattern.is_match(b"") {
            return Err(refuse("matches empty text".to_owned()));
        }
        Ok(Self { name: name.clone(), pattern })
    }

    /// Adds each match, or its first group if it has one.
    pub fn find<'a>(&'a self, text: &str, findings: &mut Vec<Finding<'a>>) {
        let mut at = 0;
        while at < text.len() {
            let window = &text.as_bytes()[..text.len().min(at + 2 * MAX_MATCH)];
            let found = self.pattern.captures_at(window, at).map(|found| (found.get_match(), found.get(1)));
            match found.filter(|(whole, _)| whole.start() < at + MAX_MATCH) {
                Some((whole, group)) => {
                    findings.push(Finding { range: group.unwrap_or(whole).range(), rule: &self.name });
                    at = whole.end().max(at + 1);
                }
                None => at += MAX_MATCH,
            }
        }
    }
}
