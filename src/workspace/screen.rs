//! What may leave this machine: the redactor, and the rule for what tools read.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{Workspace, env_files};
use crate::agents::chats::Origin;
use crate::error::Result;
use crate::files;
use crate::redact::{KnownSecrets, Redactor};
use crate::settings::{self, Settings};
use crate::vault;

pub struct Screen<'a> {
    workspace: &'a Workspace<'a>,
    pub redactor: Redactor,
    keeps_outside_reads: bool,
    verdicts: Mutex<HashMap<PathBuf, bool>>,
}

impl<'a> Screen<'a> {
    /// Fails if the settings, an `.env` file or a vault cannot be read: a secret could slip through.
    pub fn new(workspace: &'a Workspace<'a>, max_folders: usize) -> Result<Self> {
        let settings = Settings::load(workspace.root())?;
        let mut known = KnownSecrets::default();
        known.add_environment(&workspace.machine.vars);
        // A secrets manager may serve `.env` as a pipe, which must not be opened.
        for path in env_files::find(workspace, max_folders)?.iter().filter(|path| path.is_file()) {
            known.add_env_file(&files::read_text(path)?.unwrap_or_default());
        }
        vault::in_use::secrets(workspace.machine, workspace.root())?
            .iter()
            .for_each(|(key, value)| known.add_stored(key, value));
        let redactor = Redactor::new(&settings.redact, &known)
            .map_err(|error| error.at(workspace.root().join(settings::FILE_NAME)))?;
        Ok(Self {
            workspace,
            redactor,
            keeps_outside_reads: settings.chat.keep_outside_reads,
            verdicts: Mutex::default(),
        })
    }

    pub fn keeps(&self, origin: Origin<'_>) -> bool {
        let Origin::File(path) = origin else { return self.keeps_outside_reads };
        let verdicts = || self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        let known = verdicts().get(path).copied();
        self.keeps_outside_reads
            || known.unwrap_or_else(|| {
                let verdict = self.git_would_hold(path);
                *verdicts().entry(path.to_owned()).or_insert(verdict)
            })
    }

    fn git_would_hold(&self, path: &Path) -> bool {
        let path = files::real_path(path);
        // After a folder that is gone, there is no telling where `..` led.
        if path.components().any(|part| part == Component::ParentDir) {
            return false;
        }
        let Some(relative) = self.workspace.root_of(&path).and_then(|root| path.strip_prefix(root).ok())
        else {
            return false;
        };
        relative.as_os_str().is_empty()
            || self.workspace.repo.with(|repo| repo.is_ignored(relative)) == Ok(false)
    }
}
