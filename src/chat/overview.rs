//! Where every chat stands, for `chat list` and `status`. A chat is read only when one of its files has changed.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::ops::ControlFlow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::catalog::{Catalog, Entry};
use super::local::Local;
use super::summary::{self, Summary};
use super::{Progress, Workspace, each_chat, forget, restore};
use crate::agents::{self, Agent};
use crate::error::{Error, Result};
use crate::files::{Stamp, cache};
use crate::git::Person;
use crate::parallel;
use crate::store::{Folder, Key, Log, MAIN_STREAM, Stored};

#[derive(Default)]
pub struct Overview {
    /// Newest first.
    pub chats: Vec<Chat>,
    /// Chats that have a tombstone, and files that were written before it arrived.
    pub forgotten: Vec<(&'static Agent, String)>,
    /// How many stored files were added or removed since the last commit.
    pub uncommitted_files: usize,
    pub problems: Vec<Error>,
}

pub struct Chat {
    pub id: String,
    pub agent: &'static Agent,
    pub facts: Facts,
    pub is_stored: bool,
    pub is_committed: bool,
    /// Why a restore of it is waiting.
    pub pending: Option<Error>,
}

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
    pub lacks_export: bool,
    /// The work tree has turns that this machine lacks.
    pub lacks_restore: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Pending,
    NotExported,
    NotRestored,
    NotCommitted,
    Synced,
}

impl Chat {
    /// The first thing that keeps it from being in step.
    pub fn state(&self) -> State {
        match self {
            Self { pending: Some(_), .. } => State::Pending,
            Self { facts: Facts { lacks_export: true, .. }, .. } => State::NotExported,
            Self { facts: Facts { lacks_restore: true, .. }, .. } => State::NotRestored,
            Self { is_committed: false, .. } => State::NotCommitted,
            _ => State::Synced,
        }
    }
}

impl Overview {
    pub fn of(workspace: &Workspace<'_>, progress: Progress<'_>) -> Result<Self> {
        let mut overview = Self::default();
        for agent in agents::ALL {
            let added = overview.add(workspace, agent, progress);
            overview.problems.extend(added.err());
        }
        let mut pending = restore::pending(workspace);
        for chat in overview.chats.iter_mut().take(if pending.is_empty() { 0 } else { usize::MAX }) {
            chat.pending = pending.remove(&(chat.agent.name.to_owned(), chat.id.clone()));
        }
        overview.chats.sort_by(|a, b| (b.facts.last_active, &a.id).cmp(&(a.facts.last_active, &b.id)));
        Ok(overview)
    }

