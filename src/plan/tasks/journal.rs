//! The events in `.plan-sync/tasks/`. They are asides of one log, so any set of segments is a whole one.

use std::path::PathBuf;

use super::{Board, Event};
use crate::error::{Error, Result};
use crate::files::{Stamp, cache};
use crate::git::SharedRepo;
use crate::plan::agenda::Agenda;
use crate::plan::{STORE, cache_of};
use crate::store::{self, Folder, Key, Kind, Log, MAIN_STREAM, OpenSegment, Source, Tip, Writer};
use crate::workspace::Workspace;

const LOG: &str = "tasks";

pub fn folder(repo: &SharedRepo) -> Folder<'_> {
    Folder::new(repo, format!("{STORE}/{LOG}"))
}

fn open_segment(repo: &SharedRepo) -> PathBuf {
    cache_of(repo.cache_dir(), repo.root(), "open-segment")
}

/// Changes whenever the events do: git replaces files, which stamps the folder, and we append to only one.
pub fn stamps(repo: &SharedRepo) -> Option<(Stamp, Option<Stamp>)> {
    let folder = folder(repo);
    let stamp = Stamp::of(&folder.path(""))?;
    let open: Option<OpenSegment> = cache::load(&open_segment(repo));
    Some((stamp, open.and_then(|open| Stamp::of(&folder.path(open.name())))))
}

pub fn read(repo: &SharedRepo) -> Result<Board> {
    let folder = folder(repo);
    let mut listing = folder.list()?;
    let log = Log::load(&folder, &listing.logs.remove(LOG).unwrap_or_default());
    let (mut events, mut problems) = (Vec::new(), [listing.problems, log.problems.clone()].concat());
    let branch = log.streams.get(MAIN_STREAM).map(|tree| tree.branch_to(Tip::default()));
    for place in branch.iter().flat_map(|branch| branch.places_after(0)) {
        let event = log.record(place).and_then(|record| Ok(serde_json::from_str::<Event>(&record.json)?));
        match event.and_then(|event| store::check_id(&event.task).map(|()| event)) {
            Ok(event) => events.push((place.key().0, event)),
            Err(error) => problems.push(
                Error::new(format!("an event is left out: {}", error.cause))
                    .at(log.file_of(place))
                    .hint("bring the file back with `git restore`, or upgrade ridealong"),
            ),
        }
    }
    Ok(Board::fold(events, problems))
}

/// Writes the board's changes. The caller has held the workspace's lock since it read the board.
pub fn save(workspace: &Workspace<'_>, board: &mut Board) -> Result<()> {
    if board.unsaved.is_empty() {
        return Ok(());
    }
    let (folder, open) = (folder(&workspace.repo), open_segment(&workspace.repo));
    let source = || {
        let branch = workspace.repo.with(|repo| repo.branch())?;
        Ok(Source { branch, author: workspace.me()?.person.clone(), ..Source::default() })
    };
    let mut writer =
        Writer::new(&folder, (LOG, MAIN_STREAM), &source, Tip::default(), cache::load(&open)).of_only_copy();
    for event in board.unsaved.drain(..) {
        writer.push(Kind::Aside, Key(fastrand::u64(..)), &serde_json::to_string(&event)?)?;
    }
    cache::save(&open, &writer.finish()?.1)?;
    // So that the next prompt need not read the log.
    Agenda::of_shared(&workspace.repo).map(drop)
}
