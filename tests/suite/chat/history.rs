//! `chat show`, `chat search` and `chat why`, from the repository alone.

use serde_json::{Value, json};

use crate::support::Checkout;
use crate::support::chats::{Agent, BOTH, Chat, two_machines};

/// A teammate's clone, with no agent and no `install`.
fn reader_of(writer: &Checkout) -> Checkout {
    writer.push();
    writer.machine.world.machine_of("reader", "Other").clone_remote("app")
}

fn edit(chat: &Chat, prompt: &str, path: &str, old: &str, new: &str) {
    chat.prompt(prompt);
    match chat.agent {
        Agent::Claude if old.is_empty() => {
            chat.call("Write", json!({ "file_path": chat.checkout.root.join(path), "content": new }), "ok")
        }
        Agent::Claude => chat.call(
            "Edit",
            json!({ "file_path": chat.checkout.root.join(path), "old_string": old, "new_string": new }),
            "ok",
        ),
        Agent::Codex => {
            let marked = |mark: &str, text: &str| {
                text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>()
            };
            let patch = format!(
                "*** Begin Patch\n*** Update File: {path}\n{}{}*** End Patch",
                marked("-", old),
                marked("+", new)
            );
            chat.call("apply_patch", json!({ "input": patch }), "ok");
        }
    }
    chat.reply("Edited.");
    chat.fire("stop");
    let before = std::fs::read_to_string(chat.checkout.root.join(path)).unwrap_or_default();
    chat.checkout.write(path, if old.is_empty() { new.to_owned() } else { before.replacen(old, new, 1) });
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn show_folds_calls_and_has_every_format() {
    for agent in BOTH {
        let (a, _) = two_machines();
        let chat = Chat::start(&a, agent);
        edit(&chat, "first prompt", "src/a.rs", "", "let old = 1;\n");
        chat.prompt("second prompt");
        chat.call("lookup", json!({ "query": "the **subject**" }), "LONG OUTPUT");
        chat.reply("A **bold** reply\n```rust\nlet x = 1;");
        edit(&chat, "third prompt", "src/a.rs", "let old = 1;", "let new = 2;");
        let reader = reader_of(&a);
        let show = |args: &str| reader.ok(&format!("chat show {} {args}", &chat.id[..5])).stdout;

        let folded = show("");
        assert!(
            folded.contains("> second prompt\n\n  ▸ lookup the **subject**\n\n  A **bold** reply")
                && !folded.contains("LONG OUTPUT"),
            "{folded}"
        );
        assert!(
            ["LONG OUTPUT", "-let old = 1;", "+let new = 2;"]
                .iter()
                .all(|text| show("--full").contains(text))
        );
        assert!(show("--last 1").contains("Turn 3") && !show("--last 1").contains("second prompt"));
        assert!(show("--format md").contains(
            "- **lookup** the \\*\\*subject\\*\\*\n\nA **bold** reply\n```rust\nlet x = 1;\n```\n\n## Turn 3"
        ));
        let page = show("--format html");
        assert!(
            [
                "<strong>bold</strong>",
                "<span class=\"k\">let</span>",
                "<ins>",
                "<del>",
                "href=\"#turn-2\"",
                "<details"
            ]
            .iter()
            .all(|html| page.contains(html))
        );
        let turns = serde_json::from_str::<Value>(&show("--json")).unwrap()["turns"].take();
        assert_eq!(column(&turns, "prompt"), json!(["first prompt", "second prompt", "third prompt"]));
        assert_eq!(turns[1]["steps"][0]["output"], "LONG OUTPUT");
        assert!(
            show("--format native")
                .lines()
                .all(|line| serde_json::from_str::<Value>(line).unwrap()["type"].is_string())
        );
    }
}

#[test]
fn whatever_a_chat_holds_stays_text() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    let hostile = "</title></pre><script>x()</script> <img src=//e.test/a onerror=x()> ![pixel](https://e.test/p.png) [go](javascript:x()) \
                   [q](https://e.test/\"onclick=\"x()) \u{1b}]52;c;eA==\u{7} \u{9b}2J \u{202e}\n\n<div>\n![in](https://e.test/b.png)\n</div>\n\n```\"><b\nx\n```";
    chat.prompt(hostile);
    chat.call(hostile, json!({ "x": hostile }), hostile);
    chat.call("Edit", json!({ "file_path": hostile, "old_string": "a", "new_string": hostile }), "");
    chat.reply(hostile);
    chat.fire("stop");

    let commands = ["text --full", "md --full", "html", "json", "native"]
        .map(|format| format!("chat show {} --format {format}", chat.id));
    for command in commands.iter().map(String::as_str).chain([
        "chat search 2J",
        "chat list",
        "chat list --json",
        "chat show --pending",
    ]) {
        assert!(!a.ok(command).stdout.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{command}");
    }
    let page = a.ok(&commands[2]).stdout;
    let tags = regex::Regex::new(r"<(\w+)([^>]*)>").unwrap();
    let attributes =
        regex::Regex::new(r##"^( (class|id|title|rel)="[^"]*"| href="(#|https://)[^"]*")*( /)?$"##).unwrap();
    for tag in tags.captures_iter(page.split_once("<main>").unwrap().1) {
        assert!(!matches!(&tag[1], "script" | "img") && attributes.is_match(&tag[2]), "{}", &tag[0]);
    }
    assert!(page.contains("default-src 'none'") && page.matches("</title>").count() == 1);

    let markdown = a.ok(&commands[1]).stdout;
    let is_live = |event: pulldown_cmark::Event| {
        use pulldown_cmark::{Event, Tag};
        matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }))
    };
    assert!(!pulldown_cmark::Parser::new(&markdown).any(is_live), "{markdown}");
}

