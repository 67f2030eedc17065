//! Adds records to a stream without ever changing a file that git knows.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::segment::{self, Check, PARTS};
use super::{Folder, Header, Key, Kind, Source, Stored, Tip, random_name, tree};
use crate::error::{Context, Result};
use crate::files::{self, Stamp};

/// A segment takes no more records once it has passed this size.
const SEGMENT_BYTES: usize = 2 << 20;
/// A longer record is cut into files of this size, which no host refuses.
const PART_BYTES: usize = 8 << 20;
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
            written: Vec::new(),
        }
    }

    pub fn tip(&self) -> Tip {
        self.tip
    }

    /// Adds a record: one JSON object, on one line.
    pub fn push(&mut self, kind: Kind, key: Key, json: &str) -> Result<()> {
        if json.len() > PART_BYTES {
            let mut names = Vec::new();
            for part in json.as_bytes().chunks(PART_BYTES) {
                names.push(self.create("part", self.tip, &[part])?.name);
            }
            segment::encode(&mut self.buffer, kind, key, &serde_json::json!({ PARTS: names }).to_string());
        } else {
            segment::encode(&mut self.buffer, kind, key, json);
        }
        if kind.in_sequence() {
            self.tip = self.tip.then(key);
        }
        if self.buffer.len() >= SEGMENT_BYTES { self.flush() } else { Ok(()) }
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
            Some(open) if self.may_extend(&open)? => Some(self.extend(open, &records)?),
            _ => Some(self.start(&records)?),
        };
        records.clear();
        (self.buffer, self.buffer_base) = (records, self.tip);
        Ok(())
    }

    fn start(&mut self, records: &[u8]) -> Result<OpenSegment> {
        let header = serde_json::to_vec(&Header::new(self.stream, self.buffer_base, (self.source)()?))?;
        let index = self.folder.index_stamp();
        Ok(OpenSegment {
            file: self.create("jsonl", self.buffer_base, &[&header, b"\n", records])?,
            index,
            tip: self.tip,
        })
    }

    fn create(&mut self, extension: &str, base: Tip, chunks: &[&[u8]]) -> Result<Written> {
        let name = format!("{}.{:06}-{}.{extension}", self.id, base.len, random_name());
        let path = self.folder.path(&name);
        self.folder.create(&name, chunks)?;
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

    fn extend(&mut self, open: OpenSegment, records: &[u8]) -> Result<OpenSegment> {
        let OpenSegment { file: Written { name, stamp: old }, index, .. } = open;
        let path = self.folder.path(&name);
        let Some(mut file) = files::optional(File::options().append(true).open(&path)).at(&path)? else {
            return self.start(records);
        };
        if let Err(error) = file.write_all(records) {
            return file.set_len(old.len).and(Err(error)).at(path);
        }

        // `git add` may have read the file meanwhile. If so, it must end up as git saw it.
        self.folder.wait_for_index();
        let index_now = self.folder.index_stamp();
        let staged_len = if index_now == index { None } else { self.folder.staged_len(&name)? };
        let appended = old.len..old.len + records.len() as u64;
        let mut moved_to = None;
        if let Some(len) = staged_len.filter(|&len| len != appended.end) {
            moved_to = Some(self.start(records)?);
            file.set_len(if appended.contains(&len) { len } else { old.len }).at(&path)?;
        }
        let file = Written { name, stamp: Stamp::from(&file.metadata().at(&path)?) };
        self.written.push(file.clone());
        // If it is staged, the old stamp makes the next writer look again.
        let index = if staged_len.is_some() { index } else { index_now };
        Ok(moved_to.unwrap_or(OpenSegment { file, index, tip: self.tip }))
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

/// Passes each record of one segment through `change`, which returns its new text if it has one. If any
/// has, the segment is written anew under another name, since two clones that edit one file would conflict.
pub fn rewrite(
    folder: &Folder<'_>,
    id: &str,
    (file, siblings): (&Stored, &[Stored]),
    dry_run: bool,
    mut change: impl FnMut(&str) -> Result<Option<String>>,
) -> Result<()> {
    if file.is_part() {
        return Ok(());
    }
    let (bytes, name) = (folder.read(file)?, folder.relative(&file.name));
    let segment::Parsed { header, entries, damage } = segment::parse(&bytes, Check::Records).at(&name)?;
    damage.map_or(Ok(()), Err).at(&name)?;
    let (mut records, mut old_files, mut changed) = (Vec::new(), vec![file.name.clone()], false);
    for entry in entries {
        let json = entry.json(&bytes)?;
        old_files.extend(tree::part_names(&json).into_iter().flatten());
        let json = tree::join_parts(folder, siblings, json).at(&name)?;
        let new = change(&json).at(&name)?;
        changed |= new.is_some();
        records.push((entry, new.unwrap_or(json)));
    }
    // A foreign file holds more than its records, and only they are written anew.
    if !changed && folder.foreign_reader(file).is_some() {
        let bytes = folder.read_verbatim(file)?;
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().map(str::trim) {
            // What cannot be scanned does not stay.
            changed |= !line.is_empty() && !matches!(change(line), Ok(None));
        }
    }
    if changed && !dry_run {
        let source = || Ok(header.source.clone());
        let mut writer = Writer::new(folder, (id, &header.stream), &source, header.base(), None);
        records.iter().try_for_each(|(entry, json)| writer.push(entry.kind, entry.key, json))?;
        writer.finish()?;
        old_files.iter().try_for_each(|name| files::remove(&folder.path(name)).map(drop))?;
    }
    Ok(())
}
