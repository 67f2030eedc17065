//! Adds to a file that another program owns, and that may therefore not be replaced.
//!
//! The addition is first put beside the file whole, so whoever opens the file after a kill can finish it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Access, Draft};
use crate::error::{Context, Result};

const CHUNK_BYTES: usize = 256 << 10;
/// An addition starts with the length that its file had.
const LEN_BYTES: u64 = size_of::<u64>() as u64;

fn addition_to(path: &Path) -> PathBuf {
    path.with_file_name(format!(".ridealong-{}.add", path.file_name().unwrap_or_default().to_string_lossy()))
}

/// Appends what `fill` writes. On any error the file is as it was.
pub fn append(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    finish_append(path)?;
    let mut file = File::options().append(true).open(path).at(path)?;
    let (len, name) = (file.metadata().at(path)?.len(), addition_to(path));
    let mut draft = Draft::beside(&name, Access::Private)?;
    draft.write_all(&len.to_le_bytes()).at(path)?;
    fill(&mut draft)?;
    let mut addition = draft.create_locked()?;
    let len = file.metadata().at(path)?.len();
    let copied = addition.seek(SeekFrom::Start(LEN_BYTES)).and_then(|_| copy(&addition, &mut file));
    if copied.is_err() {
        file.set_len(len).at(path)?;
    }
    fs::remove_file(&name).and(copied).at(path)
}

/// Finishes an addition that a killed process began, unless the file has gone another way since.
pub fn finish_append(path: &Path) -> Result<()> {
    let name = addition_to(path);
    let Ok(mut addition) = File::open(&name) else { return Ok(()) };
    if addition.try_lock().is_err() || !name.exists() {
        return Ok(());
    }
    let mut finish = || {
        let (mut file, mut len) = (File::options().read(true).append(true).open(path)?, [0; _]);
        if addition.read_exact(&mut len).is_ok() {
            file.seek(SeekFrom::Start(u64::from_le_bytes(len)))?;
            if starts_with(&addition, &file)? {
                copy(&addition, &mut file)?;
            }
        }
        fs::remove_file(&name)
    };
    finish().at(path)
}

/// Whether the rest of `start` is not empty, and comes next in `whole`. It reads that much of both.
fn starts_with(whole: &File, start: &File) -> io::Result<bool> {
    let (mut matched, mut expected, mut found) = (false, Vec::new(), Vec::new());
    loop {
        expected.clear();
        found.clear();
        if start.take(CHUNK_BYTES as u64).read_to_end(&mut expected)? == 0 {
            return Ok(matched);
        }
        whole.take(expected.len() as u64).read_to_end(&mut found)?;
        matched = found == expected;
        if !matched {
            return Ok(false);
        }
    }
}

/// In large writes, so that a row seldom has another program's in the middle of it.
fn copy(from: &File, to: &mut File) -> io::Result<()> {
    let mut from = BufReader::with_capacity(CHUNK_BYTES, from);
    while let chunk @ [_, ..] = from.fill_buf()? {
        to.write_all(chunk)?;
        let len = chunk.len();
        from.consume(len);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_addition_is_finished_only_from_where_it_was_cut() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        for (left, expected) in [
            ("old\n", "old\n"),
            ("old\nne", "old\nnew\n"),
            ("old\nnew\n", "old\nnew\n"),
            ("old\nnew\nlater\n", "old\nnew\nlater\n"),
            ("old\nother\n", "old\nother\n"),
            ("o", "o"),
        ] {
            fs::write(&path, left).unwrap();
            fs::write(addition_to(&path), [&4u64.to_le_bytes()[..], b"new\n"].concat()).unwrap();
            finish_append(&path).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), expected);
            assert!(!addition_to(&path).exists());
        }
    }
}
