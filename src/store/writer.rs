//! Adds records to a stream without ever changing a file that git knows.

use std::fs::{self, File};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::parts::{self, PART_BYTES};
use super::segment::{self, PARTS};
use super::{Folder, Header, Key, Kind, Source, Stored, Tip, random_name};
use crate::error::{Context, Result};
use crate::files::lines::MAX_LINE_BYTES;
use crate::files::{self, Draft, Stamp};

/// A segment takes no more records once it has passed this size.
const SEGMENT_BYTES: usize = 2 << 20;
/// How long git may hold its index before we assume that it is not reading our file.
const INDEX_PATIENCE: Duration = Duration::from_millis(500);

/// A file that a writer made or extended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Written {
    pub name: String,
    pub stamp: Stamp,
}

/// A stream's newest segment, which git did not know when the index was as stamped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenSegment {
    file: Written,
    index: Option<Stamp>,
    tip: Tip,
}

impl OpenSegment {
    pub fn name(&self) -> &str {
        &self.file.name
    }
}

pub struct Writer<'a> {
    folder: &'a Folder<'a>,
    id: &'a str,
    stream: &'a str,
    source: &'a dyn Fn() -> Result<Source>,
    open: Option<OpenSegment>,
    /// Records not yet on disk, and the sequence before them.
    buffer: Vec<u8>,
    buffer_base: Tip,
    tip: Tip,
    /// The parts that those records name. They appear only with them.
    parts: Vec<(String, Draft)>,
    is_only_copy: bool,
    written: Vec<Written>,
}

impl<'a> Writer<'a> {
    /// Continues a stream from `tip`. `source` is called only if a segment has to be started.
    pub fn new(
        folder: &'a Folder<'a>,
        (id, stream): (&'a str, &'a str),
        source: &'a dyn Fn() -> Result<Source>,
        tip: Tip,
        open: Option<OpenSegment>,
    ) -> Self {
        Self {
            folder,
            id,
            stream,
            source,
            open,
            buffer: Vec::new(),
            buffer_base: tip,
            tip,
            parts: Vec::new(),
            is_only_copy: false,
            written: Vec::new(),
        }
    }

    /// For records that cannot be written again, and so must survive a power cut.
    pub fn of_only_copy(self) -> Self {
        Self { is_only_copy: true, ..self }
    }

    pub fn tip(&self) -> Tip {
        self.tip
    }

    /// Adds a record: one JSON object, on one line.
    pub fn push(&mut self, kind: Kind, key: Key, json: &str) -> Result<()> {
        if json.len() > MAX_LINE_BYTES {
            return Err(parts::too_long().at(self.folder.relative(self.id)));
        } else if json.len() > PART_BYTES {
            let mut names = Vec::new();
            for (indent, part) in parts::cut(json) {
                let name = self.new_name("part", self.tip);
                self.parts.push((name.clone(), self.folder.draft(&name, &[&indent, part])?));
                names.push(name);
            }
            segment::encode(&mut self.buffer, kind, key, &serde_json::json!({ PARTS: names }).to_string());
        } else {
            segment::encode(&mut self.buffer, kind, key, json);
        }
        if kind.in_sequence() {
            self.tip = self.tip.then(key);
        }
        if self.buffer.len() >= SEGMENT_BYTES || !self.parts.is_empty() { self.flush() } else { Ok(()) }
    }

    /// Passes over a record of the sequence that the store has already.
    pub fn skip(&mut self, key: Key) -> Result<()> {
        self.flush()?;
        self.tip = self.tip.then(key);
        self.buffer_base = self.tip;
        Ok(())
    }

    /// Returns the files written, and the segment that the next writer may extend.
    pub fn finish(mut self) -> Result<(Vec<Written>, Option<OpenSegment>)> {
        self.flush()?;
        Ok((self.written, self.open))
    }

