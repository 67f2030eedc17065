//! Copies plans into the store, redacted, and turns their steps into tasks.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::agenda::is_settled;
use super::archive::{self, About, Archive, Version};
use super::find::Candidate;
use super::identity::Identifier;
use super::import::{Change, Import, Imported};
use super::steps::{self, Reading};
use super::tasks::{Board, journal};
use super::{cache_of, notes};
use crate::error::{Context, Error, Result};
use crate::files::{self, Stamp, cache};
use crate::settings::Settings;
use crate::workspace::screen::Screen;
use crate::workspace::{Workspace, env_files};

/// A hundred times a long plan.
const MAX_PLAN_BYTES: u64 = 2 << 20;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// With none, the settings decide.
    pub import_tasks: Option<bool>,
    pub dry_run: bool,
    /// Take each plan as changed.
    pub force: bool,
    /// A hook takes the few plans of one turn, and leaves the record of all the others unread.
    pub in_hook: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Created,
    Synced,
    Unchanged,
    #[default]
    Error,
}

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub plan_file: String,
    pub plan_title: String,
    /// The plan's name in the store.
    pub plan: String,
    /// Of the file's bytes. It is never stored, since it would let a redacted password be guessed.
    pub content_hash: String,
    pub status: State,
    pub tasks_created: usize,
    #[serde(flatten)]
    pub imported: Option<Imported>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_text")]
    pub error: Option<Error>,
}

fn as_text<S: serde::Serializer>(error: &Option<Error>, out: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::to_string).serialize(out)
}

#[derive(Default)]
pub struct Report {
    pub results: Vec<Outcome>,
    /// Files that git ignores, and that no chat claims.
    pub ignored: Vec<String>,
    /// Dependencies that form a cycle, or name nothing.
    pub warnings: Vec<Error>,
    pub problems: Vec<Error>,
}

/// What became of a file when it was last read: its stamp, hash and title, its plan, and the stored version.
#[derive(Serialize, Deserialize)]
struct Seen(Option<Stamp>, String, String, String, String);

struct Syncer<'a> {
    workspace: &'a Workspace<'a>,
    options: Options,
    archive: Archive<'a>,
    identifier: Identifier<'a>,
    seen: HashMap<String, Seen>,
    has_new_seen: bool,
    screen: Option<Screen<'a>>,
    board: Option<Board>,
    notes: Option<notes::Hashes>,
    /// The plans that this run has dealt with.
    done: HashSet<String>,
    ignored: Vec<String>,
    warnings: Vec<Error>,
}

/// The caller holds the workspace's lock.
pub fn sync(workspace: &Workspace<'_>, candidates: &[Candidate], options: Options) -> Result<Report> {
    let settings = Settings::load(workspace.root())?.plan;
    let import_tasks = options.import_tasks.unwrap_or(settings.import_tasks);
    let seen_path = cache_of(workspace.repo.cache_dir(), workspace.root(), "seen");
    let mut syncer = Syncer {
        workspace,
        options,
        archive: Archive::open(&workspace.repo, None)?,
        identifier: Identifier::new(workspace.root()),
        seen: (!options.in_hook).then(|| cache::load(&seen_path)).flatten().unwrap_or_default(),
        has_new_seen: false,
        screen: None,
        board: import_tasks.then(|| journal::read(&workspace.repo)).transpose()?,
        notes: settings.notes.then(|| notes::Hashes::load(workspace)).transpose()?,
        done: HashSet::default(),
        ignored: Vec::new(),
        warnings: Vec::new(),
    };
    let mut report = Report::default();
    for candidate in candidates {
        let outcome = syncer.take(candidate).unwrap_or_else(|error| {
            let error = Some(error.at(&candidate.name));
            Some(Outcome { plan_file: candidate.name.clone(), error, ..Outcome::default() })
        });
        report.results.extend(outcome.filter(|outcome| {
            syncer.done.insert(outcome.plan.clone())
                || candidate.shown_at.is_none()
                || outcome.error.is_some()
        }));
    }
    (report.problems, report.ignored, report.warnings) =
        (syncer.archive.problems, syncer.ignored, syncer.warnings);
    if let Some(board) = &mut syncer.board {
        report.warnings.extend(board.cycle_warnings());
        report.problems.append(&mut board.problems);
    }
    if !options.dry_run {
        syncer.board.iter_mut().try_for_each(|board| journal::save(workspace, board))?;
        report.problems.extend(syncer.notes.and_then(|notes| notes.save(workspace).err()));
        if syncer.has_new_seen && !options.in_hook {
            cache::save(&seen_path, &syncer.seen)?;
        }
    }
    Ok(report)
}

