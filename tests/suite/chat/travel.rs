//! A chat goes from one machine to another, and back.

use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::chats::{Agent, BOTH, Chat, two_machines};
use crate::support::{World, snapshot};

#[test]
fn there_and_back_through_hooks_alone() {
    for agent in BOTH {
        let (a, b) = two_machines();
        let chat = Chat::start(&a, agent);
        chat.say("one");
        chat.say("two");
        a.push();
        b.try_git("pull -q").success().says("1 chat restored");
        assert_eq!(chat.on(&b).prompts(), ["one", "two"]);

        chat.on(&b).say("three");
        b.push();
        let original = chat.text();
        a.git("pull -q");
        assert_eq!(chat.prompts(), ["one", "two", "three"]);
        assert!(chat.text().starts_with(&original), "the original keeps every byte");
        for side in [&a, &b] {
            assert_eq!(Chat::all(side, agent).len(), 1);
            side.delete_private_state();
            side.ok("sync").says("Nothing to export");
            assert_eq!(side.git("status --porcelain"), "");
        }
    }
}

#[test]
fn a_chat_continued_on_both_sides_keeps_both_endings() {
    for agent in BOTH {
        let (a, b) = two_machines();
        let chat = Chat::start(&a, agent);
        chat.say("shared");
        a.push();
        b.git("pull -q");
        chat.say("on a");
        chat.on(&b).say("on b");
        a.push();
        b.commit("Work");
        b.git("pull -q --rebase");
        b.git("push -q");
        a.git("pull -q");

        let other = |side| Chat::all(side, agent).into_iter().find(|other| other.id != chat.id).unwrap();
        assert_eq!(chat.prompts(), ["shared", "on a"]);
        assert_eq!(other(&a).prompts(), ["shared", "on b"]);
        assert_eq!(chat.on(&b).prompts(), ["shared", "on b"]);
        assert_eq!(other(&b).prompts(), ["shared", "on a"]);
        let home: String = snapshot(&a.machine.home.join(format!(".{}", agent.name())))
            .values()
            .map(|bytes| String::from_utf8_lossy(bytes))
            .collect();
        assert!(home.contains("shared (other ending)"));

        // The fork knows its origin, also without the private state, and its turns reach the chat it came from.
        a.delete_private_state();
        other(&a).say("more on b's ending");
        a.push();
        b.git("pull -q");
        assert_eq!(chat.on(&b).prompts(), ["shared", "on b", "more on b's ending"]);
        assert_eq!(Chat::all(&b, agent).len(), 2);
        let listed = b.ok("chat list --json").json();
        assert_eq!(
            (listed.as_array().unwrap().len(), &listed[0]["endings"], &listed[0]["title"]),
            (1, &json!(2), &json!("shared"))
        );
    }
}

#[test]
fn merely_opening_a_chat_is_no_fork_and_stores_nothing() {
    for agent in BOTH {
        let (a, b) = two_machines();
        let chat = Chat::start(&a, agent);
        chat.say("one");
        a.push();
        b.git("pull -q");
        let opened = chat.on(&b);
        opened.add_context();
        if agent == Agent::Claude {
            opened.claude_row(json!({ "type": "user", "message": { "role": "user", "content": [{ "type": "text", "text": "<command-name>/exit</command-name>" }] } }));
        }
        opened.fire("end");
        assert_eq!(b.git("status --porcelain"), "");

        chat.say("two");
        a.push();
        b.git("pull -q");
        assert_eq!(Chat::all(&b, agent).len(), 1);
        assert_eq!(opened.prompts(), ["one", "two"]);
    }
}

#[test]
fn the_root_becomes_this_checkouts() {
    for agent in BOTH {
        let (a, b) = two_machines();
        a.write("web/index.html", "");
        let (chat, root) = (Chat::start(&a.at("web"), agent), a.root.display());
        chat.say(&format!("compare {root}/x with {root}-old/x"));
        a.push();
        b.git("pull -q");
        assert_eq!(
            chat.on(&b.at("web")).prompts(),
            [format!("compare {}/x with {root}-old/x", b.root.display())]
        );
    }
}

#[test]
fn the_agents_homes_can_be_moved() {
    for agent in BOTH {
        let (a, b) = two_machines();
        let [a, b] = [a, b].map(|side| {
            side.with_var("CLAUDE_CONFIG_DIR", side.machine.home.join("c"))
                .with_var("CODEX_HOME", side.machine.home.join("x"))
        });
        let chat = Chat::start(&a, agent);
        chat.turn("one");
        a.ok("sync --commit");
        a.git("push -q");
        b.git("pull -q");
        assert_eq!(chat.on(&b).prompts(), ["one"]);
        assert!(!b.machine.home.join(".claude").exists() && !b.machine.home.join(".codex").exists());
    }
}

#[test]
fn install_in_a_fresh_clone_restores_that_persons_chats() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("mine");
    a.push();

    let mine = a.machine.world.machine("c").clone_remote("app");
    mine.ok("install").says("Restored 1 chat");
    assert_eq!(chat.on(&mine).prompts(), ["mine"]);
    let theirs = a.machine.world.machine_of("d", "Other").clone_remote("app");
    theirs.ok("install").says("1 chat by others");
    assert!(Chat::all(&theirs, Agent::Claude).is_empty());
    assert_eq!(theirs.git("status --porcelain"), "");

    theirs.git("config ridealong.me DEV@example.com");
    theirs.git("commit -q --allow-empty -m Any");
    assert_eq!(chat.on(&theirs).prompts(), ["mine"]);
}

#[test]
fn a_teammates_turns_wait_until_asked_for() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("mine");
    a.push();
    let theirs = a.machine.world.machine_of("d", "Other").clone_remote("app");
    theirs.install().ok("chat restore");
    chat.on(&theirs).say("theirs");
    theirs.push();

    a.try_git("pull -q").says("1 chat by others waiting");
    assert_eq!(chat.prompts(), ["mine"]);
    assert_eq!(a.try_git("commit -q --allow-empty -m Any").stderr, "", "it is said once");
    a.ok("chat restore");
    assert_eq!(chat.prompts(), ["mine", "theirs"]);
}

#[test]
fn two_clones_on_one_machine_each_get_the_chat() {
    for agent in BOTH {
        let (a, _) = two_machines();
        let chat = Chat::start(&a, agent);
        chat.say("one");
        a.push();
        let second = a.machine.clone_remote("alex.k/app2");
        let copy = Chat::all(second.install(), agent).pop().unwrap();
        copy.say("two");
        second.push();
        a.git("pull -q");
        assert_eq!(chat.prompts(), ["one", "two"]);
    }
}

#[test]
fn a_chat_that_the_agent_deleted_stays_and_comes_back_fresh() {
    let checkout = World::new().machine("a").init("app");
    let chat = Chat::start(checkout.install(), Agent::Claude);
    let long_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(90 * 24);
    chat.claude_row(
        json!({ "type": "user", "timestamp": long_ago, "message": { "role": "user", "content": "old" } }),
    );
    checkout.ok("chat export");
    std::fs::remove_file(&chat.path).unwrap();
    checkout.ok("chat export");
    assert!(checkout.store().contains("\"old\""));

    let modified = |chat: &Chat| chat.path.metadata().unwrap().modified().unwrap();
    let newer = Chat::start(&checkout, Agent::Claude);
    newer.turn("new");
    checkout.ok("chat restore");
    assert!(modified(&chat) > SystemTime::now() - Duration::from_secs(3600), "the clean-up would take it");
    assert!(modified(&chat) < modified(&newer), "`--continue` would take it");
}
