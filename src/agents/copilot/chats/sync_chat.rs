//! The files that sync-chat left: copies of a chat file, or of a hook's transcript.

use std::path::Path;

use super::hook_log::{self, Turns};
use super::log::{self, Replay, Request};
use super::{events, read};
use crate::agents::chats::{NativeChat, Sink};
use crate::agents::transcript::{self, Transcript};
use crate::error::Result;
use crate::files::json::Json;

pub fn records(bytes: &[u8], sink: &mut dyn Sink) -> Result<()> {
    let (mut replay, mut turns, mut requests) = (Replay::default(), Turns::default(), Vec::new());
    transcript::each_row(bytes, |row| match hook_log::is_row(row) {
        true => {
            requests.extend(turns.push(row));
            Ok(())
        }
        false => replay.apply(row, 0, 0),
    })?;
    requests.extend(turns.finish());
    requests.extend(replay.requests.iter().map(Request::json).collect::<Result<Vec<_>>>()?);
    for (index, request) in requests.iter().enumerate() {
        let request = Json::parse_str(request)?;
        if index + 1 < requests.len() || log::is_finished(&request) {
            read::give(&request, None, Path::new(""), sink)?;
        }
    }
    replay.title.inspect(|title| sink.title(title));
    Ok(())
}

/// A hook's transcript and the chat file give one turn two ids. Where sync-chat has stored the transcript,
/// the chat file's requests take its ids for as long as the prompts agree, so that no turn is stored twice.
pub struct Aliases(std::vec::IntoIter<(String, String)>);

impl Aliases {
    /// For the requests that follow the first `skipped`.
    pub fn of(chat: &NativeChat, skipped: usize) -> Self {
        let name = format!(".chat-sync/copilot/{}.jsonl", chat.stored_id());
        let path = chat.cwd.ancestors().map(|folder| folder.join(&name)).find(|path| path.is_file());
        let mut prompts = Vec::new();
        if let Some(Ok(Some(file))) = path.map(|path| Transcript::open(&path)) {
            // The store reports what is wrong with the file.
            let _ = file.find(|row| {
                if hook_log::is_prompt(row) {
                    prompts.push((
                        row.get("data").get("content").text(),
                        format!("request_{}", row.get("id").word()),
                    ));
                }
                (!hook_log::is_row(row)).then_some(())
            });
        }
        Self(prompts.split_off(skipped.min(prompts.len())).into_iter())
    }

    pub fn next(&mut self, request: &Json<'_>) -> Option<String> {
        let (prompt, id) = self.0.next()?;
        if prompt.trim() == events::prompt(request).trim() {
            return Some(id);
        }
        self.0 = Vec::new().into_iter();
        None
    }
}
