//! What git's hooks do for config. Whatever is left undone, `status` finds by itself.

use std::collections::BTreeSet;

use crate::config::pulled::{self, Report};
use crate::config::{FOLDER, Origin};
use crate::consent::{Consent, Job};
use crate::git::Repo;
use crate::machine::Machine;

const MAX_NAMED: usize = 3;

/// The one line to show the person, if there is news.
pub fn after_change(machine: &Machine, repo: &Repo, consent: &Consent) -> Option<String> {
    let report = consent.allows(Job::Config).then(|| pulled::after_change(machine, repo, &consent.remote))?;
    let news = match report? {
        Report { faults, .. } if !faults.is_empty() => format!("{}; see `ridealong status`", faults[0]),
        report => describe(&report, false)?,
    };
    Some(format!("ridealong: {news}"))
}

pub fn describe(report: &Report, dry_run: bool) -> Option<String> {
    let verb = if dry_run { "would apply" } else { "applied" };
    let applied = name(&report.applied).map(|names| format!("{verb} {names} from {FOLDER}/"));
    let waiting = name(&report.waiting)
        .map(|names| format!("left {names} for `ridealong config apply --scope project`"));
    [applied, waiting].into_iter().flatten().reduce(|first, second| format!("{first}; {second}"))
}

fn name(origins: &BTreeSet<Origin>) -> Option<String> {
    let named = origins
        .iter()
        .take(MAX_NAMED)
        .map(Origin::to_string)
        .reduce(|list, next| format!("{list}, {next}"))?;
    Some(if origins.len() > MAX_NAMED {
        format!("{named} and {} more", origins.len() - MAX_NAMED)
    } else {
        named
    })
}
