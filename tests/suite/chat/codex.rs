//! What is particular to Codex.

use std::fs::File;

use serde_json::json;

use crate::support::chats::{Agent, Chat, codex_home, two_machines, uuid};
use crate::support::{Checkout, write};

/// A rollout that continues `parent` from `offset`, as a fork or a revert does.
fn referring_to(parent: &Chat, offset: usize, id: &str, name: &str) -> Chat {
    let path = parent.path.with_file_name(format!("rollout-2027-01-01T10-00-00-{name}.jsonl"));
    let chat = Chat::at(&parent.checkout, Agent::Codex, id, &path);
    let mut meta = chat.codex_meta();
    meta["history_base"] = json!({ "thread_id": parent.id, "end_byte_offset": offset });
    chat.codex_row("session_meta", meta);
    chat
}

#[test]
fn forks_and_reverts_arrive_whole() {
    let (a, b) = two_machines();
    let parent = Chat::start(&a, Agent::Codex);
    parent.say("one");
    let (offset, id) = (parent.text().len(), uuid());
    parent.say("taken back");
    let fork = referring_to(&parent, offset, &id, &id);
    fork.say("in the fork");
    referring_to(&parent, offset, &parent.id, &format!("{}_{}", parent.id, uuid())).say("instead");
    a.push();
    b.git("pull -q");

    assert_eq!(fork.on(&b).prompts(), ["one", "in the fork"]);
    assert_eq!(parent.on(&b).prompts(), ["one", "instead"]);
    assert!(Chat::all(&b, Agent::Codex).iter().all(|chat| !chat.text().contains("history_base")));
    a.ok("chat restore").says("Nothing to restore");
}

#[test]
fn a_subagent_is_part_of_its_chat() {
    let (a, b) = two_machines();
    let (chat, id) = (Chat::start(&a, Agent::Codex), uuid());
    let subagent = Chat::at(
        &a,
        Agent::Codex,
        &id,
        &chat.path.with_file_name(format!("rollout-2027-01-01T09-00-01-{id}.jsonl")),
    );
    let mut meta = subagent.codex_meta();
    (meta["session_id"], meta["thread_source"]) = (json!(chat.id), json!("subagent"));
    subagent.codex_row("session_meta", meta);
    subagent.turn("delegated");
    chat.prompt("one");
    let item = json!({ "type": "CollabAgentToolCall", "id": "call", "receiver_thread_ids": [id] });
    chat.codex_row("event_msg", json!({ "type": "item_completed", "item": item }));
    chat.reply("Done.");
    a.ok("chat export").says("of 1 chat");
    a.push();
    b.git("pull -q");
    let rollouts = crate::support::snapshot(&codex_home(&b).join("sessions"));
    let (_, there) = rollouts.iter().find(|(name, _)| name.to_str().unwrap().contains(&id)).unwrap();
    assert!(String::from_utf8_lossy(there).contains("delegated"));
    b.ok("sync").says("Nothing to export");
}

#[test]
fn context_and_mcp_results_stay_out_of_compactions_and_scripts() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Codex);
    chat.prompt("one");
    chat.codex_row("response_item", json!({ "type": "custom_tool_call", "call_id": "script", "name": "exec", "input": "text(await tools[name]())" }));
    let item = json!({ "type": "McpToolCall", "id": "inner", "result": { "content": [{ "type": "text", "text": "PRIVATE" }] } });
    chat.codex_row("event_msg", json!({ "type": "item_completed", "item": item }));
    chat.codex_row(
        "response_item",
        json!({ "type": "custom_tool_call_output", "call_id": "script", "output": "PRIVATE" }),
    );
    let message = |role, text| json!({ "type": "message", "role": role, "content": [{ "type": "input_text", "text": text }] });
    let history = [
        message("developer", "PRIVATE"),
        message("user", "<environment_context>PRIVATE"),
        message("user", "the summary"),
    ];
    chat.codex_row(
        "compacted",
        json!({ "message": "", "replacement_history": history, "resume_metadata": "PRIVATE" }),
    );
    chat.reply("Done.");
    chat.fire("stop");
    assert!(!a.store().contains("PRIVATE") && a.store().contains("the summary"));
}

fn index(checkout: &Checkout) -> rusqlite::Connection {
    std::fs::create_dir_all(codex_home(checkout)).unwrap();
    let database = rusqlite::Connection::open(codex_home(checkout).join("state_5.sqlite")).unwrap();
    let table = "CREATE TABLE threads (id TEXT PRIMARY KEY, rollout_path TEXT NOT NULL, cwd TEXT NOT NULL,
        title TEXT NOT NULL, model_provider TEXT NOT NULL, updated_at INTEGER NOT NULL)";
    database.execute(table, []).unwrap();
    database
}

#[test]
fn a_restored_chat_is_indexed_even_if_the_database_was_locked_at_first() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Codex);
    chat.say("it's one");
    a.push();
    write(&codex_home(&b).join("config.toml"), "model_provider = \"local\"\n");
    let database = index(&b);
    database.execute("BEGIN EXCLUSIVE", []).unwrap();
    b.git("pull -q");
    b.ok("status").says("state_5.sqlite");
    database.execute("COMMIT", []).unwrap();

    b.git("commit -q --allow-empty -m Any");
    let query = "SELECT json_array(id, rollout_path, cwd, title, model_provider) FROM threads";
    let row: String = database.query_row(query, [], |row| row.get(0)).unwrap();
    assert_eq!(row, json!([chat.id, chat.on(&b).path, b.root, "it's one", "local"]).to_string());
    b.ok("status").says("Nothing to do");
}

#[test]
fn a_loaded_thread_is_not_touched() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Codex);
    chat.say("one");
    a.push();
    b.git("pull -q");
    chat.on(&b).say("two");
    b.push();

    let path = codex_home(&a).join(format!("thread-writer-locks/{}.lock", chat.id));
    write(&path, "");
    let lock = File::open(path).unwrap();
    lock.lock().unwrap();
    a.git("pull -q");
    a.ok("chat restore").says("open");
    assert_eq!(chat.prompts(), ["one"]);
    lock.unlock().unwrap();
    chat.fire("end");
    assert_eq!(chat.prompts(), ["one", "two"]);
}
