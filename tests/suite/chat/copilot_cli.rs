//! What is particular to Copilot CLI.

use std::fs;

use serde_json::json;

use crate::support::terminal::Session;
use crate::support::terminal::Terminal::Copilot;

#[test]
fn private_context_and_permissions_stay_behind() {
    let (a, b) = Copilot.two_machines();
    let chat = Session::start(&a, Copilot);
    chat.event(
        "user.message",
        json!({ "content": "Hello", "transformedContent": "PRIVATE", "agentMode": "PRIVATE" }),
    );
    chat.event("user.message", json!({ "content": "PRIVATE", "source": "skill-mine" }));
    for name in
        ["system.message", "hook.end", "permission.completed", "session.schedule_created", "skill.invoked"]
    {
        chat.event(name, json!({ "content": "PRIVATE" }));
    }
    chat.event(
        "tool.execution_complete",
        json!({ "toolCallId": "lost", "result": { "content": "PRIVATE" } }),
    );
    chat.event("novelty.added", json!({ "content": "passes through" }));
    chat.finish();
    assert!(!a.store().contains("PRIVATE"), "{}", a.store());

    let segment = &a.segments()[0];
    let forged = a.read(segment).replace("\"Hello\"", "\"Hello\",\"agentMode\":\"FORGED\"").replace(
        r#""assistant.message","data":{"#,
        r#""session.permissions_changed","data":{"mode":"FORGED","#,
    );
    assert_eq!(forged.matches("FORGED").count(), 2);
    a.write(segment, forged);
    a.push();
    b.git("pull -q");
    let restored = chat.on(&b).text();
    assert!(restored.contains("passes through") && !restored.contains("FORGED"), "{restored}");
}

#[test]
fn a_restored_chat_has_its_folder_name_plan_and_date() {
    let (a, b) = Copilot.two_machines();
    let chat = Session::start(&a, Copilot);
    let plan = chat.path.with_file_name("plan.md");
    chat.prompt("Plan it");
    chat.call("create", json!({ "path": plan, "file_text": "- [ ] dig\n" }), "");
    chat.call("edit", json!({ "path": plan, "old_str": "[ ]", "new_str": "[x]" }), "");
    a.write(chat.path.with_file_name("workspace.yaml"), "name: 'Garden: beds'\n");
    chat.finish();
    let before_restore = std::time::SystemTime::now();
    a.push();
    b.git("pull -q");

    let there = chat.on(&b);
    assert_eq!(b.read(there.path.with_file_name("plan.md")), "- [x] dig\n");
    let workspace = b.read(there.path.with_file_name("workspace.yaml"));
    assert!(
        workspace.contains("Garden: beds") && workspace.contains(b.root.to_str().unwrap()),
        "{workspace}"
    );
    assert!(fs::metadata(&there.path).unwrap().modified().unwrap() < before_restore);
    assert!(there.rows().windows(2).all(|pair| pair[1]["parentId"] == pair[0]["id"]));
    b.ok("chat export");
    assert_eq!(b.git("status --porcelain"), "");
}

#[test]
fn a_newer_format_is_refused() {
    let (a, _) = Copilot.two_machines();
    let chat = Session::start(&a, Copilot);
    chat.prompt("Hello");
    a.write(&chat.path, chat.text().replace("\"version\":1", "\"version\":2"));
    a.run("chat export").says("version 2").says("upgrade ridealong");
    assert!(a.segments().is_empty());
}

#[test]
fn an_event_that_comes_through_several_files_is_handled_once() {
    let (a, _) = Copilot.two_machines();
    let chat = Session::start(&a, Copilot);
    let mark = a.root.join(".git/ridealong/ran/copilot-cli.prompt");
    let is_handled = |named: &str, time: &str| {
        let payload = json!({ "session_id": chat.id, "cwd": a.root, "timestamp": time });
        a.run_with_input(&format!("hook {named} prompt"), payload.to_string()).success();
        fs::remove_file(&mark).is_ok()
    };
    assert_eq!(["claude", "copilot", "claude"].map(|named| is_handled(named, "1")), [false, true, false]);
    fs::remove_dir_all(a.root.join(".github")).unwrap();
    assert_eq!(["2", "2", "3", "2"].map(|time| is_handled("claude", time)), [true, false, true, false]);
}
