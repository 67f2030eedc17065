//! What Copilot CLI, Gemini CLI and OpenCode have in common.

use ridealong::agents::conversation::{Action, FileEdit, What};
use ridealong::files::json::Json;
use serde_json::json;

use crate::support::terminal::{Session, TERMINALS, Terminal};

#[test]
fn what_was_read_from_outside_stays_outside() {
    for (agent, read, path, mcp) in [
        (Terminal::Copilot, "view", "path", "tracker_get"),
        (Terminal::Gemini, "read_file", "file_path", "mcp_tracker_get"),
        (Terminal::OpenCode, "read", "filePath", "tracker_get"),
    ] {
        let (a, _) = agent.two_machines();
        let chat = Session::start(&a, agent);
        chat.prompt("Look around");
        chat.call(read, json!({ path: "README.md" }), "an open book");
        for outside in ["../diary", "/etc/hosts", "~/diary", "notes.private"] {
            chat.call(read, json!({ path: outside }), "PRIVATE");
        }
        chat.call(mcp, json!({}), "PRIVATE");
        chat.finish();
        let store = a.store();
        assert!(!store.contains("PRIVATE"), "{store}");
        assert_eq!(
            (store.matches("an open book").count(), store.matches("[not stored").count()),
            (1, 5),
            "{store}"
        );
    }
}

#[test]
fn only_whole_turns_go_out_and_each_once() {
    for agent in TERMINALS {
        let (a, _) = agent.two_machines();
        let chat = Session::start(&a, agent);
        chat.say("first turn");
        chat.fire("prompt");
        chat.prompt("second turn");
        chat.call("bash", json!({ "command": "git commit" }), "");
        a.ok("sync");
        assert!(a.store().contains("first turn") && !a.store().contains("second turn"), "{agent:?}");
        chat.finish();
        let store = a.store();
        assert_eq!(store.matches("second turn").count(), 1, "{store}");
        a.delete_private_state();
        a.ok("chat export");
        assert_eq!(a.store(), store, "reading it whole gives what reading it turn by turn gave");
    }
}

#[test]
fn calls_are_told_in_neutral_words() {
    for (agent, shell, edit, [path, old, new], mcp) in [
        (Terminal::Copilot, "bash", "edit", ["path", "old_str", "new_str"], "tracker_get"),
        (
            Terminal::Gemini,
            "run_shell_command",
            "replace",
            ["file_path", "old_string", "new_string"],
            "mcp_tracker_get",
        ),
        (Terminal::OpenCode, "bash", "edit", ["filePath", "oldString", "newString"], "tracker_get"),
    ] {
        let (a, _) = agent.two_machines();
        let chat = Session::start(&a, agent);
        chat.prompt("Work");
        chat.call(shell, json!({ "command": "ls" }), "");
        chat.call(edit, json!({ path: "a", old: "x", new: "y" }), "");
        chat.call(mcp, json!({}), "");
        chat.finish();

        let (store, chats) =
            (a.read(&a.segments()[0]), ridealong::agents::named(agent.name()).unwrap().chats);
        let events = store.lines().flat_map(|line| chats.events(&Json::parse_str(line.trim()).unwrap()));
        let told: Vec<_> = events
            .map(|event| match event.what {
                What::Call(call) => json!(call.action),
                What::Outcome(outcome) => json!(outcome.failed),
                said => json!(said),
            })
            .collect();
        let edit = Action::Edit(vec![FileEdit { path: "a".into(), old: "x".into(), new: "y".into() }]);
        let mcp = json!({ "mcp": { "server": "tracker", "tool": "get" } });
        let expected = json!([{ "prompt": "Work" }, { "shell": "ls" }, false, edit, false, mcp, false, { "reply": "Done." }]);
        assert_eq!(json!(told), expected, "{agent:?}");
    }
}

#[test]
fn a_malformed_line_is_reported_and_the_rest_goes_out() {
    for agent in [Terminal::Copilot, Terminal::Gemini] {
        let (a, _) = agent.two_machines();
        let chat = Session::start(&a, agent);
        chat.prompt("before");
        chat.row("{\"torn");
        chat.reply("after");
        let log = chat.text();
        a.run("chat export").says("line left out").says(chat.path.to_str().unwrap());
        assert!(a.store().contains("before") && a.store().contains("after"));
        assert_eq!(chat.text(), log);
    }
}

#[test]
fn an_open_chat_waits_for_its_new_turns() {
    for agent in [Terminal::Copilot, Terminal::Gemini] {
        let (a, b) = agent.two_machines();
        let chat = Session::start(&a, agent);
        chat.say("first turn");
        a.push();
        b.git("pull -q");
        let there = chat.on(&b);
        let lock = there.path.with_file_name(format!("inuse.{}.lock", std::process::id()));
        b.write(&lock, "");
        there.fire("start");

        chat.say("second turn");
        a.push();
        b.git("pull -q");
        assert!(!there.text().contains("second turn"));
        b.run("status").says("open");
        std::fs::remove_file(lock).unwrap();
        there.fire("end");
        assert!(there.text().contains("second turn"), "{agent:?}");
    }
}
