//! Reading a native stream only to compare it with the store.

use std::collections::HashSet;

use super::Workspace;
use crate::agents::Agent;
use crate::agents::chats::{Bookmark, NativeChat, Reading, Sink};
use crate::error::Result;
use crate::store::{Branch, Digest, Key, Kind, MAIN_STREAM, Tip};

/// The keys of a stream on this machine.
#[derive(Default)]
pub struct Local {
    digests: Vec<Digest>,
    pub tip: Tip,
    /// The asides after its last record.
    pub last_asides: HashSet<Key>,
    pub title: Option<String>,
    pub turns: usize,
    pub first_prompt: Option<String>,
}

impl Local {
    pub fn read(workspace: &Workspace<'_>, agent: &Agent, chat: &NativeChat, stream: &str) -> Result<Self> {
        let mut local = Self::default();
        let reading =
            Reading { machine: workspace.machine, chat, stream, bookmark: None, whole_turns: false };
        agent.chats.read(&reading, &mut local)?;
        Ok(local)
    }

    /// Whether a chat has gone on from `tip`, which is where `bookmark` is.
    pub fn has_grown(
        workspace: &Workspace<'_>,
        agent: &Agent,
        chat: &NativeChat,
        tip: Tip,
        bookmark: Option<&Bookmark>,
    ) -> Result<bool> {
        let mut news = Self::default();
        let reading =
            Reading { machine: workspace.machine, chat, stream: MAIN_STREAM, bookmark, whole_turns: false };
        if bookmark.is_some() && agent.chats.read(&reading, &mut news)?.is_some() {
            return Ok(news.tip.len > 0);
        }
        Ok(Self::read(workspace, agent, chat, MAIN_STREAM)?.tip != tip)
    }

    /// Whether it has every record up to `tip`.
    pub fn covers(&self, tip: Tip) -> bool {
        tip.len.checked_sub(1).is_none_or(|index| self.digests.get(index) == Some(&tip.digest))
    }

    /// Follows the native stream as it gains the rest of `branch`.
    pub fn extend(&mut self, branch: &Branch<'_>) {
        let known = self.tip.len;
        self.digests
            .extend(branch.records.iter().filter(|(tip, _)| tip.len > known).map(|(tip, _)| tip.digest));
        self.tip = branch.tip();
    }
}

impl Sink for Local {
    fn record(&mut self, kind: Kind, key: Option<Key>, json: &str) -> Result<()> {
        match key {
            Some(key) if kind.in_sequence() => {
                self.tip = self.tip.then(key);
                self.digests.push(self.tip.digest);
                self.last_asides.clear();
            }
            _ => self.last_asides.extend(key),
        }
        if kind == Kind::Prompt {
            self.turns += 1;
            self.first_prompt.get_or_insert_with(|| json.to_owned());
        }
        Ok(())
    }

    fn title(&mut self, title: &str) {
        self.title = Some(title.to_owned());
    }
}
