//! Puts a restored chat's plan where its agent looks for it.

use std::cell::LazyCell;
use std::path::Path;

use super::archive::{Archive, tidy};
use super::find::Candidate;
use crate::agents;
use crate::agents::plans::is_markdown;
use crate::error::Result;
use crate::files::{self, Access};
use crate::git::ObjectId;
use crate::workspace::Workspace;
use crate::workspace::catalog::Catalog;

/// `chats` are agents' names with their ids. The plans come from `commit`, or with none, from the work tree.
pub fn restore(workspace: &Workspace<'_>, chats: &[(&str, &str)], commit: Option<ObjectId>) -> Result<()> {
    let archive = Archive::open(&workspace.repo, commit)?;
    let chats: foldhash::HashSet<_> = chats.iter().copied().filter(|_| !archive.plans.is_empty()).collect();
    let sources = LazyCell::new(|| archive.sources());
    for agent in agents::ALL.iter().filter(|agent| chats.iter().any(|(name, _)| *name == agent.name)) {
        let catalog = Catalog::load(workspace, agent)?;
        for chat in
            catalog.ours().map(|entry| &entry.chat).filter(|chat| chats.contains(&(agent.name, &chat.id)))
        {
            let in_folder = (agent.plans.folder_of_chat)(chat).into_iter().flat_map(|folder| {
                let names = sources.iter().filter_map(|source| file_name_in(source, chat.stored_id()));
                names.map(move |name| folder.join(name))
            });
            let wanted = (agent.plans.of_chat)(workspace.machine, chat)
                .into_iter()
                .chain(in_folder)
                .map(|path| Candidate::file(workspace, &path, Some(chat)));
            // Git carries those in the work tree, and would not pull over a copy.
            for Candidate { path, source, .. } in wanted.filter(|candidate| candidate.in_work_tree.is_none())
            {
                let versions: Vec<_> = archive
                    .held_by(&source)?
                    .into_iter()
                    .map(|(_, versions)| versions)
                    .filter(|versions| versions.iter().any(|version| version.about.source == source))
                    .flatten()
                    .collect();
                let (Some((newest, older)), present) = (versions.split_last(), files::read_text(&path)?)
                else {
                    continue;
                };
                // A file is replaced only if the store has all that it says.
                if present.is_none_or(|present| older.iter().any(|version| version.text == tidy(&present))) {
                    files::write(&path, newest.text.as_bytes(), Access::Private)?;
                }
            }
        }
    }
    Ok(())
}

/// Anyone who can push writes a source, so only a plain name of a plan is taken from it.
fn file_name_in<'s>(source: &'s str, chat: &str) -> Option<&'s str> {
    let name = source.strip_prefix(chat)?.strip_prefix('/')?;
    (Path::new(name).file_name() == Some(name.as_ref()) && is_markdown(name.as_ref())).then_some(name)
}
