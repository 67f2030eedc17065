//! The bytes of a segment: a header line, then one record a line.

use std::io::Write;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Digest, Key, Tip};
use crate::error::{Error, Result};
use crate::files;
use crate::files::json::Json;
use crate::git::Person;

const VERSION: u32 = 1;
/// Headers stay in memory while their log is read.
const MAX_HEADER_BYTES: usize = 32 << 10;
pub const MAIN_STREAM: &str = "main";

/// Every record opens with this member, whose value is its kind's letter and its key.
pub const TAG_KEY: &str = "@";
const TAG: &[u8] = b"{\"@\":\"";
const TAG_LEN: usize = TAG.len() + 18;
/// The one member of a record whose text is in other files.
pub(super) const PARTS: &str = "@parts";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// Starts a turn.
    Prompt = b'p',
    /// Any other record of the sequence.
    Step = b's',
    /// Travels with the record before it, but is no part of the sequence, so it never makes a fork.
    Aside = b'a',
    /// An aside that names the log: `{"title": …}`.
    Title = b't',
}

impl Kind {
    pub fn in_sequence(self) -> bool {
        matches!(self, Self::Prompt | Self::Step)
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub kind: Kind,
    pub key: Key,
    /// One JSON object.
    pub json: String,
}

/// Who wrote a segment, and where.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    /// The writer's work tree.
    pub root: String,
    pub cwd: String,
    /// The agent's own name for the chat's files, where records mention it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub native: String,
    pub branch: Option<String>,
    pub author: Person,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    #[serde(rename = "ridealong")]
    version: u32,
    pub stream: String,
    /// How many records of the sequence come before this segment, and their digest.
    first: usize,
    after: Digest,
    #[serde(flatten)]
    pub source: Source,
}

impl Header {
    pub fn new(stream: &str, base: Tip, source: Source) -> Self {
        Self { version: VERSION, stream: stream.to_owned(), first: base.len, after: base.digest, source }
    }

    pub fn base(&self) -> Tip {
        Tip { len: self.first, digest: self.after }
    }
}

/// A record as it lies in a segment.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub kind: Kind,
    pub key: Key,
    /// From just after the tag to the closing brace.
    pub rest: Range<usize>,
}

impl Entry {
    pub fn line<'s>(&self, segment: &'s [u8]) -> Option<&'s [u8]> {
        segment.get(self.rest.start - TAG_LEN..self.rest.end)
    }

    pub fn json(&self, segment: &[u8]) -> Result<String> {
        let rest = segment.get(self.rest.clone()).and_then(|rest| simdutf8::basic::from_utf8(rest).ok());
        let rest =
            rest.ok_or_else(|| Error::new("changed while it was read").hint("run the command again"))?;
        Ok(["{", rest.strip_prefix(',').unwrap_or(rest)].concat())
    }
}

pub(super) struct Parsed {
    pub header: Header,
    pub entries: Vec<Entry>,
    /// Why the entries end early, if they do.
    pub damage: Option<Error>,
}

/// Git compares files in pieces of this many bytes, counted from the start of each line.
const GIT_PIECE: usize = 64;

/// Keeps git from taking two similar segments for a rename, which would turn a revert or a `forget` into a conflict.
pub(super) fn indent(out: &mut Vec<u8>) {
    out.resize(out.len() + fastrand::usize(..GIT_PIECE), b' ');
}

/// A file as git compares it: each piece's hash, and its length.
pub(super) fn pieces(bytes: &[u8]) -> impl Iterator<Item = (u64, usize)> {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    lines.flat_map(|line| line.chunks(GIT_PIECE)).map(|piece| (xxh3_64(piece), piece.len()))
}

pub(super) fn encode_header(header: &Header) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    indent(&mut line);
    serde_json::to_writer(&mut line, header)?;
    line.push(b'\n');
    Ok(line)
}

/// Appends a record.
pub(super) fn encode(out: &mut Vec<u8>, kind: Kind, key: Key, json: &str) {
    indent(out);
    encode_unindented(out, kind, key, json);
}

