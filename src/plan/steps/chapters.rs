//! What each heading of a plan stands for: a step, a chapter that announces steps, or something else.

use std::collections::BTreeMap;

use super::label::{self, Label, Parts};
use super::outline::{Block, Outline, Section, Shape};
use super::words::{self, Role, Unit};

pub struct Chapters<'a> {
    pub outline: &'a Outline,
    pub headings: Vec<Parts>,
    pub roles: Vec<Role>,
    /// For each block.
    pub captions: Vec<Role>,
    pub title_columns: Vec<Option<usize>>,
    children: BTreeMap<Option<usize>, Vec<usize>>,
    pub blocks: BTreeMap<Option<usize>, Vec<usize>>,
    /// Whether each heading is numbered as a step, and not as a chapter of the document.
    pub is_numbered: Vec<bool>,
    pub title: Option<usize>,
    /// The last heading, if it stands under a step and yet holds the whole plan's to-dos.
    pub closing: Option<usize>,
}

impl<'a> Chapters<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let sections = &outline.sections;
        let title = outline.title();
        let headings: Vec<Parts> = sections.iter().map(|section| heading(section, title)).collect();
        let (mut children, mut blocks) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        sections
            .iter()
            .enumerate()
            .for_each(|(index, section)| children.entry(section.parent).or_default().push(index));
        outline
            .blocks
            .iter()
            .enumerate()
            .for_each(|(index, block)| blocks.entry(block.section).or_default().push(index));
        let roles = headings.iter().map(|parts| words::role(&parts.title)).collect();
        let captions = outline.blocks.iter().map(caption).collect();
        let title_columns = outline.blocks.iter().map(title_column).collect();
        let is_numbered = vec![false; sections.len()];
        let mut chapters = Self {
            outline,
            headings,
            roles,
            captions,
            title_columns,
            children,
            blocks,
            is_numbered,
            title,
            closing: None,
        };
        chapters.children.clone().into_values().for_each(|siblings| chapters.number(&siblings));
        title.into_iter().for_each(|title| chapters.roles[title] = Role::Unknown);
        chapters.set_interfaces_aside();
        chapters.carry_on_to_dos();
        chapters.closing = chapters.closing_to_dos();
        chapters
    }

    /// A chapter on interfaces repeats the work, if the plan has another that says what it is.
    fn set_interfaces_aside(&mut self) {
        let work = self.children(self.title).filter(|&index| self.roles[index] == Role::Work);
        let (interfaces, others): (Vec<usize>, Vec<usize>) =
            work.partition(|&index| words::names_interfaces(&self.headings[index].title));
        if !others.is_empty() {
            interfaces.into_iter().for_each(|index| self.roles[index] = Role::Background);
        }
    }

    /// Once every box is ticked, the boxes under "Next steps" are the rest of the list.
    fn carry_on_to_dos(&mut self) {
        let mut boxes =
            self.outline.blocks.iter().flat_map(|block| {
                block.entries.iter().filter_map(|entry| Some((entry.checked?, block.section)))
            });
        if let Some((true, _)) = boxes.next()
            && let Some((_, Some(section))) = boxes.find(|(is_ticked, _)| !is_ticked)
            && self.is_next_steps(section)
        {
            self.roles[section] = Role::Steps;
        }
    }

    /// If the phases before had such a heading too, it is the last one's own.
    fn closing_to_dos(&self) -> Option<usize> {
        let (last, before) = self.headings.split_last()?;
        Some(before.len()).filter(|&index| {
            self.roles[index] == Role::Steps
                && self.is_in_step(Some(index))
                && before.iter().all(|other| other.title != last.title)
        })
    }

    fn is_next_steps(&self, section: usize) -> bool {
        self.roles[section] == Role::Later && words::names_steps(&self.headings[section].title)
    }

    pub fn unit(&self, section: usize) -> Option<Unit> {
        self.headings[section].label.as_ref().map(|label| label.unit).filter(|_| Some(section) != self.title)
    }

    /// Decides which of these headings are numbered as steps.
    fn number(&mut self, siblings: &[usize]) {
        let with = |unit| {
            siblings.iter().copied().filter(|&index| self.unit(index) == Some(unit)).collect::<Vec<_>>()
        };
        let named = Some(with(Unit::Named)).filter(|named| named.len() > 1).unwrap_or_default();
        let (no_steps, has_phases) = (with(Unit::NoStep), !with(Unit::Group).is_empty());
        let (mut asides, numbered): (Vec<usize>, Vec<usize>) =
            [with(Unit::Step), with(Unit::Group), self.without_chapters(&with(Unit::Bare)), named]
                .concat()
                .into_iter()
                .partition(|&index| self.is_aside(index));
        // An aside such as "Build order" may hold the steps itself.
        asides.retain(|&index| self.roles[index] != Role::Steps);
        for index in asides.into_iter().chain(no_steps) {
            self.roles[index] = Role::Background;
        }
        // Under "Next steps", phases that carry on from earlier ones are the plan's own.
        let parent = siblings.first().and_then(|&first| self.outline.sections[first].parent);
        if let Some(parent) = parent.filter(|&parent| self.is_next_steps(parent))
            && has_phases
            && (0..parent).any(|earlier| self.unit(earlier) == Some(Unit::Group))
        {
            self.roles[parent] = Role::Unknown;
        }
        for index in numbered {
            (self.is_numbered[index], self.roles[index]) = (true, Role::Unknown);
        }
    }

    /// "Task 6: Acceptance" is a task, where "6. Acceptance" is a chapter.
    fn is_aside(&self, section: usize) -> bool {
        words::is_aside(&self.headings[section].title)
            && !(self.unit(section) == Some(Unit::Step) && self.roles[section] == Role::Checks)
    }

    /// Of siblings with bare numbers, those that are no chapters of a document, such as "1. Context".
    fn without_chapters(&self, bare: &[usize]) -> Vec<usize> {
        let is_code = |index: usize| self.headings[index].label.as_ref().is_some_and(Label::is_code);
        match *bare {
            // Alone, `S3` or `i18n` is a name.
            [only] if is_code(only) => return Vec::new(),
            [first, ..] if self.is_top(self.outline.sections[first].parent) => {}
            // Further down, it takes several such chapters to show that the numbers count no steps.
            _ if bare.iter().filter(|&&index| words::is_aside(&self.headings[index].title)).count() > 2 => {}
            _ => return bare.to_vec(),
        }
        let is_chapter = |&index: &usize| {
            let title = &self.headings[index].title;
            let name = words::without_remark(title);
            (!matches!(self.roles[index], Role::Work | Role::Unknown | Role::Checks)
                || words::names_design(title))
                && !is_code(index)
                && words::length(name) <= 3
                && !words::is_order(name)
                && !name.contains([':', '`'])
                && !words::names_file(title)
                && !(index == bare[0] && self.follows_context(index) && words::may_be_work(title))
        };
        let closing = bare.iter().rev().take_while(|index| is_chapter(index)).count();
        let opens_with_chapters =
            is_chapter(&bare[0]) && bare.iter().copied().filter(is_chapter).count() * 4 > bare.len().max(4);
        if opens_with_chapters || !is_code(bare[0]) && self.is_document(&bare[..bare.len() - closing]) {
            return Vec::new();
        }
        // Between steps, only a chapter that announces others is none itself.
        let announces = |index: &usize| self.roles[*index] == Role::Steps && is_chapter(index);
        let is_verification = |&index: &usize| words::names_verification(&self.headings[index].title);
        super::from_first_to_last(bare, |index| !is_chapter(index) && !is_verification(index))
            .iter()
            .copied()
            .filter(|index| !announces(index))
            .collect()
    }

    /// With no context ahead of the numbers, and more of them on background than on work, they count chapters.
    fn is_document(&self, bare: &[usize]) -> bool {
        let title = |index: usize| &self.headings[index].title;
        let Some(&first) = bare.first() else { return false };
        let (work, others): (Vec<usize>, Vec<usize>) =
            bare.iter().partition(|&&index| words::is_order(title(index)) || words::names_code(title(index)));
        !self.follows_context(first)
            && others.iter().filter(|&&index| self.explains(index)).count() > work.len().max(bare.len() / 4)
    }

    fn follows_context(&self, section: usize) -> bool {
        let mut ahead =
            self.children(self.outline.sections[section].parent).take_while(|&index| index < section);
        ahead.any(|index| self.roles[index] == Role::Background)
    }

    /// Whether it is a chapter of background or of design.
    pub fn explains(&self, section: usize) -> bool {
        self.roles[section] == Role::Background || words::names_design(&self.headings[section].title)
    }

    pub fn is_top(&self, section: Option<usize>) -> bool {
        section.is_none() || section == self.title
    }

    pub fn is_in_step(&self, section: Option<usize>) -> bool {
        self.outline.upward(section).any(|index| self.is_numbered[index])
    }

    /// Whether it is a numbered heading that names a file or gives an order, so that even a `Step` in it is a detail.
    pub fn is_in_one_change(&self, section: Option<usize>) -> bool {
        section.is_some_and(|index| {
            let title = &self.headings[index].title;
            self.is_numbered[index]
                && self.unit(index) == Some(Unit::Bare)
                && (words::names_file(title) || words::is_order(title))
        })
    }

    pub fn children(&self, section: Option<usize>) -> impl Iterator<Item = usize> + '_ {
        self.children.get(&section).into_iter().flatten().copied()
    }

    /// What the nearest heading that says anything says. Under checks or background, only `Steps` is heard.
    pub fn setting(&self, section: Option<usize>) -> Role {
        let mut roles =
            self.outline.upward(section).map(|index| self.roles[index]).filter(|&role| role != Role::Unknown);
        match (roles.next().unwrap_or(Role::Unknown), roles.max()) {
            (_, Some(outer @ (Role::Checks | Role::Later))) => outer,
            (nearest, Some(Role::Background)) if nearest != Role::Steps => Role::Background,
            (nearest, _) => nearest,
        }
    }
}

