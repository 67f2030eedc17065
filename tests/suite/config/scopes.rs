//! Which tree a command means, and how the project's lies over the user's.

use serde_json::json;

use super::Tree;
use crate::support::{World, snapshot};

#[test]
fn init_scaffolds_each_scope_once() {
    let app = World::new().machine("home").folder("app");
    app.run("config apply").says("ridealong config init");
    app.ok("config init --scope project");
    app.ok("config agent add claude --scope project");
    app.ok("config apply --scope project");
    // The project's state is in the user's folder by now, and is no obstacle.
    app.ok("config init");
    for tree in [app.root.join(".agentsync"), app.machine.home.join(".agentsync")] {
        for name in [
            "agentsync.toml",
            "mcp",
            "lsp",
            "skills",
            "subagents",
            "commands",
            "hooks",
            "memory/fragments",
            "plugins",
            "secrets",
        ] {
            assert!(tree.join(name).exists(), "{name}");
        }
    }
    assert!(!app.root.join(".agentsync/.state").exists());
    assert_eq!(app.run("config init").says("already contains files").code, 1);
    assert_eq!(app.at("..").run("config init --scope project").says("the user's tree").code, 1);
}

#[test]
fn init_clones_at_user_scope_only() {
    let world = World::new();
    let dotfiles = world.machine("one").init("dotfiles");
    dotfiles.write("agentsync.toml", "[agents]\nclaude = { enabled = true }\n");
    dotfiles.write("memory/AGENTS.md", "Hello.\n");
    dotfiles.commit("Add the tree");
    let (app, url) = (world.machine("two").folder("app"), format!("'file://{}'", dotfiles.root.display()));
    assert_eq!(app.run(&format!("config init {url} --scope project")).says("user scope only").code, 1);
    assert_eq!(app.run("config init ./missing").code, 1);
    app.ok(&format!("config init {url}"));
    app.ok("config apply");
    assert!(app.read("../.claude/CLAUDE.md").ends_with("Hello.\n"));
    assert_eq!(app.at("../.agentsync").git("status --porcelain"), "");
}

#[test]
fn the_scope_is_never_guessed() {
    let tree = Tree::project("claude");
    tree.fill();
    let (deep, outside) = (tree.at("a/b"), tree.at("../other"));
    outside.ok("config init");
    for (folder, args, message) in [
        (&deep, "apply", "no scope was given"),
        (&deep, "apply --no-input", "no scope was given"),
        (&deep, "apply --project .", "init --scope project"),
        (&deep, "apply --project ../.. --scope user", "conflicts"),
        (&outside, "apply --scope project", "init --scope project"),
    ] {
        assert_eq!(folder.run(&format!("config {args}")).says(message).code, 1);
    }
    assert!(!tree.has("CLAUDE.md"));
    deep.ok("config --scope project apply");
    outside.ok("config status --exit-code --project ../app").says("claude: 8 clean");
    outside.ok("config apply").says("no agents are enabled");
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_is_asked_and_has_no_default() {
    let tree = Tree::project("claude");
    tree.fill();
    if tree.shell("script --version", "").code != 0 {
        return;
    }
    let ask = |answers: &str| tree.shell("script -qec 'ridealong config apply' /dev/null", answers);
    assert_eq!(ask("\n\n\n\n\n").says("Which scope?").code, 1);
    ask("\n1\n").success();
    assert!(tree.has("CLAUDE.md"));
}

#[test]
fn a_project_declares_its_own_agents() {
    let tree = Tree::project("");
    tree.write("../.agentsync/agentsync.toml", "[agents]\nclaude = { enabled = true }\n");
    for command in ["apply", "status", "diff", "reconcile", "check"] {
        tree.fails(command).says("declares no agents");
    }
    tree.source("agentsync.toml", "[agents]\nclaude = { enabled = false }\n");
    tree.config("apply");
}

#[test]
fn the_retired_marker_explains_the_move() {
    let app = World::new().machine("home").folder("app");
    app.write(".agentsync.toml", "agents = [\"claude\"]\n");
    for args in ["apply", "apply --scope project", "apply --project .."] {
        assert_eq!(
            app.at("sub").run(&format!("config {args}")).says("retired").says("init --scope project").code,
            1
        );
    }
    app.ok("config init --scope project");
}

#[test]
fn variables_move_the_tree_and_the_target() {
    let app = World::new().machine("home").folder("app");
    let moved = app
        .with_var("AGENTSYNC_HOME", app.root.join("tree"))
        .with_var("AGENTSYNC_TARGET_ROOT", app.root.join("target"));
    let moved = moved.with_var("CLAUDE_CONFIG_DIR", app.root.join("unused"));
    moved.ok("config init");
    moved.ok("config agent add claude");
    moved.ok("config mcp add a --command a");
    moved.ok("config apply");
    assert!(app.read("target/.claude.json").contains("\"a\""));
    assert!(
        snapshot(&app.machine.home)
            .keys()
            .all(|path| path.starts_with("app") || path.ends_with(".gitconfig"))
    );
}

#[test]
fn the_overlay_is_shown_and_never_written() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.write("../.agentsync/mcp/web.toml", "[server]\ncommand = \"personal\"\n");
    tree.write(
        "../.agentsync/mcp/diary.toml",
        "[server]\ncommand = \"personal\"\nargs = [\"${env:UNSET}\"]\n",
    );
    tree.write("../.agentsync/memory/AGENTS.md", "personal\n");
    tree.config("apply");
    assert!(snapshot(&tree.root).values().all(|bytes| !String::from_utf8_lossy(bytes).contains("personal")));
    let overlay = tree.config("status --json").json()["overlay"].as_array().unwrap().clone();
    let effects: Vec<_> =
        overlay.iter().take(4).map(|layer| json!([layer["name"], layer["effect"]])).collect();
    assert_eq!(
        json!(effects),
        json!([["diary", "inherited"], ["files", "added"], ["web", "replaces"], ["AGENTS", "follows"]])
    );
    tree.config("status").says("in place of the user's");
    tree.config("explain CLAUDE.md").says("the user's, then the project's");

    tree.write("../.agentsync/mcp/diary.toml", "broken");
    tree.config("apply");
    tree.config("status --exit-code").says("diary.toml:1");
}
