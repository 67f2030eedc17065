//! Walks the whole store on all cores, decoding only the records that a prefilter lets through.

use std::sync::Arc;

use foldhash::HashSet;
use jiff::Timestamp;
use serde::Serialize;

use super::StoredChat;
use super::conversation::{self, events_at, numbered};
use super::prefilter::Prefilter;
use crate::agents::Agent;
use crate::agents::conversation::Event;
use crate::chat::Workspace;
use crate::chat::summary::Summary;
use crate::error::Error;
use crate::parallel;
use crate::store::{Kind, Log, MAIN_STREAM, Place, Source};

/// Where in the store something was found.
#[derive(Clone, Serialize)]
pub struct Spot {
    pub id: Arc<str>,
    pub agent: &'static str,
    pub title: Arc<str>,
    pub author: Arc<str>,
    pub turn: usize,
    /// Set if it is not in the latest ending.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<usize>,
    /// Set if it is in a subagent's transcript or a saved file, whose own turns `turn` then counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<Arc<str>>,
    pub time: Option<Timestamp>,
}

impl Spot {
    pub fn is_in_turn_of(&self, other: &Self) -> bool {
        (self.turn, self.ending, &self.stream, &self.id)
            == (other.turn, other.ending, &other.stream, &other.id)
    }
}

/// A record that passed the prefilter.
pub struct Candidate<'a> {
    pub events: Vec<Event>,
    pub source: &'a Source,
    agent: &'a Agent,
    log: &'a Log<'a>,
    /// All but the turn and the time.
    spot: &'a Spot,
    /// The records of its stream, and its index among them.
    records: &'a [(usize, &'a Place)],
    index: usize,
}

impl Candidate<'_> {
    pub fn spot(&self, event: &Event) -> Spot {
        Spot { turn: self.records[self.index].0, time: event.time, ..self.spot.clone() }
    }

    /// The events of the record that began its turn.
    pub fn opening(&self) -> Vec<Event> {
        let prompt = self.records[..=self.index].iter().rev().find(|(_, place)| place.kind() == Kind::Prompt);
        prompt.and_then(|(_, place)| events_at(self.agent, self.log, place).ok()).unwrap_or_default()
    }

    /// The events of the later records of its turn that mention `id`.
    pub fn answers(&self, id: &str) -> impl Iterator<Item = Event> {
        let turn = self.records[self.index].0;
        let finder = memchr::memmem::Finder::new(id).into_owned();
        // An answer follows its call closely, even among parallel ones.
        let later =
            self.records[self.index + 1..].iter().take_while(move |(number, _)| *number == turn).take(64);
        let mentions = later.filter(move |(_, place)| self.log.peek(place, |raw| finder.find(raw).is_some()));
        mentions.flat_map(|(_, place)| events_at(self.agent, self.log, place).unwrap_or_default())
    }
}

/// What `conclude` makes of each chat in which `examine` found anything. That sees each record once, however often it is stored.
pub fn sift<T, R: Send>(
    workspace: &Workspace<'_>,
    chats: &[StoredChat],
    prefilter: &Prefilter,
    examine: impl Fn(&Candidate<'_>, &mut Vec<T>) + Sync,
    conclude: impl Fn(Vec<T>) -> R + Sync,
) -> (Vec<R>, Vec<Error>) {
    let batch = (chats.len() / 64).clamp(parallel::SLOW, parallel::QUICK);
    let sifted = parallel::map(chats, batch, |chat| {
        let folder = workspace.folder(chat.agent);
        let (mut found, mut problems) = (Vec::new(), Vec::new());
        let Some(log) = Log::skim_if(&folder, &chat.files, |raw| prefilter.may_match(raw)) else {
            return (None, problems);
        };
        let endings = match &log.branches(MAIN_STREAM)[..] {
            [only] => vec![(Summary::undated(chat.agent, &log, only), only.clone())],
            _ => conversation::endings(chat.agent, &log),
        };
        let title = Arc::<str>::from(endings.first().map_or("", |(summary, _)| summary.title()));
        let main = endings
            .into_iter()
            .zip(1..)
            .map(|((_, branch), ending)| (None, Some(ending).filter(|&ending| ending > 1), branch));
        let side = log.streams.keys().filter(|name| *name != MAIN_STREAM);
        let side = side.flat_map(|name| {
            log.branches(name).into_iter().map(|branch| (Some(name.as_str().into()), None, branch))
        });

        let mut seen = HashSet::default();
        for (stream, ending, branch) in main.chain(side) {
            let mut spot = Spot {
                id: chat.id.as_str().into(),
                agent: chat.agent.name,
                title: title.clone(),
                author: Arc::default(),
                turn: 0,
                ending,
                stream,
                time: None,
            };
            let records: Vec<_> = numbered(&branch).collect();
            for (index, &(_, place)) in records.iter().enumerate() {
                if log.peek(place, |raw| prefilter.may_match(raw)) && seen.insert(std::ptr::from_ref(place)) {
                    let source = &log.header(place).source;
                    if *spot.author != source.author.name {
                        spot.author = source.author.name.as_str().into();
                    }
                    match events_at(chat.agent, &log, place) {
                        Ok(events) => examine(
                            &Candidate {
                                events,
                                source,
                                agent: chat.agent,
                                log: &log,
                                spot: &spot,
                                records: &records,
                                index,
                            },
                            &mut found,
                        ),
                        Err(problem) => problems.push(problem),
                    }
                }
            }
        }
        problems.extend(log.problems.iter().cloned());
        ((!found.is_empty()).then(|| conclude(found)), problems)
    });
    let (found, problems): (Vec<_>, Vec<_>) = sifted.into_iter().unzip();
    (found.into_iter().flatten().collect(), problems.concat())
}
