//! How a scope is doing, in brief: for `check`, and for the commands that cover all of ridealong.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::{Class, Plan, Scope, Source};
use crate::error::Error;
use crate::machine::Machine;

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
        let (source, plan) = match Plan::load(scope, &[]) {
            Ok(loaded) => loaded,
            Err(faults) => return Self { faults, ..Self::default() },
        };
        let open = || plan.items.iter().filter(|item| item.needs_attention());
        let hand_made = open().filter(|item| item.class.is_hand_made()).count();
        Self {
            summary: plan.counts(),
            due: open().count() - hand_made,
            hand_made,
            unset_variables: unset_variables(machine, &source),
            agents: plan.agents,
            faults: plan.faults,
        }
    }
}

/// References that an agent started from this environment could not expand.
pub fn unset_variables(machine: &Machine, source: &Source) -> Vec<Error> {
    let files = source.files();
    let unset = source.variables().into_iter().filter(|(name, _)| !machine.vars.contains_key(name));
    unset
        .map(|(name, origin)| {
            Error::new(format!("{name} is not set")).at(&files[origin]).hint("set it where the agents start")
        })
        .collect()
}
