//! Brings destinations to their targets, and leaves alone what people made.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::launch::{Grants, News};
use super::plan::{Class, Item, Plan};
use super::plugins::report::{self, Row};
use super::plugins::switches::StillOn;
use super::render::Skip;
use super::slot::{Kind, Origin, Slot};
use super::transaction::{Receipt, Transaction};
use super::{Checked, Scope, Source, seal};
use crate::agents::config::variables::SECRET;
use crate::agents::config::{Level, Profile};
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::vault::in_use;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The agents to apply for; all enabled ones if empty.
    pub only: &'a [String],
    pub force: bool,
    pub dry_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Synced,
    Write,
    Remove,
    /// Made by hand, and left alone.
    Keep,
}

pub struct Step {
    pub slot: Slot,
    pub class: Class,
    pub action: Action,
}

/// What is true of a scope whether or not anything had to be written.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Summary {
    pub slots: usize,
    /// For each agent, how many components of each kind it has.
    pub coverage: BTreeMap<String, BTreeMap<Kind, usize>>,
    pub skips: Vec<Skip>,
    pub plugins: Vec<Row>,
    pub still_on: Vec<StillOn>,
}

#[derive(Default)]
pub struct Outcome {
    /// Those that were synced already are listed only by a dry run.
    pub steps: Vec<Step>,
    pub summary: Summary,
    /// What the launcher starts from now on.
    pub approved: Vec<News>,
    /// What the agents start from now on, of the servers and hooks that are new or changed.
    pub starts: BTreeSet<(Origin, String)>,
    pub checkpoint: Option<u32>,
    pub faults: Vec<Error>,
}

pub fn apply(machine: &Machine, scope: &Scope, options: Options) -> Checked<Outcome> {
    let is_whole = options.only.is_empty() && !options.dry_run;
    if let Some(summary) = is_whole.then(|| seal::check(machine, scope)).flatten() {
        return Ok(Outcome { summary, ..Outcome::default() });
    }
    let _lock = (!options.dry_run).then(|| scope.lock()).transpose()?;
    let (source, mut plan) = Plan::load(machine, scope, options.only)?;
    plan.resolve(machine, &source)?;
    let approved = std::mem::take(&mut plan.unapproved);
    if !options.dry_run {
        approve(machine, scope, &source, &approved)?;
    }
    let mut is_news = !std::mem::replace(&mut plan.ledger.applied_by_hand, true);
    let mut starts = BTreeSet::new();
    for item in plan.items.iter().filter(|item| options.force || !item.class.is_hand_made()) {
        let Some(target) = item.target.as_ref().filter(|target| target.acts && plan.ledger.approve(target))
        else {
            continue;
        };
        is_news = true;
        // Each agent spells a server in its own way, and one of them says it all.
        let is_said =
            item.origin.kind != Kind::Hook && starts.iter().any(|(origin, _)| *origin == item.origin);
        if !item.class.is_settled() && !is_said {
            starts.extend(target.starts().map(|text| (item.origin.clone(), text)));
        }
    }
    let outcome = Outcome { approved, starts, ..carry_out(machine, scope, &mut plan, options, is_news)? };
    // Whether a secret may stay in its file depends on git, which no seal watches.
    if is_whole
        && !plan.items.iter().any(Item::needs_secrets)
        && outcome.faults.is_empty()
        && (options.force || !plan.items.iter().any(|it| it.class.is_hand_made()))
    {
        let written = outcome.steps.iter().map(|step| step.slot.path.as_path()).collect();
        seal::write(machine, scope, [source.read, plan.watched].concat(), &written, &outcome.summary);
    }
    Ok(outcome)
}

/// Lets the launcher start these, after telling the export which values to look out for.
pub(super) fn approve(machine: &Machine, scope: &Scope, source: &Source, news: &[News]) -> Result<()> {
    if !source.stores.is_empty() {
        let keys = source.references(SECRET).into_iter().map(|(key, _)| key).collect();
        in_use::note(machine, (scope.level == Level::Project).then_some(&scope.root), &source.stores, keys)?;
    }
    Grants::add(&Grants::path(machine, scope.level, &scope.root), news)
}

