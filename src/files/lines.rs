//! Reading a log line by line, from either end, in memory that follows its longest line.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

/// The longest line that is read. A longer one is an error.
pub const MAX_LINE_BYTES: usize = 256 << 20;
const FIRST_READ: usize = 16 << 10;
const LARGEST_READ: usize = 256 << 10;

pub struct Line<'a> {
    /// Without the line end, a byte order mark or surrounding white space.
    pub bytes: &'a [u8],
    /// Its place in the file, line end included.
    pub range: Range<u64>,
    /// False for a last line with no line end, which may still be being written.
    pub ended: bool,
}

impl<'a> Line<'a> {
    fn new(raw: &'a [u8], start: u64) -> Self {
        let bytes = super::without_bom(raw).trim_ascii();
        Self { bytes, range: start..start + raw.len() as u64, ended: raw.ends_with(b"\n") }
    }
}

fn too_long() -> io::Error {
    io::Error::other(format!("a line is longer than the limit of {} MB", MAX_LINE_BYTES >> 20))
}

/// The lines in a range of a file, first to last.
pub struct Forward<'f> {
    file: &'f File,
    /// The part of the range that is not yet in the buffer.
    unread: Range<u64>,
    buffer: Vec<u8>,
    /// Where the next line starts, in the buffer and in the file.
    start: usize,
    offset: u64,
    next_read: usize,
}

impl<'f> Forward<'f> {
    pub fn new(file: &'f File, range: Range<u64>) -> Self {
        Self { file, offset: range.start, unread: range, buffer: Vec::new(), start: 0, next_read: FIRST_READ }
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        let mut searched = 0;
        let len = loop {
            let unread = &self.buffer[self.start..];
            if let Some(end) = memchr::memchr(b'\n', &unread[searched..]) {
                break searched + end + 1;
            }
            searched = unread.len();
            if searched > MAX_LINE_BYTES {
                return Err(too_long());
            }
            if self.fill()? == 0 {
                break searched;
            }
        };
        let line = Line::new(&self.buffer[self.start..][..len], self.offset);
        self.start += len;
        self.offset += len as u64;
        Ok((len > 0).then_some(line))
    }

    /// Gives back the memory of the lines that have been read.
    pub fn release(&mut self) {
        self.buffer = self.buffer[std::mem::take(&mut self.start)..].to_vec();
    }

    fn fill(&mut self) -> io::Result<usize> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let left = self.unread.end.saturating_sub(self.unread.start);
        if left == 0 {
            return Ok(0);
        }
        let (kept, wanted) = (self.buffer.len(), left.min(self.next_read as u64) as usize);
        self.next_read = (self.next_read * 4).min(LARGEST_READ);
        self.buffer.resize(kept + wanted, 0);
        // Another reader of the same file may have moved its cursor.
        self.file.seek(SeekFrom::Start(self.unread.start))?;
        let read = self.file.read(&mut self.buffer[kept..])?;
        self.unread.start += read as u64;
        self.buffer.truncate(kept + read);
        Ok(read)
    }
}

/// The lines in a range of a file, last to first.
pub struct Backward<'f> {
    file: &'f File,
    /// The part of the range that is not yet in the buffer.
    unread: Range<u64>,
    buffer: Vec<u8>,
    /// Where the next line ends in the buffer.
    end: usize,
}

impl<'f> Backward<'f> {
    pub fn new(file: &'f File, range: Range<u64>) -> Self {
        Self { file, unread: range, buffer: Vec::new(), end: 0 }
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        let start = loop {
            match memchr::memrchr(b'\n', &self.buffer[..self.end.saturating_sub(1)]) {
                Some(previous_end) => break previous_end + 1,
                None if self.unread.is_empty() => break 0,
                None if self.end > MAX_LINE_BYTES => return Err(too_long()),
                None => self.fill()?,
            }
        };
        let end = std::mem::replace(&mut self.end, start);
        Ok((end > 0).then(|| Line::new(&self.buffer[start..end], self.unread.end + start as u64)))
    }

    fn fill(&mut self) -> io::Result<()> {
        let wanted = (self.unread.end - self.unread.start).min(self.end.max(FIRST_READ) as u64) as usize;
        self.unread.end -= wanted as u64;
        self.buffer.resize(wanted + self.end, 0);
        self.buffer.copy_within(..self.end, wanted);
        self.end += wanted;
        self.file.seek(SeekFrom::Start(self.unread.end))?;
        self.file.read_exact(&mut self.buffer[..wanted])
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn both_directions_see_the_same_lines() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let lines: Vec<String> = (0..random.usize(0..12))
                .map(|_| random.alphabetic().to_string().repeat(1 << random.usize(0..17)))
                .collect();
            let text = lines.join("\r\n") + if random.bool() && !lines.is_empty() { "\n" } else { "" };
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(text.as_bytes()).unwrap();

            let (mut ahead, mut back) = (Vec::new(), Vec::new());
            let mut forward = Forward::new(&file, 0..u64::MAX);
            while let Some(line) = forward.next_line().unwrap() {
                ahead.push((line.bytes.to_vec(), line.range));
            }
            let mut backward = Backward::new(&file, 0..text.len() as u64);
            while let Some(line) = backward.next_line().unwrap() {
                back.insert(0, (line.bytes.to_vec(), line.range));
            }
            assert!(ahead.iter().map(|(bytes, _)| &bytes[..]).eq(lines.iter().map(String::as_bytes)));
            assert!(ahead == back);
        }
    }
}
