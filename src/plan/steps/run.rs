//! What can be observed of a candidate: where its members stand, how they are numbered and how they are worded.

use super::candidates::{Candidate, Form, Pick};
use super::chapters::Chapters;
use super::label;
use super::outline::{Block, Entry, Shape};
use super::words::{self, Role, Unit};

/// A longer run is judged by its first members.
const MAX_OBSERVED: usize = 200;
/// How many lines below a title may show that it is work.
const OPENING_LINES: usize = 4;

/// One heading, item, row or paragraph.
pub struct Member<'a> {
    pub entry: &'a Entry,
    pub title: &'a str,
    pub section: Option<usize>,
    block: Option<usize>,
    /// The heading right above it, unless that is the plan's title.
    pub heading: &'a str,
    /// What that heading says, what the nearest one that says anything does, and what the line before its list does.
    pub role: Role,
    pub setting: Role,
    pub caption: Role,
    /// How many headings stand between it and the plan's title.
    pub depth: usize,
    /// The outermost of them.
    chapter: Option<usize>,
    /// It is a bold line that stands for a heading.
    pub is_promoted: bool,
    pub unit: Option<Unit>,
    /// The word before its number.
    pub word: &'a str,
    /// `("2.", 3)` for 2.3.
    pub number: Option<(&'a str, u64)>,
    pub is_in_table_of_steps: bool,
    is_in_table_of_files: bool,
    /// Its list goes on from a sentence, as one of reasons or of what a function does.
    pub ends_a_sentence: bool,
    pub gives_orders: bool,
    pub opens_with_a_file: bool,
    pub has_details: bool,
}

impl<'a> Member<'a> {
    fn new(chapters: &'a Chapters<'_>, pick: Pick, form: Form, text: &str) -> Self {
        let (outline, entry) = (chapters.outline, chapters.entry(pick));
        let section = match pick {
            Pick::Heading(index) => outline.sections[index].parent,
            Pick::Entry(block, _) => outline.blocks[block].section,
        };
        let above = || outline.upward(section).filter(|&index| Some(index) != chapters.title);
        let mut member = Self {
            entry,
            title: &entry.text,
            section,
            block: None,
            heading: above().next().map_or("", |index| &chapters.headings[index].title),
            role: section.map_or(Role::Unknown, |section| chapters.roles[section]),
            setting: chapters.setting(section),
            caption: Role::Unknown,
            depth: above().count(),
            chapter: above().last(),
            is_promoted: matches!(pick, Pick::Heading(index) if outline.sections[index].level > 6),
            unit: None,
            word: "",
            number: None,
            is_in_table_of_steps: false,
            is_in_table_of_files: false,
            ends_a_sentence: false,
            gives_orders: false,
            opens_with_a_file: false,
            has_details: !text[entry.body.clone()].trim().is_empty(),
        };
        match pick {
            Pick::Heading(index) => {
                let parts = &chapters.headings[index];
                member.title = &parts.title;
                if let Some(label) = parts.label.as_ref().filter(|_| form == Form::NumberedHeadings) {
                    (member.unit, member.word, member.number) =
                        (Some(label.unit), &label.word, label.place());
                }
            }
            Pick::Entry(index, place) => {
                let block = &outline.blocks[index];
                (member.block, member.caption) = (Some(index), chapters.captions[index]);
                // Outside any chapter, a list has nothing but the plan's opening words to follow.
                let follows_opening = member.depth == 0 && !block.lead.ends_with([':', '：']);
                member.ends_a_sentence =
                    member.caption == Role::Unknown && !follows_opening && ends_a_sentence(block, entry);
                if form == Form::Paragraphs {
                    member.title = entry.text.get(..entry.bold).unwrap_or(&entry.text);
                } else if form == Form::Bullets {
                    member.unit = unit_of_item(entry);
                } else if let (Form::NumberedItems, Shape::Numbered(first)) = (form, block.shape) {
                    member.number = Some(("", first + place as u64));
                } else if let Some(column) = chapters.title_columns[index] {
                    member.title = entry.cells.get(column).map_or("", String::as_str);
                    member.is_in_table_of_files =
                        block.entries[0].cells.first().is_some_and(|head| words::role(head) == Role::Files);
                    member.is_in_table_of_steps =
                        block.entries[0].cells.iter().take(2).any(|head| words::unit(head).is_step());
                }
            }
        }
        let opening =
            text[entry.body.clone()].lines().filter(|line| !line.trim().is_empty()).take(OPENING_LINES);
        let after_bold = entry.text.get(entry.bold..).unwrap_or_default();
        let mut lines = [member.title, after_bold].into_iter().chain(opening);
        member.opens_with_a_file = lines.clone().any(words::names_path);
        member.gives_orders =
            lines.any(|line| words::is_order(line.trim_start_matches([' ', '-', ':', '：', '—', '–', '→'])));
        member
    }

    /// Unless its chapter says that it holds the work, a table of files only sums the work up.
    pub fn is_row_of_a_file(&self) -> bool {
        self.is_in_table_of_files && self.setting > Role::Work
            || words::names_order(self.heading) && words::names_code(self.title)
    }

    pub fn is_called_step(&self) -> bool {
        self.unit.is_some_and(Unit::is_step)
    }
}

fn ends_a_sentence(block: &Block, entry: &Entry) -> bool {
    !block.lead.is_empty()
        && !matches!(block.shape, Shape::Numbered(2..))
        && !words::names_changes(&block.lead)
        && !words::names_file(entry.text.split_whitespace().next().unwrap_or_default())
}

