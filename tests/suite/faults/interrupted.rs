//! Whatever stops a command, no file is damaged and the next run finishes the job.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::trial::{Trial, is_draft};
use crate::config::Tree;
use crate::support::chats::{Agent, BOTH, Chat, two_machines};
use crate::support::editors::{Composer, Window};
use crate::support::terminal::{Session, Terminal};
use crate::support::{Checkout, World, snapshot, write};

const AGENTS: &str =
    "--agent claude --agent codex --agent copilot --agent copilot-cli --agent cursor --agent gemini";

fn prompt(nth: usize) -> String {
    format!("MARK{nth} {}", "word ".repeat(1500))
}

/// The prompts' marks in each file under a folder that has any, apart from indexes.
fn marks(folder: &std::path::Path) -> Vec<Vec<usize>> {
    let of_log = |bytes: Vec<u8>| {
        let text = String::from_utf8(bytes).unwrap();
        let rows = text.lines().inspect(|row| drop(serde_json::from_str::<Value>(row).expect("a whole row")));
        rows.filter_map(|row| row.split_once("MARK")?.1.split(' ').next()?.parse().ok()).collect::<Vec<_>>()
    };
    let logs =
        snapshot(folder).into_iter().filter(|(path, _)| path.extension().is_some_and(|it| it == "jsonl"));
    let mut marks: Vec<_> = logs.map(|(_, bytes)| of_log(bytes)).filter(|marks| !marks.is_empty()).collect();
    marks.sort();
    marks
}

fn stored_marks(place: &Checkout) -> Vec<usize> {
    let mut marks = marks(&place.root.join(".chat-sync")).concat();
    marks.sort_unstable();
    marks
}

type AddTurn = Box<dyn Fn(&str)>;

/// A chat for each agent that keeps its chats in files.
fn chats(place: &Checkout) -> Vec<AddTurn> {
    let mut chats: Vec<AddTurn> = Vec::new();
    for chat in BOTH.map(|agent| Chat::start(place, agent)) {
        chats.push(Box::new(move |text| chat.turn(text)));
    }
    for session in [Terminal::Copilot, Terminal::Gemini].map(|agent| Session::start(place, agent)) {
        chats.push(Box::new(move |text| {
            session.prompt(text);
            session.reply("Done.");
        }));
    }
    let (session, composer) = (Window::open(place).start(), Composer::start(place));
    chats.push(Box::new(move |text| session.turn(text)));
    chats.push(Box::new(move |text| composer.turn(text, &[])));
    chats
}

/// Six chats that have gone on since `between` ran, and a new one. They hold the marks up to 20.
fn two_stages(place: &Checkout, between: impl Fn()) {
    place.ok(&format!("install {AGENTS}"));
    let (chats, mut prompts) = (chats(place), (0..).map(prompt));
    chats.iter().for_each(|turn| turn(&prompts.next().unwrap()));
    place.ok("chat export");
    between();
    chats.iter().chain(&chats).for_each(|turn| turn(&prompts.next().unwrap()));
    BOTH.iter().for_each(|&agent| Chat::start(place, agent).turn(&prompts.next().unwrap()));
}

#[test]
fn chat_export() {
    let app = World::new().machine("a").init("app");
    // Some of the segments can still grow.
    two_stages(&app, || drop(app.git("add .chat-sync/codex .chat-sync/gemini")));
    let finish = || {
        app.ok("chat export");
        stored_marks(&app)
    };
    let stored = Trial { place: &app, args: "chat export", input: String::new(), finish: &finish }.run();
    assert_eq!(stored, Vec::from_iter(0..20));
}

#[test]
fn chat_restore() {
    let (a, b) = two_machines();
    let window = Window::open(&b);
    let carry = || {
        a.push();
        b.git("-c core.hooksPath=/dev/null pull -q");
    };
    two_stages(&a, || {
        carry();
        b.ok(&format!("install {AGENTS}"));
        b.ok("chat restore");
    });
    a.ok("chat export");
    carry();
    let finish = || {
        b.ok("chat restore");
        b.ok("chat export").says("Nothing to export");
        let folders =
            [".claude", ".codex", ".copilot", ".cursor", ".gemini"].map(|name| b.machine.home.join(name));
        let prompts =
            BOTH.map(|agent| Chat::all(&b, agent).iter().map(|chat| chat.prompts().len()).sum::<usize>());
        (
            folders.iter().chain([&window.storage]).flat_map(|folder| marks(folder)).collect::<Vec<_>>(),
            prompts,
        )
    };
    let (mut marks, prompts) =
        Trial { place: &b, args: "chat restore", input: String::new(), finish: &finish }.run();
    marks.iter_mut().for_each(Vec::dedup);
    assert_eq!((marks.len(), marks.concat().len(), prompts), (8, 20, [4, 4]));
}

#[test]
fn a_chat_that_was_written_is_dated_by_the_next_restore() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Codex);
    chat.say("one");
    a.push();
    b.git("-c core.hooksPath=/dev/null pull -q");
    let index = b.machine.home.join(".codex/state_5.sqlite");
    write(&index, "Not a database, so the run stops after the chat is written.");
    assert_eq!(b.run("chat restore").code, 1);
    let (file, later) =
        (fs::File::open(chat.on(&b).path).unwrap(), SystemTime::now() + Duration::from_secs(999));
    file.set_modified(later).unwrap();
    fs::remove_file(index).unwrap();
    b.ok("chat restore");
    assert!(file.metadata().unwrap().modified().unwrap() < SystemTime::now());
}

