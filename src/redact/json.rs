//! Redacts one record of a transcript, string by string.
//!
//! The record is first searched as it is written. Only a string in which a rule could apply is decoded.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use super::cues::Cue;
use super::named::{Form, secret_part};
use super::names::Kind;
use super::sealed::{is_sealed_string, is_signed_block, is_tool_input, unscannable_block};
use super::values::is_wordy;
use super::{Finding, Redacted, Redactor, private_key, replace, text};
use crate::files::json::{Edit, Json, Node, quote};

/// JSON in a string, in JSON in a string, and so on: deeper than this it is redacted as text.
const MAX_NESTING: usize = 8;
/// A longer string is decoded piece by piece, to learn whether it needs decoding whole.
const PIECE: usize = 1 << 20;
const PIECE_OVERLAP: usize = 1 << 16;
/// A longer item of an array is more than one line of a key.
const MAX_KEY_LINE: usize = 200;

const LINKS: &[&str] = &[
    "call_id",
    "logicalParentUuid",
    "parentId",
    "parentUuid",
    "requestId",
    "timestamp",
    "toolCallId",
    "tool_use_id",
    "turn_id",
    "uuid",
];

const ATTACHMENT_NOTE: &str = "[An attachment was left out here: it could not be scanned for secrets.]";

impl Redactor {
    /// Redacts keys and values. What it returns is valid JSON, and so is any string that held JSON.
    pub fn json<'a>(&self, json: &Json<'a>) -> Redacted<'a> {
        self.nested_json(json, 0)
    }

    fn nested_json<'a>(&self, json: &Json<'a>, nesting: usize) -> Redacted<'a> {
        let raw = json.text().as_bytes();
        // These escapes can spell any cue, and a team's patterns have no cues.
        let suspects_all = !self.custom.is_empty() || has_disguising_escape(raw);
        let mut walk =
            Walk { redactor: self, raw, edit: json.edit(), count: 0, nesting, suspects_all, suspect: 0 };
        walk.seek(0);
        if walk.suspect < raw.len() {
            walk.value(json.root(), None);
        }
        Redacted { text: walk.edit.finish(), count: walk.count }
    }

    /// Redacts a decoded string, as JSON if it is that.
    fn string<'a>(&self, text: &'a str, nesting: usize) -> Redacted<'a> {
        match (nesting < MAX_NESTING && may_be_json(text)).then(|| Json::parse_str(text)) {
            Some(Ok(json)) => self.nested_json(&json, nesting + 1),
            _ => self.text(text),
        }
    }

    /// Whether a long string, as written, has nothing to redact. It holds one piece in memory at a time.
    fn is_clean(&self, written: &str) -> bool {
        let cut = |from: usize| {
            let splits_nothing = |&at: &usize| {
                written.is_char_boundary(at) && !written.as_bytes()[at.saturating_sub(6)..at].contains(&b'\\')
            };
            (from..written.len()).find(splits_nothing).unwrap_or(written.len())
        };
        let mut start = 0;
        while start < written.len() {
            let next = cut(start + PIECE);
            let piece = format!("\"{}\"", &written[start..cut(next + PIECE_OVERLAP)]);
            let is_clean =
                |json: Json<'_>| json.root().string().is_some_and(|text| self.find(&text).is_empty());
            if !Json::parse_str(&piece).is_ok_and(is_clean) {
                return false;
            }
            start = next;
        }
        true
    }
}

fn may_be_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[', '"'])
}

/// Whether it has `\/` or `\u`, other than the `\u001b` of terminal colours.
fn has_disguising_escape(raw: &[u8]) -> bool {
    memmem::find(raw, b"\\/").is_some()
        || memmem::find_iter(raw, b"\\u").any(|at| !raw[at..].starts_with(b"\\u001b"))
}

struct Walk<'r, 'a> {
    redactor: &'r Redactor,
    raw: &'a [u8],
    edit: Edit<'a>,
    count: usize,
    nesting: usize,
    suspects_all: bool,
    /// The next place that needs a closer look, or the end.
    suspect: usize,
}

impl Walk<'_, '_> {
    /// Moves on to the first suspect at or after `from`.
    fn seek(&mut self, from: usize) {
        let Self { redactor, raw, .. } = *self;
        self.suspect = match self.suspects_all {
            true => from,
            false => redactor.cues.search(raw, from, |cue, at| cue.is_suspect(raw, at)).unwrap_or(raw.len()),
        };
    }

    /// Redacts a value, which `name` may show to be secret.
    fn value(&mut self, node: Node<'_>, name: Option<&str>) {
        if node.is_object() || node.is_array() {
            if !self.replace_whole(node) {
                self.children(node);
            }
        } else if !(self.nesting == 0 && (is_sealed_string(node) || is_tag(node)))
            && let Some(redacted) = self.scalar(node, name)
        {
            self.count += redacted.count;
            self.edit.replace_string(node, &redacted.text);
        }
        self.pass(node);
    }

    fn pass(&mut self, node: Node<'_>) {
        if self.suspect < node.range().end {
            self.seek(node.range().end);
        }
    }

