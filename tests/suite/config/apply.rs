//! `apply` and `revert` beside what people and agents have written.

use std::fs;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use super::Tree;
use crate::support::{BINARY, snapshot};

#[test]
fn hand_added_things_and_our_own_hooks_survive() {
    let tree = Tree::project("claude");
    let settings = r#"{
  // mine
  "hooks": {
    "Stop": [{ "hooks": [{ "type": "command", "command": "mine" }, { "type": "command", "command": "ridealong hook stop" }] }]
  }
}
"#;
    tree.write(".claude/settings.json", settings);
    tree.write(".mcp.json", "{\"mcpServers\":{\"mine\":{\"command\":\"m\"}}}");
    tree.write(".claude/skills/mine/SKILL.md", "Mine.\n");
    let before = snapshot(&tree.root);
    tree.fill();
    tree.config("apply");
    tree.write(".claude/skills/release/mine.md", "Also mine.\n");
    assert!(tree.read(".claude/settings.json").contains("make lint"));

    ["mcp", "lsp", "memory", "skills", "subagents", "commands", "hooks"]
        .into_iter()
        .for_each(|it| tree.delete(&format!(".agentsync/{it}")));
    tree.config("apply").says("removed: 3 key(s), 5 file(s)");
    tree.delete(".claude/skills/release/mine.md");
    assert_eq!(snapshot(&tree.root), before);
    assert!(!tree.has(".claude/agents") && !tree.has(".claude/skills/release/notes"));
}

#[test]
fn a_hand_written_file_is_left_and_the_rest_is_done() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.write("CLAUDE.md", "Mine.\n");
    tree.fails("apply").says("CLAUDE.md").says("reconcile").says("import").says("--force");
    assert_eq!(tree.read("CLAUDE.md"), "Mine.\n");
    assert!(tree.has(".mcp.json"));

    tree.config("apply --force");
    assert!(tree.read("CLAUDE.md").contains("Use tabs."));
    tree.config("revert");
    assert_eq!(tree.read("CLAUDE.md"), "Mine.\n");
    assert_eq!(tree.config("status --json").json()["summary"]["foreign-collision"], 1);
}

#[test]
fn each_class_is_told_apart() {
    let tree = Tree::project("claude");
    let names = ["clean", "converged", "pending", "drift", "conflict", "orphan", "orphan-drifted"];
    let (source, dest) =
        (|name| format!(".agentsync/commands/{name}.md"), |name| format!(".claude/commands/{name}.md"));
    names.iter().for_each(|name| tree.write(source(*name), "one\n"));
    tree.config("apply");
    ["converged", "pending", "conflict", "new", "foreign-collision"]
        .into_iter()
        .for_each(|name| tree.write(source(name), "two\n"));
    ["drift", "conflict", "orphan-drifted", "foreign-collision"]
        .into_iter()
        .for_each(|name| tree.write(dest(name), "hand\n"));
    ["orphan", "orphan-drifted"].into_iter().for_each(|name| tree.delete(&source(name)));
    tree.write(dest("converged"), "two\n");

    let status = tree.try_config("status --json --exit-code");
    assert_eq!(status.code, 2);
    let items = status.json()["agents"][0]["items"].as_array().unwrap().clone();
    assert_eq!(items.len(), 9);
    for item in items {
        assert_eq!(
            item["path"],
            json!(tree.root.join(format!(".claude/commands/{}.md", item["class"].as_str().unwrap())))
        );
    }
    tree.fails("apply").says("left 4 destinations alone");
    assert_eq!(
        ["pending", "new", "drift", "conflict"].map(|name| tree.read(dest(name))),
        ["two\n", "two\n", "hand\n", "hand\n"]
    );
    assert!(!tree.has(&dest("orphan")) && tree.has(&dest("orphan-drifted")));
}

#[test]
fn a_fresh_clone_is_clean_without_state() {
    let tree = Tree::project("claude codex gemini");
    tree.fill();
    tree.config("apply");
    fs::remove_dir_all(tree.machine.home.join(".agentsync")).unwrap();
    tree.assert_clean();
    assert!(!tree.machine.home.join(".agentsync").exists());
    tree.config("apply").says("up to date");
}

