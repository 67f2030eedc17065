//! Past a limit the refusal is quick, small and clear, and the other chats go through.

use std::fs::{self, File};
use std::path::Path;

use nix::sys::stat::Mode;
use serde_json::{Value, json};

use crate::config::Tree;
use crate::support::chats::{Agent, Chat, claude_folder, two_machines};
use crate::support::editors::Window;
use crate::support::{Checkout, Output, World};

/// Runs ridealong with a minute of processor time and, where the system enforces it, 1 GB of memory.
#[track_caller]
fn capped(place: &Checkout, args: &str) -> Output {
    let output =
        place.shell(&format!("ulimit -t 60; ulimit -d 1000000 2>/dev/null; exec ridealong {args}"), "");
    assert!([0, 1].contains(&output.code) && !output.stderr.contains("panicked"), "{output:#?}");
    output
}

fn fifo(path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let _ = fs::remove_file(path);
    nix::unistd::mkfifo(path, Mode::S_IRWXU).unwrap();
}

/// Takes no room on the disk.
fn grow(path: &Path, bytes: u64) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    File::options().create(true).append(true).open(path).unwrap().set_len(bytes).unwrap();
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

struct Store<'a>(&'a Checkout);

impl Store<'_> {
    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.root.join(format!(".chat-sync/claude/bad.{name}"))
    }

    fn segment(&self, nth: usize, (stream, first): (&str, u64), records: &[(usize, Value)]) {
        let header = json!({ "ridealong": 1, "stream": stream, "first": first, "after": "0" });
        let line =
            |(key, json): &(usize, Value)| format!("{{\"@\":\"p{key:016x}\",{}\n", &json.to_string()[1..]);
        self.0.write(
            self.path(&format!("{nth}.jsonl")),
            format!("{header}\n{}", records.iter().map(line).collect::<String>()),
        );
    }
}

fn row() -> Value {
    json!({ "type": "user", "uuid": "u", "message": { "role": "user", "content": "planted" } })
}

