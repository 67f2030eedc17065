//! A stored chat in a few words.

use jiff::Timestamp;

use crate::agents::Agent;
use crate::agents::conversation::What;
use crate::files::json::Json;
use crate::store::{Branch, Kind, Log, Place, Tip};
use crate::words::gist;

/// Ends the title of a chat that restore put beside another ending of it. Such a title is never exported.
pub const FORK_MARK: &str = " (other ending)";
const MAX_TITLE_CHARS: usize = 72;

#[derive(Default)]
pub struct Summary {
    /// Every title that it has had, oldest first.
    pub titles: Vec<String>,
    pub first_prompt: String,
    pub turns: usize,
    pub started: Option<Timestamp>,
    pub last_active: Option<Timestamp>,
}

impl Summary {
    /// A record that cannot be read counts as silent here; whoever needs it whole reports it.
    pub fn of(agent: &Agent, log: &Log<'_>, branch: &Branch<'_>) -> Self {
        let time = |(_, place): &(Tip, &Place)| {
            log.view(place, |record| agent.chats.events(record).iter().find_map(|event| event.time)).ok()?
        };
        Self {
            started: branch.records.iter().take(20).find_map(time),
            last_active: branch.records.iter().rev().take(20).find_map(time),
            ..Self::undated(agent, log, branch)
        }
    }

    /// Half the work, for a reader that needs no times.
    pub fn undated(agent: &Agent, log: &Log<'_>, branch: &Branch<'_>) -> Self {
        let prompts =
            || branch.records.iter().map(|(_, place)| *place).filter(|place| place.kind() == Kind::Prompt);
        let titles = branch.places_after(0).filter(|place| place.kind() == Kind::Title);
        Self {
            titles: titles
                .filter_map(|place| log.view(place, |record| record.get("title").parse()).ok()?)
                .collect(),
            first_prompt: prompts()
                .find_map(|place| log.view(place, |record| prompt_line(agent, record)).ok()?)
                .unwrap_or_default(),
            turns: prompts().count(),
            ..Self::default()
        }
    }

    pub fn title(&self) -> &str {
        self.titles.last().unwrap_or(&self.first_prompt)
    }
}

/// The order in which `--ending` counts, for reading and for restoring alike.
pub fn latest_first<'l>(
    agent: &Agent,
    log: &Log<'_>,
    branches: Vec<Branch<'l>>,
) -> Vec<(Summary, Branch<'l>)> {
    let mut endings: Vec<_> =
        branches.into_iter().map(|branch| (Summary::of(agent, log, &branch), branch)).collect();
    endings.sort_by_key(|(summary, _)| std::cmp::Reverse(summary.last_active));
    endings
}

/// The start of a record's prompt, on one line.
pub fn prompt_line(agent: &Agent, record: &Json<'_>) -> Option<String> {
    agent.chats.events(record).into_iter().find_map(|event| match event.what {
        What::Prompt(text) if !text.trim().is_empty() => Some(gist(&text, MAX_TITLE_CHARS)),
        _ => None,
    })
}
