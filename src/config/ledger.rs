//! What was last written, for one scope. Without it nothing is lost: a destination that equals its target is
//! clean, and any other is left alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::document::Scaffold;
use super::history::{self, SavedSlot};
use super::render::Target;
use super::slot::{Content, Kind, Origin, Slot};
use super::{Scope, takeover};
use crate::error::{Context, Result};
use crate::files::{self, Access};

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub agents: Vec<String>,
    pub origin: Origin,
    /// The digest of the target; none where the destination was taken over as it stood.
    pub target: Option<u64>,
    /// The lenient digest of the destination.
    pub written: u64,
    /// The value of a secret was written there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds_secret: bool,
    /// The text of a memory file, from which a merge tells who changed what.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The digest of the source file, just after it took this destination in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<u64>,
}

impl Record {
    pub fn taken_over(agents: Vec<String>, origin: Origin, content: &Content) -> Self {
        let text = match content {
            Content::File(blob) if origin.kind == Kind::Memory => blob.text().ok().map(Into::into),
            _ => None,
        };
        Self {
            agents,
            origin,
            target: None,
            written: content.lenient_digest(),
            holds_secret: false,
            text,
            source: None,
        }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    version: u32,
    /// The person has run `apply` here, so git hooks may too.
    pub applied_by_hand: bool,
    #[serde(with = "pairs")]
    pub records: BTreeMap<Slot, Record>,
    pub scaffolds: BTreeMap<PathBuf, Scaffold>,
    /// Folders that were made for destinations, and go with the last of them.
    pub folders: BTreeSet<PathBuf>,
    /// Every place that a movable agent folder has been in.
    pub homes: BTreeSet<PathBuf>,
    /// Hand edits that the person asked not to hear of again.
    pub ignored: BTreeSet<Slot>,
    /// What the person has applied by hand, of the things that run programs or grant tools.
    approved: BTreeSet<String>,
}

impl Ledger {
    pub fn path(scope: &Scope) -> PathBuf {
        scope.state().join("ledger.json")
    }

    pub fn load(scope: &Scope) -> Result<Self> {
        let saved =
            files::read_versioned(&Self::path(scope), VERSION).hint("delete it; no destination is harmed")?;
        let mut ledger = saved.unwrap_or_else(|| Self {
            version: VERSION,
            records: takeover::records(scope),
            ..Self::default()
        });
        ledger.homes.extend(scope.homes().cloned());
        Ok(ledger)
    }

    pub fn save(&self, scope: &Scope) -> Result<()> {
        files::write(&Self::path(scope), &serde_json::to_vec(self)?, Access::Private)
    }

    pub fn enter(&mut self, slot: &Slot, record: Option<Record>) {
        self.ignored.remove(slot);
        match record {
            Some(record) => self.records.insert(slot.clone(), record),
            None => self.records.remove(slot),
        };
    }

    /// Takes destinations for ours as they stand, or gives them up, and saves. The run's `checkpoint` learns of it,
    /// or else reverting an import would leave a person's own files behind as orphans.
    pub fn adopt(
        &mut self,
        scope: &Scope,
        records: Vec<(Slot, Option<Record>)>,
        checkpoint: Option<u32>,
    ) -> Result<()> {
        let mut adopted = Vec::new();
        for (slot, record) in records {
            let before = self.records.get(&slot).cloned();
            let Some(agents) = record.as_ref().or(before.as_ref()).map(|it| it.agents.clone()) else {
                continue;
            };
            self.enter(&slot, record);
            adopted.push((slot.path, SavedSlot { part: slot.part, agents, record: before, left: None }));
        }
        if let Some(mut latest) =
            history::list(scope)?.next().transpose()?.filter(|it| Some(it.number) == checkpoint)
        {
            latest.adopted = adopted;
            latest.save(scope)?;
        }
        self.save(scope)
    }

    /// Whether `slot` lies in another profile of its agent than the one in use, which is no reason to remove it.
    pub fn is_elsewhere(&self, scope: &Scope, slot: &Slot) -> bool {
        let holds = |home: &PathBuf| slot.path.starts_with(home);
        self.homes.iter().any(holds) && !scope.homes().any(holds)
    }

    /// Says whether the approval is new.
    pub fn approve(&mut self, target: &Target) -> bool {
        self.approved.insert(approval(target))
    }

    pub fn is_approved(&self, target: &Target) -> bool {
        self.approved.contains(&approval(target))
    }
}

/// A repository chooses these bytes, so the digest must resist forgery.
fn approval(target: &Target) -> String {
    let hasher = Sha256::new_with_prefix(format!("{}\0", target.origin));
    hex(match &target.content {
        Content::File(blob) => {
            hasher.chain_update([u8::from(blob.is_executable())]).chain_update(&blob.bytes)
        }
        Content::Value(value) => hasher.chain_update(value.to_string()),
    })
}

pub fn hex(hasher: Sha256) -> String {
    base16ct::lower::encode_string(&hasher.finalize())
}

/// JSON has only strings for keys.
mod pairs {
    use serde::{Deserializer, Serializer};

    use super::*;

    pub fn serialize<S: Serializer>(records: &BTreeMap<Slot, Record>, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(records)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<Slot, Record>, D::Error> {
        Vec::<(Slot, Record)>::deserialize(input).map(BTreeMap::from_iter)
    }
}