#[test]
fn an_unknown_or_ambiguous_id_lists_the_candidates_and_a_closed_pipe_is_no_error() {
    let (a, _) = two_machines();
    for id in ["ab-1", "ab-2"] {
        Chat::at(
            &a,
            Agent::Claude,
            id,
            &crate::support::chats::claude_folder(&a).join(format!("{id}.jsonl")),
        )
        .say(&format!("about {id} {}", "long ".repeat(40_000)));
    }
    for id in ["ab", "zz"] {
        assert_eq!(a.run(&format!("chat show {id}")).says("ab-1  claude  about ab-1").says("ab-2").code, 1);
    }
    assert_eq!(a.shell("{ ridealong chat show ab-1; echo $? >&2; } | true", "").stderr, "0\n");
}

#[test]
fn pending_shows_what_the_next_commit_adds() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a.with_var("DB_PASSWORD", "marmalade"), Agent::Claude);
    chat.say("start");
    chat.say("published already");
    a.commit("Chat");
    a.ok("chat show --pending").says("no turns");
    chat.prompt("use marmalade");
    chat.call("Bash", json!({}), "tool output");
    chat.reply("Done.");
    chat.fire("stop");
    a.git("add -A");
    let shown = a.ok("chat show --pending");
    shown
        .says("use [redacted:known-secret]")
        .says("tool output")
        .says("1 turn of 1 chat, with 1 redaction: 1 known-secret");
    assert!(!shown.stdout.contains("published already"));
}

