//! One ending of a chat, as turns.

use jiff::Timestamp;
use serde::Serialize;

use super::StoredChat;
use crate::agents::Agent;
use crate::agents::conversation::{Action, Call, Event, What};
use crate::chat::Workspace;
use crate::chat::summary::{self, Summary};
use crate::error::{Error, Result};
use crate::git::Person;
use crate::store::{Branch, Kind, Log, MAIN_STREAM, Place, TAG_KEY};

#[derive(Serialize)]
pub struct Conversation {
    pub id: String,
    #[serde(serialize_with = "name_of")]
    pub agent: &'static Agent,
    pub title: String,
    pub author: Person,
    pub branch: Option<String>,
    /// The work tree in which its last turn was taken.
    pub root: String,
    pub started: Option<Timestamp>,
    pub last_active: Option<Timestamp>,
    /// Which of how many endings this is, the latest first.
    pub ending: usize,
    pub endings: usize,
    /// Also those that `turns` leaves out.
    pub total_turns: usize,
    pub turns: Vec<Turn>,
    pub side_streams: Vec<SideStream>,
    /// The records of the main stream, if they were asked for.
    #[serde(skip)]
    pub records: Vec<String>,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

fn name_of<S: serde::Serializer>(agent: &&Agent, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(agent.name)
}

/// A subagent's transcript, or a file that the agent saved beside the chat.
#[derive(Serialize)]
pub struct SideStream {
    pub name: String,
    pub turns: Vec<Turn>,
}

#[derive(Default, Serialize)]
pub struct Turn {
    /// From 1. What comes before the first prompt is turn 0.
    pub number: usize,
    pub time: Option<Timestamp>,
    pub prompt: String,
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Step {
    Reply {
        text: String,
    },
    Thought {
        text: String,
    },
    Notice {
        text: String,
    },
    Call {
        #[serde(flatten)]
        call: Call,
        output: String,
        failed: bool,
    },
}

/// Which part of a chat to read.
#[derive(Clone, Copy, Default)]
pub struct Part {
    /// From 1, the latest first. The default is the latest.
    pub ending: Option<usize>,
    pub last_turns: Option<usize>,
    pub side_streams: bool,
    pub records: bool,
}

impl Conversation {
    pub fn read(workspace: &Workspace<'_>, chat: &StoredChat, part: Part) -> Result<Self> {
        let folder = workspace.folder(chat.agent);
        Self::of(chat, &Log::skim(&folder, &chat.files), part, &|_| true)
    }

    /// Takes only the records that `wanted` accepts.
    pub(super) fn of(
        chat: &StoredChat,
        log: &Log<'_>,
        part: Part,
        wanted: &dyn Fn(&Place) -> bool,
    ) -> Result<Self> {
        let endings = endings(chat.agent, log);
        let ending = part.ending.or(chat.ending).unwrap_or(1);
        let Some((summary, branch)) = ending.checked_sub(1).and_then(|index| endings.get(index)) else {
            let none = || {
                log.problems
                    .first()
                    .cloned()
                    .unwrap_or_else(|| Error::new(format!("chat {} has no turns", chat.id)))
            };
            let too_few = || {
                Error::new(format!("chat {} has no ending {ending}", chat.id))
                    .hint(format!("choose from 1 to {}", endings.len()))
            };
            return Err(if endings.is_empty() { none() } else { too_few() });
        };
        let mut reader =
            Reader { agent: chat.agent, log, wanted, records: Vec::new(), problems: log.problems.clone() };
        if !branch.is_whole() {
            let missing =
                Error::new("earlier turns are not in the work tree").at(log.file_of(branch.records[0].1));
            reader.problems.push(missing.hint("run `ridealong chat restore`, then `ridealong chat export`"));
        }
        let first = part.last_turns.map_or(0, |count| (summary.turns + 1).saturating_sub(count));
        let turns = reader.turns(branch, first, part.records);
        let side = log.streams.keys().filter(|name| part.side_streams && *name != MAIN_STREAM);
        let side = side.filter_map(|name| {
            Some(SideStream {
                name: name.clone(),
                turns: reader.turns(log.branches(name).first()?, 0, false),
            })
        });
        let side_streams = side.filter(|stream| !stream.turns.is_empty()).collect();

        let source =
            branch.records.last().map(|(_, last)| log.header(last).source.clone()).unwrap_or_default();
        Ok(Self {
            id: chat.id.clone(),
            agent: chat.agent,
            title: summary.title().to_owned(),
            author: source.author,
            branch: source.branch,
            root: source.root,
            started: summary.started,
            last_active: summary.last_active,
            ending,
            endings: endings.len(),
            total_turns: summary.turns,
            turns,
            side_streams,
            records: reader.records,
            problems: reader.problems,
        })
    }
}

/// The latest first.
pub(super) fn endings<'l>(agent: &Agent, log: &'l Log<'_>) -> Vec<(Summary, Branch<'l>)> {
    summary::latest_first(agent, log, log.branches(MAIN_STREAM))
}

/// Each record of a branch, with the number of its turn.
pub(super) fn numbered<'l>(branch: &Branch<'l>) -> impl Iterator<Item = (usize, &'l Place)> {
    branch.places_after(0).filter(|place| place.kind() != Kind::Title).scan(0, |turn, place| {
        *turn += usize::from(place.kind() == Kind::Prompt);
        Some((*turn, place))
    })
}

