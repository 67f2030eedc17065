//! Compares one agent's chats in the store, in the last commit and on this machine.

use std::hash::BuildHasher;
use std::path::PathBuf;

use foldhash::HashMap;
use xxhash_rust::xxh3::{Xxh3DefaultBuilder, xxh3_64};

use super::{Chat, Facts, Overview};
use crate::agents::Agent;
use crate::chat::catalog::{Catalog, Entry};
use crate::chat::{Progress, Workspace, each_chat, forget};
use crate::error::Result;
use crate::files::{Stamp, cache};
use crate::parallel;
use crate::store::{self, Folder, Key, Listing, Stored};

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
            let (listing, prints) = list_with_prints(&folder)?;
            let known: HashMap<u64, Box<Facts>> = cache::load(&cache_path).unwrap_or_default();
            Ok((prints, listing, known))
        },
        || Catalog::load(workspace, agent).and_then(|catalog| Ok((catalog, committed()?))),
    );
    let ((stored_prints, listing, mut known), (catalog, committed)) = (store?, catalog?);
    let (forgotten, kept_out) = (forget::forgotten(workspace, None)?, forget::kept_out(workspace)?);
    let may_export = |natives: &[&Entry]| {
        is_chosen && !natives.iter().all(|native| kept_out.has_chat(agent, &native.chat))
    };

    let (mut families, mut unseen) = (catalog.families(), committed.len());
    let mut subjects = Vec::with_capacity(listing.logs.len());
    for ((id, files), print) in listing.logs.iter().zip(stored_prints) {
        let natives = families.remove(id.as_str()).unwrap_or_default();
        let kept = files.iter().filter(|file| committed.contains(&file.name)).count();
        unseen -= kept;
        overview.uncommitted_files += files.len() - kept;
        match forgotten.has(agent, id) {
            true => overview.forgotten.push((agent, id.clone())),
            false => subjects.push(Subject::new(id, (files, print), natives, kept == files.len())),
        }
    }
    overview.uncommitted_files += unseen;
    let unexported =
        families.into_iter().filter(|(id, natives)| may_export(natives) && !forgotten.has(agent, id));
    subjects.extend(unexported.map(|(id, natives)| Subject::new(id, (&[], 0), natives, true)));

    let stale: Vec<&Subject<'_>> =
        subjects.iter().filter(|subject| !known.contains_key(&subject.fingerprint)).collect();
    known.extend(each_chat(&stale, progress, |subject| {
        (subject.fingerprint, Box::new(Facts::read(workspace, agent, subject.files, &subject.natives)))
    }));
    if lock.is_some() {
        // Without the caches this is only slower, so a read-only repository is no error.
        let current = || {
            subjects
                .iter()
                .map(|subject| (subject.fingerprint, &known[&subject.fingerprint]))
                .collect::<HashMap<_, _>>()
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
    // The process is about to end, and freeing these piece by piece would only delay that.
    std::mem::forget((listing, catalog, committed));
    Ok(())
}

impl<'a> Subject<'a> {
    fn new(
        id: &'a str,
        (files, print): (&'a [Stored], u64),
        natives: Vec<&'a Entry>,
        is_committed: bool,
    ) -> Self {
        let prints = natives
            .iter()
            .map(|native| Xxh3DefaultBuilder.hash_one((native.chat.path.as_os_str(), native.stamp)));
        let fingerprint = prints.fold(print, u64::wrapping_add);
        Self { id, files, natives, fingerprint, is_committed }
    }
}

/// The folder's files, and for each log in their order, a number that changes when any of its files does.
fn list_with_prints(folder: &Folder<'_>) -> Result<(Listing, Vec<u64>)> {
    let mut prints: HashMap<u64, u64> = HashMap::default();
    let listing = folder.list_with(|name, entry| {
        let stamp = entry.metadata().ok().as_ref().map(Stamp::from);
        let print = prints.entry(xxh3_64(store::id_of(name).as_bytes())).or_default();
        *print = print.wrapping_add(Xxh3DefaultBuilder.hash_one((name, stamp)));
    })?;
    let prints = listing.logs.keys().map(|id| prints[&xxh3_64(id.as_bytes())]).collect();
    Ok((listing, prints))
}

fn cache_path(workspace: &Workspace<'_>, agent: &Agent) -> PathBuf {
    workspace.cache(&format!("facts.{}.{:x}", agent.name, Key::of(&[&workspace.root().to_string_lossy()]).0))
}
