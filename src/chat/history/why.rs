//! Finds the turns that edited a file, or wrote one line of it.
//!
//! It goes by the text of the edits, not by anything in a commit, so a squash or a rebase changes nothing.

use std::path::{Component, Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::prefilter::Prefilter;
use super::sift::{Candidate, Spot, sift};
use crate::agents;
use crate::agents::conversation::{Action, FileEdit, What};
use crate::chat::Workspace;
use crate::error::{Error, Result};
use crate::files;
use crate::git::{Blamed, Name};
use crate::store::Source;

/// How many lines on each side help to tell one `return None;` from another.
const NEIGHBOURS: usize = 4;
/// A line that is shorter than this, or repeated, says nothing without a neighbour.
const TELLING_CHARS: usize = 6;
/// An edit may seem this much later than the commit that has it, where two machines' clocks differ.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

#[derive(Serialize)]
pub struct Reason {
    #[serde(flatten)]
    pub spot: Spot,
    pub prompt: String,
    /// For a line: the commit that last changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(skip)]
    fit: Fit,
}

/// How well an edit explains a line. The greater is the better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// It wrote the whole line, and not just a piece of it.
    is_whole: bool,
    /// How many of the line's neighbours it has too.
    neighbours: usize,
    /// It replaced text that lacked the line. A file written whole may have had it already.
    is_certainly_new: bool,
}

/// The turns that edited `path`, which is relative to the root, newest first.
pub fn for_file(workspace: &Workspace<'_>, path: &str) -> Result<(Vec<Reason>, Vec<Error>)> {
    let (mut reasons, problems) = edits_of(workspace, &names_of(workspace, path)?, |_| Some(Fit::default()))?;
    reasons.dedup_by(|a, b| a.spot.is_in_turn_of(&b.spot));
    reasons.sort_by_key(|reason| std::cmp::Reverse((reason.spot.time, reason.spot.turn)));
    Ok((reasons, problems))
}

/// The turn that wrote a line, counted from 1, as the work tree has it.
pub fn for_line(workspace: &Workspace<'_>, path: &str, number: usize) -> Result<(Vec<Reason>, Vec<Error>)> {
    let text = files::read_text(&workspace.root().join(path))?;
    let text = text.ok_or_else(|| {
        Error::new("no such file").at(path).hint("leave out the line, to ask about a file that is gone")
    })?;
    let lines: Vec<String> = text.lines().map(squeezed).collect();
    let Some(index) = number.checked_sub(1).filter(|&index| index < lines.len()) else {
        return Err(Error::new(format!("has no line {number}"))
            .at(path)
            .hint(format!("choose from 1 to {}", lines.len())));
    };
    let blamed: Option<Blamed> = workspace.repo.with(|repo| repo.blame_line(path, number))?;
    let mut names = names_of(workspace, path)?;
    names.extend(blamed.as_ref().map(|blamed| Name { path: blamed.path.clone(), until: None }));
    let (reasons, problems) = edits_of(workspace, &names, |edit| fit(edit, &lines, index))?;

    let committed = blamed.as_ref().map(|blamed| blamed.committed);
    let best =
        reasons.into_iter().filter(|reason| is_in_time(reason.spot.time, committed)).max_by_key(|reason| {
            // Of edits that brought the line in, the last counts. Of whole files that have it, the first does.
            let Fit { is_whole, neighbours, is_certainly_new } = reason.fit;
            let (time, turn) =
                (reason.spot.time.map_or(0, Timestamp::as_millisecond), reason.spot.turn as i64);
            (
                is_whole,
                is_certainly_new,
                if is_certainly_new { (neighbours, time, turn) } else { (0, -time, -turn) },
            )
        });
    Ok((
        best.map(|reason| Reason { commit: blamed.map(|blamed| blamed.commit.into()), ..reason })
            .into_iter()
            .collect(),
        problems,
    ))
}

fn names_of(workspace: &Workspace<'_>, path: &str) -> Result<Vec<Name>> {
    workspace.repo.with(|repo| Ok(repo.names_of(path)))
}

fn is_in_time(edited: Option<Timestamp>, committed: Option<Timestamp>) -> bool {
    edited.zip(committed).is_none_or(|(edited, committed)| edited <= committed + CLOCK_SKEW)
}

