//! What the words of a heading or an item say of it.

use super::vocabulary::*;
use crate::plan::likeness::plain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Says that steps follow.
    Steps,
    /// Says what will be done.
    Work,
    Unknown,
    Files,
    /// Work that comes after the plan's own.
    Later,
    Checks,
    /// Context, reasons, risks and the like.
    Background,
}

/// Lower case, with one space around each word.
fn spaced(text: &str) -> String {
    format!(" {} ", plain(text))
}

/// Whether a script runs its words together.
pub fn is_dense(c: char) -> bool {
    ('\u{3040}'..='\u{d7af}').contains(&c)
}

/// Looks up the text's words in the list, which is mostly far the longer of the two.
fn has(spaced: &str, list: &str) -> bool {
    spaced.char_indices().any(|(at, first)| {
        let (rest, opens_word) = (&spaced[at..], spaced[..at].ends_with(' '));
        (opens_word || is_dense(first))
            && starting_with(list, first)
                .any(|word| (opens_word || !word.ends_with('.')) && opens_with(rest, word))
    })
}

/// `rest` is the end of a spaced text, and `word` one of a list.
fn opens_with(rest: &str, word: &str) -> bool {
    match word.strip_suffix('.') {
        Some(whole) => rest.strip_prefix(whole).is_some_and(|after| after.starts_with(' ')),
        None => rest.starts_with(word),
    }
}

/// The words of a list that start with this letter, and its first.
fn starting_with(list: &str, first: char) -> impl Iterator<Item = &str> {
    let mut needle = [b'|'; 5];
    let len = 1 + first.encode_utf8(&mut needle[1..]).len();
    let starts = memchr::memmem::find_iter(list.as_bytes(), &needle[..len]).into_owned().map(|bar| bar + 1);
    [0].into_iter().chain(starts).filter_map(|start| list[start..].split('|').next())
}

/// About how many words it has.
pub fn length(text: &str) -> usize {
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    words.map(|word| word.chars().filter(|&c| is_dense(c)).count().div_ceil(3).max(1)).sum()
}

