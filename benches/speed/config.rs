//! `config apply` for six agents. rulesync and Ruler are timed too, where `PATH` has them.

use std::fs;

use serde_json::json;

use crate::chat::installed_hook;
use crate::corpus::{self, Text};
use crate::measure::{Comparison, Run, compare, is_installed};
use crate::repository;
use crate::support::chats::Agent;
use crate::support::{Checkout, snapshot, write};
use crate::table::Table;

const APPLY: &str = "config apply --scope project";
const AGENTS: [&str; 6] = ["claude", "codex", "copilot", "cursor", "gemini", "opencode"];

/// Each peer's source folder, and its command for the same six agents.
const PEERS: [(&str, &str); 2] = [
    (
        ".rulesync",
        "rulesync generate --targets claudecode,codexcli,copilot,cursor,geminicli,opencode \
         --features rules,mcp,commands,subagents,skills",
    ),
    (
        ".ruler",
        "ruler apply --agents claude,codex,copilot,cursor,gemini-cli,opencode --subagents --no-gitignore --no-backup",
    ),
];

pub fn run(table: &mut Table) {
    let app = repository::with_files(1000);
    let (small, large) = (project(&app, ".agentsync", 1), project(&app, ".agentsync", 10));
    small.ok(APPLY);
    let (copy, mut files) = (app.machine.world.root.join("output"), 0);
    for (path, bytes) in snapshot(&small.root).into_iter().filter(|(path, _)| !path.starts_with(".agentsync"))
    {
        write(&copy.join(path), bytes);
        files += 1;
    }
    let first = |project| Run::ridealong(project, APPLY).before_each(move || clear(project, ".agentsync"));
    let idle = |project| Run::ridealong(project, APPLY);

    table.time(
        &format!("`config apply`, first, {files} files"),
        &compare(30, first(&small), Run::copy(&app, &copy)),
        2.0,
    );
    table.time("`config apply`, nothing to do", &compare(200, idle(&small), Run::git(&app)), 4.0);
    table.size("`config apply`, first, peak memory", first(&small).peak_memory(), 32_000_000);
    table.size("`config apply`, nothing to do, peak memory", idle(&small).peak_memory(), 32_000_000);
    let status = || Run::ridealong(&small, "config status --scope project");
    table.note("`config status`", &compare(50, status(), Run::git(&app)));
    let against_small = |comparison| Comparison { unit: "× small".into(), ..comparison };
    table.time(
        "`config apply`, first, ten times the size",
        &against_small(compare(10, first(&large), first(&small))),
        10.0,
    );
    table.time(
        "`config apply`, nothing to do, ten times the size",
        &against_small(compare(30, idle(&large), idle(&small))),
        10.0,
    );

    hook(table, &app, &small);

    for (folder, line) in PEERS {
        let (name, path) = (&folder[1..], std::env::var_os("PATH").unwrap());
        if !is_installed(name) {
            continue;
        }
        let theirs = project(&app, folder, 1).with_var("PATH", &path);
        let afresh = Run::new(&theirs, line).before_each(|| clear(&theirs, folder));
        let comparison = compare(5, afresh, first(&small));
        let files = snapshot(&theirs.root).keys().filter(|path| !path.starts_with(folder)).count();
        table.note(&format!("{name}, first, {files} files"), &comparison);
        table.note(&format!("{name}, nothing to do"), &compare(5, Run::new(&theirs, line), idle(&small)));
    }
}

