//! Reads destinations, each shared file once, and collects what goes wrong.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::Scope;
use super::document::Document;
use super::ledger::Ledger;
use super::links::Links;
use super::render::Target;
use super::slot::{Blob, Content, Part, Slot};
use crate::error::{Error, Result};

pub struct Disk<'a> {
    links: Links<'a>,
    /// `None` for a file that does not parse.
    documents: HashMap<PathBuf, Option<(Document, bool)>>,
    absent: HashSet<PathBuf>,
    pub faults: Vec<Error>,
}

impl<'a> Disk<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self {
            links: Links::new(scope),
            documents: HashMap::new(),
            absent: HashSet::new(),
            faults: Vec::new(),
        }
    }

    pub fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|fault| self.faults.extend((!self.faults.contains(&fault)).then_some(fault))).ok()
    }

    /// Follows links, and makes one target of those that reach the same slot. Also returns each slot's position.
    pub fn merge(&mut self, rendered: Vec<Target>, ledger: &Ledger) -> (Vec<Target>, HashMap<Slot, usize>) {
        let (mut targets, mut positions) = (Vec::<Target>::with_capacity(rendered.len()), HashMap::new());
        for mut target in rendered {
            let resolved = self.links.destination(&target.slot.path);
            let Some(resolved) = self.note(resolved).flatten() else { continue };
            if !resolved.exists {
                self.absent.insert(resolved.path.clone());
            }
            let is_linked = std::mem::replace(&mut target.slot.path, resolved.path) != target.slot.path;
            // A new link could turn mere text into an agent's settings.
            target.acts |= is_linked && !ledger.records.contains_key(&target.slot);
            let position = *positions.entry(target.slot.clone()).or_insert(targets.len());
            let Some(first) = targets.get_mut(position) else {
                targets.push(target);
                continue;
            };
            if first.content != target.content
                && !first.form.agree(&first.origin, &first.content, &target.content)
            {
                let (a, b) = (&first.agents[0], &target.agents[0]);
                let cause =
                    format!("{} for {a} and {} for {b} would differ here", first.origin, target.origin);
                self.note::<()>(Err(Error::new(cause)
                    .at(&target.slot.path)
                    .hint("give each agent a file of its own")));
            } else if !first.agents.contains(&target.agents[0]) {
                first.agents.append(&mut target.agents);
            }
        }
        (targets, positions)
    }

    /// What a slot that was once written holds. What has become a link since is no longer that slot.
    pub fn read_written(&mut self, slot: &Slot) -> Option<Option<Content>> {
        match self.links.destination(&slot.path) {
            Ok(Some(now)) if now.path == slot.path => self.read(slot).map(|(found, _)| found),
            _ => Some(None),
        }
    }

    /// What the slot holds and whether its file exists; `None` after a fault.
    pub fn read(&mut self, slot: &Slot) -> Option<(Option<Content>, bool)> {
        if self.absent.contains(&slot.path) {
            return Some((None, false));
        }
        if slot.part == Part::Whole {
            let blob = self.note(Blob::read(&slot.path))?;
            return Some((blob.clone().map(Content::File), blob.is_some()));
        }
        if !self.documents.contains_key(&slot.path) {
            let read = Blob::read(&slot.path)
                .and_then(|blob| Ok((Document::of(&slot.path, blob.as_ref())?, blob.is_some())));
            let read = self.note(read);
            self.documents.insert(slot.path.clone(), read);
        }
        let (document, exists) = self.documents[&slot.path].as_ref()?;
        Some((document.get(&slot.part).map(Content::Value), *exists))
    }
}
