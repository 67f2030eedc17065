//! Numbered headings: which series of them is the plan's, and how finely it is cut into steps.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::candidates::{Candidate, Form, Pick};
use super::chapters::Chapters;
use super::words::{self, Role, Unit};

/// How far on the next number of a series is looked for.
const MAX_HEADINGS_BETWEEN: usize = 20;

impl Chapters<'_> {
    /// A numbered heading stands for itself, or for the steps that it holds.
    pub fn cut(&self, candidate: &Candidate) -> Vec<Pick> {
        match candidate.form {
            Form::NumberedHeadings => {}
            Form::Boxes | Form::NumberedItems | Form::Bullets => {
                return self.without_phases(self.with_later_items(candidate.members.clone()));
            }
            _ => return candidate.members.clone(),
        }
        let picks = self.opened(self.carried_on(candidate.headings().collect()));
        let is_of_boxes = |pick: &Pick| {
            pick.heading().is_none_or(|index| {
                self.unit(index) == Some(Unit::Group) && !self.boxes_under(&[index]).is_empty()
            })
        };
        if picks == candidate.members || !picks.iter().any(is_of_boxes) {
            return picks;
        }
        // Where phases are made of check boxes, a heading such as `2a` only sorts the boxes of its phase.
        let opened = picks.into_iter().flat_map(|pick| {
            let boxes = match pick {
                Pick::Heading(index) if self.unit(index) != Some(Unit::Step) => self.boxes_under(&[index]),
                _ => Vec::new(),
            };
            if boxes.is_empty() { vec![pick] } else { boxes }
        });
        opened.collect()
    }

    /// Whether some phases were cut into their steps, and others not.
    pub fn is_uneven(&self, steps: &[Pick]) -> bool {
        let units = || steps.iter().filter_map(|pick| self.unit(pick.heading()?));
        units().any(|unit| unit == Unit::Group) && units().any(|unit| unit == Unit::Step)
    }

    /// Numbers that go on under a later chapter, such as Tests, are still the series'.
    fn carried_on(&self, mut series: Vec<usize>) -> Vec<usize> {
        while let Some(next) = series.last().and_then(|&last| self.misfiled_successor(last)) {
            series.push(next);
        }
        series
    }

    fn misfiled_successor(&self, step: usize) -> Option<usize> {
        let name = |index: usize| {
            let label = self.headings[index].label.as_ref().filter(|_| self.is_numbered[index])?;
            Some((self.outline.sections[index].level, &label.word, label.place()?))
        };
        let (level, word, (shared, place)) = name(step)?;
        let mut later = (step + 1..self.headings.len()).take(MAX_HEADINGS_BETWEEN);
        later.find(|&index| name(index) == Some((level, word, (shared, place + 1)))).filter(|&index| {
            let mut above = self.outline.upward(Some(index));
            self.setting(Some(index)) > Role::Later
                && !above.any(|above| words::names_no_work(&self.headings[above].title))
        })
    }

    /// What prepares or rounds off a series often has no number.
    pub fn with_unnumbered(&self, mut picks: Vec<Pick>) -> Vec<Pick> {
        let parents = picks.iter().map(|pick| {
            pick.heading()
                .filter(|&index| self.is_numbered[index])
                .map(|index| self.outline.sections[index].parent)
        });
        let Some(parents) = parents.collect::<Option<BTreeSet<_>>>().filter(|_| picks.len() > 1) else {
            return picks;
        };
        let around: BTreeSet<usize> =
            parents.iter().flat_map(|&parent| self.outline.upward(parent)).collect();
        let is_work = |&index: &usize| {
            let title = &self.headings[index].title;
            let is_in_chapter = !self.is_top(self.outline.sections[index].parent);
            self.unit(index).is_none()
                && !around.contains(&index)
                && matches!(self.roles[index], Role::Work | Role::Unknown)
                && (words::frames_steps(title) || is_in_chapter && words::is_order(title))
        };
        let siblings = parents.iter().flat_map(|&parent| self.children(parent));
        picks.extend(siblings.filter(is_work).map(Pick::Heading));
        picks.sort();
        picks
    }

    /// A phase that is named twice, as in an overview or a report, counts where it has the most parts.
    pub fn once_each(&self, mut series: Vec<usize>) -> Vec<usize> {
        let name = |index: usize| {
            let label = self.headings[index].label.as_ref().filter(|label| label.unit == Unit::Group);
            label.map(|label| label.text.to_lowercase())
        };
        let mut fullest: HashMap<String, (usize, usize)> = HashMap::default();
        for (name, index) in series.iter().filter_map(|&index| Some((name(index)?, index))) {
            let parts = self.parts(index).len();
            let best = fullest.entry(name).or_insert((parts, index));
            *best = if parts > best.0 { (parts, index) } else { *best };
        }
        // Under headings such as Backend and Frontend, each side counts its own phases.
        let is_apart = |index: usize, other: usize| {
            let chapters = [index, other].map(|index| self.outline.sections[index].parent);
            chapters[0] != chapters[1]
                && chapters.iter().all(|chapter| {
                    chapter.is_some_and(|chapter| {
                        Some(chapter) != self.title && self.roles[chapter] == Role::Unknown
                    })
                })
        };
        series.retain(|&index| {
            name(index).map(|name| fullest[&name].1).is_none_or(|best| best == index || is_apart(index, best))
        });
        series
    }

    /// Tasks should be of one size, so a series is cut into its parts only if all of it has any.
    /// Check boxes hold progress and a `Step` is always one, so they need less.
    fn opened(&self, series: Vec<usize>) -> Vec<Pick> {
        let parts: Vec<Vec<Pick>> = series.iter().map(|&index| self.parts(index)).collect();
        let is_boxes = |parts: &[Pick]| matches!(parts.first(), Some(Pick::Entry(..)));
        let of_boxes = parts.iter().filter(|parts| is_boxes(parts)).count();
        let of_headings = parts.iter().filter(|parts| !parts.is_empty()).count() - of_boxes;
        let is_cut = of_boxes + of_headings == series.len() || of_boxes * 2 >= series.len();
        let has_steps = |parts: &[Pick]| {
            parts.iter().filter_map(Pick::heading).any(|index| self.unit(index) == Some(Unit::Step))
        };
        let is_in_steps = parts.iter().filter(|parts| has_steps(parts)).count() * 2 >= series.len();
        let picks = series.into_iter().zip(parts).flat_map(|(index, parts)| {
            let fits = is_cut && !parts.is_empty() && (!is_boxes(&parts) || of_boxes >= of_headings);
            if fits || (is_in_steps && self.unit(index) == Some(Unit::Group) && has_steps(&parts)) {
                parts
            } else {
                vec![Pick::Heading(index)]
            }
        });
        picks.collect()
    }

    /// The steps within a numbered heading.
    fn parts(&self, section: usize) -> Vec<Pick> {
        let is_group = self.unit(section) == Some(Unit::Group);
        let number = |index: usize| self.headings[index].label.as_ref().map_or("", |label| &label.number);
        // `A.` and `P0` gather the headings that are numbered `1.` and `2.` below them.
        let is_lettered = |index: usize| {
            let label = self.headings[index].label.as_ref();
            label.is_some_and(|label| label.unit == Unit::Bare && label.text.starts_with(char::is_alphabetic))
        };
        let mut inner = Vec::new();
        let mut own_blocks = vec![section];
        for child in self.children(Some(section)).filter(|&child| self.roles[child] < Role::Later) {
            let continues =
                number(child).len() > number(section).len() && number(child).starts_with(number(section));
            let is_part = is_group
                || (self.unit(section) == Some(Unit::Named) && self.unit(child) == Some(Unit::Bare))
                || (is_lettered(section) && !is_lettered(child))
                || (self.unit(section) != Some(Unit::Step)
                    && (continues || self.unit(child) == Some(Unit::Step)));
            if !self.is_numbered[child] {
                own_blocks.push(child);
                inner.extend(self.children(Some(child)).filter(|&index| is_group && self.is_numbered[index]));
            } else if is_part || (continues && self.unit(child) == Some(Unit::Step)) {
                inner.push(child);
            }
        }
        if inner.is_empty() && is_group { self.boxes_under(&own_blocks) } else { self.opened(inner) }
    }

    fn boxes_under(&self, sections: &[usize]) -> Vec<Pick> {
        let blocks = sections.iter().flat_map(|&index| self.blocks.get(&Some(index))).flatten().copied();
        self.boxes_among(blocks.filter(|&block| {
            self.captions[block].max(self.setting(self.outline.blocks[block].section)) < Role::Later
        }))
    }
}
