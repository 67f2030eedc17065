//! The hooks of Copilot CLI, Gemini CLI and OpenCode.

use serde_json::{Value, json};

use crate::corpus::Text;
use crate::measure::{Run, compare};
use crate::repository;
use crate::support::terminal::{Session, TERMINALS, Terminal};
use crate::table::Table;

/// The stop hook, as the agent starts it.
fn stop_hook<'a>(chat: &Session) -> Run<'a> {
    let installed = |file: &str, pointer: &str| {
        let settings: Value = serde_json::from_str(&chat.checkout.read(file)).unwrap();
        Run::shell(&chat.checkout, settings.pointer(pointer).unwrap().as_str().unwrap())
    };
    let run = match chat.agent {
        Terminal::Copilot => installed(".github/hooks/ridealong.json", "/hooks/Stop/0/command"),
        Terminal::Gemini => installed(".gemini/settings.json", "/hooks/AfterAgent/0/hooks/0/command"),
        Terminal::OpenCode => Run::ridealong(&chat.checkout, "hook opencode stop"),
    };
    run.stdin(chat.payload().to_string()).with_children()
}

fn turn(chat: &Session, text: &mut Text, bytes: usize) {
    chat.prompt(&text.take(200));
    chat.call("bash", json!({ "command": "cargo test" }), &text.take(bytes - 1000));
    chat.reply(&text.take(800));
}

pub fn turns(table: &mut Table) {
    for (agent, megabytes) in TERMINALS.into_iter().flat_map(|agent| [(agent, 1), (agent, 70)]) {
        let app = repository::with_files(1000);
        app.ok(&format!("install --agent {}", agent.name()));
        let (chat, mut text) = (Session::start(&app, agent), Text::new());
        (0..megabytes * 10).for_each(|_| turn(&chat, &mut text, 100_000));
        app.ok("sync --commit");
        let stop = stop_hook(&chat).before_each(|| turn(&chat, &mut text, 10_000));
        let work = format!("Stop hook, 10 KB turn, {megabytes} MB {} chat", agent.name());
        table.time(&work, &compare(100, stop, Run::git(&app)), 4.0);
    }
}

pub fn finding(table: &mut Table) {
    for agent in TERMINALS {
        let app = repository::with_files(1000);
        app.ok(&format!("install --agent {}", agent.name()));
        for project in 0..100 {
            let other = app.machine.folder(&format!("other-{project}"));
            (0..50).for_each(|_| Session::start(&other, agent).prompt("Hello"));
        }
        Session::start(&app, agent).say("Hello");
        let work = format!("`chat list` among 5,000 {} chats of other projects", agent.name());
        table.time(&work, &compare(15, Run::ridealong(&app, "chat list"), Run::git(&app)), 40.0);
    }
}
