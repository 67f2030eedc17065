//! Puts hooks in place, and takes them out again without a trace.

mod agent_hooks;
pub mod doctor;
mod editor;
mod git_hooks;
mod handlers;
mod set_aside;

use std::fs;
use std::path::{Path, PathBuf};

use crate::agents::hook_files::{SKILL, skill_path};
use crate::agents::{self, Agent};
use crate::consent::{Consent, Job};
use crate::error::{Context, Error, Result};
use crate::files;
use crate::git::Repo;
use crate::machine::Machine;
pub(super) use agent_hooks::is_hooked;
use editor::Editor;
pub use editor::{Action, Change, Report};

/// A file with a fixed name in a job's folder. Only `install` writes these: if hooks did, two clones would
/// both create them, and git would refuse the pull.
struct FixedFile {
    job: Job,
    path: &'static str,
    text: &'static str,
}

const FIXED_FILES: &[FixedFile] = &[
    FixedFile {
        job: Job::Chat,
        path: ".chat-sync/.gitattributes",
        text: include_str!("../../../hooks-templates/store/gitattributes"),
    },
    FixedFile {
        job: Job::Chat,
        path: ".chat-sync/.ignore",
        text: include_str!("../../../hooks-templates/store/ignore"),
    },
    FixedFile {
        job: Job::Chat,
        path: ".chat-sync/.npmignore",
        text: include_str!("../../../hooks-templates/store/npmignore"),
    },
    FixedFile {
        job: Job::Plan,
        path: ".plan-sync/.gitattributes",
        text: include_str!("../../../hooks-templates/store/plan-gitattributes"),
    },
    FixedFile {
        job: Job::Plan,
        path: ".plan-sync/.ignore",
        text: include_str!("../../../hooks-templates/store/plan-ignore"),
    },
    FixedFile {
        job: Job::Plan,
        path: ".plan-sync/.npmignore",
        text: include_str!("../../../hooks-templates/store/plan-npmignore"),
    },
];

/// What was asked for. It adds to the choices of an earlier `install`.
pub struct Request {
    pub agents: Vec<&'static Agent>,
    pub without: Vec<Job>,
    pub stage: bool,
    /// Replace our own files and handlers where they differ from the templates.
    pub force: bool,
    pub dry_run: bool,
}

pub struct Installed {
    pub consent: Consent,
    pub report: Report,
    /// The files that sync-chat's hooks were taken out of.
    pub taken_over: Vec<PathBuf>,
}

pub fn install(repo: &Repo, machine: &Machine, request: &Request) -> Result<Installed> {
    let earlier = Consent::load(repo)?;
    if !request.dry_run {
        // Outside a sparse checkout's cone, our committed files would be missing and git would refuse new ones.
        let skills: Vec<String> = agents::ALL.iter().filter_map(|agent| skill_path(agent)).collect();
        let files = agents::ALL.iter().map(|agent| agent.hooks.path).chain(skills.iter().map(String::as_str));
        let files = files.chain(FIXED_FILES.iter().map(|fixed| fixed.path));
        repo.widen_sparse_checkout(files.filter_map(|file| Some(file.rsplit_once('/')?.0)))?;
    }
    let consent = extend(earlier.clone(), repo, machine, request)?;
    // First: the default agents follow from files that are about to change, and a killed run must not narrow them.
    if !request.dry_run && earlier.as_ref() != Some(&consent) {
        consent.save(repo)?;
    }
    let mut editor = Editor::new(repo, request.dry_run, request.force);
    if earlier.is_some_and(|earlier| earlier != consent) {
        editor.note(Action::Update, &Consent::path(repo));
    }

    let mut taken_over = Vec::new();
    if consent.allows(Job::Chat) {
        taken_over = agent_hooks::remove_sync_chat(&mut editor);
        editor.report.warnings.extend(chats_ignored(repo)?);
    }
    if consent.allows(Job::Plan) {
        editor.report.warnings.extend(plans_ignored(repo)?);
    }
    for fixed in FIXED_FILES.iter().filter(|fixed| consent.allows(fixed.job)) {
        editor.attempt(|editor| editor.add_whole(fixed.path, fixed.text));
    }
    // Whoever committed an agent's hooks has decided about its skill too.
    let is_open = |agent: &&Agent| {
        request.force
            || request.agents.iter().any(|named| named.name == agent.name)
            || !is_hooked(repo.root(), agent.hooks)
    };
    let skills = chosen_agents(&consent).into_iter().filter(is_open).filter_map(skill_path);
    for path in skills.filter(|_| consent.allows(Job::Remind)) {
        editor.attempt(|editor| editor.add_whole(&in_work_tree(repo, &path)?, SKILL.1));
    }
    agent_hooks::add(&mut editor, &chosen_agents(&consent));
    editor.attempt(|editor| git_hooks::add(editor, machine, consent.stage));

    Ok(Installed { consent, report: editor.report, taken_over })
}

