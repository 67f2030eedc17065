//! Gives each ending of one stored chat a native chat: one that has it, one that it extends, or a new one.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::relocate::{self, Relocation};
use super::{Arrived, Change, Order};
use crate::agents::Agent;
use crate::agents::chats::{Activity, Delivery, NativeChat, Restored};
use crate::chat::Workspace;
use crate::chat::catalog::{Catalog, Entry};
use crate::chat::export::Ledger;
use crate::chat::local::Local;
use crate::chat::summary::{self, FORK_MARK, Summary};
use crate::error::{Context, Error, Result};
use crate::files::cache;
use crate::store::{Branch, Folder, Key, Kind, Log, MAIN_STREAM, Source, Tip};

#[derive(Default)]
pub struct Outcome {
    pub arrived: Vec<Arrived>,
    /// The native chats that now hold an ending, and where each ends.
    pub present: Vec<(Restored, Tip)>,
    pub blocked_by: Option<NativeChat>,
    pub has_others: bool,
    /// Faults of the store, which another try would not mend.
    pub problems: Vec<Error>,
    pub failure: Option<Error>,
}

pub struct Restorer<'a> {
    workspace: &'a Workspace<'a>,
    agent: &'static Agent,
    folder: Folder<'a>,
    families: HashMap<&'a str, Vec<&'a Entry>>,
    /// Where each id is in use on this machine, in any project.
    ids: HashMap<&'a str, Vec<&'a Path>>,
    dry_run: bool,
}

/// A native chat with the id, or the origin, of the one being restored.
struct Member {
    chat: NativeChat,
    root: PathBuf,
    local: Local,
    /// False for a file that the agent has left behind for a newer one of the same id.
    is_current: bool,
}

/// A file that exists from before a chat is written until its agent has been told, so that a later run can do that.
pub fn unregistered(workspace: &Workspace<'_>, chat: &NativeChat) -> PathBuf {
    workspace.cache("unregistered").join(format!("{:016x}", Key::of(&[&chat.path.to_string_lossy()]).0))
}

impl<'a> Restorer<'a> {
    pub fn new(
        workspace: &'a Workspace<'a>,
        agent: &'static Agent,
        catalog: &'a Catalog,
        dry_run: bool,
    ) -> Self {
        let mut ids: HashMap<&str, Vec<&Path>> = HashMap::default();
        catalog.all().for_each(|entry| ids.entry(&entry.chat.id).or_default().push(&entry.chat.path));
        Self { workspace, agent, folder: workspace.folder(agent), families: catalog.families(), ids, dry_run }
    }

    pub fn chat(&self, order: &Order) -> Outcome {
        let mut outcome = Outcome::default();
        let mut log = Log::load(&self.folder, &order.files);
        outcome.problems = std::mem::take(&mut log.problems);
        outcome.failure = self.endings(order, &mut log, &mut outcome).err();
        outcome
    }

