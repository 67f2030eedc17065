//! Compares one agent's chats in the store, in the last commit and on this machine.

use std::hash::BuildHasher;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::{Chat, Facts, Overview};
use crate::agents::Agent;
use crate::chat::catalog::{Catalog, Entry};
use crate::chat::{Progress, Workspace, each_chat, forget};
use crate::error::Result;
use crate::files::{Stamp, cache};
use crate::parallel;
use crate::store::{Folder, Key, Listing, Stored};

/// One chat's files, in the store and on this machine.
struct Subject<'a> {
    id: &'a str,
    files: &'a [Stored],
    natives: Vec<&'a Entry>,
    /// Changes when any of the files does.
    fingerprint: u64,
    is_committed: bool,
}

pub fn add(
    overview: &mut Overview,
    workspace: &Workspace<'_>,
    agent: &'static Agent,
    progress: Progress<'_>,
) -> Result<()> {
    let folder = workspace.folder(agent);
    let is_chosen = workspace.chosen_agents().iter().any(|chosen| chosen.name == agent.name);
    let committed = || folder.names_in(workspace.repo.with(|repo| repo.resolve("HEAD"))?);
    if !is_chosen && folder.path("").symlink_metadata().is_err() {
        overview.uncommitted_files += committed()?.len();
        return Ok(());
    }
    let lock = workspace.try_lock();
    let cache_path = cache_path(workspace, agent);
    let (store, catalog) = parallel::join(
        || -> Result<_> {
            let listing = folder.list()?;
            let known: Vec<(u64, Facts)> = cache::load(&cache_path).unwrap_or_default();
            Ok((fingerprints(&folder, &listing), listing, known.into_iter().collect::<HashMap<_, _>>()))
        },
        || Catalog::load(workspace, agent).and_then(|catalog| Ok((catalog, committed()?))),
    );
    let ((stored_prints, listing, mut known), (catalog, committed)) = (store?, catalog?);
    let (forgotten, kept_out) = (forget::forgotten(workspace, None)?, forget::kept_out(workspace)?);
    let may_export = |natives: &[&Entry]| {
        is_chosen && !natives.iter().all(|native| kept_out.has_chat(agent, &native.chat))
    };

    let mut families = catalog.families();
    let mut subjects = Vec::with_capacity(listing.logs.len());
    for ((id, files), print) in listing.logs.iter().zip(stored_prints) {
        let natives = families.remove(id.as_str()).unwrap_or_default();
        match forgotten.has(agent, id) {
            true => overview.forgotten.push((agent, id.clone())),
            false => subjects.push(Subject::new(id, (files, print), natives, &committed)),
        }
    }
    let unexported =
        families.into_iter().filter(|(id, natives)| may_export(natives) && !forgotten.has(agent, id));
    subjects.extend(unexported.map(|(id, natives)| Subject::new(id, (&[], 0), natives, &committed)));
    let (kept, added): (Vec<&Stored>, Vec<&Stored>) =
        listing.logs.values().flatten().partition(|file| committed.contains(&file.name));
    overview.uncommitted_files += added.len() + committed.len() - kept.len();

    let stale: Vec<&Subject<'_>> =
        subjects.iter().filter(|subject| !known.contains_key(&subject.fingerprint)).collect();
    known.extend(each_chat(&stale, progress, |subject| {
        (subject.fingerprint, Facts::read(workspace, agent, subject.files, &subject.natives))
    }));
    if lock.is_some() {
        // Without the caches this is only slower, so a read-only repository is no error.
        let current = || {
            subjects
                .iter()
                .map(|subject| (subject.fingerprint, &known[&subject.fingerprint]))
                .collect::<Vec<_>>()
        };
        let _ = catalog
            .save()
            .and_then(|()| if stale.is_empty() { Ok(()) } else { cache::save(&cache_path, &current()) });
    }

    overview.chats.reserve(subjects.len());
    for Subject { id, files, natives, fingerprint, is_committed } in subjects {
        let mut facts = known.remove(&fingerprint).unwrap_or_default();
        facts.lacks_export = facts.lacks_export && may_export(&natives);
        overview.problems.append(&mut facts.problems);
        if facts.endings > 0 || facts.lacks_export {
            overview.chats.push(Chat {
                id: id.to_owned(),
                agent,
                facts,
                is_stored: !files.is_empty(),
                is_committed,
                is_pending: false,
            });
        }
    }
    overview.problems.extend(listing.problems.iter().chain(&catalog.problems).cloned());
    Ok(())
}

impl<'a> Subject<'a> {
    fn new(
        id: &'a str,
        (files, print): (&'a [Stored], u64),
        natives: Vec<&'a Entry>,
        committed: &HashSet<String>,
    ) -> Self {
        let prints = natives
            .iter()
            .map(|native| Xxh3DefaultBuilder.hash_one((native.chat.path.as_os_str(), native.stamp)));
        let (fingerprint, is_committed) =
            (prints.fold(print, u64::wrapping_add), files.iter().all(|file| committed.contains(&file.name)));
        Self { id, files, natives, fingerprint, is_committed }
    }
}

/// One for each log, in the listing's order.
fn fingerprints(folder: &Folder<'_>, listing: &Listing) -> Vec<u64> {
    parallel::map(&listing.logs.values().collect::<Vec<_>>(), parallel::QUICK, |files| {
        let prints = files
            .iter()
            .map(|file| Xxh3DefaultBuilder.hash_one((&file.name, Stamp::of(&folder.path(&file.name)))));
        prints.fold(0, u64::wrapping_add)
    })
}

fn cache_path(workspace: &Workspace<'_>, agent: &Agent) -> PathBuf {
    workspace.cache(&format!("facts.{}.{:x}", agent.name, Key::of(&[&workspace.root().to_string_lossy()]).0))
}
