//! Takes a step's text apart: its number, its title, and the marks that say how far it is.

use super::words::{self, Unit};
use crate::plan::tasks::Status;

const DONE_SIGNS: [char; 4] = ['✅', '✓', '✔', '☑'];
const SEPARATORS: [char; 12] = [':', '：', '.', '．', ')', '）', '、', '·', '→', '—', '–', '-'];
const HAN_DIGITS: &str = "一二三四五六七八九十";
const NUMERONYMS: [&str; 8] = ["a11y", "b2b", "e2e", "i18n", "k8s", "l10n", "o11y", "p2p"];
const CIRCLED: &str = "①②③④⑤⑥⑦⑧⑨⑩";

#[derive(Clone, Debug)]
pub struct Label {
    pub unit: Unit,
    /// In lower case, such as `1.2`, `3a` or `b`.
    pub number: String,
    /// In lower case, such as `step`. Empty for a bare number.
    pub word: String,
    /// As written, such as `Step 1.2`.
    pub text: String,
}

impl Label {
    pub fn bare(number: u64) -> Self {
        Self { unit: Unit::Bare, number: number.to_string(), word: String::new(), text: number.to_string() }
    }

    /// What it shares with its neighbours, and its place among them: `("2.", 3)` for 2.3 and for 2.c.
    pub fn place(&self) -> Option<(&str, u64)> {
        let shared = self.number.trim_end_matches(|c: char| c.is_ascii_digit());
        match self.number[shared.len()..].parse() {
            Ok(place) => Some((shared, place)),
            Err(_) => {
                let (last, shared) =
                    self.number.char_indices().last().map(|(at, c)| (c, &self.number[..at]))?;
                let is_roman = shared.ends_with(char::is_alphabetic) || last == 'i' && shared.is_empty();
                (!is_roman).then_some((shared, u64::from(last.to_digit(36)?.checked_sub(9)?)))
            }
        }
    }