    fn endings(&self, order: &Order, log: &mut Log<'_>, outcome: &mut Outcome) -> Result<()> {
        let me = self.workspace.me()?;
        let wanted = |source: &Source| !order.only_mine || me.wrote(&source.author);
        let (tips, all_tips) = (log.tips(MAIN_STREAM, wanted), log.tips(MAIN_STREAM, |_| true));
        let mut family = self.family(&order.id)?;
        if log
            .branches(MAIN_STREAM)
            .iter()
            .any(|branch| !family.iter().any(|member| member.local.covers(branch.base)) && !branch.is_whole())
        {
            self.add_history(order, log)?;
        }
        let log = &*log;
        let Some(tree) = log.streams.get(MAIN_STREAM) else { return Ok(()) };
        let endings = summary::latest_first(self.agent, log, tree.branches_to(tips));

        for (summary, branch) in &endings {
            let Some((index, change)) = self.assign(order, log, (summary, branch), &mut family, outcome)?
            else {
                continue;
            };
            let Member { chat, root, local, .. } = &mut family[index];
            let title = match (change, summary.titles.last()) {
                (Some(Change::Forked), _) => Some(format!("{}{FORK_MARK}", summary.title())),
                // A title that the store has never had is the person's latest.
                (_, newest) => newest
                    .filter(|&newest| {
                        local.title.as_ref().is_none_or(|own| own != newest && summary.titles.contains(own))
                    })
                    .cloned(),
            };
            let mark = unregistered(self.workspace, chat);
            let written = change.is_some() || (local.tip == branch.tip() && mark.exists());
            if let Some(change) = change {
                if !self.dry_run {
                    cache::open(&mark)?;
                }
                self.deliver(log, branch, (chat, root, MAIN_STREAM), local, title.as_deref())?;
                let shown = title.clone().unwrap_or_else(|| summary.title().to_owned());
                outcome.arrived.push(Arrived {
                    id: chat.id.clone(),
                    agent: self.agent.name,
                    stored_id: order.id.clone(),
                    title: shown,
                    change,
                });
            }
            self.side_streams(log, wanted, (chat, root), outcome);
            let (now, first_prompt) = (self.workspace.machine.now, summary.first_prompt.clone());
            // A clock that is ahead must not make a chat the latest for good.
            let last_active = summary.last_active.unwrap_or(now).min(now);
            let started = summary.started.unwrap_or(last_active);
            let restored =
                Restored { chat: chat.clone(), written, title, first_prompt, started, last_active };
            outcome.present.push((restored, local.tip));
        }
        let is_here = |tip: &Tip| {
            family.iter().any(|member| member.local.covers(*tip))
                || endings.iter().any(|(_, branch)| branch.passes(*tip))
        };
        outcome.has_others = order.only_mine && !all_tips.iter().all(is_here);
        Ok(())
    }

    fn family(&self, id: &str) -> Result<Vec<Member>> {
        let mut family: Vec<Member> = Vec::new();
        for Entry { chat, root, .. } in self.families.get(id).into_iter().flatten() {
            family.push(Member {
                chat: chat.clone(),
                root: root
                    .as_deref()
                    .filter(|root| root.is_dir())
                    .unwrap_or(self.workspace.root())
                    .to_owned(),
                local: Local::read(self.workspace, self.agent, chat, MAIN_STREAM)?,
                is_current: !family.iter().any(|newer| newer.chat.id == chat.id),
            });
        }
        Ok(family)
    }

    /// A revert or a cherry-pick leaves later turns without the earlier ones, which the branch once had.
    fn add_history(&self, order: &Order, log: &mut Log<'_>) -> Result<()> {
        let commit = self.workspace.repo.with(|repo| match self.workspace.consent() {
            Ok(consent) if order.files.iter().any(|file| file.blob.is_some()) => {
                Ok(repo.followed(&consent.remote)?.map(|followed| followed.commit))
            }
            _ => repo.resolve("HEAD"),
        })?;
        let mut past =
            commit.map(|commit| self.folder.past_files(commit, &order.id)).transpose()?.unwrap_or_default();
        past.retain(|old| order.files.iter().all(|file| file.name != old.name));
        log.add(&past);
        Ok(())
    }