#[test]
fn search_reads_text_and_not_json() {
    for agent in BOTH {
        let (a, _) = two_machines();
        let chat = Chat::start(&a, agent);
        chat.say("Say \"héllo\"\nto C:\\dir");
        chat.prompt("second");
        chat.call("Bash", json!({ "command": "grep \"a/b\" x" }), "Found 42 items");
        chat.reply("Done.");
        chat.fire("stop");
        let reader = reader_of(&a);
        let turns = |args: &str| column(&reader.ok(&format!("chat search --json {args}")).json(), "turn");
        for (args, expected) in [
            (r#"'say "HÉLLO"'"#, json!([])),
            (r#"'say "héllo"'"#, json!([1])),
            (r"'C:\dir'", json!([1])),
            (r#"'"a/b"'"#, json!([2])),
            ("found", json!([2])),
            ("FOUND", json!([])),
            (r"--regex '^found \d+\s\S+$'", json!([2])),
            ("'42.items'", json!([])),
            ("command", json!([])),
            ("timestamp", json!([])),
            ("nto", json!([])),
            ("done --since 1h --author DEV@", json!([1, 2])),
            ("done --since 2999-01-01", json!([])),
            ("done --author other", json!([])),
            ("done --agent gemini", json!([])),
        ] {
            assert_eq!(turns(args), expected, "{args}");
        }
        reader.ok("chat search héllo").says(&chat.id).says("turn 1").says("Say \"héllo\" to C:\\dir");
        assert_eq!(reader.run("chat search --regex '('").says("--regex").code, 1);
        assert_eq!(reader.run("chat search x --since soon").says("2027-01-31").code, 1);
    }
}

#[test]
fn a_turn_that_is_stored_twice_is_found_once_and_both_endings_are_searched() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("needle shared");
    a.push();
    b.git("pull -q");
    chat.on(&b).say("needle on b");
    b.push();
    a.git("rm -rq .chat-sync/claude");
    chat.say("needle on a");
    a.git("restore --source HEAD --staged --worktree --overlay .chat-sync");
    a.commit("Twice");
    a.git("pull -q --no-edit");
    assert_eq!(a.store().matches("needle shared").count(), 2);
    let hits = a.ok("chat search needle --json").json();
    assert_eq!(column(&hits, "snippet"), json!(["needle shared", "needle on a", "needle on b"]));
    assert_eq!(column(&hits, "ending"), json!([null, null, 2]));
    a.ok(&format!("chat show {} --ending 2", chat.id)).says("needle on b").says("ending 2 of 2");
    let fork = Chat::all(&a, Agent::Claude).into_iter().find(|other| other.id != chat.id).unwrap();
    for (id, prompt, ending) in
        [(&chat.id, "needle on a", "ending 1 of 2"), (&fork.id, "needle on b", "ending 2 of 2")]
    {
        a.ok(&format!("chat show {id}")).says(prompt).says(ending);
        a.ok(&format!("chat resume {id}")).says(&format!("--resume {id}")).says(ending);
    }
}

#[test]
fn why_finds_the_turn_that_wrote_a_line_after_a_squash_and_a_rename() {
    for agent in BOTH {
        let (a, _) = two_machines();
        a.git("switch -qc topic");
        let (first, second) = (Chat::start(&a, agent), Chat::start(&a, agent));
        let original = "fn parse(text) {\n    let limit = 10;\n    check(text);\n    return None;\n}\nfn render(page) {\n    draw(page);\n    flush(page);\n    close(page);\n}\n";
        edit(&first, "write the parser", "src/lib.rs", "", original);
        edit(&first, "a namesake", "other/src/lib.rs", "", original);
        a.commit("One");
        edit(&second, "raise the limit", "src/lib.rs", "limit = 10", "limit = 500");
        edit(
            &second,
            "give up early",
            "src/lib.rs",
            "    close(page);\n",
            "    close(page);\n    return None;\n",
        );
        a.write(
            "src/lib.rs",
            a.read("src/lib.rs").replace("    check(", "\tcheck(") + "// typed by a person\n",
        );
        a.commit("Two");
        a.git("switch -q main");
        a.git("merge -q --squash topic");
        let reader = reader_of(&a);

        let prompts =
            |place: &str| column(&reader.at("src").ok(&format!("chat why --json {place}")).json(), "prompt");
        assert_eq!(prompts("lib.rs"), json!(["give up early", "raise the limit", "write the parser"]));
        reader.git("mv src/lib.rs src/moved.rs");
        reader.commit("Rename");
        for (line, expected) in [
            (1, "write the parser"),
            (2, "raise the limit"),
            (3, "write the parser"),
            (4, "write the parser"),
            (10, "give up early"),
        ] {
            assert_eq!(prompts(&format!("moved.rs:{line}")), json!([expected]), "line {line}");
        }
        reader.ok("chat why src/moved.rs:12").says("No stored chat wrote line 12");
        reader.ok("chat why README.md").says("No stored chat edited README.md");
        assert_eq!(reader.run("chat why src/moved.rs:99").says("1 to 12").code, 1);
    }
}

#[test]
fn why_passes_over_a_failed_edit_and_a_line_older_than_the_chat() {
    let (a, _) = two_machines();
    a.write("notes.md", "written long ago\n");
    a.with_var("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z").commit("Old");
    let chat = Chat::start(&a, Agent::Claude);
    chat.prompt("denied");
    chat.claude_reply(json!({ "type": "tool_use", "id": "no", "name": "Write", "input": { "file_path": a.root.join("notes.md") } }), "tool_use");
    chat.claude_row(json!({ "type": "user", "message": { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "no", "is_error": true }] } }));
    edit(&chat, "add to the notes", "notes.md", "", "written long ago\nand not yet committed\n");
    let prompts = |place: &str| column(&a.ok(&format!("chat why --json {place}")).json(), "prompt");
    assert_eq!(
        [prompts("notes.md"), prompts("notes.md:1"), prompts("notes.md:2")],
        [json!(["add to the notes"]), json!([]), json!(["add to the notes"])]
    );
}

