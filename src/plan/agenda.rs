//! The few tasks that a prompt is reminded of, at the cost of two small reads.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::cache_of;
use super::tasks::{Status, Task, journal};
use crate::error::Result;
use crate::files::{Stamp, cache};
use crate::git::{Repo, SharedRepo};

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

impl Agenda {
    pub fn of(repo: &Repo) -> Result<Self> {
        let repo = SharedRepo::new(repo);
        let (now, Some(stamps)) = (Timestamp::now(), journal::stamps(&repo)) else {
            return Ok(Self::default());
        };
        let path = cache_of(repo.cache_dir(), repo.root(), "agenda");
        if let Some((_, agenda)) =
            cache::load::<((Stamp, Option<Stamp>), Self)>(&path).filter(|(then, _)| *then == stamps)
        {
            return Ok(agenda);
        }

        let board = journal::read(&repo)?;
        let (id_len, tasks) = (board.id_len(), || board.tasks().iter());
        let item = |task: &Task| Item {
            id: task.id.chars().take(id_len).collect(),
            title: task.definition.title.clone(),
        };
        let agenda = Self {
            in_progress: tasks()
                .filter(|task| task.status == Status::InProgress)
                .take(FEW)
                .map(item)
                .collect(),
            ready: tasks().filter(|task| board.is_ready(task)).take(FEW).map(item).collect(),
            open: tasks().filter(|task| task.is_open()).count(),
        };
        if board.problems.is_empty() && is_settled(stamps.0, now) {
            // Without the cache the next prompt is only slower.
            let _ = cache::save(&path, &(stamps, &agenda));
        }
        Ok(agenda)
    }
}

/// Whether a further change would get another stamp. File times come from a coarse clock.
pub(super) fn is_settled(stamp: Stamp, now: Timestamp) -> bool {
    let tick = if stamp.time().subsec_nanosecond() == 0 { 2000 } else { 20 };
    now.duration_since(stamp.time()).abs() > SignedDuration::from_millis(tick)
}
