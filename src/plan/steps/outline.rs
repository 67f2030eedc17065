//! A plan's Markdown, reduced to what can hold steps: headings, outermost lists and tables.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::label::{self, Parts};
use super::words::{self, Unit};
use crate::words::first_chars;

/// A heading, a list item or a table row.
#[derive(Clone, Default)]
pub struct Entry {
    /// Its first paragraph, without emphasis or link targets. Code keeps its backticks.
    pub text: String,
    /// How much of `text` is the bold run that it opens with.
    pub bold: usize,
    pub struck: bool,
    pub checked: Option<bool>,
    pub start: usize,
    /// What follows the first line, up to the next entry that is not inside it.
    pub body: Range<usize>,
    pub cells: Vec<String>,
}

pub struct Section {
    pub heading: Entry,
    pub level: usize,
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Bullets,
    /// With the first item's number.
    Numbered(u64),
    /// The first entry is its head.
    Table,
    /// Those of one section that open in bold.
    Paragraphs,
}

pub struct Block {
    pub shape: Shape,
    pub entries: Vec<Entry>,
    pub section: Option<usize>,
    /// The line that introduces it, such as `**Steps:**`.
    pub lead: String,
    /// For a list inside another, the outer item's text.
    pub within: Option<String>,
}

impl Block {
    fn new(shape: Shape, entries: Vec<Entry>) -> Self {
        Self { shape, entries, section: None, lead: String::new(), within: None }
    }
}

#[derive(Default)]
pub struct Outline {
    pub sections: Vec<Section>,
    pub blocks: Vec<Block>,
}

impl Outline {
    /// Reads `text` from the offset `from`, which is past any front matter.
    pub fn of(text: &str, from: usize) -> Self {
        let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
        let mut reader = Reader { text, ..Reader::default() };
        for (event, range) in Parser::new_ext(&text[from..], options).into_offset_iter() {
            reader.take(event, range.start + from..range.end + from);
        }
        let mut outline = reader.outline;
        let paragraphs = outline.promote(reader.bold_lines);
        outline.nest(text.len());
        outline.gather(paragraphs, text.len());
        outline.blocks.sort_by_key(|block| block.entries.first().map(|entry| entry.start));
        for index in 0..outline.blocks.len() {
            let first = outline.blocks[index].entries.first();
            outline.blocks[index].section = first.and_then(|entry| outline.section_at(entry.start));
        }
        outline
    }

    /// Paragraphs that open in bold stand for headings where a plan has no others, or none with numbers,
    /// and so does a bold `Step 1` in a chapter without a number. Returns the rest.
    fn promote(&mut self, paragraphs: Vec<Entry>) -> Vec<Entry> {
        let mut others = Vec::new();
        let is_numbered = |text: &str| label::parts(text).label.is_some();
        let is_flat = self.sections.iter().all(|section| section.level == 1);
        let has_numbers = self.sections.iter().skip(1).any(|section| is_numbered(&section.heading.text));
        let is_in_plain_chapter = |entry: &Entry| {
            let section = self.section_at(entry.start).map(|index| &self.sections[index]);
            section.is_some_and(|section| section.level == 2 && !is_numbered(&section.heading.text))
        };
        let mut promoted = Vec::new();
        for mut heading in paragraphs {
            let line = heading.text.lines().next().unwrap_or_default().to_owned();
            let (bold, rest) = line.split_at(heading.bold.min(line.len()));
            let unit = label::parts(bold).label.map(|label| label.unit);
            let level = match unit {
                _ if has_numbers && !(unit.is_some_and(Unit::is_step) && is_in_plain_chapter(&heading)) => {
                    None
                }
                Some(Unit::Group) => Some(7),
                Some(_) => Some(8),
                _ if is_flat && rest.trim_matches(':').is_empty() => Some(2),
                _ => None,
            };
            let Some(level) = level else {
                others.push(heading);
                continue;
            };
            heading.text = if label::is_bare(bold) { line.clone() } else { bold.to_owned() };
            promoted.push(Section { heading, level, parent: None });
        }
        self.sections.extend(promoted);
        self.sections.sort_by_key(|section| section.heading.start);
        others
    }

    fn nest(&mut self, end: usize) {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.sections.len() {
            let (level, start) = (self.sections[index].level, self.sections[index].heading.start);
            while let Some(closed) = open.pop_if(|last| self.sections[*last].level >= level) {
                self.sections[closed].heading.body.end = start;
            }
            self.sections[index].parent = open.last().copied();
            self.sections[index].heading.body.end = end;
            open.push(index);
        }
    }

    /// Each paragraph holds what follows it, up to the next one or the next heading.
    fn gather(&mut self, mut paragraphs: Vec<Entry>, end: usize) {
        let mut next = end;
        for paragraph in paragraphs.iter_mut().rev() {
            let heading = self.sections.get(self.section_at(paragraph.start).map_or(0, |index| index + 1));
            paragraph.body.end = heading.map_or(next, |section| section.heading.start.min(next));
            next = paragraph.start;
        }
        let runs = paragraphs.chunk_by(|a, b| self.section_at(a.start) == self.section_at(b.start));
        let blocks: Vec<Block> = runs.map(|run| Block::new(Shape::Paragraphs, run.to_vec())).collect();
        self.blocks.extend(blocks);
    }

    fn section_at(&self, offset: usize) -> Option<usize> {
        self.sections.partition_point(|section| section.heading.start <= offset).checked_sub(1)
    }