#[test]
fn why_tells_a_kept_line_from_its_copy_and_follows_a_small_edit_and_a_rename() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    edit(&chat, "write", "c.py", "", "def first():\n    timeout = 30\n    return None\n");
    edit(&chat, "append", "c.py", "    return None\n", "    return None\n\ndef second():\n    return None\n");
    edit(&chat, "raise", "c.py", "30", "60");
    a.commit("Work");
    a.git("mv c.py d.py");
    let prompts = |place: &str| column(&a.ok(&format!("chat why --json {place}")).json(), "prompt");
    for _staged_then_committed in 0..2 {
        assert_eq!(prompts("d.py"), json!(["raise", "append", "write"]));
        assert_eq!(
            ["d.py:2", "d.py:3", "d.py:6"].map(prompts),
            ["raise", "write", "append"].map(|it| json!([it]))
        );
        a.git("commit --allow-empty -qm Rename");
    }
    a.git("mv d.py e.py");
    a.with_var("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z").commit("Rename, long before the next edit");
    edit(&chat, "reuse the name", "d.py", "", "other\n");
    assert_eq!(prompts("d.py")[0], "reuse the name");
    assert_eq!(prompts("e.py"), json!(["raise", "append", "write"]));
    assert_eq!(a.run("chat why d.py:2-3").says("one line").code, 1);
}

#[test]
fn search_finds_numbers_mcp_tools_interruptions_and_text_between_two_parts() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.prompt("first");
    chat.call("mcp__garden__water", json!({ "litres": 424242 }), "ok");
    chat.call("Bash", json!({ "command": "make" }), "\u{1b}[31mwilted\u{1b}[0m: beans");
    chat.call("Bash", json!({ "command": "cat" }), &format!("north{}south", " -".repeat(1_500_000)));
    chat.claude_row(
        json!({ "type": "user", "message": { "role": "user", "content": "[Request interrupted by user]" } }),
    );
    chat.claude_row(json!({ "type": "user", "message": { "role": "user", "content": "Operation stopped by hook: rain" } }));
    chat.say("second");
    let hits = |args: &str| a.ok(&format!("chat search --json {args}")).json();
    for text in ["424242", "garden__water", "interrupted", "rain", "-e north.*south"] {
        assert_eq!(column(&hits(text), "turn"), json!([1]), "{text}");
    }
    assert_eq!(column(&hits("wilted"), "snippet"), json!(["wilted: beans"]));

    // The first part ends somewhere in this word.
    let other = Chat::start(&a, Agent::Claude);
    let word: String = (0..700).map(|number| format!("w{number}")).collect();
    other.say(&format!("{} {word}", " -".repeat((1 << 20) - 1000)));
    assert_eq!(column(&hits(&word), "id"), json!([other.id]));
}
