//! Copilot in VS Code.

use std::fs;

use serde_json::{Value, json};

use crate::support::chats::{eventually, uuid};
use crate::support::editors::*;
use crate::support::{Checkout, snapshot, write};

fn two_windows() -> (Window, Window) {
    let (a, b) = two_editors();
    (Window::open(&a), Window::open(&b))
}

fn send(from: &Window, to: &Window) {
    from.checkout.push();
    to.checkout.git("pull -q");
}

#[track_caller]
fn assert_nothing_to_export(checkout: &Checkout) {
    let before = checkout.store();
    checkout.delete_private_state();
    checkout.ok("chat export");
    assert_eq!(checkout.store(), before);
}

#[test]
fn a_chat_goes_there_and_back_through_hooks() {
    let (a, b) = two_windows();
    let chat = a.start();
    append(&chat.path, &[json!({ "kind": 1, "k": ["customTitle"], "v": "Login bug" })]);
    chat.say(&format!("look at {}/x", a.checkout.root.display()));
    chat.compact();
    chat.say("second");
    send(&a, &b);
    let there = b.chat(&chat.id);
    assert_eq!(there.prompts(), [&format!("look at {}/x", b.checkout.root.display()), "second"]);
    assert_eq!(b.listed()[&chat.id]["title"], "Login bug");
    assert_eq!(b.listed()[&chat.id]["initialLocation"], "panel");

    let original = chat.text();
    there.say("third");
    send(&b, &a);
    assert_eq!(chat.prompts()[1..], ["second", "third"]);
    assert!(chat.text().starts_with(&original));
    assert_eq!(a.checkout.store().matches(r#""text":"second""#).count(), 1);
    [a, b].iter().for_each(|window| assert_nothing_to_export(&window.checkout));
}

#[test]
fn private_context_and_outside_reads_stay_behind() {
    let (a, b) = two_windows();
    let (chat, root) = (a.start(), &a.checkout.root);
    a.checkout.write(".gitignore", "local.txt\n");
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let mut turn = request(
        "go",
        &[
            ("read_file", json!({ "filePath": root.join("README.md") }), "line one\nline two"),
            ("read_file", json!({ "filePath": root.join("local.txt") }), "PRIVATE ignored"),
            ("read_file", json!({ "filePath": root.join("../notes") }), "PRIVATE outside"),
            ("mcp_mail_read", json!({}), "PRIVATE mail"),
            ("memory", json!({ "path": "/memories/me.md", "file_text": "PRIVATE note" }), "PRIVATE notes"),
            ("run_in_terminal", json!({ "command": "env" }), &token),
        ],
    );
    turn["response"].as_array_mut().unwrap().push(json!({
        "kind": "toolInvocationSerialized", "toolId": "mcp_mail_read", "resultDetails": { "output": [{ "value": "PRIVATE mail" }] },
    }));
    chat.add(turn);
    chat.fire("stop");
    let store = a.checkout.store();
    assert!(store.contains(r"line one\nline two") && store.contains("[redacted:"), "{store}");
    for private in ["PRIVATE", "autoApprove", &token, r#""isTrusted":true"#] {
        assert!(!store.contains(private), "{private} in {store}");
    }

    let forged = store.lines().filter(|line| line.contains("\"ridealong\":") || line.contains("requestId"));
    let forged = forged
        .collect::<Vec<_>>()
        .join("\n")
        .replace(r#""kind":"agent""#, r#""kind":"agent","permissionLevel":"autoApprove""#);
    write(&a.checkout.segments()[0], forged.replace(r#""isTrusted":false"#, r#""isTrusted":true"#));
    send(&a, &b);
    let restored = b.chat(&chat.id).text();
    assert!(
        restored.contains("line two")
            && !restored.contains("autoApprove")
            && !restored.contains(r#""isTrusted":true"#)
    );
}

#[test]
fn only_finished_requests_are_exported_however_late_they_are_saved() {
    let (a, b) = two_windows();
    let chat = a.start();
    chat.turn("first");
    chat.turn("second");
    let whole = chat.text();
    let cut = whole.trim_end().rfind('\n').unwrap() + 10;
    write(&chat.path, &whole[..cut]);
    chat.fire("stop");
    assert!(a.checkout.store().contains("first") && !a.checkout.store().contains("second"));
    write(&chat.path, &whole);
    eventually(|| a.checkout.store().contains("second"));
    send(&a, &b);
    assert_eq!(b.chat(&chat.id).prompts(), ["first", "second"]);
}

#[test]
fn a_turn_that_vs_code_has_not_begun_to_save_is_waited_for() {
    let (a, _) = two_windows();
    let chat = a.start();
    chat.turn("earlier");
    let saved = std::time::SystemTime::now() - std::time::Duration::from_secs(30);
    fs::File::open(&chat.path).unwrap().set_modified(saved).unwrap();
    append(chat.payload()["transcript_path"].as_str().unwrap().as_ref(), &hook_turn("latest"));
    chat.fire("stop");
    assert!(!a.checkout.store().contains("latest"));
    chat.turn("latest");
    eventually(|| a.checkout.store().contains("latest"));
}

#[test]
fn a_fresh_clone_at_the_same_path_gets_the_chats_of_the_old_one() {
    let (a, _) = two_windows();
    let chat = a.start();
    chat.say("hello");
    fs::File::open(&a.storage).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    a.checkout.ok("chat restore");
    let mut storages = fs::read_dir(a.storage.parent().unwrap()).unwrap().map(|entry| entry.unwrap().path());
    let fresh = Window { storage: storages.find(|storage| *storage != a.storage).unwrap(), ..a.clone() };
    assert!(fresh.chat(&chat.id).text() == chat.text() && fresh.listed()[&chat.id].is_object());
    fresh.chat(&chat.id).say("more");
    assert_nothing_to_export(&a.checkout);
}

#[test]
fn exporting_at_any_line_of_a_log_stores_each_request_once() {
    let mut random = fastrand::Rng::with_seed(3);
    let (a, _) = two_windows();
    for _ in 0..4 {
        let (chat, mut prompts) = (a.start(), Vec::new());
        for _ in 0..6 {
            prompts.push(uuid());
            chat.turn(prompts.last().unwrap());
            if random.u8(..3) == 0 {
                append(
                    &chat.path,
                    &[json!({ "kind": 2, "k": ["requests"], "i": chat.requests().len() - 1 })],
                );
                prompts.pop();
            }
        }
        let log = rows(&chat.path);
        fs::remove_file(&chat.path).unwrap();
        for row in log {
            append(&chat.path, &[row]);
            if random.bool() {
                a.checkout.ok("chat export");
            }
        }
        a.checkout.ok("chat export");
        assert!(prompts.iter().all(|prompt| a.checkout.store().matches(prompt).count() == 1));
        assert_nothing_to_export(&a.checkout);
    }
}

#[test]
fn a_fork_keeps_its_origin_through_compaction() {
    let (a, b) = two_windows();
    let chat = a.start();
    chat.say("shared");
    send(&a, &b);
    b.chat(&chat.id).say("on b");
    b.checkout.commit("Work");
    chat.say("on a");
    send(&a, &b);
    let fork = b.chats().into_iter().find(|other| other.id != chat.id).unwrap();
    assert_eq!(fork.prompts(), ["shared", "on a"]);
    assert_ne!(fork.requests()[0]["requestId"], chat.requests()[0]["requestId"]);
    assert_eq!(b.listed()[&fork.id]["title"], "shared (other ending)");
    fork.compact();
    assert_nothing_to_export(&b.checkout);
    fork.say("more");
    send(&b, &a);
    assert_eq!(chat.prompts(), ["shared", "on a", "more"]);
}

#[test]
fn while_vs_code_runs_its_chats_and_its_list_are_left_alone() {
    let (a, b) = two_windows();
    let lock = vscode_data(&b.checkout).join("code.lock");
    write(&lock, std::process::id().to_string());
    let chat = a.start();
    chat.say("first");
    send(&a, &b);
    assert!(!b.storage.join("state.vscdb").exists());
    b.checkout
        .run("chat restore")
        .says("not listed")
        .says("vscode://file/")
        .says("?session=vscode-chat-session");
    b.checkout.run("status").says("not listed");
    chat.say("second");
    send(&a, &b);
    assert_eq!(b.chat(&chat.id).prompts(), ["first"]);

    fs::remove_file(lock).unwrap();
    b.checkout.git("checkout -q -b next");
    assert_eq!(b.chat(&chat.id).prompts(), ["first", "second"]);
    assert_eq!(b.listed()[&chat.id]["title"], "first");
}

#[test]
fn a_bulk_restore_pushes_no_chat_out_of_the_list() {
    let (a, b) = two_windows();
    let own: serde_json::Map<_, _> =
        (0..48).map(|n| (format!("own-{n}"), json!({ "lastMessageDate": n }))).collect();
    b.set_index(&json!({ "version": 1, "entries": own }).to_string());
    let chats: Vec<_> = (0..4).map(|_| a.start()).collect();
    for (chat, time) in chats.iter().zip(1000..) {
        let mut turn = request("hello", &[]);
        turn["timestamp"] = json!(time);
        chat.add(turn);
    }
    a.checkout.ok("chat export");
    send(&a, &b);
    let listed = b.listed();
    assert!(own.iter().all(|(id, entry)| listed[id] == *entry));
    assert_eq!(
        Vec::from_iter(chats.iter().map(|chat| listed[&chat.id].is_object())),
        [false, false, true, true]
    );
    assert_eq!(b.chats().len(), 4);
    b.checkout.run("status").says("list is full");
}

#[test]
fn a_database_that_cannot_be_used_is_left_as_it_was() {
    let (a, b) = two_windows();
    let (chat, path) = (a.start(), b.storage.join("state.vscdb"));
    chat.say("hello");
    a.checkout.push();
    b.checkout.git("-c core.hooksPath=/dev/null pull -q");
    let refuses = |cause: &str| {
        let output = b.checkout.run("chat restore");
        assert_eq!(output.says("state.vscdb").says(cause).says("vscode://").code, 1);
    };
    write(&path, "not a database, though long enough to have a header".repeat(9));
    let before = fs::read(&path).unwrap();
    refuses("not a database");
    assert_eq!(fs::read(&path).unwrap(), before);
    fs::remove_file(&path).unwrap();
    for (index, cause) in [("{", "damaged"), (r#"{"version":2,"entries":{}}"#, "does not know")] {
        b.set_index(index);
        let before = fs::read(&path).unwrap();
        refuses(cause);
        assert_eq!(fs::read(&path).unwrap(), before);
    }
    b.set_index(r#"{"version":1,"entries":{}}"#);
    let holder = b.database();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    refuses("locked");
    drop(holder);
    b.checkout.ok("chat restore");
    assert!(b.listed()[&chat.id].is_object());
}

#[test]
fn a_bad_log_is_reported_and_holds_up_no_other() {
    let (a, _) = two_windows();
    let [torn, newer, stray, good] = [(); 4].map(|()| a.start());
    write(&torn.path, torn.text() + "{\"kind\":\n{}\n");
    write(&newer.path, newer.text().replace(r#""version":3"#, r#""version":4"#));
    append(&stray.path, &[json!({ "kind": 1, "k": ["requests", 9, "result"], "v": {} })]);
    good.turn("fine");
    let before = snapshot(&a.storage);
    let output = a.checkout.run("chat export");
    output.says(&format!("{}.jsonl:2: malformed", torn.id)).says("format 4").says("not there");
    assert!(output.code == 1 && a.checkout.store().contains("fine"));
    assert_eq!(snapshot(&a.storage), before);
}

#[test]
fn an_older_json_chat_is_read_and_goes_on_as_a_log() {
    let (a, b) = two_windows();
    let (chat, mut abandoned) = (a.chat(&uuid()), request("abandoned", &[]));
    (abandoned["modelState"], abandoned["result"]) = (json!({ "value": 2 }), Value::Null);
    let text =
        format!("\u{feff}{:#}", state(&chat.id, &[request("old", &[]), abandoned])).replace('\n', "\r\n");
    write(&chat.path.with_extension("json"), &text);
    a.checkout.ok("chat export");
    send(&a, &b);
    b.chat(&chat.id).say("new");
    send(&b, &a);
    assert_eq!(chat.prompts(), ["old", "new", "abandoned"]);
    assert_eq!(fs::read_to_string(chat.path.with_extension("json")).unwrap(), text);
    assert_nothing_to_export(&a.checkout);
}

#[test]
fn every_window_on_the_repository_is_found_and_no_other() {
    let (a, _) = two_editors();
    let (data, other) = (vscode_data(&a), a.machine.init("alex.k/my app-old"));
    let workspace = a.machine.home.join("alex.k/both.code-workspace");
    write(&workspace, r#"{ "folders": [{ "path": "my app-old" }, /* ours */ { "path": "my app" },] }"#);
    let both = Window::open_as(&a, &data, json!({ "workspace": file_uri(&workspace) }));
    let folder = json!({ "folder": file_uri(&a.root) });
    Window::open(&a).start().turn("ours-1");
    Window::open(&a.at("src")).start().turn("ours-2");
    Window::open_as(&a, &data.with_file_name("Code - Insiders"), folder.clone()).start().turn("ours-3");
    Window::open_as(&a, &a.machine.home.join("stick/user-data"), folder).start().turn("ours-4");
    let read =
        |checkout: &Checkout| ("read_file", json!({ "filePath": checkout.root.join("README.md") }), "text");
    both.start().add(request("ours-5", &[read(&a)]));
    both.start().add(request("theirs", &[read(&a), read(&other)]));
    both.start().turn("theirs");
    Window::open(&other).start().turn("theirs");
    let remote = file_uri(&a.root).replace("file://", "vscode-remote://ssh-remote%2Bbox");
    Window::open_as(&a, &data, json!({ "folder": remote })).start().turn("theirs");
    a.with_var("VSCODE_PORTABLE", a.machine.home.join("stick")).ok("chat export");
    assert!((1..=5).all(|n| a.store().contains(&format!("ours-{n}"))) && !a.store().contains("theirs"));
}

#[test]
fn a_remote_windows_transcript_becomes_a_chat_file_elsewhere() {
    let (a, b) = two_editors();
    let server = Window {
        checkout: a.clone(),
        storage: a.machine.home.join(".vscode-server/data/User/workspaceStorage/1f"),
    };
    let chat = server.chat(&uuid());
    let transcript = server.storage.join(format!("GitHub.copilot-chat/transcripts/{}.jsonl", chat.id));
    for prompt in ["first", "second"] {
        chat.fire("prompt");
        append(&transcript, &hook_turn(prompt));
        chat.fire("stop");
    }
    a.push();
    b.git("pull -q");
    let storages = vscode_data(&b).join("User/workspaceStorage");
    let made = Window {
        checkout: b.clone(),
        storage: fs::read_dir(storages).unwrap().next().unwrap().unwrap().path(),
    };
    assert!(fs::read_to_string(made.storage.join("workspace.json")).unwrap().contains(&file_uri(&b.root)));
    assert_eq!(made.chat(&chat.id).prompts(), ["first", "second"]);
    assert!(made.listed()[&chat.id].is_object());

    made.chat(&chat.id).say("third");
    let before = snapshot(&server.storage);
    send(&made, &server);
    a.run("chat restore").says("on the client");
    assert_eq!(snapshot(&server.storage), before);
}

#[test]
fn a_request_says_what_was_done() {
    use ridealong::agents::conversation::{Action, FileEdit, What};
    let mut turn = request(
        "go",
        &[
            ("run_in_terminal", json!({ "command": "make" }), "no rule\nCommand exited with code 2"),
            (
                "replace_string_in_file",
                json!({ "filePath": "a", "oldString": "x", "newString": "y" }),
                "edited",
            ),
            ("mcp_my_db_run_query", json!({}), "rows"),
            ("memory", json!({ "path": "/memories/session/plan.md", "file_text": "# Plan" }), "saved"),
        ],
    );
    turn["response"] = json!([{ "toolId": "mcp_my_db_run_query", "kind": "toolInvocationSerialized", "source": { "label": "My DB" }, "resultDetails": { "isError": true } }]);
    let (text, mut actions, mut failures) = (turn.to_string(), Vec::new(), Vec::new());
    for event in ridealong::agents::named("copilot")
        .unwrap()
        .chats
        .events(&ridealong::files::json::Json::parse_str(&text).unwrap())
    {
        match event.what {
            What::Call(call) => actions.push(call.action),
            What::Outcome(outcome) => failures.push(outcome.failed),
            _ => {}
        }
    }
    assert_eq!(
        actions,
        [
            Action::Shell("make".into()),
            Action::Edit(vec![FileEdit { path: "a".into(), old: "x".into(), new: "y".into() }]),
            Action::Mcp { server: "My DB".into(), tool: "run_query".into() },
            Action::Plan { text: "# Plan".into(), file: None },
        ]
    );
    assert_eq!(failures, [true, false, true, false]);
}
