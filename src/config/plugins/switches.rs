//! Turns a user's plugin off in a project. Agents read their user files everywhere, so leaving it out is not enough.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Plugin, Unwanted};
use crate::agents::config::Profile;
use crate::agents::config::plugin::{Subject, Switch};
use crate::config::form::Form;
use crate::config::render::{Rendering, Target, render};
use crate::config::slot::{Content, Kind, Origin, Part, Slot};
use crate::config::{Scope, Source};
use crate::error::Result;

/// What an agent still loads of a plugin that the project disables.
#[derive(Clone, Serialize, Deserialize)]
pub struct StillOn {
    pub plugin: String,
    pub agent: String,
    pub components: BTreeSet<Origin>,
    /// The project declares the agent, so only a switch is lacking.
    pub is_declared: bool,
}

pub(in crate::config) fn add(
    scope: &Scope,
    source: &Source,
    agents: &[&'static Profile],
    out: &mut Rendering,
) -> Result<()> {
    for unwanted in &source.unwanted {
        let mut switches = Switches { scope, unwanted, out };
        for (agent, id) in agents.iter().flat_map(|agent| Some((agent, unwanted.id.as_deref()?))) {
            switches.turn_off(agent, Subject::Plugin(id));
        }
        if let Some((plugin, users_agents)) = &unwanted.users {
            switches.components(source, plugin, agents, users_agents)?;
        }
    }
    Ok(())
}

struct Switches<'a> {
    scope: &'a Scope,
    unwanted: &'a Unwanted,
    out: &'a mut Rendering,
}

impl Switches<'_> {
    fn components(
        &mut self,
        project: &Source,
        plugin: &Plugin,
        declared: &[&'static Profile],
        users: &[&'static Profile],
    ) -> Result<()> {
        let reached: Vec<_> = users.iter().copied().filter(|agent| plugin.pin.reaches(agent.name)).collect();
        let given = render(&self.scope.as_user(), &plugin.parts, &reached)?.targets;
        // The project's component of the same name takes the user's place, and must stay on.
        let own: BTreeSet<_> = project.parts().flat_map(|parts| parts.files().into_keys()).collect();
        let is_declared = |agent: &Profile| declared.iter().any(|it| it.name == agent.name);
        for agent in declared.iter().chain(reached.iter().filter(|agent| !is_declared(agent))) {
            let mut components = BTreeSet::new();
            for Target { origin, agents, .. } in &given {
                let is_its = agents[0] == agent.name;
                // Agents read each other's skills.
                if !(is_its || origin.kind == Kind::Skill)
                    || origin.kind != Kind::Hook && own.contains(origin)
                {
                    continue;
                }
                let subject = subject(plugin, origin).filter(|_| is_declared(agent));
                if !subject.is_some_and(|subject| self.turn_off(agent, subject)) && is_its {
                    components.insert(origin.clone());
                }
            }
            if !components.is_empty() {
                let (plugin, is_declared) = (plugin.name.clone(), is_declared(agent));
                self.out.still_on.push(StillOn { plugin, agent: agent.name.into(), components, is_declared });
            }
        }
        Ok(())
    }

    /// Says whether the agent has a switch for it.
    fn turn_off(&mut self, agent: &Profile, subject: Subject) -> bool {
        let Some(dialect) = agent.plugins else { return false };
        let owned = |keys: Vec<&str>| keys.into_iter().map(str::to_owned).collect();
        let (part, value) = match (dialect.switch)(subject) {
            // A server's own slot, so that the two can take each other's place.
            Some(Switch::Set(keys, value)) if keys.len() == 2 => {
                (Part::Entry { root: keys[0].into(), id: keys[1].into() }, value)
            }
            Some(Switch::Set(keys, value)) => (Part::Setting { keys: owned(keys) }, value),
            Some(Switch::List(keys, value)) => {
                (Part::Element { keys: owned(keys), json: value.to_string() }, value)
            }
            None => return false,
        };
        let slot = Slot { path: self.out.shared_file(self.scope, dialect.switches_in, ""), part };
        let Unwanted { name, file, .. } = self.unwanted;
        let origin = Origin { kind: Kind::Plugin, name: name.clone() };
        let target = Target::new(origin, file.clone(), agent.name, slot, Content::Value(value), Form::Asset);
        self.out.targets.push(Target { acts: true, plugin: Some(name.clone()), ..target });
        true
    }
}

fn subject<'a>(plugin: &'a Plugin, origin: &'a Origin) -> Option<Subject<'a>> {
    let name = &origin.name;
    match origin.kind {
        Kind::Mcp => plugin
            .parts
            .servers
            .iter()
            .find(|it| it.origin == *origin)
            .map(|it| Subject::Server(name, &it.item)),
        Kind::Lsp => Some(Subject::Language(name)),
        Kind::Skill => Some(Subject::Skill(name)),
        Kind::Subagent => Some(Subject::Subagent(name)),
        Kind::Command => Some(Subject::Command(name)),
        _ => None,
    }
}
