//! The rules that keep the store out of git's way.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::chats::{Agent, BOTH, Chat, two_machines};

#[test]
fn turns_share_a_segment_until_git_knows_it() {
    for agent in BOTH {
        let (a, _) = two_machines();
        let chat = Chat::start(&a, agent);
        chat.say("one");
        a.write("other", "the index changes");
        a.git("add other");
        chat.say("two");
        assert_eq!(a.segments().len(), 1);
        a.git("add -A");
        chat.say("three");
        assert_eq!(a.segments().len(), 2);
        assert_eq!(a.git("diff --name-only"), "");
        assert_eq!(a.store().matches("\"one\"").count(), 1);
    }
}

#[test]
fn a_pushed_segment_is_not_extended_after_a_reset() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("one");
    a.push();
    a.git("reset -q HEAD~");
    chat.say("two");
    a.commit("Again");
    a.git("pull -q --no-edit");
    assert_eq!(a.segments().len(), 2);
}

#[test]
fn racing_with_git_add_never_leaves_a_tracked_file_modified() {
    let (a, _) = two_machines();
    let (chat, done) = (Chat::start(&a, Agent::Claude), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                a.git("commit -q --allow-empty -m Race");
                a.git("add --ignore-removal .chat-sync");
            }
        });
        (0..60).for_each(|turn| chat.say(&format!("turn {turn}")));
        done.store(true, Ordering::Relaxed);
    });
    assert_eq!(a.git("diff --name-only"), "");
    a.ok("sync").says("Nothing to export");
}

#[test]
fn a_new_turn_brings_back_the_ranges_that_the_work_tree_lacks() {
    for agent in BOTH {
        let (a, b) = two_machines();
        let chat = Chat::start(&a, agent);
        chat.say("one");
        a.git("clean -fdq");
        chat.fire("end");
        assert!(a.segments().is_empty(), "a hook exports only a chat that grew");
        a.ok("status").says("1 chat not exported");
        chat.say("two");
        a.push();
        b.git("pull -q");
        assert_eq!(chat.on(&b).prompts(), ["one", "two"]);
    }
}

#[test]
fn a_gap_is_filled_from_history_or_reported() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("one");
    a.commit("First");
    chat.say("two");
    a.commit("Second");
    a.git("revert --no-edit HEAD~");
    a.git("push -q");
    b.git("pull -q");
    assert_eq!(chat.on(&b).prompts(), ["one", "two"]);

    let shallow = a.machine.world.machine("c").folder("app");
    shallow.git(&format!("clone -q --depth 1 'file://{}' .", a.machine.world.remote().display()));
    let restored = shallow.run("chat restore");
    assert_eq!(restored.says("turns before this segment").says(&chat.id).code, 1);
    assert!(Chat::all(&shallow, Agent::Claude).is_empty());
}

#[test]
fn both_endings_survive_a_squash() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("shared");
    a.push();
    b.git("pull -q");
    chat.say("on a");
    a.push();
    b.git("switch -qc topic");
    for prompt in ["on b", "again on b"] {
        chat.on(&b).say(prompt);
        b.commit("Step");
    }
    b.git("switch -q main");
    b.git("pull -q");
    b.git("merge -q --squash topic");
    b.push();

    let fresh = a.machine.world.machine("c").clone_remote("app");
    fresh.ok("chat restore");
    let mut endings: Vec<_> = Chat::all(&fresh, Agent::Claude).iter().map(Chat::prompts).collect();
    endings.sort();
    assert_eq!(endings, [vec!["shared", "on a"], vec!["shared", "on b", "again on b"]]);
}

#[test]
fn a_very_long_line_is_stored_in_files_that_hosts_accept() {
    let (a, b) = two_machines();
    let (chat, output) = (Chat::start(&a, Agent::Codex), "é".repeat(5 << 20));
    chat.prompt("one");
    chat.call("exec_command", json!({ "cmd": "yes" }), &output);
    chat.reply("Done.");
    chat.fire("stop");
    assert!(crate::support::snapshot(&a.root.join(".chat-sync")).values().all(|file| file.len() <= 4 << 20));
    a.push();
    b.git("pull -q");
    assert!(chat.on(&b).text().contains(&output));
}

#[test]
fn a_chat_outlives_its_work_tree() {
    let (a, _) = two_machines();
    a.git("worktree add -q ../side");
    let chat = Chat::start(&a.at("../side"), Agent::Claude);
    chat.say("in the work tree");
    assert_ne!(a.try_git("worktree remove ../side").code, 0);
    a.git("worktree remove --force ../side");
    a.delete_private_state();
    a.ok("chat export");
    assert!(a.store().contains("in the work tree"));
}

#[test]
fn a_chat_belongs_by_its_working_folder() {
    for agent in BOTH {
        let (a, _) = two_machines();
        // Claude Code gives this folder the same name as ours.
        Chat::start(&a.machine.init("alex-k/app"), agent).turn("a namesake");
        Chat::start(&a.machine.init("alex.k/app-old"), agent).turn("a sibling");
        Chat::start(&a.machine.init("alex.k/app/vendor/lib"), agent).turn("a nested repository");
        Chat::start(&a.at("docs"), agent).turn("a subfolder");
        a.ok("chat export").says("of 1 chat");
        assert!(a.store().contains("a subfolder"));
    }
}

#[test]
fn searches_and_diffs_do_not_show_stored_chats() {
    let (a, _) = two_machines();
    Chat::start(&a, Agent::Claude).say("a telling phrase");
    a.commit("Chat");
    assert!(!a.git("show").contains("a telling phrase"));
    assert_eq!(a.read(".chat-sync/.ignore").lines().last(), Some("*"));
}
