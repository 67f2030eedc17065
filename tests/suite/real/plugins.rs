//! A plugin reaches the agents, upgrades, and is turned off in a project; and one comes from npm.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use super::Step::{Say, Shell};
use super::config::SERVER;
use super::{Cli, machine};
use crate::config::plugins::Market;
use crate::support::World;

fn gets_a_plugin_until_a_project_disables_it(cli: Cli) {
    let world = World::new();
    let (app, market) = (machine(&world, "a").init("app"), Market::new(&world));
    // Allowing every tool would overrule the project's settings.
    let app = app.with_var("OPENCODE_PERMISSION", r#"{"bash":"allow"}"#);
    let tool = r#""tools":[{"name":"squeeze","description":"Makes cider","inputSchema":{"type":"object"}}]"#;
    let server = SERVER.split_once('\n').unwrap().1.replace("\"tools\":[]", tool);
    market.write("plugins/orchard/server.sh", format!("echo > \"$HOME/started\"\n{server}"));
    market.release("1.0.0");
    let codex =
        app.read("../.codex/config.toml").replace("[features]\n", "[features]\nmulti_agent_v2 = true\n");
    app.write("../.codex/config.toml", codex);
    let agent = format!("agent add {}", cli.name());
    for args in ["init", &agent, &format!("marketplace add {}", market.url()), "plugin add orchard", "apply"]
    {
        app.ok(&format!("config {args}"));
    }
    // Each component that a turn shows to be loaded, as `apply` names it.
    let loaded = || {
        let turn = cli.turn(&app, None, "Hello", &[Shell("true"), Say("Done.")]);
        let request = turn.requests.last().unwrap().to_string();
        let ran = |mark| std::fs::remove_file(app.machine.home.join(mark)).is_ok();
        let signs = [
            ("mcp press", ran("started") || request.contains("squeeze")),
            ("hook UserPromptSubmit", ran("fired")),
            ("skill orchard-graft", request.contains("orchard-graft")),
            ("skill orchard-prune", request.contains("orchard-prune")),
            ("subagent orchard-taster", request.contains("orchard-taster")),
            ("command orchard-harvest", request.contains("orchard-harvest")),
        ];
        signs.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name).collect::<Vec<_>>()
    };
    let first = loaded();
    assert!(
        ["mcp press", "skill orchard-graft", "subagent orchard-taster"].iter().all(|it| first.contains(it)),
        "{first:?}"
    );
    assert_eq!(first.contains(&"hook UserPromptSubmit"), cli != Cli::OpenCode);

    market.write(
        "plugins/orchard/skills/prune/SKILL.md",
        "---\nname: prune\ndescription: Cuts back\n---\nSnip.\n",
    );
    market.release("1.1.0");
    app.ok("config update --apply");
    assert!(loaded().contains(&"skill orchard-prune"));

    for args in ["init", &agent, "plugin disable orchard"] {
        app.ok(&format!("config {args} --scope project"));
    }
    let (report, left) = (app.ok("config apply --scope project").stdout, loaded());
    assert!(left.iter().all(|name| report.contains(name)), "{left:?} still load, but:\n{report}");
    assert!(!left.contains(&"mcp press"));
    assert!(cli != Cli::Claude || left == ["hook UserPromptSubmit"]);
}

/// What the agent's own installer wrote is understood, and the project's switch holds for it too.
fn has_its_own_plugin_imported_and_turned_off(cli: Cli) {
    let world = World::new();
    let (app, market) = (machine(&world, "a").init("app"), Market::new(&world));
    cli.run(&app, &format!("plugin marketplace add {}", market.root.display())).success();
    cli.run(
        &app,
        if cli == Cli::Codex { "plugin add orchard@grove" } else { "plugin install orchard@grove" },
    )
    .success();
    app.ok("config init");
    app.ok(&format!("config import {}:plugin", cli.name())).says("imported 1");
    let is_loaded = || {
        cli.turn(&app, None, "Hello", &[Say("Done.")]).requests.last().unwrap().to_string().contains("graft")
    };
    assert!(is_loaded());
    for args in ["init", &format!("agent add {}", cli.name()), "plugin disable orchard", "apply"] {
        app.ok(&format!("config {args} --scope project"));
    }
    assert!(!is_loaded());
}

/// Serves one package on loopback, and returns the registry's address.
fn registry(tarball: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let version =
        json!({ "name": "cider", "version": "1.2.0", "dist": { "tarball": format!("{url}/cider.tgz") } });
    let index =
        json!({ "name": "cider", "dist-tags": { "latest": "1.2.0" }, "versions": { "1.2.0": version } });
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: String = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|it| !it.is_empty())
                .collect();
            let body = if head.contains(".tgz") { tarball.clone() } else { index.to_string().into_bytes() };
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&body);
        }
    });
    url
}

#[test]
#[ignore = "needs npm: run .ci/real-agents"]
fn a_plugin_comes_from_npm_without_its_scripts_running() {
    let world = World::new();
    let (home, market) =
        (machine(&world, "a").folder("app").with_var("npm_config_offline", "false"), Market::new(&world));
    let scripts = json!({ "prepack": "touch \"$HOME/ran\"", "prepare": "touch \"$HOME/ran\"", "postinstall": "touch \"$HOME/ran\"" });
    home.write(
        "package/package.json",
        json!({ "name": "cider", "version": "1.2.0", "scripts": scripts }).to_string(),
    );
    home.write("package/commands/pour.md", "Pour.\n");
    home.write("package/padding", vec![0; 2 << 20]);
    home.shell("tar -czf cider.tgz package", "").success();
    let registry = registry(std::fs::read(home.root.join("cider.tgz")).unwrap());
    market.offer(
        json!({ "name": "cider", "source": { "source": "npm", "package": "cider", "registry": registry } }),
    );
    for args in ["init", "agent add claude", &format!("marketplace add {}", market.url())] {
        home.ok(&format!("config {args}"));
    }
    home.with_var("AGENTSYNC_MAX_TARBALL_MB", "1").run("config plugin add cider").says("more than 1 MB");
    home.ok("config plugin add cider");
    home.ok("config apply");
    assert_eq!(home.read("../.claude/commands/cider-pour.md"), "Pour.\n");
    assert!(home.read("../.agentsync/plugins/cider.toml").contains("source_revision = \"1.2.0\""));
    assert!(!home.machine.home.join("ran").exists());
}

mod own {
    use super::has_its_own_plugin_imported_and_turned_off;

    crate::real::for_agents!([has_its_own_plugin_imported_and_turned_off] claude: Claude, codex: Codex, copilot: Copilot);
}

super::for_agents!(
    [gets_a_plugin_until_a_project_disables_it]
    claude: Claude, codex: Codex, copilot: Copilot, gemini: Gemini, opencode: OpenCode
);