impl Syncer<'_> {
    /// `None` for a file that is gone or private, and for a chat's older text of a plan that is dealt with.
    fn take(&mut self, candidate: &Candidate) -> Result<Option<Outcome>> {
        let Options { force, dry_run, .. } = self.options;
        let (key, stamp) = (candidate.path.to_string_lossy(), candidate.stamp);
        let mut outcome =
            Outcome { plan_file: candidate.name.clone(), status: State::Unchanged, ..Outcome::default() };
        let seen = self.seen.get(&*key);
        if let Some(Seen(Some(then), hash, title, plan, file)) = seen
            && (stamp == Some(*then) && self.archive.has(plan, file))
            && !(force || self.board.is_some() || self.notes.as_ref().is_some_and(|notes| !notes.knows(plan)))
        {
            (outcome.content_hash, outcome.plan_title, outcome.plan) =
                (hash.clone(), title.clone(), plan.clone());
            return Ok(Some(outcome));
        }

        // What git ignores is as private as the home folder, so only a chat can place it.
        if candidate.is_unclaimed
            && let Ok(relative) = candidate.path.strip_prefix(self.workspace.root())
            && self.workspace.repo.with(|repo| repo.is_ignored(relative))?
        {
            self.ignored.push(candidate.source.clone());
            return Ok(None);
        }
        let Some(raw) = read(candidate, stamp)? else { return Ok(None) };
        outcome.content_hash = archive::hash(raw.as_bytes());
        let is_current =
            force || candidate.is_current || seen.is_some_and(|seen| seen.1 != outcome.content_hash);
        let (text, mut reading) = self.screened(&archive::tidy(&raw))?;
        let (plan, versions) = self.identifier.identify(&self.archive, candidate, (&text, &reading))?;
        (outcome.plan, outcome.plan_title) = (plan.clone(), reading.title.clone());
        let (newest, hash) = (versions.last(), archive::hash(text.as_bytes()));
        let holds = |version: &Version| version.text == text || version.about.hash == hash;
        // Another machine has gone on from this text, and must not be set back.
        let is_stale = newest.is_some_and(|newest| match candidate.shown_at {
            _ if holds(newest) => newest.text != text,
            Some(time) => time < newest.about.time || self.done.contains(&plan),
            None => !is_current && versions.iter().any(holds),
        });
        // Tasks need their plan beside them, even if another branch has it.
        let is_noted = newest.is_none()
            && !force
            && self.board.is_none()
            && self.notes.as_ref().is_some_and(|notes| notes.has(&hash));
        let is_new = !is_stale
            && !is_noted
            && (!newest.is_some_and(holds) || self.identifier.has_moved(candidate, &versions));
        if is_new || force {
            outcome.status = if newest.is_some() { State::Synced } else { State::Created };
        }
        let mut file = newest.map(|newest| newest.file.name.clone());
        if is_new && !dry_run {
            let time = candidate.shown_at.unwrap_or(self.workspace.machine.now);
            let author = self.workspace.me()?.person.name.clone();
            let (source, in_work_tree) = (candidate.source.clone(), candidate.in_work_tree.is_some());
            let about = About { source, in_work_tree, author, time, ..About::default() };
            file = Some(self.archive.add(&plan, &text, about, newest)?);
        }
        if let Some(file) = file {
            let stamp = stamp.filter(|&stamp| {
                candidate.shown_at.is_some() || is_settled(stamp, self.workspace.machine.now)
            });
            let seen = Seen(stamp, outcome.content_hash.clone(), reading.title.clone(), plan.clone(), file);
            self.seen.insert(key.into_owned(), seen);
            self.has_new_seen = true;
        }
        if candidate.shown_at.is_some() && self.done.contains(&plan) {
            return Ok(None);
        }
        match newest.filter(|_| is_stale) {
            Some(newest) => reading = steps::read(&newest.text),
            None => self.notes.iter_mut().for_each(|notes| notes.add(&plan, &hash)),
        }
        self.import(candidate, reading, &versions, &mut outcome)?;
        Ok(Some(outcome))
    }

    /// The redacted text, and what it says.
    fn screened(&mut self, text: &str) -> Result<(String, Reading)> {
        let folders =
            if self.options.in_hook { env_files::FOLDERS_IN_A_HOOK } else { env_files::FOLDERS_IN_A_COMMAND };
        let screen = match &mut self.screen {
            Some(screen) => screen,
            unmade => unmade.insert(Screen::new(self.workspace, folders)?),
        };
        let redacted = screen.redactor.text(text);
        let mut reading = steps::read(&redacted.text);
        // A private key takes its line ends with it.
        if redacted.count > 0 && redacted.text.lines().count() != text.lines().count() {
            reading
                .steps
                .iter_mut()
                .zip(steps::read(text).steps)
                .for_each(|(step, original)| step.line = original.line);
        }
        Ok((redacted.text.into_owned(), reading))
    }

    fn import(
        &mut self,
        candidate: &Candidate,
        reading: Reading,
        versions: &[Version],
        outcome: &mut Outcome,
    ) -> Result<()> {
        let Some(board) = &mut self.board else { return Ok(()) };
        if reading.has_broken_to_dos {
            return Err(Error::new(
                "the to-dos of its front matter are not valid YAML, or one lacks `content`, so its tasks stay as they are",
            )
            .hint("check the quotes, the colons, the indentation and the closing `---`"));
        }
        if reading.steps.len() > steps::MAX_STEPS {
            let cause =
                format!("has more than the limit of {} steps, so they are not made tasks", steps::MAX_STEPS);
            return Err(Error::new(cause).hint("split the plan"));
        }
        for step in reading.steps.iter().filter(|step| !step.unknown_dependencies.is_empty()) {
            let cause = format!(
                "the to-do on line {} depends on {:?}, which the plan lacks",
                step.line,
                step.unknown_dependencies.join(", ")
            );
            self.warnings.push(
                Error::new(cause)
                    .at(&candidate.name)
                    .hint("correct its `dependencies`; the task does not wait for that"),
            );
        }
        let machine = self.workspace.machine;
        let plan_file = match Path::new(&candidate.name).strip_prefix(&machine.home) {
            _ if self.workspace.root_of(Path::new(&candidate.name)).is_some() => candidate.source.clone(),
            Ok(relative) => format!("~/{}", relative.to_string_lossy().replace('\\', "/")),
            Err(_) => candidate.name.clone(),
        };
        let import = Import {
            plan: &outcome.plan,
            plan_file: &plan_file,
            is_file_shared: candidate.in_work_tree.is_some()
                && (outcome.status != State::Unchanged
                    || versions.last().is_some_and(|newest| newest.about.source == candidate.source)),
            steps: reading.steps,
            author: (&self.workspace.me()?.person.name, machine.now),
            dry_run: self.options.dry_run,
        };
        let imported = import.run(board, versions.iter().map(|version| steps::read(&version.text).steps));
        outcome.tasks_created = imported.steps.iter().filter(|step| step.status != Change::Exists).count();
        outcome.imported = Some(imported);
        Ok(())
    }
}

fn read(candidate: &Candidate, stamp: Option<Stamp>) -> Result<Option<String>> {
    let Candidate { path, in_work_tree, is_named, .. } = candidate;
    if let Some(root) = in_work_tree {
        files::refuse_links(root, path.strip_prefix(root).map_err(Error::new).at(path)?)?;
    }
    if stamp.is_some_and(|stamp| stamp.len > MAX_PLAN_BYTES) {
        return Err(Error::new(format!("larger than a plan's limit of {} MB", MAX_PLAN_BYTES >> 20))
            .hint("shorten it or move it away"));
    }
    match files::read_verbatim(path)? {
        None if *is_named => Err(Error::new("no such file").hint("check the path")),
        None if path.is_symlink() => Err(Error::new("a link to nothing").hint("remove the link")),
        text => Ok(text.filter(|text| *is_named || !text.trim().is_empty())),
    }
}
