//! The agents load what `config apply` renders.

use super::Step::{Say, Shell};
use super::mock::Mock;
use super::{Cli, machine};
use crate::support::{Checkout, World};

/// An MCP server that notes the variable it was started with, and answers every request with no tools.
pub const SERVER: &str = r#"printf %s "$ORCHARD_KEY" > "$1"
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id": *\("[^"]*"\|[0-9][0-9]*\).*/\1/p')
  [ -n "$id" ] || continue
  case $line in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"orchard","version":"1"}}' ;;
    *tools/list*) body='"result":{"tools":[]}' ;;
    *'"ping"'*) body='"result":{}' ;;
    *) body='"error":{"code":-32601,"message":"unknown method"}' ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$body"
done
"#;

/// A repository on a machine where `scope` has been applied for `agents`.
fn applied(scope: &str, agents: &[&str]) -> Checkout {
    let app = machine(&World::new(), "a").init("app").with_var("ORCHARD_KEY", "from-the-environment");
    let (home, config) =
        (app.machine.home.display(), |args: &str| app.ok(&format!("config {args} --scope {scope}")));
    let tree = if scope == "user" { "../.agentsync" } else { ".agentsync" };
    config("init");
    agents.iter().for_each(|agent| _ = config(&format!("agent add {agent}")));
    app.write("../server.sh", SERVER);
    config(&format!(
        "mcp add orchard --command sh --args {home}/server.sh,{home}/seen --env ORCHARD_KEY=${{env:ORCHARD_KEY}}"
    ));
    let hook = |word| {
        format!("[[hook]]\ncommand = \"echo {word} ${{env:ORCHARD_KEY}} >> {home}/fired\"\ntimeout = 20\n")
    };
    for (path, text) in [
        ("memory/AGENTS.md", "# Rules\n@import ./fragments/fruit.md\n"),
        ("memory/fragments/fruit.md", "Quinces ripen in October.\n"),
        (
            "skills/graft/SKILL.md",
            "---\nname: graft\ndescription: Use when: joining a scion to a rootstock\n---\nCut.\n",
        ),
        (
            "subagents/taster.md",
            "---\nname: taster\ndescription: Judges the sweetness of plums\n---\nTaste.\n",
        ),
        ("commands/harvest.md", "---\ndescription: Gathers the windfalls\n---\nGather $ARGUMENTS.\n"),
        ("lsp/pear.toml", "[server]\ncommand = \"pear-ls\"\nextra = { extensions = [\".pear\"] }\n"),
        ("hooks/UserPromptSubmit.toml", &hook("prompt")),
        ("hooks/PreToolUse.toml", &hook("tool")),
    ] {
        app.write(format!("{tree}/{path}"), text);
    }
    config("apply");
    app
}

fn loads(cli: Cli, scope: &str, agents: &[&str]) {
    let app = applied(scope, agents);
    // Codex otherwise offers subagents only after a search for tools.
    let codex =
        app.read("../.codex/config.toml").replace("[features]\n", "[features]\nmulti_agent_v2 = true\n");
    app.write("../.codex/config.toml", codex);
    let turn = cli.turn(&app, None, "Hello", &[Shell("true"), Say("Done.")]);
    let request = turn.requests.last().unwrap().to_string();
    let offers_subagents = cli != Cli::Gemini || scope == "user";
    for (text, expected) in [
        ("Quinces ripen in October.", true),
        // Codex lists skills without their descriptions.
        (if cli == Cli::Codex { "graft/SKILL.md" } else { "joining a scion to a rootstock" }, true),
        ("Judges the sweetness of plums", offers_subagents),
        ("Gathers the windfalls", cli == Cli::Claude),
        ("harvest/SKILL.md", cli == Cli::Codex),
    ] {
        assert!(!expected || request.contains(text), "the model was not sent {text:?}");
    }
    assert_eq!(app.read("../seen"), "from-the-environment");
    if cli != Cli::OpenCode {
        assert_eq!(app.read("../fired"), "prompt from-the-environment\ntool from-the-environment\n");
    }
    match cli {
        Cli::Copilot => _ = cli.run(&app, "lsp list").says("pear"),
        Cli::OpenCode => _ = cli.run(&app, "debug config").says("pear-ls").says("Gathers the windfalls"),
        _ => {}
    }

    // The mock is no MCP server, but this one has only to be listed.
    let (url, header) = (Mock::start([]).url, "Authorization: Bearer ${env:ORCHARD_KEY}");
    app.ok(&format!("config mcp add grove --url {url}/mcp --header '{header}' --scope {scope}"));
    app.ok(&format!("config apply --scope {scope}"));
    cli.run(&app, "mcp list").success().says("orchard").says("grove");
    app.ok(&format!("config status --exit-code --scope {scope}"));
}

fn loads_the_users_config(cli: Cli) {
    loads(cli, "user", &[cli.name()]);
}

fn loads_the_projects_config(cli: Cli) {
    loads(cli, "project", &[cli.name()]);
}

fn loads_its_share_of_a_project_for_all(cli: Cli) {
    loads(cli, "project", &["claude", "codex", "copilot-cli", "gemini", "opencode"]);
}

/// What the agent's own `mcp add` writes comes into the source, and is then left as it is.
fn has_its_own_server_imported(cli: Cli) {
    let app = machine(&World::new(), "a").folder("app");
    let scope = if matches!(cli, Cli::Claude | Cli::Gemini) { "--scope user" } else { "" };
    let dashes = if cli == Cli::Gemini { "" } else { "--" };
    cli.run(&app, &format!("mcp add {scope} own {dashes} true quietly")).success();
    app.ok("config init");
    app.ok(&format!("config import {}:mcp:own", cli.name()));
    assert!(app.read("../.agentsync/mcp/own.toml").contains("command = \"true\"\nargs = [\"quietly\"]"));
    app.ok(&format!("config agent add {}", cli.name()));
    app.ok("config apply").says("up to date");
}

#[test]
#[ignore = "needs the real agent: run .ci/real-agents"]
fn claude_and_apply_write_the_same_file_at_once() {
    let app = applied("user", &["claude"]);
    let ours = std::thread::scope(|scope| {
        let add = |number| {
            _ = Cli::Claude.run(&app, &format!("mcp add --scope user theirs{number} -- true")).success()
        };
        let (claude, mut ours) = (scope.spawn(move || (0..5).for_each(add)), 0);
        while !claude.is_finished() {
            app.ok(&format!("config mcp add ours{ours} --command true"));
            app.ok("config apply");
            ours += 1;
            // The harness waits for a moment in which nothing runs on this machine.
            std::thread::sleep(std::time::Duration::from_millis(if ours % 5 == 0 { 150 } else { 0 }));
        }
        ours
    });
    let state: serde_json::Value = serde_json::from_str(&app.read("../.claude.json")).unwrap();
    assert_eq!(state["mcpServers"].as_object().unwrap().len(), 1 + 5 + ours);
}

super::for_agents!(
    [loads_the_users_config, loads_the_projects_config, loads_its_share_of_a_project_for_all, has_its_own_server_imported]
    claude: Claude, codex: Codex, copilot: Copilot, gemini: Gemini, opencode: OpenCode
);
