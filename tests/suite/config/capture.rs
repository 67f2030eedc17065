//! `import` and `reconcile`.

use serde_json::json;

use super::{Tree, token};
use crate::support::snapshot;

fn natives(tree: &Tree) {
    tree.write(
        ".mcp.json",
        r#"{"mcpServers": {"db": {"command": "db", "env": {"URL": "${DB_URL}", "PORT": 5}, "cwd": "x"}}}"#,
    );
    tree.write("CLAUDE.md", "# Mine\n");
    tree.write(".claude/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up\n---\nTidy.\n");
    tree.write(".claude/skills/tidy/logo.png", [0x89, 0xff, 0, 1]);
    tree.write(".claude/agents/critic.md", "---\nname: critic\ndescription: Finds faults\n---\nBe harsh.\n");
    tree.write(".claude/commands/ship.md", "Ship.\n");
    let handlers = json!([
        { "type": "command", "command": "make lint", "timeout": 5 },
        { "type": "command", "command": "command -v ridealong && ridealong hook stop" },
        { "type": "command", "command": "slow", "async": true },
    ]);
    tree.write(".claude/settings.json", json!({ "hooks": { "Stop": [{ "hooks": handlers }] } }).to_string());
}

#[test]
fn import_needs_no_agent_and_the_next_apply_finds_no_collision() {
    let tree = Tree::project("");
    natives(&tree);
    let before = snapshot(&tree.root);
    tree.config("import claude --dry-run").says("would import 6 components");
    assert_eq!(snapshot(&tree.root), before);

    tree.config("import claude").says("no place for its `async`").says("agent add claude");
    assert_eq!(
        tree.toml(".agentsync/mcp/db.toml")["server"],
        json!({ "type": "stdio", "command": "db", "env": { "URL": "${env:DB_URL}", "PORT": "5" }, "extra": { "cwd": "x" } })
    );
    assert_eq!(
        tree.read(".agentsync/hooks/Stop.toml"),
        "[[hook]]\ntype = \"command\"\ncommand = \"make lint\"\ntimeout = 5\n"
    );
    assert!(!tree.machine.home.join(".agentsync/mcp").exists());
    tree.config("agent add claude");
    tree.config("apply").says("up to date");

    // What was imported is ours from now on, and its neighbours are not.
    tree.delete(".agentsync/hooks");
    tree.config("apply");
    assert_eq!(tree.json(".claude/settings.json")["hooks"]["Stop"][0]["hooks"].as_array().unwrap().len(), 2);
}

#[test]
fn reverting_an_import_gives_the_files_back_to_the_person() {
    let tree = Tree::project("claude");
    natives(&tree);
    let before = snapshot(&tree.root);
    tree.config("import claude");
    tree.config("apply");
    tree.config("revert");
    tree.config("apply");
    assert_eq!(snapshot(&tree.root), before);
}

#[test]
fn import_selects_and_refuses_clearly() {
    let tree = Tree::project("claude");
    natives(&tree);
    tree.config("import claude:agent:critic").says("imported 1 component");
    tree.config("import cursor").says("imported 0 components");
    tree.fails("import claude:mcp:none").says("no mcp named none");
    tree.fails("import claude:skil").says("did you mean `skill`");
    tree.write(".mcp.json", r#"{"mcpServers": {"../../out": {"command": "x"}, "fine": {"command": "x"}}}"#);
    tree.config("import claude:mcp").says("cannot be a name").says("add    mcp fine");
    assert!(!tree.has("out.toml"));
}

#[test]
fn literal_tokens_become_references_with_names_of_their_own() {
    let tree = Tree::project("claude");
    let servers = json!({
        "a": { "command": "a", "env": { "API_KEY": token(1), "MODE": "fast" } },
        "b": { "command": "b", "args": ["--token", token(2)], "env": { "API_KEY": token(3), "DB_PASSWORD": "correct-horse-9" } },
        "c": { "type": "http", "url": "https://example.com", "headers": { "Authorization": format!("Bearer {}", token(4)) } },
    });
    tree.write(".mcp.json", json!({ "mcpServers": servers }).to_string());
    let hook = json!({ "type": "command", "command": format!("notify {}", token(5)) });
    tree.write(".claude/settings.json", json!({ "hooks": { "Stop": [{ "hooks": [hook] }] } }).to_string());
    tree.write(".claude/commands/leak.md", format!("Use {}.\n", token(6)));

    let output = tree.config("import claude");
    output.says("${env:API_KEY} in place of a literal").says("command leak was not imported");
    let server = |id| tree.toml(&format!(".agentsync/mcp/{id}.toml"))["server"].clone();
    assert_eq!(server("a")["env"], json!({ "API_KEY": "${env:API_KEY}", "MODE": "fast" }));
    assert_eq!(
        server("b")["env"],
        json!({ "API_KEY": "${env:B_API_KEY}", "DB_PASSWORD": "${env:DB_PASSWORD}" })
    );
    assert_eq!(server("b")["args"][1], "${env:B_TOKEN}");
    assert_eq!(server("c")["headers"]["Authorization"], "Bearer ${env:C_TOKEN}");

    let diff = tree.config("diff");
    tree.config("apply");
    tree.delete(".claude/commands/leak.md");
    let files = snapshot(&tree.root).into_values().map(|bytes| String::from_utf8(bytes).unwrap());
    for text in files.chain([output.stderr, diff.stdout]) {
        assert!(!text.contains("ghp_") && !text.contains("horse"), "{text}");
    }
    assert_eq!(tree.json(".claude/settings.json")["hooks"]["Stop"].as_array().unwrap().len(), 1);
}

#[test]
fn import_does_not_undo_a_newer_source() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.config("apply");
    tree.edit(".agentsync/commands/ship.md", "Ship $", "Send $");
    tree.config("import claude").says("imported 0");
    assert!(tree.read(".agentsync/commands/ship.md").contains("Send"));
}