#[test]
fn stop_hook() {
    for is_committed in [false, true] {
        let app = World::new().machine("a").init("app");
        let chat = Chat::start(app.install(), Agent::Claude);
        chat.say(&prompt(0));
        if is_committed {
            app.commit("Work");
        }
        chat.turn(&prompt(1));
        let finish = || {
            chat.say(&prompt(2));
            stored_marks(&app)
        };
        let trial = Trial {
            place: &app,
            args: "hook claude stop",
            input: chat.payload().to_string(),
            finish: &finish,
        };
        assert_eq!(trial.run(), [0, 1, 2]);
    }
}

fn texts(folder: &std::path::Path) -> Vec<(PathBuf, String)> {
    snapshot(folder).into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
}

#[test]
fn install() {
    let app = World::new().machine("a").init("app");
    for folder in [".claude", ".codex", ".gemini", ".cursor"] {
        app.machine.folder(folder);
    }
    app.write(".claude/settings.json", format!("// Mine.\n{:#}\n", json!({ "env": { "LONG": prompt(0) } })));
    for (hook, script) in
        [("post-merge", "#!/bin/sh\ntrue\n"), ("post-commit", "#!/usr/bin/env python3\npass\n")]
    {
        let path = app.root.join(".git/hooks").join(hook);
        write(&path, script);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let all = || [texts(&app.root), texts(&app.root.join(".git/hooks"))];
    let before = all();
    let finish = || {
        app.ok("install");
        let installed = all();
        app.ok("uninstall");
        assert_eq!(all(), before);
        installed
    };
    let [files, _] = Trial { place: &app, args: "install", input: String::new(), finish: &finish }.run();
    assert!(files.iter().any(|(path, _)| path.ends_with(".gemini/settings.json")));
}

#[test]
fn config_apply() {
    let tree = Tree::inside(World::new().machine("a").init("app"), "claude codex gemini opencode");
    tree.write(".mcp.json", json!({ "mcpServers": { "mine": { "command": prompt(0) } } }).to_string());
    tree.fill();
    tree.source("commands/old.md", "Go.\n");
    tree.config("apply");
    tree.delete(".agentsync/commands/old.md");
    tree.server("more", "command = \"more\"");
    tree.source("memory/fragments/style.md", prompt(1));
    tree.source("skills/new/SKILL.md", format!("---\nname: new\ndescription: New\n---\n{}\n", prompt(2)));
    let finish = || {
        tree.config("apply");
        tree.assert_clean();
        texts(&tree.root)
    };
    let files =
        Trial { place: &tree, args: "config apply --scope project", input: String::new(), finish: &finish }
            .run();
    let has =
        |name: &str, text: &str| files.iter().any(|file| file.0.ends_with(name) && file.1.contains(text));
    assert!(
        has(".mcp.json", "MARK0")
            && has(".mcp.json", "more")
            && has("AGENTS.md", "MARK1")
            && !has("old.md", "")
    );
}

#[test]
fn plan_sync() {
    let app = World::new().machine("a").init("app");
    let plan = |name: &str, steps: usize| {
        let steps: String = (1..=steps).map(|nth| format!("{nth}. Build {name} part {nth}\n")).collect();
        app.write(
            format!(".cursor/plans/{name}.md"),
            format!("# The {name}\n\n{}\n\n## Steps\n\n{steps}", prompt(0)),
        );
    };
    plan("store", 3);
    app.ok("install --agent cursor");
    app.ok("plan sync --import-tasks");
    plan("store", 9);
    plan("search", 4);
    let finish = || {
        app.ok("plan sync --import-tasks");
        let column = |args: &str, member: &str| {
            let rows = app.ok(args).json();
            let mut column: Vec<_> =
                rows.as_array().unwrap().iter().map(|row| row[member].to_string()).collect();
            column.sort();
            column
        };
        (column("task list --json", "id"), column("plan list --json", "title"))
    };
    let (tasks, plans) =
        Trial { place: &app, args: "plan sync --import-tasks", input: String::new(), finish: &finish }.run();
    assert_eq!((tasks.len(), plans.len()), (13, 2));
}

#[test]
fn what_kills_leave_does_not_pile_up() {
    let app = World::new().machine("a").init("app");
    let chat = Chat::start(app.install(), Agent::Claude);
    chat.say(&prompt(0));
    chat.turn(&prompt(1));
    let drafts = || snapshot(&app.root.join(".git")).into_keys().filter(|path| is_draft(path)).count();
    for _ in 0..4 {
        app.shell("ulimit -c 0; ulimit -f 8; exec ridealong chat export", "");
        assert_eq!(drafts(), 1);
    }
    let stray = format!(".chat-sync/claude/{}.000002-killed.part", chat.id);
    app.write(&stray, "{\"half");
    app.delete_private_state();
    app.ok("chat export");
    assert_eq!((drafts(), app.root.join(stray).exists()), (0, false));
}
