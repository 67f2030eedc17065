//! What the source means for each agent. Nothing is read here but the choice between two files of an agent's.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::document::Document;
use super::form::Form;
use super::launch::{Definition, Grant};
use super::plugins::Plugin;
use super::plugins::switches::{self, StillOn};
use super::slot::{Blob, Content, Origin, Part, Slot};
use super::source::{Entry, SKILL_FILE};
pub use super::target::{Loss, Skip, Target};
use super::{Scope, Source};
use crate::agents::config::server::{Server, Shape, Transport};
use crate::agents::config::variables::SECRET;
use crate::agents::config::{self as agents, Level, Place, Places, Profile, hook, prompt};
use crate::error::{Context, Result};
use crate::files::front_matter::{self, Page};
use crate::vault::Store;

#[derive(Default)]
pub struct Rendering {
    pub targets: Vec<Target>,
    pub skips: Vec<Skip>,
    pub still_on: Vec<StillOn>,
    /// Files whose presence or content steered the result.
    pub consulted: Vec<PathBuf>,
}

pub fn render(scope: &Scope, source: &Source, agents: &[&'static Profile]) -> Result<Rendering> {
    let mut out = Rendering::default();
    for agent in agents {
        let plugins = source.plugins.iter().filter(|plugin| plugin.pin.reaches(agent.name));
        for plugin in [None].into_iter().chain(plugins.map(Some)) {
            let (stores, source) = (&source.stores, plugin.map_or(source, |plugin| &plugin.parts));
            Renderer { scope, source, plugin, stores, agent, out: &mut out }.all(agents)?;
        }
    }
    switches::add(scope, source, agents, &mut out)?;
    Ok(out)
}

impl Rendering {
    pub(super) fn shared_file(&mut self, scope: &Scope, place: &str, root: &str) -> PathBuf {
        let usual = scope.locate(place);
        self.consulted
            .extend(agents::alternative(&usual).into_iter().flat_map(|other| [other, usual.clone()]));
        shared_file(scope, place, root)
    }
}

/// The file that takes entries under `root`: the usual one, unless the agent's other file is in use for them.
pub(super) fn shared_file(scope: &Scope, place: &str, root: &str) -> PathBuf {
    let usual = scope.locate(place);
    let in_use = |other: &PathBuf| match root {
        hook::ROOT => Document::read(other).is_ok_and(|document| {
            document.value()[root].as_object().is_some_and(|events| events.values().any(|it| it.is_array()))
        }),
        _ => other.exists() && !usual.exists(),
    };
    agents::alternative(&usual).filter(in_use).unwrap_or(usual)
}

struct Renderer<'a> {
    scope: &'a Scope,
    /// The tree's own components, or those of `plugin`.
    source: &'a Source,
    plugin: Option<&'a Plugin>,
    stores: &'a [Store],
    agent: &'static Profile,
    out: &'a mut Rendering,
}

