//! How a scope is doing, in brief: for `check`, and for the commands that cover all of ridealong.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::secrets::edit::Own;
use super::{Class, Plan, Scope, Source};
use crate::agents::config::variables::{SECRET, SOURCE};
use crate::error::Error;
use crate::machine::Machine;
use crate::vault::Vault;

#[derive(Default, Serialize)]
pub struct Health {
    pub agents: Vec<&'static str>,
    pub summary: BTreeMap<Class, usize>,
    /// Destinations that `apply` would write or remove.
    pub due: usize,
    /// Destinations that `apply` would leave alone, because a person made them so.
    pub hand_made: usize,
    /// Mistakes in the source, and destinations that cannot be read.
    pub faults: Vec<Error>,
    pub unset_variables: Vec<Error>,
    /// The vault's recipients have changed since it was encrypted.
    pub rekey: Option<Error>,
}

impl Health {
    /// `None` for a project without a source tree.
    pub fn of_project(machine: &Machine, root: &Path) -> Option<Self> {
        match Scope::at(machine, root).transpose()? {
            Ok(scope) => Some(Self::of(machine, &scope)),
            Err(fault) => Some(Self { faults: fault.into(), ..Self::default() }),
        }
    }

    pub fn of(machine: &Machine, scope: &Scope) -> Self {
        let (source, plan) = match Plan::load(machine, scope, &[]) {
            Ok(loaded) => loaded,
            Err(faults) => return Self { faults, rekey: rekey(machine, scope), ..Self::default() },
        };
        let open = || plan.items.iter().filter(|item| item.needs_attention());
        let hand_made = open().filter(|item| item.class.is_hand_made()).count();
        Self {
            summary: plan.counts(),
            due: (open().count() - hand_made).max(plan.unapproved.len()),
            hand_made,
            unset_variables: unset_variables(machine, &source),
            rekey: rekey(machine, scope),
            agents: plan.agents,
            faults: plan.faults,
        }
    }
}

pub fn rekey(machine: &Machine, scope: &Scope) -> Option<Error> {
    Own::of(machine, scope).ok().filter(Own::is_due_for_rekey)?;
    let hint = format!("review them, then run {}", scope.command("secret rekey"));
    Some(Error::new("the vault's recipients have changed").hint(hint))
}

/// Variables that an agent started from this environment could not expand, and secrets that cannot be had.
pub fn unset_variables(machine: &Machine, source: &Source) -> Vec<Error> {
    let (files, vault) = (source.files(), Vault::new(machine, &source.stores));
    let unset = source.references(SOURCE).into_iter().filter(|(name, _)| !machine.vars.contains_key(name));
    let unset = unset.map(|(name, origin)| {
        (Error::new(format!("{name} is not set")).hint("set it where the agents start"), origin)
    });
    let keys = source.references(SECRET).into_iter();
    let missing = keys.filter_map(|(key, origin)| Some((vault.get(&key).err()?, origin)));
    let locate = |(error, origin): (Error, _)| files.get(origin).into_iter().fold(error, Error::at);
    let mut errors: Vec<_> = unset.chain(missing).map(locate).collect();
    errors.dedup();
    errors
}
