//! The one error type: where it went wrong, why, and what to do next.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

const BUSY: &str = "another ridealong is at work here";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub file: Option<PathBuf>,
    /// Counted from 1.
    pub line: Option<usize>,
    pub cause: String,
    /// The next step, as a command to paste where there is one.
    pub hint: Option<String>,
}

impl Error {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { file: None, line: None, cause: cause.to_string(), hint: None }
    }

    /// Names the file, unless a caller closer to the fault already has.
    pub fn at(mut self, file: impl AsRef<Path>) -> Self {
        self.file.get_or_insert_with(|| file.as_ref().to_owned());
        self
    }

    /// Another ridealong holds the lock, so trying later will do.
    pub fn busy() -> Self {
        Self::new(BUSY).hint("run the command again when it has finished")
    }

    pub fn is_busy(&self) -> bool {
        self.cause == BUSY
    }

    pub fn on_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }

    /// Names the next step, unless a caller closer to the fault already has.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint.get_or_insert_with(|| hint.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, "{}:{line}: {}", file.display(), self.cause),
            (Some(file), None) => write!(out, "{}: {}", file.display(), self.cause),
            (None, _) => out.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let ours = Self::new(&error);
        match error.kind() {
            StorageFull | QuotaExceeded => ours.hint("free some disk space, then run the command again"),
            PermissionDenied | ReadOnlyFilesystem => {
                ours.hint("fix its permissions, then run the command again")
            }
            _ => ours,
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(error)
    }
}

/// Adds the file or the next step to the error of any result.
pub trait Context<T> {
    fn at(self, file: impl AsRef<Path>) -> Result<T>;
    fn hint(self, hint: impl Into<String>) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn at(self, file: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| error.into().at(file))
    }

    fn hint(self, hint: impl Into<String>) -> Result<T> {
        self.map_err(|error| error.into().hint(hint))
    }
}
