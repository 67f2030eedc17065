//! What one chat says of plans. Agents keep all projects' plans together, so only a chat can place one.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::agenda::is_settled;
use super::archive::tidy;
use super::find::{self, Candidate};
use super::steps;
use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::agents::conversation::{Action, What};
use crate::agents::plans::is_markdown;
use crate::error::{Context, Result};
use crate::files::{self, Access, Draft, Stamp};
use crate::store::Key;
use crate::workspace::Workspace;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mentions {
    /// The plan files that it wrote, or that the agent gives it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
    /// The last text that it showed of each plan, newest first. The file may be gone, or hold another by now.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shown: Vec<Shown>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Shown {
    file: Option<PathBuf>,
    title: Key,
    time: Timestamp,
    /// Names its copy in the cache.
    text: Key,
    /// The file's stamp when it held this very text. While that lasts, the copy adds nothing.
    held: Option<Stamp>,
}

impl Shown {
    fn copy(&self, workspace: &Workspace<'_>) -> PathBuf {
        workspace.repo.cache_dir().join(format!("plan/shown/{:016x}", self.text.0))
    }
}

pub struct Reader<'a> {
    pub workspace: &'a Workspace<'a>,
    pub agent: &'a Agent,
    pub chat: &'a NativeChat,
}

impl Reader<'_> {
    /// Reads the last turn, or the whole chat. Also returns the files that were written in that stretch.
    pub fn read(&self, only_last_turn: bool) -> Result<(Mentions, Vec<PathBuf>)> {
        let Self { workspace, agent, chat } = *self;
        let (mut edited, mut texts, mut failed) = (Vec::new(), Vec::new(), HashSet::default());
        agent.chats.look_back(workspace.machine, chat, &mut |event| {
            match event.what {
                What::Prompt(_) if only_last_turn => return ControlFlow::Break(()),
                What::Outcome(outcome) => failed.extend(outcome.failed_call()),
                What::Call(call) => match call.action {
                    Action::Plan { text, file } => {
                        texts.push((text, file.map(|file| chat.cwd.join(file)), event.time))
                    }
                    // An agent refuses to overwrite a file that it has not read, such as another project's plan.
                    Action::Edit(edits) if !failed.contains(&call.id) => edited.extend(
                        edits.iter().map(|edit| chat.cwd.join(&edit.path)).filter(|path| is_markdown(path)),
                    ),
                    _ => {}
                },
                _ => {}
            }
            ControlFlow::Continue(())
        })?;

        let own = agent.plans.files_of(workspace.machine, chat);
        let mut mentions = Mentions::default();
        if !edited.is_empty() || !texts.is_empty() {
            // A restored chat could name any file of this machine.
            let folders = self.folders();
            let is_plan = |path: &PathBuf| {
                let is_plain = !path.components().any(|part| part == Component::ParentDir);
                own.contains(path)
                    || (is_plain
                        && is_markdown(path)
                        && folders.iter().any(|folder| path.starts_with(folder)))
            };
            edited.retain(is_plan);
            for (text, file, time) in texts.into_iter().filter(|(text, ..)| !text.trim().is_empty()) {
                let text = tidy(&text);
                let namesake =
                    |file: &PathBuf| own.iter().find(|own| own.file_name() == file.file_name()).cloned();
                let file = match file {
                    Some(file) => Some(file.clone()).filter(is_plan).or_else(|| namesake(&file)),
                    None => own.first().cloned().or_else(|| self.file_holding(&text, time)),
                };
                edited.extend(file.clone());
                self.keep(&mut mentions, &text, file, time)?;
            }
        }
        mentions.files = [&own[..], &edited].concat();
        mentions.files.sort();
        mentions.files.dedup();
        Ok((mentions, edited))
    }

    fn folders(&self) -> Vec<PathBuf> {
        let Self { workspace, agent, chat } = *self;
        let within = |root: &Path| {
            (agent.plans.in_project)(workspace.machine, root)
                .iter()
                .map(|folder| root.join(folder))
                .collect::<Vec<_>>()
        };
        let roots = [Some(&*chat.cwd), workspace.root_of_chat(&chat.cwd).filter(|root| *root != chat.cwd)];
        roots.into_iter().flatten().flat_map(within).chain((agent.plans.shared)(workspace.machine)).collect()
    }

    /// For an agent that saves a plan without saying where.
    fn file_holding(&self, text: &str, time: Option<Timestamp>) -> Option<PathBuf> {
        let time = time.or_else(|| self.chat.path.metadata().ok()?.created().ok()?.try_into().ok());
        let earliest = time.map_or(Timestamp::MIN, |time| time - SignedDuration::from_mins(1));
        let mut files =
            self.folders().into_iter().flat_map(|folder| find::markdown_under(&folder).unwrap_or_default());
        files.find(|file| {
            Stamp::of(file).is_some_and(|stamp| stamp.time() >= earliest)
                && files::read_text(file)
                    .is_ok_and(|held| tidy(&held.unwrap_or_default()).contains(text.trim()))
        })
    }

    fn keep(
        &self,
        mentions: &mut Mentions,
        text: &str,
        file: Option<PathBuf>,
        time: Option<Timestamp>,
    ) -> Result<()> {
        let title = Key::of(&[&steps::title(text)]);
        if mentions.shown.iter().any(|later| later.title == title && later.file == file) {
            return Ok(());
        }
        let time =
            time.or_else(|| Some(Stamp::of(&self.chat.path)?.time())).unwrap_or(self.workspace.machine.now);
        let holds = |file: &PathBuf| {
            files::read_text(file).is_ok_and(|held| tidy(&held.unwrap_or_default()).trim() == text.trim())
        };
        let held = file
            .as_deref()
            .and_then(Stamp::of)
            .filter(|&stamp| is_settled(stamp, self.workspace.machine.now) && file.iter().any(holds));
        let shown = Shown { held, file, title, time, text: Key::of(&[text, &self.chat.id]) };
        let copy = shown.copy(self.workspace);
        if !copy.exists() {
            let mut draft = Draft::beside(&copy, Access::Private)?;
            draft.write_all(text.as_bytes()).at(&copy)?;
            draft.replace()?;
        }
        mentions.shown.push(shown);
        Ok(())
    }

    /// The files, and then the texts.
    pub fn candidates(&self, mentions: &Mentions) -> Vec<Candidate> {
        let Self { workspace, agent, chat } = *self;
        let mut files: Vec<_> =
            mentions.files.iter().map(|file| Candidate::file(workspace, file, Some(chat))).collect();
        let is_held =
            |shown: &Shown| shown.held.is_some() && files.iter().any(|file| file.stamp == shown.held);
        let texts = mentions.shown.iter().filter(|shown| !is_held(shown)).map(|shown| {
            let name = format!("{}:{}", agent.name, chat.stored_id());
            let named = match &shown.file {
                Some(file) => Candidate::file(workspace, file, Some(chat)),
                None => Candidate { name: name.clone(), source: name, ..Candidate::default() },
            };
            let path = shown.copy(workspace);
            Candidate {
                stamp: Stamp::of(&path),
                path,
                in_work_tree: None,
                shown_at: Some(shown.time),
                ..named
            }
        });
        let texts: Vec<_> = texts.collect();
        files.extend(texts);
        files
    }
}
