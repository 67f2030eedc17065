//! Small checks of an installation. None depends on another having passed.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::editor::resolve;
use super::git_hooks::{self, Folder};
use super::{agent_hooks, chats_ignored, chosen_agents, default_agents, handlers, plans_ignored};
use crate::agents::Agent;
use crate::agents::hook_files::Template;
use crate::config::health::Health;
use crate::consent::{Consent, Job};
use crate::error::{Error, Result};
use crate::files::jsonc::Document;
use crate::files::real_path;
use crate::git::Repo;
use crate::hooks::last_run;
use crate::machine::Machine;
use crate::remind::channels::Channels;
use crate::settings::Settings;

const INSTALL: &str = "run `ridealong install`";
const AGENT_EVENTS: [&str; 4] = ["start", "prompt", "stop", "end"];

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub state: State,
    pub detail: String,
    pub hint: Option<String>,
    /// Only for hooks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
}

#[derive(Serialize)]
pub struct Run {
    pub event: &'static str,
    pub last: Option<Timestamp>,
}

impl Check {
    fn new(name: impl Into<String>, outcome: Result<String>) -> Self {
        let (state, detail, hint) = match outcome {
            Ok(detail) => (State::Ok, detail, None),
            Err(error) => (State::Failed, error.to_string(), error.hint),
        };
        Self { name: name.into(), state, detail, hint, runs: Vec::new() }
    }

    fn at_most_a_warning(self) -> Self {
        Self { state: if self.state == State::Ok { State::Ok } else { State::Warning }, ..self }
    }