    /// Where the items start that are lines of a private key. Patches and notebooks keep a string per line.
    fn key_lines(&self, array: Node<'_>) -> Vec<usize> {
        if !array.is_array() || !array.children().nth(1).is_some_and(Node::is_string) {
            return Vec::new();
        }
        let (raw, mut keys) = (array.raw().as_bytes(), Vec::<Range<usize>>::new());
        self.redactor.cues.search(raw, 0, |cue, at| {
            if matches!(cue, Cue::KeyArmour | Cue::KeyBody)
                && keys.last().is_none_or(|key| key.end <= at.start)
            {
                keys.extend(cue.secret(raw, at).map(|key| key.range));
            }
            false
        });
        let is_line = |item: &Node<'_>| {
            let (start, end) =
                (item.range().start - array.range().start, item.range().end - array.range().start);
            let key = keys.get(keys.partition_point(|key| key.end <= start));
            let is_part = key.is_some_and(|key| key.start < end && (key.start < start || key.end > end));
            is_part
                && (1..=MAX_KEY_LINE).contains(&item.word().len())
                && !item.word().starts_with(text::MARKER)
        };
        array.children().filter(is_line).map(|item| item.range().start).collect()
    }

    fn children(&mut self, parent: Node<'_>) {
        // In `["--password", "x"]` and `{"name": "PASSWORD", "value": "x"}`, a value is named by the one before.
        let mut before: Option<Node<'_>> = None;
        let mut key_lines = self.key_lines(parent).into_iter().peekable();
        for child in parent.children() {
            if key_lines.next_if_eq(&child.range().start).is_some() {
                self.edit.replace_string(child, &format!("{}{}]", text::MARKER, private_key::RULE));
                self.count += 1;
                self.pass(child);
                continue;
            }
            let is_suspect = self.suspect < child.range().end;
            if !is_suspect && before.is_none() {
                continue;
            }
            let key = child.key();
            if self.suspect < child.range().start {
                self.key(child, &key);
            }
            let named_before = before.map(Node::word).filter(|word| match parent.is_array() {
                true => word.starts_with("--") && !word.contains('=') && !child.word().starts_with('-'),
                false => key.eq_ignore_ascii_case("value"),
            });
            self.value(child, Some(named_before.unwrap_or(&key)));
            before = (is_suspect && child.is_string()).then_some(child);
        }
    }

    fn key(&mut self, member: Node<'_>, key: &str) {
        let redacted = self.redactor.text(key);
        // A password that is a plain word, such as `message`, must not break the record's own structure.
        if redacted.count > 0 && !(self.nesting == 0 && is_plain_word(key) && !is_tool_input(member)) {
            self.count += redacted.count;
            self.edit.rename(member, &redacted.text);
        }
    }

    /// Deals with a signed block or an attachment, which stays or goes as one.
    fn replace_whole(&mut self, node: Node<'_>) -> bool {
        if self.nesting > 0 || !node.is_object() {
            return false;
        }
        if is_signed_block(node) && node.parent().is_array() {
            let before = self.count;
            self.children(node);
            if self.count > before {
                self.edit.remove(node);
            }
            return true;
        }
        let Some(block) = unscannable_block(node) else { return false };
        let ids = ["id", "sessionID", "messageID"].map(|key| (key, block.get(key).raw()));
        let kind = match block.get("type").word() {
            "" => "",
            codex if codex.starts_with("input_") => "\"input_text\"",
            _ => "\"text\"",
        };
        let note = quote(ATTACHMENT_NOTE);
        let members =
            ids.into_iter().chain([("type", kind), ("text", &note)]).filter(|(_, json)| !json.is_empty());
        let members: Vec<_> = members.map(|(key, json)| format!("\"{key}\":{json}")).collect();
        self.edit.replace(block, format!("{{{}}}", members.join(",")));
        self.count += 1;
        true
    }

    /// The new text of a string or number that holds a secret.
    fn scalar(&self, node: Node<'_>, name: Option<&str>) -> Option<Redacted<'static>> {
        let named =
            name.filter(|name| name.len() <= 128).and_then(|name| Some((name, Kind::of(name.as_bytes())?)));
        // The record's own numbers must stay numbers.
        let is_data = node.is_string()
            || self.nesting > 0 && node.raw().starts_with(|first: char| first.is_ascii_digit());
        if named.is_none() && (!is_data || node.word().len() > PIECE && self.redactor.is_clean(node.word())) {
            return None;
        }
        let value = node.string().unwrap_or(node.raw().into());
        if named.is_none() && !may_be_json(&value) {
            let Redacted { text, count } = self.redactor.passes(value);
            return (count > 0).then(|| Redacted { text: text.into_owned().into(), count });
        }
        let mut redacted = self.redactor.string(&value, self.nesting);
        if let Some((name, kind)) = named
            && !redacted.text.contains(text::MARKER)
            && !value.starts_with(['{', '['])
            && let Some(range) = secret_part(name.as_bytes(), kind, Form::Quoted, value.as_bytes())
            && let range = text::whole_characters(&value, range)
            && !self.redactor.allowed.contains(&value[range.clone()])
        {
            redacted =
                Redacted { text: replace(&value, &[Finding { range, rule: kind.rule() }]).into(), count: 1 };
        }
        (redacted.count > 0)
            .then(|| Redacted { text: Cow::Owned(redacted.text.into_owned()), count: redacted.count })
    }
}

/// Whether it says what kind of record or block this is, or ties it to another. A chat whose links were
/// redacted, by a team's rule for ids or a password that is a plain word, could not be resumed.
fn is_tag(node: Node<'_>) -> bool {
    let is_structure = match &*node.key() {
        "type" | "role" | "subtype" => is_plain_word(node.word()),
        "id" => node.parent().get("type").exists(),
        key => LINKS.contains(&key),
    };
    is_structure && !is_tool_input(node)
}

fn is_plain_word(word: &str) -> bool {
    word.len() < 20 && is_wordy(word.as_bytes())
}