/// Stored chats stay, and with them the files that keep them out of searches and packages.
pub fn uninstall(repo: &Repo, machine: &Machine, dry_run: bool) -> Report {
    let mut editor = Editor::new(repo, dry_run, false);
    // First, so that nothing more is exported even if a hook cannot be removed.
    editor.attempt(|editor| editor.delete(&Consent::path(repo)));
    editor.attempt(|editor| git_hooks::remove(editor, machine));
    agent_hooks::remove(&mut editor);
    for path in agents::ALL.iter().filter_map(|agent| in_work_tree(repo, &skill_path(agent)?).ok()) {
        editor.attempt(|editor| editor.remove_whole(&path, SKILL.1));
    }
    for fixed in FIXED_FILES {
        editor.attempt(|editor| {
            let path = repo.root().join(fixed.path);
            let is_fixed = |path: PathBuf| FIXED_FILES.iter().any(|fixed| path.ends_with(fixed.path));
            let beside = files::list(path.parent().unwrap_or(&path))?;
            let guards_nothing = beside.iter().all(|entry| is_fixed(entry.path()));
            if guards_nothing { editor.remove_whole(fixed.path, fixed.text) } else { Ok(()) }
        });
    }
    if !dry_run && editor.report.errors.is_empty() {
        let cache = repo.cache_dir();
        editor.attempt(|_| files::optional(fs::remove_dir_all(&cache)).map(drop).at(&cache));
    }
    editor.report
}

/// Gives a work tree the hook files that git does not carry. It changes no tracked file.
pub fn prepare_worktree(repo: &Repo, consent: &Consent) -> Result<()> {
    agent_hooks::add_untracked(&mut Editor::new(repo, false, false), repo, &chosen_agents(consent))
}

pub fn chosen_agents(consent: &Consent) -> Vec<&'static Agent> {
    consent.agents.iter().filter_map(|name| agents::named(name)).collect()
}

fn extend(earlier: Option<Consent>, repo: &Repo, machine: &Machine, request: &Request) -> Result<Consent> {
    let remote = repo.usual_remote()?.unwrap_or_else(|| "origin".to_owned());
    let mut consent = earlier.unwrap_or_else(|| Consent {
        version: Consent::VERSION,
        since: machine.now,
        agents: Vec::new(),
        without: Vec::new(),
        stage: false,
        remote: remote.clone(),
        worktrees: Vec::new(),
    });
    // An earlier remote stays while it exists: the branch checked out now may be a stranger's.
    if consent.check_remote(repo).is_err() {
        consent.remote = remote;
    }
    let is_open = request.agents.is_empty() && consent.agents.is_empty();
    let agents = if is_open { default_agents(repo.root(), machine) } else { request.agents.clone() };
    add_new(&mut consent.agents, agents.iter().map(|agent| agent.name.to_owned()));
    add_new(&mut consent.without, request.without.iter().copied());
    add_new(&mut consent.worktrees, repo.worktree_roots()?);
    consent.stage |= request.stage;
    Ok(consent)
}

fn default_agents(root: &Path, machine: &Machine) -> Vec<&'static Agent> {
    let all = || agents::ALL.iter().copied();
    let hooked: Vec<_> = all().filter(|agent| agent_hooks::is_hooked(root, agent.hooks)).collect();
    if !hooked.is_empty() {
        // A file that serves two agents does not say which of them is in use.
        let is_used = |agent: &Agent| {
            (agent.hooks.is_on_machine)(machine)
                || skill_path(agent).is_some_and(|path| root.join(path).exists())
        };
        let is_for_another = |agent: &Agent| {
            !is_used(agent) && all().any(|other| other.hooks.path == agent.hooks.path && is_used(other))
        };
        return hooked.into_iter().filter(|agent| !is_for_another(agent)).collect();
    }
    all()
        .filter(|agent| (agent.hooks.is_on_machine)(machine) || agent_hooks::has_sync_chat(root, agent.hooks))
        .collect()
}

/// Teams often link one agent's folder of skills to another's.
fn in_work_tree(repo: &Repo, relative: &str) -> Result<String> {
    let path = editor::resolve(repo.root(), relative)?;
    Ok(path.strip_prefix(repo.root()).unwrap_or(&path).to_string_lossy().into_owned())
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// Tries a segment's name, since a rule such as `*.jsonl` does as much harm as one for the folder.
fn chats_ignored(repo: &Repo) -> Result<Option<Error>> {
    let segments = agents::ALL.iter().map(|agent| format!(".chat-sync/{}/chat.jsonl", agent.name));
    first_ignored(repo, "chats in .chat-sync/", segments)
}

fn plans_ignored(repo: &Repo) -> Result<Option<Error>> {
    let files = ["plans/name.md", "tasks/tasks.jsonl"].map(|file| format!(".plan-sync/{file}"));
    first_ignored(repo, "plans or tasks in .plan-sync/", files)
}

fn first_ignored(repo: &Repo, what: &str, files: impl IntoIterator<Item = String>) -> Result<Option<Error>> {
    for file in files {
        if repo.is_ignored(Path::new(&file))? {
            let error = Error::new(format!("git ignores {what}, so they will not be committed"));
            return Ok(Some(error.hint(format!("remove the rule that `git check-ignore -v {file}` shows"))));
        }
    }
    Ok(None)
}