    fn with_runs(self, repo: &Repo, caller: &str, events: &[&'static str]) -> Self {
        let runs = events.iter().map(|event| Run { event, last: last_run::read(repo, caller, event) });
        Self { runs: runs.collect(), ..self }
    }
}

pub fn examine(machine: &Machine) -> Vec<Check> {
    let mut checks = vec![Check::new("binary", binary(machine))];
    let repo = match Repo::require(&machine.cwd) {
        Ok(repo) => repo,
        Err(error) => {
            checks.push(Check::new("repository", Err(error)));
            return checks;
        }
    };
    let root = repo.root();
    let consent = Consent::require(&repo);
    checks.push(match &consent {
        Ok(consent) => {
            let source =
                consent.check_remote(&repo).map(|()| format!("hooks restore from `{}`", consent.remote));
            Check::new("installed", source).at_most_a_warning()
        }
        Err(error) => Check::new("installed", Err(error.clone())),
    });
    checks.push(Check::new("settings", Settings::load(root).map(|_| "valid".to_owned())));

    let consent = consent.ok();
    checks.extend(consent.iter().filter_map(Consent::jobs_off).map(|off| Check::new("jobs", Ok(off))));
    if Job::Remind.is_not_refused(consent.as_ref()) {
        let Channels { mistakes, warnings, .. } = Channels::load(machine, root);
        checks.extend(findings("reminder", "valid".to_owned(), mistakes, warnings));
    }
    if Job::Chat.is_not_refused(consent.as_ref()) {
        checks.push(Check::new("store", store(&repo)));
    }
    if Job::Plan.is_not_refused(consent.as_ref()) {
        checks.push(Check::new("plans", plans(&repo)));
    }
    if Job::Config.is_not_refused(consent.as_ref()) {
        checks.extend(config(machine, root));
    }
    for agent in consent.as_ref().map_or_else(|| default_agents(root, machine), chosen_agents) {
        let hooks = Check::new(format!("{} hooks", agent.name), agent_files(root, agent));
        checks.push(hooks.with_runs(&repo, agent.name, &AGENT_EVENTS));
        // Flags and variables grant trust too, and leave no record.
        let trust =
            trust(machine, root, agent).map(|outcome| Check::new(format!("{} trust", agent.name), outcome));
        checks.extend(trust.map(Check::at_most_a_warning));
    }
    for hook in git_hooks::wanted(consent.is_some_and(|consent| consent.stage)) {
        let check = Check::new(format!("git {hook}"), git_hook(&repo, machine, hook));
        checks.push(check.with_runs(&repo, last_run::GIT, &[hook]));
    }
    checks
}

/// Agents' hooks hold no path, so they run whichever binary `PATH` finds.
pub fn binary(machine: &Machine) -> Result<String> {
    let Some(found) = machine.which("ridealong") else {
        let folder = machine.program.parent().unwrap_or(&machine.program).display();
        let error = Error::new("ridealong is not on PATH, so agents' hooks do nothing");
        return Err(error.hint(format!("add {folder} to PATH")));
    };
    let is_this = real_path(&found) == real_path(&machine.program);
    Ok(format!("{}{}", found.display(), if is_this { "" } else { ", which is not the one running now" }))
}

fn config(machine: &Machine, root: &Path) -> Vec<Check> {
    let Some(health) = Health::of_project(machine, root) else { return Vec::new() };
    let warnings = health.unset_variables.into_iter().chain(health.rekey).collect();
    findings("config", format!("valid, for {}", health.agents.join(", ")), health.faults, warnings)
}

fn findings(name: &str, if_valid: String, faults: Vec<Error>, warnings: Vec<Error>) -> Vec<Check> {
    let valid = faults.is_empty().then_some(Ok(if_valid));
    let checks = valid.into_iter().chain(faults.into_iter().map(Err)).map(|it| Check::new(name, it));
    checks.chain(warnings.into_iter().map(|it| Check::new(name, Err(it)).at_most_a_warning())).collect()
}

fn store(repo: &Repo) -> Result<String> {
    if let Some(agent) =
        crate::agents::ALL.iter().find(|agent| agent_hooks::has_sync_chat(repo.root(), agent.hooks))
    {
        let cause = format!("sync-chat's hooks for {} overwrite chats", agent.title);
        return Err(Error::new(cause).hint(INSTALL));
    }
    chats_ignored(repo)?.map_or_else(|| Ok("git does not ignore .chat-sync/".to_owned()), Err)
}

fn plans(repo: &Repo) -> Result<String> {
    plans_ignored(repo)?.map_or_else(|| Ok("git does not ignore .plan-sync/".to_owned()), Err)
}

fn agent_files(root: &Path, agent: &Agent) -> Result<String> {
    for relative in [agent.hooks.path].into_iter().chain(agent.hooks.local_path) {
        let path = resolve(root, relative)?;
        if !path.is_file() {
            return Err(Error::new("missing").at(relative).hint(INSTALL));
        }
        let Template::Settings(template) = agent.hooks.template else { continue };
        let (settings, template) = (Document::read(&path)?, serde_json::from_str(template)?);
        let missing = handlers::missing(settings.value(), &template);
        if !missing.is_empty() {
            return Err(Error::new(format!("no hook for {}", missing.join(", "))).at(relative).hint(INSTALL));
        }
        if settings.value()["disableAllHooks"] == true {
            return Err(Error::new("hooks are turned off").at(relative).hint("remove `disableAllHooks`"));
        }
    }
    Ok(agent.hooks.path.to_owned())
}

fn trust(machine: &Machine, root: &Path, agent: &Agent) -> Option<Result<String>> {
    let trust = agent.hooks.trust.as_ref()?;
    let is_given = trust.is_given.filter(|_| (agent.hooks.is_on_machine)(machine))?;
    let refusal =
        Error::new(format!("{} has no record of trusting these hooks", agent.title)).hint(trust.step);
    Some(
        is_given(machine, root).and_then(|given| if given { Ok("trusted".to_owned()) } else { Err(refusal) }),
    )
}

fn git_hook(repo: &Repo, machine: &Machine, hook: &str) -> Result<String> {
    let folder = Folder::of(repo, machine)?;
    let file = folder.file(hook);
    let shown = file.strip_prefix(repo.root()).unwrap_or(&file);
    if !folder.calls_us(repo.root(), hook) {
        return Err(Error::new("does not call ridealong").at(shown).hint(INSTALL));
    }
    Ok(shown.display().to_string())
}
