//! Whether a revised step, or a revised plan, is still the same one.

use super::steps::{self, Reading};

pub const ARTICLES: [&str; 3] = ["a", "an", "the"];

/// Lower case, without punctuation or markup.
pub fn plain(text: &str) -> String {
    let lower = text.to_lowercase();
    lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// From 0 to 1, by the pairs of letters that two plain texts share, so that it holds for any script.
pub fn likeness(one: &str, other: &str) -> f64 {
    if one.is_empty() || other.is_empty() { 0.0 } else { strsim::sorensen_dice(one, other) }
}

/// Whether a title only swaps one word for an unlike one, as in "Add the users table" and "Add the orders table",
/// or turns its verb around. It may be a synonym, and it may be other work.
pub fn swaps_subject(old: &str, new: &str) -> bool {
    let (old, new) = (plain(old), plain(new));
    let (old, new): (Vec<&str>, Vec<&str>) = (old.split(' ').collect(), new.split(' ').collect());
    let undoes = |verb: &str| ["remove", "delete", "drop", "disable", "hide", "revert"].contains(&verb);
    let is_respelt = |one: &str, other: &str| {
        one.starts_with(other)
            || other.starts_with(one)
            || one.len() > 4 && strsim::osa_distance(one, other) == 1
    };
    let changed: Vec<usize> = (0..old.len().min(new.len())).filter(|&at| old[at] != new[at]).collect();
    match changed[..] {
        _ if undoes(old[0]) != undoes(new[0]) => true,
        [at] if at > 0 && old.len() == new.len() => {
            !is_respelt(old[at], new[at]) && !ARTICLES.contains(&new[at])
        }
        _ => false,
    }
}

/// For two texts that one file has held: the same title says so, and so does much of the same work.
/// A file of the same name in another folder needs both.
pub fn is_same_plan(old: (&str, &Reading), new: (&str, &Reading), has_moved: bool) -> bool {
    let titles = (plain(&old.1.title), plain(&new.1.title));
    let has_steps = !old.1.steps.is_empty() && !new.1.steps.is_empty();
    let pieces = |(text, reading): (&str, &Reading)| -> Vec<String> {
        match has_steps {
            true => reading.steps.iter().map(|step| plain(&step.title)).collect(),
            false => text
                .lines()
                .filter(|line| !line.starts_with('#'))
                .map(plain)
                .filter(|line| !line.is_empty())
                .collect(),
        }
    };
    if !has_moved && titles.0 == titles.1 && !steps::is_generic(&titles.0) {
        return true;
    }
    let (before, after) = (pieces(old), pieces(new));
    let known: foldhash::HashSet<&String> = before.iter().collect();
    let is_near =
        |piece: &String| has_steps && before.iter().take(200).any(|other| likeness(piece, other) >= 0.8);
    let kept = after.iter().filter(|piece| known.contains(piece) || is_near(piece)).count();
    let is_retitled = titles.0 != titles.1 && likeness(&titles.0, &titles.1) < 0.7;
    if has_moved {
        return !is_retitled && kept * 2 > before.len().max(after.len());
    }
    let is_draft = before.is_empty() && titles.0 == titles.1;
    is_draft
        || if is_retitled {
            kept * 2 > before.len().max(after.len())
        } else {
            kept * 4 >= before.len().min(after.len()).max(1)
        }
}
