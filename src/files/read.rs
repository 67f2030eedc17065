//! Reading files that may be absent, and that people may have edited.

use std::borrow::Cow;
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::json::Json;
use crate::error::{Context, Error, Result};

/// The largest settings, plan or instruction file that is read.
pub const MAX_TEXT_BYTES: u64 = 64 << 20;

/// Turns "no such file" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// A folder's entries, in no order; none if it is absent.
pub fn list(folder: &Path) -> Result<Vec<DirEntry>> {
    let entries = optional(fs::read_dir(folder)).at(folder)?;
    entries.into_iter().flatten().collect::<io::Result<_>>().at(folder)
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// A file's text without its byte order mark.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let mut text = read_verbatim(path)?;
    if let Some(text) = text.as_mut().filter(|text| text.starts_with('\u{feff}')) {
        text.remove(0);
    }
    Ok(text)
}

/// A file's text as it is, for an edit in place.
pub fn read_verbatim(path: &Path) -> Result<Option<String>> {
    let not_text = |_| Error::new("not UTF-8 text").at(path).hint("save it as UTF-8 text");
    read_bytes(path)?.map(|bytes| String::from_utf8(bytes).map_err(not_text)).transpose()
}

pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    optional(fs::metadata(path)).at(path)?.map(|metadata| read_seen(path, &metadata)).transpose()
}

/// Refuses a pipe, which would never end, and a file that would fill the memory.
pub fn read_seen(path: &Path, metadata: &Metadata) -> Result<Vec<u8>> {
    if !metadata.is_file() {
        return Err(Error::new("not a regular file").at(path).hint("replace it with a text file"));
    }
    if metadata.len() > MAX_TEXT_BYTES {
        let cause = format!("larger than the limit of {} MB", MAX_TEXT_BYTES >> 20);
        return Err(Error::new(cause).at(path).hint("shorten it or move it away"));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path).and_then(|file| file.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)).at(path)?;
    Ok(bytes)
}

/// A JSON file of our own. One whose `version` is newer is refused by name, whatever else has changed.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, version: u32) -> Result<Option<T>> {
    let Some(text) = read_text(path)? else { return Ok(None) };
    match Json::parse_str(&text).at(path)?.get("version").parse::<u32>() {
        Some(found) if found > version => {
            Err(Error::new("written by a newer ridealong").at(path).hint("upgrade ridealong"))
        }
        _ => serde_json::from_str(&text).at(path),
    }
}

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_text(path)?.map(|text| parse_toml(&text).at(path)).transpose()
}

pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let ours = Error::new(error.message()).hint("correct the file, then run the command again");
        match error.span() {
            Some(span) => ours.on_line(line_at(text, span.start)),
            None => ours,
        }
    })
}

/// Text whose lines end in LF. Where some do, a lone CR is no line end, and stays.
pub fn with_lf(text: &str) -> Cow<'_, str> {
    match text.contains('\r') {
        false => text.into(),
        true if text.contains('\n') => text.replace("\r\n", "\n").into(),
        true => text.replace('\r', "\n").into(),
    }
}

/// The line, counted from 1, in which a byte of `text` stands.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// `path` with the links resolved in as much of it as exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolved = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned()).components().collect()
}

/// Fails unless `relative` stays under `base` and no part of it is a symbolic link.
pub fn refuse_links(base: &Path, relative: impl AsRef<Path>) -> Result<()> {
    let relative = relative.as_ref();
    if !relative.components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(Error::new(format!("leaves {}", base.display())).at(relative));
    }
    let mut path = base.to_owned();
    for part in relative.components() {
        path.push(part);
        match optional(fs::symlink_metadata(&path)).at(&path)? {
            Some(metadata) if metadata.is_symlink() => {
                return Err(Error::new("a symbolic link, which is not followed")
                    .at(path)
                    .hint("remove the link"));
            }
            Some(_) => {}
            None => break,
        }
    }
    Ok(())
}

/// Enough of a file's metadata to tell that it has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub len: u64,
    /// Nanoseconds since 1970.
    pub modified: i64,
}

impl Stamp {
    /// `None` if the file is absent or out of reach.
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }

    pub fn time(self) -> Timestamp {
        Timestamp::from_nanosecond(self.modified.into()).unwrap_or_default()
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok().and_then(|time| Timestamp::try_from(time).ok());
        Self { len: metadata.len(), modified: modified.unwrap_or_default().as_nanosecond() as i64 }
    }
}