    /// Picks the member of the family that is to hold an ending, and says how it changes.
    fn assign(
        &self,
        order: &Order,
        log: &Log<'_>,
        (summary, branch): (&Summary, &Branch<'_>),
        family: &mut Vec<Member>,
        outcome: &mut Outcome,
    ) -> Result<Option<(usize, Option<Change>)>> {
        if let Some(index) = family.iter().position(|member| member.local.covers(branch.tip())) {
            return Ok(family[index].is_current.then_some((index, None)));
        }
        let behind = family
            .iter()
            .enumerate()
            .filter(|(_, member)| member.is_current && branch.passes(member.local.tip));
        if let Some((index, member)) = behind.max_by_key(|(_, member)| member.local.tip.len) {
            if self.agent.chats.activity(self.workspace.machine, &member.chat) != Activity::Closed {
                outcome.blocked_by = Some(member.chat.clone());
                return Ok(None);
            }
            return Ok(Some((index, Some(Change::Extended))));
        }
        let first = branch.records[0].1;
        if !branch.is_whole() {
            let error = Error::new(
                "the turns before this segment are neither in the store nor in the branch's history",
            );
            let next_step =
                "run `ridealong chat export` where the chat was held and push, or fetch the whole history";
            outcome.problems.push(error.at(log.file_of(first)).hint(next_step));
            return Ok(None);
        }

        let root = self.workspace.root();
        let cwd = relocate::working_folder(&log.header(first).source, root);
        let started = summary.started.unwrap_or(self.workspace.machine.now);
        let mut id = order.id.clone();
        loop {
            let path =
                self.agent.chats.place(self.workspace.machine, &id, &cwd, started).at(log.file_of(first))?;
            let elsewhere = self.ids.get(id.as_str()).into_iter().flatten();
            let is_taken = family.iter().any(|member| member.chat.id == id)
                || elsewhere
                    .into_iter()
                    .any(|other| !self.agent.chats.keeps_folders_apart() || *other == path);
            if !is_taken {
                let change = if family.is_empty() { Change::Created } else { Change::Forked };
                let origin = (id != order.id).then(|| order.id.clone());
                let chat = NativeChat { id, path, cwd, origin, copied_from: None };
                family.push(Member {
                    chat,
                    root: root.to_owned(),
                    local: Local::default(),
                    is_current: true,
                });
                return Ok(Some((family.len() - 1, Some(change))));
            }
            id = self
                .agent
                .chats
                .id_from(xxhash_rust::xxh3::xxh3_128_with_seed(id.as_bytes(), branch.tip().digest.0));
        }
    }

    /// One that cannot be restored does not hold up the chat.
    fn side_streams(
        &self,
        log: &Log<'_>,
        wanted: impl Fn(&Source) -> bool,
        (chat, root): (&NativeChat, &Path),
        outcome: &mut Outcome,
    ) {
        for (stream, tree) in log.streams.iter().filter(|(stream, _)| *stream != MAIN_STREAM) {
            let branches = tree.branches_to(log.tips(stream, &wanted));
            let Some(longest) = branches.first() else { continue };
            let restored = Local::read(self.workspace, self.agent, chat, stream).and_then(|mut local| {
                match branches.iter().find(|branch| branch.passes(local.tip) && branch.tip() != local.tip) {
                    Some(_)
                        if self.agent.chats.activity(self.workspace.machine, chat) != Activity::Closed =>
                    {
                        outcome.blocked_by = Some(chat.clone());
                        Ok(())
                    }
                    Some(branch) => self.deliver(log, branch, (chat, root, stream), &mut local, None),
                    None => Ok(()),
                }
            });
            outcome.problems.extend(
                restored
                    .at(log.file_of(longest.records[0].1))
                    .hint("remove the file, or upgrade ridealong")
                    .err(),
            );
        }
    }

    /// Adds the part of `branch` that follows `local`.
    fn deliver(
        &self,
        log: &Log<'_>,
        branch: &Branch<'_>,
        (chat, root, stream): (&NativeChat, &Path, &str),
        local: &mut Local,
        title: Option<&str>,
    ) -> Result<()> {
        if !self.dry_run && !branch.records.is_empty() {
            Ledger::discard(self.workspace, chat)?;
            let mut relocation = Relocation::new(root, self.agent.chats.own_path(chat));
            let new = branch
                .places_after(local.tip.len)
                .filter(|place| place.kind() != Kind::Title && !local.last_asides.contains(&place.key()));
            let mut records = new.map(|place| {
                relocation.apply(&log.header(place).source, log.record(place)?).at(log.file_of(place))
            });
            let machine = self.workspace.machine;
            self.agent.chats.write(Delivery { machine, chat, stream, records: &mut records, title })?;
        }
        local.extend(branch);
        Ok(())
    }
}
