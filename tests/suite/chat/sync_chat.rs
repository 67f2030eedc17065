//! The flat files that sync-chat left in the store.

use serde_json::{Value, json};

use crate::support::Checkout;
use crate::support::chats::uuid;
use crate::support::editors::*;

fn leave(checkout: &Checkout, agent: &str, id: &str, rows: &[Value]) -> String {
    let name = format!(".chat-sync/{agent}/{id}.jsonl");
    append(&checkout.root.join(&name), rows);
    name
}

#[test]
fn each_format_is_listed_restored_and_continued() {
    let (a, b) = two_editors();
    let (here, there) = (Window::open(&a), Window::open(&b));
    let (logged, hooked, composer) = (here.start(), here.start(), Composer::start(&a));
    logged.turn("old log");
    hooked.turn("old hook");
    composer.turn("old cursor", &[]);
    let flat = [
        leave(&a, "copilot", &logged.id, &rows(&logged.path)),
        leave(&a, "copilot", &hooked.id, &hook_turn("old hook")),
        leave(&a, "cursor", &composer.id, &rows(&composer.path)),
    ];
    let before = flat.each_ref().map(|name| a.read(name));
    a.push();
    b.git("pull -q");
    b.ok("chat list --all").says("old log").says("old hook").says("old cursor");
    b.ok("chat restore").says("Restored 3 chats");
    assert!(!there.chat(&logged.id).text().contains("PRIVATE"));
    a.ok("chat restore").says("Nothing to restore");

    logged.say("new");
    hooked.say("new");
    composer.say("new");
    a.push();
    b.git("pull -q");
    assert_eq!(there.chat(&logged.id).prompts(), ["old log", "new"]);
    assert_eq!(there.chat(&hooked.id).prompts(), ["old hook", "new"]);
    assert_eq!(Composer::with_id(&b, &composer.id).prompts(), ["old cursor", "new"]);
    b.ok("chat export");
    assert!(
        ["old log", "old hook", "old cursor"].iter().all(|prompt| b.store().matches(prompt).count() == 1)
    );
    assert_eq!(flat.each_ref().map(|name| b.read(name)), before);
}

#[test]
fn scrub_and_forget_take_them_in_hand() {
    let (a, _) = two_editors();
    let (token, ids) = (format!("ghp_{}", "a1B2c3".repeat(6)), [(); 4].map(|()| uuid()));
    let draft = json!({ "kind": 1, "k": ["inputState", "inputText"], "v": token });
    leave(
        &a,
        "copilot",
        &ids[0],
        &[json!({ "kind": 0, "v": state(&ids[0], &[request("kept", &[])]) }), draft],
    );
    leave(&a, "cursor", &ids[1], &cursor_turn(&format!("use {token}"), &[]));
    let clean = leave(&a, "cursor", &ids[2], &cursor_turn("clean", &[]));
    leave(&a, "copilot", &ids[3], &hook_turn("unwanted"));
    a.ok("chat restore");
    a.ok("chat scrub");
    a.ok(&format!("chat forget {}", ids[3]));
    a.ok("chat export");
    assert!(!a.store().contains(&token) && !a.store().contains("unwanted") && a.root.join(clean).exists());
    assert_eq!(a.segments().len(), 3);
    a.ok("chat list --all").says("kept").says("use [redacted:");
    a.ok("chat restore").says("Nothing to restore");
}

#[test]
fn a_chat_that_sync_chat_overwrote_can_be_brought_back() {
    let (a, _) = two_editors();
    let (chat, turn) = (Window::open(&a).chat(&uuid()), hook_turn("lost"));
    leave(&a, "copilot", &chat.id, &turn);
    append(&chat.path, &turn);
    a.run("chat restore").says("sync-chat wrote it over the chat");
    std::fs::remove_file(&chat.path).unwrap();
    a.ok("chat restore");
    assert_eq!(chat.prompts(), ["lost"]);
}

#[test]
fn a_broken_file_is_named() {
    let (a, _) = two_editors();
    a.write(".chat-sync/cursor/broken.jsonl", "<<<<<<< HEAD\n{}\n");
    a.run("chat restore").says("broken.jsonl:1").says("repair the file");
}