#[test]
fn write_back_carries_only_the_edit_into_the_tree_in_use() {
    let tree = Tree::project("claude codex gemini");
    tree.fill();
    let server = "# Ours.\r\n[server]\r\ncommand = \"serve\"  # the program\r\nagents = [\"codex\"]\r\n\r\n[server.env]\r\nK = \"${env:K}\"\r\n";
    tree.source("mcp/files.toml", server);
    tree.config("apply");
    tree.edit(".codex/config.toml", "\"serve\"", "\"served\"");
    tree.edit(".codex/agents/critic.toml", "Finds faults", "Finds more");
    tree.edit(".gemini/commands/ship.toml", "Ship {{", "Send {{");
    tree.edit(".gemini/settings.json", "5000", "9000");
    tree.edit("CLAUDE.md", "Use tabs.", "Use spaces.");
    let memory = tree.read(".agentsync/memory/AGENTS.md");

    tree.with_var("K", "the-value").ok("config reconcile --auto-writeback --scope project");
    assert_eq!(tree.read(".agentsync/mcp/files.toml"), server.replace("\"serve\"", "\"served\""));
    assert_eq!(
        tree.read(".agentsync/subagents/critic.md"),
        "---\nname: critic\n# Keep this short.\ndescription: Finds more\ncolor: red\n---\nBe harsh.\n"
    );
    assert!(
        tree.read(".agentsync/commands/ship.md").ends_with("argument-hint: version\n---\nSend $ARGUMENTS.\n")
    );
    assert!(tree.read(".agentsync/hooks/Stop.toml").ends_with("timeout = 9\n"));
    assert_eq!(
        [tree.read(".agentsync/memory/fragments/style.md"), tree.read(".agentsync/memory/AGENTS.md")],
        ["Use spaces.\n", &memory]
    );
    assert!(!tree.machine.home.join(".agentsync/memory").exists());
    tree.config("apply");
    assert!(tree.read("GEMINI.md").contains("Use spaces."));
    tree.assert_clean();
}

#[test]
fn a_pasted_value_does_not_replace_its_reference() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.config("apply");
    let before = snapshot(&tree.root);
    tree.edit(".mcp.json", "${WEB_KEY}", &token(1));
    tree.edit(".mcp.json", "${FILES_KEY}", "plain");
    tree.with_var("FILES_KEY", "plain")
        .ok("config reconcile --auto-writeback --scope project")
        .says("${env:WEB_KEY}");
    tree.config("apply");
    assert_eq!(snapshot(&tree.root), before);
}

#[test]
fn write_back_refuses_what_it_cannot_know() {
    let tree = Tree::project("claude gemini");
    tree.fill();
    tree.config("apply");
    tree.edit(".mcp.json", "\"serve\"", "\"one\"");
    tree.edit(".gemini/settings.json", "\"serve\"", "\"two\"");
    tree.edit(".claude/settings.json", "make lint", "make test");
    tree.edit("CLAUDE.md", "<!-- /agentsync:fragment style.md -->\n", "");
    tree.write("GEMINI.md", "Flat.\n");
    let output = tree.fails("reconcile --auto-writeback");
    output
        .says("gives a different")
        .says("command was changed")
        .says("do not pair up")
        .says("markers are gone");
    assert!(tree.read(".agentsync/hooks/Stop.toml").contains("make lint"));
    assert!(tree.read(".agentsync/memory/AGENTS.md").contains("@import"));
}

