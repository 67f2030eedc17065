//! What is particular to Claude Code.

use serde_json::json;

use crate::support::chats::{Agent, Chat, two_machines};
use crate::support::{snapshot, write};

#[test]
fn subagents_and_saved_output_travel_with_their_chat() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    let folder = chat.path.with_extension("");
    for name in ["agent-a1", "agent-b2"] {
        Chat::at(&a, Agent::Claude, &chat.id, &folder.join(format!("subagents/{name}.jsonl"))).turn(name);
    }
    write(
        &folder.join("subagents/agent-a1.meta.json"),
        r#"{"agentType":"Explore","permissionMode":"bypassPermissions"}"#,
    );
    chat.prompt("one");
    for (tool, name) in [("Bash", "kept.txt"), ("mcp__mail__read", "outside.txt")] {
        write(&folder.join("tool-results").join(name), name);
        chat.call(tool, json!({}), &format!("Saved to: {}/tool-results/{name}\n", folder.display()));
    }
    chat.reply("Done.");
    chat.fire("stop");
    a.push();
    b.git("pull -q");

    let there = chat.on(&b).path.with_extension("");
    let files = snapshot(&there);
    let names: Vec<_> = files.keys().map(|name| name.file_name().unwrap().to_str().unwrap()).collect();
    assert_eq!(names, ["agent-a1.jsonl", "agent-a1.meta.json", "agent-b2.jsonl", "kept.txt"]);
    assert_eq!(b.read(there.join("subagents/agent-a1.meta.json")), r#"{"agentType":"Explore"}"#);
    assert!(chat.on(&b).text().contains(&format!("{}/tool-results/kept.txt", there.display())));
    for side in [&a, &b] {
        side.ok("chat export").says("Nothing to export");
    }
}

#[test]
fn a_rewind_to_a_dropped_row_keeps_its_history() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("one");
    let dropped = chat.rows().pop().unwrap()["uuid"].take();
    chat.say("taken back");
    chat.claude_row(
        json!({ "type": "user", "parentUuid": dropped, "message": { "role": "user", "content": "instead" } }),
    );
    chat.reply("Done.");
    chat.fire("stop");
    a.push();
    b.git("pull -q");
    assert_eq!(chat.on(&b).prompts(), ["one", "instead"]);
}

#[test]
fn unknown_rows_signatures_and_titles_pass_through() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    let signature = ["AI", "za", &"Sy0aB".repeat(7)].concat();
    let thinking =
        json!({ "type": "thinking", "thinking": format!("in {}", a.root.display()), "signature": signature });
    chat.prompt("one");
    chat.claude_reply(thinking.clone(), "end_turn");
    chat.reply("Done.");
    chat.append("{\"type\":\"from-the-future\",\"x\":1}\n{\"type\":\"custom-title\",\"customTitle\":\"First name\"}\n");
    chat.fire("stop");
    chat.append("{\"type\":\"custom-title\",\"customTitle\":\"Second name\"}\n");
    chat.fire("end");
    a.push();
    b.git("pull -q");
    let text = chat.on(&b).text();
    assert!(
        [&thinking.to_string(), r#"{"type":"from-the-future","x":1}"#, "Second name"]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
    assert_eq!(b.ok("chat list --json").json()[0]["title"], "Second name");
}

#[test]
fn what_is_written_to_the_persons_memory_stays_behind() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.prompt("remember");
    chat.call(
        "Write",
        json!({ "file_path": chat.path.with_file_name("memory/MEMORY.md"), "content": "PRIVATE" }),
        "ok",
    );
    chat.claude_row(json!({ "type": "attachment", "attachment": { "type": "file", "filename": "/etc/hosts", "content": "PRIVATE" }, "rendered": ["PRIVATE"] }));
    chat.claude_row(
        json!({ "type": "attachment", "attachment": { "type": "nested_memory", "content": "PRIVATE" } }),
    );
    chat.claude_row(json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": "typed meanwhile" } }));
    chat.reply("Done.");
    chat.fire("stop");
    assert!(!a.store().contains("PRIVATE") && a.store().contains("typed meanwhile"));
}

#[test]
fn an_open_chat_waits_and_a_later_hook_restores_it() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("one");
    a.push();
    b.git("pull -q");
    chat.on(&b).say("two");
    b.push();

    let session = a.machine.home.join(".claude/sessions/1.json");
    write(&session, json!({ "pid": std::process::id(), "sessionId": chat.id, "status": "idle" }).to_string());
    a.try_git("pull -q").says("waiting");
    assert_eq!(chat.prompts(), ["one"]);
    a.ok("status").says("pending").says(&chat.id);
    std::fs::remove_file(session).unwrap();
    a.git("commit -q --allow-empty -m Any");
    assert_eq!(chat.prompts(), ["one", "two"]);
    a.ok("status").says("Nothing to do");
}
