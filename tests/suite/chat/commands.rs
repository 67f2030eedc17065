//! `chat list`, `chat forget`, `chat scrub`, `status` and `sync`.

use serde_json::json;

use crate::support::chats::{Agent, Chat, two_machines};
use crate::support::snapshot;

#[test]
fn list_and_status_follow_a_chat_through_every_state() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    let state =
        |side: &crate::support::Checkout| side.ok("chat list --all --json").json()[0]["state"].clone();
    chat.turn("Fix the\n\u{1b}[31mlogin");
    assert_eq!((a.ok("chat list --json").json(), state(&a)), (json!([]), json!("not-exported")));
    a.ok("status").says("1 chat not exported").says("ridealong chat export");
    chat.say("two");
    assert_eq!(state(&a), "not-committed");
    a.ok("status").says("1 chat not committed").says("ridealong sync --commit");
    a.push();
    assert_eq!(state(&a), "synced");
    a.ok("status").says("Nothing to do");

    b.git("-c core.hooksPath=/dev/null pull -q");
    b.ok("status").says("1 chat not restored").says("ridealong chat restore");
    let listed = b.ok("chat list --json").json()[0].take();
    for (key, value) in [
        ("id", json!(chat.id)),
        ("agent", json!("claude")),
        ("author", json!("Dev")),
        ("turns", json!(2)),
        ("state", json!("not-restored")),
    ] {
        assert_eq!(listed[key], value);
    }
    assert!(!b.ok("chat list").says("Fix the").says(&chat.id[..8]).stdout.contains('\u{1b}'));
}

#[test]
fn dry_runs_change_nothing() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.turn("one");
    a.ok("chat export --dry-run").says("Would export 1 turn of 1 chat");
    a.ok("sync --commit --dry-run");
    assert_eq!(a.git("status --porcelain"), "");
    a.ok("chat export").says("Exported 1 turn");
    a.push();
    b.git("-c core.hooksPath=/dev/null pull -q");
    let before = snapshot(&b.machine.home);
    b.ok("chat restore --dry-run").says("Would restore 1 chat");
    b.ok(&format!("chat forget {} --dry-run", chat.id));
    assert!(snapshot(&b.machine.home) == before);
}

#[test]
fn sync_commits_its_own_paths_and_leaves_staged_work() {
    let (a, _) = two_machines();
    Chat::start(&a, Agent::Codex).turn("one");
    a.write("README.md", "staged");
    a.git("add README.md");
    a.write("README.md", "staged, then changed");
    a.ok("sync --commit").says("Committed");
    assert!(a.git("show --name-only --format=").lines().all(|path| path.starts_with(".chat-sync/codex/")));
    assert_eq!(a.git("status --porcelain"), "MM README.md\n");
    a.ok("sync --commit").says("Nothing to commit");
}

#[test]
fn a_forgotten_chat_stays_out_on_every_machine() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("regrettable");
    a.push();
    b.git("pull -q");
    chat.on(&b).say("meanwhile");
    b.commit("Meanwhile");

    assert_eq!(a.run("chat forget zz").says("chat list").code, 1);
    a.ok(&format!("chat forget {}", &chat.id[..6])).says("history");
    chat.say("later");
    assert!(a.segments().is_empty() && chat.path.exists());
    a.push();

    b.git("pull -q --no-edit");
    b.ok("status").says(&format!("ridealong chat forget {}", chat.id));
    b.ok(&format!("chat forget {}", chat.id));
    b.delete_private_state();
    chat.on(&b).say("later");
    b.ok("chat export");
    assert!(b.segments().is_empty());
    assert_eq!(b.ok("chat list --all --json").json(), json!([]));
}

#[test]
fn git_takes_no_scrubbed_segment_for_a_rename() {
    let (a, _) = two_machines();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let words: Vec<String> = (0..300).map(|_| random.u32(..).to_string()).collect();
        Chat::start(&a, Agent::Claude).turn(&format!("{} marmalade", words.join(" ")));
    }
    a.ok("sync --commit");
    a.with_var("DOOR_PASSWORD", "marmalade").ok("chat scrub");
    a.commit("Scrub");
    assert_eq!(a.git("diff --name-only --diff-filter=D HEAD~").lines().count(), 200);
}

#[test]
fn an_id_that_names_no_chat_is_an_error() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("one");
    for command in ["export", "restore"] {
        a.ok(&format!("chat {command} {}", chat.id));
        assert_eq!(a.run(&format!("chat {command} {} zzzz", chat.id)).says("\"zzzz\"").code, 1);
    }
    a.ok(&format!("chat forget {}", chat.id));
    assert_eq!(a.run(&format!("chat export {}", chat.id)).says("forgotten").code, 1);
}

#[test]
fn broken_settings_show_in_status_and_at_the_next_commit() {
    let (a, _) = two_machines();
    a.write(".ridealong.toml", "[chat]\nkeep_outside_read = true\n");
    a.ok("status").says(".ridealong.toml:2");
    Chat::start(&a, Agent::Claude).say("one");
    assert_eq!(a.ok("status --json").json()["failed"].as_array().unwrap().len(), 1);
    a.try_git("commit --allow-empty -qm Work").says("could not be saved");
    let synced = a.run("sync");
    assert_eq!((synced.stdout.as_str(), synced.stderr.matches("error:").count()), ("", 1));
}

#[test]
fn a_remote_that_came_after_install_is_pointed_out() {
    let (a, _) = two_machines();
    a.git("remote rename origin github");
    a.ok("status").says("no remote `origin`").says("ridealong install");
    a.run("doctor").says("no remote `origin`");
    a.ok("install");
    a.ok("status").says("Nothing to do");
}

#[test]
fn two_clones_can_scrub_the_same_chat() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("the door code is marmalade");
    a.push();
    b.git("pull -q");
    for side in [&a, &b] {
        side.with_var("DOOR_PASSWORD", "marmalade").ok("chat scrub").says("1 redaction").says("history");
        assert!(!side.store().contains("marmalade"));
        side.commit("Scrub");
    }
    a.git("push -q");
    b.git("pull -q --no-edit");
    chat.say("two");
    a.ok("chat export").says("Nothing to export");
    assert!(!a.store().contains("marmalade"), "export does not bring it back");
    assert_eq!(Chat::all(&b, Agent::Claude).len(), 1);
}

#[test]
fn two_clones_can_scrub_a_record_that_is_stored_in_parts() {
    let (a, b) = two_machines();
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<String> = (0..900_000).map(|_| random.u32(..).to_string()).collect();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say(&format!("{} marmalade", words.join(" ")));
    a.push();
    b.git("pull -q");
    for side in [&a, &b] {
        side.with_var("DOOR_PASSWORD", "marmalade").ok("chat scrub").says("1 redaction");
        side.commit("Scrub");
    }
    a.git("push -q");
    b.git("pull -q --no-edit");
    let shown = b.ok(&format!("chat show {} --format json", chat.id)).json();
    assert!(shown["turns"][0]["prompt"].as_str().unwrap().starts_with(&words.join(" ")));
}
