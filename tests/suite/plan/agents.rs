//! Finding each agent's plans, and what hooks do with them.

use std::fs;

use serde_json::json;

use super::{PLAN, TITLES, column, list, scratch};
use crate::support::chats::{Agent, Chat, two_machines};
use crate::support::editors::Composer;
use crate::support::terminal::{Session, Terminal};
use crate::support::write;

#[test]
fn only_this_repositorys_plans_are_taken() {
    let app = scratch();
    Chat::start(&app, Agent::Claude).plan("ours", PLAN);
    Chat::start(&app.machine.init("app-two"), Agent::Claude).plan("theirs", &list("Theirs", &["One"]));
    write(&app.machine.home.join(".claude/plans/stray.md"), "# Stray\n");
    app.write(".claude/settings.json", "// ours\n{\"plansDirectory\": \"./docs/plans\"}");
    for (file, title) in [
        ("docs/plans/a.md", "Set"),
        (".cursor/plans/done/b.plan.md", "Saved"),
        (".opencode/plans/c.md", "Open"),
        ("docs/plans/README.md", "No"),
    ] {
        app.write(file, format!("# {title}\n"));
    }
    let report = app.sync_plans(json!({}));
    assert_eq!(column(&report["results"], "plan_title"), ["Add search", "Set", "Saved", "Open"]);
    assert_eq!(report["plans_unplaced"], 2);
    app.ok("plan sync").says("4 plans, 0 changed").says("2 plans could not be placed");
}

#[test]
fn a_chat_keeps_the_plans_that_its_file_no_longer_holds() {
    let app = scratch();
    let chat = Chat::start(&app, Agent::Claude);
    chat.plan("one", PLAN);
    chat.plan("one", &list("Resize pictures", &["Draft"]));
    let file = chat.plan("one", &list("Resize pictures", &["Scale"]));
    assert_eq!(
        column(&app.sync_plans(json!({}))["results"], "plan_title"),
        ["Resize pictures", "Add search"]
    );
    fs::remove_file(file).unwrap();
    assert_eq!(app.sync_plans(json!({ "import_tasks": true }))["plans_changed"], 0);
    assert_eq!(app.ready().len(), 3);
}

#[test]
fn a_chat_cannot_name_just_any_file() {
    let app = scratch();
    let (chat, diary) = (Chat::start(&app, Agent::Claude), app.machine.home.join("diary.md"));
    write(&diary, "# Private\n");
    chat.prompt("Plan");
    chat.call("ExitPlanMode", json!({ "plan": PLAN, "planFilePath": diary }), "Approved");
    assert_eq!(column(&app.sync_plans(json!({}))["results"], "plan_title"), ["Add search"]);
}

#[test]
fn a_write_that_failed_places_no_plan() {
    let app = scratch();
    app.install();
    let (chat, theirs) = (Chat::start(&app, Agent::Claude), app.machine.home.join(".claude/plans/theirs.md"));
    write(&theirs, PLAN);
    chat.prompt("Plan");
    let call = json!({ "type": "tool_use", "id": "t", "name": "Write", "input": { "file_path": theirs, "content": "# Mine" } });
    chat.claude_row(json!({ "type": "assistant", "message": { "role": "assistant", "content": [call] } }));
    let refusal =
        json!({ "type": "tool_result", "tool_use_id": "t", "is_error": true, "content": "Read it first" });
    chat.claude_row(json!({ "type": "user", "message": { "role": "user", "content": [refusal] } }));
    chat.fire("stop");
    assert_eq!(app.sync_plans(json!({}))["plans_unplaced"], 1);
    assert_eq!(app.stored_plans().len(), 0);
}

#[test]
fn the_stop_hook_syncs_and_imports_if_the_settings_say_so() {
    let app = scratch();
    app.install();
    let chat = Chat::start(&app, Agent::Claude);
    chat.plan("one", PLAN);
    chat.fire("stop");
    assert_eq!((app.stored_plans().len(), app.ready().len()), (1, 0));

    app.write(".ridealong.toml", "[plan]\nimport_tasks = true\n");
    let codex = Chat::start(&app, Agent::Codex);
    codex.prompt("Plan it");
    let item = json!({ "type": "Plan", "id": "p1", "text": list("Tidy up", &["Sweep", "Mop"]) });
    codex.codex_row("event_msg", json!({ "type": "item_completed", "item": item }));
    codex.reply("Done.");
    codex.fire("stop");
    assert_eq!(app.ready(), ["Sweep", "Mop"]);
    app.ok("sync --commit").says(".plan-sync");
    assert_eq!(app.git("status --porcelain"), "?? .ridealong.toml\n");
    assert_eq!(app.ready().len(), 4);
}

#[test]
fn hooks_publish_no_plan_without_consent() {
    for install in [None, Some("--agent claude --without plan"), Some("--agent codex")] {
        let app = scratch();
        install.map(|options| app.ok(&format!("install {options}")));
        let chat = Chat::start(&app, Agent::Claude);
        chat.plan("one", PLAN);
        chat.fire("stop");
        assert_eq!(app.stored_plans().len(), 0, "{install:?}");
    }
}