#[test]
fn a_destination_that_does_not_parse_is_not_written() {
    let tree = Tree::user("claude codex");
    tree.fill();
    tree.config("apply");
    let broken = tree.read(".claude.json").replace("\"files\":", "\"files\"");
    tree.write(".claude.json", &broken);
    tree.server("more", "command = \"more\"");
    tree.fails("apply --force").says(".claude.json:3:");
    assert_eq!(tree.read(".claude.json"), broken);
    assert!(tree.read(".codex/config.toml").contains("more"));
}

#[test]
fn a_dry_run_writes_nothing_at_all() {
    let tree = Tree::project("claude");
    tree.fill();
    let before = snapshot(&tree.machine.home);
    tree.config("apply --dry-run").says("write  .mcp.json#/mcpServers/web");
    assert_eq!(snapshot(&tree.machine.home), before);
    tree.config("apply");
    tree.config("apply --dry-run --no-git-backup").says("synced CLAUDE.md");
}

#[test]
fn the_short_cut_touches_no_file_and_misses_no_change() {
    let tree = Tree::project("claude opencode");
    tree.fill();
    let settle = || {
        std::thread::sleep(Duration::from_millis(40));
        tree.try_config("apply")
    };
    settle();
    let times = || {
        let files = snapshot(&tree.machine.home).into_keys();
        files
            .map(|path| (fs::metadata(tree.machine.home.join(&path)).unwrap().modified().unwrap(), path))
            .collect::<Vec<_>>()
    };
    let before = times();
    assert!(before.iter().any(|(_, path)| path.ends_with("seal.json")));
    settle().says("up to date").says("dropped lsp zig");
    assert_eq!(times(), before);

    tree.edit(".agentsync/memory/fragments/style.md", "tabs", "TABS");
    settle().says("write  CLAUDE.md");
    tree.source("skills/release/notes/more.md", "New.\n");
    settle().says("more.md");
    tree.delete(".claude/commands/ship.md");
    settle().says("ship.md");
    tree.edit("CLAUDE.md", "TABS", "Tabs");
    assert_eq!([settle().code, settle().code], [1, 1]);
}

#[test]
fn agents_can_be_applied_reverted_and_purged_one_by_one() {
    let tree = Tree::project("claude codex opencode");
    tree.fill();
    tree.config("apply --agents codex");
    assert!(tree.has("AGENTS.md") && !tree.has("CLAUDE.md"));
    tree.fails("apply --agents gemini").says("not enabled");
    tree.fails("apply --agents ''").says("unknown agent");
    tree.config("apply --agents '*'");
    tree.config("revert claude");
    assert!(!tree.has("CLAUDE.md") && tree.has("opencode.json"));
    tree.config("apply");

    tree.config("agent disable codex");
    tree.config("apply");
    assert!(tree.has(".codex/config.toml"));
    tree.config("agent disable codex --purge");
    assert!(!tree.has(".codex") && !tree.has(".agents") && tree.has("AGENTS.md"));
    tree.assert_clean();
}

#[test]
fn revert_keeps_what_changed_since_and_can_itself_be_reverted() {
    let tree = Tree::user("claude");
    tree.write(".claude.json", "{\"starts\": 1}");
    tree.fill();
    tree.config("apply");
    tree.edit(".claude.json", "\"starts\": 1", "\"starts\": 2");
    tree.write(".claude/CLAUDE.md", "Edited since.\n");
    tree.fails("revert --dry-run").says("would revert").says("edited since");
    tree.config("revert --all --force").says("undoes this one");
    assert_eq!(tree.read(".claude.json"), "{\"starts\": 2}");
    assert!(!tree.has(".claude"));
    tree.config("revert");
    assert_eq!(tree.read(".claude/CLAUDE.md"), "Edited since.\n");
    assert_eq!(tree.config("revert --list --json").json().as_array().unwrap().len(), 3);
    tree.config("revert --to 0");
    assert_eq!(tree.read(".claude.json"), "{\"starts\": 2}");
}

