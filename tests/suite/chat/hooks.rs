//! Hooks never hurt, and lose nothing.

use serde_json::json;

use crate::support::World;
use crate::support::chats::{Agent, BOTH, Chat, eventually, two_machines};

#[test]
fn a_hook_exits_0_and_stays_silent_on_anything() {
    let (a, _) = two_machines();
    let inputs: [&[u8]; 5] = [
        b"",
        b"[]",
        b"{\"session_id\":3",
        b"\xff\xfe",
        br#"{"session_id":"../x","transcript_path":"/","cwd":"/nowhere"}"#,
    ];
    for place in [&a, &a.machine.folder("no repository")] {
        for args in [
            "",
            "--help",
            "claude",
            "claude nonsense",
            "nobody stop",
            "git",
            "git post-merge 0",
            "codex start --what",
            "claude end",
        ] {
            for input in inputs {
                assert_eq!(place.run_with_input(&format!("hook {args}"), input).success().stdout, "");
            }
        }
    }
    assert_eq!(a.git("status --porcelain"), "");
}

#[test]
fn the_log_says_what_a_hook_did_and_not_what_was_said() {
    let (a, _) = two_machines();
    let log = a.machine.home.join("hooks.log");
    let chat = Chat::start(&a.with_var("RIDEALONG_LOG", &log), Agent::Claude);
    chat.say("A private prompt");
    let log = std::fs::read_to_string(log).unwrap();
    assert!(
        log.contains("hook claude stop") && log.contains(&chat.id) && log.contains("exported 1 chat"),
        "{log}"
    );
    assert!(!log.contains("private"), "{log}");
}

#[test]
fn a_reply_that_lags_the_stop_event_is_stored() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("one");
    chat.fire("prompt");
    chat.prompt("two");
    let mut payload = chat.payload();
    payload["last_assistant_message"] = json!("The late reply.");
    a.run_with_input("hook claude stop", format!("\u{feff}{payload}")).success();
    assert!(!a.store().contains("\"two\""), "the hook returned, and left the half turn");
    chat.reply("The late reply.");
    eventually(|| a.store().contains("The late reply."));
}

#[test]
fn a_whole_turn_that_lags_is_stored_also_when_earlier_ones_go_out_first() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.prompt("long ago");
    chat.claude_row(json!({ "type": "assistant", "timestamp": "2026-01-01T00:00:00Z", "message": { "content": "Done." } }));
    chat.fire("prompt");
    chat.fire("stop");
    chat.turn("flushed late");
    eventually(|| a.store().contains("flushed late"));
}

#[test]
fn while_a_turn_runs_only_whole_turns_are_exported() {
    for agent in BOTH {
        let (a, _) = two_machines();
        let chat = Chat::start(&a, agent);
        chat.turn("whole");
        chat.fire("prompt");
        chat.prompt("running");
        chat.call("Bash", json!({ "command": "ridealong sync" }), "");
        a.ok("sync");
        assert!(a.store().contains("whole") && !a.store().contains("running"));
        chat.fire("end");
        assert!(a.store().contains("running"), "an interrupted turn goes out when the chat ends");
    }
}

#[test]
fn many_hooks_at_once_store_each_turn_once() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.turn("only once");
    let payload = chat.payload().to_string();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| a.run_with_input("hook claude stop", &payload).success());
        }
    });
    eventually(|| a.store().contains("only once"));
    assert_eq!(a.store().matches("only once").count(), 1);
}

#[test]
fn every_kind_of_pull_restores() {
    for pull in ["pull -q --rebase", "pull -q --no-edit", "conflict"] {
        let (a, b) = two_machines();
        let chat = Chat::start(&a, Agent::Claude);
        chat.say("one");
        a.write("README.md", "a");
        a.push();
        b.write(if pull == "conflict" { "README.md" } else { "other" }, "b");
        b.commit("Diverge");
        if pull == "conflict" {
            assert_eq!(b.try_git("pull -q").code, 1);
            b.commit("Resolve");
        } else {
            b.git(pull);
        }
        assert_eq!(chat.on(&b).prompts(), ["one"], "{pull}");
    }
}

#[test]
fn the_start_hook_catches_what_git_hooks_missed() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Codex);
    chat.say("one");
    a.push();
    b.git("fetch -q");
    b.git("reset -q --hard origin/main");
    Chat::start(&b, Agent::Claude).fire("start").says("1 chat restored");
    assert_eq!(chat.on(&b).prompts(), ["one"]);
}

#[test]
fn staging_adds_chats_and_nothing_of_the_persons() {
    let checkout = World::new().machine("a").init("app");
    checkout.ok("install --agent claude --stage");
    checkout.write("other", "");
    checkout.commit("Install");
    // Editors start git with a short PATH.
    let checkout = checkout.with_var("PATH", "/usr/local/bin:/usr/bin:/bin");
    let chat = Chat::start(&checkout, Agent::Claude);
    let committed = || checkout.git("show --name-only --format=");
    for (commit, takes_chat) in
        [("commit -qm A", true), ("commit -qm B README.md", false), ("commit -q --amend --no-edit", true)]
    {
        chat.turn(commit);
        checkout.write("README.md", commit);
        checkout.git("add README.md");
        checkout.write("other", commit);
        checkout.git(commit);
        assert_eq!(committed().contains(".chat-sync/claude/"), takes_chat, "{commit}");
        assert_eq!(checkout.git("status --porcelain"), " M other\n", "{commit}");
    }
    chat.turn("all");
    checkout.git("commit -qam All");
    assert!(committed().contains(".chat-sync/claude/"));
    assert_eq!(checkout.git("status --porcelain"), "");
}
