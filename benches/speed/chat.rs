//! Export, restore and their hooks.

use std::fs;

use serde_json::{Value, json};

use crate::corpus::{self, Text};
use crate::measure::{Run, compare, is_installed};
use crate::repository;
use crate::support::Checkout;
use crate::support::chats::{Agent, BOTH, Chat, claude_folder};
use crate::table::Table;

const MB: u64 = 1_000_000;

/// The command that `install` gave the agent for an event.
pub fn installed_hook<'a>(chat: &Chat, event: &str) -> Run<'a> {
    let file = if chat.agent == Agent::Claude { ".claude/settings.json" } else { ".codex/hooks.json" };
    let settings: Value = serde_json::from_str(&chat.checkout.read(file)).unwrap();
    let command = settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
    Run::shell(&chat.checkout, command).stdin(chat.payload().to_string()).with_children()
}

pub fn turn(table: &mut Table) {
    for (agent, size) in BOTH.into_iter().flat_map(|agent| [(agent, 1), (agent, 70)]) {
        let app = repository::with_files(1000);
        let (chat, mut text) = (corpus::chat_of(app.install(), agent, size * MB), Text::new());
        app.ok("sync --commit");
        let stop = installed_hook(&chat, "Stop").before_each(|| corpus::turn(&chat, &mut text, 10_000));
        table.time(
            &format!("Stop hook, 10 KB turn, {size} MB {} chat", agent.name()),
            &compare(100, stop, Run::git(&app)),
            4.0,
        );
        if (agent, size) == (Agent::Claude, 70) {
            let after_commit = installed_hook(&chat, "Stop").before_each(|| {
                app.commit("Work");
                corpus::turn(&chat, &mut text, 10_000);
            });
            table.time("The same, the first after a commit", &compare(30, after_commit, Run::git(&app)), 4.0);
            let export =
                Run::ridealong(&app, "chat export").before_each(|| corpus::turn(&chat, &mut text, 10_000));
            table.time("The same, with `chat export`", &compare(50, export, Run::git(&app)), 4.0);
        }
    }
}

pub fn many(table: &mut Table) {
    let app = repository::with_files(1000);
    corpus::small_chats(app.install(), 10_000);
    app.ok("sync --commit");
    app.git("push -q");
    let idle = Run::new(&app, &format!("'{}' 0", app.root.join(".git/hooks/post-merge").display()));
    table.time("Git hook with nothing new, 10,000 chats", &compare(100, idle, Run::git(&app)), 3.0);
    let (chat, mut text) = (Chat::start(&app, Agent::Claude), Text::new());
    let stop = installed_hook(&chat, "Stop").before_each(|| corpus::turn(&chat, &mut text, 10_000));
    table.time("Stop hook, 10 KB turn, 10,000 chats", &compare(50, stop, Run::git(&app)), 4.0);
    table.note(
        "Start hook, 10,000 chats",
        &compare(10, installed_hook(&chat, "SessionStart"), Run::git(&app)),
    );
    crate::history::search(table, &app, "10,000 chats", "main.rs");
    let look = format!("find .chat-sync '{}' -empty", claude_folder(&app).display());
    table.note(
        "Floor: `find` on the 20,000 files of those chats",
        &compare(15, Run::new(&app, &look), Run::git(&app)),
    );
    for command in ["chat list", "status"] {
        table.time(
            &format!("`{command}`, 10,000 chats"),
            &compare(15, Run::ridealong(&app, command), Run::git(&app)),
            40.0,
        );
        table.size(
            &format!("`{command}`, 10,000 chats, peak memory"),
            Run::ridealong(&app, command).peak_memory(),
            128 * MB,
        );
    }
}

fn first_export(app: &Checkout) -> Run<'_> {
    Run::ridealong(app, "chat export").before_each(|| {
        drop(fs::remove_dir_all(app.root.join(".chat-sync/claude")));
        app.delete_private_state();
    })
}

/// Restores on a second machine, which shares the first one's checkout.
fn first_restore(app: &Checkout) -> Run<'_> {
    let home = app.machine.home.join("second");
    Run::ridealong(&app.with_var("CLAUDE_CONFIG_DIR", &home), "chat restore").before_each(move || {
        drop(fs::remove_dir_all(&home));
        app.delete_private_state();
    })
}

pub fn bulk(table: &mut Table) {
    for (kind, size) in [("real", 10), ("real", 350), ("generated", 100)] {
        let app = repository::with_files(1000);
        app.install();
        match kind {
            "real" if !corpus::real_chats(&app, size * MB as usize) => continue,
            "real" => {}
            _ => (0..size).for_each(|_| drop(corpus::chat_of(&app, Agent::Claude, MB))),
        }
        let (native, copy) =
            (corpus::size_of(&claude_folder(&app)), || Run::copy(&app, &claude_folder(&app)));
        let chats = format!("{} MB of {kind} chats", native / MB);
        table.time(&format!("First export, {chats}"), &compare(7, first_export(&app), copy()), 5.0);
        table.time(&format!("Restore, {chats}"), &compare(7, first_restore(&app), copy()), 3.0);
        if kind == "real" {
            if size == 10 && is_installed("gitleaks") {
                let scan = format!(
                    "gitleaks detect --no-git --exit-code 0 --source '{}'",
                    claude_folder(&app).display()
                );
                table.note(
                    "The same export, against gitleaks' scan alone",
                    &compare(3, first_export(&app), Run::new(&app, &scan)),
                );
            }
            table.size(
                &format!("Stored bytes, {chats}"),
                corpus::size_of(&app.root.join(".chat-sync")),
                native / 2,
            );
        }
    }
}

pub fn memory(table: &mut Table) {
    for (size, line) in [(150, 0), (150, 60)] {
        let app = repository::with_files(10);
        let chat = corpus::chat_of(app.install(), Agent::Claude, (size - line) * MB);
        chat.claude_reply(
            json!({ "type": "text", "text": Text::new().take((line * MB) as usize) }),
            "end_turn",
        );
        let (what, limit) =
            (format!("{size} MB chat{}", if line > 0 { ", 60 MB line" } else { "" }), (64 + 3 * line) * MB);
        table.size(&format!("Export, peak memory, {what}"), first_export(&app).peak_memory(), limit);
        table.size(&format!("Restore, peak memory, {what}"), first_restore(&app).peak_memory(), limit);
    }
}
