//! Turns a transcript's rows into lean records.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

use super::{lean, side};
use crate::agents::chats::{Bookmark, Origin, Reading, STUB, Sink};
use crate::agents::transcript::{Position, Transcript};
use crate::error::Result;
use crate::files::json::{Edit, Json, Node, quote};
use crate::store::{Key, Kind};

/// The arguments by which Claude Code's tools, and its attachments, name a file.
const PATH_MEMBERS: &[&str] = &["file_path", "notebook_path", "path", "filename"];
/// How far a chain of dropped rows is followed. Real ones have a few dozen links.
const MAX_CHAIN: usize = 10_000;

#[derive(Default, Serialize, Deserialize)]
struct Mark {
    position: Position,
    /// Whether the person has named the chat, so that a generated title no longer counts.
    named: bool,
}

pub fn rows(path: &Path, reading: &Reading<'_>, sink: &mut dyn Sink) -> Result<Option<Bookmark>> {
    let mark = reading.bookmark.and_then(|bookmark| Mark::deserialize(bookmark).ok()).unwrap_or_default();
    let Some(transcript) = Transcript::open(path)? else { return Ok(Some(serde_json::to_value(mark)?)) };
    if !transcript.continues(mark.position)? {
        return Ok(None);
    }
    let unread = mark.position.offset..transcript.len;
    let mut end = unread.end;
    if reading.whole_turns
        && transcript.find_back(unread.clone(), "", |row, _| lean::ends_turn(row))? != Some(true)
    {
        let prompt = |row: &Json<'_>, start| (lean::kind(row) == Some(Kind::Prompt)).then_some(start);
        end = transcript.find_back(unread.clone(), "", prompt)?.unwrap_or(unread.start);
    }
    let mut reader = Reader {
        reading,
        transcript: &transcript,
        start: unread.start,
        named: mark.named,
        links: HashMap::new(),
        calls: HashMap::new(),
        last_kept: String::new(),
        lost_a_row: false,
    };
    let position = transcript.read(mark.position, end, sink, |row, sink| match row {
        Some(row) => reader.row(row, sink),
        None => {
            reader.lost_a_row = true;
            Ok(())
        }
    })?;
    Ok(Some(serde_json::to_value(Mark { position, named: reader.named })?))
}

#[derive(Clone)]
enum Link {
    Kept,
    /// Its children take this parent instead: a uuid or `null`, as JSON.
    Dropped(String),
}

struct Reader<'a> {
    reading: &'a Reading<'a>,
    transcript: &'a Transcript,
    /// Rows before this offset were read on an earlier run, and are looked up when a new row refers to one.
    start: u64,
    named: bool,
    links: HashMap<Key, Link>,
    /// Whether the result of each unanswered tool call may travel.
    calls: HashMap<Key, bool>,
    last_kept: String,
    lost_a_row: bool,
}

