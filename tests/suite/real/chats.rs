//! A chat follows the repository through nothing but commit, push and pull.

use std::path::Path;

use serde_json::json;

use super::Step::{Say, Shell, Think, Tool, Write};
use super::cli::Turn;
use super::{Cli, machine, settle};
use crate::support::{BINARY, Checkout, World, snapshot};

super::for_agents! {
    [a_chat_goes_there_and_back, both_endings_can_be_resumed, hooks_are_harmless_without_the_binary,
     a_chat_in_a_subfolder_follows, a_commit_in_mid_turn_makes_no_fork, secrets_stay_behind]
    claude: Claude,
    codex: Codex,
    copilot: Copilot,
    gemini: Gemini,
    opencode: OpenCode,
}

/// One person's two checkouts, at unlike paths, with ridealong installed in both.
fn two_machines(cli: Cli) -> (Checkout, Checkout) {
    let world = World::new();
    let a = machine(&world, "laptop").publish("code/my.app");
    a.write("web/index.html", "<p>Hello</p>\n");
    a.ok(&format!("install --agent {}", cli.name()));
    push(&a);
    let b = machine(&world, "desktop").clone_remote("work/app two");
    b.ok("install");
    (a, b)
}

#[track_caller]
fn push(checkout: &Checkout) {
    checkout.commit("Work");
    checkout.git("push -q");
    settle(&checkout.machine);
}

#[track_caller]
fn pull(checkout: &Checkout) {
    checkout.git("pull -q --rebase");
    settle(&checkout.machine);
}

/// A turn that writes a file and runs a command, all of which carry `word`.
#[track_caller]
fn work(cli: Cli, checkout: &Checkout, resume: Option<&str>, word: &str) -> Turn {
    let [prompt, content, command, _, reply] = traces(word);
    let file = format!("{word}.txt");
    let steps = [Think("One step at a time."), Write(&file, &content), Shell(&command), Say(&reply)];
    let turn = cli.turn(checkout, resume, &prompt, &steps);
    // The command reads the file by a relative path, so this shows that the agent works in this folder.
    turn.assert_sent(&traces(word)[..4]);
    turn
}

/// The prompt, the two tool calls, the command's output and the reply of a turn.
fn traces(word: &str) -> [String; 5] {
    [
        format!("Please add {word}"),
        format!("fresh {word}"),
        format!("tr a-z A-Z < {word}.txt"),
        format!("FRESH {}", word.to_uppercase()),
        format!("I added {word}."),
    ]
}

/// Asserts that the model was sent these turns, whole, in order and once.
#[track_caller]
fn assert_history(turn: &Turn, words: &[&str]) {
    turn.assert_sent(&words.iter().flat_map(|word| traces(word)).collect::<Vec<_>>());
    for word in words {
        let [.., reply] = traces(word);
        assert_eq!(turn.sent.matches(&reply).count(), 1, "{}", turn.sent);
    }
}

fn a_chat_goes_there_and_back(cli: Cli) {
    let (a, b) = two_machines(cli);
    let id = work(cli, &a, None, "apples").id;
    work(cli, &a, Some(&id), "beans");
    push(&a);

    pull(&b);
    assert_eq!(b.git("status --porcelain"), "");
    assert_eq!(cli.listed(&b), [&*id]);
    let on_b = work(cli, &b, Some(&id), "cherries");
    assert_history(&on_b, &["apples", "beans"]);
    assert!(!on_b.sent.contains(a.root.to_str().unwrap()), "{}", on_b.sent);
    push(&b);

    pull(&a);
    assert_eq!(a.git("status --porcelain"), "");
    assert_eq!(cli.listed(&a), [&*id]);
    assert_history(&work(cli, &a, Some(&id), "dates"), &["apples", "beans", "cherries"]);
    push(&a);

    pull(&b);
    assert_history(&cli.turn(&b, Some(&id), "Sum up", &[]), &["apples", "beans", "cherries", "dates"]);
}

fn both_endings_can_be_resumed(cli: Cli) {
    let (a, b) = two_machines(cli);
    let id = work(cli, &a, None, "apples").id;
    push(&a);
    pull(&b);
    work(cli, &a, Some(&id), "beans");
    work(cli, &b, Some(&id), "cherries");
    push(&a);
    b.commit("Work");
    pull(&b);
    push(&b);
    pull(&a);

    for (checkout, own, other) in [(&a, "beans", "cherries"), (&b, "cherries", "beans")] {
        let listed = cli.listed(checkout);
        assert!(listed.len() == 2 && listed.contains(&id), "{id} and one more, not {listed:?}");
        for chat in &listed {
            let (ending, absent) = if *chat == id { (own, other) } else { (other, own) };
            let turn = cli.turn(checkout, Some(chat), "Sum up", &[]);
            assert_history(&turn, &["apples", ending]);
            assert!(!turn.sent.contains(&traces(absent)[0]), "{}", turn.sent);
        }
    }
}

