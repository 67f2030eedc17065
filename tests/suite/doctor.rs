use serde_json::{Value, json};

use crate::support::{Checkout, World};

fn check(app: &Checkout, name: &str) -> Value {
    let checks = app.run("doctor --json").json();
    checks.as_array().unwrap().iter().find(|check| check["name"] == name).unwrap().clone()
}

#[test]
fn a_sound_clone_passes_and_shows_when_hooks_ran() {
    let app = World::new().machine("a").init("app");
    assert_eq!(app.run("doctor").says("run `ridealong install`").code, 1);
    app.ok("install --agent claude");
    app.ok("doctor").says("has not run yet");
    app.write(".git/ridealong/ran/claude.stop", "");
    app.ok("doctor").says("ran stop just now");
}

#[test]
fn a_rule_that_would_keep_plans_at_home_is_named() {
    let app = World::new().machine("a").init("app");
    app.write(".gitignore", "plans/\n");
    app.ok("install --agent claude").says("git ignores plans");
    assert_eq!(check(&app, "plans")["state"], "failed");
}

#[test]
fn each_fault_shows_whatever_else_is_broken() {
    let app = World::new().machine("a").init("app");
    app.ok("install --agent claude");
    app.write(".ridealong.toml", "[chat");
    app.write(".git/ridealong.json", "{");
    app.write(".gitignore", "*.jsonl\n");
    app.write(".claude/settings.local.json", "{}");
    let app = app.with_var("PATH", "/nowhere");
    for name in ["binary", "installed", "settings", "store", "plans", "claude hooks"] {
        let check = check(&app, name);
        assert!(check["state"] == "failed" && check["hint"].is_string(), "{check}");
    }
    assert_eq!(check(&app, "git post-merge")["state"], "ok");
    assert_eq!(check(&app.machine.folder("plain"), "repository")["state"], "failed");
}

#[test]
fn trust_is_read_from_each_agents_own_record() {
    let app = World::new().machine("a").init("app");
    app.ok("install --agent claude,codex,copilot-cli,gemini");
    let root = app.root.to_str().unwrap();
    let approvals = ["session_start", "user_prompt_submit", "stop", "session_end"].map(|event| {
        format!(
            "[hooks.state.'{}:{event}:0:0']\ntrusted_hash = 'x'\n",
            app.root.join(".codex/hooks.json").display()
        )
    });
    let records = [
        (
            "claude",
            ".claude",
            ".claude.json",
            json!({"projects": {root: {"hasTrustDialogAccepted": true}}}).to_string(),
        ),
        (
            "codex",
            ".codex",
            ".codex/config.toml",
            format!("[projects.'{root}']\ntrust_level = 'trusted'\n{}", approvals.concat()),
        ),
        (
            "copilot-cli",
            ".copilot",
            ".copilot/config.json",
            format!("// note\n{}", json!({"trustedFolders": [root]})),
        ),
        ("gemini", ".gemini", ".gemini/trustedFolders.json", json!({root: "TRUST_FOLDER"}).to_string()),
    ];
    for (agent, folder, file, record) in records {
        app.machine.folder(folder);
        assert_eq!(check(&app, &format!("{agent} trust"))["state"], "warning");
        app.write(app.machine.home.join(file), record);
        assert_eq!(check(&app, &format!("{agent} trust"))["state"], "ok");
    }
}

#[test]
fn the_reminders_channels_are_checked() {
    let app = World::new().machine("a").init("app");
    app.ok("install --agent claude");
    let turn_off = |purpose: &str| {
        app.write(".project-sync.toml", format!("[[channel]]\npurpose = {purpose}\nenabled = false\n"))
    };
    turn_off("unquoted");
    assert_eq!(check(&app, "reminder")["state"], "failed");
    app.run("status").says(".project-sync.toml");
    turn_off("'decisions/notes'");
    assert!(!app.ok("remind --check").stdout.contains("Notion"));
    turn_off("'notes'");
    for command in ["doctor", "remind --check"] {
        app.ok(command).says("no channel \"notes\" to turn off");
    }
    app.write(".project-sync.toml", "[[channel]]\npurpose = 'notes'\ntool = 'Wiki'\nwhen = ['befor']\n");
    assert!(!app.run("remind --check").says("befor").stderr.contains("turn off"));
}