#[test]
fn an_agent_that_rewrites_its_file_meanwhile_loses_nothing() {
    let tree = Tree::user("claude");
    tree.write(".claude.json", "{\"starts\": 0}");
    let (file, lock) = (tree.root.join(".claude.json"), tree.root.join(".claude.json.lock"));
    let stop = AtomicBool::new(false);
    // As Claude Code does it: take the lock folder, read, write another file, rename.
    let agent = || {
        let mut starts = 0;
        while !stop.load(Ordering::Relaxed) {
            if fs::create_dir(&lock).is_ok() {
                let mut value = tree.json(".claude.json");
                value["starts"] = json!(value["starts"].as_u64().unwrap() + 1);
                tree.write("draft", format!("{value:#}"));
                fs::rename(tree.root.join("draft"), &file).and_then(|()| fs::remove_dir(&lock)).unwrap();
                starts += 1;
            }
            std::thread::sleep(Duration::from_micros(500));
        }
        starts
    };
    let (starts, codes) = std::thread::scope(|scope| {
        let agent = scope.spawn(agent);
        let apply = |number| {
            tree.server(&format!("s{number}"), "command = \"serve\"");
            tree.try_config("apply").code
        };
        let codes: Vec<_> = (0..15).map(apply).collect();
        stop.store(true, Ordering::Relaxed);
        (agent.join().unwrap(), codes)
    });
    let value = tree.json(".claude.json");
    assert_eq!(codes, [0; 15]);
    assert_eq!(
        (value["starts"].as_u64(), value["mcpServers"].as_object().unwrap().len()),
        (Some(starts), 15)
    );
}

#[test]
fn runs_that_are_killed_or_overlap_damage_nothing() {
    let tree = Tree::user("claude codex cursor gemini opencode");
    tree.fill();
    tree.write(".codex/config.toml", "# Mine.\n");
    let start = || {
        let mut command = tree.command(BINARY);
        command.args(["config", "apply"]).stdout(Stdio::null()).spawn().unwrap()
    };
    for round in 0..12 {
        tree.source("memory/fragments/style.md", format!("Round {round}.\n"));
        tree.server("files", &format!("command = \"serve-{round}\""));
        let mut killed = start();
        std::thread::sleep(Duration::from_millis(3 * round));
        killed.kill().and_then(|()| killed.wait()).unwrap();
        // It would count as abandoned only after ten seconds.
        let _ = fs::remove_dir(tree.root.join(".claude.json.lock"));
        assert!([start(), start()].into_iter().all(|mut run| run.wait().unwrap().success()));
        tree.assert_clean();
    }
    assert!(tree.read(".codex/config.toml").starts_with("# Mine.\n"));
}

#[test]
fn files_saved_on_windows_read_as_clean_ones() {
    let (clean, windows) = (Tree::project("claude codex gemini"), Tree::project("claude codex gemini"));
    let resave = |source: bool| {
        for (path, bytes) in
            snapshot(&windows.root).into_iter().filter(|(path, _)| path.starts_with(".agentsync") == source)
        {
            let text = String::from_utf8(bytes).unwrap().replace('\n', "\r\n");
            let comment = if path.extension().unwrap() == "json" { "// a comment\r\n" } else { "" };
            if !(source && path.ends_with("steps.md")) {
                windows.write(path, format!("\u{feff}{comment}{text}"));
            }
        }
    };
    [&clean, &windows].into_iter().for_each(Tree::fill);
    resave(true);
    [&clean, &windows].into_iter().for_each(|tree| _ = tree.config("apply"));
    let output = |tree: &Tree| {
        snapshot(&tree.root)
            .into_iter()
            .filter(|(path, _)| !path.starts_with(".agentsync"))
            .collect::<Vec<_>>()
    };
    assert_eq!(output(&clean), output(&windows));

    resave(false);
    windows.assert_clean();
    windows.edit(".agentsync/memory/AGENTS.md", "brief", "kind");
    windows.edit(".agentsync/mcp/files.toml", "serve\"", "served\"");
    windows.config("apply");
    for text in [windows.read(".codex/config.toml"), windows.read(".mcp.json")] {
        assert!(
            text.starts_with('\u{feff}')
                && text.contains("served")
                && !text.replace("\r\n", "").contains('\n'),
            "{text}"
        );
    }
}

