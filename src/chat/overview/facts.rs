//! What reading a chat, in the store and on this machine, shows.

use std::borrow::Cow;
use std::ops::ControlFlow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agents::Agent;
use crate::chat::Workspace;
use crate::chat::catalog::Entry;
use crate::chat::local::Local;
use crate::chat::summary::{self, Summary};
use crate::error::Error;
use crate::files::json::Json;
use crate::git::Person;
use crate::store::{Log, MAIN_STREAM, Stored};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub title: String,
    /// Who wrote its latest turn.
    pub author: Person,
    pub last_active: Option<Timestamp>,
    pub turns: usize,
    /// More than one if it was continued twice.
    pub endings: usize,
    /// This machine has turns that the work tree lacks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_export: bool,
    /// The work tree has turns that this machine lacks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_restore: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) problems: Vec<Error>,
}

impl Facts {
    /// The title, for a list.
    pub fn label(&self) -> Cow<'_, str> {
        let title = &self.title;
        if self.endings > 1 { format!("{title} ({} endings)", self.endings).into() } else { title.into() }
    }

    pub(super) fn read(
        workspace: &Workspace<'_>,
        agent: &Agent,
        files: &[Stored],
        natives: &[&Entry],
    ) -> Self {
        let folder = workspace.folder(agent);
        let log = Log::load(&folder, files);
        let branches = log.branches(MAIN_STREAM);
        let mut facts = Self { problems: log.problems.clone(), ..Self::default() };
        let mut locals = Vec::new();
        for native in natives {
            match Local::read(workspace, agent, &native.chat, MAIN_STREAM) {
                Ok(local) => locals.push((local, native)),
                Err(problem) => facts.problems.push(problem),
            }
        }
        let is_stored =
            |local: &Local| branches.iter().any(|branch| branch.is_whole() && branch.passes(local.tip));
        facts.lacks_export = locals.iter().any(|(local, _)| local.tip.len > 0 && !is_stored(local));
        facts.lacks_restore =
            branches.iter().any(|branch| !locals.iter().any(|(local, _)| local.covers(branch.tip())));
        facts.endings =
            branches.iter().filter(|branch| branch.is_whole()).count().max(usize::from(!branches.is_empty()));

        let summaries = branches.iter().map(|branch| (Summary::of(agent, &log, branch), branch));
        if let Some((summary, branch)) = summaries.max_by_key(|(summary, _)| summary.last_active) {
            (facts.title, facts.turns, facts.last_active) =
                (summary.title().to_owned(), summary.turns, summary.last_active);
            facts.author = branch
                .records
                .last()
                .map(|(_, last)| log.header(last).source.author.clone())
                .unwrap_or_default();
        } else if let Some((local, native)) = locals.into_iter().next() {
            let first_prompt =
                || summary::prompt_line(agent, &Json::parse_str(local.first_prompt.as_deref()?).ok()?);
            (facts.title, facts.turns) =
                (local.title.clone().or_else(first_prompt).unwrap_or_default(), local.turns);
            facts.author = workspace.me().map(|me| me.person.clone()).unwrap_or_default();
            let looked = agent.chats.look_back(workspace.machine, &native.chat, &mut |event| {
                facts.last_active = event.time.or(Some(native.stamp.time()));
                ControlFlow::Break(())
            });
            facts.problems.extend(looked.err());
        }
        facts
    }
}
