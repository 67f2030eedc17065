//! Which stored plan a text is a version of. Files are revised, reused for other plans, moved and renamed.

use std::cell::OnceCell;
use std::path::Path;

use super::archive::{Archive, Version};
use super::find::Candidate;
use super::likeness::is_same_plan;
use super::steps::{self, Reading};
use crate::error::Result;

/// A title that more plans share says nothing of any.
const MAX_NAMESAKES: usize = 20;

/// A plan that its name no longer leads to.
struct Stray {
    plan: String,
    source: String,
    title: String,
}

pub struct Identifier<'a> {
    root: &'a Path,
    /// Finding them reads every plan, so it waits for a file that none is named for.
    strays: OnceCell<Vec<Stray>>,
}

impl<'a> Identifier<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, strays: OnceCell::new() }
    }

    /// The stored plan that this is a version of, or the name of a new one.
    pub fn identify(
        &self,
        archive: &Archive<'_>,
        candidate: &Candidate,
        (text, reading): (&str, &Reading),
    ) -> Result<(String, Vec<Version>)> {
        let mut held = archive.held_by(&candidate.source)?;
        let equal =
            held.iter().rposition(|(_, versions)| versions.iter().any(|version| version.text == text));
        let is_alike = |version: &Version| {
            let has_moved = version.about.source != candidate.source;
            is_same_plan((&version.text, &steps::read(&version.text)), (text, reading), has_moved)
        };
        let alike = || held.iter().rposition(|(_, versions)| versions.iter().rev().any(is_alike));
        if let Some(index) = equal.or_else(alike) {
            return Ok(held.swap_remove(index));
        }
        let strays = if candidate.in_work_tree.is_some() { self.strays(archive) } else { &[] };
        let of_file = strays.iter().filter(|stray| stray.source == candidate.source);
        let namesakes = strays.iter().filter(|stray| stray.title == reading.title).take(MAX_NAMESAKES);
        for Stray { plan, .. } in of_file.chain(namesakes) {
            let versions = archive.versions(plan).unwrap_or_default();
            let is_free = |Version { about, .. }: &Version| {
                about.source == candidate.source || about.is_gone(self.root)
            };
            if versions.last().is_some_and(|newest| is_free(newest) && is_alike(newest)) {
                return Ok((plan.clone(), versions));
            }
        }
        Ok((archive.new_name(&candidate.source, &reading.title), Vec::new()))
    }

    fn strays(&self, archive: &Archive<'_>) -> &[Stray] {
        let stray = |(plan, Version { text, about, .. }): (&String, Version)| Stray {
            plan: plan.clone(),
            source: about.source,
            title: steps::title(&text),
        };
        self.strays.get_or_init(|| archive.strays(self.root).map(stray).collect())
    }

    /// Whether the plan has come to a place in the work tree that the store has yet to record.
    pub fn has_moved(&self, candidate: &Candidate, versions: &[Version]) -> bool {
        candidate.in_work_tree.is_some()
            && versions
                .last()
                .is_some_and(|Version { about, .. }| !about.in_work_tree || about.is_gone(self.root))
            && versions.iter().all(|version| version.about.source != candidate.source)
    }
}
