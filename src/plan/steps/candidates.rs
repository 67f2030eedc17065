//! Every run of headings, items, rows or paragraphs that could be a plan's steps.

use std::collections::{BTreeMap, BTreeSet};

use super::chapters::Chapters;
use super::outline::{Entry, Shape};
use super::words::{self, Role};

/// Where a step is written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pick {
    Heading(usize),
    /// A block, and an entry of it.
    Entry(usize, usize),
}

impl Pick {
    pub fn heading(&self) -> Option<usize> {
        if let Self::Heading(index) = *self { Some(index) } else { None }
    }
}

/// How the members of a run are written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    NumberedHeadings,
    Headings,
    /// Chapters without numbers, such as "Server" and "Login page", that together are the work.
    Areas,
    Boxes,
    NumberedItems,
    Bullets,
    Rows,
    Paragraphs,
}

impl Form {
    pub fn is_list(self) -> bool {
        matches!(self, Self::Boxes | Self::NumberedItems | Self::Bullets | Self::Rows)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub members: Vec<Pick>,
    pub form: Form,
}

impl Candidate {
    pub fn headings(&self) -> impl Iterator<Item = usize> {
        self.members.iter().filter_map(Pick::heading)
    }
}

impl Chapters<'_> {
    /// What each list holds, and what is alike in each section and those below it.
    pub fn candidates(&self) -> BTreeSet<Candidate> {
        let mut found: Vec<(Form, Vec<Pick>)> = Vec::new();
        let scopes = (0..self.headings.len()).map(|index| (Some(index), Role::Files));
        let whole_plan = [Role::Steps, Role::Work, Role::Unknown, Role::Files].map(|limit| (None, limit));
        for (scope, limit) in scopes.chain(whole_plan) {
            let (sections, numbered) = self.reach(scope, limit);
            found.extend(self.series_among(numbered).map(|series| (Form::NumberedHeadings, series)));
            let blocks = sections.iter().flat_map(|section| self.blocks.get(section)).flatten().copied();
            found.extend(self.alike(blocks.filter(|&block| self.captions[block] <= Role::Files)));
        }
        for scope in (0..self.headings.len()).map(Some).chain([None]) {
            found.extend(self.plain_headings(scope).map(|headings| (Form::Headings, headings)));
        }
        found.extend((0..self.outline.blocks.len()).flat_map(|block| self.alike([block].into_iter())));
        found
            .into_iter()
            .filter(|(_, members)| !members.is_empty())
            .map(|(form, members)| Candidate { members, form })
            .collect()
    }

    /// A section with those below it whose role is within `limit`, and the numbered headings at which that ends.
    fn reach(&self, scope: Option<usize>, limit: Role) -> (Vec<Option<usize>>, Vec<usize>) {
        let (mut sections, mut numbered, mut open) = (Vec::new(), Vec::new(), vec![scope]);
        while let Some(section) = open.pop() {
            sections.push(section);
            for child in self.children(section) {
                let is_chapter = self.is_top(section) && Some(child) != self.title;
                let limit = if is_chapter { limit } else { Role::Files };
                if self.is_numbered[child] {
                    numbered.push(child);
                } else if self.roles[child] <= limit && !words::names_checklist(&self.headings[child].title) {
                    open.push(Some(child));
                }
            }
        }
        sections.sort_unstable();
        numbered.sort_unstable();
        (sections, numbered)
    }

    /// All of them, and those that share the word before their number.
    fn series_among(&self, numbered: Vec<usize>) -> impl Iterator<Item = Vec<Pick>> {
        let mut by_word: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
        numbered.iter().for_each(|&index| {
            by_word
                .entry(self.headings[index].label.as_ref().map(|label| &*label.word))
                .or_default()
                .push(index)
        });
        let mixed = (by_word.len() > 1).then_some(numbered);
        by_word
            .into_values()
            .chain(mixed)
            .map(|series| self.once_each(series).into_iter().map(Pick::Heading).collect())
    }

    /// The entries of `blocks`, by their form.
    fn alike(&self, blocks: impl Iterator<Item = usize> + Clone) -> BTreeMap<Form, Vec<Pick>> {
        let mut found = BTreeMap::from([(Form::Boxes, self.boxes_among(blocks.clone()))]);
        for (index, block) in blocks.map(|index| (index, &self.outline.blocks[index])) {
            let form = match block.shape {
                _ if block.within.is_some() || block.entries.iter().any(has_box) => continue,
                Shape::Table if self.title_columns[index].is_none() => continue,
                Shape::Table => Form::Rows,
                Shape::Numbered(_) => Form::NumberedItems,
                Shape::Bullets => Form::Bullets,
                Shape::Paragraphs => Form::Paragraphs,
            };
            let places = usize::from(form == Form::Rows)..block.entries.len();
            found.entry(form).or_default().extend(
                places
                    .filter(|&place| !words::declines_work(&block.entries[place].text))
                    .map(|place| Pick::Entry(index, place)),
            );
        }
        found
    }

    /// The outermost check boxes: one inside another is a detail of it.
    pub fn boxes_among(&self, blocks: impl Iterator<Item = usize>) -> Vec<Pick> {
        let mut found = Vec::new();
        for (index, block) in blocks.map(|index| (index, &self.outline.blocks[index])) {
            // Numbers make a list one whole, even if only some of its items were given a box.
            let is_whole = matches!(block.shape, Shape::Numbered(_)) && block.entries.iter().any(has_box);
            let boxes = block.entries.iter().enumerate().filter(|(_, entry)| is_whole || has_box(entry));
            found
                .extend(boxes.map(|(place, entry)| (entry.start, entry.body.end, Pick::Entry(index, place))));
        }
        found.sort_by_key(|(start, ..)| *start);
        found.dedup_by(|inner, outer| inner.0 < outer.1);
        found.into_iter().map(|(.., pick)| pick).collect()
    }

    pub fn entry(&self, pick: Pick) -> &Entry {
        match pick {
            Pick::Heading(index) => &self.outline.sections[index].heading,
            Pick::Entry(block, place) => &self.outline.blocks[block].entries[place],
        }
    }
}

fn has_box(entry: &Entry) -> bool {
    entry.checked.is_some() || ["[~] ", "[/] ", "[-] "].iter().any(|mark| entry.text.starts_with(mark))
}
