//! From an agent's files back to the source. Only what the person changed is carried over, so references,
//! comments and the fields that this agent never had all stay.

pub mod import;
mod merge;
mod native;
pub mod reconcile;
pub mod tokens;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::document::Document;
use super::form::{Form, Meaning};
use super::ledger::Record;
use super::render::Target;
use super::slot::{Blob, Content, Kind, Origin, Slot};
use super::source::{self, Entry, Walk, memory};
use super::transaction::Change;
use super::{Scope, Source, launch};
use crate::agents::config::hook::Hook;
use crate::agents::config::language;
use crate::agents::config::server::Server;
use crate::error::{Context, Error, Result};
use crate::files;
use crate::files::front_matter::Page;
use crate::machine::Machine;
use tokens::Tokens;

/// New content for source files, not yet written.
struct Capture<'a> {
    scope: &'a Scope,
    source: &'a Source,
    tokens: Tokens<'a>,
    /// `None` removes the file.
    files: BTreeMap<PathBuf, Option<Blob>>,
    /// One for each file in which two versions of a passage now stand.
    doubled: Vec<Error>,
}

impl<'a> Capture<'a> {
    fn new(machine: &'a Machine, scope: &'a Scope, source: &'a Source) -> Result<Self> {
        Ok(Self {
            scope,
            source,
            tokens: Tokens::new(machine, scope, source)?,
            files: BTreeMap::new(),
            doubled: Vec::new(),
        })
    }

    /// Takes what `native` holds into its source file, and gives up nothing that the source has gained since
    /// `record`. `rendered` is what the source now gives for that slot.
    fn take(&mut self, native: &Target, rendered: Option<&Content>, record: Option<&Record>) -> Result<()> {
        let Target { origin, file, agents, .. } = native;
        if origin.kind == Kind::Memory {
            let then = record.and_then(|record| record.text.clone()).unwrap_or_default();
            return self.memory(native, rendered, Some(&Content::File(Blob::new(then))));
        }
        self.replace(native, rendered)?;
        let is_added = !file.exists() || origin.kind == Kind::Hook && rendered.is_none();
        let has_seen_source = |record: &Record| match record.target {
            Some(then) => rendered.map(Content::digest) == Some(then),
            None => record.source == digest_of(file),
        };
        if is_added || !self.files.contains_key(file) || record.is_some_and(has_seen_source) {
            return Ok(());
        }
        let import =
            self.scope.command(&format!("import {}:{}:{}", agents[0], origin.kind.name(), origin.name));
        let hint =
            format!("bring the two together in {}, or replace that with {import}", self.scope.show(file));
        Err(Error::new("the source has a version of its own, which would be lost").hint(hint))
    }

    /// Makes the source say what `native` says.
    fn replace(&mut self, native: &Target, rendered: Option<&Content>) -> Result<()> {
        let Target { origin, form, file, content, .. } = native;
        source::check_name(&origin.name)?;
        let base = rendered.and_then(|content| form.read(origin, content).ok());
        match (form.read(origin, content)?, base) {
            (Meaning::Server(theirs), Some(Meaning::Server(base))) => self.server(native, Some(base), theirs),
            (Meaning::Server(theirs), _) => self.server(native, None, theirs),
            (Meaning::Hook(theirs), Some(Meaning::Hook(base))) => self.hook(native, Some(base), theirs),
            (Meaning::Hook(theirs), _) => self.hook(native, None, theirs),
            (Meaning::Page(theirs), Some(Meaning::Page(base))) => self.page(native, Some(base), theirs),
            (Meaning::Page(theirs), _) => self.page(native, None, theirs),
            (Meaning::Memory(_), _) => self.memory(native, rendered, None),
            (Meaning::Asset(_), _) => {
                let Content::File(blob) = content else { return Ok(()) };
                self.tokens.refuse(&String::from_utf8_lossy(&blob.bytes))?;
                self.stage(file, Some(blob.clone()))
            }
        }
    }

