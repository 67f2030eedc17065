//! One bad file is named, and the other chats go through.

use serde_json::json;

use crate::support::chats::{Agent, BOTH, Chat, two_machines};
use crate::support::snapshot;

#[test]
fn an_unreadable_line_is_reported_and_never_exported() {
    let lines: [&[u8]; 3] = [
        b"{\"type\":\"user\",\"uuid\":\"lost\",\"text\":\"UNSCANNED \xff\"}\n",
        b"{\"text\":\"UNSCANNED\n",
        b"[\"UNSCANNED\"]\n",
    ];
    for (agent, line) in BOTH.into_iter().flat_map(|agent| lines.map(|line| (agent, line))) {
        let (a, b) = two_machines();
        let chat = Chat::start(&a, agent);
        chat.turn("before");
        let place = format!("{}:{}", chat.path.display(), chat.rows().len() + 1);
        chat.append(line);
        chat.turn("after");
        assert_eq!(a.run("chat export").says(&place).code, 1);
        assert!(!a.store().contains("UNSCANNED"));
        a.push();
        b.git("pull -q");
        assert_eq!(chat.on(&b).prompts(), ["before", "after"]);
    }
}

#[test]
fn a_line_that_is_still_being_written_is_read_again() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.turn("one");
    let row =
        json!({ "type": "user", "uuid": "u", "message": { "role": "user", "content": "torn at first" } })
            .to_string();
    chat.append(&row[..30]);
    a.run("chat export");
    chat.append(format!("{}\n", &row[30..]));
    a.ok("chat export");
    assert!(a.store().contains("torn at first"));
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.turn("one");
    let resave =
        |path: &std::path::Path| a.write(path, format!("\u{feff}{}", a.read(path).replace('\n', "\r\n")));
    resave(&chat.path);
    a.ok("chat export");
    resave(&a.segments()[0]);
    a.push();
    b.git("pull -q");
    assert_eq!(chat.on(&b).prompts(), ["one"]);
}

#[test]
fn a_damaged_or_newer_segment_is_named_and_the_rest_restored() {
    type Damage = fn(String) -> String;
    let damages: [(Damage, &str); 4] = [
        (|text| text.replacen("\"ridealong\":1", "\"ridealong\":99", 1), "upgrade ridealong"),
        (|text| text[..text.len() - 20].to_owned(), "damaged segment"),
        (|text| text.replace("\"@\":\"s", "\"@\":\"é"), "damaged segment"),
        (|_| "<<<<<<< HEAD\n".to_owned(), "damaged segment"),
    ];
    for (damage, message) in damages {
        let (a, b) = two_machines();
        let (bad, good) = (Chat::start(&a, Agent::Claude), Chat::start(&a, Agent::Claude));
        bad.say("bad");
        let segment = a.segments().remove(0);
        let name = segment.file_name().unwrap().to_str().unwrap();
        a.write(&segment, damage(a.read(&segment)));
        good.say("good");
        a.push();
        b.git("pull -q");
        assert_eq!(good.on(&b).prompts(), ["good"]);
        b.ok("status").says(name).says(message);
        assert_eq!(b.run("chat restore").says(name).code, 1);

        // The machine that has the chat writes it again.
        a.run("chat export");
        a.push();
        b.git("pull -q");
        assert!(bad.on(&b).text().contains("Done."));
    }
}

#[cfg(unix)]
#[test]
fn names_and_links_from_the_store_lead_nowhere() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("one");
    let text = a.read(&a.segments()[0]).replace(
        &format!("\"cwd\":{}", json!(a.root)),
        &format!("\"cwd\":{}", json!(a.root.join("../../x"))),
    );
    for name in ["..x.000000-a.jsonl", "C:x.000000-a.jsonl", "-rf.000000-a.jsonl", "..\\x.000000-a.jsonl"] {
        a.write(format!(".chat-sync/claude/{name}"), &text);
    }
    for (n, stream) in
        ["../../../x.jsonl", "/tmp/x.jsonl", "subagents/../../x.jsonl", "memory/MEMORY.md"].iter().enumerate()
    {
        a.write(
            format!(".chat-sync/claude/{}.000000-{n}.jsonl", chat.id),
            text.replace("\"stream\":\"main\"", &format!("\"stream\":\"{stream}\"")),
        );
    }
    a.write("../elsewhere.jsonl", &text);
    std::os::unix::fs::symlink(
        a.root.join("../elsewhere.jsonl"),
        a.root.join(".chat-sync/claude/link.000000-a.jsonl"),
    )
    .unwrap();
    a.push();
    b.git("pull -q");
    assert_eq!(b.run("chat restore").says("link.000000-a.jsonl").says("C:x").says("MEMORY.md").code, 1);
    let written: Vec<_> = snapshot(&b.machine.home)
        .into_keys()
        .filter(|path| !path.starts_with("src") && !path.ends_with(".gitconfig"))
        .collect();
    assert_eq!(written, [chat.on(&b).path.strip_prefix(&b.machine.home).unwrap()]);
}

#[cfg(unix)]
#[test]
fn export_does_not_follow_a_linked_folder_or_a_bad_id() {
    let (a, _) = two_machines();
    let elsewhere = a.machine.folder("elsewhere");
    std::os::unix::fs::symlink(&elsewhere.root, a.root.join(".chat-sync/claude")).unwrap();
    Chat::start(&a, Agent::Claude).say("one");
    let (good, bad) = (Chat::start(&a, Agent::Codex), Chat::start(&a, Agent::Codex));
    good.turn("good");
    bad.turn("bad");
    a.write(&bad.path, bad.text().replace(&bad.id, "../x"));
    assert_eq!(a.run("chat export").says("symbolic link").says(bad.path.to_str().unwrap()).code, 1);
    assert!(snapshot(&elsewhere.root).is_empty());
    assert_eq!(a.segments().len(), 1);
}

/// A limit on file size fails a write part-way, as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_damages_nothing_and_the_next_run_finishes() {
    let (a, b) = two_machines();
    let cramped = |side: &crate::support::Checkout, args: &str, input: String| {
        side.shell(&format!("trap '' XFSZ; ulimit -f 64; ridealong {args}"), input)
    };
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("one");
    a.push();
    b.git("pull -q");
    chat.say("two");
    chat.turn(&"long ".repeat(40_000));
    let before = a.store();
    cramped(&a, "hook claude stop", chat.payload().to_string()).success();
    assert_eq!(a.store(), before);
    a.ok("status").says("failed").says(&chat.id);
    a.ok("sync --commit");
    a.git("push -q");

    b.git("-c core.hooksPath=/dev/null pull -q");
    let before = chat.on(&b).text();
    assert_eq!(cramped(&b, "chat restore", String::new()).says(&chat.id).code, 1);
    assert_eq!(chat.on(&b).text(), before);
    b.git("commit -q --allow-empty -m Any");
    assert_eq!(chat.on(&b).prompts().len(), 3);
}
