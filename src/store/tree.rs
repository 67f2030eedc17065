//! Puts the records of any set of segments in order.

use std::cell::RefCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::segment::{self, Check, Entry, PARTS};
use super::{Digest, Folder, Header, Key, Kind, Record, Source, Stored, Tip};
use crate::error::{Error, Result};
use crate::files::json::Json;
use crate::files::lines::MAX_LINE_BYTES;

/// Segments past this many bytes are read again when they are needed, so that memory stays bounded.
const KEPT_BYTES: usize = 6 << 20;

/// Where a record lies, and what it is.
#[derive(Clone, Debug)]
pub struct Place {
    segment: usize,
    entry: Entry,
}

impl Place {
    pub fn kind(&self) -> Kind {
        self.entry.kind
    }

    pub fn key(&self) -> Key {
        self.entry.key
    }
}

/// The sequences of one stream, sharing their beginnings. Two leaves mean that it was continued twice.
#[derive(Default)]
pub struct Tree {
    /// Each record by the digest that it ends, with the tip before it.
    records: HashMap<Digest, (Tip, Place)>,
    /// The asides that follow each digest.
    asides: HashMap<Digest, Vec<Place>>,
    aside_keys: HashSet<(Digest, Key)>,
}

/// A sequence, from its beginning or from the last gap in it.
#[derive(Clone)]
pub struct Branch<'t> {
    tree: &'t Tree,
    /// What comes before `records`; not empty if segments are missing.
    pub base: Tip,
    pub records: Vec<(Tip, &'t Place)>,
}

impl Tree {
    /// Returns the tip that the entries reach.
    fn add(&mut self, segment: usize, mut tip: Tip, entries: Vec<Entry>) -> Tip {
        for entry in entries {
            let place = Place { segment, entry };
            if place.kind().in_sequence() {
                let next = tip.then(place.key());
                self.records.entry(next.digest).or_insert((tip, place));
                tip = next;
            } else if self.aside_keys.insert((tip.digest, place.key())) {
                self.asides.entry(tip.digest).or_default().push(place);
            }
        }
        tip
    }

    /// Every record and aside, in no order.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.records.values().map(|(_, place)| place).chain(self.asides.values().flatten())
    }

    pub fn contains(&self, tip: Tip) -> bool {
        self.records.contains_key(&tip.digest)
    }

    pub fn has_aside(&self, after: Tip, key: Key) -> bool {
        self.aside_keys.contains(&(after.digest, key))
    }

    /// A branch to each of `tips` that no other of them continues, longest first.
    pub fn branches_to(&self, mut tips: Vec<Tip>) -> Vec<Branch<'_>> {
        tips.sort_by(|a, b| b.cmp(a));
        let mut branches: Vec<Branch<'_>> = Vec::new();
        for tip in tips {
            if self.contains(tip) && !branches.iter().any(|branch| branch.passes(tip)) {
                branches.push(self.branch_to(tip));
            }
        }
        branches
    }

    pub fn branch_to(&self, mut tip: Tip) -> Branch<'_> {
        let mut records = Vec::new();
        // The lengths must agree too, so that no forged digest can close a loop.
        while let Some((before, place)) =
            self.records.get(&tip.digest).filter(|(before, _)| before.len.checked_add(1) == Some(tip.len))
        {
            records.push((tip, place));
            tip = *before;
        }
        records.reverse();
        Branch { tree: self, base: tip, records }
    }
}

impl<'t> Branch<'t> {
    pub fn tip(&self) -> Tip {
        self.records.last().map_or(self.base, |(tip, _)| *tip)
    }

    pub fn is_whole(&self) -> bool {
        self.base == Tip::default()
    }

    /// Whether the branch passes through `tip`.
    pub fn passes(&self, tip: Tip) -> bool {
        match tip.len.checked_sub(self.base.len) {
            Some(0) => tip == self.base,
            Some(count) => self.records.get(count - 1).is_some_and(|(at, _)| *at == tip),
            None => false,
        }
    }

    /// The records and asides that follow the first `len` records, in order.
    pub fn places_after(&self, len: usize) -> impl Iterator<Item = &'t Place> + '_ {
        let skipped = len.saturating_sub(self.base.len).min(self.records.len());
        let start = skipped.checked_sub(1).map_or(self.base, |index| self.records[index].0);
        let asides = |tip: Tip| self.tree.asides.get(&tip.digest).into_iter().flatten();
        let rest = self.records[skipped..]
            .iter()
            .flat_map(move |(tip, place)| [*place].into_iter().chain(asides(*tip)));
        asides(start).chain(rest)
    }
}

struct Segment {
    file: Stored,
    header: Header,
    tip: Tip,
    bytes: Option<Vec<u8>>,
}

/// All streams of one log.
pub struct Log<'f> {
    folder: &'f Folder<'f>,
    check: Check,
    segments: Vec<Segment>,
    parts: Vec<Stored>,
    kept_bytes: usize,
    /// The last segment that had to be read again.
    reread: RefCell<Option<(usize, Vec<u8>)>>,
    pub streams: BTreeMap<String, Tree>,
    /// One for each file that could not be read to its end. The rest of the log is still there.
    pub problems: Vec<Error>,
}

impl<'f> Log<'f> {
    fn new(folder: &'f Folder<'f>, check: Check) -> Self {
        Self {
            folder,
            check,
            segments: Vec::new(),
            parts: Vec::new(),
            kept_bytes: 0,
            reread: RefCell::new(None),
            streams: BTreeMap::new(),
            problems: Vec::new(),
        }
    }

    pub fn load(folder: &'f Folder<'f>, files: &[Stored]) -> Self {
        let mut log = Self::new(folder, Check::Records);
        log.add(files);
        log
    }