/// In bold, as in `**API-1** Write it`, a label needs no separator.
fn unit_of_item(entry: &Entry) -> Option<Unit> {
    let bold = entry.text.get(..entry.bold).filter(|bold| label::is_bare(bold));
    let parts = bold.map_or_else(|| label::parts(&entry.text), |bold| label::parts(&format!("{bold}:")));
    parts.label.map(|label| label.unit)
}

pub struct Run<'a> {
    pub chapters: &'a Chapters<'a>,
    pub candidate: &'a Candidate,
    pub members: Vec<Member<'a>>,
}

impl<'a> Run<'a> {
    pub fn new(chapters: &'a Chapters<'a>, candidate: &'a Candidate, text: &str) -> Self {
        let picks = candidate.members.iter().take(MAX_OBSERVED);
        Self {
            chapters,
            candidate,
            members: picks.map(|&pick| Member::new(chapters, pick, candidate.form, text)).collect(),
        }
    }

    pub fn share(&self, test: impl Fn(&Member<'a>) -> bool) -> f32 {
        self.members.iter().filter(|member| test(member)).count() as f32 / self.members.len().max(1) as f32
    }

    pub fn mostly(&self, test: impl Fn(&Member<'a>) -> bool) -> bool {
        self.share(test) > 0.5
    }

    /// How often `key` changes from one member to the next.
    pub fn changes<K: PartialEq>(&self, key: impl Fn(&Member<'a>) -> K) -> usize {
        self.members.windows(2).filter(|pair| key(&pair[0]) != key(&pair[1])).count()
    }

    pub fn is_of_one_kind(&self) -> bool {
        let kind = |member: &Member<'a>| {
            (
                member.word,
                member.setting,
                member.depth,
                member.caption >= Role::Files,
                member.is_in_table_of_steps,
            )
        };
        self.runs_on() || self.changes(kind) == 0 && !self.joins_chapters_of_bullets()
    }

    /// Each chapter's bullets mostly tell the same work anew.
    pub fn joins_chapters_of_bullets(&self) -> bool {
        self.candidate.form == Form::Bullets && self.changes(|member| member.chapter) > 0
    }

    /// "Fix 1", "Fix 2" and "Cleanup 3" side by side are one series.
    pub fn mixes_two_series(&self) -> bool {
        self.changes(|member| member.word) > 0
            && (self.starts_over() || self.changes(|member| member.section) > 0)
    }

    pub fn starts_over(&self) -> bool {
        let mut numbers = self.members.windows(2).filter_map(|pair| pair[0].number.zip(pair[1].number));
        numbers.any(|(before, after)| before.0 == after.0 && after.1 <= before.1)
    }

    /// Whether its numbers go on from one list or section into the next.
    pub fn runs_on(&self) -> bool {
        matches!(self.candidate.form, Form::NumberedHeadings | Form::NumberedItems)
            && !self.starts_over()
            && self.changes(|member| member.number.map(|(shared, _)| shared)) == 0
            && self.changes(|member| (member.section, member.block)) > 0
    }

    /// Files that are numbered, and some of them gone into, are the order of the work.
    pub fn details_files(&self) -> bool {
        self.candidate.form == Form::NumberedItems && self.share(|member| member.has_details) > 0.3
    }

    /// Whether it is a plain list right below some of these headings, each of which counts for itself.
    pub fn is_list_within(&self, headings: &Candidate) -> bool {
        let is_below = |section: usize| headings.members.binary_search(&Pick::Heading(section)).is_ok();
        matches!(self.candidate.form, Form::NumberedItems | Form::Bullets | Form::Rows)
            && !self.runs_on()
            && self.mostly(|member| {
                member.role.min(member.caption) != Role::Steps && member.section.is_some_and(is_below)
            })
    }

    pub fn is_closing_list(&self) -> bool {
        self.candidate.form == Form::Boxes
            && self.chapters.closing.is_some_and(|last| self.members[0].section == Some(last))
    }

    /// Then its numbers count the chapters of a document.
    pub fn has_phases_in_a_chapter(&self) -> bool {
        let is = |index, unit| self.chapters.unit(index) == Some(unit);
        let phases = |index| self.chapters.children(Some(index)).filter(|&child| is(child, Unit::Group));
        self.candidate.headings().any(|index| is(index, Unit::Bare) && phases(index).count() > 1)
    }

    /// As "3. Screens" does after "1. Overview".
    pub fn follows_a_numbered_chapter(&self) -> bool {
        self.candidate.headings().next().is_some_and(|first| {
            let mut earlier =
                self.chapters.children(self.members[0].section).take_while(|&index| index < first);
            self.members[0].unit == Some(Unit::Bare)
                && earlier.any(|index| self.chapters.unit(index) == Some(Unit::Bare))
        })
    }

    /// Alone, or among several chapters of background, a heading that gives no order is part of a design.
    pub fn is_design(&self) -> bool {
        let first = &self.members[0];
        let explains = |&index: &usize| self.chapters.explains(index);
        let is_among_background =
            first.depth > 0 && self.chapters.children(first.section).filter(explains).count() > 1;
        (self.members.len() == 1
            || is_among_background && !self.mostly(|member| words::names_file(member.title)))
            && !self.members.iter().any(|member| words::is_order(member.title))
    }

    /// As with a "Fix plan" that stands one level too deep, or changes whose own heading was left out.
    pub fn is_misfiled_work(&self) -> bool {
        match self.candidate.form {
            Form::NumberedHeadings => self.mostly(|member| {
                member.role == Role::Work
                    || words::names_specification(member.heading) && self.members.len() > 2
                    || member.is_called_step()
                    || words::is_order(member.title)
                    || words::names_code(member.title)
            }),
            _ => self.runs_on() && self.changes(|member| member.section) > 1,
        }
    }
}
