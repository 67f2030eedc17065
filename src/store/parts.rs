//! A record that is too long for a segment lies in files of its own.

use super::segment::PARTS;
use super::{Folder, Stored};
use crate::error::{Error, Result};
use crate::files::json::Json;
use crate::files::lines::MAX_LINE_BYTES;

/// A longer record is cut into files of this size, which no host refuses.
pub const PART_BYTES: usize = 8 << 20;
pub const MAX_PARTS: usize = MAX_LINE_BYTES / PART_BYTES;

pub fn too_long() -> Error {
    Error::new(format!("a record is longer than the limit of {} MB", MAX_LINE_BYTES >> 20))
}

/// The names of the files that hold a record's text, if the segment does not.
pub fn names(json: &str) -> Result<Option<Vec<String>>> {
    if !json.strip_prefix("{\"").is_some_and(|key| key.starts_with(PARTS)) {
        return Ok(None);
    }
    let json = Json::parse_str(json)?;
    match json.get(PARTS).children().nth(MAX_PARTS) {
        Some(_) => Err(too_long().hint("remove the file")),
        None => Ok(json.get(PARTS).parse()),
    }
}

pub fn join(folder: &Folder<'_>, files: &[Stored], json: String) -> Result<String> {
    let Some(names) = names(&json)? else { return Ok(json) };
    let lost = |cause: String| Error::new(cause).hint("bring the chat's files back with `git restore`");
    let mut bytes = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let part = files.iter().find(|file| file.name == *name && !names[..index].contains(name));
        bytes.append(&mut folder.read(part.ok_or_else(|| lost(format!("its part {name} is missing")))?)?);
        if bytes.len() > MAX_LINE_BYTES {
            return Err(too_long().hint("remove the file"));
        }
    }
    let is_object = Json::parse(&bytes).is_ok_and(|json| json.root().is_object()) && !bytes.contains(&b'\n');
    String::from_utf8(bytes)
        .ok()
        .filter(|_| is_object)
        .ok_or_else(|| lost("one of its parts is damaged".into()))
}
