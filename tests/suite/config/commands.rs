//! The commands that edit and describe the source.

use serde_json::json;

use super::{Tree, token};

#[test]
fn agent_commands_edit_only_their_line() {
    let tree = Tree::user("");
    let original = "# Mine.\r\n[agents]\r\n# The first.\r\ncodex = { enabled = true }  # yes\r\n\r\n[memory]\r\nbanner = false";
    tree.source("agentsync.toml", original);
    tree.config("agent add Claude");
    tree.config("agent add claude");
    tree.config("agent disable codex");
    assert_eq!(
        tree.config("agent ls").stdout,
        "claude     enabled=true scope=user\ncodex      enabled=false scope=user\n"
    );
    assert!(
        tree.read(".agentsync/agentsync.toml")
            .contains("\r\nclaude = { enabled = true, scope = \"user\" }\r\n")
    );
    tree.config("agent enable codex");
    tree.config("agent rm claude");
    assert_eq!(tree.read(".agentsync/agentsync.toml"), original);
    tree.config("agent remove codex");
    assert!(tree.read(".agentsync/agentsync.toml").contains("# The first."));

    tree.fails("agent add cluade").says("did you mean `claude`");
    tree.fails("agent enable zed").says("agent add zed");
    assert_eq!(tree.config("agent list --all").stdout.lines().count(), 31);
    tree.config("apply").says("no agents are enabled");
}

#[test]
fn mcp_commands_take_agentsyncs_flags() {
    let tree = Tree::project("claude");
    tree.config(r"mcp add gh --command npx --args '-y,a\,b' --env 'A=1,B=x=y' --agents claude");
    tree.config(&format!(
        "mcp add web --type sse --url https://example.com --header 'X-Api-Key: {}'",
        token(1)
    ))
    .says("WEB_X_API_KEY");
    assert_eq!(
        tree.toml(".agentsync/mcp/gh.toml")["server"],
        json!({ "type": "stdio", "command": "npx", "args": ["-y", "a,b"], "agents": ["claude"], "env": { "A": "1", "B": "x=y" } })
    );
    tree.fails("mcp add gh --command x").says("already exists");
    tree.fails("mcp add x --type stdio --url https://example.com").says("needs a `command`");
    tree.fails("mcp add x --type http --url https://example.com --command x").says("takes no `command`");
    tree.fails("mcp add ../x --command x").says("cannot be a name");
    tree.fails("mcp rm x").says("no server x");
    tree.config("mcp disable gh");
    tree.config("apply");
    assert!(!tree.read(".mcp.json").contains("npx"));
    tree.config("mcp enable gh");
    tree.config("mcp remove web");
    tree.config("apply");
    assert_eq!(tree.config("mcp list").stdout, "gh\n");
    assert_eq!(tree.json(".mcp.json")["mcpServers"].as_object().unwrap().keys().collect::<Vec<_>>(), ["gh"]);
}

#[test]
fn components_are_listed_and_older_subagents_migrate() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.source("agents/old.md", "Old.\n");
    let lists = ["skill", "subagent", "command", "hook", "lsp"]
        .map(|kind| tree.config(&format!("{kind} list")).stdout);
    assert_eq!(lists, ["release\n", "critic\nold\n", "ship\n", "Stop\n", "zig\n"]);
    tree.config("apply");
    tree.config("migrate subagents").says("moved 1 subagent");
    assert!(tree.has(".agentsync/subagents/old.md") && !tree.has(".agentsync/agents"));
    tree.assert_clean();
}

#[test]
fn only_verify_needs_the_variables() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.config("apply");
    tree.assert_clean();
    tree.fails("verify").says("files.toml: FILES_KEY is not set").says("WEB_KEY");
    tree.config("doctor").says("0 to apply").says("FILES_KEY is not set");
    tree.with_var("FILES_KEY", "a").with_var("WEB_KEY", "b").ok("config check --scope project").says("ok: 8");
    tree.with_var("AGENTSYNC_ALLOW_OFFLINE_VERIFY", "1").ok("config check --scope project");
}

#[test]
fn diff_has_agentsyncs_shape_and_exit_codes() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.config("apply");
    tree.config("diff --exit-code").says("no diff");
    tree.edit(".mcp.json", "${WEB_KEY}", &token(1));
    let diff = tree.try_config("diff .mcp.json --json --exit-code");
    let hunk = &diff.json()["hunks"][0];
    assert_eq!(
        (diff.code, &hunk["path"], &hunk["pointer"]),
        (2, &json!(tree.root.join(".mcp.json")), &json!("/mcpServers/web"))
    );
    assert!(hunk["source"].as_str().unwrap().contains("Bearer ${WEB_KEY}"));
    assert!(hunk["dest"].as_str().unwrap().contains("Bearer [redacted]"));
    tree.config("diff").says("--- source").says("+++ dest");
    tree.edit(".mcp.json", "\"--root\"", "\"--password\", \"correct-horse-9\"");
    tree.edit(".mcp.json", "${FILES_KEY}", "harmless");
    let masked = tree.with_var("FILES_KEY", "harmless").ok("config diff --scope project");
    assert!(!masked.says("[value of FILES_KEY]").stdout.contains("horse"));
    tree.config("diff CLAUDE.md --exit-code");
    tree.fails("diff nothing.md --exit-code");
    tree.fails("diff --no-such-flag");
}

#[test]
fn explain_infers_the_scope_and_shows_no_content() {
    let tree = Tree::project("claude");
    tree.fill();
    tree.write(".mcp.json", r#"{"mcpServers": {"mine": {"command": "private-program"}}}"#);
    tree.config("apply");
    let output = tree.at("sub").ok("config explain ../.mcp.json --json");
    let items = output.json()["owners"][0]["items"].as_array().unwrap().clone();
    let owners: Vec<_> = items.iter().map(|item| json!([item["pointer"], item["ownership"]])).collect();
    assert_eq!(
        json!(owners),
        json!([
            ["/mcpServers/files", "managed"],
            ["/mcpServers/web", "managed"],
            ["/mcpServers/mine", "foreign"]
        ])
    );
    assert_eq!(items[0]["source"]["file"], json!(tree.root.join(".agentsync/mcp/files.toml")));
    assert!(!output.stdout.contains("private-program"));
    tree.ok("config explain '.mcp.json#/mcpServers/web'").says("mcp web in .agentsync/mcp/web.toml");
    assert_eq!(tree.ok("config explain README.md --json").json()["unmanaged"], true);
}