struct Reader<'a> {
    agent: &'a Agent,
    log: &'a Log<'a>,
    wanted: &'a dyn Fn(&Place) -> bool,
    records: Vec<String>,
    problems: Vec<Error>,
}

impl Reader<'_> {
    fn turns(&mut self, branch: &Branch<'_>, first: usize, keeps_records: bool) -> Vec<Turn> {
        let mut turns: Vec<Turn> = Vec::new();
        for (number, place) in
            numbered(branch).filter(|(number, place)| *number >= first && (self.wanted)(place))
        {
            match events_at(self.agent, self.log, place) {
                Ok(events) => {
                    if keeps_records && let Ok(record) = self.log.record(place) {
                        self.records.push(record.json);
                    }
                    for event in events {
                        if turns.last().is_none_or(|turn| turn.number != number) {
                            turns.push(Turn { number, time: event.time, ..Turn::default() });
                        }
                        if let Some(turn) = turns.last_mut() {
                            turn.add(event.what);
                        }
                    }
                }
                Err(problem) => self.problems.push(problem),
            }
        }
        turns
    }
}

/// What a record says. A saved file, which is stored as its `text` alone, says that.
pub(super) fn events_at(agent: &Agent, log: &Log<'_>, place: &Place) -> Result<Vec<Event>> {
    log.view(place, |record| {
        let is_text = record.root().children().all(|member| matches!(&*member.key(), "text" | TAG_KEY));
        match is_text.then(|| record.get("text").string()).flatten() {
            Some(text) => Event::all_at(None, vec![What::Notice(text.into_owned())]),
            None => agent.chats.events(record),
        }
    })
}

impl Turn {
    fn add(&mut self, what: What) {
        match what {
            What::Prompt(text) if self.prompt.is_empty() && self.steps.is_empty() => self.prompt = text,
            What::Prompt(text) | What::Notice(text) => self.steps.push(Step::Notice { text }),
            What::Reply(text) => self.steps.push(Step::Reply { text }),
            What::Thought(text) => self.steps.push(Step::Thought { text }),
            What::Call(again) => match self.call_with(&again.id) {
                Some((call, ..)) if again.action != Action::Other => call.action = again.action,
                Some(_) => {}
                None => self.steps.push(Step::Call { call: again, output: String::new(), failed: false }),
            },
            What::Outcome(outcome) => match self.call_with(&outcome.call) {
                Some((_, output, failed)) => {
                    *failed |= outcome.failed;
                    output.push_str(&outcome.text);
                }
                None => self.steps.push(Step::Notice { text: outcome.text.into() }),
            },
        }
        self.steps.pop_if(|step| matches!(step, Step::Reply { text } | Step::Thought { text } | Step::Notice { text } if text.trim().is_empty()));
    }

    fn call_with(&mut self, id: &str) -> Option<(&mut Call, &mut String, &mut bool)> {
        self.steps.iter_mut().rev().find_map(|step| match step {
            Step::Call { call, output, failed } if !id.is_empty() && call.id == id => {
                Some((call, output, failed))
            }
            _ => None,
        })
    }
}
