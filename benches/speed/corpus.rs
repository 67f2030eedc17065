//! Chats to measure with.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::chats::{Agent, Chat, claude_folder, uuid};
use crate::support::{Checkout, snapshot, write};

/// Names a folder of real Claude Code transcripts. Generated text flatters a scanner.
const REAL_CHATS: &str = "RIDEALONG_BENCH_CHATS";

/// Endless text that is at least real code: this project's.
pub struct Text {
    source: String,
    at: usize,
}

impl Text {
    pub fn new() -> Self {
        let files = snapshot(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
        Self { source: files.into_values().flatten().filter(u8::is_ascii).map(char::from).collect(), at: 0 }
    }

    pub fn take(&mut self, len: usize) -> String {
        let text = self.source[self.at..].chars().chain(self.source.chars().cycle()).take(len).collect();
        self.at = (self.at + len) % self.source.len();
        text
    }
}

/// A turn that stores about `bytes`.
pub fn turn(chat: &Chat, text: &mut Text, bytes: usize) {
    chat.prompt(&text.take(bytes / 20));
    chat.call("Bash", json!({ "command": "cargo test" }), &text.take(bytes * 7 / 10));
    chat.reply(&text.take(bytes / 10));
}

pub fn chat_of(checkout: &Checkout, agent: Agent, bytes: u64) -> Chat {
    let (chat, mut text) = (Chat::start(checkout, agent), Text::new());
    while chat.path.metadata().map_or(0, |file| file.len()) < bytes {
        turn(&chat, &mut text, 10_000);
    }
    chat
}

pub fn small_chats(checkout: &Checkout, count: usize) {
    let mut text = Text::new();
    (0..count).for_each(|_| turn(&Chat::start(checkout, Agent::Claude), &mut text, 2_000));
}

/// Gives Claude Code at least `bytes` of real chats, repeated under new ids. False if none were named.
pub fn real_chats(checkout: &Checkout, bytes: usize) -> bool {
    let Some(folder) = std::env::var_os(REAL_CHATS) else { return false };
    let transcripts = snapshot(Path::new(&folder))
        .into_iter()
        .filter(|(name, _)| name.extension().is_some_and(|ext| ext == "jsonl"));
    let moved_here = |(name, bytes): (std::path::PathBuf, Vec<u8>)| {
        let text = String::from_utf8(bytes).ok()?;
        let cwd = text
            .lines()
            .find_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["cwd"].as_str()?.to_owned()))?;
        Some((name.file_stem()?.to_str()?.to_owned(), text.replace(&cwd, checkout.root.to_str()?)))
    };
    let chats: Vec<(String, String)> = transcripts.filter_map(moved_here).collect();
    assert!(!chats.is_empty(), "{REAL_CHATS} holds no transcript");
    for _ in 0..bytes.div_ceil(chats.iter().map(|(_, text)| text.len()).sum()) {
        for (old_id, text) in &chats {
            let id = uuid();
            write(&claude_folder(checkout).join(format!("{id}.jsonl")), text.replace(old_id, &id));
        }
    }
    true
}

pub fn size_of(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| {
        if entry.path().is_dir() { size_of(&entry.path()) } else { entry.metadata().unwrap().len() }
    };
    fs::read_dir(folder).unwrap().map(Result::unwrap).map(size).sum()
}
