//! What each agent gets.

use ridealong::agents::config::{Level, PROFILES, Places};
use serde_json::json;

use super::{Tree, all_agents};
use crate::support::snapshot;

#[test]
fn all_31_agents_render_together_in_both_scopes() {
    assert_eq!(all_agents().split(' ').count(), 31);
    for tree in [Tree::project(&all_agents()), Tree::user(&all_agents())] {
        tree.fill();
        let value = "value-of-the-variable";
        let applied = Tree { checkout: tree.with_var("FILES_KEY", value).with_var("WEB_KEY", value), ..tree };
        let report = applied.config("apply --json").json();
        applied.assert_clean();
        for (agent, kinds) in report["coverage"].as_object().unwrap() {
            let got: u64 = kinds.as_object().unwrap().values().map(|number| number.as_u64().unwrap()).sum();
            let skips = report["skips"].as_array().unwrap().iter();
            let dropped = skips.filter(|skip| skip["agent"] == **agent && skip["kind"] == "dropped").count();
            assert_eq!(got + dropped as u64, 8, "{agent} must have or report each component");
        }
        for (path, bytes) in snapshot(&applied.machine.home) {
            assert!(!String::from_utf8_lossy(&bytes).contains(value), "{path:?}");
        }
    }
}

#[test]
fn servers_take_each_agents_shape_and_variable_syntax() {
    let tree = Tree::project("claude codex copilot cursor gemini opencode roo continue zed");
    tree.fill();
    tree.config("apply").says("dropped mcp web: the agent cannot expand ${env:WEB_KEY}");
    let (args, url) = (json!(["--root", "."]), "https://example.com/mcp");
    let bearer = |reference: &str| json!({ "Authorization": format!("Bearer {reference}") });
    assert_eq!(
        tree.json(".mcp.json")["mcpServers"],
        json!({
            "files": { "command": "serve", "args": args, "env": { "FILES_KEY": "${FILES_KEY}" } },
            "web": { "type": "http", "url": url, "headers": bearer("${WEB_KEY}") },
        })
    );
    assert_eq!(
        tree.toml(".codex/config.toml")["mcp_servers"],
        json!({
            "files": { "command": "serve", "args": args, "env_vars": ["FILES_KEY"] },
            "web": { "url": url, "bearer_token_env_var": "WEB_KEY" },
        })
    );
    assert_eq!(
        tree.json("opencode.json"),
        json!({
            "mcp": {
                "files": { "type": "local", "command": ["serve", "--root", "."], "environment": { "FILES_KEY": "{env:FILES_KEY}" } },
                "web": { "type": "remote", "url": url, "headers": bearer("{env:WEB_KEY}") },
            },
            "lsp": { "zig": { "command": ["zls"], "extensions": [".zig"] } },
        })
    );
    assert_eq!(
        tree.json(".gemini/settings.json")["mcpServers"]["web"],
        json!({ "httpUrl": url, "headers": bearer("${WEB_KEY}") })
    );
    assert_eq!(
        tree.json(".cursor/mcp.json")["mcpServers"]["web"],
        json!({ "url": url, "headers": bearer("${env:WEB_KEY}") })
    );
    assert_eq!(tree.json(".vscode/mcp.json")["servers"]["files"]["type"], "stdio");
    assert_eq!(tree.json(".roo/mcp.json")["mcpServers"]["web"]["type"], "streamable-http");
    assert!(tree.read(".continue/mcpServers/web.yaml").contains("Bearer ${{ secrets.WEB_KEY }}"));
    assert_eq!(tree.json(".zed/settings.json")["context_servers"]["files"]["command"], "ridealong");
}

#[test]
fn extra_fields_keep_their_type_and_servers_their_audience() {
    let tree = Tree::project("claude codex");
    tree.server("a", "type = ''\ncommand = \"a\"\nagents = [\"codex\"]\n[server.extra]\ntimeout = 5\ncommand = \"no\"\n__private = 1");
    tree.server("off", "command = \"off\"\nenabled = false");
    tree.config("apply");
    assert_eq!(
        tree.toml(".codex/config.toml"),
        json!({ "mcp_servers": { "a": { "command": "a", "timeout": 5 } } })
    );
    assert!(!tree.has(".mcp.json"));
}

