//! Pins the plugins that an agent has installed by itself, so that the other agents get them too.

use super::manage::Manager;
use super::marketplace::Marketplace;
use super::{pin, pins};
use crate::agents::config::{Level, plugin};
use crate::config::capture::import::{Imported, Outcome, Selector};
use crate::config::document::Document;
use crate::config::source::edit::Edit;
use crate::config::{Kind, Scope};
use crate::error::{Error, Result};
use crate::machine::Machine;

pub fn import(
    machine: &Machine,
    scope: &Scope,
    selector: &Selector,
    dry_run: bool,
    outcome: &mut Outcome,
) -> Result<()> {
    let Selector { agent, kind, name } = selector;
    if scope.level == Level::Project {
        let error = Error::new("plugins are imported at user scope only")
            .hint(format!("give the project its own with {}", scope.command("plugin add NAME")));
        if name.is_some() {
            return Err(error);
        }
        outcome.left.extend((*kind == Some(Kind::Plugin)).then_some(error));
        return Ok(());
    }
    let places = agent.plugins.iter().flat_map(|dialect| dialect.installed_in);
    let files = places.map(|place| Ok(Document::read(&scope.locate(place))?.value().clone()));
    let files = files.collect::<Result<Vec<_>>>()?;
    let mut ids = plugin::installed(&files);
    ids.retain(|id| name.as_ref().is_none_or(|name| name == id || name == pin::split(id).0));
    if let (Some(name), []) = (name, &ids[..]) {
        return Err(Error::new(format!("{} has no plugin named {name}", agent.name)).hint(format!(
            "{} shows what it has",
            scope.command(&format!("import {}:plugin --dry-run", agent.name))
        )));
    }
    if ids.is_empty() {
        return Ok(());
    }
    let mut manager = Manager::new(machine, scope, dry_run)?;
    for id in ids {
        let (plugin, market) = pin::split(id);
        let mut take = || {
            if let Some(known) =
                pins(scope)?.into_iter().find(|it| it.origin.name.eq_ignore_ascii_case(plugin))
            {
                if !known.item.reaches(agent.name) {
                    return Ok(None);
                }
                // The agent would load it twice.
                let edit = Edit::of(known.file.clone(), |it| {
                    it.push(&["plugin", "native_agents"], &agent.name.into())
                })?;
                (!dry_run).then(|| edit.save()).transpose()?;
                return Ok(Some(Imported { origin: known.origin, file: known.file, updated: true }));
            }
            if let Some(market) = market.filter(|market| !manager.knows(market))
                && let Some((place, reference)) = plugin::marketplace(&files, market)
            {
                let new = Marketplace {
                    reference: reference.into(),
                    ..Marketplace::named_by(machine, scope, &place)
                };
                manager.learn(market, new)?;
            }
            let added = manager.add(id, &[agent.name])?;
            Ok::<_, Error>(Some(Imported { origin: added.origin, file: added.file, updated: false }))
        };
        match take() {
            Ok(Some(imported)) => outcome.imported.push(imported),
            Ok(None) => outcome.unchanged += 1,
            Err(error) => {
                let error =
                    Error { cause: format!("plugin {id} was not imported: {}", error.cause), ..error };
                if kind.is_some() { &mut outcome.faults } else { &mut outcome.left }.push(error);
            }
        }
    }
    Ok(())
}