/// Removes what was written for a disabled agent and for no enabled one.
pub fn purge(
    machine: &Machine,
    scope: &Scope,
    agent: &'static Profile,
    options: Options,
) -> Checked<Outcome> {
    let _lock = (!options.dry_run).then(|| scope.lock()).transpose()?;
    let source = Source::load(machine, scope)?;
    let mut others = source.manifest.enabled(scope)?;
    others.retain(|other| other.name != agent.name);
    let mut plan = Plan::new(machine, scope, &source, &others, &[agent])?;
    Ok(carry_out(machine, scope, &mut plan, options, false)?)
}

fn carry_out(
    machine: &Machine,
    scope: &Scope,
    plan: &mut Plan,
    options: Options,
    is_news: bool,
) -> Result<Outcome> {
    let is_due = |item: &Item| !item.class.is_settled() && (options.force || !item.class.is_hand_made());
    let receipt = if options.dry_run {
        Receipt::default()
    } else {
        write(machine, scope, plan, "apply", is_news, is_due)?
    };
    let step = |item: &Item| {
        let action = match (is_due(item), &item.target) {
            (true, _) if receipt.failed(&item.slot.path) => return None,
            (true, Some(_)) => Action::Write,
            (true, None) => Action::Remove,
            (false, _) if item.needs_attention() => Action::Keep,
            (false, _) if options.dry_run && !item.ignored => Action::Synced,
            (false, _) => return None,
        };
        Some(Step { slot: item.slot.clone(), class: item.class, action })
    };
    let steps = plan.items.iter().filter_map(step).collect();
    let faults = [std::mem::take(&mut plan.faults), receipt.faults].concat();
    Ok(Outcome {
        steps,
        summary: summarise(plan, options.force),
        checkpoint: receipt.checkpoint,
        faults,
        ..Outcome::default()
    })
}

/// Writes the items that are due and records those that are right already. With nothing new, no file is touched.
pub(super) fn write(
    machine: &Machine,
    scope: &Scope,
    plan: &mut Plan,
    command: &str,
    mut is_news: bool,
    is_due: impl Fn(&Item) -> bool,
) -> Result<Receipt> {
    for slot in &plan.stale {
        is_news |= plan.ledger.records.remove(slot).is_some();
    }
    for item in plan.items.iter().filter(|item| item.class.is_settled()) {
        let Some(record) = item.found.as_ref().map(|found| item.record(found)) else { continue };
        if plan.ledger.records.get(&item.slot) != Some(&record) {
            plan.ledger.enter(&item.slot, Some(record));
            is_news = true;
        }
    }
    let changes: Vec<_> = plan.items.iter().filter(|item| is_due(item)).map(Item::change).collect();
    if changes.is_empty() {
        return if is_news { plan.ledger.save(scope) } else { Ok(()) }.map(|()| Receipt::default());
    }
    Transaction { changes, ..Transaction::default() }.commit(scope, &mut plan.ledger, machine.now, command)
}

fn summarise(plan: &Plan, force: bool) -> Summary {
    let arrives = |item: &&Item| item.target.is_some() && (force || item.class != Class::ForeignCollision);
    let rendered = || plan.items.iter().filter(arrives);
    let coverage = plan.agents.iter().map(|&agent| {
        let its = rendered().filter(|item| item.agents.iter().any(|name| name == agent));
        let mut counts = BTreeMap::new();
        for origin in
            its.map(|item| &item.origin).filter(|origin| origin.kind != Kind::Plugin).collect::<BTreeSet<_>>()
        {
            *counts.entry(origin.kind).or_default() += 1;
        }
        (agent.to_owned(), counts)
    });
    Summary {
        slots: rendered().count(),
        coverage: coverage.collect(),
        skips: plan.skips.clone(),
        plugins: report::rows(plan),
        still_on: plan.still_on.clone(),
    }
}
