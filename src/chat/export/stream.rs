//! Writes the records of one stream that the store lacks, redacted.

use super::exporter::{Exporter, Outcome};
use super::ledger::{Ledger, Progress};
use crate::agents::chats::{NativeChat, Origin, Reading, Sink};
use crate::chat::summary::FORK_MARK;
use crate::error::{Error, Result};
use crate::files::json::Json;
use crate::store::{Key, Kind, Log, Record, Source, Tip, Tree, Writer};

pub(super) struct StreamExport<'a, 'e> {
    pub exporter: &'a Exporter<'e>,
    pub chat: &'a NativeChat,
    pub stream: &'a str,
    pub whole_turns: bool,
}

impl StreamExport<'_, '_> {
    /// Reads the whole stream against `log`, or with none, goes on from the ledger's bookmark. Returns the
    /// side streams that it refers to, or `None` if the bookmark no longer fits.
    pub fn run(
        &self,
        log: Option<&Log<'_>>,
        ledger: &mut Ledger,
        outcome: &mut Outcome,
    ) -> Result<Option<Vec<String>>> {
        let Self { exporter, chat, stream, whole_turns } = *self;
        let mut before = ledger.streams.get(stream).cloned().unwrap_or_default();
        if log.is_some() {
            before = Progress { open: before.open, ..Progress::default() };
        }
        // The saved ledger knows nothing of a new file: after a kill, it would have the records written again.
        let source = || Ledger::discard(exporter.workspace, chat).and_then(|()| self.source());
        let no_tree = Tree::default();
        let writer = Writer::new(
            &exporter.folder,
            (chat.stored_id(), stream),
            &source,
            before.tip,
            before.open.clone(),
        );
        let mut sink = Outgoing {
            exporter,
            stored: log.and_then(|log| log.streams.get(stream)).unwrap_or(&no_tree),
            writer: (!exporter.dry_run).then_some(writer),
            tip: before.tip,
            is_writing: false,
            waiting: Vec::new(),
            title: None,
            links: Vec::new(),
            outcome,
        };
        let bookmark = before.bookmark.as_ref();
        let reading = Reading { machine: exporter.workspace.machine, chat, stream, bookmark, whole_turns };
        let Some(bookmark) = exporter.agent.chats.read(&reading, &mut sink)? else { return Ok(None) };
        let title = sink.write_title(before.title)?;

        let (written, open) = sink.writer.map(Writer::finish).transpose()?.unwrap_or_default();
        ledger.add(written);
        // Asides with no new record after them wait for one, so they are read again: from the old bookmark,
        // or where there is none, from the start.
        let bookmark = if sink.waiting.is_empty() { Some(bookmark) } else { before.bookmark };
        ledger.streams.insert(stream.to_owned(), Progress { bookmark, tip: sink.tip, open, title });
        Ok(Some(sink.links))
    }

    fn source(&self) -> Result<Source> {
        let workspace = self.exporter.workspace;
        let cwd = &self.chat.cwd;
        // Through a link, the records name the root as the agent saw it.
        let seen_root = || {
            cwd.ancestors()
                .find(|folder| folder.canonicalize().is_ok_and(|real| workspace.roots().contains(&real)))
        };
        Ok(Source {
            root: workspace.root_of(cwd).or_else(seen_root).unwrap_or(cwd).to_string_lossy().into_owned(),
            cwd: cwd.to_string_lossy().into_owned(),
            native: self.exporter.agent.chats.own_path(self.chat),
            branch: workspace.repo.with(|repo| repo.branch())?,
            author: workspace.me()?.person.clone(),
        })
    }
}

struct Outgoing<'a, 'e> {
    exporter: &'a Exporter<'e>,
    stored: &'a Tree,
    /// `None` in a dry run.
    writer: Option<Writer<'a>>,
    tip: Tip,
    /// Whether the last record of the sequence was new to the store.
    is_writing: bool,
    /// Asides that go out only if the next record does. Merely opening a chat adds some.
    waiting: Vec<(Record, usize)>,
    title: Option<String>,
    links: Vec<String>,
    outcome: &'a mut Outcome,
}

impl Outgoing<'_, '_> {
    fn write(&mut self, kind: Kind, key: Key, json: &str, redactions: usize) -> Result<()> {
        let exported = &mut self.outcome.exported;
        exported.records += 1;
        exported.turns += usize::from(kind == Kind::Prompt);
        exported.redactions += redactions;
        self.writer.as_mut().map_or(Ok(()), |writer| writer.push(kind, key, json))
    }

    /// Returns the key of the chat's present title.
    fn write_title(&mut self, before: Option<Key>) -> Result<Option<Key>> {
        let Some(title) = self
            .title
            .take()
            .filter(|title| self.tip.len > 0 && !title.is_empty() && !title.ends_with(FORK_MARK))
        else {
            return Ok(before);
        };
        let title = self.exporter.screen()?.redactor.text(&title);
        let key = Key::of(&["title", &title.text]);
        if before != Some(key)
            && !self.stored.branch_to(self.tip).places_after(0).any(|place| place.key() == key)
        {
            self.write(
                Kind::Title,
                key,
                &serde_json::json!({ "title": title.text }).to_string(),
                title.count,
            )?;
        }
        Ok(Some(key))
    }
}

impl Sink for Outgoing<'_, '_> {
    fn record(&mut self, kind: Kind, key: Option<Key>, json: &str) -> Result<()> {
        if let Some(key) = key.filter(|&key| kind.in_sequence() && self.stored.contains(self.tip.then(key))) {
            (self.tip, self.is_writing) = (self.tip.then(key), false);
            self.waiting.clear();
            return self.writer.as_mut().map_or(Ok(()), |writer| writer.skip(key));
        }
        let redacted = self.exporter.screen()?.redactor.json(&Json::parse_str(json)?);
        let key = key.unwrap_or_else(|| Key::of(&[&redacted.text]));
        if kind.in_sequence() {
            for (aside, redactions) in std::mem::take(&mut self.waiting) {
                self.write(aside.kind, aside.key, &aside.json, redactions)?;
            }
            (self.tip, self.is_writing) = (self.tip.then(key), true);
        } else if self.stored.has_aside(self.tip, key) {
            return Ok(());
        } else if !self.is_writing {
            self.waiting.push((Record { kind, key, json: redacted.text.into_owned() }, redacted.count));
            return Ok(());
        }
        self.write(kind, key, &redacted.text, redacted.count)
    }

    fn title(&mut self, title: &str) {
        self.title = Some(title.to_owned());
    }

    fn link(&mut self, stream: String) {
        self.links.push(stream);
    }

    fn skipped(&mut self, problem: Error) {
        self.outcome.problems.push(problem);
    }

    fn keeps(&mut self, origin: Origin<'_>) -> bool {
        self.exporter.screen().is_ok_and(|screen| screen.keeps(origin))
    }
}
