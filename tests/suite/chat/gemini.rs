//! What is particular to Gemini CLI.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::terminal::Session;
use crate::support::terminal::Terminal::Gemini;

#[test]
fn instructions_memory_and_hook_context_stay_behind() {
    let (a, _) = Gemini.two_machines();
    let chat = Session::start(&a, Gemini);
    let context = chat.message("user", json!([{ "text": "<session_context>\nPRIVATE\n</session_context>" }]));
    let parts = [
        "<hook_context>PRIVATE</hook_context>\n\nCompare @README.md and @../diary",
        "\n--- Content from referenced files ---",
        "\nContent from @README.md:\n",
        "an open book",
        "\nContent from @../diary:\n",
        "PRIVATE",
        "\n--- End of content ---",
        "<hook_context>PRIVATE</hook_context>",
    ];
    chat.message("user", json!(parts.map(|text| json!({ "text": text }))));
    let found = "text\n\n--- Newly Discovered Project Context ---\nPRIVATE\n--- End Project Context ---";
    chat.call("read_file", json!({ "file_path": "README.md" }), found);
    chat.row(json!({ "$patch": { "updates": [context] } }));
    chat.row(json!({ "$set": { "memoryScratchpad": "PRIVATE", "summary": "A comparison" } }));
    chat.finish();
    let store = a.store();
    assert!(
        store.contains("Compare @README") && store.contains("an open book") && !store.contains("PRIVATE"),
        "{store}"
    );
    a.ok("chat list").says("A comparison");
}

#[test]
fn a_rewind_removes_only_what_it_removed_at_home() {
    let (a, b) = Gemini.two_machines();
    let chat = Session::start(&a, Gemini);
    chat.say("stays");
    let notice = chat.message("info", json!("An update is available"));
    let regretted = chat.message("user", json!("goes"));
    chat.row(json!({ "$rewindTo": notice["id"] }));
    chat.say("instead");
    a.push();
    b.git("pull -q");
    let there = chat.on(&b);
    assert!(there.rows().contains(&json!({ "$patch": { "removeIds": [regretted["id"]] } })));
    assert!(!there.text().contains("$rewindTo"));
}

#[test]
fn an_old_chat_outlives_the_clean_up_and_is_not_the_latest() {
    let (a, b) = Gemini.two_machines();
    let days_ago = |days: i64| Timestamp::now() - SignedDuration::from_hours(24 * days);
    let old = Session::start(&a, Gemini);
    old.row(json!({ "id": "1", "timestamp": days_ago(90), "type": "user", "content": "Long ago" }));
    a.ok("chat export");
    a.push();
    Session::start(&b, Gemini).row(json!({ "$set": { "lastUpdated": days_ago(20) } }));
    b.git("pull -q");
    let updated = old.on(&b).rows().pop().unwrap()["$set"]["lastUpdated"].as_str().unwrap().parse().unwrap();
    assert!((days_ago(21)..days_ago(20)).contains(&updated), "{updated}");
}

#[test]
fn another_projects_folder_of_the_same_name_is_left_alone() {
    let (a, b) = Gemini.two_machines();
    let chat = Session::start(&a, Gemini);
    chat.say("Hello");
    a.push();
    let projects = b.machine.home.join(".gemini/tmp");
    b.write(projects.join("my-app/.project_root"), "/elsewhere/my-app");
    b.write(projects.with_file_name("projects.json"), r#"{"projects":{"/other/my_app":"my-app-1"}}"#);
    b.git("pull -q");
    assert!(chat.on(&b).path.starts_with(projects.join("my-app-2/chats")));
    assert_eq!(b.read(projects.join("my-app-2/.project_root")), b.root.to_str().unwrap());
}
