//! Compares three things for each slot: its target, what is on disk, and what was last written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::disk::Disk;
use super::document::Document;
use super::launch::{Grants, News};
use super::ledger::{Ledger, Record};
use super::links::Links;
use super::plugins::Pin;
use super::plugins::switches::StillOn;
use super::render::{self, Skip, Target};
use super::slot::{Content, Kind, Origin, Slot};
use super::transaction::Change;
use super::{Checked, Scope, Source, secrets};
use crate::agents::config::Profile;
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::vault::{Store, Vault};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Clean,
    Converged,
    New,
    Pending,
    Orphan,
    Drift,
    Conflict,
    ForeignCollision,
    OrphanDrifted,
}

impl Class {
    pub const ALL: [(Self, &str, &str); 9] = [
        (Self::Clean, "clean", "it is what the source says"),
        (Self::Converged, "converged", "it changed to what the source says"),
        (Self::New, "new", "it is missing; apply creates it"),
        (Self::Pending, "pending", "the source changed; apply updates it"),
        (Self::Orphan, "orphan", "the source no longer has it; apply removes it"),
        (Self::Drift, "drift", "it was edited by hand"),
        (Self::Conflict, "conflict", "it was edited by hand, and the source changed too"),
        (Self::ForeignCollision, "foreign-collision", "it was not written from the source, and differs"),
        (Self::OrphanDrifted, "orphan-drifted", "it was edited by hand, and the source no longer has it"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn meaning(self) -> &'static str {
        Self::ALL[self as usize].2
    }

    pub fn is_settled(self) -> bool {
        self <= Self::Converged
    }

    /// Writing it would overwrite a person's work.
    pub fn is_hand_made(self) -> bool {
        self >= Self::Drift
    }
}

pub struct Item {
    pub slot: Slot,
    pub class: Class,
    pub origin: Origin,
    pub agents: Vec<String>,
    pub target: Option<Target>,
    pub found: Option<Content>,
    /// Made by hand, and the person asked to leave it so.
    pub ignored: bool,
    /// The destination has the value of a secret, or may have.
    pub holds_secret: bool,
    /// The target's content with the values of its secrets, once they are resolved.
    filled: Option<Content>,
}

impl Item {
    fn orphan(slot: &Slot, record: &Record, found: Content) -> Self {
        let class =
            if found.lenient_digest() == record.written { Class::Orphan } else { Class::OrphanDrifted };
        let (slot, origin, agents) = (slot.clone(), record.origin.clone(), record.agents.clone());
        Self {
            slot,
            class,
            origin,
            agents,
            target: None,
            found: Some(found),
            ignored: false,
            holds_secret: record.holds_secret,
            filled: None,
        }
    }

    pub fn needs_attention(&self) -> bool {
        !self.class.is_settled() && !self.ignored
    }

    pub(super) fn needs_secrets(&self) -> bool {
        self.target.as_ref().is_some_and(|target| target.needs_secrets)
    }

    /// Resolves the target's secrets, which may show that the destination is right, or that a value has changed.
    fn fill(&mut self, vault: &Vault) -> Result<()> {
        let Some(target) = self.target.as_ref().filter(|target| target.needs_secrets) else { return Ok(()) };
        let filled = self.filled.insert(secrets::fill(&target.content, vault)?);
        let agrees = |found: &Content| found == filled || target.form.agree(&target.origin, filled, found);
        self.class = match self.found.as_ref().is_some_and(agrees) {
            true if secrets::is_exposed(&self.slot.path) => Class::Pending,
            true => Class::Clean,
            false if self.class.is_settled() => Class::Pending,
            false => self.class,
        };
        self.ignored &= self.class.is_hand_made();
        Ok(())
    }

    /// The record that takes `content` for this slot's rightful content.
    pub(super) fn record(&self, content: &Content) -> Record {
        let target = self.target.as_ref().map(|target| target.content.digest());
        Record {
            target,
            holds_secret: self.needs_secrets(),
            ..Record::taken_over(self.agents.clone(), self.origin.clone(), content)
        }
    }

