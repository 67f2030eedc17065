//! Searches what was said and done, not the JSON that holds it.

use std::borrow::Cow;
use std::ops::Range;

use jiff::Timestamp;
use regex::{Regex, RegexBuilder};
use serde::Serialize;

use super::prefilter::Prefilter;
pub use super::sift::Spot;
use super::sift::sift;
use crate::agents::Agent;
use crate::agents::conversation::What;
use crate::chat::Workspace;
use crate::error::{Error, Result};
use crate::files::json::{Json, Node};

/// How much text a snippet has on each side of the match, and of the match itself.
const CONTEXT_CHARS: usize = 60;
const MAX_MATCH_CHARS: usize = 200;

pub struct Query<'a> {
    pub text: &'a str,
    pub is_regex: bool,
    pub agents: &'a [&'static Agent],
    /// Part of a name or an address.
    pub author: Option<&'a str>,
    pub since: Option<Timestamp>,
}

#[derive(Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub spot: Spot,
    /// What it was found in: a prompt, a reply, a thought, a call, an output or a notice.
    pub kind: &'static str,
    pub snippet: String,
    /// Where the match lies in the snippet.
    #[serde(skip)]
    pub matched: Range<usize>,
    #[serde(skip)]
    call: String,
}

/// The hits of each chat in their order, and the chat with the latest hit first.
pub fn search(workspace: &Workspace<'_>, query: &Query<'_>) -> Result<(Vec<Vec<Hit>>, Vec<Error>)> {
    let pattern = if query.is_regex { query.text.to_owned() } else { regex::escape(query.text) };
    let ignores_case = !has_capitals(query);
    let regex = RegexBuilder::new(&pattern).case_insensitive(ignores_case).multi_line(true).build();
    let regex =
        regex.map_err(|error| Error::new(error).hint("correct the pattern, or leave out `--regex`"))?;
    let author = query.author.map(str::to_lowercase);

    let (chats, mut problems) = super::all(workspace, query.agents)?;
    let (mut found, unread) = sift(
        workspace,
        &chats,
        &Prefilter::new(&pattern, ignores_case).skipping_keys(),
        |record, hits: &mut Vec<Hit>| {
            let writer = &record.source.author;
            if author.as_ref().is_some_and(|part| {
                ![&writer.name, &writer.email].iter().any(|name| name.to_lowercase().contains(part))
            }) {
                return;
            }
            for event in
                record.events.iter().filter(|event| query.since.is_none_or(|since| event.time >= Some(since)))
            {
                let (kind, call, found) = match &event.what {
                    What::Prompt(text) => ("prompt", "", snippet(&regex, text)),
                    What::Reply(text) => ("reply", "", snippet(&regex, text)),
                    What::Thought(text) => ("thought", "", snippet(&regex, text)),
                    What::Notice(text) => ("notice", "", snippet(&regex, text)),
                    What::Outcome(outcome) => ("output", "", snippet(&regex, &outcome.text)),
                    What::Call(call) => ("call", &*call.id, in_arguments(&regex, &call.input)),
                };
                let is_repeat = || !call.is_empty() && hits.iter().rev().take(16).any(|hit| hit.call == call);
                if let Some((snippet, matched)) = found.filter(|_| !is_repeat()) {
                    hits.push(Hit {
                        spot: record.spot(event),
                        kind,
                        snippet,
                        matched,
                        call: call.to_owned(),
                    });
                }
            }
        },
    );
    found.sort_by_cached_key(|hits| std::cmp::Reverse(hits.iter().map(|hit| hit.spot.time).max()));
    problems.extend(unread);
    Ok((found, problems))
}

/// A capital that is part of an escape, as in `\S`, does not count.
fn has_capitals(query: &Query<'_>) -> bool {
    let before = std::iter::once(' ').chain(query.text.chars());
    query.text.chars().zip(before).any(|(c, before)| c.is_uppercase() && !(query.is_regex && before == '\\'))
}

/// Looks in the values of a call's arguments, or in the whole where they are not JSON.
fn in_arguments(regex: &Regex, input: &str) -> Option<(String, Range<usize>)> {
    match Json::parse_str(input) {
        Ok(json) => json
            .root()
            .descendants()
            .filter_map(Node::string)
            .find_map(|text: Cow<'_, str>| snippet(regex, &text)),
        Err(_) => snippet(regex, input),
    }
}

/// The first match with its surroundings, on one line.
fn snippet(regex: &Regex, text: &str) -> Option<(String, Range<usize>)> {
    let found = regex.find(text)?;
    let (before, after) = (&text[..found.start()], &text[found.end()..]);
    let start = before.char_indices().rev().take(CONTEXT_CHARS).last().map_or(before.len(), |(at, _)| at);
    let end = after.char_indices().nth(CONTEXT_CHARS).map_or(after.len(), |(at, _)| at);

    let mut line = String::from(if start > 0 { "…" } else { "" });
    let mut add = |part: &str| {
        for c in part.chars().take(MAX_MATCH_CHARS) {
            match c.is_whitespace() {
                true if line.is_empty() || line.ends_with(' ') => {}
                true => line.push(' '),
                false => line.push(c),
            }
        }
        line.len()
    };
    let matched = add(&before[start..])..add(found.as_str());
    add(&after[..end]);
    line.extend((end < after.len()).then_some('…'));
    Some((line, matched))
}
