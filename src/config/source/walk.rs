//! Reads below one folder. Links are followed as long as they stay in it, and away from its private parts.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::scope::STATE;
use crate::config::slot::Blob;
use crate::error::{Context, Error, Result};
use crate::files;

const MAX_DEPTH: usize = 32;
const MAX_ENTRIES: usize = 10_000;
const PRIVATE: [&str; 3] = [STATE, "secrets", ".git"];

pub struct Found {
    pub path: PathBuf,
    pub is_folder: bool,
}

impl Found {
    /// The name of a file that has this extension, in any letter case. Editors' hidden files have none.
    pub fn stem(&self, extension: &str) -> Option<String> {
        let stem = self.path.file_stem()?.to_string_lossy();
        let fits = !self.is_folder
            && !stem.starts_with('.')
            && self.path.extension()?.eq_ignore_ascii_case(extension);
        fits.then(|| stem.into_owned())
    }
}

pub struct Walk<'a> {
    top: &'a Path,
    pub read: Vec<PathBuf>,
}

impl<'a> Walk<'a> {
    /// `top` has no link in it.
    pub fn new(top: &'a Path) -> Self {
        Self { top, read: Vec::new() }
    }

    /// Fails if `path`, or a folder above it, is a link that leaves.
    pub fn confine(&self, path: &Path) -> Result<()> {
        let Some(real) = files::optional(path.canonicalize()).at(path)? else { return Ok(()) };
        let first = real.strip_prefix(self.top).ok().map(|below| below.components().next());
        match first {
            Some(first) if !first.is_some_and(|first| PRIVATE.iter().any(|it| first.as_os_str() == *it)) => {
                Ok(())
            }
            _ => Err(Error::new(format!("a link that leaves {}", self.top.display()))
                .at(path)
                .hint("replace the link with a copy of what it points to")),
        }
    }

    /// A folder's entries in the order of their names; none if it is absent.
    pub fn list(&mut self, folder: &Path) -> Result<Vec<Found>> {
        if folder.is_symlink() {
            self.confine(folder)?;
        }
        self.read.push(folder.to_owned());
        let mut found = Vec::new();
        for entry in files::list(folder)? {
            let (path, kind) = (entry.path(), entry.file_type().at(entry.path())?);
            if entry.file_name().eq_ignore_ascii_case(".git")
                || entry.file_name().as_encoded_bytes().starts_with(b".#")
            {
                continue;
            }
            let is_folder = if kind.is_symlink() {
                self.confine(&path)?;
                fs::metadata(&path).at(&path).hint("remove the broken link")?.is_dir()
            } else {
                kind.is_dir()
            };
            found.push(Found { path, is_folder });
        }
        found.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(found)
    }

    /// A file that was listed or confined.
    pub fn blob(&mut self, file: &Path) -> Result<Option<Blob>> {
        self.read.push(file.to_owned());
        Blob::read(file)
    }

    /// An absent file has no text.
    pub fn text(&mut self, file: &Path) -> Result<String> {
        self.blob(file)?.map_or(Ok(String::new()), |blob| blob.text().map(Into::into)).at(file)
    }

    /// Every file below `folder`, by its path from there.
    pub fn files(&mut self, folder: &Path) -> Result<Vec<(PathBuf, Blob)>> {
        let (mut files, mut folders, mut seen) = (Vec::new(), vec![(folder.to_owned(), 0)], 0);
        while let Some((next, depth)) = folders.pop() {
            for Found { path, is_folder } in self.list(&next)? {
                seen += 1;
                if depth >= MAX_DEPTH || seen > MAX_ENTRIES {
                    let cause =
                        format!("more than {MAX_ENTRIES} files, or folders more than {MAX_DEPTH} deep");
                    return Err(Error::new(cause)
                        .at(folder)
                        .hint("look for a link in a loop, or installed packages"));
                } else if path.to_str().is_none() {
                    return Err(Error::new("its name is not UTF-8").at(path).hint("rename it"));
                } else if is_folder {
                    folders.push((path, depth + 1));
                } else if let (Some(blob), Ok(below)) = (self.blob(&path)?, path.strip_prefix(folder)) {
                    files.push((below.to_owned(), blob));
                }
            }
        }
        Ok(files)
    }
}
