//! Finds what an agent has in its own files, whoever wrote it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::agents::config::server::Shape;
use crate::agents::config::{Place, Places, Profile, hook, prompt};
use crate::agents::hook_files::SKILL;
use crate::config::document::Document;
use crate::config::form::Form;
use crate::config::links::Links;
use crate::config::render::{Target, shared_file};
use crate::config::slot::{Blob, Content, Kind, Origin, Slot};
use crate::config::source::{self, OLD_SUBAGENTS, SKILL_FILE, Walk, memory};
use crate::config::{Scope, Source};
use crate::error::{Error, Result};
use crate::files;

pub struct Survey<'a> {
    scope: &'a Scope,
    agent: &'static Profile,
    known: BTreeMap<Origin, PathBuf>,
    links: Links<'a>,
    /// As targets: the slot and its content are the agent's, and the file is where it would go in the source.
    pub found: Vec<Target>,
    pub faults: Vec<Error>,
    /// What the source has no way to say.
    pub left: Vec<Error>,
}

impl<'a> Survey<'a> {
    pub fn of(scope: &'a Scope, source: &Source, agent: &'static Profile, kinds: &[Kind]) -> Self {
        let (known, links) = (source.files(), Links::new(scope));
        let mut survey =
            Self { scope, agent, known, links, found: Vec::new(), faults: Vec::new(), left: Vec::new() };
        for &kind in kinds {
            let surveyed = match kind {
                Kind::Mcp => survey.servers(),
                Kind::Lsp => survey.languages(),
                Kind::Memory => survey.memory(),
                Kind::Skill => survey.skills(agent.skills).and_then(|()| survey.skills(agent.more_skills)),
                Kind::Subagent => survey.prompts(kind, agent.subagents),
                Kind::Command => survey.prompts(kind, agent.commands),
                Kind::Hook => survey.hooks(),
                Kind::Plugin | Kind::Marketplace => Ok(()),
            };
            survey.faults.extend(surveyed.err().filter(|fault| !survey.faults.contains(fault)));
        }
        survey
    }

    fn servers(&mut self) -> Result<()> {
        let Some(Place { path, dialect }) = self.agent.servers.at(self.scope.level) else { return Ok(()) };
        if dialect.shape != Shape::Continue {
            return self.entries(Kind::Mcp, path, dialect.root, Form::Server(dialect));
        }
        for (name, file) in self.named_files(path, ".yaml")? {
            self.file(Origin { kind: Kind::Mcp, name }, &file, Form::Server(dialect));
        }
        Ok(())
    }

    fn languages(&mut self) -> Result<()> {
        let Some(Place { path, dialect }) = self.agent.languages.at(self.scope.level) else { return Ok(()) };
        self.entries(Kind::Lsp, path, dialect.root(), Form::Language(dialect))
    }

    fn entries(&mut self, kind: Kind, place: &str, root: &str, form: Form) -> Result<()> {
        let Some((path, document)) = self.document(place, root)? else { return Ok(()) };
        for (part, value) in document.parts(root) {
            let name = part.keys().map_or("", |[_, id]| id).to_owned();
            self.add(Origin { kind, name }, Slot { path: path.clone(), part }, Content::Value(value), form);
        }
        Ok(())
    }

    fn hooks(&mut self) -> Result<()> {
        let Some(Place { path, dialect }) = self.agent.hooks.at(self.scope.level) else { return Ok(()) };
        let Some((path, document)) = self.document(path, hook::ROOT)? else { return Ok(()) };
        for (part, element) in document.parts(hook::ROOT) {
            let event = part.keys().map_or("", |[_, event]| event);
            match dialect.source_event(event) {
                _ if hook::is_ridealongs(&element) => {}
                None => {
                    self.left.push(Error::new(format!("the source has no event like `{event}`")).at(&path))
                }
                Some(name) => {
                    let (origin, path) = (Origin { kind: Kind::Hook, name: name.into() }, path.clone());
                    self.add(origin, Slot { path, part }, Content::Value(element), Form::Hook(dialect));
                }
            }
        }
        Ok(())
    }

    fn memory(&mut self) -> Result<()> {
        if let Some(Place { path, dialect }) = self.agent.memory.at(self.scope.level) {
            let origin = Origin { kind: Kind::Memory, name: memory::NAME.into() };
            self.file(origin, &self.scope.locate(path), Form::Memory(dialect));
        }
        Ok(())
    }