    fn flush(&mut self) -> Result<()> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        self.folder.refuse_links()?;
        let mut records = std::mem::take(&mut self.buffer);
        self.open = match self.open.take() {
            Some(open) if self.parts.is_empty() && self.may_extend(&open)? => {
                Some(self.extend(open, &records)?)
            }
            _ => Some(self.start(&records)?),
        };
        records.clear();
        (self.buffer, self.buffer_base) = (records, self.tip);
        Ok(())
    }

    fn start(&mut self, records: &[u8]) -> Result<OpenSegment> {
        let header = segment::encode_header(&Header::new(self.stream, self.buffer_base, (self.source)()?))?;
        let index = self.folder.index_stamp();
        let name = self.new_name("jsonl", self.buffer_base);
        let segment = self.folder.draft(&name, &[&header, records])?;
        for (name, part) in std::mem::take(&mut self.parts) {
            self.put(name, part, Draft::create)?;
        }
        Ok(OpenSegment { file: self.put(name, segment, Draft::create)?, index, tip: self.tip })
    }

    fn new_name(&self, extension: &str, base: Tip) -> String {
        format!("{}.{:06}-{}.{extension}", self.id, base.len, random_name())
    }

    fn put(&mut self, name: String, draft: Draft, place: fn(Draft) -> Result<()>) -> Result<Written> {
        let path = self.folder.path(&name);
        if self.is_only_copy {
            draft.as_file().sync_data().at(&path)?;
        }
        place(draft)?;
        let file = Written { name, stamp: Stamp::of(&path).unwrap_or_default() };
        self.written.push(file.clone());
        Ok(file)
    }

    fn may_extend(&self, open: &OpenSegment) -> Result<bool> {
        let path = self.folder.path(&open.file.name);
        let as_we_left_it = fs::symlink_metadata(&path).is_ok_and(|now| Stamp::from(&now) == open.file.stamp);
        if open.tip != self.buffer_base
            || open.file.stamp.len >= SEGMENT_BYTES as u64
            || !as_we_left_it
            || self.folder.index_is_locked()
        {
            return Ok(false);
        }
        if self.folder.index_stamp() == open.index {
            return Ok(true);
        }
        Ok(!self.folder.git_knows(&open.file.name, &fs::read(&path).at(&path)?)?)
    }

    /// Puts a longer copy in the file's place. Appending could leave half a record, for git to commit.
    fn extend(&mut self, open: OpenSegment, records: &[u8]) -> Result<OpenSegment> {
        let OpenSegment { file: Written { name, stamp: old }, index, .. } = open;
        let path = self.folder.path(&name);
        let Some(mut shorter) = files::optional(File::open(&path)).at(&path)? else {
            return self.start(records);
        };
        let mut longer = self.folder.draft(&name, &[])?;
        io::copy(&mut shorter, &mut longer.as_file()).and_then(|_| longer.write_all(records)).at(&path)?;
        drop(shorter);
        // Copying takes a moment, in which git may have begun to read the file, or to remove it.
        if self.folder.index_is_locked() || Stamp::of(&path) != Some(old) {
            return self.start(records);
        }
        let file = self.put(name, longer, Draft::replace_lazily)?;

        // `git add` may have read the file meanwhile. If so, it must end up as git saw it.
        self.folder.wait_for_index();
        let index_now = self.folder.index_stamp();
        let staged_len = if index_now == index { None } else { self.folder.staged_len(&file.name)? };
        if staged_len.is_some_and(|len| len != file.stamp.len) {
            let moved = self.start(records)?;
            let mut bytes = fs::read(&path).at(&path)?;
            bytes.truncate(old.len as usize);
            let shorter = self.folder.draft(&file.name, &[&bytes])?;
            self.folder.wait_for_index();
            if self.folder.staged_len(&file.name)? != Some(file.stamp.len) {
                self.put(file.name, shorter, Draft::replace_lazily)?;
            }
            return Ok(moved);
        }
        // If it is staged, the old stamp makes the next writer look again.
        let index = if staged_len.is_some() { index } else { index_now };
        Ok(OpenSegment { file, index, tip: self.tip })
    }
}

impl Folder<'_> {
    /// After `git reset HEAD~` a file is untracked again, yet a commit that was pushed may hold it.
    fn git_knows(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        self.repo.with(|repo| {
            Ok(repo.blob_size(repo.blob_id(bytes)?)?.is_some()
                || repo.staged_blob(&self.relative(name))?.is_some())
        })
    }

    fn staged_len(&self, name: &str) -> Result<Option<u64>> {
        self.repo.with(|repo| match repo.staged_blob(&self.relative(name))? {
            Some(blob) => repo.blob_size(blob),
            None => Ok(None),
        })
    }

    fn wait_for_index(&self) {
        let started = Instant::now();
        while self.index_is_locked() && started.elapsed() < INDEX_PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn index_stamp(&self) -> Option<Stamp> {
        Stamp::of(self.repo.index_path())
    }

    fn index_is_locked(&self) -> bool {
        self.repo.index_path().with_extension("lock").exists()
    }
}

/// Removes a file unless git knows it, and says whether it did.
pub fn withdraw(folder: &Folder<'_>, file: &Stored) -> Result<bool> {
    if !folder.path(&file.name).exists() {
        return Ok(true);
    }
    let (index, bytes) = (folder.index_stamp(), folder.read(file)?);
    if folder.index_is_locked() || folder.git_knows(&file.name, &bytes)? {
        return Ok(false);
    }
    files::remove(&folder.path(&file.name))?;
    // `git add` may have read it meanwhile.
    folder.wait_for_index();
    let is_staged = folder.index_stamp() != index && folder.git_knows(&file.name, &bytes)?;
    if is_staged { folder.create(&file.name, &[&bytes]).map(|()| false) } else { Ok(true) }
}