/// At the top of a plan, "Section 2" says no more than "2." does. Further down, it is a part of a page.
fn heading(section: &Section, title: Option<usize>) -> Parts {
    let mut parts = label::parts(&section.heading.text);
    if let Some(label) =
        parts.label.as_mut().filter(|label| label.word == "section" && section.parent == title)
    {
        label.unit = Unit::Bare;
    }
    parts
}

/// What the line before a block says of it, such as `**Acceptance criteria:**`.
fn caption(block: &Block) -> Role {
    let is_caption = |text: &&str| {
        text.ends_with([':', '：']) || (words::length(text) <= 3 && !text.contains([':', '：']))
    };
    let captions = block.within.iter().chain([&block.lead]).map(|text| text.trim()).filter(is_caption);
    captions.map(words::role).find(|&role| role != Role::Unknown).unwrap_or(Role::Unknown)
}

/// The column of a table that names its steps: the first that is so headed and holds more than numbers.
fn title_column(block: &Block) -> Option<usize> {
    let (head, rows) = block.entries.split_first().filter(|_| block.shape == Shape::Table)?;
    let has_text = |column: &usize| {
        let is_text = |cell: &String| {
            cell.chars().filter(|c| c.is_alphabetic()).count() > 1
                && label::status_in(cell).is_none()
                && !label::is_bare(cell)
        };
        rows.iter().filter(|row| row.cells.get(*column).is_some_and(is_text)).count() * 2 > rows.len()
    };
    let mut columns = (0..head.cells.len()).filter(has_text);
    columns.clone().find(|&column| words::names_title_column(&head.cells[column])).or(columns.next())
}