    /// Quicker than `load`, for a reader that parses the records it wants and reports those that it cannot.
    pub fn skim(folder: &'f Folder<'f>, files: &[Stored]) -> Self {
        let mut log = Self::new(folder, Check::Keys);
        log.add(files);
        log
    }

    /// Skims the log only if `wanted` accepts the bytes of one of its files, or one cannot be read.
    pub fn skim_if(folder: &'f Folder<'f>, files: &[Stored], wanted: impl Fn(&[u8]) -> bool) -> Option<Self> {
        let mut read = files.iter().map(|file| (file, folder.read(file)));
        let first_wanted = read.find(|(_, bytes)| bytes.as_ref().map_or(true, |bytes| wanted(bytes)))?;
        let mut log = Self::new(folder, Check::Keys);
        log.add_with(files, Some(first_wanted));
        Some(log)
    }

    /// Reads further files. Where they overlap those before, the earlier copy is used.
    pub fn add(&mut self, files: &[Stored]) {
        self.add_with(files, None);
    }

    fn add_with(&mut self, files: &[Stored], mut at_hand: Option<(&Stored, Result<Vec<u8>>)>) {
        let mut files: Vec<&Stored> = files.iter().collect();
        files.sort_by_key(|file| &file.name);
        for file in files {
            if file.is_part() {
                self.parts.push(file.clone());
                continue;
            }
            let bytes = at_hand
                .take_if(|(known, _)| *known == file)
                .map_or_else(|| self.folder.read(file), |(_, bytes)| bytes);
            if let Err(error) = bytes.and_then(|bytes| self.add_segment(file, bytes)) {
                self.problems.push(error.at(self.folder.relative(&file.name)));
            }
        }
    }

    fn add_segment(&mut self, file: &Stored, bytes: Vec<u8>) -> Result<()> {
        let segment::Parsed { header, entries, damage } = segment::parse(&bytes, self.check)?;
        let tip = self.streams.entry(header.stream.clone()).or_default().add(
            self.segments.len(),
            header.base(),
            entries,
        );
        self.kept_bytes += bytes.len();
        let bytes = (self.kept_bytes <= KEPT_BYTES).then_some(bytes);
        self.segments.push(Segment { file: file.clone(), header, tip, bytes });
        damage.map_or(Ok(()), Err)
    }

    /// Where each of a stream's segments ends, for the segments that `wanted` accepts.
    pub fn tips(&self, stream: &str, wanted: impl Fn(&Source) -> bool) -> Vec<Tip> {
        let segments = self
            .segments
            .iter()
            .filter(|segment| segment.header.stream == stream && wanted(&segment.header.source));
        segments.map(|segment| segment.tip).collect()
    }

    /// One branch for each ending of a stream, longest first.
    pub fn branches(&self, stream: &str) -> Vec<Branch<'_>> {
        self.streams.get(stream).map_or(Vec::new(), |tree| tree.branches_to(self.tips(stream, |_| true)))
    }

    pub fn header(&self, place: &Place) -> &Header {
        &self.segments[place.segment].header
    }

    /// The file that holds a record, as messages name it.
    pub fn file_of(&self, place: &Place) -> String {
        self.folder.relative(&self.segments[place.segment].file.name)
    }

    pub fn record(&self, place: &Place) -> Result<Record> {
        let json = self.with_segment(place, |bytes| place.entry.json(bytes))?;
        let json = json.and_then(|json| join_parts(self.folder, &self.parts, json));
        Ok(Record {
            kind: place.kind(),
            key: place.key(),
            json: json.map_err(|error| error.at(self.file_of(place)))?,
        })
    }

    /// Whether `test` accepts a record's bytes, without copying them. One that is not at hand passes.
    pub fn peek(&self, place: &Place, test: impl FnOnce(&[u8]) -> bool) -> bool {
        let is_elsewhere = |raw: &[u8]| raw.get(2..).is_some_and(|key| key.starts_with(PARTS.as_bytes()));
        self.with_segment(place, |bytes| {
            bytes.get(place.entry.rest.clone()).is_none_or(|raw| is_elsewhere(raw) || test(raw))
        }) != Ok(false)
    }

    fn with_segment<T>(&self, place: &Place, look: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let segment = &self.segments[place.segment];
        let mut reread = self.reread.borrow_mut();
        Ok(look(match (&segment.bytes, &*reread) {
            (Some(bytes), _) => bytes,
            (None, Some((index, bytes))) if *index == place.segment => bytes,
            (None, _) => &reread.insert((place.segment, self.folder.read(&segment.file)?)).1,
        }))
    }
}

/// The names of the files that hold a record's text, if the segment does not.
pub(super) fn part_names(json: &str) -> Option<Vec<String>> {
    json.strip_prefix("{\"")?.strip_prefix(PARTS)?;
    Json::parse_str(json).ok()?.get(PARTS).parse()
}

pub(super) fn join_parts(folder: &Folder<'_>, files: &[Stored], json: String) -> Result<String> {
    let Some(names) = part_names(&json) else { return Ok(json) };
    let lost = |cause: String| Error::new(cause).hint("bring the chat's files back with `git restore`");
    let mut bytes = Vec::new();
    for name in names {
        let part = files.iter().find(|file| file.name == name && bytes.len() < MAX_LINE_BYTES);
        bytes.append(&mut folder.read(part.ok_or_else(|| lost(format!("its part {name} is missing")))?)?);
    }
    let is_object = Json::parse(&bytes).is_ok_and(|json| json.root().is_object()) && !bytes.contains(&b'\n');
    String::from_utf8(bytes)
        .ok()
        .filter(|_| is_object)
        .ok_or_else(|| lost("one of its parts is damaged".into()))
}