#[test]
fn opening_a_chat_from_before_install_does_not_publish_its_plan() {
    let app = scratch();
    let chat = Chat::start(&app, Agent::Claude);
    chat.plan("one", PLAN);
    std::thread::sleep(std::time::Duration::from_millis(50));
    app.install();
    chat.fire("start");
    chat.fire("end");
    app.ok("sync");
    assert_eq!(app.stored_plans().len(), 0);
}

#[test]
fn the_plans_of_withheld_and_forgotten_chats_stay_out() {
    let app = scratch();
    app.install();
    let private = Chat::start(&app.with_var("RIDEALONG", "off"), Agent::Claude);
    private.plan("one", PLAN);
    private.fire("stop");
    private.on(&app).fire("stop");
    let forgotten = Chat::start(&app, Agent::Claude);
    forgotten.say("Hello");
    app.ok(&format!("chat forget {}", forgotten.id));
    forgotten.plan("two", PLAN);
    forgotten.fire("stop");
    assert_eq!(app.sync_plans(json!({}))["plans_processed"], 0);
    assert_eq!(app.stored_plans().len(), 0);
}

#[test]
fn forgetting_a_chat_says_that_stored_plans_stay() {
    let app = scratch();
    app.install();
    let chat = Chat::start(&app, Agent::Claude);
    chat.say("Hello");
    assert!(!app.ok(&format!("chat forget {} --dry-run", chat.id)).stdout.contains(".plan-sync"));
    chat.plan("one", PLAN);
    chat.fire("stop");
    assert!(app.ok(&format!("chat forget {}", chat.id)).stdout.contains("stays in .plan-sync/plans/"));
    assert_eq!(app.stored_plans().len(), 1);
}

#[test]
fn a_restored_chat_finds_its_plan_and_its_revisions() {
    let (a, b) = two_machines();
    let (chat, there) = (Chat::start(&a, Agent::Claude), b.machine.home.join(".claude/plans/one.md"));
    for text in [PLAN.to_owned(), format!("{PLAN}\nMore.\n")] {
        chat.plan("one", &text);
        chat.fire("stop");
        a.push();
        b.git("pull -q");
        assert_eq!(fs::read_to_string(&there).unwrap(), text);
        assert_eq!(column(&b.sync_plans(json!({}))["results"], "status"), ["unchanged"]);
    }
    write(&there, "# Mine\n");
    chat.say("Go on");
    a.push();
    b.git("pull -q");
    assert_eq!(fs::read_to_string(&there).unwrap(), "# Mine\n");
}

#[test]
fn a_resumed_chat_finds_its_plan() {
    let (a, b) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    chat.plan("one", PLAN);
    chat.fire("stop");
    a.push();
    b.with_var("RIDEALONG", "off").git("pull -q");
    b.ok(&format!("chat resume {}", chat.id));
    assert_eq!(fs::read_to_string(b.machine.home.join(".claude/plans/one.md")).unwrap(), PLAN);
}

#[test]
fn copilot_and_gemini_keep_plans_beside_their_chats() {
    for agent in [Terminal::Copilot, Terminal::Gemini] {
        let (app, other) = agent.two_machines();
        let chat = Session::start(&app, agent);
        chat.prompt("Plan it");
        chat.reply("Done.");
        let plan_of = |chat: &Session| {
            let log = std::path::PathBuf::from(chat.payload()["transcript_path"].as_str().unwrap());
            match agent {
                Terminal::Copilot => log.with_file_name("plan.md"),
                _ => log.ancestors().nth(2).unwrap().join(&chat.id).join("plans/search.md"),
            }
        };
        write(&plan_of(&chat), PLAN);
        assert_eq!(
            column(&app.sync_plans(json!({ "import_tasks": true }))["results"][0]["steps"], "title"),
            TITLES
        );

        // A source is only a name, whatever a pushed file says.
        let stored = fs::read_dir(app.root.join(".plan-sync/plans")).unwrap().next().unwrap().unwrap().path();
        let forged = fs::read_to_string(stored).unwrap().replace("/search.md", "/../../planted.md");
        app.write(".plan-sync/plans/forged-000000.000000-aaaaaaaa.md", forged);
        chat.fire("stop");
        app.push();
        other.git("pull -q");
        let there = plan_of(&chat.on(&other));
        assert_eq!(fs::read_to_string(&there).unwrap(), PLAN);
        assert!(!there.ancestors().nth(3).unwrap().join("planted.md").exists());
    }
}

#[test]
fn a_cursor_chat_places_the_file_that_holds_its_plan() {
    let app = scratch();
    app.write(".ridealong.toml", "[plan]\nimport_tasks = true\n");
    app.ok("install --agent cursor");
    let (chat, folder) = (Composer::start(&app), app.machine.home.join(".cursor/plans"));
    chat.turn("Plan it", &[("CreatePlan", json!({ "name": "Search", "plan": PLAN }))]);
    let to_dos = "---\nname: Search\ntodos:\n  - id: index\n    content: Index\n    status: pending\n---\n";
    write(&folder.join("search_0a1b2c3d.plan.md"), format!("{to_dos}\n{PLAN}"));
    write(&folder.join("search_ffffffff.plan.md"), list("Add search", &["Another project's"]));
    chat.fire("stop");
    assert_eq!(app.ready(), ["Index"]);
    app.ok("plan sync").says("1 plan, 0 changed").says("1 plan could not be placed");
}
