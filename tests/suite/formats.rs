//! What format 1 wrote stays readable. The files in `fixtures/format-1/` are never written again.

use std::path::Path;

use serde_json::Value;

use crate::support::chats::{Agent, Chat, claude_folder};
use crate::support::editors::Window;
use crate::support::{Checkout, World, snapshot, write};

/// Copies a part of the fixture, with the writer's home folder turned into `home`.
fn unpack(part: &str, to: &Path, home: &str) {
    for (name, bytes) in snapshot(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/format-1").join(part))
    {
        write(&to.join(name), String::from_utf8(bytes).unwrap().replace(HOME, home));
    }
}

const HOME: &str = "/home/dev";
const CONSENT: &str = include_str!("../../fixtures/format-1/ridealong.json");

fn clone_with(store: &str) -> Checkout {
    let app = World::new().machine("a").init("app");
    unpack(store, &app.root.join(format!(".{store}")), HOME);
    app.write(".git/ridealong.json", CONSENT);
    app
}

fn rows(list: Value, members: &[&str]) -> Vec<String> {
    let row = |row: &Value| {
        members.iter().map(|&member| row[member].as_str().unwrap()).collect::<Vec<_>>().join(": ")
    };
    let mut rows: Vec<_> = list.as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

#[test]
fn the_chats_of_every_agent_are_listed_and_restored() {
    let app = clone_with("chat-sync");
    let mut listed = rows(app.ok("chat list --json").json(), &["agent", "title"]);
    listed.dedup();
    let mut expected = vec!["claude: Login fix".to_owned()];
    expected.extend(
        ["codex", "copilot-cli", "copilot", "cursor", "gemini", "opencode"]
            .map(|name| format!("{name}: Ask {name}")),
    );
    assert_eq!(listed, expected);
    app.ok("chat show ses_").says("Ask opencode").says("Done.");

    let window = Window::open(&app);
    app.ok("chat restore --agent claude --agent codex --agent copilot --agent copilot-cli --agent cursor --agent gemini");
    let mut endings: Vec<_> = Chat::all(&app, Agent::Claude).iter().map(Chat::prompts).collect();
    endings.sort();
    assert_eq!(
        endings,
        [["Ask claude", "Go left"], ["Ask claude", "Go right"]],
        "the forgotten chat stays out"
    );
    let side = snapshot(&claude_folder(&app))
        .into_iter()
        .find(|(path, _)| path.ends_with("subagents/agent-a1.jsonl"));
    assert!(String::from_utf8(side.unwrap().1).unwrap().contains("Look around"));
    assert_eq!(Chat::all(&app, Agent::Codex)[0].prompts(), ["Ask codex"]);
    assert_eq!(window.chats()[0].prompts(), ["Ask copilot"]);
    // Today's keys and digests are those in the files.
    app.ok("chat export").says("Nothing to export");
}

#[test]
fn plans_and_tasks_are_read_and_keep_their_ids() {
    let app = clone_with("plan-sync");
    let tasks = || rows(app.ok("task list --json").json(), &["title", "status"]);
    let expected = [
        "Build the index: done",
        "Rank the results. Depends on step 1: pending",
        "Write the manual: pending",
    ];
    assert_eq!(tasks(), expected);
    let plan = "# Add search\n\n## Steps\n\n1. Build the index\n2. Rank the results. Depends on step 1\n";
    assert_eq!(app.ok("plan show add-search").stdout, plan);
    app.write("docs/search.md", plan);
    app.ok("plan sync --import-tasks --plan-file docs/search.md").says("0 changed");
    assert_eq!(tasks(), expected);
}

#[test]
fn consent_is_obeyed_and_a_newer_one_refused() {
    let app = clone_with("plan-sync");
    Chat::start(&app, Agent::Codex).say("Hello");
    assert!(app.store().contains("Hello"));
    app.write(".git/ridealong.json", CONSENT.replace("\"version\": 1", "\"version\": 2"));
    assert_eq!(app.run("chat export").says("upgrade ridealong").code, 1);
}

#[cfg(unix)]
#[test]
fn config_knows_what_it_wrote_and_can_revert_it() {
    let tree = crate::config::Tree::user("claude");
    let home = tree.root.to_str().unwrap();
    let state =
        format!(".agentsync/.state/ridealong/user-{:016x}", xxhash_rust::xxh3::xxh3_64(home.as_bytes()));
    unpack("config-state", &tree.root.join(state), home);
    tree.write(".claude/commands/ship.md", "Ship it twice.\n");
    tree.source("commands/ship.md", "Ship it thrice.\n");
    // Without the ledger this would be someone else's file, and stay.
    tree.config("apply");
    assert_eq!(tree.read(".claude/commands/ship.md"), "Ship it thrice.\n");
    tree.config("revert --all --to 1");
    assert_eq!(tree.read(".claude/commands/ship.md"), "Ship it.\n");
}