    fn server(&mut self, native: &Target, base: Option<Server>, theirs: Server) -> Result<()> {
        let is_language = native.origin.kind == Kind::Lsp;
        let ours =
            find(if is_language { &self.source.languages } else { &self.source.servers }, &native.origin);
        let old = ours.cloned().unwrap_or_default();
        let is_call = |server: &Server| launch::is_call([&server.command].into_iter().chain(&server.args));
        let starts = |server: &Server| launch::Definition::of_server(server);
        if (is_call(&theirs) || base.as_ref().is_some_and(is_call))
            && base.as_ref().map(starts) != Some(starts(&theirs))
        {
            return Err(launched(native));
        }
        // No agent's file says whom a server is for.
        let base = base.unwrap_or_else(|| Server { agents: Vec::new(), enabled: None, ..old.clone() });
        let mut new: Server =
            serde_json::from_value(merge::three_way(&old.table(), &base.table(), &theirs.table()))?;
        if is_language {
            language::settle_extensions(&old, &mut new);
        }
        self.tokens.replace_in_server(&native.origin, &old, &mut new)?;
        source::check_server(&new)?;
        let mut document = Document::read(&native.file)?;
        document.change(&["server"], &old.table(), &new.table())?;
        self.stage(&native.file, Some(Blob::new(document.text())))
    }

    fn hook(&mut self, native: &Target, base: Option<Hook>, mut theirs: Hook) -> Result<()> {
        if launch::is_call(theirs.command.split(' ')) {
            return Err(launched(native));
        }
        // The hooks of one event share a file, so each builds on the last.
        let staged = self.files.get(&native.file).cloned();
        let mut document =
            Document::of(&native.file, staged.map_or_else(|| Blob::read(&native.file), Ok)?.as_ref())?;
        let (Form::Hook(dialect), event) = (native.form, &native.origin.name) else { return Ok(()) };
        let hooks: Vec<Hook> = serde_json::from_value(document.value()["hook"].clone()).unwrap_or_default();
        if base.is_none() {
            theirs.command = self.tokens.replace(&native.origin, "", &theirs.command);
        }
        let rendered = |hook: &Hook| {
            dialect.decode(&dialect.encode(event, hook).0).ok().map(|it| (it.matcher, it.command))
        };
        let wanted = base
            .as_ref()
            .map_or_else(|| rendered(&theirs), |base| Some((base.matcher.clone(), base.command.clone())));
        match hooks.iter().position(|hook| rendered(hook) == wanted) {
            Some(index) => {
                let new = Hook { timeout: theirs.timeout, ..hooks[index].clone() };
                document.change(&["hook", &index.to_string()], &hooks[index].table(), &new.table())?;
            }
            None => {
                source::check_hook(event, &theirs)?;
                document.push(&["hook"], &theirs.table())?;
            }
        }
        self.files.remove(&native.file);
        self.stage(&native.file, Some(Blob::new(document.text())))
    }

    fn page(&mut self, native: &Target, base: Option<Page>, theirs: Page) -> Result<()> {
        if let Form::Prompt(dialect) = native.form
            && let Some(field) = dialect.foreign_fields(&theirs).first()
        {
            let error = Error::new(format!("the source could not give its `{field}` back to this agent"));
            return Err(error.hint("keep this file by hand, or remove the field"));
        }
        let ours = match native.origin.kind {
            Kind::Skill => find(&self.source.skills, &native.origin).map(|skill| &skill.page),
            Kind::Subagent => find(&self.source.subagents, &native.origin),
            _ => find(&self.source.commands, &native.origin),
        };
        let new = match (ours, base) {
            (Some(ours), Some(base)) => {
                let fields = [ours, &base, &theirs].map(|page| Value::from(page.fields.clone()));
                let merged = serde_json::from_value(merge::three_way(&fields[0], &fields[1], &fields[2]))?;
                ours.with(merged, if theirs.body == base.body { &ours.body } else { &theirs.body }.clone())?
            }
            _ => {
                // Other agents need the name that this one would have filled in by itself.
                let mut fields = theirs.fields.clone();
                if native.origin.kind == Kind::Subagent
                    && !matches!(native.form, Form::Prompt(it) if it.is_verbatim())
                {
                    fields.entry("name").or_insert_with(|| native.origin.name.clone().into());
                }
                theirs.with(fields, theirs.body.clone())?
            }
        };
        self.stage_text(&native.file, new.text()?)
    }