#[test]
fn override_writes_the_agents_syntax_and_a_deleted_server_can_leave_the_source() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.config("apply");
    let rendered = tree.json(".mcp.json");
    tree.edit(".mcp.json", "${WEB_KEY}", "x");
    tree.config("reconcile --auto-safe").says("leave      .mcp.json#/mcpServers/web");
    tree.config("reconcile --auto-override");
    assert_eq!(tree.json(".mcp.json"), rendered);
    tree.config("reconcile").says("nothing to reconcile");

    tree.write(".mcp.json", json!({ "mcpServers": { "web": rendered["mcpServers"]["web"] } }).to_string());
    tree.config("reconcile --auto-writeback");
    assert!(!tree.has(".agentsync/mcp/files.toml"));
    tree.assert_clean();
}

#[test]
fn letters_from_a_pipe_decide_and_ignoring_lasts() {
    let tree = Tree::project("claude");
    let names = ["a", "b", "c", "d", "e", "f"];
    names.into_iter().for_each(|name| tree.source(&format!("commands/{name}.md"), "source\n"));
    tree.config("apply");
    names.into_iter().for_each(|name| tree.write(format!(".claude/commands/{name}.md"), "hand\n"));
    tree.delete(".agentsync/commands/d.md");
    tree.fails("reconcile --no-input").says("--auto-safe");
    tree.run_with_input("config reconcile --scope project", "d\nw\n?o\ni\nk\nOy").success().says("+hand");
    assert_eq!(tree.read(".agentsync/commands/a.md"), "hand\n");
    let dests = names.map(|name| tree.read(format!(".claude/commands/{name}.md")));
    assert_eq!(dests, ["hand\n", "source\n", "hand\n", "hand\n", "source\n", "source\n"]);
    tree.config("reconcile").says("nothing to reconcile");
    tree.config("apply");
    tree.config("status --exit-code").says("c.md (ignored)");
}

#[test]
fn reverting_a_revert_owns_the_imported_files_again() {
    let tree = Tree::project("claude");
    tree.write("CLAUDE.md", "Mine.\n");
    for args in ["import claude", "apply", "revert --to 0", "revert"] {
        tree.config(args);
    }
    tree.source("memory/AGENTS.md", "Newer.\n");
    assert_eq!(tree.config("status --json").json()["summary"], json!({ "pending": 1 }));
}

#[test]
fn a_conflict_in_memory_is_merged() {
    for take in ["reconcile --auto-writeback", "import gemini"] {
        let tree = Tree::project("claude gemini");
        tree.source("memory/AGENTS.md", "One.\nTwo.\nThree.\nFour.\n");
        tree.config("apply");
        tree.source("memory/AGENTS.md", "1.\nTwo.\nThree.\nFour.\nmine\n");
        tree.write("GEMINI.md", tree.read("GEMINI.md").replace("Three.\n", "") + "B\n");
        tree.config(take).says("keeps both");
        assert_eq!(tree.read(".agentsync/memory/AGENTS.md"), "1.\nTwo.\nFour.\nmine\n\nB\n");
        tree.config("apply");
        tree.assert_clean();
    }
}

#[test]
fn a_second_agents_memory_is_added_to_the_first() {
    for (tree, claude, codex) in [
        (Tree::project("claude codex"), "CLAUDE.md", "AGENTS.md"),
        (Tree::user("claude codex"), ".claude/CLAUDE.md", ".codex/AGENTS.md"),
    ] {
        tree.write(claude, "# Claude\n\nUse tabs.");
        tree.write(codex, "# Codex\r\n\r\nBe brief.\r\n");
        tree.config("import claude");
        tree.fails("apply");
        tree.config("import codex").says("keeps both");
        tree.config("import codex").says("imported 0");
        tree.config("apply");
        for file in [claude, codex] {
            assert!(tree.read(file).ends_with("# Claude\n\nUse tabs.\n\n# Codex\n\nBe brief.\n"), "{file}");
        }
    }
}

#[test]
fn no_other_version_in_the_source_is_replaced_unless_it_is_named() {
    let (tree, source) = (Tree::project("claude cursor"), ".agentsync/mcp/s.toml");
    let server = |command: &str| json!({ "mcpServers": { "s": { "command": command } } }).to_string();
    for command in ["first", "second"] {
        tree.write(".mcp.json", server(command));
        tree.config("import claude").says("imported 1");
    }
    tree.write(".cursor/mcp.json", server("cursors"));
    tree.config("import cursor").says("import cursor:mcp:s");
    assert!(tree.read(source).contains("second"));
    tree.config("import cursor:mcp:s");
    tree.write(".mcp.json", server("third"));
    tree.config("import claude").says("would be lost");

    tree.config("apply --force");
    tree.edit(source, "cursors", "newer");
    tree.write(".mcp.json", server("by-hand"));
    tree.write(".cursor/mcp.json", "{}");
    tree.fails("reconcile --auto-writeback").says("would be lost").says("source has changed since");
    assert!(tree.read(source).contains("newer"));
}
