//! What is to do next, without reading the log: the few tasks that a prompt is reminded of, and all ready ones.

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cache_of;
use super::tasks::{Board, Status, Task, journal};
use crate::error::{Error, Result};
use crate::files::{Stamp, cache};
use crate::git::{Repo, SharedRepo};
use crate::store::Key;

const FEW: usize = 5;
const AGENDA: &str = "agenda";
const READY: &str = "ready";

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

/// Every task that is ready.
#[derive(Default, Serialize, Deserialize)]
pub struct Ready {
    /// The short id, the plan and the title of each.
    pub tasks: Vec<[String; 3]>,
    pub warnings: Vec<Error>,
}

#[derive(Serialize, Deserialize)]
struct Cached<T> {
    stamps: (Stamp, Option<Stamp>),
    /// A digest of the segments' names, while the folder's stamp is too fresh to go by.
    names: Option<u64>,
    view: T,
}

/// Reading the log renews both caches, so that one reading serves each change.
fn cached<T: Default + Serialize + DeserializeOwned>(
    repo: &SharedRepo,
    name: &str,
    pick: fn(Agenda, Ready) -> T,
) -> Result<T> {
    let (now, Some(stamps)) = (Timestamp::now(), journal::stamps(repo)) else { return Ok(T::default()) };
    let path = |name| cache_of(repo.cache_dir(), repo.root(), name);
    let before = match cache::load::<Cached<T>>(&path(name)).filter(|cached| cached.stamps == stamps) {
        Some(Cached { names: None, view, .. }) => return Ok(view),
        before => before,
    };
    let files = journal::folder(repo).list()?.logs.into_values().flatten();
    let digest = Some(files.fold(0, |digest, file| digest ^ Key::of(&[&file.name]).0));
    let names = digest.filter(|_| !is_settled(stamps.0, now));
    // Without a cache the next reader is only slower.
    if let Some(Cached { view, .. }) = before.filter(|before| before.names == digest) {
        let _ = cache::save(&path(name), &Cached { stamps, names, view: &view });
        return Ok(view);
    }
    let board = journal::read(repo)?;
    let (agenda, ready) = (Agenda::on(&board), Ready::on(&board));
    // A repair in place would change no stamp.
    if board.problems.is_empty() {
        let _ = cache::save(&path(AGENDA), &Cached { stamps, names, view: &agenda });
        let _ = cache::save(&path(READY), &Cached { stamps, names, view: &ready });
    }
    Ok(pick(agenda, ready))
}

impl Ready {
    pub fn of(repo: &Repo) -> Result<Self> {
        cached(&SharedRepo::new(repo), READY, |_, ready| ready)
    }

    fn on(board: &Board) -> Self {
        let id_len = board.id_len();
        let row = |task: &Task| {
            [
                task.id.chars().take(id_len).collect(),
                task.definition.plan.clone(),
                task.definition.title.clone(),
            ]
        };
        let tasks = board.tasks().iter().filter(|task| board.is_ready(task)).map(row).collect();
        Self { tasks, warnings: [board.cycle_warnings(), board.problems.clone()].concat() }
    }
}

impl Agenda {
    pub fn of(repo: &Repo) -> Result<Self> {
        Self::of_shared(&SharedRepo::new(repo))
    }

    pub(super) fn of_shared(repo: &SharedRepo) -> Result<Self> {
        cached(repo, AGENDA, |agenda, _| agenda)
    }

    fn on(board: &Board) -> Self {
        let (id_len, tasks) = (board.id_len(), || board.tasks().iter());
        let item = |task: &Task| Item {
            id: task.id.chars().take(id_len).collect(),
            title: task.definition.title.clone(),
        };
        Self {
            in_progress: tasks()
                .filter(|task| task.status == Status::InProgress && task.is_open())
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
