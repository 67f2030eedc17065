//! Transcripts that are a log of JSON rows, which most agents' are.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::chats::{Origin, Sink, Visitor};
use super::conversation::Event;
use crate::error::{Context, Error, Result};
use crate::files::json::Json;
use crate::files::lines::{Backward, Forward};
use crate::files::{self, Access, Draft};
use crate::store::{Key, Kind};

const LONG_LINE_BYTES: usize = 8 << 20;

/// A place between two rows.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub offset: u64,
    line: usize,
    /// A hash of the bytes just before, which tells a file that grew from one that was replaced.
    check: u64,
}

pub struct Transcript {
    path: PathBuf,
    file: File,
    /// When it was opened. Later rows are left for the next reader.
    pub len: u64,
}

impl Transcript {
    pub fn open(path: &Path) -> Result<Option<Self>> {
        // If that cannot be done now, the rows that are whole can still be read.
        let _ = files::finish_append(path);
        let Some(metadata) = files::optional(path.metadata()).at(path)?.filter(|found| found.is_file())
        else {
            return Ok(None);
        };
        Ok(Some(Self { path: path.to_owned(), file: File::open(path).at(path)?, len: metadata.len() }))
    }

    pub fn continues(&self, position: Position) -> Result<bool> {
        Ok(position.offset == 0
            || (position.offset <= self.len && self.check(position.offset)? == position.check))
    }

    /// The place at `offset`, which follows `line` lines.
    pub fn position(&self, offset: u64, line: usize) -> Result<Position> {
        Ok(Position { offset, line, check: self.check(offset)? })
    }

