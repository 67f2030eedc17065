//! Redacts the store again, with today's rules.

use serde::Serialize;

use super::screen::Screen;
use super::{Progress, Workspace, each_chat, env_files};
use crate::agents;
use crate::error::{Error, Result};
use crate::files::json::Json;
use crate::store;

#[derive(Default, Serialize)]
pub struct Report {
    pub chats: Vec<Scrubbed>,
    pub problems: Vec<Error>,
}

#[derive(Serialize)]
pub struct Scrubbed {
    pub id: String,
    pub agent: &'static str,
    pub redactions: usize,
}

pub fn scrub(workspace: &Workspace<'_>, dry_run: bool, progress: Progress<'_>) -> Result<Report> {
    let _lock = workspace.lock()?;
    let screen = Screen::new(workspace, env_files::FOLDERS_IN_A_COMMAND)?;
    let mut report = Report::default();
    for agent in agents::ALL {
        let folder = workspace.folder(agent);
        let listing = folder.list()?;
        report.problems.extend(listing.problems);
        let chats: Vec<_> = listing.logs.into_iter().collect();
        let scrubbed = each_chat(&chats, progress, |(id, files)| {
            let (mut redactions, mut problems) = (0, Vec::new());
            for file in files {
                let mut found = 0;
                let rewritten = store::rewrite(&folder, id, (file, files), dry_run, |record| {
                    let redacted = screen.redactor.json(&Json::parse_str(record)?);
                    found += redacted.count;
                    Ok((redacted.text != record).then(|| redacted.text.into_owned()))
                });
                match rewritten {
                    Ok(()) => redactions += found,
                    Err(problem) => problems.push(problem),
                }
            }
            (Scrubbed { id: id.clone(), agent: agent.name, redactions }, problems)
        });
        for (chat, problems) in scrubbed {
            report.chats.extend(Some(chat).filter(|chat| chat.redactions > 0));
            report.problems.extend(problems);
        }
    }
    Ok(report)
}
