//! The few tasks that a prompt is reminded of, at the cost of two small reads.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::cache_of;
use super::tasks::{Board, Status, Task, journal};
use crate::error::Result;
use crate::files::{Stamp, cache};
use crate::git::{Repo, SharedRepo};
use crate::store::Key;

const FEW: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Agenda {
    /// The first few of each.
    pub in_progress: Vec<Item>,
    pub ready: Vec<Item>,
    /// How many tasks are pending or in progress.
    pub open: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// Short, and enough for `task start`.
    pub id: String,
    pub title: String,
}

#[derive(Serialize, Deserialize)]
struct Cached {
    stamps: (Stamp, Option<Stamp>),
    /// A digest of the segments' names, while the folder's stamp is too fresh to go by.
    names: Option<u64>,
    agenda: Agenda,
}

impl Agenda {
    pub fn of(repo: &Repo) -> Result<Self> {
        Self::of_shared(&SharedRepo::new(repo))
    }

    pub(super) fn of_shared(repo: &SharedRepo) -> Result<Self> {
        let (now, Some(stamps)) = (Timestamp::now(), journal::stamps(repo)) else {
            return Ok(Self::default());
        };
        let path = cache_of(repo.cache_dir(), repo.root(), "agenda");
        let cached = match cache::load::<Cached>(&path).filter(|cached| cached.stamps == stamps) {
            Some(Cached { names: None, agenda, .. }) => return Ok(agenda),
            cached => cached,
        };
        let files = journal::folder(repo).list()?.logs.into_values().flatten();
        let names = Some(files.fold(0, |digest, file| digest ^ Key::of(&[&file.name]).0));
        let agenda = match cached.filter(|cached| cached.names == names) {
            Some(cached) => cached.agenda,
            None => match journal::read(repo)? {
                board if board.problems.is_empty() => Self::on(&board),
                // A repair in place would change no stamp.
                board => return Ok(Self::on(&board)),
            },
        };
        let cached = Cached { stamps, names: names.filter(|_| !is_settled(stamps.0, now)), agenda };
        // Without the cache the next prompt is only slower.
        let _ = cache::save(&path, &cached);
        Ok(cached.agenda)
    }

    fn on(board: &Board) -> Self {
        let (id_len, tasks) = (board.id_len(), || board.tasks().iter());
        let item = |task: &Task| Item {
            id: task.id.chars().take(id_len).collect(),
            title: task.definition.title.clone(),
        };
        Self {
            in_progress: tasks()
                .filter(|task| task.status == Status::InProgress)
                .take(FEW)
                .map(item)
                .collect(),
            ready: tasks().filter(|task| board.is_ready(task)).take(FEW).map(item).collect(),
            open: tasks().filter(|task| task.is_open()).count(),
        }
    }
}

/// Whether a further change would get another stamp. File times come from a coarse clock.
pub(super) fn is_settled(stamp: Stamp, now: Timestamp) -> bool {
    let tick = if stamp.time().subsec_nanosecond() == 0 { 2000 } else { 20 };
    now.duration_since(stamp.time()).abs() > SignedDuration::from_millis(tick)
}
