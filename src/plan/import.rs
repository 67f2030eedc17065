//! Brings a plan's tasks in line with its steps, keeping their ids and progress.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::likeness::{ARTICLES, likeness, plain, swaps_subject};
use super::steps::Step;
use super::tasks::{Author, Board, Definition, Status};
use crate::store::Key;
use crate::words::first_chars;

/// Rewording is looked for among this many steps at most, since every pair is compared.
const MAX_REWORDED: usize = 200;
/// How many ways there are for a step to equal a task. The strictest is tried first.
const EXACT_ROUNDS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Created,
    WouldCreate,
    Exists,
}

#[derive(Debug, Serialize)]
pub struct ImportedStep {
    pub title: String,
    pub section: String,
    pub status: Change,
    pub task_id: String,
    pub line: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    pub steps: Vec<ImportedStep>,
    pub tasks_skipped: usize,
    pub tasks_updated: usize,
    pub tasks_removed: usize,
    pub tasks_reopened: usize,
}

pub struct Import<'a> {
    pub plan: &'a str,
    pub plan_file: &'a str,
    /// The plan now lives at that path in every clone. Any other path differs by machine, so tasks keep their first.
    pub is_file_shared: bool,
    pub steps: Vec<Step>,
    pub author: Author<'a>,
    pub dry_run: bool,
}

type Known = Vec<(String, Definition)>;

impl Import<'_> {
    /// `history` gives the steps of the plan's earlier versions. A first import follows them, and so arrives
    /// at the ids of a clone that imported earlier.
    pub fn run(self, board: &mut Board, history: impl Iterator<Item = Vec<Step>>) -> Imported {
        let ours = board.tasks().iter().filter(|task| task.definition.plan == self.plan);
        let mut known: Known = ours.map(|task| (task.id.clone(), task.definition.clone())).collect();
        if known.is_empty() {
            known = history.fold(known, |known, steps| self.revise(known, &steps));
        }
        let mut imported = Imported::default();
        for (place, (id, mut definition)) in self.revise(known, &self.steps).into_iter().enumerate() {
            let (step, old) =
                (self.steps.get(place), board.get(&id).map(|task| (task.definition.clone(), task.status)));
            imported.steps.extend(step.map(|step| ImportedStep {
                title: step.title.clone(),
                section: step.section.clone(),
                status: match &old {
                    Some(_) => Change::Exists,
                    None if self.dry_run => Change::WouldCreate,
                    None => Change::Created,
                },
                task_id: id.clone(),
                line: step.line,
            }));
            if let Some((old, _)) = &old {
                if !self.is_file_shared {
                    definition.plan_file.clone_from(&old.plan_file);
                }
                imported.tasks_skipped += usize::from(step.is_some());
                imported.tasks_updated += usize::from(step.is_some() && *old != definition);
                imported.tasks_removed += usize::from(definition.removed && !old.removed);
            }
            if old.as_ref().map_or(step.is_none(), |(old, _)| *old == definition) {
                continue;
            }
            // Work that was never done must not pass for done.
            let is_other_work = old.as_ref().is_some_and(|(old, status)| {
                *status == Status::Done
                    && definition.plan_status != Status::Done
                    && (old.description.is_empty() || old.description != definition.description)
                    && swaps_subject(&old.title, &definition.title)
            });
            imported.tasks_reopened += usize::from(is_other_work);
            // The plan moves a task on, but takes back only what it said itself.
            let (said, status) =
                old.map_or((Status::Pending, Status::Pending), |(old, status)| (old.plan_status, status));
            let says = definition.plan_status;
            board.define(&id, definition, self.author);
            if is_other_work || says != said && (says > status || status == said) {
                board.set_status(&id, says, self.author);
            }
        }
        imported
    }

    /// A task for each step, in order, then those that have lost theirs.
    fn revise(&self, known: Known, steps: &[Step]) -> Known {
        let pairs = pair(&known, steps);
        let mut taken: HashSet<String> = known.iter().map(|(id, _)| id.clone()).collect();
        let mut new_id = |step: &Step| {
            let name = if step.id.is_empty() { plain(&step.title) } else { step.id.clone() };
            let mut ids = (0..)
                .map(|nth: u32| format!("{:012x}", Key::of(&[self.plan, &name, &nth.to_string()]).0 >> 16));
            ids.find(|id| taken.insert(id.clone())).unwrap_or_default()
        };
        let ids: Vec<String> = steps
            .iter()
            .zip(&pairs)
            .map(|(step, old)| old.map_or_else(|| new_id(step), |old| known[old].0.clone()))
            .collect();
        let define = |(position, step): (usize, &Step)| Definition {
            title: step.title.clone(),
            description: step.description.clone(),
            plan: self.plan.to_owned(),
            plan_file: self.plan_file.to_owned(),
            plan_section: step.section.clone(),
            position,
            step_id: step.id.clone(),
            plan_status: step.status,
            depends_on: step.depends_on.iter().map(|&other| ids[other].clone()).collect(),
            removed: false,
        };
        let kept: HashSet<&String> = ids.iter().collect();
        let lost = known
            .into_iter()
            .filter(|(id, _)| !kept.contains(id))
            .map(|(id, old)| (id, Definition { removed: true, ..old }));
        ids.iter().cloned().zip(steps.iter().enumerate().map(define)).chain(lost).collect()
    }
}