/// Without white space, so that a formatter's changes do not hide a line.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn fit(edit: &FileEdit, lines: &[String], index: usize) -> Option<Fit> {
    let (line, old, new) = (&lines[index], squeezed(&edit.old), squeezed(&edit.new));
    let around = lines[index.saturating_sub(NEIGHBOURS)..lines.len().min(index + NEIGHBOURS + 1)].iter();
    let neighbours = around
        .filter(|other| *other != line && other.len() >= TELLING_CHARS && new.contains(other.as_str()))
        .count();
    let is_whole = new.matches(line.as_str()).count() > old.matches(line.as_str()).count()
        && !only_keeps(edit, lines, index);
    // An edit may begin or end within the line.
    let ends = [edit.new.lines().next(), edit.new.lines().last()].into_iter().flatten().map(squeezed);
    let is_distinct =
        |end: &str| end.len() >= 3 || lines.iter().filter(|other| other.contains(end)).count() == 1;
    let is_piece = !edit.old.is_empty()
        && ends.into_iter().any(|end| line.contains(&end) && !old.contains(&end) && is_distinct(&end));
    let is_unique = || lines.iter().filter(|other| *other == line).count() == 1;
    let is_telling = neighbours > 0
        || ((line.len() >= TELLING_CHARS || edit.new.trim().lines().count() == 1) && is_unique());
    ((is_whole || is_piece) && is_telling && !line.is_empty()).then_some(Fit {
        is_whole,
        neighbours,
        is_certainly_new: !edit.old.is_empty(),
    })
}

/// Whether, of an edit's copies of the line, the one that has the line's surroundings was there before.
fn only_keeps(edit: &FileEdit, lines: &[String], index: usize) -> bool {
    let [old, new] = [&edit.old, &edit.new].map(|text| text.lines().map(squeezed).collect::<Vec<_>>());
    if !old.contains(&lines[index]) {
        return false;
    }
    let alike = |(a, b): &(&String, &String)| a == b;
    let agreement = |&at: &usize| {
        new[at..].iter().zip(&lines[index..]).take_while(alike).count()
            + new[..at].iter().rev().zip(lines[..index].iter().rev()).take_while(alike).count()
    };
    let best = (0..new.len()).filter(|&at| new[at] == lines[index]).max_by_key(agreement);
    let changes = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    let mut kept = changes.iter().filter(|change| change.tag() == similar::DiffTag::Equal);
    best.is_some_and(|at| kept.any(|change| change.new_range().contains(&at)))
}

/// Every edit of one of `paths` that succeeded and that `judge` accepts, in each chat's order.
fn edits_of(
    workspace: &Workspace<'_>,
    paths: &[Name],
    judge: impl Fn(&FileEdit) -> Option<Fit> + Sync,
) -> Result<(Vec<Reason>, Vec<Error>)> {
    let names: Vec<String> = paths
        .iter()
        .map(|Name { path, .. }| regex::escape(path.rsplit('/').next().unwrap_or(path)))
        .collect();
    let (chats, mut problems) = super::all(workspace, agents::ALL)?;
    let (found, unread) = sift(
        workspace,
        &chats,
        &Prefilter::new(&names.join("|"), false),
        |record, reasons| {
            for event in &record.events {
                let What::Call(call) = &event.what else { continue };
                let Action::Edit(edits) = &call.action else { continue };
                let is_named = |edit: &&FileEdit| {
                    in_repository(&edit.path, record.source).is_some_and(|edited| {
                        paths
                            .iter()
                            .any(|name| edited.starts_with(&name.path) && is_in_time(event.time, name.until))
                    })
                };
                if let Some(fit) = edits
                    .iter()
                    .filter(is_named)
                    .filter_map(&judge)
                    .max()
                    .filter(|_| !has_failed(record, &call.id))
                {
                    let prompt = record.opening().into_iter().find_map(|event| {
                        if let What::Prompt(text) = event.what { Some(text) } else { None }
                    });
                    reasons.push(Reason {
                        spot: record.spot(event),
                        prompt: prompt.unwrap_or_default(),
                        commit: None,
                        fit,
                    });
                }
            }
        },
        |reasons| reasons,
    );
    problems.extend(unread);
    Ok((found.into_iter().flatten().collect(), problems))
}

fn has_failed(record: &Candidate<'_>, id: &str) -> bool {
    let is_failure =
        |what: &What| matches!(what, What::Outcome(outcome) if outcome.failed && outcome.call == id);
    !id.is_empty()
        && (record.events.iter().any(|event| is_failure(&event.what))
            || record.answers(id).any(|event| is_failure(&event.what)))
}

/// An edited path, from the root of the work tree in which the edit was made.
fn in_repository(edited: &str, source: &Source) -> Option<PathBuf> {
    let [edited, root, cwd] = [edited, &source.root, &source.cwd].map(|path| path.replace('\\', "/"));
    let is_absolute = edited.starts_with('/') || edited.get(1..2) == Some(":");
    let full = if is_absolute { edited } else { format!("{cwd}/{edited}") };
    // Editors and git disagree on the case of a drive's letter.
    let inside = full
        .get(root.len()..)
        .filter(|inside| inside.starts_with('/') && full[..root.len()].eq_ignore_ascii_case(&root))?;
    Path::new(inside).components().try_fold(PathBuf::new(), |mut path, part| match part {
        Component::Normal(name) => Some(path.join(name)),
        Component::ParentDir => path.pop().then_some(path),
        _ => Some(path),
    })
}