impl Renderer<'_> {
    fn all(&mut self, enabled: &[&'static Profile]) -> Result<()> {
        self.servers()?;
        self.languages();
        self.memory();
        self.skills();
        self.prompts(&self.source.subagents, self.agent.subagents)?;
        self.prompts(&self.source.commands, self.agent.commands)?;
        self.hooks(enabled);
        for (origin, reason) in self.plugin.into_iter().flat_map(|plugin| &plugin.lost) {
            self.skip(origin, Loss::Dropped, reason.clone());
        }
        Ok(())
    }

    fn servers(&mut self) -> Result<()> {
        let wanted: Vec<_> =
            self.source.servers.iter().filter(|it| it.item.is_for(self.agent.name)).collect();
        let Some(Place { path, dialect }) = self.place(self.agent.servers, wanted.iter().copied()) else {
            return Ok(());
        };
        let path = self.out.shared_file(self.scope, path, dialect.root);
        for entry in wanted {
            let (id, form) = (&entry.origin.name, Form::Server(dialect));
            let encoded = self.encode(entry, dialect.passes_variables(), |it| dialect.encode(id, it));
            let Some((value, grant)) = encoded else { continue };
            let needs_secrets = SECRET.occurs_in(&value.to_string());
            let (slot, content) = match dialect.shape {
                Shape::Continue => (
                    Slot::whole(path.join(format!("{id}.yaml"))),
                    Content::File(Blob::new(front_matter::to_yaml(&value)?)),
                ),
                _ => (keyed(&path, dialect.root, id), Content::Value(value)),
            };
            let added = self.add(entry, slot, content, form, true);
            (added.grant, added.needs_secrets) = (grant, needs_secrets);
        }
        Ok(())
    }

    /// A server's native entry. It is a call to the launcher where the agent could not start the server itself.
    fn encode(
        &mut self,
        entry: &Entry<Server>,
        passes_variables: bool,
        encode: impl Fn(&Server) -> Result<Value, String>,
    ) -> Option<(Value, Option<Box<Grant>>)> {
        let (server, definition) = (&entry.item, Definition::of_server(&entry.item));
        let direct = encode(server);
        let encoded = match server.transport() {
            Transport::Stdio if direct.is_err() || definition.keys().next().is_some() => {
                let grant = self.grant(entry, definition);
                encode(&grant.server(self.scope, server, passes_variables)).map(|call| (call, Some(grant)))
            }
            _ => direct.map(|value| (value, None)),
        };
        encoded.map_err(|reason| self.skip(&entry.origin, Loss::Dropped, reason)).ok()
    }

    fn grant<T>(&self, entry: &Entry<T>, definition: Definition) -> Box<Grant> {
        Box::new(Grant::new(
            &entry.origin,
            definition,
            self.plugin.is_none().then_some(&entry.file),
            self.stores,
        ))
    }

    fn languages(&mut self) {
        let wanted: Vec<_> =
            self.source.languages.iter().filter(|it| it.item.is_for(self.agent.name)).collect();
        let Some(Place { path, dialect }) = self.place(self.agent.languages, wanted.iter().copied()) else {
            return;
        };
        let path = self.out.shared_file(self.scope, path, dialect.root());
        for entry in wanted {
            let id = &entry.origin.name;
            let Some((value, grant)) = self.encode(entry, true, |it| dialect.encode(id, it)) else {
                continue;
            };
            let (slot, needs_secrets) =
                (keyed(&path, dialect.root(), id), SECRET.occurs_in(&value.to_string()));
            let added = self.add(entry, slot, Content::Value(value), Form::Language(dialect), true);
            (added.grant, added.needs_secrets) = (grant, needs_secrets);
        }
    }

    fn memory(&mut self) {
        let Some(entry) = &self.source.memory else { return };
        let Some(Place { path, dialect: header }) = self.place(self.agent.memory, [entry]) else { return };
        let file = Blob::new(format!("{header}{}", entry.item));
        let acts = prompt::inlines_outside_files(&entry.item);
        self.add(
            entry,
            Slot::whole(self.scope.locate(path)),
            Content::File(file),
            Form::Memory(header),
            acts,
        );
    }

    fn skills(&mut self) {
        let Some(place) = self.place(self.agent.skills, &self.source.skills) else { return };
        let skills = self.scope.locate(place.path);
        for entry in &self.source.skills {
            let (folder, skill) = (skills.join(&entry.origin.name), &entry.item);
            let (slot, form) = (Slot::whole(folder.join(SKILL_FILE)), Form::Prompt(&prompt::VERBATIM));
            self.add(entry, slot, Content::File(skill.rendered.clone()), form, skill.acts);
            for (below, blob) in &skill.assets {
                let is_prose =
                    below.extension().is_some_and(|it| it == "md" || it == "txt") && !blob.is_executable();
                // Some agents load a nested page as a skill or a subagent of its own.
                let is_page =
                    below.ends_with(SKILL_FILE) || blob.text().is_ok_and(|text| text.starts_with("---"));
                let acts = !is_prose || is_page;
                let (slot, content) = (Slot::whole(folder.join(below)), Content::File(blob.clone()));
                self.add(entry, slot, content, Form::Asset, acts).file = entry.file.with_file_name(below);
            }
        }
    }

    fn prompts(&mut self, entries: &[Entry<Page>], places: Places<&'static prompt::Dialect>) -> Result<()> {
        let Some(Place { path, dialect }) = self.place(places, entries) else { return Ok(()) };
        let folder = self.scope.locate(path);
        for entry in entries {
            let name = &entry.origin.name;
            if dialect.is_skill() && self.source.skills.iter().any(|skill| skill.origin.name == *name) {
                self.skip(
                    &entry.origin,
                    Loss::Dropped,
                    "the agent takes commands as skills, and a skill has this name".into(),
                );
                continue;
            }
            let (text, dropped) = dialect.encode(name, &entry.item).at(&entry.file)?;
            if !dropped.is_empty() {
                self.skip(
                    &entry.origin,
                    Loss::Reduced,
                    format!("the agent has no `{}`", dropped.join("`, `")),
                );
            }
            let slot = Slot::whole(folder.join(format!("{name}{}", dialect.suffix)));
            self.add(
                entry,
                slot,
                Content::File(Blob::new(text)),
                Form::Prompt(dialect),
                prompt::acts(&entry.item),
            );
        }
        Ok(())
    }

    fn hooks(&mut self, enabled: &[&'static Profile]) {
        // An agent that runs another's hooks would run them twice if it had its own as well.
        let lender = enabled.iter().find(|other| Some(other.name) == self.agent.runs_hooks_of);
        let owner = lender.filter(|_| self.scope.level == Level::Project).unwrap_or(&self.agent);
        let Some(Place { path, dialect }) = self.place(owner.hooks, &self.source.hooks) else { return };
        let path = self.out.shared_file(self.scope, path, hook::ROOT);
        for entry in &self.source.hooks {
            let Some(event) = dialect.native_event(&entry.origin.name) else {
                self.skip(&entry.origin, Loss::Dropped, "the agent has no such event".into());
                continue;
            };
            for hook in &entry.item {
                let grant =
                    SECRET.occurs_in(&hook.command).then(|| self.grant(entry, Definition::of_hook(hook)));
                let call = grant.as_ref().map(|grant| grant.hook(self.scope, hook));
                let (element, caveat) = dialect.encode(&entry.origin.name, call.as_ref().unwrap_or(hook));
                caveat.into_iter().for_each(|reason| self.skip(&entry.origin, Loss::Reduced, reason));
                let slot = Slot { path: path.clone(), part: Part::handler(event, &element) };
                self.add(entry, slot, Content::Value(element), Form::Hook(dialect), true).grant = grant;
            }
        }
    }

    /// The agent's place for these entries, if there are any. Without one they are reported as dropped.
    fn place<'e, D: Copy, T: 'e>(
        &mut self,
        places: Places<D>,
        entries: impl IntoIterator<Item = &'e Entry<T>>,
    ) -> Option<Place<D>> {
        let mut entries = entries.into_iter().peekable();
        entries.peek()?;
        let place = places.at(self.scope.level);
        if place.is_none() {
            let reason = format!("the agent has no known place for it at {} scope", self.scope.name());
            entries.for_each(|entry| self.skip(&entry.origin, Loss::Dropped, reason.clone()));
        }
        place
    }

    fn add<T>(
        &mut self,
        entry: &Entry<T>,
        slot: Slot,
        content: Content,
        form: Form,
        acts: bool,
    ) -> &mut Target {
        let target =
            Target::new(entry.origin.clone(), entry.file.clone(), self.agent.name, slot, content, form);
        let index = self.out.targets.len();
        self.out.targets.push(Target { acts, plugin: self.plugin.map(|it| it.name.clone()), ..target });
        &mut self.out.targets[index]
    }

    fn skip(&mut self, origin: &Origin, kind: Loss, reason: String) {
        let plugin = self.plugin.map(|plugin| plugin.name.clone());
        let skip = Skip { agent: self.agent.name.into(), origin: origin.clone(), kind, reason, plugin };
        if self.out.skips.last() != Some(&skip) {
            self.out.skips.push(skip);
        }
    }
}

fn keyed(path: &Path, root: &str, id: &str) -> Slot {
    Slot { path: path.to_owned(), part: Part::Entry { root: root.to_owned(), id: id.to_owned() } }
}
