//! A chat's further streams: subagents, and tool output that was too long for the transcript.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::agents::chats::{Bookmark, NativeChat, Reading, Sink};
use crate::error::{Context, Error, Result};
use crate::files::json::{Json, Node};
use crate::files::{self, Access, Draft};
use crate::store::{self, Key, Kind, MAIN_STREAM, Record};

/// All that a subagent's description needs. The rest can hold its permission mode.
const META_MEMBERS: &[&str] = &["agentType", "description", "toolUseId"];
const META: &str = ".meta.json";

pub enum Stream {
    Rows(PathBuf),
    /// Written once, and stored as one record.
    File(PathBuf),
}

impl Stream {
    /// The name may come from the store, so only the known shapes become paths.
    pub fn parse(chat: &NativeChat, name: &str) -> Result<Self> {
        if name == MAIN_STREAM {
            return Ok(Self::Rows(chat.path.clone()));
        }
        let (place, file) = name.split_once('/').unwrap_or_default();
        let (stem, extension) = file.split_at(file.find('.').unwrap_or(0));
        let path = folder(chat).join(name);
        match (place, extension) {
            _ if !store::is_valid_id(stem) => None,
            ("subagents", ".jsonl") if stem.starts_with("agent-") => {
                let older =
                    Some(chat.path.with_file_name(file)).filter(|older| !path.exists() && older.exists());
                Some(Self::Rows(older.unwrap_or(path)))
            }
            ("subagents", META) | ("tool-results", ".txt" | ".json" | ".md") => Some(Self::File(path)),
            _ => None,
        }
        .ok_or_else(|| Error::new(format!("{name:?} is not a file of a Claude Code chat")))
    }
}

pub fn folder(chat: &NativeChat) -> PathBuf {
    chat.path.with_extension("")
}

pub fn subagent_streams(chat: &NativeChat) -> Result<Vec<String>> {
    let entries = files::list(&folder(chat).join("subagents"))?;
    let names = entries.iter().map(|entry| format!("subagents/{}", entry.file_name().to_string_lossy()));
    Ok(names.filter(|name| Stream::parse(chat, name).is_ok()).collect())
}

/// Links the files that a kept tool result points to. Saved output that nothing kept points to may be an
/// outside read, and stays behind.
pub fn link_mentioned(chat: &NativeChat, row: &Json<'_>, result: Node<'_>, sink: &mut dyn Sink) {
    let text = result.get("content").raw();
    let saved = memchr::memmem::find_iter(text.as_bytes(), "tool-results").map(|start| {
        let name = text[start + "tool-results".len()..].trim_start_matches(['/', '\\']);
        let end = name.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).unwrap_or(name.len());
        format!("tool-results/{}", name[..end].trim_end_matches('.'))
    });
    let subagent =
        row.get("toolUseResult").get("agentId").string().map(|id| format!("subagents/agent-{id}.jsonl"));
    saved.chain(subagent).filter(|name| Stream::parse(chat, name).is_ok()).for_each(|name| sink.link(name));
}

pub fn read(path: &Path, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Bookmark> {
    if reading.bookmark == Some(&Bookmark::Bool(true)) {
        return Ok(true.into());
    }
    match files::read_text(path).and_then(|text| text.map(|text| essentials(path, text)).transpose()) {
        Ok(Some(text)) => sink.record(
            Kind::Step,
            Some(Key::of(&[reading.stream])),
            &serde_json::json!({ "text": text }).to_string(),
        )?,
        Ok(None) => return Ok(false.into()),
        Err(problem) => sink.skipped(problem),
    }
    Ok(true.into())
}

pub fn write(path: &Path, record: &Record) -> Result<()> {
    let text = essentials(
        path,
        Json::parse_str(&record.json)?.get("text").string().unwrap_or_default().into_owned(),
    )?;
    let mut draft = Draft::beside(path, Access::Private)?;
    draft.write_all(text.as_bytes()).at(path)?;
    draft.create()
}

fn essentials(path: &Path, text: String) -> Result<String> {
    if !path.to_string_lossy().ends_with(META) {
        return Ok(text);
    }
    let meta = Json::parse_str(&text).at(path)?;
    let mut edit = meta.edit();
    edit.keep_members(meta.root(), META_MEMBERS);
    Ok(edit.finish().into_owned())
}
