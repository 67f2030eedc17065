//! Finds the plans that belong to this repository.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};

use super::agenda::is_settled;
use super::archive::Archive;
use super::mentions::{Mentions, Reader};
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::agents::plans::is_markdown;
use crate::error::{Error, Result};
use crate::files::{self, Stamp, cache};
use crate::parallel;
use crate::store::Key;
use crate::workspace::catalog::{Catalog, Entry};
use crate::workspace::{Workspace, kept_out};

const MAX_DEPTH: usize = 6;

/// A text that may be a plan.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub path: PathBuf,
    pub stamp: Option<Stamp>,
    /// As results name it: its file, or the chat that showed it.
    pub name: String,
    /// What names it on every machine.
    pub source: String,
    /// The work tree that it lies in, where it may be a link that someone else has planted.
    pub in_work_tree: Option<PathBuf>,
    /// When a chat showed it, if `path` is only a copy of that.
    pub shown_at: Option<Timestamp>,
    /// The person asked for this very file, so it must be there.
    pub is_named: bool,
    /// Only its folder says that it is a plan of this repository.
    pub is_unclaimed: bool,
    /// The agent has just written it.
    pub is_current: bool,
}

impl Candidate {
    /// Whether it has changed since then. File times come from a coarser clock than ours.
    pub fn is_since(&self, then: Timestamp) -> bool {
        let time = self.shown_at.or_else(|| Some(self.stamp?.time()));
        time.is_some_and(|time| time >= then - SignedDuration::from_millis(20))
    }

    pub fn file(workspace: &Workspace<'_>, path: &Path, chat: Option<&NativeChat>) -> Self {
        Self::within(workspace.root_of(path), path, chat)
    }

    /// `root` is the work tree that it lies in.
    fn within(root: Option<&Path>, path: &Path, chat: Option<&NativeChat>) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let source = match (root.and_then(|root| path.strip_prefix(root).ok()), chat) {
            (Some(relative), _) => relative.to_string_lossy().replace('\\', "/"),
            // Such a file has the same name in every chat.
            (None, Some(chat)) if path.iter().any(|part| *part == *chat.id) => {
                format!("{}/{name}", chat.stored_id())
            }
            (None, _) => name.into_owned(),
        };
        let in_work_tree = root.map(Path::to_owned);
        Self {
            path: path.to_owned(),
            stamp: Stamp::of(path),
            name: path.to_string_lossy().into_owned(),
            source,
            in_work_tree,
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub struct Found {
    pub candidates: Vec<Candidate>,
    /// Plans in the agents' shared folders that no chat of this repository claims.
    pub unplaced: usize,
    pub problems: Vec<Error>,
}

/// Leaves out folders that are hidden or named `archived`, and follows no link to a folder.
pub fn markdown_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut folders) = (Vec::new(), vec![(folder.to_owned(), 0)]);
    while let Some((folder, depth)) = folders.pop() {
        for entry in files::list(&folder)? {
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                found.extend(Some(path).filter(|path| is_markdown(path)));
            } else if depth < MAX_DEPTH
                && !entry.file_name().to_str().is_some_and(|name| name.starts_with('.') || name == "archived")
            {
                folders.push((path, depth + 1));
            }
        }
    }
    found.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(found)
}

