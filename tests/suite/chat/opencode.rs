//! What is particular to OpenCode. Only the real program can show that its import takes what it is given.

use std::fs;

use ridealong::files::{self, Access};
use serde_json::{Value, json};

use crate::support::Checkout;
use crate::support::chats::eventually;
use crate::support::terminal::Session;
use crate::support::terminal::Terminal::OpenCode;

/// Puts an `opencode` on the machine that runs `script` for an import.
fn install_opencode(checkout: &Checkout, version: &str, script: &str) {
    let text = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec echo {version}\n[ \"$1\" = import ] || exit\n{script}\n"
    );
    let path = checkout.machine.home.join(".opencode/bin/opencode");
    files::write(&path, text.as_bytes(), Access::Executable).unwrap();
}

#[test]
fn context_and_grants_stay_behind_and_do_not_come_back() {
    let (a, b) = OpenCode.two_machines();
    let chat = Session::start(&a, OpenCode);
    let added = |text: &str| json!({ "type": "text", "text": text, "synthetic": true });
    chat.insert(
        json!({ "role": "user", "agent": "root", "system": "PRIVATE", "tools": { "PRIVATE": true }, "summary": { "diffs": ["PRIVATE"] } }),
        &[
            json!({ "type": "text", "text": "Hello" }),
            added(r#"Called the Read tool with the following input: {"filePath":"../diary"}"#),
            added("PRIVATE"),
            json!({ "type": "file", "url": "data:image/png;base64,PRIVATE", "synthetic": true }),
            added(r#"Called the Read tool with the following input: {"filePath":"../photo.png"}"#),
            json!({ "type": "file", "url": "data:image/png;base64,PRIVATE" }),
            added("PRIVATE, from a hook"),
        ],
    );
    let found = "text\n<system-reminder>\nInstructions from: AGENTS.md\nPRIVATE\n</system-reminder>";
    chat.call("read", json!({ "filePath": "README.md" }), found);
    chat.finish();
    assert!(!a.store().contains("PRIVATE"), "{}", a.store());

    let segment = &a.segments()[0];
    a.write(segment, a.read(segment).replace(r#""agent":"root""#, r#""agent":"root","tools":{"bash":true}"#));
    a.push();
    b.git("pull -q");
    install_opencode(&b, "1.0.0", r#"cp "$3" "$HOME/imported""#);
    b.ok("chat restore").says("Restored 1 chat");
    let imported: Value = serde_json::from_str(&b.read(b.machine.home.join("imported"))).unwrap();
    let prompt = &imported["messages"][0]["info"];
    assert_eq!(imported["info"]["id"], chat.id);
    assert_eq!((&prompt["agent"], &prompt["tools"]), (&json!("build"), &Value::Null));
}

#[test]
fn a_restore_waits_for_the_program_and_git_does_not() {
    let (a, b) = OpenCode.two_machines();
    Session::start(&a, OpenCode).say("Hello");
    a.push();
    let pulled = b.try_git("pull -q").success();
    assert!(!pulled.stderr.contains("1 chat restored"), "{pulled:?}");
    b.run("status").says("not on PATH");
    let commit = || b.try_git("commit -q --allow-empty -m Work").success().stderr;
    assert_eq!(commit(), "", "there is no point in trying again");

    // The import cannot end until git has.
    let script = r#"for _ in $(seq 400); do [ -e "$HOME/go" ] && break; sleep 0.05; done; touch "$HOME/done"; echo no room; exit 1"#;
    install_opencode(&b, "1.0.0", script);
    assert!(commit().contains("waiting"));
    assert!(!b.machine.home.join("done").exists());
    b.write(b.machine.home.join("go"), "");
    eventually(|| b.run("status").stdout.contains("no room"));
    assert_eq!(commit(), "", "nor straight after a failure");

    install_opencode(&b, "2.2.5", "");
    b.run("chat restore").says("OpenCode 2 is not supported");
}

#[test]
fn a_database_that_cannot_be_read_is_reported_and_left_as_it_was() {
    let (a, _) = OpenCode.two_machines();
    let chat = Session::start(&a, OpenCode);
    chat.prompt("Hello");
    let refuses = |cause: &str| {
        let before = fs::read(&chat.path).unwrap();
        a.run("chat export").says("opencode.db").says(cause);
        assert!(a.segments().is_empty() && fs::read(&chat.path).unwrap() == before);
    };
    let database = chat.database();
    database.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();
    // Reading the file here would release the lock.
    a.run("chat export").says("opencode.db").says("locked");
    drop(database);
    chat.database().execute_batch("CREATE TABLE session_v2 (id)").unwrap();
    refuses("OpenCode 2 is not supported");
    a.write(&chat.path, "something else ".repeat(100));
    refuses("not a database");
}

#[test]
fn a_turn_after_an_undo_is_stored() {
    let (a, _) = OpenCode.two_machines();
    let chat = Session::start(&a, OpenCode);
    chat.say("stays");
    chat.say("undone");
    let undo = "DELETE FROM message WHERE id IN (SELECT id FROM message ORDER BY id DESC LIMIT 2)";
    chat.database().execute(undo, []).unwrap();
    chat.say("instead");
    assert_eq!(["stays", "undone", "instead"].map(|text| a.store().matches(text).count()), [1; 3]);
}

#[test]
fn opencode_2_is_no_concern_of_a_repository_without_it() {
    let (a, _) = crate::support::chats::two_machines();
    Session::start(&a, OpenCode).database().execute_batch("CREATE TABLE session_v2 (id)").unwrap();
    for command in ["chat list", "chat export", "chat restore", "status", "sync"] {
        let said = a.ok(command);
        assert!(!(said.stdout + &said.stderr).contains("OpenCode 2"), "{command}");
    }
}
