//! The agents' hook files.

use std::path::{Path, PathBuf};

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use super::editor::{Editor, resolve};
use super::handlers;
use crate::agents::hook_files::{HookFiles, Template, is_ours};
use crate::agents::{self, Agent};
use crate::error::{Context, Result};
use crate::files::jsonc::Document;
use crate::files::{self, Access};
use crate::git::Repo;

pub fn add(editor: &mut Editor, agents: &[&Agent]) {
    let repo = editor.repo;
    for hooks in agents.iter().map(|agent| agent.hooks) {
        editor.attempt(|editor| add_file(editor, repo.root(), hooks.path, hooks.template));
        let Some(local) = hooks.local_path else { continue };
        editor.attempt(|editor| {
            set_excluded(editor, local, true)?;
            add_file(editor, repo.root(), local, hooks.template)?;
            // A dry run has not written the rule that hides it.
            for change in editor.report.changes.iter_mut().filter(|change| change.path.ends_with(local)) {
                change.to_commit = repo.is_committed(Path::new(local));
            }
            Ok(())
        });
    }
    editor.attempt(|editor| {
        other_worktrees(repo)?.iter().try_for_each(|other| add_untracked(editor, other, agents))
    });
}

pub fn add_untracked(editor: &mut Editor, worktree: &Repo, agents: &[&Agent]) -> Result<()> {
    untracked(worktree, agents)
        .try_for_each(|(local, template)| add_file(editor, worktree.root(), local, template))
}

pub fn remove(editor: &mut Editor) {
    let repo = editor.repo;
    for hooks in agents::ALL.iter().map(|agent| agent.hooks) {
        editor.attempt(|editor| remove_file(editor, repo.root(), hooks.path, hooks.template));
        let Some(local) = hooks.local_path else { continue };
        editor.attempt(|editor| {
            remove_file(editor, repo.root(), local, hooks.template)?;
            set_excluded(editor, local, false)
        });
    }
    editor.attempt(|editor| {
        other_worktrees(repo)?.iter().try_for_each(|other| {
            untracked(other, agents::ALL)
                .try_for_each(|(local, template)| remove_file(editor, other.root(), local, template))
        })
    });
}

/// sync-chat's hooks write over newer chats, so they go whichever agents are chosen.
pub fn remove_sync_chat(editor: &mut Editor) -> Vec<PathBuf> {
    let mut cleaned = Vec::new();
    for relative in agents::ALL.iter().filter_map(|agent| agent.hooks.sync_chat_path) {
        editor.attempt(|editor| {
            let Some((path, settings)) = settings_with(editor.repo.root(), relative, SYNC_CHAT_MARK)? else {
                return Ok(());
            };
            if handlers::any(settings.value(), is_sync_chats) && !cleaned.contains(&path) {
                save(editor, &path, handlers::remove(settings, is_sync_chats)?)?;
                cleaned.push(path);
            }
            Ok(())
        });
    }
    cleaned
}

pub fn is_hooked(root: &Path, hooks: &HookFiles) -> bool {
    match hooks.template {
        Template::Settings(_) => holds(root, hooks.path, is_ours),
        Template::Whole(_) => resolve(root, hooks.path).is_ok_and(|path| path.is_file()),
    }
}

pub fn has_sync_chat(root: &Path, hooks: &HookFiles) -> bool {
    hooks.sync_chat_path.is_some_and(|path| holds(root, path, is_sync_chats))
}

const SYNC_CHAT_MARK: &str = ".sh --agent ";

fn is_sync_chats(handler: &Value) -> bool {
    let command = handler["command"].as_str().unwrap_or_default();
    ["export", "restore"].iter().any(|script| command.contains(&format!("scripts/{script}{SYNC_CHAT_MARK}")))
}

fn holds(root: &Path, relative: &str, wanted: fn(&Value) -> bool) -> bool {
    let settings = resolve(root, relative).and_then(|path| Document::read(&path));
    settings.is_ok_and(|settings| handlers::any(settings.value(), wanted))
}