    /// The heading of the whole plan: the first of level 1 unless it opens a series, or one that holds all others.
    pub fn title(&self) -> Option<usize> {
        let parts = |section: &Section| label::parts(&section.heading.text);
        let is_numbered = |section: &Section| section.level == 1 && parts(section).label.is_some();
        let opens_series = |first: usize| {
            is_numbered(&self.sections[first]) && self.sections[first + 1..].iter().any(is_numbered)
        };
        let outermost = || {
            let (first, others) = self.sections.split_first()?;
            let Parts { label, title, .. } = parts(first);
            let holds_all = !others.is_empty() && others.iter().all(|section| section.parent.is_some());
            (holds_all && label.is_none() && words::length(&title) > 2).then_some(0)
        };
        self.sections
            .iter()
            .position(|section| section.level == 1)
            .filter(|&first| !opens_series(first))
            .or_else(outermost)
    }

    /// A section, then those around it.
    pub fn upward(&self, section: Option<usize>) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(section, |&index| self.sections[index].parent)
    }
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    outline: Outline,
    bold_lines: Vec<Entry>,
    /// The lists, or the table, being read.
    open: Vec<Block>,
    /// The entry whose text is being read.
    entry: Option<Entry>,
    lead: String,
    quotes: usize,
}

impl Reader<'_> {
    fn take(&mut self, event: Event<'_>, range: Range<usize>) {
        match event {
            Event::Start(Tag::BlockQuote(_)) => {
                self.end_item_text();
                self.quotes += 1;
            }
            Event::End(TagEnd::BlockQuote(_)) => self.quotes -= 1,
            _ if self.quotes > 0 => {}
            Event::Start(Tag::List(first)) => self.begin_block(first.map_or(Shape::Bullets, Shape::Numbered)),
            Event::Start(Tag::Table(_)) => self.begin_block(Shape::Table),
            Event::End(TagEnd::List(_) | TagEnd::Table) => {
                self.outline.blocks.extend(self.open.pop().map(|block| self.without_details(block)));
            }
            Event::Start(Tag::Item | Tag::TableHead | Tag::TableRow) => self.begin_entry(range),
            Event::Start(Tag::Heading { .. } | Tag::Paragraph) if self.open.is_empty() => {
                self.begin_entry(range)
            }
            Event::End(TagEnd::Heading(level)) if self.open.is_empty() => {
                let section = |heading| Section { heading, level: level as usize, parent: None };
                self.outline.sections.extend(self.entry.take().map(section));
                self.lead.clear();
            }
            Event::End(TagEnd::Paragraph) if self.open.is_empty() => {
                let Some(paragraph) = self.entry.take() else { return };
                paragraph.text.lines().last().unwrap_or_default().clone_into(&mut self.lead);
                self.bold_lines.extend((paragraph.bold > 0).then_some(paragraph));
            }
            Event::End(
                TagEnd::Item | TagEnd::TableHead | TagEnd::TableRow | TagEnd::Paragraph | TagEnd::Heading(_),
            )
            | Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => self.end_item_text(),
            inline => self.entry.iter_mut().for_each(|entry| add_inline(entry, &inline)),
        }
    }

    fn begin_entry(&mut self, range: Range<usize>) {
        let source = &self.text[range.clone()];
        let start = range.end - source.trim_start().len();
        let second_line = self.text[start..range.end].find('\n').map_or(range.end, |end| start + end + 1);
        self.entry = Some(Entry { start, body: second_line..range.end, ..Entry::default() });
    }

    fn begin_block(&mut self, shape: Shape) {
        self.end_item_text();
        let outer = self.open.last();
        let within = outer.map(|outer| outer.entries.last().map_or(String::new(), |item| item.text.clone()));
        let lead = first_chars(&self.lead, 200).to_owned();
        self.open.push(Block { lead, within, ..Block::new(shape, Vec::new()) });
    }

    /// An item that is indented too little to be inside the one above, as under `10.`, is still meant to be.
    fn without_details(&self, mut block: Block) -> Block {
        let column = |entry: &Entry| {
            self.text[..entry.start].bytes().rev().take(8).take_while(|&byte| byte == b' ').count()
        };
        block.entries.dedup_by(|item, above| {
            let is_detail = column(item) >= column(above) + 2;
            above.body.end = if is_detail { item.body.end } else { above.body.end };
            is_detail
        });
        block
    }

    fn end_item_text(&mut self) {
        if let Some(block) = self.open.last_mut() {
            block.entries.extend(self.entry.take());
        }
    }
}

fn add_inline(entry: &mut Entry, event: &Event<'_>) {
    match event {
        Event::Text(text) => entry.text += text,
        // Mostly a type or a placeholder, as in `Vec<Item>`.
        Event::InlineHtml(html) if html.starts_with("<br") => entry.text.push(' '),
        Event::InlineHtml(html) if !html.starts_with("<!--") => entry.text += html,
        Event::Code(code) => entry.text.extend(["`", code, "`"]),
        Event::SoftBreak | Event::HardBreak => entry.text.push('\n'),
        Event::TaskListMarker(checked) => entry.checked = Some(*checked),
        Event::Start(Tag::Strikethrough) if entry.text.is_empty() => entry.struck = true,
        Event::Start(Tag::Strong) if entry.text.is_empty() => entry.bold = usize::MAX,
        Event::End(TagEnd::Strong) if entry.bold == usize::MAX => entry.bold = entry.text.len(),
        Event::End(TagEnd::TableCell) => {
            entry.cells.push(std::mem::take(&mut entry.text));
            entry.bold = 0;
        }
        _ => {}
    }
}