#[cfg(unix)]
#[test]
fn modes_are_kept_and_only_the_executable_bit_counts() {
    let tree = Tree::user("claude codex");
    tree.fill();
    tree.source("skills/release/run.sh", "#!/bin/sh\n");
    tree.chmod(".agentsync/skills/release/run.sh", 0o755);
    tree.write(".claude.json", "{}");
    tree.chmod(".claude.json", 0o640);
    tree.config("apply");
    assert_eq!([tree.mode(".claude.json"), tree.mode(".codex/config.toml")], [0o640, 0o600]);
    assert_ne!(tree.mode(".claude/skills/release/run.sh") & 0o100, 0);
    tree.chmod(".claude/CLAUDE.md", 0o664);
    tree.config("diff --exit-code");
    tree.chmod(".agentsync/skills/release/run.sh", 0o644);
    tree.config("apply");
    assert_eq!(tree.mode(".claude/skills/release/run.sh") & 0o111, 0);
}

#[cfg(unix)]
#[test]
fn links_between_agents_files_stay_links() {
    for agents in ["claude", "claude codex"] {
        let tree = Tree::project(agents);
        tree.fill();
        tree.link("CLAUDE.md", "AGENTS.md");
        tree.link(".claude/skills", "../.agents/skills");
        tree.link(".claude/commands", "../.agentsync/commands");
        let source = snapshot(&tree.root.join(".agentsync"));
        tree.config("apply");
        tree.edit(".agentsync/memory/AGENTS.md", "brief", "kind");
        tree.config("apply");
        tree.edit(".agentsync/memory/AGENTS.md", "kind", "brief");
        assert!(tree.root.join("CLAUDE.md").is_symlink() && tree.root.join(".claude/skills").is_symlink());
        assert!(tree.read("AGENTS.md").contains("Be kind.") && tree.has(".agents/skills/release/SKILL.md"));
        assert_eq!(snapshot(&tree.root.join(".agentsync")), source);
    }
}

#[cfg(unix)]
#[test]
fn a_projects_link_out_of_the_work_tree_is_refused_and_a_users_is_followed() {
    let tree = Tree::project("claude gemini");
    tree.fill();
    tree.link("CLAUDE.md", "../outside.md");
    tree.link("GEMINI.md", ".git/hooks/pre-commit");
    tree.link(".claude", "missing/../../elsewhere");
    tree.link(".mcp.json", ".mcp.json");
    tree.fails("apply --force").says("leaves the work tree").says("a loop of links");
    assert!(!tree.has("../outside.md") && !tree.has("../elsewhere") && !tree.has(".git"));

    let user = Tree::user("claude");
    user.fill();
    user.write("dotfiles/settings.json", "{}\n");
    user.link(".claude/settings.json", "../dotfiles/settings.json");
    user.config("apply");
    assert!(user.read("dotfiles/settings.json").contains("make lint"));
}

#[test]
fn revert_leaves_later_edits_alone_and_does_the_rest() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.config("apply");
    tree.edit("CLAUDE.md", "Be brief.", "Later edit.");
    tree.edit(".mcp.json", "\"serve\"", "\"mine\"");
    tree.fails("revert").says("CLAUDE.md").says("/mcpServers/files").says("revert --to 0 --force");
    assert!(tree.read("CLAUDE.md").contains("Later edit.") && !tree.has(".claude"));
    let servers = &tree.json(".mcp.json")["mcpServers"];
    assert!(servers["files"]["command"] == "mine" && servers["web"].is_null());
    tree.config("revert --to 0 --force");
    assert!(!tree.has("CLAUDE.md") && !tree.has(".mcp.json"));
}

#[test]
fn apply_shows_what_it_lets_run() {
    let tree = Tree::project("claude codex");
    tree.fill();
    tree.config("apply")
        .says("hook Stop will run make lint")
        .says("mcp web will connect to https://example.com/mcp");
    tree.server("files", &format!("command = \"other\"\nargs = [\"--token\", \"{}\"]", super::token(1)));
    let said = tree.config("apply").stdout;
    assert!(
        said.matches(" will ").count() == 1 && said.contains("mcp files will run other --token"),
        "{said}"
    );
    assert!(!said.contains(&super::token(1)));
}