    /// Merges with the source if there is a `base`, which is what the agent's file held before.
    fn memory(&mut self, native: &Target, rendered: Option<&Content>, base: Option<&Content>) -> Result<()> {
        let pages = |content: &Content| match native.form.read(&native.origin, content)? {
            Meaning::Memory(memory) => memory.collapse(),
            _ => Ok(BTreeMap::new()),
        };
        let [rendered, base] =
            [rendered, base].map(|content| content.map(|it| pages(it).unwrap_or_default()));
        let (rendered, fragments) =
            (rendered.unwrap_or_default(), native.file.with_file_name(memory::FRAGMENTS));
        for (name, mut text) in
            pages(&native.content)?.into_iter().filter(|(name, text)| rendered.get(name) != Some(text))
        {
            let file =
                if name.is_empty() { native.file.clone() } else { memory::fragment(&fragments, &name)? };
            Walk::new(&self.scope.tree).confine(&file)?;
            let ours =
                rendered.get(&name).cloned().map_or_else(|| files::read_text(&file), |it| Ok(Some(it)))?;
            if let (Some(ours), Some(base)) = (ours, &base) {
                let (merged, is_doubled) =
                    merge::lines(&files::with_lf(&ours), base.get(&name).map_or("", |it| it), &text);
                if merged == ours {
                    continue;
                }
                let cause =
                    format!("it keeps both its own text and that of {}", self.scope.show(&native.slot.path));
                self.doubled.extend(
                    is_doubled.then(|| Error::new(cause).at(&file).hint("remove what you do not want")),
                );
                text = merged;
            }
            self.stage_text(&file, text)?;
        }
        Ok(())
    }

    /// Keeps the line ends and the byte order mark of the file that is there.
    fn stage_text(&mut self, file: &Path, mut text: String) -> Result<()> {
        self.tokens.refuse(&text)?;
        if let Some(old) = Blob::read(file)? {
            let old = old.verbatim().at(file)?;
            text = if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
            text.insert_str(0, if old.starts_with('\u{feff}') { "\u{feff}" } else { "" });
        }
        self.stage(file, Some(Blob::new(text)))
    }

    fn stage(&mut self, file: &Path, blob: Option<Blob>) -> Result<()> {
        let walk = Walk::new(&self.scope.tree);
        file.ancestors()
            .take_while(|path| *path != self.scope.tree)
            .try_for_each(|path| walk.confine(path))?;
        let same = |other: &Option<Blob>| other.clone().map(Content::File) == blob.clone().map(Content::File);
        match self.files.get(file) {
            Some(earlier) if !same(earlier) => {
                let cause = format!("another agent's file gives a different {}", self.scope.show(file));
                return Err(Error::new(cause).hint("choose one of them with `reconcile`"));
            }
            _ if same(&Blob::read(file)?) => {}
            _ => drop(self.files.insert(file.to_owned(), blob)),
        }
        Ok(())
    }

    /// Runs `work`, and forgets all that it staged if it fails.
    fn all_or_nothing(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (files, replaced, doubled) = (self.files.clone(), self.tokens.replaced.len(), self.doubled.len());
        work(self).inspect_err(|_| {
            self.files = files;
            self.tokens.replaced.truncate(replaced);
            self.doubled.truncate(doubled);
        })
    }

    fn changes(&self, agents: &[String]) -> Vec<Change> {
        let change = |(file, blob): (&PathBuf, &Option<Blob>)| Change {
            // A link within the tree is written through, and removed itself.
            slot: Slot::whole(
                blob.as_ref().and_then(|_| file.canonicalize().ok()).unwrap_or_else(|| file.clone()),
            ),
            agents: agents.to_vec(),
            content: blob.clone().map(Content::File),
            record: None,
        };
        self.files.iter().map(change).collect()
    }
}

fn digest_of(file: &Path) -> Option<u64> {
    Some(Content::File(Blob::read(file).ok()??).lenient_digest())
}

/// A plugin's files are pinned, and no part of the source.
fn refuse_plugins(scope: &Scope, target: &Target) -> Result<()> {
    let Some(plugin) = &target.plugin else { return Ok(()) };
    let hint = format!("overwrite the edit with {}, or change the plugin", scope.command("apply --force"));
    Err(Error::new(format!("it belongs to the plugin {plugin}")).hint(hint))
}

fn launched(native: &Target) -> Error {
    Error::new("it is started through ridealong, so only the source says what it runs")
        .hint(format!("edit {}", native.file.display()))
}

fn find<'a, T>(entries: &'a [Entry<T>], origin: &Origin) -> Option<&'a T> {
    entries.iter().find(|entry| entry.origin == *origin).map(|entry| &entry.item)
}