impl Reader<'_> {
    fn row(&mut self, row: &Json<'_>, sink: &mut dyn Sink) -> Result<()> {
        let uuid = row.get("uuid");
        let key = uuid.is_string().then(|| Key::of(&[uuid.word()]));
        let Some(kind) = lean::kind(row) else {
            self.note_title(row, sink);
            if let Some(key) = key {
                let parent = self.mended(row.get("parentUuid"))?;
                self.links.insert(key, Link::Dropped(parent.unwrap_or_else(|| parent_of(row))));
            }
            return Ok(());
        };
        let mut edit = row.edit();
        lean::drop_members(row, &mut edit);
        self.mend_links(row, &mut edit)?;
        self.stub_outside_reads(row, &mut edit, sink)?;
        if let Some(key) = key {
            self.links.insert(key, Link::Kept);
            uuid.raw().clone_into(&mut self.last_kept);
        }
        sink.record(kind, key, &edit.finish())
    }

    fn note_title(&mut self, row: &Json<'_>, sink: &mut dyn Sink) {
        let title = match row.get("type").word() {
            "custom-title" => row.get("customTitle").string().inspect(|_| self.named = true),
            "ai-title" if !self.named => row.get("aiTitle").string(),
            _ => None,
        };
        title.inspect(|title| sink.title(title));
    }

    fn mend_links(&mut self, row: &Json<'_>, edit: &mut Edit<'_>) -> Result<()> {
        let compaction = row.get("compactMetadata");
        let segment = compaction.get("preservedSegment");
        for link in [row.get("parentUuid"), row.get("logicalParentUuid"), segment.get("tailUuid")] {
            if let Some(parent) = self.mended(link)? {
                edit.replace(link, parent);
            }
        }
        // A compaction lists the rows that it carries over, and is ignored if one of them is missing.
        let mut first_carried = None;
        for list in ["uuids", "allUuids"].map(|name| compaction.get("preservedMessages").get(name)) {
            for uuid in list.children() {
                match self.mended(uuid)? {
                    Some(_) => edit.remove(uuid),
                    None => first_carried = first_carried.or(Some(uuid.raw())),
                }
            }
        }
        if let Some(first) = first_carried {
            edit.replace(segment.get("headUuid"), first);
        }
        Ok(())
    }

    /// What a link to another row must become, as JSON; `None` if it can stay.
    fn mended(&mut self, link: Node<'_>) -> Result<Option<String>> {
        if !link.is_string() {
            return Ok(None);
        }
        let key = Key::of(&[link.word()]);
        let found = match self.links.get(&key) {
            Some(known) => Some(known.clone()),
            None => self.earlier_link(link.raw())?,
        };
        Ok(match found {
            Some(Link::Dropped(parent)) => Some(parent),
            // Claude Code sends nothing from before a broken link, so bridge an unreadable row.
            None if self.lost_a_row => self.latest_kept()?,
            Some(Link::Kept) | None => None,
        })
    }

    fn earlier_link(&self, uuid: &str) -> Result<Option<Link>> {
        let (mut link, mut wanted, mut end) = (None, uuid.to_owned(), self.start);
        for _ in 0..MAX_CHAIN {
            let pick = |row: &Json<'_>, start| {
                (row.get("uuid").raw() == wanted)
                    .then(|| (lean::kind(row).is_none().then(|| parent_of(row)), start))
            };
            match self.transcript.find_back(0..end, &wanted, pick)? {
                Some((Some(parent), start)) => (wanted, end) = (parent, start),
                Some((None, _)) => return Ok(link.or(Some(Link::Kept))),
                None => break,
            }
            link = Some(Link::Dropped(wanted.clone()));
            if wanted == "null" {
                break;
            }
        }
        Ok(link)
    }

    fn latest_kept(&self) -> Result<Option<String>> {
        if !self.last_kept.is_empty() {
            return Ok(Some(self.last_kept.clone()));
        }
        let uuid = |row: &Json<'_>, _| {
            (lean::kind(row).is_some() && row.get("uuid").is_string())
                .then(|| row.get("uuid").raw().to_owned())
        };
        self.transcript.find_back(0..self.start, "", uuid)
    }

    fn stub_outside_reads(&mut self, row: &Json<'_>, edit: &mut Edit<'_>, sink: &mut dyn Sink) -> Result<()> {
        let content = row.get("message").get("content");
        for block in content.children() {
            match block.get("type").word() {
                "tool_use" => {
                    let keeps = self.keeps_result(row, block, sink);
                    self.calls.insert(Key::of(&[block.get("id").word()]), keeps);
                    let input = block.get("input");
                    if !keeps && is_private_context(input.get("file_path").word()) {
                        let texts = input
                            .descendants()
                            .filter(|text| matches!(&*text.key(), "content" | "old_string" | "new_string"));
                        texts.for_each(|text| edit.replace_string(text, STUB));
                    }
                }
                "tool_result" if self.keeps_answer(block.get("tool_use_id"), sink)? => {
                    side::link_mentioned(self.reading.chat, row, block, sink);
                }
                "tool_result" | "mcp_tool_result" => edit.replace_string(block.get("content"), STUB),
                _ => {}
            }
        }

        let attachment = row.get("attachment");
        if attachment.exists() && !self.keeps_files(row, attachment, sink) {
            edit.replace(attachment, r#"{"type":"not_stored"}"#);
            edit.remove_members(row.root(), &["rendered", "renderedRole"]);
        }
        let skill = lean::first_text(content).strip_prefix("Base directory for this skill: ");
        let skill_folder =
            skill.and_then(|text| text.split("\\n").next()).filter(|_| row.get("isMeta").is_true());
        if skill_folder.is_some_and(|folder| !sink.keeps(Origin::File(Path::new(folder)))) {
            edit.replace(content, quote(STUB));
        }
        Ok(())
    }

    /// A result whose call cannot be found is not kept: it could have come from anywhere.
    fn keeps_answer(&mut self, id: Node<'_>, sink: &mut dyn Sink) -> Result<bool> {
        if let Some(keeps) = self.calls.remove(&Key::of(&[id.word()])) {
            return Ok(keeps);
        }
        let earlier = self.transcript.find_back(0..self.transcript.len, id.raw(), |row, _| {
            let call = row
                .get("message")
                .get("content")
                .children()
                .find(|block| block.get("id").raw() == id.raw())?;
            Some(self.keeps_result(row, call, sink))
        })?;
        Ok(earlier.unwrap_or_else(|| sink.keeps(Origin::Mcp)))
    }

    fn keeps_result(&self, row: &Json<'_>, call: Node<'_>, sink: &mut dyn Sink) -> bool {
        let (name, input) = (call.get("name").word(), call.get("input"));
        if name.starts_with("mcp__") || name.contains("McpResource") {
            return sink.keeps(Origin::Mcp);
        }
        let pattern = input.get("pattern").string().filter(|_| name == "Glob");
        self.keeps_files(row, input, sink)
            && pattern.is_none_or(|pattern| sink.keeps(Origin::File(&self.resolve(row, &pattern))))
    }

    fn keeps_files(&self, row: &Json<'_>, holder: Node<'_>, sink: &mut dyn Sink) -> bool {
        let mut paths = PATH_MEMBERS.iter().filter_map(|member| holder.get(member).string());
        paths.all(|path| sink.keeps(Origin::File(&self.resolve(row, &path))))
    }

    fn resolve(&self, row: &Json<'_>, path: &str) -> PathBuf {
        match path.strip_prefix("~/").or((path == "~").then_some("")) {
            Some(rest) => self.reading.machine.home.join(rest),
            None => self.reading.chat.cwd.join(&*row.get("cwd").string().unwrap_or_default()).join(path),
        }
    }
}

fn parent_of(row: &Json<'_>) -> String {
    let parent = row.get("parentUuid");
    if parent.is_string() { parent.raw() } else { "null" }.to_owned()
}

/// Whether a file outside git is one in which Claude Code keeps the person's instructions or memory.
fn is_private_context(path: &str) -> bool {
    path.split(['/', '\\'])
        .any(|part| matches!(part, "CLAUDE.md" | "CLAUDE.local.md" | "rules") || part.contains("memory"))
}
