//! Reads a plan's steps as a person would.
//!
//! The Markdown becomes an `outline`, whose `chapters` get roles. Each run of like entries is one of the
//! `candidates`, and the `evidence` chooses among them.

mod candidates;
mod chapters;
mod evidence;
mod items;
mod label;
mod needs;
mod outline;
mod run;
mod series;
mod to_dos;
mod unnumbered;
mod vocabulary;
mod words;

use serde_json::Value;

use super::tasks::Status;
use crate::words::first_chars;
use candidates::Pick;
use chapters::Chapters;
use outline::{Block, Entry, Outline, Shape};
use words::Unit;

/// Each step may depend on every other, so the steps of a longer plan are neither linked nor made tasks.
pub const MAX_STEPS: usize = 2000;
const MAX_TITLE_CHARS: usize = 300;
/// The plan has the rest.
const MAX_DESCRIPTION_CHARS: usize = 4000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub title: String,
    pub description: String,
    /// The headings from the outermost to the step's own, joined by ` > `.
    pub section: String,
    /// Counted from 1.
    pub line: usize,
    pub status: Status,
    /// The plan's own id for it, if it gives one.
    pub id: String,
    /// Places among the plan's steps.
    pub depends_on: Vec<usize>,
    /// The ids among its `dependencies` that no step has.
    pub unknown_dependencies: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub title: String,
    pub steps: Vec<Step>,
    /// Its front matter lists to-dos that cannot all be read, so `steps` says nothing.
    pub has_broken_to_dos: bool,
}

/// `text` has no byte order mark, and its lines end in LF.
pub fn read(text: &str) -> Reading {
    let (fields, body_start) = to_dos::front_matter(text);
    let outline = Outline::of(text, body_start);
    let to_dos = to_dos::steps(&fields, text);
    let (has_broken_to_dos, mut steps) = (to_dos.is_none(), to_dos.unwrap_or_default());
    if steps.is_empty() && !has_broken_to_dos {
        steps = written_steps(text, &outline);
    }
    for step in &mut steps {
        step.title = shortened(&step.title, MAX_TITLE_CHARS);
        step.description = shortened(&step.description, MAX_DESCRIPTION_CHARS);
    }
    Reading { title: title_in(&fields, &outline), steps, has_broken_to_dos }
}

/// The title that [`read`] gives, at a fraction of the cost.
pub fn title(text: &str) -> String {
    let (fields, body_start) = to_dos::front_matter(text);
    title_in(&fields, &Outline::of(text, body_start))
}

fn title_in(fields: &Value, outline: &Outline) -> String {
    let heading = |index: usize| Some(&*outline.sections.get(index)?.heading.text);
    let named = || ["name", "title"].iter().find_map(|key| fields[key].as_str());
    let opening =
        || heading(0).filter(|first| label::parts(first).label.is_none() && words::length(first) > 2);
    let title = outline.title().and_then(heading).or_else(named).or_else(opening).unwrap_or_default();
    shortened(&title.replace('\n', " "), MAX_TITLE_CHARS)
}

/// Whether a title, such as "Implementation Plan", could be any plan's.
pub fn is_generic(title: &str) -> bool {
    title.split_whitespace().all(|word| words::length(word) <= 2 && words::role(word) <= words::Role::Work)
        && words::length(title) <= 2
}

/// The stretch from the first item that passes `test` to the last.
fn from_first_to_last<T>(items: &[T], test: impl Fn(&T) -> bool) -> &[T] {
    let ends = items.iter().position(&test).zip(items.iter().rposition(&test));
    ends.map_or(&[], |(first, last)| &items[first..=last])
}

fn shortened(text: &str, limit: usize) -> String {
    let start = first_chars(text, limit);
    if start.len() < text.len() { format!("{start}…") } else { text.to_owned() }
}

