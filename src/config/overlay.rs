//! What agents see in a project: its items over the user's. Only the project's are rendered there.

use std::path::PathBuf;

use serde::Serialize;

use super::{Checked, Kind, Origin, Scope, Source};
use crate::agents::config::Level;
use crate::machine::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// Only the user has it.
    Inherited,
    /// Only the project has it.
    Added,
    /// The project's stands in for the user's.
    Replaces,
    /// The project's memory comes after the user's.
    Follows,
}

#[derive(Serialize)]
pub struct Layer {
    #[serde(flatten)]
    pub origin: Origin,
    pub effect: Effect,
    pub user: Option<PathBuf>,
    pub project: Option<PathBuf>,
}

/// Nothing at user scope, where there is one layer.
pub fn effective(machine: &Machine, scope: &Scope, project: &Source) -> Checked<Vec<Layer>> {
    if scope.level == Level::User {
        return Ok(Vec::new());
    }
    let (mut user, mut layers) = (Source::load(machine, &Scope::user(machine))?.files(), Vec::new());
    for (origin, file) in project.files() {
        let user = user.remove(&origin);
        let effect = match (&user, origin.kind) {
            (None, _) => Effect::Added,
            (Some(_), Kind::Memory) => Effect::Follows,
            (Some(_), _) => Effect::Replaces,
        };
        layers.push(Layer { origin, effect, user, project: Some(file) });
    }
    let inherited =
        |(origin, file)| Layer { origin, effect: Effect::Inherited, user: Some(file), project: None };
    layers.extend(user.into_iter().map(inherited));
    layers.sort_by(|a, b| a.origin.cmp(&b.origin));
    Ok(layers)
}