    /// The one chat whose id starts with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<(&'static Agent, &str)> {
        let listed = self.chats.iter().map(|chat| (chat.agent, chat.id.as_str(), chat.facts.title.as_str()));
        let all = listed.chain(self.forgotten.iter().map(|(agent, id)| (*agent, id.as_str(), "")));
        let mut matches: Vec<_> =
            all.filter(|(_, id, _)| id.starts_with(prefix) && !prefix.is_empty()).collect();
        if matches.iter().any(|(_, id, _)| *id == prefix) {
            matches.retain(|(_, id, _)| *id == prefix);
        }
        match matches[..] {
            [(agent, id, _)] => Ok((agent, id)),
            [] => Err(Error::new(format!("no chat's id starts with {prefix:?}"))
                .hint("see `ridealong chat list --all`")),
            _ => {
                let lines: String = matches
                    .iter()
                    .take(10)
                    .map(|(agent, id, title)| format!("\n  {id}  {}  {title}", agent.name))
                    .collect();
                Err(Error::new(format!(
                    "{} chats have an id that starts with {prefix:?}:{lines}",
                    matches.len()
                ))
                .hint("give more of the id"))
            }
        }
    }

    fn add(
        &mut self,
        workspace: &Workspace<'_>,
        agent: &'static Agent,
        progress: Progress<'_>,
    ) -> Result<()> {
        let folder = workspace.folder(agent);
        let (listing, committed) =
            (folder.list()?, folder.list_in(workspace.repo.with(|repo| repo.resolve("HEAD"))?)?);
        let is_chosen = workspace.chosen_agents().iter().any(|chosen| chosen.name == agent.name);
        if listing.logs.is_empty() && committed.logs.is_empty() && !is_chosen {
            self.problems.extend(listing.problems);
            return Ok(());
        }
        let lock = workspace.try_lock();
        let catalog = Catalog::load(workspace, agent)?;
        let (forgotten, kept_out) = (forget::forgotten(workspace, None)?, forget::kept_out(workspace)?);

        let names = |files: Option<&Vec<Stored>>| {
            files.into_iter().flatten().map(|file| file.name.clone()).collect::<HashSet<_>>()
        };
        let mut families = catalog.families();
        let mut subjects = Vec::with_capacity(listing.logs.len());
        for (id, files) in &listing.logs {
            let natives = families.remove(id.as_str()).unwrap_or_default();
            let in_head = committed.logs.get(id);
            let is_same =
                in_head.is_some_and(|old| old.len() == 1 && files.len() == 1 && old[0].name == files[0].name);
            let changes =
                if is_same { 0 } else { names(Some(files)).symmetric_difference(&names(in_head)).count() };
            self.uncommitted_files += changes;
            match forgotten.has(agent, id) {
                true => self.forgotten.push((agent, id.clone())),
                false => subjects.push(Subject { id, files, natives, is_committed: changes == 0 }),
            }
        }
        self.uncommitted_files += committed
            .logs
            .iter()
            .filter(|(id, _)| !listing.logs.contains_key(*id))
            .map(|(_, files)| files.len())
            .sum::<usize>();
        let unexported = families.into_iter().filter(|(_, natives)| {
            is_chosen && !natives.iter().all(|native| kept_out.has_chat(agent, &native.chat))
        });
        subjects.extend(unexported.map(|(id, natives)| Subject {
            id,
            files: &[],
            natives,
            is_committed: true,
        }));

        let path = workspace.cache(&format!(
            "facts.{}.{:x}",
            agent.name,
            Key::of(&[&workspace.root().to_string_lossy()]).0
        ));
        let mut known: HashMap<u64, Facts> =
            cache::load::<Vec<_>>(&path).unwrap_or_default().into_iter().collect();
        let prints = parallel::map(&subjects, parallel::QUICK, |subject| subject.fingerprint(&folder));
        let stale: Vec<_> =
            subjects.iter().zip(&prints).filter(|(_, print)| !known.contains_key(print)).collect();
        known.extend(each_chat(&stale, progress, |(subject, print)| {
            (**print, subject.facts(workspace, agent, &folder))
        }));
        if lock.is_some() {
            // Without the cache this is only slower, so a read-only repository is no error.
            let current = || prints.iter().map(|print| (print, &known[print])).collect::<Vec<_>>();
            let _ = catalog
                .save()
                .and_then(|()| if stale.is_empty() { Ok(()) } else { cache::save(&path, &current()) });
        }

        for (subject, print) in subjects.iter().zip(prints) {
            let mut facts = known.remove(&print).unwrap_or_default();
            facts.lacks_export &=
                is_chosen && !subject.natives.iter().all(|native| kept_out.has_chat(agent, &native.chat));
            self.problems.append(&mut facts.problems);
            let (is_stored, is_committed) = (!subject.files.is_empty(), subject.is_committed);
            if facts.endings > 0 || facts.lacks_export {
                self.chats.push(Chat {
                    id: subject.id.to_owned(),
                    agent,
                    facts,
                    is_stored,
                    is_committed,
                    pending: None,
                });
            }
        }
        self.problems.extend(listing.problems.iter().chain(&catalog.problems).cloned());
        Ok(())
    }
}

/// One chat's files, in the store and on this machine.
struct Subject<'a> {
    id: &'a str,
    files: &'a [Stored],
    natives: Vec<&'a Entry>,
    is_committed: bool,
}

impl Subject<'_> {
    fn fingerprint(&self, folder: &Folder<'_>) -> u64 {
        let hasher = xxhash_rust::xxh3::Xxh3DefaultBuilder::new();
        let stored =
            self.files.iter().map(|file| hasher.hash_one((&file.name, Stamp::of(&folder.path(&file.name)))));
        let native =
            self.natives.iter().map(|native| hasher.hash_one((native.chat.path.as_os_str(), native.stamp)));
        stored.chain(native).fold(0, u64::wrapping_add)
    }

    fn facts(&self, workspace: &Workspace<'_>, agent: &Agent, folder: &Folder<'_>) -> Facts {
        let log = Log::load(folder, self.files);
        let branches = log.branches(MAIN_STREAM);
        let mut facts = Facts { problems: log.problems.clone(), ..Facts::default() };
        let mut locals = Vec::new();
        for native in &self.natives {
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
            let first_prompt = || summary::prompt_line(agent, local.first_prompt.as_deref()?);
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