/// The plans of `agents`, and if asked, the files that stored plans came from. The caller holds the workspace's lock.
pub fn all(workspace: &Workspace<'_>, agents: &[&'static Agent], with_stored: bool) -> Result<Found> {
    let (machine, root, kept_out) = (workspace.machine, workspace.root(), kept_out::kept_out(workspace)?);
    let (mut found, mut shared, mut private) = (Found::default(), Vec::new(), HashSet::<OsString>::default());
    for &agent in agents {
        let mut look = || -> Result<()> {
            let catalog = Catalog::load(workspace, agent)?;
            for (entry, mentions) in mentions(workspace, agent, &catalog, &mut found.problems)? {
                match kept_out.has_chat(agent, &entry.chat) {
                    true => private.extend(mentions.files.into_iter().map(OsString::from)),
                    false => found
                        .candidates
                        .extend(Reader { workspace, agent, chat: &entry.chat }.candidates(&mentions)),
                }
            }
            catalog.save()?;
            if let Some(folder) = (agent.plans.shared)(machine) {
                shared.extend(markdown_under(&folder)?);
            }
            for folder in (agent.plans.in_project)(machine, root) {
                files::refuse_links(root, &folder)?;
                found.candidates.extend(unclaimed_under(workspace, &root.join(folder))?);
            }
            Ok(())
        };
        let looked = look();
        found.problems.extend(looked.err());
    }
    if with_stored {
        let known = found.candidates.iter().map(|candidate| candidate.source.as_str());
        for source in Archive::open(&workspace.repo, None)?.sources_besides(known).iter().map(Path::new) {
            // Anyone who can push names these, so only what git would publish anyway is read.
            let is_public = source.components().all(|part| matches!(part, Component::Normal(_)))
                && root.join(source).is_file()
                && !workspace.repo.with(|repo| repo.is_ignored(source))?;
            found.candidates.extend(is_public.then(|| Candidate::file(workspace, &root.join(source), None)));
        }
    }
    found.candidates.retain(|candidate| !private.contains(candidate.path.as_os_str()));
    // A file is newer than what a chat showed of it.
    found.candidates.sort_by_key(|candidate| candidate.shown_at.map(std::cmp::Reverse));
    found.candidates.retain(|candidate| private.insert(candidate.path.clone().into()));
    found.unplaced = shared.iter().filter(|file| !private.contains(file.as_os_str())).count();
    Ok(found)
}

fn unclaimed_under(workspace: &Workspace<'_>, folder: &Path) -> Result<Vec<Candidate>> {
    let (mut files, mut found) = (markdown_under(folder)?, Vec::new());
    files.retain(|file| !is_about_plans(file));
    // Finding the work tree takes several looks at the disk, so it is done once for a folder.
    for neighbours in files.chunk_by(|one, other| one.parent() == other.parent()) {
        let root = neighbours[0].parent().and_then(|parent| workspace.root_of(parent));
        let unclaimed =
            |file: &PathBuf| Candidate { is_unclaimed: true, ..Candidate::within(root, file, None) };
        found.extend(neighbours.iter().map(unclaimed));
    }
    Ok(found)
}

fn is_about_plans(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| {
        ["readme", "index", "template"].iter().any(|name| stem.eq_ignore_ascii_case(name))
    })
}

/// What each of our chats says of plans. Only a chat that has changed is read.
fn mentions<'c>(
    workspace: &Workspace<'_>,
    agent: &Agent,
    catalog: &'c Catalog,
    problems: &mut Vec<Error>,
) -> Result<Vec<(&'c Entry, Mentions)>> {
    let path = workspace.repo.cache_dir().join(format!("plan/mentions.{}", agent.name));
    let key = |entry: &Entry| {
        let Stamp { len, modified } = entry.stamp;
        Key(xxhash_rust::xxh3::xxh3_64_with_seed(
            entry.chat.path.as_os_str().as_encoded_bytes(),
            modified as u64,
        )
        .wrapping_add(len))
    };
    let before: Vec<(Key, Mentions)> =
        catalog.ours().next().and_then(|_| cache::load(&path)).unwrap_or_default();
    let mut before: HashMap<Key, Mentions> = before.into_iter().collect();
    let (mut all, mut unread) = (Vec::new(), Vec::new());
    for entry in catalog.ours() {
        match before.remove(&key(entry)) {
            Some(mentions) => all.push((entry, mentions)),
            None => unread.push(entry),
        }
    }
    let read = parallel::map(&unread, parallel::SLOW, |entry| {
        Reader { workspace, agent, chat: &entry.chat }.read(false)
    });
    for (&entry, read) in unread.iter().zip(read) {
        match read {
            Ok((mentions, _)) => all.push((entry, mentions)),
            Err(problem) => problems.push(problem),
        }
    }
    if !unread.is_empty() {
        let settled = all.iter().filter(|(entry, _)| is_settled(entry.stamp, workspace.machine.now));
        cache::save(&path, &settled.map(|(entry, mentions)| (key(entry), mentions)).collect::<Vec<_>>())?;
    }
    Ok(all)
}
