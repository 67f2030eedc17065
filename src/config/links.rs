//! Destinations that are links. People link `CLAUDE.md` to `AGENTS.md`, and their dotfiles to a repository,
//! so links are written through and stay links. A project's links must not lead out of it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::Scope;
use crate::agents::config::Level;
use crate::error::{Error, Result};

const MAX_LINKS: usize = 40;

#[derive(Clone)]
pub struct Resolved {
    pub path: PathBuf,
    pub exists: bool,
}

pub struct Links<'a> {
    scope: &'a Scope,
    folders: HashMap<OsString, Resolved>,
}

impl<'a> Links<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        let root = Resolved { path: scope.root.clone(), exists: true };
        Self { scope, folders: HashMap::from([(scope.root.clone().into(), root)]) }
    }

    /// The file that a write to `path` would reach; `None` where that is the source itself.
    pub fn destination(&mut self, path: &Path) -> Result<Option<Resolved>> {
        let resolved = self.resolve(path, &mut 0).map_err(|error| error.at(path))?;
        if resolved.path.as_os_str() == path.as_os_str() {
            return Ok(Some(resolved));
        }
        let is_git = |part: Component| part.as_os_str().eq_ignore_ascii_case(".git");
        let inside =
            resolved.path.strip_prefix(&self.scope.root).is_ok_and(|below| !below.components().any(is_git));
        if self.scope.level == Level::Project && !inside {
            return Err(Error::new("a link that leaves the work tree").at(path).hint("remove the link"));
        }
        Ok((!resolved.path.starts_with(&self.scope.tree)).then_some(resolved))
    }

    fn resolve(&mut self, path: &Path, followed: &mut usize) -> Result<Resolved> {
        let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
            return Ok(Resolved { path: path.to_owned(), exists: true });
        };
        let folder = match self.folders.get(parent.as_os_str()) {
            Some(known) => known.clone(),
            None => {
                let folder = self.resolve(parent, followed)?;
                self.folders.insert(parent.into(), folder.clone());
                folder
            }
        };
        if last == Component::ParentDir {
            // What lies above a missing folder may exist, and be a link.
            return Ok(Resolved {
                path: folder.path.parent().unwrap_or(&folder.path).to_owned(),
                exists: true,
            });
        }
        let path = folder.path.join(last);
        match folder.exists.then(|| fs::read_link(&path)) {
            None => Ok(Resolved { path, exists: false }),
            Some(Err(error)) => Ok(Resolved { path, exists: error.kind() != io::ErrorKind::NotFound }),
            Some(Ok(_)) if *followed == MAX_LINKS => {
                Err(Error::new("a loop of links").hint("remove the link"))
            }
            Some(Ok(target)) => {
                *followed += 1;
                self.resolve(&folder.path.join(target), followed)
            }
        }
    }
}
