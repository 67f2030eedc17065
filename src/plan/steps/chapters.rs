//! What each heading of a plan stands for: a step, a chapter that announces steps, or something else.

use std::collections::BTreeMap;

use super::label::{self, Parts};
use super::outline::{Block, Outline};
use super::words::{self, Role, Unit};

pub struct Chapters<'a> {
    pub outline: &'a Outline,
    pub headings: Vec<Parts>,
    pub roles: Vec<Role>,
    children: BTreeMap<Option<usize>, Vec<usize>>,
    pub blocks: BTreeMap<Option<usize>, Vec<usize>>,
    /// Whether each heading is numbered as a step, and not as a chapter of the document.
    pub is_numbered: Vec<bool>,
    pub title: Option<usize>,
}

impl<'a> Chapters<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let sections = &outline.sections;
        let headings: Vec<Parts> =
            sections.iter().map(|section| label::parts(&section.heading.text)).collect();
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
        let is_lone = |first: &usize| {
            headings[*first].label.is_none()
                || !(first + 1..sections.len())
                    .any(|other| sections[other].level == 1 && headings[other].label.is_some())
        };
        let title = sections.iter().position(|section| section.level == 1).filter(is_lone);
        let is_outermost = |first: &usize| {
            sections.len() > 1
                && children[&None] == [*first]
                && words::length(&headings[*first].title) > 2
                && headings[*first].label.is_none()
        };
        let title = title.or(Some(0).filter(is_outermost));
        let roles = headings.iter().map(|parts| words::role(&parts.title)).collect();
        let is_numbered = vec![false; sections.len()];
        let mut chapters = Self { outline, headings, roles, children, blocks, is_numbered, title };
        chapters.children.clone().into_values().for_each(|siblings| chapters.number(&siblings));
        title.into_iter().for_each(|title| chapters.roles[title] = Role::Unknown);
        chapters
    }

    pub fn unit(&self, section: usize) -> Option<Unit> {
        self.headings[section].label.as_ref().map(|label| label.unit).filter(|_| Some(section) != self.title)
    }

    fn number(&mut self, siblings: &[usize]) {
        let with = |unit| {
            siblings.iter().copied().filter(|&index| self.unit(index) == Some(unit)).collect::<Vec<_>>()
        };
        let (bare, named) = (with(Unit::Bare), with(Unit::Named));
        let names_a_chapter = |index: usize, roles: &[Role]| {
            let title = &self.headings[index].title;
            let name = title.split(['(', '（']).next().unwrap_or_default();
            roles.contains(&self.roles[index])
                && words::length(name) <= 3
                && !words::is_order(name)
                && !name.contains([':', '`'])
        };
        let is_top = siblings.first().is_some_and(|&first| self.is_top(self.outline.sections[first].parent));
        let named_chapters = bare.iter().filter(|&&index| {
            names_a_chapter(index, &[Role::Background, Role::Steps, Role::Files, Role::Later])
        });
        let is_contents = is_top && named_chapters.count() * 4 > bare.len().max(4);
        let asides: &[Role] =
            if is_top { &[Role::Background, Role::Files, Role::Later, Role::Steps] } else { &[] };
        let mut numbered: Vec<usize> = [with(Unit::Step), with(Unit::Group)].concat();
        numbered.extend(bare.iter().filter(|&&index| !is_contents && !names_a_chapter(index, asides)));
        numbered.extend(named.iter().filter(|_| named.len() > 1));
        let has_phases = !with(Unit::Group).is_empty();
        for index in with(Unit::NoStep) {
            self.roles[index] = Role::Background;
        }
        // Under "Next steps", phases that carry on from earlier ones are the plan's own.
        let parent = siblings.first().and_then(|&first| self.outline.sections[first].parent);
        if let Some(parent) = parent.filter(|&parent| self.roles[parent] == Role::Later)
            && words::names_steps(&self.headings[parent].title)
            && has_phases
            && (0..parent).any(|earlier| self.unit(earlier) == Some(Unit::Group))
        {
            self.roles[parent] = Role::Unknown;
        }
        for index in numbered {
            (self.is_numbered[index], self.roles[index]) = (true, Role::Unknown);
        }
    }

    pub fn is_top(&self, section: Option<usize>) -> bool {
        section.is_none() || section == self.title
    }

    pub fn is_in_step(&self, section: Option<usize>) -> bool {
        self.outline.upward(section).any(|index| self.is_numbered[index])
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

    /// As [`Self::setting`], heeding a line such as `**Acceptance criteria:**` before the block.
    pub fn setting_of(&self, block: &Block) -> Role {
        let is_caption = |text: &&str| {
            text.ends_with([':', '：']) || (words::length(text) <= 3 && !text.contains([':', '：']))
        };
        let captions = block.within.iter().chain([&block.lead]).map(|text| text.trim()).filter(is_caption);
        let said = captions.map(words::role).find(|&role| role != Role::Unknown);
        match (self.setting(block.section), said) {
            (around, Some(said)) if around < Role::Later && (said >= Role::Files || said < around) => said,
            (around, _) => around,
        }
    }
}
