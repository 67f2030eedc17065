//! What the next commit of the store would publish.

use std::collections::BTreeMap;

use super::StoredChat;
use super::conversation::{Conversation, Part};
use crate::chat::Workspace;
use crate::error::{Error, Result};
use crate::store::{Log, MAIN_STREAM, Place, Stored};

#[derive(Default)]
pub struct Pending {
    /// One for each ending that gains anything, with only what it gains.
    pub conversations: Vec<Conversation>,
    /// How often each rule has applied in that.
    pub redactions: BTreeMap<String, usize>,
    pub problems: Vec<Error>,
}

pub fn of(workspace: &Workspace<'_>, chats: &[StoredChat], records: bool) -> Result<Pending> {
    let head = workspace.repo.with(|repo| repo.resolve("HEAD"))?;
    let mut pending = Pending::default();
    for chats in chats.chunk_by(|a, b| a.agent.name == b.agent.name) {
        let folder = workspace.folder(chats[0].agent);
        let committed = folder.names_in(head)?;
        for chat in chats.iter().filter(|chat| chat.files.iter().any(|file| !committed.contains(&file.name)))
        {
            let (old, new): (Vec<Stored>, Vec<Stored>) =
                chat.files.iter().cloned().partition(|file| committed.contains(&file.name));
            let mut log = Log::load(&folder, &old);
            log.add(&new);
            let new: Vec<String> = new.iter().map(|file| folder.relative(&file.name)).collect();
            pending.add(chat, &log, &|place| new.contains(&log.file_of(place)), records);
        }
    }
    Ok(pending)
}

impl Pending {
    fn add(&mut self, chat: &StoredChat, log: &Log<'_>, is_new: &dyn Fn(&Place) -> bool, records: bool) {
        for ending in 1..=log.branches(MAIN_STREAM).len().max(1) {
            match Conversation::of(
                chat,
                log,
                Part { ending: Some(ending), last_turns: None, side_streams: ending == 1, records },
                is_new,
            ) {
                Ok(conversation) if conversation.turns.is_empty() && conversation.side_streams.is_empty() => {
                }
                Ok(conversation) => self.conversations.push(conversation),
                Err(problem) => self.problems.push(problem),
            }
        }
        for record in log
            .streams
            .values()
            .flat_map(|tree| tree.places())
            .filter(|place| is_new(place))
            .filter_map(|place| log.record(place).ok())
        {
            for rule in record
                .json
                .split("[redacted:")
                .skip(1)
                .filter_map(|rest| rest.split_once(']'))
                .map(|(rule, _)| rule)
            {
                *self.redactions.entry(rule.chars().take(40).collect()).or_default() += 1;
            }
        }
    }
}
