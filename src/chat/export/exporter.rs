//! Exports one chat: from its ledger while that holds, and otherwise against the store.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use jiff::{SignedDuration, Timestamp};

use super::stream::StreamExport;
use super::{Exported, Ledger, Scope};
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::chat::catalog::Entry;
use crate::chat::local::Local;
use crate::chat::screen::Screen;
use crate::chat::{Workspace, env_files, turn};
use crate::error::{Error, Result};
use crate::store::{self, Folder, Listing, Log, MAIN_STREAM, Stored, Tip};

/// File times come from a coarser clock than ours.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_millis(20);

#[derive(Default)]
pub struct Outcome {
    pub exported: Exported,
    pub problems: Vec<Error>,
    /// Where the chat ends, unless a running turn was held back.
    pub settled_at: Option<Tip>,
}

/// Exports one agent's chats. What only some runs need is made on first use.
pub struct Exporter<'a> {
    pub workspace: &'a Workspace<'a>,
    pub agent: &'static Agent,
    pub folder: Folder<'a>,
    screen: &'a OnceLock<Result<Screen<'a>>>,
    listing: OnceLock<Result<Listing>>,
    scope: Scope,
    pub dry_run: bool,
}

impl<'a> Exporter<'a> {
    pub fn new(
        workspace: &'a Workspace<'a>,
        agent: &'static Agent,
        screen: &'a OnceLock<Result<Screen<'a>>>,
        scope: Scope,
        dry_run: bool,
    ) -> Self {
        Self {
            workspace,
            agent,
            folder: workspace.folder(agent),
            screen,
            listing: OnceLock::new(),
            scope,
            dry_run,
        }
    }

    pub fn screen(&self) -> Result<&'a Screen<'a>> {
        let folders = if self.scope == Scope::Grown {
            env_files::FOLDERS_IN_A_HOOK
        } else {
            env_files::FOLDERS_IN_A_COMMAND
        };
        self.screen.get_or_init(|| Screen::new(self.workspace, folders)).as_ref().map_err(Clone::clone)
    }

    pub fn family(&self, family: &[&Entry], since: Timestamp) -> Vec<(Entry, Result<Outcome>)> {
        let mut new_files = Vec::new();
        let mut export = |entry: &Entry| {
            let ledger = Ledger::load(self.workspace, &entry.chat);
            let needs_a_new_turn = ledger.is_none()
                && match self.scope {
                    Scope::Everything => false,
                    Scope::SinceInstall => {
                        !self.listing()?.logs.contains_key(entry.chat.stored_id())
                            && !self.is_newer(entry, since)?
                    }
                    Scope::Grown => entry.settled.is_some() || !self.is_newer(entry, since)?,
                };
            if needs_a_new_turn {
                let tip = Local::read(self.workspace, self.agent, &entry.chat, MAIN_STREAM)?.tip;
                if entry.settled.is_none_or(|settled| settled.tip == tip) {
                    return Ok(Outcome { settled_at: Some(tip), ..Outcome::default() });
                }
            }
            self.chat(
                &entry.chat,
                ledger,
                turn::may_be_running(self.workspace, self.agent, &entry.chat),
                &mut new_files,
            )
        };
        family.iter().map(|&entry| (entry.clone(), export(entry))).collect()
    }

    /// Whether a chat began, or had a turn, after `install`. Merely opening one changes its file too.
    fn is_newer(&self, entry: &Entry, since: Timestamp) -> Result<bool> {
        let created = entry.chat.path.metadata().and_then(|file| file.created()).ok();
        // `install` settled the chats that it saw, however recent.
        let since = if entry.settled.is_some() { since } else { since - CLOCK_SLACK };
        if entry.stamp.time() < since {
            return Ok(false);
        }
        let mut last_active = None;
        self.agent.chats.look_back(self.workspace.machine, &entry.chat, &mut |event| {
            last_active = event.time;
            ControlFlow::Break(())
        })?;
        Ok(created.is_some_and(|created| created >= since.into())
            || last_active.is_none_or(|time| time >= since))
    }

    fn listing(&self) -> Result<&Listing> {
        self.listing.get_or_init(|| self.folder.list()).as_ref().map_err(Clone::clone)
    }

    /// `new_files` are those that this run has written for another ending of the chat.
    pub fn chat(
        &self,
        chat: &NativeChat,
        ledger: Option<Ledger>,
        whole_turns: bool,
        new_files: &mut Vec<String>,
    ) -> Result<Outcome> {
        let exported =
            Exported { id: chat.stored_id().to_owned(), agent: self.agent.name, ..Exported::default() };
        let mut outcome = Outcome { exported, ..Outcome::default() };
        let mut ledger = ledger.unwrap_or_default();
        if !ledger.is_intact(&self.folder, self.scope != Scope::Grown) || !new_files.is_empty() {
            // After a switch, a revert or `git clean`, the earlier ranges go out again with the next turn.
            if let (Scope::Grown, Some(main)) = (self.scope, ledger.streams.get(MAIN_STREAM))
                && !Local::has_grown(self.workspace, self.agent, chat, main.tip, main.bookmark.as_ref())?
            {
                return Ok(Outcome { settled_at: Some(main.tip), ..outcome });
            }
            ledger = Ledger::default();
        }

        let mut log = None;
        let mut done = BTreeSet::new();
        let mut streams = self.agent.chats.side_streams(chat)?;
        streams.extend(ledger.streams.keys().cloned().chain([MAIN_STREAM.to_owned()]));
        while let Some(stream) = streams.pop() {
            if !done.insert(stream.clone()) {
                continue;
            }
            let is_main = stream == MAIN_STREAM;
            let export =
                StreamExport { exporter: self, chat, stream: &stream, whole_turns: whole_turns && is_main };
            let mut links =
                match ledger.streams.get(&stream).is_some_and(|progress| progress.bookmark.is_some()) {
                    true => export.run(None, &mut ledger, &mut outcome)?,
                    false => None,
                };
            if links.is_none() {
                let log = match &mut log {
                    Some(log) => log,
                    unread => unread.insert(self.load(chat.stored_id(), new_files, &mut ledger)?),
                };
                links = export.run(Some(log), &mut ledger, &mut outcome)?;
            }
            if ledger.streams.get(MAIN_STREAM).is_none_or(|main| main.tip.len == 0) {
                break;
            }
            streams.extend(links.into_iter().flatten());
        }
        outcome.problems.extend(log.into_iter().flat_map(|log| log.problems));
        outcome.settled_at = ledger.streams.get(MAIN_STREAM).map(|main| main.tip).filter(|_| !whole_turns);
        if !self.dry_run {
            new_files.extend(ledger.new_files.iter().cloned());
            ledger.save(self.workspace, chat)?;
        }
        Ok(outcome)
    }

    /// Reads what the work tree holds of a chat, which the ledger then relies on.
    fn load(&self, id: &str, new_files: &[String], ledger: &mut Ledger) -> Result<Log<'_>> {
        let mut files = self.listing()?.logs.get(id).cloned().unwrap_or_default();
        files.extend(new_files.iter().map(|name| Stored { name: name.clone(), blob: None }));
        let log = Log::load(&self.folder, &files);
        for part in log.stray_parts().filter(|_| !self.dry_run) {
            store::withdraw(&self.folder, part)?;
        }
        ledger.rely_on(&self.folder, &files);
        Ok(log)
    }
}