    fn prompts(&mut self, kind: Kind, places: Places<&'static prompt::Dialect>) -> Result<()> {
        let Some(Place { path, dialect }) = places.at(self.scope.level) else { return Ok(()) };
        for (name, file) in self.named_files(path, dialect.suffix)? {
            let origin = Origin { kind, name };
            // Among an agent's skills, only the source knows which are commands.
            if !dialect.is_skill() || self.known.contains_key(&origin) {
                self.file(origin, &file, Form::Prompt(dialect));
            }
        }
        Ok(())
    }

    fn skills(&mut self, places: Places<()>) -> Result<()> {
        let Some(place) = places.at(self.scope.level) else { return Ok(()) };
        let holds_commands =
            self.agent.commands.at(self.scope.level).is_some_and(|commands| commands.path == place.path);
        for (name, page) in self.named_files(place.path, &format!("/{SKILL_FILE}"))? {
            let origin = Origin { kind: Kind::Skill, name: name.clone() };
            let is_command = holds_commands && self.known.contains_key(&Origin { kind: Kind::Command, name });
            let is_ours = origin.name == SKILL.0
                && files::read_text(&page)?.is_some_and(|text| text.lines().eq(SKILL.1.lines()));
            if !is_command && !is_ours && !self.found.iter().any(|found| found.origin == origin) {
                let surveyed = self.skill(&origin, page.parent().unwrap_or(&page));
                self.faults.extend(surveyed.err());
            }
        }
        Ok(())
    }

    fn skill(&mut self, origin: &Origin, folder: &Path) -> Result<()> {
        let Some(folder) = self.links.destination(folder)?.map(|resolved| resolved.path) else {
            return Ok(());
        };
        for (below, blob) in Walk::new(&folder).files(&folder)? {
            let is_page = source::is_skill_file(&below);
            let form = if is_page { Form::Prompt(&prompt::VERBATIM) } else { Form::Asset };
            self.add(origin.clone(), Slot::whole(folder.join(&below)), Content::File(blob), form);
            if let Some(added) = self.found.last_mut().filter(|_| !is_page) {
                added.file.set_file_name(below);
            }
        }
        Ok(())
    }

    /// The files `<name><suffix>` in an agent's folder.
    fn named_files(&mut self, place: &str, suffix: &str) -> Result<BTreeMap<String, PathBuf>> {
        let (folder, mut named) = (self.scope.locate(place), BTreeMap::new());
        self.links.destination(&folder)?;
        for entry in files::list(&folder)? {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            match (suffix.strip_prefix('/'), name.strip_suffix(suffix)) {
                _ if name.starts_with('.') => {}
                (Some(inner), _) => named.extend(path.join(inner).exists().then(|| (name, path.join(inner)))),
                (None, Some(stem)) => drop(named.insert(stem.to_owned(), path)),
                (None, None) if path.is_dir() => {
                    self.left.push(Error::new("the source has no subfolders here").at(path))
                }
                (None, None) => {
                    self.left.push(Error::new(format!("its name does not end in `{suffix}`")).at(path))
                }
            }
        }
        Ok(named)
    }

    fn document(&mut self, place: &str, root: &str) -> Result<Option<(PathBuf, Document)>> {
        let Some(file) = self.links.destination(&shared_file(self.scope, place, root))? else {
            return Ok(None);
        };
        Ok(Some((file.path.clone(), Document::read(&file.path)?)))
    }

    fn file(&mut self, origin: Origin, path: &Path, form: Form) {
        let read = self.links.destination(path).and_then(|resolved| match resolved {
            Some(resolved) => Ok(Blob::read(&resolved.path)?.map(|blob| (resolved.path, blob))),
            None => Ok(None),
        });
        match read {
            Ok(Some((path, blob))) if !blob.bytes.is_empty() => {
                self.add(origin, Slot::whole(path), Content::File(blob), form)
            }
            other => self.faults.extend(other.err()),
        }
    }

    fn add(&mut self, origin: Origin, slot: Slot, content: Content, form: Form) {
        let file = self.known.get(&origin).cloned().unwrap_or_else(|| self.new_file(&origin));
        self.found.push(Target::new(origin, file, self.agent.name, slot, content, form));
    }

    fn new_file(&self, Origin { kind, name }: &Origin) -> PathBuf {
        let (tree, old) = (&self.scope.tree, self.scope.tree.join(OLD_SUBAGENTS));
        let folder = tree.join(kind.folder());
        match kind {
            Kind::Mcp | Kind::Lsp | Kind::Hook | Kind::Plugin | Kind::Marketplace => {
                folder.join(format!("{name}.toml"))
            }
            Kind::Skill => folder.join(name).join(SKILL_FILE),
            Kind::Subagent if old.is_dir() && !folder.is_dir() => old.join(format!("{name}.md")),
            Kind::Memory | Kind::Subagent | Kind::Command => folder.join(format!("{name}.md")),
        }
    }
}
