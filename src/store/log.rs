//! Reads the files of one log, within limits.

use std::cell::RefCell;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::segment::{self, Check, Entry, PARTS};
use super::{Branch, Folder, Header, Key, Place, Record, Source, Stored, Tip, Tree, parts};
use crate::error::{Error, Result};
use crate::files::json::Json;

/// Segments past this many bytes are read again when they are needed, so that memory stays bounded.
const KEPT_BYTES: usize = 6 << 20;

/// The most that one log may have. A store that is small in git could otherwise fill the memory or the disk.
const MAX_RECORDS: usize = 4_000_000;
const MAX_STREAMS: usize = 10_000;
const MAX_ENDINGS: usize = 256;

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
    /// The record that each part belongs to.
    owners: HashMap<String, (Tip, Key)>,
    records: usize,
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
            owners: HashMap::default(),
            records: 0,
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

    /// Skims the log only if `wanted` accepts the bytes of one of its files, or one cannot be read or is a part, which may end mid-word.
    pub fn skim_if(folder: &'f Folder<'f>, files: &[Stored], wanted: impl Fn(&[u8]) -> bool) -> Option<Self> {
        let mut read = files.iter().map(|file| (file, folder.read(file)));
        let first_wanted =
            read.find(|(file, bytes)| file.is_part() || bytes.as_ref().map_or(true, |bytes| wanted(bytes)))?;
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
            if self.records > MAX_RECORDS {
                break;
            }
        }
        for tree in self.streams.values_mut().filter(|tree| tree.segments.len() > MAX_ENDINGS) {
            if tree.endings() > MAX_ENDINGS {
                let first = &self.segments[std::mem::take(&mut tree.segments)[0]];
                self.problems
                    .push(too_many(MAX_ENDINGS, "endings").at(self.folder.relative(&first.file.name)));
            }
        }
    }

    fn add_segment(&mut self, file: &Stored, bytes: Vec<u8>) -> Result<()> {
        let segment::Parsed { header, entries, damage } = segment::parse(&bytes, self.check)?;
        self.records += entries.len();
        if self.records > MAX_RECORDS {
            return Err(too_many(MAX_RECORDS, "records"));
        }
        if self.streams.len() == MAX_STREAMS && !self.streams.contains_key(&header.stream) {
            return Err(too_many(MAX_STREAMS, "streams"));
        }
        self.claim_parts(&bytes, header.base(), &entries)?;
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

    /// A part that many records named would be restored as many times.
    fn claim_parts(&mut self, bytes: &[u8], mut tip: Tip, entries: &[Entry]) -> Result<()> {
        for entry in entries {
            if is_in_parts(&bytes[entry.rest.clone()]) {
                for name in parts::names(&entry.json(bytes)?)?.into_iter().flatten() {
                    if *self.owners.entry(name).or_insert((tip, entry.key)) != (tip, entry.key) {
                        return Err(Error::new("names a part of another record").hint("remove it"));
                    }
                }
            }
            if entry.kind.in_sequence() {
                tip = tip.then(entry.key);
            }
        }
        Ok(())
    }

    /// The parts that no record names, which a killed writer has left.
    pub fn stray_parts(&self) -> impl Iterator<Item = &Stored> {
        self.parts.iter().filter(|part| self.problems.is_empty() && !self.owners.contains_key(&part.name))
    }

    /// Where each of a stream's segments ends, for the segments that `wanted` accepts.
    pub fn tips(&self, stream: &str, wanted: impl Fn(&Source) -> bool) -> Vec<Tip> {
        let indexes = self.streams.get(stream).into_iter().flat_map(|tree| &tree.segments);
        let segments = indexes.map(|&index| &self.segments[index]);
        segments.filter(|segment| wanted(&segment.header.source)).map(|segment| segment.tip).collect()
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
        let json = json.and_then(|json| parts::join(self.folder, &self.parts, json));
        Ok(Record {
            kind: place.kind(),
            key: place.key(),
            json: json.map_err(|error| error.at(self.file_of(place)))?,
        })
    }

    /// Shows `look` a record without copying it, and so with the store's own member, [`super::TAG_KEY`].
    pub fn view<T>(&self, place: &Place, look: impl Fn(&Json<'_>) -> T) -> Result<T> {
        let in_segment = self.with_segment(place, |bytes| {
            let line = place.entry.line(bytes).filter(|_| !is_in_parts(&bytes[place.entry.rest.clone()]))?;
            Json::parse(line).ok().map(|json| look(&json))
        })?;
        let damaged = |error: Error| error.at(self.file_of(place)).hint("bring it back with `git restore`");
        in_segment.map_or_else(|| Ok(look(&Json::parse_str(&self.record(place)?.json).map_err(damaged)?)), Ok)
    }

    /// Whether `test` accepts a record's bytes, without copying them. One that is not at hand passes.
    pub fn peek(&self, place: &Place, test: impl FnOnce(&[u8]) -> bool) -> bool {
        self.with_segment(place, |bytes| {
            bytes.get(place.entry.rest.clone()).is_none_or(|raw| is_in_parts(raw) || test(raw))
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

/// `rest` is a record's text after its tag.
fn is_in_parts(rest: &[u8]) -> bool {
    let members = rest.strip_prefix(b",").unwrap_or(rest);
    members.strip_prefix(b"\"").is_some_and(|key| key.starts_with(PARTS.as_bytes()))
}

fn too_many(limit: usize, things: &str) -> Error {
    Error::new(format!("its chat has more than the limit of {limit} {things}"))
        .hint("remove the chat's files, or run `ridealong chat forget` with its id")
}
