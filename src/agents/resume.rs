//! How an agent is started on a chat, and how it takes one that another agent held.

use jiff::Timestamp;
use serde_json::Value;

use super::chats::{NativeChat, uuid_from};

pub struct Resume {
    /// The command that opens one of its chats, if one does. It runs in the chat's folder.
    pub open: fn(&NativeChat) -> Option<Vec<String>>,
    pub takes: Takes,
}

pub enum Takes {
    /// A chat of its own, whose records this makes.
    Records(fn(&NativeChat, &[Exchange]) -> Vec<Value>),
    /// Only a prompt, which follows these words on its command line.
    Prompt(&'static [&'static str]),
}

/// A turn as plain text, which every agent can hold.
pub struct Exchange {
    pub asked: Timestamp,
    pub prompt: String,
    pub answered: Timestamp,
    pub reply: String,
}

impl Exchange {
    /// The prompt and then the reply: whether it is the prompt, its time as agents write one, and its text.
    pub fn messages(&self) -> [(bool, String, &str); 2] {
        [
            (true, format!("{:.3}", self.asked), &self.prompt),
            (false, format!("{:.3}", self.answered), &self.reply),
        ]
    }
}

pub fn new_uuid() -> String {
    uuid_from(fastrand::u128(..))
}

/// A command that ends in the chat's id.
pub fn with_id(words: &[&str], chat: &NativeChat) -> Option<Vec<String>> {
    Some(words.iter().copied().chain([chat.id.as_str()]).map(str::to_owned).collect())
}
