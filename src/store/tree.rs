//! Puts the records of any set of segments in order.

use foldhash::{HashMap, HashSet};

use super::segment::Entry;
use super::{Digest, Key, Kind, Tip};

/// Where a record lies, and what it is.
#[derive(Clone, Debug)]
pub struct Place {
    pub(super) segment: usize,
    pub(super) entry: Entry,
}

impl Place {
    pub fn kind(&self) -> Kind {
        self.entry.kind
    }

    pub fn key(&self) -> Key {
        self.entry.key
    }
}

/// The sequences of one stream, sharing their beginnings. Two leaves mean that it was continued twice.
#[derive(Default)]
pub struct Tree {
    /// Each record by the digest that it ends, with the tip before it.
    records: HashMap<Digest, (Tip, Place)>,
    /// The asides that follow each digest.
    asides: HashMap<Digest, Vec<Place>>,
    aside_keys: HashSet<(Digest, Key)>,
    /// The segments that it was read from. It has none if it is refused for its many endings.
    pub(super) segments: Vec<usize>,
}

/// A sequence, from its beginning or from the last gap in it.
#[derive(Clone)]
pub struct Branch<'t> {
    tree: &'t Tree,
    /// What comes before `records`; not empty if segments are missing.
    pub base: Tip,
    pub records: Vec<(Tip, &'t Place)>,
}

impl Tree {
    /// Returns the tip that the entries reach.
    pub(super) fn add(&mut self, segment: usize, mut tip: Tip, entries: Vec<Entry>) -> Tip {
        self.segments.push(segment);
        self.records.reserve(entries.len());
        for entry in entries {
            let place = Place { segment, entry };
            if place.kind().in_sequence() {
                let next = tip.then(place.key());
                self.records.entry(next.digest).or_insert((tip, place));
                tip = next;
            } else if self.aside_keys.insert((tip.digest, place.key())) {
                self.asides.entry(tip.digest).or_default().push(place);
            }
        }
        tip
    }

    /// How many sequences end without another going on from there.
    pub(super) fn endings(&self) -> usize {
        let continued: HashSet<Tip> = self.records.values().map(|(before, _)| *before).collect();
        self.records.values().filter(|(before, place)| !continued.contains(&before.then(place.key()))).count()
    }

    /// Every record and aside, in no order.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.records.values().map(|(_, place)| place).chain(self.asides.values().flatten())
    }

    pub fn contains(&self, tip: Tip) -> bool {
        self.records.contains_key(&tip.digest)
    }

    pub fn has_aside(&self, after: Tip, key: Key) -> bool {
        self.aside_keys.contains(&(after.digest, key))
    }

    /// A branch to each of `tips` that no other of them continues, longest first.
    pub fn branches_to(&self, mut tips: Vec<Tip>) -> Vec<Branch<'_>> {
        tips.sort_by(|a, b| b.cmp(a));
        let mut branches: Vec<Branch<'_>> = Vec::new();
        for tip in tips {
            if self.contains(tip) && !branches.iter().any(|branch| branch.passes(tip)) {
                branches.push(self.branch_to(tip));
            }
        }
        branches
    }

    pub fn branch_to(&self, mut tip: Tip) -> Branch<'_> {
        let mut records = Vec::new();
        // The lengths must agree too, so that no forged digest can close a loop.
        while let Some((before, place)) =
            self.records.get(&tip.digest).filter(|(before, _)| before.len.checked_add(1) == Some(tip.len))
        {
            records.push((tip, place));
            tip = *before;
        }
        records.reverse();
        Branch { tree: self, base: tip, records }
    }
}

impl<'t> Branch<'t> {
    pub fn tip(&self) -> Tip {
        self.records.last().map_or(self.base, |(tip, _)| *tip)
    }

    pub fn is_whole(&self) -> bool {
        self.base == Tip::default()
    }

    /// Whether the branch passes through `tip`.
    pub fn passes(&self, tip: Tip) -> bool {
        match tip.len.checked_sub(self.base.len) {
            Some(0) => tip == self.base,
            Some(count) => self.records.get(count - 1).is_some_and(|(at, _)| *at == tip),
            None => false,
        }
    }

    /// The records and asides that follow the first `len` records, in order.
    pub fn places_after(&self, len: usize) -> impl Iterator<Item = &'t Place> + '_ {
        let skipped = len.saturating_sub(self.base.len).min(self.records.len());
        let start = skipped.checked_sub(1).map_or(self.base, |index| self.records[index].0);
        let asides = |tip: Tip| self.tree.asides.get(&tip.digest).into_iter().flatten();
        let rest = self.records[skipped..]
            .iter()
            .flat_map(move |(tip, place)| [*place].into_iter().chain(asides(*tip)));
        asides(start).chain(rest)
    }
}
