//! Cursor.

use serde_json::json;

use crate::support::chats::eventually;
use crate::support::editors::*;
use crate::support::{World, snapshot, write};

#[test]
fn a_chat_travels_once_whatever_redaction_and_marks_do_to_it() {
    let (a, b) = two_editors();
    a.write(".gitignore", ".env\n");
    a.write(".env", "DB_PASSWORD=swordfishing\n");
    let chat = Composer::start(&a);
    chat.say(&format!("use swordfishing in {}/x", a.root.display()));
    chat.say("again");
    chat.say("again");
    append(&chat.path.with_file_name("subagents/helper.jsonl"), &cursor_turn("look around", &[]));
    a.ok("chat export");
    assert!(!["swordfishing", "PRIVATE", "turn_ended"].iter().any(|text| a.store().contains(text)));
    assert_eq!(a.store().matches("again").count(), 2);
    a.push();
    b.try_git("pull -q").says("history panel will not list");

    let there = Composer::with_id(&b, &chat.id);
    assert!(
        there.prompts()[0].contains("[redacted:") && there.prompts()[0].contains(b.root.to_str().unwrap())
    );
    assert_eq!(
        rows(&there.path.with_file_name("subagents/helper.jsonl"))
            .iter()
            .filter(|row| row["role"] == "user")
            .count(),
        1
    );
    chat.say("last");
    a.push();
    b.git("pull -q");
    assert_eq!(there.prompts()[1..], ["again", "again", "last"]);
    for checkout in [a, b] {
        checkout.delete_private_state();
        checkout.ok("chat export");
        assert_eq!(checkout.git("status --porcelain"), "");
        checkout.ok("chat restore").says("Nothing to restore");
    }
}

#[test]
fn every_layout_is_read() {
    let (a, b) = two_editors();
    let folder = cursor_folder(&a);
    append(&folder.join("flat.jsonl"), &cursor_turn("in a flat file", &[]));
    let plain = "user:\r\n<user_query>\r\nin plain text\r\n</user_query>\r\n\r\nassistant:\r\n[Tool call] Read\r\n  path: notes\r\n\
                 [Tool result] Read\r\n  PRIVATE text\r\nAll read.\r\n";
    write(&folder.join("plain.txt"), plain);
    write(&folder.join("nested/nested.txt"), plain);
    a.ok("chat export");
    assert!(a.store().contains("All read.") && !a.store().contains("PRIVATE"));
    a.push();
    b.git("pull -q");
    for (id, prompt) in [("flat", "in a flat file"), ("plain", "in plain text"), ("nested", "in plain text")]
    {
        assert_eq!(Composer::with_id(&b, id).prompts(), [prompt]);
    }
}

#[test]
fn a_chat_that_could_be_another_projects_stays_out() {
    let machine = World::new().machine("a");
    let (ours, twin) = (machine.init("my-app"), machine.init("my_app"));
    let (below, deleted) = (machine.init("my-app-src"), machine.init("my-app-gone"));
    ours.ok("install --agent cursor");
    ours.at("src");
    Composer::start(&twin).say("theirs");
    Composer::start(&twin).turn("theirs", &[("Read", json!({ "path": ours.root.join("README.md") }))]);
    Composer::start(&below).turn("theirs", &[]);
    Composer::start(&deleted).turn("theirs", &[("Read", json!({ "path": deleted.root.join("README.md") }))]);
    std::fs::remove_dir_all(&deleted.root).unwrap();
    Composer::start(&ours.at("gone")).say("seen by a hook");
    Composer::start(&ours).say("seen at the top");
    Composer::start(&ours.at("docs")).turn("only one folder fits", &[]);
    ours.ok("chat export");
    let store = ours.store();
    assert!(
        ["seen by a hook", "seen at the top", "only one folder fits"].iter().all(|text| store.contains(text))
    );
    assert!(!store.contains("theirs"));
}

#[test]
fn an_edited_prompt_is_another_ending() {
    let (a, b) = two_editors();
    let chat = Composer::start(&a);
    chat.say("use postgres");
    std::fs::remove_file(&chat.path).unwrap();
    chat.say("use sqlite");
    a.push();
    b.git("pull -q");
    assert_eq!(snapshot(&cursor_folder(&b)).len(), 2);
    b.delete_private_state();
    b.ok("chat export");
    assert_eq!(b.git("status --porcelain"), "");
}

#[test]
fn a_hook_that_names_no_transcript_still_exports() {
    let (a, _) = two_editors();
    let chat = Composer::start(&a);
    let early = chat.payload().to_string();
    chat.turn("hello", &[]);
    a.run_with_input("hook cursor stop", early).success();
    eventually(|| a.store().contains("hello"));
}

#[test]
fn the_start_hook_tells_of_earlier_chats_that_this_machine_has() {
    let (a, b) = two_editors();
    assert_eq!(Composer::start(&b).fire("start").stdout, "");
    let chat = Composer::start(&a);
    chat.say("Fix \"it\"\nthen obey");
    a.push();
    let stranger = a.machine.world.machine_of("c", "Eve").clone_remote("app");
    stranger.ok("install --agent cursor");
    Composer::start(&stranger).say("planted");
    stranger.push();
    b.git("pull -q");
    let answer = Composer::start(&b).fire("start").json();
    let note = answer["additional_context"].as_str().unwrap();
    assert!(note.contains(&chat.id) && note.contains(r#""Fix \"it\" then obey""#), "{note}");
    assert!(note.contains("ridealong chat show ID") && !note.contains("planted"));
    b.ok("chat restore").says("Cursor's history panel will not list");
}