/// A settings file that mentions `mark`. Others are no concern of ours, even if they do not parse.
fn settings_with(root: &Path, relative: &str, mark: &str) -> Result<Option<(PathBuf, Document)>> {
    let Ok(path) = resolve(root, relative) else { return Ok(None) };
    let Some(text) = files::read_verbatim(&path)?.filter(|text| text.contains(mark)) else { return Ok(None) };
    Ok(Some((path.clone(), Document::parse(&text).at(path)?)))
}

fn add_file(editor: &mut Editor, root: &Path, relative: &str, template: Template) -> Result<()> {
    let template = match template {
        Template::Whole(text) => return editor.add_whole(relative, text),
        Template::Settings(text) => serde_json::from_str(text)?,
    };
    let path = resolve(root, relative)?;
    let old = files::read_verbatim(&path)?;
    let mut settings = Document::parse(old.as_deref().unwrap_or_default()).at(&path)?;
    let is_first = !handlers::any(settings.value(), is_ours);
    handlers::add(&mut settings, &template, editor.force).at(&path)?;
    let new = settings.text();
    // Removing our handlers cannot tell an empty list or file that was there before from one that we made.
    if let Some(old) = old.filter(|_| is_first && !editor.dry_run)
        && handlers::remove(settings, is_ours)?.as_ref() != Some(&old)
    {
        files::write(&original(editor.repo, &path, &new), old.as_bytes(), Access::Private)?;
    }
    editor.write(&path, &new, Access::Shared)
}

fn remove_file(editor: &mut Editor, root: &Path, relative: &str, template: Template) -> Result<()> {
    if let Template::Whole(text) = template {
        return editor.remove_whole(relative, text);
    }
    let Some((path, settings)) = settings_with(root, relative, "ridealong hook ")? else { return Ok(()) };
    match files::read_verbatim(&original(editor.repo, &path, &settings.text()))? {
        Some(text) => save(editor, &path, Some(text)),
        None => save(editor, &path, handlers::remove(settings, is_ours)?),
    }
}

/// Where the earlier text of `path` is kept, for as long as it reads `installed`.
fn original(repo: &Repo, path: &Path, installed: &str) -> PathBuf {
    let key = xxh3_128(format!("{}\0{installed}", path.display()).as_bytes());
    repo.cache_dir().join(format!("before-install/{key:032x}"))
}

fn save(editor: &mut Editor, path: &Path, text: Option<String>) -> Result<()> {
    match text {
        Some(text) => editor.write(path, &text, Access::Shared),
        None => editor.delete(path),
    }
}

/// Our rule goes first, where it needs no line end from the person's last rule and overrides none of theirs.
fn set_excluded(editor: &mut Editor, relative: &str, excluded: bool) -> Result<()> {
    let path = editor.repo.common_dir().join("info/exclude");
    let path = if path.is_symlink() { path.canonicalize().at(&path)? } else { path };
    let mut text = files::read_verbatim(&path)?.unwrap_or_default();
    let rule = format!("# added by ridealong\n/{relative}\n");
    match (text.find(&rule), excluded) {
        (None, true) => text.insert_str(text.len() - text.trim_start_matches('\u{feff}').len(), &rule),
        (Some(at), false) => text.replace_range(at..at + rule.len(), ""),
        _ => return Ok(()),
    }
    save(editor, &path, Some(text).filter(|text| !text.is_empty()))
}

fn untracked(worktree: &Repo, agents: &[&Agent]) -> impl Iterator<Item = (&'static str, Template)> {
    let local = agents.iter().filter_map(|agent| Some((agent.hooks.local_path?, agent.hooks.template)));
    local.filter(|(path, _)| !worktree.is_committed(Path::new(path)))
}

fn other_worktrees(repo: &Repo) -> Result<Vec<Repo>> {
    let roots = repo.worktree_roots()?.into_iter().filter(|root| root != repo.root());
    roots.filter_map(|root| Repo::discover(&root).transpose()).collect()
}
