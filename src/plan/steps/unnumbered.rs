//! Headings without numbers: which of them name a piece of the work.

use super::candidates::Pick;
use super::chapters::Chapters;
use super::words::{self, Role};

impl Chapters<'_> {
    /// The headings right below a section, and those one level further.
    pub fn plain_headings(&self, scope: Option<usize>) -> [Vec<Pick>; 2] {
        let chapters = self.children(scope).filter(|&index| self.roles[index] <= Role::Files);
        let further: Vec<usize> = chapters.flat_map(|index| self.children(Some(index))).collect();
        [self.children(scope).collect(), further]
            .map(|headings| self.work_among(&headings, scope).into_iter().map(Pick::Heading).collect())
    }

    /// The chapters between the plan's context and its checks, or the headings that they gather.
    pub fn areas(&self) -> Vec<Pick> {
        let inner = |chapter: usize| {
            let inner = self.work_among(&self.children(Some(chapter)).collect::<Vec<_>>(), Some(chapter));
            if inner.len() > 1 && !self.names_file(chapter) { inner } else { Vec::new() }
        };
        let is_area = |chapter: usize| !self.is_frame(chapter) && self.names_work(chapter, self.title);
        let holds_work =
            |&chapter: &usize| is_area(chapter) || self.is_frame(chapter) && !inner(chapter).is_empty();
        let from_first = self.children(self.title).skip_while(|chapter| !holds_work(chapter));
        let chapters: Vec<usize> =
            from_first.take_while(|&chapter| !self.closes_work(chapter)).filter(holds_work).collect();
        // Tasks should be of one size.
        let is_cut = chapters.iter().all(|&chapter| !inner(chapter).is_empty());
        let areas: Vec<usize> = chapters
            .into_iter()
            .flat_map(|chapter| if is_cut || self.is_frame(chapter) { inner(chapter) } else { vec![chapter] })
            .filter(|&index| !words::names_aspect(&self.headings[index].title) || self.names_file(index))
            .collect();
        let is_plain = areas.len() > 1 && !areas.iter().any(|&index| self.is_numbered[index]);
        areas.into_iter().filter(|_| is_plain).map(Pick::Heading).collect()
    }

    /// Such as "Design" or "Key changes", which is no piece of the work, but may hold them.
    fn is_frame(&self, chapter: usize) -> bool {
        let title = &self.headings[chapter].title;
        words::names_specification(title)
            || self.roles[chapter] <= Role::Work && !words::names_an_area_of_change(title)
    }

    /// Checks, lists of files and what is left out come after the work.
    fn closes_work(&self, chapter: usize) -> bool {
        matches!(self.roles[chapter], Role::Checks | Role::Later | Role::Files) && !self.names_file(chapter)
            || words::names_no_work(&self.headings[chapter].title)
    }

    pub fn has_checks(&self) -> bool {
        self.children(self.title).any(|index| self.roles[index] == Role::Checks)
    }

    fn names_file(&self, section: usize) -> bool {
        words::names_file(&self.headings[section].title)
    }

    fn work_among(&self, headings: &[usize], scope: Option<usize>) -> Vec<usize> {
        let between = super::from_first_to_last(headings, |&index| self.names_work(index, scope));
        // Among steps, a heading such as Tests or Templates is one too.
        let is_among = |index: usize| {
            let title = &self.headings[index].title;
            (words::length(title) == 1 && words::may_be_work(title))
                || (self.is_work_chapter(scope)
                    && self.roles[index] != Role::Checks
                    && !words::is_aside(title))
        };
        between.iter().copied().filter(|&index| self.names_work(index, scope) || is_among(index)).collect()
    }

    fn names_work(&self, section: usize, scope: Option<usize>) -> bool {
        let (title, role) = (&self.headings[section].title, self.roles[section]);
        Some(section) != self.title
            && (role == Role::Unknown
                || words::is_order(title)
                || role == Role::Work && words::is_named_change(title)
                || (role != Role::Background || words::may_be_work(title)) && words::names_file(title)
                || self.is_work_chapter(scope) && (words::is_topic(title) || words::names_tests(title)))
            && !words::is_aside(title)
    }

    fn is_work_chapter(&self, scope: Option<usize>) -> bool {
        scope.is_some_and(|scope| self.roles[scope] <= Role::Work && self.outline.sections[scope].level > 1)
    }
}
