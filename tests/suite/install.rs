//! `install` and `uninstall`: the agents' files and the clone's consent.

use serde_json::{Value, json};

use crate::support::{Checkout, World, snapshot};

const EVERY_AGENT: &str = "install --agent claude,codex,copilot,copilot-cli,cursor,gemini,opencode";
const SETTINGS: [(&str, &str); 5] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("copilot", ".github/hooks/ridealong.json"),
    ("cursor", ".cursor/hooks.json"),
    ("gemini", ".gemini/settings.json"),
];

fn json_at(app: &Checkout, path: &str) -> Value {
    serde_json::from_str(&app.read(path)).unwrap()
}

fn consent(app: &Checkout) -> Value {
    json_at(app, ".git/ridealong.json")
}

#[test]
fn uninstall_gives_back_every_byte() {
    let before = [
        None,
        Some(""),
        Some("{}"),
        Some("{\"version\": 1, \"hooks\": {\"Stop\": [], \"stop\": [ ]}}\n"),
        Some(
            "\u{feff}{\r\n\t// mine\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [{\"hooks\": [{\"command\": \"x\"}]},],\r\n\t},\r\n}",
        ),
    ];
    for text in before {
        let app = World::new().machine("a").init("app");
        text.inspect(|text| SETTINGS.iter().for_each(|(_, path)| app.write(path, text)));
        app.write(".git/info/exclude", "no-line-end");
        let both = || (snapshot(&app.root), snapshot(&app.root.join(".git")));
        let start = both();

        app.ok(&format!("{EVERY_AGENT} --stage --dry-run")).says("would create .git/hooks/pre-commit");
        assert_eq!(both(), start);
        app.ok(&format!("{EVERY_AGENT} --stage"));
        let installed = both();
        app.ok("install").says("nothing to change");
        app.ok("install --force").says("nothing to change");
        app.ok("uninstall --dry-run").says("would remove");
        assert_eq!(both(), installed);
        app.ok("uninstall");
        assert_eq!(both(), start, "{text:?}");
        assert!(!app.root.join(".opencode").exists());
    }
}

