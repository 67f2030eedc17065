//! Searches what was said and done, not the JSON that holds it.

use jiff::Timestamp;
use serde::Serialize;

use super::matcher::Matcher;
pub use super::matcher::Snippet;
pub use super::sift::Spot;
use super::sift::sift;
use crate::agents::Agent;
use crate::agents::conversation::{Action, Call, What};
use crate::chat::Workspace;
use crate::error::{Error, Result};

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
    #[serde(flatten)]
    pub snippet: Snippet,
    #[serde(skip)]
    call: String,
}

/// What `present` makes of each chat's hits, the chat with the latest hit first. It runs on all cores.
pub fn search<R: Send>(
    workspace: &Workspace<'_>,
    query: &Query<'_>,
    present: impl Fn(Vec<Hit>) -> R + Sync,
) -> Result<(Vec<R>, Vec<Error>)> {
    let pattern = if query.is_regex { query.text.to_owned() } else { regex::escape(query.text) };
    let matcher = Matcher::new(&pattern, !has_capitals(query))?;
    let author = query.author.map(str::to_lowercase);

    let (chats, mut problems) = super::all(workspace, query.agents)?;
    let (mut found, unread) = sift(
        workspace,
        &chats,
        &matcher.prefilter,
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
                    What::Prompt(text) => ("prompt", "", matcher.in_text(text)),
                    What::Reply(text) => ("reply", "", matcher.in_text(text)),
                    What::Thought(text) => ("thought", "", matcher.in_text(text)),
                    What::Notice(text) => ("notice", "", matcher.in_text(text)),
                    What::Outcome(outcome) => ("output", "", matcher.in_lazy(&outcome.text)),
                    What::Call(call) => ("call", &*call.id, in_call(&matcher, call)),
                };
                let is_repeat = || !call.is_empty() && hits.iter().rev().take(16).any(|hit| hit.call == call);
                if let Some(snippet) = found.filter(|_| !is_repeat()) {
                    hits.push(Hit { spot: record.spot(event), kind, snippet, call: call.to_owned() });
                }
            }
        },
        |hits| (hits.iter().map(|hit| hit.spot.time).max(), present(hits)),
    );
    found.sort_by_key(|(latest, _)| std::cmp::Reverse(*latest));
    problems.extend(unread);
    Ok((found.into_iter().map(|(_, presented)| presented).collect(), problems))
}

/// The names of an agent's own tools, such as `Read`, are common words, and would be found in every turn.
fn in_call(matcher: &Matcher, call: &Call) -> Option<Snippet> {
    let in_name = || matches!(call.action, Action::Mcp { .. }).then(|| matcher.in_text(&call.tool)).flatten();
    matcher.in_arguments(&call.input).or_else(in_name)
}

/// A capital that is part of an escape, as in `\S`, does not count.
fn has_capitals(query: &Query<'_>) -> bool {
    let before = std::iter::once(' ').chain(query.text.chars());
    query.text.chars().zip(before).any(|(c, before)| c.is_uppercase() && !(query.is_regex && before == '\\'))
}