/// The launcher and the export, with 50 secrets in the user's vault and 50 in the project's.
pub fn vault(table: &mut Table) {
    let app = repository::with_files(1000);
    for scope in ["user", "project"] {
        let config = |args: &str| app.ok(&format!("config {args} --scope {scope}"));
        config("init");
        config("secret init");
        for number in 0..50 {
            let value: String = std::iter::repeat_with(fastrand::alphanumeric).take(40).collect();
            config(&format!(
                "secret set {scope}.key{number}={value}{}",
                if number % 5 == 0 { "/+=" } else { "" }
            ));
        }
    }
    app.ok("config agent add claude --scope project");
    app.ok("config mcp add idle --command true --env A=${secret:project.key1},B=${secret:user.key1} --scope project");
    app.ok(APPLY);
    let servers: serde_json::Value = serde_json::from_str(&app.read(".mcp.json")).unwrap();
    let call: Vec<String> = serde_json::from_value(servers["mcpServers"]["idle"]["args"].clone()).unwrap();
    let launched = Run::ridealong(&app, &call.join(" "));
    table.time("Launcher, with a server that ends at once", &compare(200, launched, Run::git(&app)), 4.0);

    let (chat, mut text) = (corpus::chat_of(app.install(), Agent::Claude, 1_000_000), Text::new());
    app.ok("sync --commit");
    let stop = installed_hook(&chat, "Stop").before_each(|| corpus::turn(&chat, &mut text, 10_000));
    table.time("Stop hook, 10 KB turn, two vaults", &compare(100, stop, Run::git(&app)), 4.0);
}

/// A git hook in a repository that has the same source, applied.
fn hook(table: &mut Table, app: &Checkout, source: &Checkout) {
    for (path, bytes) in snapshot(&source.root.join(".agentsync")) {
        app.write(format!(".agentsync/{}", path.display()), bytes);
    }
    app.ok("install --agent claude");
    app.commit("Add the config");
    app.git("push -q");
    app.ok(APPLY);
    let idle = Run::new(app, &format!("'{}' 0", app.root.join(".git/hooks/post-merge").display()));
    table.time("Git hook with nothing new, config applied", &compare(200, idle, Run::git(app)), 3.0);
}

/// 20 servers, 30 skills of three files, 20 commands and 10 subagents, `scale` times over.
fn project(app: &Checkout, folder: &str, scale: usize) -> Checkout {
    let project = app.machine.world.machine(&format!("{folder}{scale}")).folder("app");
    let source = |path: &str, text: String| project.write(format!("{folder}/{path}"), text);
    let prose = "Read the change, run its tests, and say what could go wrong.\n".repeat(30);
    let page = |name: &str| format!("---\nname: {name}\ndescription: What {name} is for\n---\n{prose}");
    for name in (0..30 * scale).map(|number| format!("skill-{number}")) {
        source(&format!("skills/{name}/SKILL.md"), page(&name));
        source(&format!("skills/{name}/reference.md"), prose.clone());
        source(&format!("skills/{name}/scripts/run.sh"), format!("#!/bin/sh\necho {name}\n"));
    }
    let subagents = if folder == ".ruler" { "agents" } else { "subagents" };
    for (kind, count) in [("commands", 20), (subagents, 10)] {
        (0..count * scale).for_each(|number| {
            source(&format!("{kind}/{kind}-{number}.md"), page(&format!("{kind}-{number}")))
        });
    }
    let server = |number| {
        (
            format!("server-{number}"),
            json!({ "command": "serve", "args": ["--port", "1"], "env": { "MODE": "fast" } }),
        )
    };
    let servers: serde_json::Map<_, _> = (0..20 * scale).map(server).collect();
    match folder {
        ".rulesync" => {
            source("mcp.json", json!({ "mcpServers": servers }).to_string());
            source("rules/overview.md", format!("---\nroot: true\n---\n{prose}"));
        }
        ".ruler" => {
            source("ruler.toml", toml::to_string(&json!({ "mcp_servers": servers })).unwrap());
            source("AGENTS.md", prose);
        }
        _ => {
            source("agentsync.toml", AGENTS.map(|agent| format!("agents.{agent}.enabled = true\n")).concat());
            source("memory/AGENTS.md", prose);
            for (id, server) in servers {
                source(&format!("mcp/{id}.toml"), toml::to_string(&json!({ "server": server })).unwrap());
            }
        }
    }
    project
}

/// Removes the output and the state.
fn clear(project: &Checkout, source: &str) {
    let output = fs::read_dir(&project.root)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| !path.ends_with(source));
    for path in output.chain([project.machine.home.join(".agentsync")]) {
        let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
    }
}
