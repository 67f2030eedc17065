//! Picks the one place in a plan that holds its steps, since the same work is often listed twice.

use super::chapters::Chapters;
use super::outline::{Block, Entry, Shape};
use super::words::{self, Role, Unit};

/// Where a step is written.
#[derive(Clone, Copy)]
pub enum Pick {
    Heading(usize),
    /// A block, and an entry of it.
    Entry(usize, usize),
}

impl Chapters<'_> {
    pub fn steps(&self) -> Vec<Pick> {
        let is_free = |block: &Block| !self.is_in_step(block.section);
        let is_direct =
            |block: &Block| block.section.is_some_and(|section| self.roles[section] != Role::Unknown);
        let lists = |role: Role, wanted: &dyn Fn(&Block) -> bool| {
            self.entries(|block| {
                block.within.is_none() && is_free(block) && self.setting_of(block) == role && wanted(block)
            })
        };
        let is_ordered = |block: &Block| matches!(block.shape, Shape::Numbered(_));
        let is_list = |block: &Block| block.shape != Shape::Table;
        let is_to_do = |block: &Block| {
            let is_checklist =
                |section: usize| self.headings[section].title.to_lowercase().contains("checklist");
            (is_free(block) || self.is_closing_list(block))
                && self.setting_of(block) == Role::Steps
                && !block.section.is_some_and(is_checklist)
        };
        let is_headed_steps = |block: &Block| {
            super::title_column(block).is_some()
                && block.entries[0].cells.iter().take(2).any(|cell| words::unit(cell) == Unit::Step)
        };
        let sources: [&dyn Fn() -> Vec<Pick>; 18] = [
            &|| self.to_dos(is_to_do),
            &|| self.main_series(),
            &|| self.numbered(|index| self.setting(Some(index)) <= Role::Work),
            &|| lists(Role::Steps, &|block| is_ordered(block) && is_direct(block)),
            &|| lists(Role::Steps, &|block| super::title_column(block).is_some()),
            &|| self.numbered(|index| self.is_called_step(index)),
            &|| self.numbered(|index| self.setting(Some(index)) <= Role::Files),
            &|| self.boxes(|block| self.setting_of(block) <= Role::Unknown),
            &|| self.subheadings(Role::Steps),
            &|| lists(Role::Steps, &is_ordered),
            &|| lists(Role::Steps, &is_list),
            &|| lists(Role::Work, &|block| is_ordered(block) && is_direct(block)),
            &|| self.subheadings(Role::Work),
            &|| lists(Role::Unknown, &|block| is_ordered(block) && self.is_top(block.section)),
            &|| {
                lists(Role::Work, &|block| {
                    is_list(block) && (self.reads_as_orders(block) || self.lists_changes(block))
                })
            },
            &|| {
                self.entries(|block| {
                    is_free(block) && self.setting_of(block) <= Role::Unknown && is_headed_steps(block)
                })
            },
            &|| self.numbered(|index| self.is_misfiled_work(index)),
            &|| self.last_resort(),
        ];
        sources.iter().map(|source| source()).find(|picks| !picks.is_empty()).unwrap_or_default()
    }

    /// Once every box is ticked, the boxes under "Next steps" are the rest of the list.
    fn to_dos(&self, is_to_do: impl Fn(&Block) -> bool) -> Vec<Pick> {
        let boxes = self.boxes(&is_to_do);
        let is_ticked = |pick: &Pick| matches!(*pick, Pick::Entry(block, place) if self.outline.blocks[block].entries[place].checked == Some(true));
        if boxes.is_empty() || !boxes.iter().all(is_ticked) {
            return boxes;
        }
        let is_next = |section: usize| {
            self.setting(Some(section)) == Role::Later && words::names_steps(&self.headings[section].title)
        };
        self.boxes(|block| is_to_do(block) || block.section.is_some_and(is_next))
    }

    fn is_called_step(&self, section: usize) -> bool {
        matches!(self.unit(section), Some(Unit::Step | Unit::Group))
            && self.setting(Some(section)) < Role::Later
    }

    /// Headings such as `Step 1`, unless all are details of numbered chapters. A design may have phases of its own,
    /// so those under a heading that announces steps leave out another series with the same numbers.
    fn main_series(&self) -> Vec<Pick> {
        let parent = |index: usize| self.outline.sections[index].parent;
        let free: Vec<usize> = (0..self.headings.len())
            .filter(|&index| self.is_called_step(index) && !self.is_in_step(parent(index)))
            .collect();
        if free.is_empty() {
            return Vec::new();
        }
        let is_announced = |index: usize| self.setting(Some(index)) == Role::Steps;
        let number = |index: &usize| self.headings[*index].label.as_ref().map(|label| &label.number);
        let (announced, others): (Vec<usize>, Vec<usize>) =
            free.into_iter().partition(|&index| is_announced(index));
        let starts_over =
            announced.first().is_some_and(|first| others.iter().any(|other| number(other) == number(first)));
        let has_own_chapter =
            announced.len() > 1 && starts_over && !others.iter().any(|&index| self.is_top(parent(index)));
        self.numbered(|index| self.is_called_step(index) && (!has_own_chapter || is_announced(index)))
    }

    /// As with a "Fix plan" that stands one level too deep, under the analysis.
    fn is_misfiled_work(&self, section: usize) -> bool {
        let parent = self.outline.sections[section].parent;
        self.setting(parent) == Role::Background
            && parent.is_some_and(|parent| self.roles[parent] == Role::Work)
    }

    /// A list under the last heading belongs to the whole plan, whatever its level, if no phase before had one.
    fn is_closing_list(&self, block: &Block) -> bool {
        let Some((last, before)) = self.headings.split_last() else { return false };
        block.section == Some(before.len())
            && self.roles[before.len()] == Role::Steps
            && before.iter().all(|other| other.title != last.title)
    }

    fn entries(&self, wanted: impl Fn(&Block) -> bool) -> Vec<Pick> {
        let blocks = self.outline.blocks.iter().enumerate().filter(|(_, block)| wanted(block));
        let picks = blocks.flat_map(|(index, block)| {
            (usize::from(block.shape == Shape::Table)..block.entries.len())
                .map(move |entry| Pick::Entry(index, entry))
        });
        picks.collect()
    }

    fn boxes(&self, wanted: impl Fn(&Block) -> bool) -> Vec<Pick> {
        self.boxes_among(0..self.outline.blocks.len(), wanted)
    }

    /// The outermost check boxes: one inside another is a detail of it.
    fn boxes_among(&self, blocks: impl Iterator<Item = usize>, wanted: impl Fn(&Block) -> bool) -> Vec<Pick> {
        let mut found = Vec::new();
        for (index, block) in blocks.map(|index| (index, &self.outline.blocks[index])) {
            let is_box = |text: &str| ["[~] ", "[/] ", "[-] "].iter().any(|mark| text.starts_with(mark));
            let has_box = |entry: &Entry| entry.checked.is_some() || is_box(&entry.text);
            // Numbers make a list one whole, even if only some of its items were given a box.
            let is_whole = matches!(block.shape, Shape::Numbered(_));
            let boxes = block.entries.iter().enumerate().filter(|(_, entry)| is_whole || has_box(entry));
            if block.entries.iter().any(has_box) && wanted(block) {
                found.extend(
                    boxes.map(|(place, entry)| (entry.start, entry.body.end, Pick::Entry(index, place))),
                );
            }
        }
        found.sort_by_key(|(start, ..)| *start);
        found.dedup_by(|inner, outer| inner.0 < outer.1);
        found.into_iter().map(|(.., pick)| pick).collect()
    }

    /// The outermost numbered headings that are wanted, each standing for itself or for the steps it holds.
    fn numbered(&self, wanted: impl Fn(usize) -> bool) -> Vec<Pick> {
        let is_wanted = |index: usize| self.is_numbered[index] && wanted(index);
        let outermost = (0..self.headings.len())
            .filter(|&index| is_wanted(index) && !self.outline.upward(Some(index)).skip(1).any(is_wanted));
        let picks: Vec<Pick> = outermost.flat_map(|index| self.expand(index)).collect();
        if picks.iter().all(|pick| matches!(pick, Pick::Heading(_))) {
            return picks;
        }
        // Where phases are made of check boxes, a heading such as `2a` only sorts the boxes of its phase.
        let opened = picks.into_iter().flat_map(|pick| {
            let boxes = match pick {
                Pick::Heading(index) if self.unit(index) == Some(Unit::Bare) => self.boxes_under(&[index]),
                _ => Vec::new(),
            };
            if boxes.is_empty() { vec![pick] } else { boxes }
        });
        opened.collect()
    }

    fn boxes_under(&self, sections: &[usize]) -> Vec<Pick> {
        let blocks = sections.iter().flat_map(|&index| self.blocks.get(&Some(index))).flatten().copied();
        self.boxes_among(blocks, |block| self.setting_of(block) < Role::Later)
    }

    fn expand(&self, section: usize) -> Vec<Pick> {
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
                || (is_lettered(section) && !is_lettered(child))
                || (self.unit(section) != Some(Unit::Step)
                    && (continues || self.unit(child) == Some(Unit::Step)));
            if !self.is_numbered[child] {
                own_blocks.push(child);
                let steps = self.children(Some(child)).filter(|&index| is_group && self.is_numbered[index]);
                inner.extend(steps.flat_map(|index| self.expand(index)));
            } else if is_part || (continues && self.unit(child) == Some(Unit::Step)) {
                inner.extend(self.expand(child));
            }
        }
        if inner.is_empty() && is_group {
            inner = self.boxes_under(&own_blocks);
        }
        if inner.is_empty() { vec![Pick::Heading(section)] } else { inner }
    }

    /// Headings without numbers, under one that announces steps or changes.
    fn subheadings(&self, role: Role) -> Vec<Pick> {
        let parents = (0..self.headings.len())
            .filter(|&index| self.roles[index] == role && self.setting(Some(index)) == role);
        let groups = parents.map(|parent| {
            let is_step = |&child: &usize| {
                let title = &self.headings[child].title;
                words::is_order(title)
                    || matches!(self.roles[child], Role::Unknown)
                    || title.contains('`') && self.roles[child] == Role::Files && words::length(title) < 4
            };
            let steps: Vec<usize> = self.children(Some(parent)).filter(is_step).collect();
            let is_enough =
                steps.len() > 1 || steps.iter().any(|&step| words::is_order(&self.headings[step].title));
            // Among several chapters of background, the others are chapters of a design too.
            let asides = self
                .children(Some(parent))
                .filter(|child| self.roles[*child] == Role::Background && !is_step(child))
                .count();
            let is_design = asides > 1
                && asides * 3 > steps.len()
                && !steps.iter().any(|&step| words::is_order(&self.headings[step].title));
            if is_enough && !is_design { steps } else { Vec::new() }
        });
        groups.flatten().map(Pick::Heading).collect()
    }

    fn lists_changes(&self, block: &Block) -> bool {
        block.entries.len() > 1
            && block.section.is_some_and(|section| words::names_changes(&self.headings[section].title))
    }

    fn reads_as_orders(&self, block: &Block) -> bool {
        block.entries.len() > 1
            && block.entries.iter().filter(|entry| words::is_order(&entry.text)).count() * 2
                >= block.entries.len()
    }

    /// Where no heading helps: headings that give orders, or else the longest list that may hold steps.
    fn last_resort(&self) -> Vec<Pick> {
        let orders = self
            .children(self.title)
            .filter(|&index| words::is_order(&self.headings[index].title) && self.roles[index] != Role::Work);
        let orders: Vec<Pick> = orders.map(Pick::Heading).collect();
        if orders.len() > 1 {
            return orders;
        }
        let is_near_top = |block: &Block| {
            block.section.is_none_or(|section| self.is_top(self.outline.sections[section].parent))
        };
        let is_foreign = self.roles.iter().all(|&role| role == Role::Unknown);
        let candidates = self.outline.blocks.iter().filter(|block| {
            block.within.is_none()
                && is_near_top(block)
                && match (block.shape, self.setting_of(block)) {
                    (Shape::Numbered(_), Role::Later) => block.entries.len() > 1,
                    (Shape::Numbered(_), Role::Unknown) => is_foreign || self.reads_as_orders(block),
                    (Shape::Bullets, Role::Unknown) => {
                        self.is_top(block.section) && self.reads_as_orders(block)
                    }
                    _ => false,
                }
        });
        let longest = candidates.rev().max_by_key(|block| block.entries.len());
        self.entries(|block| longest.is_some_and(|longest| std::ptr::eq(block, longest)))
    }
}