#[test]
fn hooks_take_each_agents_events_and_units() {
    let tree = Tree::project("claude codex copilot cursor gemini opencode");
    tree.source(
        "hooks/PreToolUse.toml",
        "[[hook]]\nmatcher = \"Bash\"\ncommand = \"guard '${env:A}' \\\"${env:B}\\\"\"\ntimeout = 5\n",
    );
    tree.source("hooks/TaskCreated.toml", "[[hook]]\ncommand = \"note\"\n");
    tree.config("apply")
        .says("`Bash` may match none")
        .says("dropped hook TaskCreated: the agent has no such event");
    let command = "guard ''\"${A}\"'' \"${B}\"";
    let group = |timeout| json!([{ "matcher": "Bash", "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }]);
    assert_eq!(tree.json(".claude/settings.json")["hooks"]["PreToolUse"], group(5));
    assert_eq!(tree.json(".codex/hooks.json"), json!({ "hooks": { "PreToolUse": group(5) } }));
    assert_eq!(tree.json(".gemini/settings.json"), json!({ "hooks": { "BeforeTool": group(5000) } }));
    assert_eq!(
        tree.json(".cursor/hooks.json"),
        json!({ "version": 1, "hooks": { "preToolUse": [{ "command": command, "matcher": "Bash", "timeout": 5 }] } })
    );
    assert_eq!(tree.json(".github/hooks/agentsync.json")["hooks"]["PreToolUse"][0]["type"], "command");
    let script = format!("guard() {{ echo \"$1/$2\"; }}; {command}");
    assert_eq!(tree.with_var("A", "a a").with_var("B", "b").shell(&script, "").stdout, "a a/b\n");
}

#[test]
fn an_agent_that_runs_anothers_hooks_does_not_get_them_twice() {
    let tree = Tree::project("claude copilot-cli");
    tree.fill();
    tree.config("apply");
    assert!(tree.has(".claude/settings.json") && !tree.has(".github/hooks"));
}

#[test]
fn subagents_and_commands_are_translated_and_losses_reported() {
    let tree = Tree::project("claude codex copilot cursor gemini opencode");
    tree.fill();
    tree.source("agents/loose.md", "---\ndescription: Use when: always\ntools:\n  - Read\n---\nGo.\n");
    tree.config("apply").says("reduced subagent critic: the agent has no `color`");
    assert_eq!(tree.read(".claude/agents/critic.md"), tree.read(".agentsync/subagents/critic.md"));
    assert_eq!(
        tree.toml(".codex/agents/loose.toml"),
        json!({ "name": "loose", "description": "Use when: always", "developer_instructions": "Go.\n" })
    );
    assert!(
        tree.read(".claude/agents/loose.md").starts_with("---\ndescription: \"Use when: always\"\ntools:\n")
    );
    assert_eq!(
        tree.toml(".gemini/commands/ship.toml"),
        json!({ "description": "Ship it", "prompt": "Ship {{args}}.\n" })
    );
    assert_eq!(tree.read(".cursor/commands/ship.md"), "Ship $ARGUMENTS.\n");
    assert!(tree.read(".opencode/agents/critic.md").contains("mode: subagent\n"));
    assert!(tree.read(".codex/skills/ship/SKILL.md").contains("name: ship\n"));
    assert!(tree.has(".github/agents/critic.agent.md") && tree.has(".github/prompts/ship.prompt.md"));
}

#[test]
fn memory_has_its_fragments_but_not_those_in_code_blocks() {
    let tree = Tree::project("claude");
    tree.source("agentsync.toml", "[agents]\nclaude = { enabled = true }\n[memory]\nbanner = false\n");
    tree.source("memory/AGENTS.md", "@import ./fragments/a.md\n\n```\n@import ./fragments/none.md\n```\n");
    tree.source("memory/fragments/a.md", "A\n@import ./fragments/deep/b.md\n\n");
    tree.source("memory/fragments/deep/b.md", "B");
    tree.config("apply");
    assert_eq!(
        tree.read("CLAUDE.md"),
        "<!-- agentsync:fragment a.md -->\nA\n<!-- agentsync:fragment deep/b.md -->\nB\n\
         <!-- /agentsync:fragment deep/b.md -->\n<!-- /agentsync:fragment a.md -->\n\n```\n@import ./fragments/none.md\n```\n"
    );
}

#[test]
fn the_file_that_an_agent_already_uses_takes_the_entries() {
    let tree = Tree::project("codex opencode");
    tree.fill();
    tree.write("opencode.jsonc", "// mine\n{}\n");
    let mine =
        "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = \"command\"\ncommand = \"mine\"\n\n[other]\na = 1\n";
    tree.write(".codex/config.toml", mine);
    tree.config("apply");
    assert!(!tree.has("opencode.json") && !tree.has(".codex/hooks.json"));
    let stop = &tree.toml(".codex/config.toml")["hooks"]["Stop"];
    assert_eq!([&stop[0]["hooks"][0]["command"], &stop[1]["hooks"][0]["command"]], ["mine", "make lint"]);
    ["hooks", "mcp"].iter().for_each(|folder| tree.delete(&format!(".agentsync/{folder}")));
    tree.config("apply");
    assert_eq!(tree.read(".codex/config.toml"), mine);
}

#[test]
fn an_agents_own_variable_moves_its_files_and_spares_its_other_profile() {
    let tree = Tree::user("claude codex");
    tree.fill();
    tree.config("apply");
    let work = tree
        .with_var("CLAUDE_CONFIG_DIR", tree.root.join("work"))
        .with_var("CODEX_HOME", tree.root.join("cx"));
    work.ok("config apply");
    for path in [
        "work/.claude.json",
        "work/CLAUDE.md",
        "cx/config.toml",
        ".claude.json",
        ".claude/CLAUDE.md",
        ".codex/AGENTS.md",
    ] {
        assert!(tree.has(path), "{path}");
    }
    tree.assert_clean();
}

#[test]
fn the_manual_has_the_table_of_paths() {
    fn cell<D: Copy>(places: Places<D>, level: Level) -> String {
        places.at(level).map(|place| format!("`{}`", place.path)).unwrap_or_default()
    }
    let mut tables = String::new();
    for (level, title) in [(Level::Project, "In a project"), (Level::User, "In the home folder")] {
        tables += &format!(
            "\n### {title}\n\n| Agent | Servers | Memory | Skills | Subagents | Commands | Hooks | Language servers |\n"
        );
        tables += "|---|---|---|---|---|---|---|---|\n";
        for agent in PROFILES {
            let cells = [
                cell(agent.servers, level),
                cell(agent.memory, level),
                cell(agent.skills, level),
                cell(agent.subagents, level),
                cell(agent.commands, level),
                cell(agent.hooks, level),
                cell(agent.languages, level),
            ];
            tables += &format!("| {} | {} |\n", agent.name, cells.join(" | "));
        }
    }
    let manual = include_str!("../../../docs/config-agents.md").replace("\r\n", "\n");
    assert!(manual.ends_with(&tables), "docs/config-agents.md must end with:\n{tables}");
}