/// The first segment of a log, by no known writer. The same records always give the same bytes.
pub(super) fn first_of(records: &[Record]) -> Result<Vec<u8>> {
    let mut out = serde_json::to_vec(&Header::new(MAIN_STREAM, Tip::default(), Source::default()))?;
    out.push(b'\n');
    records.iter().for_each(|record| encode_unindented(&mut out, record.kind, record.key, &record.json));
    Ok(out)
}

fn encode_unindented(out: &mut Vec<u8>, kind: Kind, key: Key, json: &str) {
    let rest = json.trim()[1..].trim_start();
    out.extend_from_slice(TAG);
    let comma = if rest == "}" { "" } else { "," };
    write!(out, "{}{:016x}\"{comma}", char::from(kind as u8), key.0).expect("a Vec takes any write");
    out.extend_from_slice(rest.as_bytes());
    out.push(b'\n');
}

/// How closely records are looked at when a segment is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    /// Each must be JSON. Whoever relies on the store having a record needs this.
    Records,
    /// Only their keys are read, for a reader that parses few of them.
    Keys,
}

pub(super) fn parse(bytes: &[u8], check: Check) -> Result<Parsed> {
    let mut start = 0;
    let mut lines = memchr::memchr_iter(b'\n', bytes)
        .map(|end| end + 1)
        .chain([bytes.len()])
        .map(|end| std::mem::replace(&mut start, end)..end);
    let first = &bytes[lines.next().unwrap_or_default()];
    let header = parse_header(files::without_bom(first))?;
    let mut parsed = Parsed { header, entries: Vec::new(), damage: None };
    for (index, range) in lines.enumerate() {
        let line = bytes[range.clone()].trim_ascii_start();
        if line.is_empty() {
            continue;
        }
        match parse_entry(line.trim_ascii_end(), range.end - line.len(), check) {
            Ok(entry) => parsed.entries.push(entry),
            Err(error) => {
                parsed.damage = Some(damaged(&error.cause).on_line(index + 2));
                break;
            }
        }
    }
    Ok(parsed)
}

fn parse_header(line: &[u8]) -> Result<Header> {
    if line.len() > MAX_HEADER_BYTES {
        return Err(damaged("no header").on_line(1));
    }
    let header = serde_json::from_slice::<Header>(line);
    // A later format's header may have any other members.
    let of_unread = || Json::parse(line).ok()?.get("ridealong").parse::<u64>();
    match (header.as_ref().map_or_else(|_| of_unread(), |header| Some(header.version.into())), header) {
        (Some(version), _) if version > VERSION.into() => {
            let cause = format!("written in format {version}, and this ridealong reads format {VERSION}");
            Err(Error::new(cause).hint("upgrade ridealong"))
        }
        (_, Ok(header)) if u32::try_from(header.first).is_ok() => Ok(header),
        (_, Ok(_)) => Err(damaged("`first` is past the end of any chat").on_line(1)),
        (Some(_), Err(error)) => Err(damaged(&error.to_string()).on_line(1)),
        (None, Err(_)) => Err(damaged("no header").on_line(1)),
    }
}

fn parse_entry(line: &[u8], offset: usize, check: Check) -> Result<Entry> {
    if check == Check::Records || !line.ends_with(b"}") {
        Json::parse(line)?;
    }
    let tag =
        line.get(..TAG_LEN).and_then(|tag| str::from_utf8(tag.strip_prefix(TAG)?.strip_suffix(b"\"")?).ok());
    let entry = tag.and_then(|tag| {
        let kinds = [Kind::Prompt, Kind::Step, Kind::Aside, Kind::Title];
        let kind = kinds.into_iter().find(|&kind| kind as u8 == tag.as_bytes()[0])?;
        let key = Key(u64::from_str_radix(&tag[1..], 16).ok()?);
        Some(Entry { kind, key, rest: offset + TAG_LEN..offset + line.len() })
    });
    entry.ok_or_else(|| Error::new("a record has no key"))
}

fn damaged(cause: &str) -> Error {
    Error::new(format!("damaged segment: {cause}"))
        .hint("bring it back with `git restore`, or delete it and run `ridealong sync` where it was written")
}