/// What a heading announces. Only its opening counts, since the rest says what it is about.
pub fn role(heading: &str) -> Role {
    let opening = heading.split([':', '：', '(', '（', '—', '–', '`']).next().unwrap_or_default();
    let opening = opening.split(" - ").next().unwrap_or_default();
    if length(opening) == 1 && names_file(opening) {
        return Role::Unknown;
    }
    if length(opening) > 6 {
        return Role::Unknown;
    }
    // "Steps and their checks" holds steps, where "Check steps" does not.
    let first_topic =
        [" and ", " & ", "与", "與", "及"].iter().find_map(|and| Some(opening.split_once(and)?.0));
    // A heading in a language that we do not know is often glossed in English.
    let gloss =
        heading.split_once(['(', '（']).and_then(|(_, rest)| rest.split(['(', '（', ')', '）']).next());
    let gloss =
        gloss.filter(|gloss| length(gloss) <= 2 && !gloss.contains(|c: char| c.is_numeric() || c == '-'));
    let spaced = spaced(opening);
    let is = |list| has(&spaced, list);
    match () {
        () if is(NOT_WORK) => Role::Background,
        () if spaced.starts_with(" how ") && !is(CHECKS) && !is(WORK) => Role::Background,
        () if is(LATER) => Role::Later,
        () if first_topic.is_some_and(|topic| role(topic) == Role::Steps) => Role::Steps,
        () if opening.rsplit_once(" / ").is_some_and(|(_, other)| names_plan(other)) => Role::Work,
        () if is(CHECKS) => Role::Checks,
        () if is(STEPS) && !is(ABOUT_STEPS) && names_steps_of_something(opening) => Role::Work,
        () if is(STEPS) && !is(ABOUT_STEPS) => Role::Steps,
        () if is(WORK) && is(SUMMARY) && !is(FILES) => Role::Work,
        () if is("by file|per file") => Role::Work,
        () if is(BACKGROUND) && !is("required|resource changes") => Role::Background,
        () if is(FILES) => Role::Files,
        () if is(WORK) => Role::Work,
        () if gloss.is_some_and(|gloss| role(gloss) == Role::Steps) => Role::Steps,
        () => Role::Unknown,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Step,
    /// Holds steps, or stands for one.
    Group,
    /// A bare number or letter.
    Bare,
    /// A word that we do not know, as in `Component 2`.
    Named,
    /// An option, a test case or the like.
    NoStep,
}

impl Unit {
    pub fn is_step(self) -> bool {
        matches!(self, Self::Step | Self::Group)
    }
}

pub fn unit(word: &str) -> Unit {
    let spaced = spaced(word);
    let lists = [(STEP_LABELS, Unit::Step), (GROUP_LABELS, Unit::Group), (OTHER_LABELS, Unit::NoStep)];
    let unknown = if word.is_empty() { Unit::Bare } else { Unit::Named };
    lists.into_iter().find(|(list, _)| has(&spaced, list)).map_or(unknown, |(_, unit)| unit)
}

/// A title up to its first bracket.
pub fn without_remark(title: &str) -> &str {
    title.split(['(', '（']).next().unwrap_or_default()
}

/// Whether a heading that is numbered like the steps around it is none of them.
pub fn is_aside(title: &str) -> bool {
    let name = without_remark(title);
    let says = |list, longest| length(name) <= longest && has(&spaced(name), list);
    let mut remarks = title[name.len()..].split(['(', '（', ',', ')', '）']).map(plain);
    says("build order|implementation order|execution order", 4)
        || remarks.any(|remark| SET_ASIDE.split('|').any(|words| words == remark))
        || declines_work(name)
        || name.starts_with("Why ")
        || name.starts_with("How ")
        || !is_order(name)
            && (has(&spaced(title), NEEDLESS)
                || says(NOT_WORK, 5)
                || says(FILES, 1)
                || says("future.", 1)
                || says(ASIDES, 3) && !name.contains('`'))
}

/// Whether a heading says that it comes before or after the steps, as "Clean up" and "Also: fix the link" do.
pub fn frames_steps(title: &str) -> bool {
    let opening = spaced(title);
    FRAMES.split('|').any(|word| opens_with(&opening[1..], word))
}

pub fn names_tests(heading: &str) -> bool {
    plain(without_remark(heading)) == "tests"
}

pub fn names_no_work(heading: &str) -> bool {
    has(&spaced(heading), NOT_WORK)
}

/// Chapters that are mostly something else, and between steps are steps.
pub fn may_be_work(title: &str) -> bool {
    has(&spaced(title), OFTEN_WORK)
}

/// A heading this long is about some part of the work, even if a word in it names a chapter elsewhere.
pub fn is_topic(title: &str) -> bool {
    length(without_remark(title)) > 2
        && role(title) == Role::Background
        && !names_no_work(title)
        && !is_about_the_past(title)
}

/// Where "Tests" may be the step that writes them, this is only the list of checks.
pub fn names_verification(title: &str) -> bool {
    let name = without_remark(title);
    length(name) == 1 && has(&spaced(name), VERIFICATION)
        || length(name) == 2 && names_checklist(name) && role(name) == Role::Checks
}

/// Whether it names a file, or opens with a name from the code.
pub fn names_code(text: &str) -> bool {
    names_file(text) || text.split_whitespace().take(3).any(|word| word.starts_with('`'))
}

pub fn names_file(text: &str) -> bool {
    let is_file = |word: &str| {
        word.rsplit_once('.').is_some_and(|(stem, ending)| {
            stem.len() > 1
                && ((1..=6).contains(&ending.len()) || ending == "example")
                && ending.bytes().all(|byte| byte.is_ascii_lowercase())
        })
    };
    text.split(|c: char| c.is_whitespace() || "`()（）,:：".contains(c)).any(is_file)
}

/// Whether it names a file or a folder.
pub fn names_path(text: &str) -> bool {
    names_file(text) || text.split('`').skip(1).step_by(2).any(|code| code.ends_with('/'))
}

/// Such a chapter says what is to be built, and where no other does, it holds the work.
pub fn names_specification(heading: &str) -> bool {
    length(without_remark(heading)) <= 2
        && has(&spaced(heading), SPECIFICATION)
        && !is_about_the_past(heading)
}

fn is_about_the_past(heading: &str) -> bool {
    has(&spaced(heading), AS_IT_IS)
}

/// Codex lists what changes for callers beside the changes themselves.
pub fn names_interfaces(heading: &str) -> bool {
    has(&spaced(heading), "interface|public api|api type|important api")
}

pub fn states_dependency(text: &str) -> bool {
    has(&spaced(text), DEPENDENCIES)
}

pub fn says_done(text: &str) -> bool {
    length(text) == 1 && has(&spaced(text), DONE)
}

pub fn names_steps(heading: &str) -> bool {
    has(&spaced(heading), STEPS)
}

/// "Onboarding steps" may be the product's, where "Implementation steps" are the plan's.
fn names_steps_of_something(heading: &str) -> bool {
    let name = spaced(without_remark(heading));
    name.strip_suffix(" steps ").or(name.strip_suffix(" order ")).is_some_and(|topic| {
        let topic = format!("{topic} ");
        !topic.trim().is_empty() && ![STEPS, WORK, OVERALL, ORDERS].iter().any(|list| has(&topic, list))
    })
}

pub fn names_changes(heading: &str) -> bool {
    has(&spaced(heading), CHANGES)
}

/// Such as "Parser changes", where "Fix approach" only announces one.
pub fn is_named_change(heading: &str) -> bool {
    length(heading) > 2 || (length(heading) == 2 && has(&spaced(heading), "change"))
}

/// Such as "Routing changes" or "Fix the parser", where "Key changes" announces all the work.
pub fn names_an_area_of_change(heading: &str) -> bool {
    let name = without_remark(heading);
    is_order(name) && !names_plan(name)
        || names_file(heading)
        || length(name) > 1 && has(&spaced(name), "change") && !has(&spaced(name), OVERALL)
}

/// A side of the whole design, and no part of it.
pub fn names_aspect(heading: &str) -> bool {
    names_design(heading) || length(without_remark(heading)) <= 3 && has(&spaced(heading), ASPECTS)
}

pub fn names_design(heading: &str) -> bool {
    has(&spaced(heading), DESIGN)
}

pub fn names_implementation(heading: &str) -> bool {
    has(&spaced(heading), IMPLEMENTATION)
}

/// Such a chapter mostly sorts work that another one tells.
pub fn names_order(heading: &str) -> bool {
    has(&spaced(heading), SEQUENCE)
}

pub fn names_plan(heading: &str) -> bool {
    length(heading) <= 2 && has(&spaced(heading), "plan.|implementation.")
}

/// As in "No changes needed to the parser".
pub fn declines_work(text: &str) -> bool {
    let opening =
        spaced(text.split(". ").next().unwrap_or_default().split([':', ';', '—']).next().unwrap_or_default());
    opening.starts_with(" no ") && has(&opening, "change")
}

/// Whether its first sentence says no more than "Unchanged" or "No change required".
pub fn says_unchanged(text: &str) -> bool {
    let sentence = plain(text.trim_start().split(['.', '。', '\n']).next().unwrap_or_default());
    UNCHANGED.split('|').any(|words| words == sentence)
}

pub fn names_checklist(heading: &str) -> bool {
    has(&spaced(heading), "checklist")
}

pub fn names_title_column(text: &str) -> bool {
    has(&spaced(text), TITLE_COLUMNS)
}

/// Whether it has one of the verbs that steps mostly have, at the end where its language puts them.
pub fn is_order(text: &str) -> bool {
    if length(text) <= 1 {
        return false;
    }
    let first = text.split_whitespace().take(2).find(|word| !has(&spaced(word), TURNS)).unwrap_or_default();
    let clause = without_remark(text).split(['。', '：', ':', '—']).next().unwrap_or_default();
    let clause = clause.trim_end_matches([' ', '.']).trim_end_matches("する");
    has(&spaced(first), ORDERS)
        || OPENING_ORDERS.split('|').any(|verb| first.starts_with(verb))
        || CLOSING_ORDERS.split('|').any(|verb| clause.ends_with(verb))
}