    /// As `F1` is, which may be a name, and never counts chapters.
    pub fn is_code(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic()) && self.text.contains(char::is_numeric)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Parts {
    pub label: Option<Label>,
    pub title: String,
    pub status: Status,
}

pub fn parts(text: &str) -> Parts {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (bare, status) = without_marks(&text);
    let (label, title) = match label(bare) {
        Some((label, "")) => (Some(label), bare),
        Some((label, rest)) => (Some(label), rest),
        None => (None, bare),
    };
    let (title, inner) = without_marks(title);
    Parts { label, title: title.trim_end_matches([':', '：']).to_owned(), status: status.max(inner) }
}

/// Whether it is only a label, such as `Step 2:` or `T1`.
pub fn is_bare(text: &str) -> bool {
    label(&format!("{}:", text.trim())).is_some_and(|(_, title)| !title.contains(char::is_alphanumeric))
}

/// The status that a cell or a remark gives, if it says nothing else.
pub fn status_in(text: &str) -> Option<Status> {
    let text = text.trim();
    let words = text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase().replace(['_', '-'], " ");
    match &*words {
        _ if text.starts_with(DONE_SIGNS) || text == "[x]" || words::says_done(text) => Some(Status::Done),
        "in progress" | "wip" | "進行中" | "进行中" => Some(Status::InProgress),
        "cancelled" | "canceled" | "dropped" | "skipped" => Some(Status::Dropped),
        "pending" | "todo" | "not started" => Some(Status::Pending),
        _ => None,
    }
}

/// Takes off a leading box, sign or time, and a closing `✅ DONE` or `(done)`.
fn without_marks(mut text: &str) -> (&str, Status) {
    let mut status = Status::Pending;
    for _ in 0..3 {
        let bracketed = text.strip_prefix(['[', '(']).and_then(|rest| rest.split_once([']', ')']));
        let is_time =
            |inner: &str| inner.len() >= 10 && inner.starts_with("20") && inner.as_bytes()[4] == b'-';
        if let Some((inner, rest)) = bracketed
            && let Some(marked) = match inner {
                "x" | "X" => Some(Status::Done),
                "~" | "/" => Some(Status::InProgress),
                "-" => Some(Status::Dropped),
                _ if inner.trim().is_empty() || is_time(inner) => Some(Status::Pending),
                _ => status_in(inner),
            }
        {
            (text, status) = (rest, status.max(marked));
        } else if text.starts_with(DONE_SIGNS) {
            status = Status::Done;
        }
        text = text.trim_start_matches(|c: char| c == ' ' || is_pictograph(c));
    }
    if let Some(at) = text.rfind(DONE_SIGNS).filter(|&at| at > 0 && words::length(&text[at..]) <= 3) {
        (text, status) = (&text[..at], Status::Done);
    } else if let Some((at, marked)) = ["(", "（", "[", "—", "–", " - "].iter().find_map(|opening| {
        text.rfind(opening).filter(|&at| at > 0).and_then(|at| Some((at, status_in(&text[at..])?)))
    }) {
        (text, status) = (&text[..at], status.max(marked));
    } else if let Some(before) = text.strip_suffix(" DONE") {
        (text, status) = (before, Status::Done);
    }
    (text.trim_end_matches(|c: char| " —–-([（".contains(c) || is_pictograph(c)), status)
}

fn is_pictograph(c: char) -> bool {
    matches!(c, '\u{2300}'..='\u{23ff}' | '\u{25a0}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f300}'..='\u{1faff}')
}

/// Reads `1.`, `A)`, `Step 1.2:`, `Phase B —`, `T3`, `第1步` or `1단계`, and returns what follows.
fn label(text: &str) -> Option<(Label, &str)> {
    let is_version = text.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let opening = text.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
    if is_version || NUMERONYMS.iter().any(|word| word.eq_ignore_ascii_case(opening)) {
        return None;
    }
    // "Implementation Phase 1" says no more than "Phase 1" does.
    let opens_with_unit =
        |rest: &&str| rest.split_once(' ').is_some_and(|(word, _)| words::unit(word).is_step());
    let text = text.strip_prefix("Implementation ").filter(opens_with_unit).unwrap_or(text);
    let word_end = text.find(|c: char| !c.is_alphabetic() || HAN_DIGITS.contains(c)).unwrap_or(text.len());
    let worded =
        (word_end > 0).then(|| (&text[..word_end], text[word_end..].trim_start_matches([' ', '#', '-'])));
    [Some(("", text.trim_start_matches(['(', '（']))), worded].into_iter().flatten().find_map(
        |(word, rest)| {
            let (number, mut rest) = number(rest)?;
            let mut unit = words::unit(word.trim_start_matches('第'));
            // The unit follows the number in Chinese, Japanese and Korean.
            let suffix = &rest[..rest.find(|c| !words::is_dense(c)).unwrap_or(rest.len())];
            if unit == Unit::Bare
                && suffix.chars().count() <= 4
                && (words::unit(suffix).is_step() || word == "第" && !suffix.is_empty())
            {
                (unit, rest) = (words::unit(suffix), &rest[suffix.len()..]);
            }
            let written = text[..text.len() - rest.len()].trim_start_matches(['(', '（']);
            let is_separated = rest.trim_start().starts_with(SEPARATORS) && !is_inside_word(rest);
            let is_spaced = rest.is_empty() || rest.starts_with([' ', '（']);
            let is_label = match unit {
                Unit::Step | Unit::Group | Unit::NoStep => is_separated || is_spaced,
                Unit::Bare => {
                    is_separated
                        || text.starts_with(|c| CIRCLED.contains(c))
                        || (is_spaced && number.contains('.'))
                }
                Unit::Named => is_separated || (is_spaced && word.len() == 1 && !written.contains(' ')),
            };
            // `M1` and `P0` number things as a bare number does.
            let unit = if unit == Unit::Named && word.len() == 1 { Unit::Bare } else { unit };
            let title =
                rest.trim_start_matches(|c| c == ' ' || SEPARATORS.contains(&c) && c != '.' && c != '-');
            let title = title
                .strip_prefix(['.', '-'])
                .filter(|_| is_separated && title.len() == rest.trim_start().len())
                .unwrap_or(title);
            let word = if unit == Unit::Bare { String::new() } else { word.to_lowercase() };
            is_label.then(|| (Label { unit, number, word, text: written.to_owned() }, title.trim_start()))
        },
    )
}

/// As in `2-factor` and `a.rs`.
fn is_inside_word(rest: &str) -> bool {
    rest.strip_prefix(['.', '-'])
        .is_some_and(|next| next.starts_with(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit()))
        || rest.strip_prefix('-').is_some_and(|next| next.starts_with(char::is_alphabetic))
}

/// `2` for `２`.
fn half_width(c: char) -> char {
    if ('０'..='９').contains(&c) { char::from_digit(c as u32 - '０' as u32, 10).unwrap_or(c) } else { c }
}

/// The text with its ordinals in ASCII: `第1步` for `第一步`.
pub fn with_plain_digits(text: &str) -> String {
    let plain = |(before, c): (char, char)| match HAN_DIGITS.chars().position(|digit| digit == c) {
        Some(index) if before == '第' => char::from_digit(index as u32 + 1, 10).unwrap_or(c),
        _ => half_width(c),
    };
    std::iter::once(' ').chain(text.chars()).zip(text.chars()).map(plain).collect()
}

/// Reads `3`, `1.2`, `1-2`, `4b`, `B`, `B.2`, `IV` or `三`.
pub fn number(text: &str) -> Option<(String, &str)> {
    let first = text.chars().next()?;
    if let Some(index) =
        [HAN_DIGITS, CIRCLED].iter().find_map(|digits| digits.chars().position(|c| c == first))
    {
        return Some(((index + 1).to_string(), &text[first.len_utf8()..]));
    }
    if half_width(first) != first {
        let end = text.find(|c| half_width(c) == c).unwrap_or(text.len());
        return Some((text[..end].chars().map(half_width).collect(), &text[end..]));
    }
    let run = |text: &str| text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len());
    let is_part = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        digits <= 3 && part.len() <= digits + 1 && !part.is_empty()
    };
    let mut end = run(text);
    let is_roman = (1..=4).contains(&end) && text[..end].bytes().all(|byte| b"IVX".contains(&byte));
    if !is_part(&text[..end]) && !is_roman {
        return None;
    }
    while let Some(next) = text[end..].strip_prefix(['.', '-', '–'])
        && is_part(&next[..run(next)])
        && (next.starts_with(|c: char| c.is_ascii_digit()) || next[run(next)..].starts_with(SEPARATORS))
    {
        end = text.len() - next.len() + run(next);
    }
    // As in `2б`.
    let is_digit_last = text[..end].ends_with(|c: char| c.is_ascii_digit());
    if let Some(letter) = text[end..].chars().next().filter(|c| is_digit_last && ('а'..='д').contains(c)) {
        end += letter.len_utf8();
    }
    let rest = &text[end..];
    (!rest.starts_with(|c: char| c.is_alphabetic() && !words::is_dense(c)))
        .then(|| (text[..end].to_lowercase(), rest))
}
