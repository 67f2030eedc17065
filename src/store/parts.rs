//! A record that is too long for a segment lies in files of its own.

use super::segment::{self, PARTS};
use super::{Folder, Stored};
use crate::error::{Error, Result};
use crate::files::json::Json;
use crate::files::lines::MAX_LINE_BYTES;

/// A longer record is cut into files of this size. Git sorts a file's pieces into about 100,000 bins, so at
/// 8 MB any two files fill them alike, and are taken for a rename.
pub const PART_BYTES: usize = 2 << 20;
/// No reader of this format takes more, so the longest records have larger parts.
const MAX_PARTS: usize = 32;

pub fn too_long() -> Error {
    Error::new(format!("a record is longer than the limit of {} MB", MAX_LINE_BYTES >> 20))
}

/// Each part, with the spaces before it. The first is indented as any record is, and the others are cut that much
/// later, so that git takes none of them for the same part of an earlier copy.
pub fn cut(json: &str) -> impl Iterator<Item = (Vec<u8>, &[u8])> {
    let mut indent = Vec::new();
    segment::indent(&mut indent);
    let size = PART_BYTES.max(json.len().div_ceil(MAX_PARTS));
    let (first, rest) = json.as_bytes().split_at(json.len().min(size + indent.len()));
    [(indent, first)].into_iter().chain(rest.chunks(size).map(|part| (Vec::new(), part)))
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
        let part = folder.read(part.ok_or_else(|| lost(format!("its part {name} is missing")))?)?;
        bytes.extend_from_slice(if index == 0 { part.trim_ascii_start() } else { &part });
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_record_has_more_parts_than_a_reader_takes() {
        for len in [PART_BYTES + 1, MAX_PARTS * PART_BYTES + 100] {
            let sizes: Vec<usize> = cut(&"x".repeat(len)).map(|(_, part)| part.len()).collect();
            assert!(sizes.len() <= MAX_PARTS && sizes.iter().sum::<usize>() == len, "{sizes:?}");
        }
    }
}