    /// For a log in which a line that cannot be read spoils the rest.
    pub fn lines(&self, range: Range<u64>) -> Forward<'_> {
        Forward::new(&self.file, range)
    }

    fn check(&self, offset: u64) -> Result<u64> {
        let mut bytes = vec![0; offset.min(512) as usize];
        let mut file = &self.file;
        file.seek(SeekFrom::Start(offset - bytes.len() as u64))
            .and_then(|_| file.read_exact(&mut bytes))
            .at(&self.path)?;
        Ok(xxhash_rust::xxh3::xxh3_64(&bytes))
    }

    /// Shows `visit` each row from `from` to `end`, with `None` for a line that is no JSON object. That
    /// line is reported, and never passed on: what cannot be parsed cannot be scanned.
    pub fn read(
        &self,
        from: Position,
        end: u64,
        sink: &mut dyn Sink,
        mut visit: impl FnMut(Option<&Json<'_>>, &mut dyn Sink) -> Result<()>,
    ) -> Result<Position> {
        let mut at = from;
        let mut lines = Forward::new(&self.file, from.offset..end);
        while let Some(line) =
            lines.next_line().map_err(|error| Error::from(error).at(&self.path).on_line(at.line + 1))?
        {
            let mut held = Vec::new();
            match row(line.bytes) {
                Ok(row) if line.bytes.len() > LONG_LINE_BYTES => {
                    visit(Some(&row), &mut Holding { sink, held: &mut held })?
                }
                Ok(row) => visit(Some(&row), sink)?,
                Err(_) if line.bytes.is_empty() => {}
                Err(error) => {
                    let error = Error::new(format!("line left out: {}", error.cause))
                        .at(&self.path)
                        .on_line(at.line + 1);
                    sink.skipped(
                        error.hint("the agent's own file still has it; to export it, repair the line"),
                    );
                    if !line.ended {
                        break;
                    }
                    visit(None, sink)?;
                }
            }
            (at.offset, at.line) = (line.range.end, at.line + usize::from(line.ended));
            for (kind, key, json) in held {
                lines.release();
                sink.record(kind, key, &json)?;
            }
        }
        Ok(if at.offset == from.offset { from } else { Position { check: self.check(at.offset)?, ..at } })
    }

    /// The first answer that `pick` gives, going forward from the start.
    pub fn find<T>(&self, mut pick: impl FnMut(&Json<'_>) -> Option<T>) -> Result<Option<T>> {
        let mut lines = Forward::new(&self.file, 0..self.len);
        while let Some(line) = lines.next_line().at(&self.path)? {
            if let Some(found) = row(line.bytes).ok().and_then(|row| pick(&row)) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The first answer that `pick` gives, going backward through the rows of `range` that contain `needle`.
    /// It is told where each row starts.
    pub fn find_back<T>(
        &self,
        range: Range<u64>,
        needle: &str,
        mut pick: impl FnMut(&Json<'_>, u64) -> Option<T>,
    ) -> Result<Option<T>> {
        let needle = memchr::memmem::Finder::new(needle);
        let mut lines = Backward::new(&self.file, range);
        while let Some(line) = lines.next_line().at(&self.path)? {
            let row = needle.find(line.bytes).and_then(|_| row(line.bytes).ok());
            if let Some(found) = row.and_then(|row| pick(&row, line.range.start)) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Shows `visit` the events of a file's rows, newest first.
    pub fn look_back(
        path: &Path,
        events: impl Fn(&Json<'_>) -> Vec<Event>,
        visit: &mut Visitor<'_>,
    ) -> Result<()> {
        let Some(transcript) = Self::open(path)? else { return Ok(()) };
        let stop = |row: &Json<'_>, _| {
            ControlFlow::break_value(events(row).into_iter().rev().try_for_each(&mut *visit))
        };
        transcript.find_back(0..transcript.len, "", stop).map(drop)
    }
}

/// Keeps a long line's records back until the line itself is out of memory: redacting makes two more copies.
struct Holding<'a> {
    sink: &'a mut dyn Sink,
    held: &'a mut Vec<(Kind, Option<Key>, String)>,
}

impl Sink for Holding<'_> {
    fn record(&mut self, kind: Kind, key: Option<Key>, json: &str) -> Result<()> {
        self.held.push((kind, key, json.to_owned()));
        Ok(())
    }

    fn title(&mut self, title: &str) {
        self.sink.title(title);
    }

    fn link(&mut self, stream: String) {
        self.sink.link(stream);
    }

    fn skipped(&mut self, problem: Error) {
        self.sink.skipped(problem);
    }

    fn keeps(&mut self, origin: Origin<'_>) -> bool {
        self.sink.keeps(origin)
    }
}

fn row(line: &[u8]) -> Result<Json<'_>> {
    let json = Json::parse(line)?;
    if json.root().is_object() { Ok(json) } else { Err(Error::new("not a JSON object")) }
}

/// Shows `visit` each row of a transcript that is in memory. A copy may end in half a row, which is left out.
pub fn each_row(bytes: &[u8], mut visit: impl FnMut(&Json<'_>) -> Result<()>) -> Result<()> {
    let bytes = files::without_bom(bytes);
    for (index, line) in bytes.split_inclusive(|&byte| byte == b'\n').enumerate() {
        match row(line.trim_ascii()) {
            Err(_) if line.trim_ascii().is_empty() || (index > 0 && !line.ends_with(b"\n")) => {}
            row => row.and_then(|row| visit(&row)).map_err(|error| error.on_line(index + 1))?,
        }
    }
    Ok(())
}

/// Takes the rows that [`append`] writes.
pub struct Rows<'a> {
    out: BufWriter<&'a mut dyn Write>,
    path: &'a Path,
}

impl Rows<'_> {
    pub fn push(&mut self, row: impl AsRef<str>) -> Result<()> {
        self.out.write_all(row.as_ref().as_bytes()).and_then(|()| self.out.write_all(b"\n")).at(self.path)
    }
}

/// Adds the rows that `fill` gives to a file, creating it if need be. On any error the file is as it was.
pub fn append(path: &Path, fill: impl FnOnce(&mut Rows<'_>) -> Result<()>) -> Result<()> {
    let write = |out: &mut dyn Write, start: &[u8]| {
        let mut rows = Rows { out: BufWriter::with_capacity(128 << 10, out), path };
        rows.out.write_all(start).at(path)?;
        fill(&mut rows)?;
        rows.out.flush().at(path)
    };
    let Some(old) = Transcript::open(path)? else {
        let mut draft = Draft::beside(path, Access::Private)?;
        write(&mut draft, b"")?;
        return draft.create();
    };
    let mut last = old.lines(old.len.saturating_sub(1)..old.len);
    let is_ended = last.next_line().at(path)?.is_none_or(|last| last.ended);
    files::append(path, |out| write(out, if is_ended { b"" } else { b"\n" }))
}