/// For each step, the known task that it is.
fn pair(known: &Known, steps: &[Step]) -> Vec<Option<usize>> {
    let traits = |id: &str, title: &str, section: &str, description: &str, previous: &str| {
        let (title, description) = (plain(title), plain(first_chars(description, 400)));
        // Steps of one title are told apart by what is around them.
        let exact: [String; EXACT_ROUNDS] = [
            format!("{title}\n{section}\n{description}\n{previous}"),
            format!("{title}\n{section}\n{description}"),
            format!("{title}\n{section}"),
            format!("{title}\n{previous}"),
            title.clone(),
            id.to_owned(),
        ];
        (exact, title, description)
    };
    let present = known.iter().map(|(_, task)| task).filter(|task| !task.removed);
    let before: HashMap<usize, &str> = present.map(|task| (task.position + 1, &*task.title)).collect();
    let old = known.iter().map(|(_, task)| {
        let previous = before.get(&task.position).unwrap_or(&"");
        traits(&task.step_id, &task.title, &task.plan_section, &task.description, previous)
    });
    let new = steps.iter().zip([""].into_iter().chain(steps.iter().map(|step| &*step.title)));
    let new =
        new.map(|(step, previous)| traits(&step.id, &step.title, &step.section, &step.description, previous));
    let (old, new): (Vec<_>, Vec<_>) = (old.collect(), new.collect());
    let (mut pairs, mut is_free) = (vec![None; steps.len()], vec![true; known.len()]);
    for round in 0..EXACT_ROUNDS {
        let mut waiting: HashMap<&str, Vec<usize>> = HashMap::default();
        for index in (0..known.len()).rev().filter(|&index| is_free[index] && !old[index].0[round].is_empty())
        {
            waiting.entry(&old[index].0[round]).or_default().push(index);
        }
        for (pair, (exact, ..)) in pairs.iter_mut().zip(&new).filter(|(pair, _)| pair.is_none()) {
            *pair =
                waiting.get_mut(&*exact[round]).and_then(Vec::pop).inspect(|&index| is_free[index] = false);
        }
    }

    let mut scored = Vec::new();
    for place in (0..steps.len()).filter(|&place| pairs[place].is_none()).take(MAX_REWORDED) {
        let expected = pairs[..place]
            .iter()
            .enumerate()
            .rev()
            .find_map(|(before, pair)| Some(known[(*pair)?].1.position + place - before));
        for index in
            (0..known.len()).filter(|&index| is_free[index] && !known[index].1.removed).take(MAX_REWORDED)
        {
            let ((_, old_title, old_text), (_, title, text)) = (&old[index], &new[place]);
            let is_in_place = known[index].1.position == expected.unwrap_or(place);
            let (by_title, by_text) =
                (likeness(&object(old_title, title), &object(title, old_title)), likeness(old_text, text));
            let is_extended = title.starts_with(old_title) || old_title.starts_with(title);
            let is_same = by_title >= if is_in_place { 0.4 } else { 0.6 }
                || (is_in_place && is_extended)
                || (by_text >= 0.9 && (is_in_place || text.len() > 20));
            scored.extend(is_same.then_some((
                by_title + by_text + f64::from(u8::from(is_in_place)) / 10.0,
                place,
                index,
            )));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, place, index) in scored {
        if pairs[place].is_none() && is_free[index] {
            (pairs[place], is_free[index]) = (Some(index), false);
        }
    }
    pairs
}

/// A title without an opening that the other shares: "Add the" makes no two steps alike.
fn object(title: &str, other: &str) -> String {
    let shares_verb =
        title.split(' ').next() == other.split(' ').next() && title.contains(' ') && other.contains(' ');
    let words = title.split(' ').skip(usize::from(shares_verb));
    words.filter(|word| !ARTICLES.contains(word)).collect::<Vec<_>>().join(" ")
}
