//! A folder of segments, in the work tree or in a commit, and the names of its files.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Record, segment};
use crate::error::{Context, Error, Result};
use crate::files::{self, Access, Draft};
use crate::git::{ObjectId, SharedRepo, TreeEntry};

/// No file that we write comes near this, so a larger one is refused unread.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// A file of a log: a segment, or a part of one long record.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stored {
    pub name: String,
    /// Set when it is read from git's objects instead of the work tree.
    pub blob: Option<ObjectId>,
}

impl Stored {
    pub(super) fn is_part(&self) -> bool {
        self.name.ends_with(".part")
    }
}

/// A folder's files, by the id of their log.
#[derive(Default)]
pub struct Listing {
    pub logs: BTreeMap<String, Vec<Stored>>,
    pub problems: Vec<Error>,
}

pub struct Folder<'a> {
    pub(super) repo: &'a SharedRepo,
    /// From the root, with forward slashes.
    relative: String,
    absolute: PathBuf,
    /// How the names of its files end.
    endings: &'static [&'static str],
    foreign: Option<Box<ForeignReader>>,
}

/// Turns a file that another tool left as `<id>.jsonl` into the first records of that log.
type ForeignReader = dyn Fn(&[u8]) -> Result<Vec<Record>> + Send + Sync;

impl<'a> Folder<'a> {
    pub fn new(repo: &'a SharedRepo, relative: String) -> Self {
        Self {
            repo,
            absolute: repo.root().join(&relative),
            relative,
            endings: &[".jsonl", ".part"],
            foreign: None,
        }
    }

    /// For a folder of whole documents, which are named as segments are.
    pub fn holding(self, endings: &'static [&'static str]) -> Self {
        Self { endings, ..self }
    }

    fn holds(&self, name: &str) -> bool {
        self.endings.iter().any(|ending| name.ends_with(ending))
    }

    /// Makes a file appear whole, under a name that is not taken.
    pub fn create(&self, name: &str, chunks: &[&[u8]]) -> Result<()> {
        self.draft(name, chunks)?.create()
    }

    pub(super) fn draft(&self, name: &str, chunks: &[&[u8]]) -> Result<Draft> {
        self.refuse_links()?;
        let path = self.path(name);
        let mut draft = Draft::beside(&path, Access::Shared)?;
        chunks.iter().try_for_each(|chunk| draft.write_all(chunk)).at(&path)?;
        Ok(draft)
    }

    pub fn with_foreign(self, reader: Box<ForeignReader>) -> Self {
        Self { foreign: Some(reader), ..self }
    }

    pub(super) fn foreign_reader(&self, file: &Stored) -> Option<&ForeignReader> {
        self.foreign.as_deref().filter(|_| file.name.split_once('.').is_some_and(|(_, rest)| rest == "jsonl"))
    }

    /// Where one of its files lies, as git and messages name it.
    pub fn relative(&self, name: &str) -> String {
        format!("{}/{name}", self.relative)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.absolute.join(name)
    }

    /// A repository could make the folder a link, to have us read or write elsewhere.
    pub fn refuse_links(&self) -> Result<()> {
        files::refuse_links(self.repo.root(), &self.relative)
    }

    /// The files in the work tree.
    pub fn list(&self) -> Result<Listing> {
        self.list_with(|_, _| {})
    }

    /// The same, showing `look` each name and its entry, which has its metadata quicker than a path does.
    pub fn list_with(&self, mut look: impl FnMut(&str, &fs::DirEntry)) -> Result<Listing> {
        self.refuse_links()?;
        let mut listing = Listing::default();
        for entry in files::list(&self.path(""))? {
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            let name =
                entry.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
            look(&name, &entry);
            self.add(&mut listing, Stored { name, blob: None }, is_file);
        }
        Ok(listing)
    }

    /// The files in a commit.
    pub fn list_in(&self, commit: Option<ObjectId>) -> Result<Listing> {
        Ok(self.listing_of(self.repo.with(|repo| repo.entries(commit, &self.relative))?))
    }

    /// The names of the logs' files in a commit.
    pub fn names_in(&self, commit: Option<ObjectId>) -> Result<foldhash::HashSet<String>> {
        let entries = self.repo.with(|repo| repo.entries(commit, &self.relative))?;
        Ok(entries.into_iter().map(|entry| entry.name).filter(|name| self.holds(name)).collect())
    }

    /// Every file that one log has had in a commit's history.
    pub fn past_files(&self, commit: ObjectId, id: &str) -> Result<Vec<Stored>> {
        let entries = self.repo.with(|repo| repo.past_entries(commit, &self.relative, &format!("{id}.")))?;
        Ok(self.listing_of(entries).logs.remove(id).unwrap_or_default())
    }

    fn listing_of(&self, entries: Vec<TreeEntry>) -> Listing {
        let mut listing = Listing::default();
        for entry in entries {
            self.add(&mut listing, Stored { name: entry.name, blob: Some(entry.id) }, entry.is_file);
        }
        listing
    }

    fn add(&self, listing: &mut Listing, file: Stored, is_file: bool) {
        if !self.holds(&file.name) {
            return;
        }
        let id = id_of(&file.name);
        let checked = match is_file {
            true => check_id(id),
            false => Err(Error::new("not a regular file, so it is not read")),
        };
        match checked {
            Ok(()) => listing.logs.entry(id.to_owned()).or_default().push(file),
            Err(error) => listing.problems.push(error.at(self.relative(&file.name)).hint("remove it")),
        }
    }

    /// A foreign file reads as the segment that would hold its records.
    pub fn read(&self, file: &Stored) -> Result<Vec<u8>> {
        let bytes = self.read_verbatim(file)?;
        let Some(reader) = self.foreign_reader(file) else { return Ok(bytes) };
        let records = reader(&bytes).map_err(|error| Error { hint: None, ..error });
        segment::first_of(&records.at(self.relative(&file.name)).hint("repair the file, or remove it")?)
    }

    pub(super) fn read_verbatim(&self, file: &Stored) -> Result<Vec<u8>> {
        let within_limit =
            |size: u64| match size <= MAX_FILE_BYTES {
                true => Ok(()),
                false => Err(Error::new(format!("larger than the limit of {} MB", MAX_FILE_BYTES >> 20))
                    .hint("remove it")),
            };
        let from_disk = || {
            let opened = fs::File::open(self.path(&file.name))?;
            let size = opened.metadata()?.len();
            within_limit(size)?;
            let mut bytes = Vec::with_capacity(size as usize);
            opened.take(size).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let from_git = |blob| {
            self.repo.with(|repo| {
                let absent = || Error::new("not fetched into this partial clone yet").hint("run `git pull`");
                within_limit(repo.blob_size(blob)?.ok_or_else(absent)?)?;
                repo.blob(blob)
            })
        };
        file.blob.map_or_else(from_disk, from_git).at(self.relative(&file.name))
    }
}

/// The log that a file belongs to.
pub fn id_of(name: &str) -> &str {
    name.split('.').next().unwrap_or_default()
}

/// Whether `id` can be part of a file name on any system, and an argument to any program.
pub fn is_valid_id(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && !id.starts_with('-')
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
}

pub fn check_id(id: &str) -> Result<()> {
    match is_valid_id(id) {
        true => Ok(()),
        false => Err(Error::new(format!("{id:?} is not a usable id: only letters, digits, `-` and `_` are"))),
    }
}

/// Git will not switch or merge over an untracked file, even an equal one, so no name is ever used twice.
pub fn random_name() -> String {
    std::iter::repeat_with(|| fastrand::digit(36)).take(8).collect()
}