fn hooks_are_harmless_without_the_binary(cli: Cli) {
    let (a, _) = two_machines(cli);
    let clone = machine(&a.machine.world, "visitor").clone_remote("app");
    let path = std::env::split_paths(&clone.machine.vars["PATH"]);
    let path = path.filter(|folder| !folder.join(Path::new(BINARY).file_name().unwrap()).exists());
    let clone = clone.with_var("PATH", std::env::join_paths(path).unwrap());

    let id = work(cli, &clone, None, "apples").id;
    let turn = cli.turn(&clone, Some(&id), "Sum up", &[]);
    assert_history(&turn, &["apples"]);
    assert_eq!(turn.requests.len(), 1, "a hook forced another round");
    for said in [&turn.sent, &turn.output.stdout, &turn.output.stderr] {
        assert!(!said.contains("ridealong:"), "{said}");
    }
    assert_eq!(clone.git("status --porcelain"), "?? apples.txt\n");
}

fn a_chat_in_a_subfolder_follows(cli: Cli) {
    let (a, b) = two_machines(cli);
    let id = work(cli, &a.at("web"), None, "apples").id;
    if cli == Cli::Gemini {
        // It reads no hooks above the folder that it starts in. Those of the next chat at the top catch up.
        cli.turn(&a, None, "Hello", &[]);
    }
    assert_ne!(a.git("status --porcelain .chat-sync"), "", "the agent's hooks did not export");
    push(&a);

    pull(&b);
    assert_eq!(cli.listed(&b.at("web")), [&*id]);
    assert_history(&work(cli, &b.at("web"), Some(&id), "beans"), &["apples"]);
}

fn a_commit_in_mid_turn_makes_no_fork(cli: Cli) {
    let (a, b) = two_machines(cli);
    let id = work(cli, &a, None, "apples").id;
    let steps = [Shell("git add -A && git commit -qm Apples && git push -q"), Say("Shipped.")];
    cli.turn(&a, Some(&id), "Ship it", &steps);
    pull(&b);
    assert_eq!(b.read("apples.txt"), "fresh apples\n");
    push(&a);

    pull(&b);
    assert_eq!(cli.listed(&b), [&*id]);
    let turn = cli.turn(&b, Some(&id), "Sum up", &[]);
    assert_history(&turn, &["apples"]);
    turn.assert_sent(&["Ship it", "git add -A", "Shipped.", "Sum up"]);
}

fn secrets_stay_behind(cli: Cli) {
    let (a, b) = two_machines(cli);
    let (token, password) = (format!("sb_secret_{}", "ab12".repeat(6)), "marmalade");
    a.write(".gitignore", ".env\n");
    a.write(".env", format!("DB_PASSWORD={password}\n"));
    let (thought, command) =
        (format!("The key is {token}."), format!("echo {token} {password}; cut -d= -f2 .env"));
    let steps = [Think(&thought), Shell(&command), Think("It worked."), Say("Signed in.")];
    let id = cli.turn(&a, None, &format!("Sign in with {token} or {password}"), &steps).id;
    push(&a);
    for (path, bytes) in snapshot(&a.root.join(".chat-sync")) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(&token) && !text.contains(password), "{}: {text}", path.display());
    }

    pull(&b);
    let turn = cli.turn(&b, Some(&id), "Sum up", &[]);
    turn.assert_sent(&["Sign in with [redacted:", "echo [redacted:", "Signed in.", "Sum up"]);
}