fn written_steps(text: &str, outline: &Outline) -> Vec<Step> {
    let chapters = &Chapters::new(outline);
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let (mut steps, mut names, mut wordings) = (Vec::new(), Vec::new(), Vec::new());
    for pick in evidence::choose(chapters, text) {
        let (entry, around, mut parts, description) = match pick {
            Pick::Heading(index) => {
                let heading = &outline.sections[index].heading;
                let (mut parts, body) = (chapters.headings[index].clone(), &text[heading.body.clone()]);
                parts.status = parts.status.max(status_of_section(body));
                (heading, outline.sections[index].parent, parts, body.to_owned())
            }
            Pick::Entry(block, place) => {
                let (column, block) = (chapters.title_columns[block], &outline.blocks[block]);
                let (parts, description) = match column {
                    Some(column) => row(block, place, column),
                    None => item(text, block, place),
                };
                (&block.entries[place], block.section, parts, description)
            }
        };
        if !parts.title.contains(char::is_alphanumeric) {
            continue;
        }
        let around: Vec<usize> =
            outline.upward(around).filter(|&index| Some(index) != chapters.title).collect();
        let outer = || around.iter().map(|&index| &chapters.headings[index]);
        if entry.checked == Some(true)
            || entry.struck
            || (entry.checked.is_none() && outer().any(|parts| parts.status == Status::Done))
        {
            parts.status = Status::Done;
        }
        let name = |parts: &label::Parts| match &parts.label {
            Some(label) if label.unit != Unit::Bare => label.text.clone(),
            Some(label) => format!("{}. {}", label.text, parts.title),
            None => parts.title.clone(),
        };
        let own = matches!(pick, Pick::Heading(_)).then_some(&parts);
        let section = outer().rev().chain(own).map(name).collect::<Vec<_>>().join(" > ");
        let number =
            |parts: &label::Parts| parts.label.as_ref().map(|label| (label.unit, label.number.clone()));
        names.push(
            [number(&parts).unwrap_or((Unit::Bare, String::new()))]
                .into_iter()
                .chain(outer().filter_map(number))
                .collect(),
        );

        // What a phase says before its first step holds for all of them.
        let preambles =
            around.iter().filter(|&&index| chapters.headings[index].label.is_some()).map(|&index| {
                let heading = &outline.sections[index].heading;
                let mut lines = text[heading.body.clone()].lines().take(6).take_while(|line| {
                    !line.starts_with(['#', '-', '|']) && !line.starts_with(char::is_numeric)
                });
                lines.by_ref().fold(heading.text.clone(), |all, line| all + "\n" + line)
            });
        wordings
            .push(preambles.chain([entry.text.clone(), description.clone()]).collect::<Vec<_>>().join("\n"));
        steps.push(Step {
            title: parts.title,
            description: description.trim().trim_end_matches("\n---").trim_end().to_owned(),
            section,
            line: line_ends.partition_point(|&end| end < entry.start) + 1,
            status: parts.status,
            ..Step::default()
        });
    }
    if steps.len() <= MAX_STEPS {
        needs::link(&mut steps, &names, &wordings);
    }
    steps
}

/// Done if a `Status:` line says so, or if it has check boxes and all are ticked.
fn status_of_section(body: &str) -> Status {
    let lines = || body.lines().map(|line| line.trim_start_matches([' ', '-', '*']));
    let stated = lines()
        .take(6)
        .find_map(|line| label::status_in(line.strip_prefix("Status")?.trim_start_matches([':', '*', ' '])));
    let is_ticked =
        lines().any(|line| line.starts_with("[x]")) && !lines().any(|line| line.starts_with("[ ]"));
    stated.unwrap_or(if is_ticked { Status::Done } else { Status::Pending })
}

/// An item that opens in bold is named by that part, unless that is only its number.
fn item(text: &str, block: &Block, place: usize) -> (label::Parts, String) {
    let Entry { text: paragraph, bold, body, .. } = &block.entries[place];
    let (lead, rest) = paragraph.split_at((*bold).min(paragraph.len()));
    let (whole, led) = (label::parts(paragraph), label::parts(lead));
    let is_set_off = rest.is_empty()
        || lead.ends_with([':', '：', '.'])
        || !rest.trim_start_matches(' ').starts_with(|c: char| c.is_alphanumeric() || c == '`');
    let is_named = !lead.is_empty() && is_set_off && !label::is_bare(lead);
    let first_line =
        rest.lines().next().unwrap_or_default().trim_start_matches([' ', ':', '：', '-', '—', '–']);
    let (mut parts, opening) = match is_named {
        true => (label::Parts { status: whole.status, ..led }, first_line),
        false => (whole, ""),
    };
    if let (None, Shape::Numbered(first)) = (&parts.label, block.shape) {
        parts.label = Some(label::Label::bare(first + place as u64));
    }
    let lines =
        || text[body.clone()].lines().skip(if is_named { 0 } else { paragraph.matches('\n').count() });
    let indent = lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len())
        .min();
    let rest = lines().map(|line| line.get(indent.unwrap_or(0)..).unwrap_or_default());
    (parts, [opening].into_iter().chain(rest).collect::<Vec<_>>().join("\n"))
}

fn row(block: &Block, place: usize, column: usize) -> (label::Parts, String) {
    let (head, cells) = (&block.entries[0].cells, &block.entries[place].cells);
    let mut parts = label::parts(cells.get(column).map_or("", String::as_str));
    let others = || {
        head.iter().zip(cells).enumerate().filter(|(index, (_, cell))| *index != column && !cell.is_empty())
    };
    parts.status =
        others().filter_map(|(_, (_, cell))| label::status_in(cell)).fold(parts.status, Status::max);
    parts.label = parts.label.or_else(|| label::parts(&format!("{}: x", cells.first()?)).label);
    let described = others().filter(|(index, _)| *index > 0 || parts.label.is_none());
    let description =
        described.map(|(_, (name, cell))| format!("{name}: {cell}")).collect::<Vec<_>>().join("\n");
    (parts, description)
}
