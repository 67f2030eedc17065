//! Redacts the stored plans and tasks again, with today's rules.

use super::archive::Archive;
use super::tasks::journal;
use crate::error::Result;
use crate::files::json::Json;
use crate::store;
use crate::workspace::screen::Screen;
use crate::workspace::{Workspace, env_files};

/// Returns the number of redactions.
pub fn scrub(workspace: &Workspace<'_>, dry_run: bool) -> Result<usize> {
    let _lock = workspace.lock()?;
    let (screen, mut count) = (Screen::new(workspace, env_files::FOLDERS_IN_A_COMMAND)?, 0);
    let mut archive = Archive::open(&workspace.repo, None)?;
    for plan in archive.plans.keys().cloned().collect::<Vec<_>>() {
        for version in archive.versions(&plan)? {
            let redacted = screen.redactor.text(&version.text);
            count += redacted.count;
            if redacted.count > 0 && !dry_run {
                archive.rewrite(&plan, &version, &redacted.text)?;
            }
        }
    }
    let folder = journal::folder(&workspace.repo);
    for (id, files) in folder.list()?.logs {
        for file in &files {
            store::rewrite(&folder, &id, (file, &files), dry_run, |record| {
                let redacted = screen.redactor.json(&Json::parse_str(record)?);
                count += redacted.count;
                Ok((redacted.count > 0).then(|| redacted.text.into_owned()))
            })?;
        }
    }
    Ok(count)
}
