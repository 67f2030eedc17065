//! What an agent tells a hook, and what it takes for an answer.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::Result;
use crate::files::json::Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    Prompt,
    Stop,
    End,
}

impl Moment {
    pub const ALL: [Self; 4] = [Self::Start, Self::Prompt, Self::Stop, Self::End];

    /// As the installed hook commands spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Prompt => "prompt",
            Self::Stop => "stop",
            Self::End => "end",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Payload {
    pub id: String,
    pub transcript: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    /// How the reply that ended the turn ends.
    pub reply: Option<String>,
}

impl Payload {
    pub fn parse(input: &[u8]) -> Result<Self> {
        const REPLY_BYTES: usize = 400;
        let text = String::from_utf8_lossy(input);
        let json = Json::parse_str(
            Some(text.trim_start_matches('\u{feff}').trim()).filter(|text| !text.is_empty()).unwrap_or("{}"),
        )?;
        let first = |keys: &[&str]| {
            keys.iter()
                .find_map(|key| json.get(key).string().filter(|text| !text.is_empty()))
                .map(String::from)
        };
        let end = |reply: String| {
            reply[reply
                .char_indices()
                .map(|(at, _)| at)
                .find(|at| reply.len() - at <= REPLY_BYTES)
                .unwrap_or(0)..]
                .to_owned()
        };
        Ok(Self {
            id: first(&["session_id"]).unwrap_or_default(),
            transcript: first(&["transcript_path"]).map(PathBuf::from),
            cwd: first(&["cwd"]).map(PathBuf::from),
            reply: first(&["last_assistant_message"]).map(end),
        })
    }
}

#[derive(Debug, Default)]
pub struct Answer {
    /// Shown to the person, and not sent to the model.
    pub messages: Vec<String>,
}

impl Answer {
    /// What the hook prints, if anything.
    pub fn render(&self) -> Option<String> {
        (!self.messages.is_empty()).then(|| json!({ "systemMessage": self.messages.join("\n") }).to_string())
    }
}
