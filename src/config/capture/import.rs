//! Takes what an agent already has into the source, and owns it from then on.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde::Serialize;

use super::Capture;
use super::native::Survey;
use super::tokens::Replaced;
use crate::agents::config::Profile;
use crate::config::disk::Disk;
use crate::config::ledger::{Ledger, Record};
use crate::config::render::{self, Target};
use crate::config::slot::{Kind, Origin, Slot};
use crate::config::transaction::Transaction;
use crate::config::{Checked, Scope, Source, plugins};
use crate::error::{Error, Result};
use crate::machine::Machine;

pub struct Selector {
    pub agent: &'static Profile,
    pub kind: Option<Kind>,
    pub name: Option<String>,
}

#[derive(Serialize)]
pub struct Imported {
    #[serde(flatten)]
    pub origin: Origin,
    pub file: PathBuf,
    /// The source had it already, in another form.
    pub updated: bool,
}

#[derive(Default, Serialize)]
pub struct Outcome {
    pub imported: Vec<Imported>,
    pub unchanged: usize,
    pub replaced: Vec<Replaced>,
    /// What stays the agent's own or needs a look, and why.
    pub left: Vec<Error>,
    pub faults: Vec<Error>,
}

pub fn import(machine: &Machine, scope: &Scope, selector: &Selector, dry_run: bool) -> Checked<Outcome> {
    let mut outcome = match selector.kind {
        Some(Kind::Plugin) => Outcome::default(),
        _ => components(machine, scope, selector, dry_run)?,
    };
    if matches!(selector.kind, None | Some(Kind::Plugin)) {
        let fault = plugins::import::import(machine, scope, selector, dry_run, &mut outcome).err();
        outcome.faults.extend(fault.filter(|fault| !outcome.faults.contains(fault)));
    }
    Ok(outcome)
}

fn components(machine: &Machine, scope: &Scope, selector: &Selector, dry_run: bool) -> Checked<Outcome> {
    let _lock = (!dry_run).then(|| scope.lock()).transpose()?;
    let (source, mut ledger) = (Source::load(machine, scope)?, Ledger::load(scope)?);
    let kinds = selector.kind.map_or(Kind::ALL.into(), |kind| vec![kind]);
    let Survey { mut found, faults, left, .. } = Survey::of(scope, &source, selector.agent, &kinds);
    let mut outcome = Outcome { faults, left, ..Outcome::default() };
    if let Some(name) = &selector.name {
        found.retain(|native| native.origin.name == *name);
        outcome.left.clear();
        if found.is_empty() && outcome.faults.is_empty() {
            let list = scope.command(&format!("import {} --dry-run", selector.agent.name));
            let error =
                Error::new(format!("{} has no {} named {name}", selector.agent.name, kinds[0].name()));
            return Err(error.hint(format!("{list} shows what it has")).into());
        }
    }
    let (rendered, known) = (rendered_for(scope, &source, selector.agent, &ledger)?, source.files());
    let (mut capture, mut owned, mut imported) =
        (Capture::new(machine, scope, &source)?, Vec::new(), BTreeMap::new());
    // A skill comes whole or not at all; each hook stands alone.
    for group in found.chunk_by(|a, b| a.origin == b.origin && a.origin.kind == Kind::Skill) {
        let Target { origin, file, .. } = &group[0];
        let mut targets = group.iter().filter_map(|native| rendered.get(&native.slot));
        if let Some(refusal) = targets.find_map(|target| super::refuse_plugins(scope, target).err()) {
            outcome.faults.extend(selector.name.is_some().then(|| refusal.at(&group[0].slot.path)));
            continue;
        }
        let is_news = |native: &&Target| {
            let target = rendered.get(&native.slot);
            let untouched = ledger
                .records
                .get(&native.slot)
                .is_some_and(|it| it.written == native.content.lenient_digest());
            // Our own output says nothing new, even where the source has moved on since.
            !(untouched && known.contains_key(origin)
                || target.is_some_and(|target| native.form.agree(origin, &target.content, &native.content)))
        };
        let before = capture.files.clone();
        let taken = capture.all_or_nothing(|capture| {
            refuse_twin(&known, &imported, origin)?;
            group.iter().filter(is_news).try_for_each(|native| {
                let target = rendered.get(&native.slot).map(|target| &target.content);
                // To name one component is to choose this agent's version of it.
                let taken = match selector.name {
                    Some(_) => capture.replace(native, target),
                    None => capture.take(native, target, ledger.records.get(&native.slot)),
                };
                taken.map_err(|error| error.at(&native.slot.path))
            })
        });
        match taken {
            Err(error) => {
                let error = Error { cause: format!("{origin} was not imported: {}", error.cause), ..error };
                if selector.name.is_some() { &mut outcome.faults } else { &mut outcome.left }.push(error);
                continue;
            }
            Ok(()) if capture.files == before => outcome.unchanged += 1,
            Ok(()) => drop(imported.insert(origin.clone(), known.get(origin).unwrap_or(file).clone())),
        }
        owned.extend(
            group.iter().filter(|native| is_news(native) || !ledger.records.contains_key(&native.slot)),
        );
    }
    let entry = |(origin, file)| Imported { updated: known.contains_key(&origin), origin, file };
    outcome.imported = imported.into_iter().map(entry).collect();
    outcome.left.append(&mut capture.doubled);
    outcome.replaced = std::mem::take(&mut capture.tokens.replaced);
    if !dry_run && !owned.is_empty() {
        let transaction =
            Transaction { changes: capture.changes(&[selector.agent.name.into()]), ..Transaction::default() };
        let receipt = transaction.commit(scope, &mut ledger, machine.now, "import")?;
        if receipt.faults.is_empty() {
            adopt(machine, scope, selector.agent, &owned, &mut ledger, receipt.checkpoint)?;
        }
        outcome.faults.extend(receipt.faults);
    }
    Ok(outcome)
}