    /// The change that brings the slot to its target.
    pub(super) fn change(&self) -> Change {
        let content =
            self.target.as_ref().map(|target| self.filled.as_ref().unwrap_or(&target.content).clone());
        let record = content.as_ref().map(|content| self.record(content));
        Change { slot: self.slot.clone(), agents: self.agents.clone(), content, record }
    }
}

pub struct Plan {
    /// In the order of their paths; within a shared file, in the source's.
    pub items: Vec<Item>,
    pub skips: Vec<Skip>,
    /// Destinations that cannot be read or must not be written. They have no items.
    pub faults: Vec<Error>,
    pub agents: Vec<&'static str>,
    pub still_on: Vec<StillOn>,
    pub(super) plugins: Vec<(String, Pin)>,
    /// What the launcher refuses to start until the person has applied it.
    pub unapproved: Vec<News>,
    pub(super) ledger: Ledger,
    /// Records of slots that neither the source nor the disk has any more.
    pub(super) stale: Vec<Slot>,
    /// Every destination, by the path that the agent opens.
    pub(super) watched: Vec<PathBuf>,
}

impl Plan {
    /// The plan for the enabled agents, or for those of them that `only` names.
    pub fn load(machine: &Machine, scope: &Scope, only: &[String]) -> Checked<(Source, Self)> {
        let source = Source::load(machine, scope)?;
        let enabled = source.manifest.enabled(scope)?;
        let plan = Self::new(machine, scope, &source, &enabled, &super::source::select(&enabled, only)?)?;
        Ok((source, plan))
    }

