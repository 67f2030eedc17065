//! Locks that the operating system releases when the process ends, however it ends.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use super::optional;
use crate::error::{Context, Error, Result};

/// Held until dropped.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Takes the lock, waiting at most `patience` for its holder.
    pub fn acquire(path: &Path, patience: Duration) -> Result<Self> {
        let open = || File::options().create(true).truncate(false).write(true).open(path);
        let file = match (optional(open()).at(path)?, path.parent()) {
            (Some(file), _) => file,
            (None, folder) => folder.map_or(Ok(()), fs::create_dir_all).and_then(|()| open()).at(path)?,
        };
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::Error(error)) => return Err(error).at(path),
                Err(TryLockError::WouldBlock) if start.elapsed() >= patience => {
                    let error = Error::new("another ridealong is at work here").at(path);
                    return Err(error.hint("run the command again when it has finished"));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }
}
