//! Private state that is only a cache: a file that is absent, torn or from another version reads as nothing.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::optional;
use crate::error::{Context, Result};

pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (body, checksum) = bytes.split_last_chunk::<8>()?;
    (checksum_of(body) == *checksum).then(|| serde_json::from_slice(body).ok())?
}

/// Writes in place, with a checksum: renaming over a file or emptying it makes ext4 write to the disk.
pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec(value).at(path)?;
    bytes.extend(checksum_of(&bytes));
    let mut file = open(path)?;
    file.write_all(&bytes).and_then(|()| file.set_len(bytes.len() as u64)).at(path)
}

fn checksum_of(bytes: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(bytes, xxh3_64(env!("CARGO_PKG_VERSION").as_bytes())).to_le_bytes()
}

/// Opens a file to write, leaving its bytes alone, and creating it and its folders if need be.
pub fn open(path: &Path) -> Result<File> {
    let open = || File::options().create(true).truncate(false).write(true).open(path);
    match optional(open()).at(path)? {
        Some(file) => Ok(file),
        None => path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| open()).at(path),
    }
}