#[test]
#[ignore = "needs the real agent: run .ci/real-agents"]
fn copilot_runs_claude_codes_hooks_too_and_each_event_is_handled_once() {
    for has_own_file in [true, false] {
        let app = machine(&World::new(), "laptop").init("app");
        app.ok("install --agent claude --agent copilot-cli");
        if !has_own_file {
            std::fs::remove_file(app.root.join(".github/hooks/ridealong.json")).unwrap();
        }
        // Stands before the real binary on PATH. A delivery that is handled leaves a mark of its last run.
        let ran = app.root.join(".git/ridealong/ran");
        let spy = format!(
            "#!/bin/sh\nexec 9>>\"$HOME/handled\"; flock 9; '{BINARY}' \"$@\" 9>&-\n\
             for mark in '{0}'/[c]*; do [ -e \"$mark\" ] && basename \"$mark\" >&9 && rm \"$mark\"; done; exit 0\n",
            ran.display()
        );
        let bin = app.machine.home.join("bin");
        ridealong::files::write(&bin.join("ridealong"), spy.as_bytes(), ridealong::files::Access::Executable)
            .unwrap();
        let path = [bin].into_iter().chain(std::env::split_paths(&app.machine.vars["PATH"]));
        work(Cli::Copilot, &app.with_var("PATH", std::env::join_paths(path).unwrap()), None, "apples");

        let handled = app.read(app.machine.home.join("handled"));
        let mut handled: Vec<_> = handled.lines().collect();
        handled.sort();
        assert_eq!(handled, ["end", "prompt", "start", "stop"].map(|event| format!("copilot-cli.{event}")));
        assert_eq!(app.store().matches("I added apples.").count(), 1);
    }
}

mod terminals {
    use super::*;

    crate::real::for_agents!([a_subagents_work_travels, an_old_chat_is_kept_and_is_not_the_latest] copilot: Copilot, gemini: Gemini, opencode: OpenCode);

    fn an_old_chat_is_kept_and_is_not_the_latest(cli: Cli) {
        let (a, b) = two_machines(cli);
        let old = cli.turn(&a, None, "Long ago", &[]).id;
        let time = regex::Regex::new(r#""timestamp":"\d{4}"#).unwrap();
        for segment in a.segments() {
            a.write(&segment, &*time.replace_all(&a.read(&segment), r#""timestamp":"2021"#));
        }
        push(&a);
        let latest = cli.turn(&b, None, "Just now", &[]).id;
        b.commit("Work");
        pull(&b);
        b.ok("chat export");
        assert_eq!(b.git("status --porcelain"), "", "the restored chat added to the store");

        let go_on = match cli {
            Cli::Copilot => "--continue --output-format=json --prompt=More",
            Cli::Gemini => "--resume=latest --output-format=stream-json --prompt=More",
            _ => "run --continue --format=json More",
        };
        cli.run(&b, go_on).success().says(&latest);
        cli.turn(&b, Some(&old), "Sum up", &[]).assert_sent(&["Long ago", "Sum up"]);
    }

    fn a_subagents_work_travels(cli: Cli) {
        let (a, b) = two_machines(cli);
        let task = "Count the pears";
        let delegation = match cli {
            Cli::Copilot => Tool(
                "task",
                json!({"agent_type": "explore", "name": "n", "description": "d", "prompt": task}),
            ),
            Cli::Gemini => Tool("invoke_agent", json!({"agent_name": "generalist", "prompt": task})),
            _ => Tool("task", json!({"subagent_type": "general", "description": "d", "prompt": task})),
        };
        let id = cli
            .turn(&a, None, "Delegate", &[delegation, Shell("echo SEVEN | tr A-Z a-z"), Say("Counted.")])
            .id;
        push(&a);
        pull(&b);
        assert_eq!(cli.listed(&b), [&*id]);

        // The other machine has it all if it can write the store again.
        std::fs::remove_dir_all(b.root.join(".chat-sync").join(cli.name())).unwrap();
        b.ok("chat export");
        assert!(b.store().contains("seven"), "{}", b.store());
        let turn = cli.turn(&b, Some(&id), "Sum up", &[]);
        turn.assert_sent(&["Delegate", task, "Sum up"]);
        assert!(!turn.sent.contains("SEVEN"), "the subagent's steps reached the agent: {}", turn.sent);
    }
}

#[test]
#[ignore = "needs the real agent: run .ci/real-agents"]
fn codex_resumes_a_chat_that_came_before_its_provider_was_set() {
    let (a, b) = two_machines(Cli::Codex);
    let first = work(Cli::Codex, &a, None, "apples");
    push(&a);
    let config = b.machine.home.join(".codex/config.toml");
    std::fs::rename(&config, config.with_extension("later")).unwrap();
    pull(&b);
    std::fs::rename(config.with_extension("later"), &config).unwrap();
    assert_eq!(Cli::Codex.listed(&b), [&*first.id]);
    Cli::Codex.turn(&b, Some(&first.id), "And now?", &[]).assert_sent(&traces("apples"));
}