#[test]
fn a_hostile_store_is_refused_and_the_rest_restored() {
    const MAIN: (&str, u64) = ("main", 0);
    type Plant = fn(&Store<'_>);
    let stores: [(Plant, &str); 10] = [
        (|store| store.segment(0, ("main", u64::MAX), &[(1, row())]), "`first` is past the end"),
        (|store| store.segment(0, ("main", u32::MAX.into()), &[(1, row())]), "turns before this segment"),
        (|store| (0..3000).for_each(|nth| store.segment(nth, MAIN, &[(nth, row())])), "limit of 256 endings"),
        (
            |store| store.segment(0, MAIN, &[(1, json!({ "@parts": vec!["bad.a.part"; 5000] }))]),
            "limit of 256 MB",
        ),
        (
            |store| {
                store.0.write(store.path("a.part"), row().to_string());
                store.segment(
                    0,
                    MAIN,
                    &Vec::from_iter((0..5000).map(|key| (key, json!({ "@parts": ["bad.a.part"] })))),
                );
            },
            "a part of another record",
        ),
        (
            |store| (0..10_001).for_each(|nth| store.segment(nth, (&format!("s{nth}"), 0), &[])),
            "limit of 10000 streams",
        ),
        (
            |store| {
                store.segment(0, MAIN, &[(1, json!({ "deep": 0 }))]);
                let path = store.path("0.jsonl");
                store.0.write(
                    &path,
                    store.0.read(&path).replace("\"deep\":0", &format!("\"deep\":{}", nested(100_000))),
                );
            },
            "limit of 256 levels",
        ),
        (|store| grow(&store.path("0.jsonl"), 8 << 30), "limit of 32 MB"),
        (|store| fifo(&store.path("0.jsonl")), "not a regular file"),
        (
            |store| std::os::unix::fs::symlink("/dev/zero", store.path("0.jsonl")).unwrap(),
            "not a regular file",
        ),
    ];
    let (a, b) = two_machines();
    let good = Chat::start(&a, Agent::Claude);
    good.say("good");
    a.push();
    b.git("-c core.hooksPath=/dev/null pull -q");
    for (plant, message) in stores {
        plant(&Store(&b));
        assert_eq!(capped(&b, "chat restore").says(message).says("bad.").code, 1);
        let restored: Vec<_> = Chat::all(&b, Agent::Claude).iter().map(Chat::prompts).collect();
        assert_eq!(restored, [["good"]], "{message}");
        capped(&b, "chat list").says("good");
        capped(&b, "chat search good").says("good");
        capped(&b, "chat show bad");
        b.git("clean -fdq");
        fs::remove_file(Store(&b).path("0.jsonl")).ok();
        fs::remove_dir_all(claude_folder(&b)).unwrap();
    }
}

#[test]
fn a_transcript_past_a_limit_is_named_and_the_rest_exported() {
    type Spoil = fn(&Chat);
    let chats: [(Spoil, &str); 2] = [
        (|chat| grow(&chat.path, 8 << 30), "limit of 256 MB"),
        (|chat| chat.append(format!("{{\"deep\":{}}}\n", nested(100_000))), "limit of 256 levels"),
    ];
    for (spoil, message) in chats {
        let app = World::new().machine("a").init("app");
        let bad = Chat::start(app.install(), Agent::Claude);
        bad.turn("bad");
        spoil(&bad);
        Chat::start(&app, Agent::Claude).turn("good");
        assert_eq!(capped(&app, "chat export").says(message).says(&bad.id).code, 1);
        assert!(app.store().contains("good"));
    }
}

#[test]
fn nothing_waits_on_a_pipe() {
    let app = World::new().machine("a").init("app");
    let window = Window::open(&app);
    for path in [
        ".git/hooks/post-merge",
        ".git/ridealong.path",
        ".env",
        ".project-sync.toml",
        ".cursor/plans/a.md",
        ".plan-sync/tasks/tasks.0.jsonl",
        "../.claude/sessions/1.json",
        "../.codex/session_index.jsonl",
        "../.codex/config.toml",
        "../.gemini/tmp/app/.project_root",
        "../.copilot/session-state/a/events.jsonl",
        "../.config/Code/code.lock",
    ] {
        fifo(&app.root.join(path));
    }
    fifo(&claude_folder(&app).join("pipe.jsonl"));
    fifo(&window.storage.join("../other/workspace.json"));
    fifo(&window.storage.join("chatSessions/pipe.json"));
    capped(
        &app,
        "install --agent claude --agent codex --agent gemini --agent copilot --agent copilot-cli --agent cursor",
    );
    window.start().turn("good");
    Chat::start(&app, Agent::Claude).turn("good");
    for command in ["chat export", "chat restore", "plan sync", "task list", "status", "doctor", "remind"] {
        capped(&app, command);
    }
    fs::remove_file(app.root.join(".env")).unwrap();
    capped(&app, "chat export");
    assert_eq!(app.segments().len(), 2);
}

#[test]
fn files_that_people_edit_are_refused_when_deep_or_huge() {
    let toml = format!("deep = {}\n", nested(100_000));
    let json = format!("{{\"deep\":{}}}", nested(100_000));
    for (path, text, command) in [
        (".ridealong.toml", &toml, "plan sync"),
        (".project-sync.toml", &toml, "remind --check"),
        (".claude/settings.json", &json, "install --agent claude"),
        (".mcp.json", &json, "config apply --scope project"),
        (".codex/config.toml", &toml, "config apply --scope project"),
        (".agentsync/mcp/files.toml", &toml, "config apply --scope project"),
    ] {
        let tree = Tree::inside(World::new().machine("a").init("app"), "claude codex");
        tree.fill();
        tree.ok("install --agent codex");
        tree.write(path, text);
        assert_eq!(capped(&tree, command).says(path).code, 1);
        grow(&tree.root.join(path), 8 << 30);
        assert_eq!(capped(&tree, command).says(path).says("limit").code, 1);
    }
}

#[test]
fn markdown_that_multiplies_or_nests_stays_small() {
    let aliases: String =
        (1..30).map(|nth| format!("a{nth}: &a{nth} [*a{0}, *a{0}, *a{0}]\n", nth - 1)).collect();
    let waiting_for = |phase: u8| format!("1. Build it. Depends on phase {phase}\n").repeat(300);
    let texts = [
        format!("---\ndescription: Laughs\na0: &a0 [ha]\n{aliases}---\n1. One\n"),
        format!("---\ndescription: Deep\ndeep: {}\n---\n1. One\n", nested(100_000)),
        format!("# Deep\n\n{}One\n", "- ".repeat(20_000)),
        format!("# Quoted\n\n{}One\n", "> ".repeat(20_000)),
        format!("# Rings\n\n## Phase 1\n\n{}\n## Phase 2\n\n{}", waiting_for(2), waiting_for(1)),
        format!("# Many\n\n## Steps\n\n{}", "1. Do it, after step 1\n".repeat(20_000)),
    ];
    for text in texts {
        let tree = Tree::inside(World::new().machine("a").init("app"), "claude codex");
        tree.source("subagents/odd.md", &text);
        tree.write("odd.md", &text);
        capped(&tree, "config apply --scope project");
        capped(&tree, "plan sync --import-tasks --plan-file odd.md").says(if text.starts_with("# Many") {
            "limit of 2000 steps"
        } else {
            "odd"
        });
    }
}
