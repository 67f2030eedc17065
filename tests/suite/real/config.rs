//! The agents load what `config apply` renders.

use super::Step::{Say, Shell};
use super::mock::Mock;
use super::{Cli, machine};
use crate::support::{Checkout, World};

/// An MCP server that notes the variable it was started with, and answers every request with no tools.
const SERVER: &str = r#"printf %s "$ORCHARD_KEY" > "$1"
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

super::for_agents!(
    [loads_the_users_config, loads_the_projects_config, loads_its_share_of_a_project_for_all]
    claude: Claude, codex: Codex, copilot: Copilot, gemini: Gemini, opencode: OpenCode
);
