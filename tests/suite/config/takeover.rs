//! Files that agentsync rendered.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Tree;

#[test]
fn its_spelling_of_the_same_thing_is_clean_without_any_state() {
    let tree = Tree::project("claude codex gemini");
    tree.fill();
    tree.config("apply");
    let theirs = [
        (
            "CLAUDE.md",
            "<!-- agentsync:managed memory-banner -->\n> Another banner.\n<!-- /agentsync:managed memory-banner -->\n\n\
             # Rules\n\n<!-- agentsync:fragment style.md -->\nUse tabs.\n<!-- /agentsync:fragment style.md -->\nBe brief.\n",
        ),
        (
            ".claude/agents/critic.md",
            "---\ncolor: red\ndescription: Finds faults\nname: critic\n---\nBe harsh.\n",
        ),
        (".gemini/commands/ship.toml", "description = 'Ship it'\nprompt = \"Ship $ARGUMENTS.\\n\"\n"),
        (
            ".claude/settings.json",
            r#"{"hooks":{"Stop":[{"hooks":[{"command":"make lint","timeout":5,"type":""}],"matcher":""}]}}"#,
        ),
    ];
    theirs.iter().for_each(|(path, text)| tree.write(path, text));
    tree.delete("../.agentsync");
    tree.assert_clean();
    tree.config("apply").says("up to date");
    tree.edit(".agentsync/memory/AGENTS.md", "brief", "kind");
    tree.config("apply").says("write  CLAUDE.md");
}

#[test]
fn its_state_says_what_may_be_updated_and_removed() {
    for (tree, prefix, servers) in [
        (Tree::user("claude"), "claude:user::${HOME}", ".claude.json"),
        (Tree::project("claude"), "claude:project:${HOME}/app:${HOME}/app", ".mcp.json"),
    ] {
        tree.server("a", "command = \"a\"\nenv = { K = \"${env:K}\" }");
        tree.source("commands/edited.md", "Source.\n");
        let entry = r#"{"command":"a","env":{"K":"plain\u0026value"}}"#;
        let event = r#"[{"hooks":[{"command":"old","type":"command"}],"matcher":""}]"#;
        tree.write(servers, format!(r#"{{"mcpServers":{{"a":{entry}}}}}"#));
        tree.write(".claude/settings.json", format!(r#"{{"hooks":{{"Stop":{event}}}}}"#));
        tree.write(".claude/commands/gone.md", "Old.\n");
        tree.write(".claude/commands/edited.md", "By hand.\n");
        let written = |text, id: &str| json!({ "sha256": sha(text), "source_id": id });
        let state: Value = json!({
            "schema_version": 1,
            "files": {
                format!("{prefix}/.claude/commands/gone.md"): written("Old.\n", "commands/gone.md"),
                format!("{prefix}/.claude/commands/edited.md"): written("Source.\n", "commands/edited.md"),
            },
            "keys": {
                format!("{prefix}/{servers}:/mcpServers/a"): written(entry, "mcp/* (multiple)"),
                format!("{prefix}/.claude/settings.json:/hooks/Stop"): written(event, "hooks/* (multiple)"),
            },
        });
        crate::support::write(&tree.machine.home.join(".agentsync/.state/targets.json"), state.to_string());

        tree.fails("apply").says("left 1 destination alone").says("edited.md");
        assert_eq!(tree.json(servers)["mcpServers"]["a"]["env"]["K"], "${K}");
        assert!(!tree.has(".claude/commands/gone.md") && !tree.read(".claude/settings.json").contains("old"));
    }
}

#[test]
fn a_working_server_that_cannot_be_rendered_stays() {
    let tree = Tree::user("codex");
    tree.server("a", "url = \"https://${env:HOST}\"");
    let theirs = "[mcp_servers.a]\nurl = 'https://example.com'\n";
    tree.write(".codex/config.toml", theirs);
    let written =
        json!({ "sha256": sha(r#"{"url":"https://example.com"}"#), "source_id": "mcp/* (multiple)" });
    let state = json!({ "keys": { "codex:user::${HOME}/.codex/config.toml:/mcp_servers/a": written } });
    tree.source(".state/targets.json", state.to_string());
    tree.config("apply").says("dropped mcp a");
    assert_eq!(tree.read(".codex/config.toml"), theirs);
    tree.config("mcp remove a");
    tree.config("apply");
    assert_eq!(tree.read(".codex/config.toml"), "");
}

fn sha(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