#[test]
fn uninstall_keeps_later_edits_and_stored_chats() {
    let app = World::new().machine("a").init("app");
    app.ok("install --agent claude");
    let mut settings = json_at(&app, ".claude/settings.json");
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(json!({"command": "mine"}));
    app.write(".claude/settings.json", settings.to_string());
    app.write(".chat-sync/claude/a.jsonl", "{}\n");
    app.ok("uninstall");
    assert_eq!(
        json_at(&app, ".claude/settings.json"),
        json!({"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}})
    );
    assert_eq!(snapshot(&app.root.join(".chat-sync")).len(), 4);
}

#[cfg(unix)]
#[test]
fn committed_commands_pass_the_payload_and_survive_a_missing_binary() {
    let app = World::new().machine("a").init("app");
    app.ok(EVERY_AGENT);
    app.write("../bin/ridealong", "#!/bin/sh\necho \"$*\"; cat\n");
    app.shell("chmod +x ../bin/ridealong", "").success();
    let with = app.with_var("PATH", format!("{}/bin:/usr/bin:/bin", app.machine.home.display()));
    for (agent, path) in SETTINGS {
        let settings = json_at(&app, path);
        let lists: Vec<_> = settings["hooks"].as_object().unwrap().values().collect();
        assert_eq!(lists.len(), 4);
        for (list, event) in lists.into_iter().zip(["start", "prompt", "stop", "end"]) {
            let command = list[0].pointer("/hooks/0").unwrap_or(&list[0])["command"].as_str().unwrap();
            // Codex asks for trust again if this changes.
            let fixed = format!(
                "command -v ridealong >/dev/null 2>&1 && exec ridealong hook {agent} {event}; exit 0"
            );
            // Cursor and Gemini CLI have one command for sh and PowerShell.
            let sh_half = command.trim_start_matches(r#"set "\" <#"; "#).split(" #>").next();
            assert_eq!(sh_half, Some(&*fixed));
            assert_eq!(with.shell(command, "{}").success().stdout, format!("hook {agent} {event}\n{{}}"));
            let without = app.with_var("PATH", "/usr/bin:/bin").shell(command, "{}").success();
            assert_eq!(without.stdout + &without.stderr, "");
        }
    }
}

#[test]
fn a_teammate_gets_the_same_agents_and_a_clean_tree() {
    let world = World::new();
    let first = world.machine("a").publish("app");
    first.write("../.codex/config.toml", "");
    first.write("../.claude/settings.json", "{}");
    let said = first.ok("install");
    said.says("whoever can read the repository").says("approve the hooks");
    first.git(said.stdout.lines().find_map(|line| line.split_once(": git ")).unwrap().1);
    first.git("commit -qm Hooks");
    assert_eq!(first.git("status --porcelain"), "");
    first.git("push -q");

    let machine = world.machine_of("b", "Sam");
    machine.folder(".gemini");
    machine.folder("").git("config --global core.autocrlf true");
    let second = machine.clone_remote("other");
    machine.folder("").ok("install other");
    assert_eq!(second.git("status --porcelain"), "");
    assert_eq!(consent(&second)["agents"], consent(&first)["agents"]);
    assert_eq!(json_at(&second, ".claude/settings.local.json"), json_at(&second, ".claude/settings.json"));
}

#[test]
fn a_second_install_adds_to_the_first() {
    let app = World::new().machine("a").init("app");
    app.git("remote add work ../elsewhere");
    app.ok("install --agent codex --without chat --stage");
    assert!(!app.root.join(".chat-sync").exists());
    let mut expected = consent(&app);
    assert_eq!(expected["remote"], "work");
    app.git("remote add origin ../stranger");
    app.at("src").ok("install --agent Gemini --without plan --force");
    expected["agents"] = json!(["codex", "gemini"]);
    expected["without"] = json!(["chat", "plan"]);
    assert_eq!(consent(&app), expected);
}

#[test]
fn edits_to_our_entries_stay_until_forced() {
    let app = World::new().machine("a").init("app");
    app.ok(EVERY_AGENT);
    let start = snapshot(&app.root);
    app.write(".codex/hooks.json", app.read(".codex/hooks.json").replace("30", "99"));
    app.write(".opencode/plugins/ridealong.js", "// mine\n");
    app.ok("install").says("nothing to change").says("--force");
    app.ok("install -f");
    assert_eq!(snapshot(&app.root), start);
}

#[test]
fn linked_work_trees_get_the_local_file() {
    let app = World::new().machine("a").init("app");
    app.git("worktree add -q ../side");
    let side = app.at("../side");
    side.ok("install --agent claude");
    assert_eq!(consent(&app)["worktrees"], json!([side.root, app.root]));
    assert!(app.read(".claude/settings.local.json").contains("hook claude stop"));
    assert_eq!(app.git("status --porcelain"), "");
    side.ok("uninstall");
    assert!(!app.root.join(".claude").exists());
}

#[test]
fn every_kind_of_repository_installs() {
    for options in
        ["", "--object-format=sha256", "--ref-format=reftable", "--separate-git-dir ../git", "--template="]
    {
        let app = World::new().machine("a").folder("app");
        // An older git lacks some of these.
        if app.try_git(&format!("init -q {options}")).code == 0 {
            app.ok("install --agent claude");
            app.ok("doctor");
            app.ok("uninstall");
            assert!(snapshot(&app.root).is_empty(), "{options}");
        }
    }
}

#[test]
fn a_broken_file_is_named_and_left_while_the_rest_goes_on() {
    let app = World::new().machine("a").init("app");
    app.write(".claude/settings.json", "{\n  oops\n}");
    app.write(".gemini/settings.json", "{\"hooks\": []}");
    let output = app.run(EVERY_AGENT);
    assert_eq!(output.says("settings.json:2:").says("`hooks` is not an object").code, 1);
    assert_eq!(app.read(".claude/settings.json"), "{\n  oops\n}");
    assert!(app.read(".codex/hooks.json").contains("hook codex stop"));
    app.ok("uninstall");
    assert_eq!(app.run("install absent").says("name a folder that exists").code, 1);
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_inside_the_work_tree() {
    let app = World::new().machine("a").init("app");
    let links = "mkdir ../out shared .gemini && ln -s ../out .claude && ln -s ../out .chat-sync && \
                 ln -s ../../out/new .gemini/settings.json && ln -s .git .cursor && ln -s shared .codex && \
                 ln -s ../out .githooks && git config core.hooksPath .githooks";
    app.shell(links, "").success();
    assert_eq!(app.run(EVERY_AGENT).says("not followed").code, 1);
    assert!(snapshot(&app.machine.home.join("out")).is_empty());
    assert!(!app.root.join(".git/hooks.json").exists());
    assert!(app.read("shared/hooks.json").contains("hook codex stop"));
    app.ok("uninstall");
    assert!(app.root.join(".codex").exists() && !app.root.join("shared/hooks.json").exists());
}

#[test]
fn sync_chats_hooks_are_replaced() {
    let app = World::new().machine("a").init("app");
    let theirs = |script, agent| json!({"command": format!("bash ./scripts/{script}.sh --agent {agent}")});
    let copilot = json!({"hooks": {"Stop": [theirs("export", "copilot")], "SessionStart": [theirs("restore", "copilot")]}});
    let cursor =
        json!({"version": 1, "hooks": {"sessionEnd": [theirs("export", "cursor"), {"command": "mine"}]}});
    app.write(".github/hooks/sync-chat.json", copilot.to_string());
    app.write(".cursor/hooks.json", cursor.to_string());
    app.ok("install").says("removed sync-chat's hooks, which overwrite chats, from .cursor/hooks.json");
    assert!(!app.root.join(".github/hooks/sync-chat.json").exists());
    assert!(app.read(".github/hooks/ridealong.json").contains("hook copilot stop"));
    let ending = &json_at(&app, ".cursor/hooks.json")["hooks"]["sessionEnd"];
    assert_eq!(ending[0], json!({"command": "mine"}));
    assert!(ending[1].to_string().contains("hook cursor end"));
}

#[test]
fn a_teammates_install_adds_no_agent_and_no_skill() {
    for choices in
        ["--agent gemini,copilot-cli,opencode", "--agent copilot", "--agent claude --without remind"]
    {
        let world = World::new();
        let first = world.machine("a").publish("app");
        first.ok(&format!("install {choices}"));
        first.commit("Hooks");
        first.git("push -q");
        let second = world.machine_of("b", "Sam").clone_remote("app");
        second.ok("install");
        assert_eq!(
            consent(&second)["agents"].as_array().unwrap().len(),
            choices.split(',').count(),
            "{choices}"
        );
        second.ok("install");
        assert_eq!(second.git("status --porcelain"), "", "{choices}");
    }
}

#[test]
fn a_job_that_is_off_is_named() {
    let app = World::new().machine("a").init("app");
    app.ok("install --agent claude");
    for command in ["install --without remind", "status", "doctor", "remind --check"] {
        assert!(!app.ok(command).says("Off in this clone: remind").stdout.contains("nothing to change"));
    }
}
