//! The commands and hooks that have no target, at a usual size and at ten times that.

use serde_json::Value;

use crate::corpus;
use crate::editors::{self, EDITORS};
use crate::measure::{Run, compare};
use crate::repository;
use crate::support::Checkout;
use crate::support::chats::{Agent, BOTH, Chat};
use crate::support::terminal::{Session, TERMINALS};
use crate::table::Table;

const SIZES: [usize; 2] = [100, 1000];

/// A repository with every agent installed, and `size` chats and tasks committed.
fn in_use(size: usize) -> Checkout {
    let app = repository::with_files(1000);
    app.ok("install --agent claude,codex,copilot,copilot-cli,cursor,gemini,opencode");
    corpus::small_chats(&app, size);
    repository::add_tasks(&app, size);
    app.ok("chat export");
    app.commit("Work");
    app.git("push -q");
    app
}

fn row<'a>(table: &mut Table, work: &str, app: &Checkout, run: impl Fn() -> Run<'a>) {
    table.note_with_memory(work, &compare(15, run(), Run::git(app)), run().peak_memory());
}

pub fn commands(table: &mut Table) {
    for size in SIZES {
        let app = in_use(size);
        let first = |list: &str| {
            serde_json::from_str::<Value>(&app.ok(list).stdout).unwrap()[0]["id"].as_str().unwrap().to_owned()
        };
        let (chat, task) = (first("chat list --json"), first("task list --json"));
        for command in [
            "install",
            "uninstall --dry-run",
            "doctor",
            "sync",
            "chat export",
            "chat restore",
            "chat show --pending",
            "chat resume CHAT",
            "chat resume CHAT --in codex --dry-run",
            "chat forget CHAT --dry-run",
            "chat scrub",
            "plan list",
            "task list",
            "task show TASK",
            "task add Chore",
            "remind --check",
        ] {
            let args = command.replace("CHAT", &chat).replace("TASK", &task);
            row(table, &format!("`{command}`, {size}"), &app, || Run::ridealong(&app, &args));
        }
    }
}

pub fn hooks(table: &mut Table) {
    for size in SIZES {
        let app = in_use(size);
        for hook in ["post-checkout", "post-commit", "post-merge", "post-rewrite"] {
            let script = format!("'{}'", app.root.join(".git/hooks").join(hook).display());
            row(table, &format!("`{hook}`, {size}"), &app, || Run::new(&app, &script));
        }
        for (agent, payload) in a_chat_in_each_agent(&app) {
            for event in ["start", "prompt", "end"] {
                row(table, &format!("`hook {agent} {event}`, {size}"), &app, || {
                    Run::ridealong(&app, &format!("hook {agent} {event}"))
                        .stdin(payload.to_string())
                        .with_children()
                });
            }
        }
    }
}

fn a_chat_in_each_agent(app: &Checkout) -> Vec<(&'static str, Value)> {
    let transcripts = BOTH.map(|agent: Agent| {
        let chat = Chat::start(app, agent);
        chat.say("Hello");
        (agent.name(), chat.payload())
    });
    let terminals = TERMINALS.map(|agent| {
        let chat = Session::start(app, agent);
        chat.say("Hello");
        (agent.name(), chat.payload())
    });
    let editors = EDITORS.map(|agent| {
        let (payload, mut turn) = editors::start(app, agent);
        turn(1000);
        (agent, payload)
    });
    transcripts.into_iter().chain(terminals).chain(editors).collect()
}
