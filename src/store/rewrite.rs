//! Replaces a stored segment, which only `scrub` does.

use std::fs;
use std::path::Path;

use foldhash::HashSet;

use super::segment::{self, Check};
use super::{Folder, Stored, Writer, parts};
use crate::error::{Context, Result};
use crate::files;

/// How often new indents are drawn for a segment that git would take for the one it replaces.
const MAX_REWRITES: usize = 8;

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
        old_files.extend(parts::names(&json).at(&name)?.into_iter().flatten());
        let json = parts::join(folder, siblings, json).at(&name)?;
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
        let mut old_pieces = HashSet::default();
        for name in &old_files {
            old_pieces.extend(segment::pieces(&fs::read(folder.path(name)).at(folder.relative(name))?));
        }
        for tries_left in (0..MAX_REWRITES).rev() {
            let mut writer = Writer::new(folder, (id, &header.stream), &source, header.base(), None);
            records.iter().try_for_each(|(entry, json)| writer.push(entry.kind, entry.key, json))?;
            let paths: Vec<_> = writer.finish()?.0.iter().map(|file| folder.path(&file.name)).collect();
            if tries_left == 0 || !paths.iter().any(|path| looks_renamed(&old_pieces, path)) {
                break;
            }
            paths.iter().try_for_each(|path| files::remove(path).map(drop))?;
        }
        old_files.iter().try_for_each(|name| files::remove(&folder.path(name)).map(drop))?;
    }
    Ok(())
}

/// Whether a file comes near having half its pieces from the old ones, which is git's mark of a rename.
fn looks_renamed(old_pieces: &HashSet<(u64, usize)>, path: &Path) -> bool {
    fs::read(path).is_ok_and(|new| {
        let shared = segment::pieces(&new).filter(|piece| old_pieces.contains(piece));
        shared.map(|(_, len)| len).sum::<usize>() * 3 > new.len()
    })
}
