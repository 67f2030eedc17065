//! The tasks as their events leave them, in whatever order those are read.

use foldhash::{HashMap, HashMapExt};
use jiff::Timestamp;

use super::{Definition, Event, Status, Task};
use crate::error::{Error, Result};

/// Tasks that all wait for each other make more rings than anyone would read.
const MAX_CYCLES: usize = 20;

const SHORT_ID: usize = 6;

#[derive(Default)]
pub struct Board {
    /// Oldest plan first, and each plan's in its order.
    tasks: Vec<Task>,
    places: HashMap<String, usize>,
    /// Of each task's status, then of its definition.
    clocks: HashMap<String, [u64; 2]>,
    /// Changes that are not in the journal yet.
    pub(super) unsaved: Vec<Event>,
    /// One for each file or event that could not be read.
    pub problems: Vec<Error>,
}

/// Who makes a change, and when.
pub type Author<'a> = (&'a str, Timestamp);

impl Board {
    /// Each event comes with its key, which settles a tie the same way in every clone.
    pub(super) fn fold(mut events: Vec<(u64, Event)>, problems: Vec<Error>) -> Self {
        // Of two statuses set unaware of each other, the one that has come further holds.
        events.sort_by_cached_key(|(key, event)| (event.clock, event.status, event.time, *key));
        let (places, clocks) = (HashMap::with_capacity(events.len()), HashMap::with_capacity(events.len()));
        let mut board = Self { problems, places, clocks, ..Self::default() };
        // A revert can take a task's first definition and leave a later one, after its statuses.
        let (definitions, statuses): (Vec<_>, Vec<_>) =
            events.into_iter().partition(|(_, event)| event.define.is_some());
        definitions.into_iter().chain(statuses).for_each(|(_, event)| board.apply(event));

        let mut begun: HashMap<String, Timestamp> = HashMap::new();
        for task in &board.tasks {
            match begun.get_mut(&task.definition.plan) {
                Some(time) => *time = task.created.min(*time),
                None => drop(begun.insert(task.definition.plan.clone(), task.created)),
            }
        }
        board.tasks.sort_by_cached_key(|Task { id, definition, created, .. }| {
            let time = if definition.plan.is_empty() { *created } else { begun[&definition.plan] };
            (time, definition.plan.clone(), definition.position, id.clone())
        });
        for (place, task) in board.tasks.iter().enumerate() {
            board.places.get_mut(&task.id).into_iter().for_each(|old| *old = place);
        }
        board
    }

    fn apply(&mut self, Event { task: id, clock, time, by, define, status }: Event) {
        let counter = usize::from(define.is_some());
        match (self.places.get(&id), define) {
            (Some(&place), define) => {
                let task = &mut self.tasks[place];
                (task.created, task.updated) = (task.created.min(time), task.updated.max(time));
                define.into_iter().for_each(|definition| task.definition = definition);
                if let Some(status) = status {
                    (task.status, task.status_by) = (status, by);
                }
            }
            (None, Some(definition)) => {
                self.places.insert(id.clone(), self.tasks.len());
                let (status, status_by) = (Status::Pending, String::new());
                let task =
                    Task { id: id.clone(), definition, status, status_by, created: time, updated: time };
                self.tasks.push(task);
            }
            (None, None) => {}
        }
        let latest = &mut self.clocks.entry(id).or_default()[counter];
        *latest = clock.max(*latest);
    }

    pub fn define(&mut self, id: &str, definition: Definition, author: Author<'_>) {
        self.change(id, Some(definition), None, author);
    }

    pub fn set_status(&mut self, id: &str, status: Status, author: Author<'_>) {
        self.change(id, None, Some(status), author);
    }

    fn change(
        &mut self,
        id: &str,
        define: Option<Definition>,
        status: Option<Status>,
        (by, time): Author<'_>,
    ) {
        let clock =
            self.clocks.get(id).map_or(1, |clocks| clocks[usize::from(define.is_some())].saturating_add(1));
        let event = Event { task: id.to_owned(), clock, time, by: by.to_owned(), define, status };
        self.unsaved.push(event.clone());
        self.apply(event);
    }

    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    pub fn get(&self, id: &str) -> Option<&Task> {
        self.places.get(id).map(|&place| &self.tasks[place])
    }

    /// The one task whose id starts with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<&Task> {
        let lower = prefix.to_lowercase();
        let mut found = self.tasks.iter().filter(|task| !lower.is_empty() && task.id.starts_with(&lower));
        let cause = match (found.next(), found.count()) {
            (Some(task), 0) => return Ok(task),
            (Some(_), more) => format!("{} tasks have an id that starts with {prefix:?}", more + 1),
            (None, _) => format!("no task has an id that starts with {prefix:?}"),
        };
        Err(Error::new(cause).hint("`ridealong task list` shows the ids"))
    }

    /// How much of an id tells it from all others.
    pub fn id_len(&self) -> usize {
        crate::words::distinct_len(self.tasks.iter().map(|task| task.id.as_str())).max(SHORT_ID)
    }

    /// The open tasks that `task` waits for.
    pub fn blockers<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        task.definition.depends_on.iter().filter_map(|id| self.get(id)).filter(|other| other.is_open())
    }

    pub fn is_ready(&self, task: &Task) -> bool {
        task.status == Status::Pending && task.is_open() && self.blockers(task).next().is_none()
    }

    pub fn cycle_warnings(&self) -> Vec<Error> {
        let warning = |ring: Vec<&Task>| {
            let names: Vec<String> = ring
                .iter()
                .chain(ring.first())
                .map(|task| format!("{} ({})", task.id, task.definition.title))
                .collect();
            Error::new(format!("dependency cycle: {}", names.join(" -> ")))
                .hint("correct the plan, or finish or drop one of these tasks")
        };
        self.cycles().into_iter().map(warning).collect()
    }

    /// Rings of open tasks that wait for each other, and so never become ready.
    fn cycles(&self) -> Vec<Vec<&Task>> {
        let (mut cycles, mut entered) = (Vec::new(), vec![false; self.tasks.len()]);
        let mut depths: Vec<Option<usize>> = vec![None; self.tasks.len()];
        let waiting = |task: &&Task| task.is_open() && !task.definition.depends_on.is_empty();
        for start in self.tasks.iter().filter(waiting) {
            let (mut path, mut next) = (Vec::new(), Some(start));
            loop {
                match next.map(|task| (task, self.places[&task.id])) {
                    Some((task, place)) if !std::mem::replace(&mut entered[place], true) => {
                        depths[place] = Some(path.len());
                        path.push((place, self.blockers(task)));
                    }
                    Some((_, place)) => cycles.extend(
                        depths[place]
                            .filter(|_| cycles.len() < MAX_CYCLES)
                            .map(|depth| path[depth..].iter().map(|(at, _)| &self.tasks[*at]).collect()),
                    ),
                    None => path.pop().into_iter().for_each(|(place, _)| depths[place] = None),
                }
                let Some((_, blockers)) = path.last_mut() else { break };
                next = blockers.next();
            }
        }
        cycles
    }
}