/// Two names that differ only in case would be one file on most laptops.
fn refuse_twin(
    known: &BTreeMap<Origin, PathBuf>,
    imported: &BTreeMap<Origin, PathBuf>,
    origin: &Origin,
) -> Result<()> {
    let is_twin = |other: &&Origin| {
        *other != origin && other.kind == origin.kind && other.name.eq_ignore_ascii_case(&origin.name)
    };
    let twin = known.keys().chain(imported.keys()).find(is_twin);
    twin.map_or(Ok(()), |twin| Err(Error::new(format!("the source has {twin}")).hint("rename one of them")))
}

fn rendered_for(
    scope: &Scope,
    source: &Source,
    agent: &'static Profile,
    ledger: &Ledger,
) -> Result<HashMap<Slot, Target>> {
    let (targets, _) = Disk::new(scope).merge(render::render(scope, source, &[agent])?.targets, ledger);
    Ok(targets.into_iter().map(|target| (target.slot.clone(), target)).collect())
}

/// Records the agent's files as ours, but only where the source will keep them: the others would count as orphans.
fn adopt(
    machine: &Machine,
    scope: &Scope,
    agent: &'static Profile,
    owned: &[&Target],
    ledger: &mut Ledger,
    checkpoint: Option<u32>,
) -> Checked<()> {
    let rendered = rendered_for(scope, &Source::load(machine, scope)?, agent, ledger)?;
    let mut adopted = Vec::new();
    // A hook whose token became a reference is a new handler, and the old one has to go.
    for native in
        owned.iter().filter(|native| rendered.contains_key(&native.slot) || native.origin.kind == Kind::Hook)
    {
        let agents = ledger.records.get(&native.slot).map_or(&native.agents, |record| &record.agents).clone();
        let holds_secret = ledger.records.get(&native.slot).is_some_and(|record| record.holds_secret);
        let record = Record {
            holds_secret,
            source: super::digest_of(&native.file),
            ..Record::taken_over(agents, native.origin.clone(), &native.content)
        };
        adopted.push((native.slot.clone(), Some(record)));
    }
    Ok(ledger.adopt(scope, adopted, checkpoint)?)
}