    /// Renders for all of `enabled`, because agents share files, and keeps what concerns `chosen`.
    pub(super) fn new(
        machine: &Machine,
        scope: &Scope,
        source: &Source,
        enabled: &[&'static Profile],
        chosen: &[&'static Profile],
    ) -> Result<Self> {
        let rendering = render::render(scope, source, enabled)?;
        let agents: Vec<_> = chosen.iter().map(|agent| agent.name).collect();
        let is_chosen = |names: &[String]| names.iter().any(|name| agents.contains(&name.as_str()));
        let (ledger, mut disk) = (Ledger::load(scope)?, Disk::new(scope));
        let (mut watched, mut items, mut stale) = (rendering.consulted, Vec::new(), Vec::new());
        watched.extend(rendering.targets.iter().map(|target| target.slot.path.clone()));
        let (targets, rendered) = disk.merge(rendering.targets, &ledger);
        let vault = Vault::new(machine, &source.stores);
        for target in targets.into_iter().filter(|target| is_chosen(&target.agents)) {
            if target.needs_secrets && disk.note(secrets::check_hidden_from_git(&target.slot.path)).is_none()
            {
                continue;
            }
            let Some((found, file_exists)) = disk.read(&target.slot) else { continue };
            let record = ledger.records.get(&target.slot).filter(|_| file_exists);
            let class = classify(&target, record, found.as_ref());
            let ignored = class.is_hand_made() && ledger.ignored.contains(&target.slot);
            // Equal bytes are kept once.
            let found =
                found.map(|found| if found == target.content { target.content.clone() } else { found });
            let (slot, origin, agents) = (target.slot.clone(), target.origin.clone(), target.agents.clone());
            // What another tool wrote for a launched server has the values.
            let is_theirs = record.is_none_or(|record| record.target.is_none())
                && target.grant.as_ref().is_some_and(|grant| grant.definition.keys().next().is_some());
            let holds_secret =
                target.needs_secrets || is_theirs || record.is_some_and(|record| record.holds_secret);
            let is_resolvable = target.needs_secrets && ledger.is_approved(&target);
            let target = Some(target);
            let mut item =
                Item { slot, class, origin, agents, target, found, ignored, holds_secret, filled: None };
            // Without the vault, the record still tells whether it is what was written.
            let _ = is_resolvable.then(|| item.fill(&vault));
            items.push(item);
        }
        for (slot, record) in ledger.records.iter().filter(|(slot, _)| !rendered.contains_key(slot)) {
            // What was taken over works as it stands, and is not given up for want of a way to render it.
            let is_its = |skip: &Skip| skip.origin == record.origin && record.agents.contains(&skip.agent);
            let is_spared = record.target.is_none()
                && record.origin.kind == Kind::Mcp
                && rendering.skips.iter().any(is_its);
            if is_spared || !is_chosen(&record.agents) || ledger.is_elsewhere(scope, slot) {
                continue;
            }
            match disk.read_written(slot) {
                Some(Some(found)) => items.push(Item::orphan(slot, record, found)),
                Some(None) => stale.push(slot.clone()),
                None => {}
            }
        }
        items.sort_by(|a, b| a.slot.path.as_os_str().cmp(b.slot.path.as_os_str()));
        let skips =
            rendering.skips.into_iter().filter(|skip| agents.contains(&skip.agent.as_str())).collect();
        let mut grants = items.iter().filter_map(|item| item.target.as_ref()?.grant.as_deref()).peekable();
        let unapproved = match grants.peek() {
            Some(_) => Grants::load(&Grants::path(machine, scope.level, &scope.root))?.news(grants),
            None => Vec::new(),
        };
        let plugins = source.plugins.iter().map(|plugin| (plugin.name.clone(), plugin.pin.clone())).collect();
        let (still_on, faults) = (rendering.still_on, disk.faults);
        Ok(Self { items, skips, faults, agents, still_on, plugins, unapproved, ledger, stale, watched })
    }

    /// For a run by hand: resolves every secret that is to be written, and checks those that the launcher will need.
    pub fn resolve(&mut self, machine: &Machine, source: &Source) -> Checked<()> {
        let (vault, mut errors) = (Vault::new(machine, &source.stores), Vec::new());
        // Variables are set where the agent starts, which need not be here.
        let is_checkable = source.stores != [Store::Env];
        for item in &mut self.items {
            let mut failures: Vec<_> = item.fill(&vault).err().into_iter().collect();
            let Some(target) = &item.target else { continue };
            let keys = target.grant.iter().filter(|_| is_checkable).flat_map(|grant| grant.definition.keys());
            failures.extend(keys.filter_map(|key| vault.get(key).err()));
            for failure in failures.into_iter().map(|failure| failure.at(&target.file)) {
                errors.extend((!errors.contains(&failure)).then_some(failure));
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// The items at or below `path`, which may be a link.
    pub fn under<'a>(&'a self, scope: &Scope, path: &Path) -> impl Iterator<Item = &'a Item> + use<'a> {
        let path =
            Links::new(scope).destination(path).ok().flatten().map_or_else(|| path.to_owned(), |it| it.path);
        self.items.iter().filter(move |item| item.slot.path.starts_with(&path))
    }

    /// The entries that stand beside `items` in their shared files, and are nothing of ours.
    pub fn neighbours(&self, items: &[&Item]) -> Vec<Slot> {
        let files: BTreeSet<_> =
            items.iter().filter_map(|item| Some((&item.slot.path, item.slot.part.keys()?[0]))).collect();
        let slots = files.into_iter().flat_map(|(path, root)| {
            let parts = Document::read(path).map(|document| document.parts(root)).unwrap_or_default();
            parts.into_iter().map(|(part, _)| Slot { path: path.clone(), part })
        });
        slots.filter(|slot| self.items.iter().all(|item| item.slot != *slot)).collect()
    }

    /// Whether something that ran here has stopped. A checkout that was never applied, as in CI, runs nothing.
    pub fn awaits_approval(&self) -> bool {
        self.ledger.applied_by_hand && !self.unapproved.is_empty()
    }

    pub fn counts(&self) -> BTreeMap<Class, usize> {
        let mut counts = BTreeMap::new();
        self.items.iter().for_each(|item| *counts.entry(item.class).or_default() += 1);
        counts
    }
}

fn classify(target: &Target, record: Option<&Record>, found: Option<&Content>) -> Class {
    let agrees = |found| target.form.agree(&target.origin, &target.content, found);
    let source_is_same = |record: &Record| record.target == Some(target.content.digest());
    match (record, found) {
        (None, None) => Class::New,
        (None, Some(found)) if *found == target.content || agrees(found) => Class::Clean,
        (None, Some(Content::File(blob))) if blob.bytes.is_empty() => Class::New,
        (None, Some(_)) => Class::ForeignCollision,
        (Some(record), Some(found)) if found.lenient_digest() == record.written => {
            let taken_over = record.target.is_none() && agrees(found);
            if *found == target.content || source_is_same(record) || taken_over {
                Class::Clean
            } else {
                Class::Pending
            }
        }
        (Some(_), Some(found)) if *found == target.content || agrees(found) => Class::Converged,
        (Some(record), _) if source_is_same(record) || record.target.is_none() => Class::Drift,
        (Some(_), _) => Class::Conflict,
    }
}
