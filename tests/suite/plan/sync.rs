use serde_json::json;
use sha2::{Digest, Sha256};

use super::{PLAN, TITLES, column, list, scratch};
use crate::support::chats::{Agent, Chat};
use crate::support::{snapshot, write};

#[test]
fn the_result_has_the_documented_shape() {
    let app = scratch();
    let file = app.machine.home.join(".claude/plans/a.md");
    write(&file, PLAN);
    let input = json!({ "workspace": app.root, "plan_file": "~/.claude/plans/a.md", "import_tasks": true });
    let report = app.machine.folder("elsewhere").ok(&format!("plan sync --input '{input}'")).json();
    assert_eq!(report["message"], "Synced 1 plans, 1 changed, 3 tasks created");
    let (result, hash) = (
        &report["results"][0],
        Sha256::digest(PLAN).iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
    );
    assert_eq!((&result["plan_file"], &result["plan_title"]), (&json!(file), &json!("Add search")));
    assert_eq!(
        (&result["content_hash"], &result["status"]),
        (&json!(format!("sha256:{hash}")), &json!("created"))
    );
    assert_eq!(column(&result["steps"], "title"), TITLES);
    assert_eq!(column(&result["steps"], "line"), ["10", "14", "20"]);
    assert_eq!(result["steps"][0]["section"], "Phase 1 > Step 1.1");
    assert_eq!(column(&result["steps"], "task_id"), column(&app.tasks(), "id"));
    assert_eq!(app.tasks()[0]["plan_file"], "~/.claude/plans/a.md");
    assert_eq!(app.ok("plan show add").stdout, PLAN);
    assert_eq!(app.ok("plan list --json").json()[0]["tasks"], 3);
}

#[test]
fn an_unchanged_plan_is_imported_and_a_dry_run_counts_truthfully() {
    let app = scratch();
    app.write(".claude/plans/a.md", PLAN);
    let run = |input| {
        let report = app.sync_plans(input);
        format!("{} {}", column(&report["results"], "status")[0], report["tasks_created"])
    };
    let before = snapshot(&app.root);
    assert_eq!(run(json!({ "import_tasks": true, "dry_run": true })), "created 3");
    assert_eq!(snapshot(&app.root), before);
    assert_eq!(run(json!({})), "created 0");
    assert_eq!(run(json!({ "import_tasks": true })), "unchanged 3");
    let before = snapshot(&app.root);
    assert_eq!(run(json!({ "import_tasks": true, "dry_run": true, "force": true })), "synced 0");
    app.delete_private_state();
    assert_eq!(run(json!({ "import_tasks": true })), "unchanged 0");
    app.write(".claude/plans/a.md", format!("\u{feff}{}", PLAN.replace('\n', "\r\n")));
    assert_eq!(run(json!({ "import_tasks": true })), "unchanged 0");
    assert_eq!(snapshot(&app.root.join(".plan-sync")).len(), before.len() - 2);
}

#[test]
fn there_is_one_file_for_each_committed_version() {
    let app = scratch();
    app.import(PLAN);
    app.import(&format!("{PLAN}\nSecond.\n"));
    assert_eq!(app.stored_plans().len(), 1);
    app.commit("Plan");
    assert_eq!(app.import(&format!("{PLAN}\nThird.\n"))["status"], "synced");
    assert_eq!(app.stored_plans().len(), 2);
    assert_eq!(app.git("diff --name-only HEAD"), "");
    app.ok("status").says("1 plan and 3 open tasks").says("1 file of plans and tasks not committed");
    app.commit("Plan");
    assert_eq!(app.import(&format!("{PLAN}\nSecond.\n"))["status"], "synced");
    app.ok("plan show add").says("Second.");
}

#[test]
fn a_file_reused_for_another_plan_is_another_plan() {
    let app = scratch();
    let first = app.import(&list("Implementation Plan", &["Add the login form", "Store sessions"]));
    let second = app.import(&list("Implementation Plan", &["Resize the images", "Purge thumbnails"]));
    assert_eq!(second["status"], "created");
    assert_ne!(first["plan"], second["plan"]);
    let retitled = app.import(&list("Faster pictures", &["Resize the images", "Purge thumbnails"]));
    assert_eq!(retitled["plan"], second["plan"]);
    assert_eq!(app.ready().len(), 4);
}

#[test]
fn a_plan_that_moves_keeps_its_tasks() {
    let app = scratch();
    app.write(".cursor/plans/search.plan.md", PLAN);
    app.write(".cursor/plans/other/search.plan.md", list("Add search", &["Buy a service"]));
    assert_eq!(app.sync_plans(json!({ "import_tasks": true }))["tasks_created"], 4);
    std::fs::remove_file(app.root.join(".cursor/plans/search.plan.md")).unwrap();
    app.write(".cursor/plans/done/search.plan.md", format!("{PLAN}\nShipped.\n"));
    assert_eq!(app.sync_plans(json!({ "import_tasks": true }))["tasks_created"], 0);
}

#[test]
fn a_renamed_plan_keeps_its_tasks_and_a_copy_gets_its_own() {
    let app = scratch();
    let created = || app.sync_plans(json!({ "import_tasks": true }))["tasks_created"].take();
    app.write(".claude/plans/a.md", PLAN);
    assert_eq!(created(), 3);
    std::fs::remove_file(app.root.join(".claude/plans/a.md")).unwrap();
    for text in [PLAN.to_owned(), format!("{PLAN}\nMore.\n"), format!("{PLAN}\nStill more.\n")] {
        app.write(".claude/plans/b.md", text);
        assert_eq!(created(), 0);
    }
    app.write(".claude/plans/c.md", PLAN);
    assert_eq!(created(), 3);
}

#[test]
fn a_plan_keeps_its_tasks_through_new_names_and_titles_in_turn() {
    let app = scratch();
    let mut last = None;
    for (name, title) in [("a", "Login"), ("b", "Login"), ("b", "Entrance"), ("c", "Entrance"), ("c", "Gate")]
    {
        let file = format!(".claude/plans/{name}.md");
        last.replace(app.root.join(&file)).into_iter().for_each(|last| std::fs::remove_file(last).unwrap());
        app.write(&file, list(title, &["Add the table", "Write the handler"]));
        app.sync_plans(json!({ "import_tasks": true }));
        assert_eq!(column(&app.tasks(), "plan_file"), [&*file; 2], "{title}");
        assert_eq!(app.sync_plans(json!({ "import_tasks": true }))["plans_changed"], 0);
    }
}

#[test]
fn a_plan_that_was_named_in_its_new_folder_is_followed_there() {
    let app = scratch();
    app.write(".claude/plans/a.md", list("Garden", &["Dig", "Sow"]));
    app.sync_plans(json!({}));
    std::fs::rename(app.root.join(".claude/plans"), app.root.join("docs")).unwrap();
    app.sync_plans(json!({ "plan_file": "docs/a.md" }));
    app.write("docs/a.md", list("Garden", &["Dig", "Sow", "Water"]));
    app.sync_plans(json!({ "import_tasks": true }));
    assert_eq!(app.ready(), ["Dig", "Sow", "Water"]);
}

#[test]
fn the_input_outranks_the_settings() {
    let app = scratch();
    app.write(".ridealong.toml", "[plan]\nimport_tasks = true\n");
    app.write(".claude/plans/a.md", PLAN);
    assert_eq!(app.sync_plans(json!({ "import_tasks": false }))["tasks_created"], 0);
    assert_eq!(app.sync_plans(json!({}))["tasks_created"], 3);
}

#[test]
fn a_plan_that_git_ignores_is_taken_only_if_a_chat_wrote_it() {
    let app = scratch();
    app.write(".gitignore", ".claude/plans/\n");
    app.write(".claude/plans/a.md", PLAN);
    let counts = || {
        let report = app.sync_plans(json!({}));
        format!("{} {}", report["plans_processed"], report["plans_unplaced"])
    };
    assert_eq!(counts(), "0 1");
    app.ok("plan sync").says("git ignores, such as .claude/plans/a.md");
    app.ok("plan sync --dry-run --plan-file .claude/plans/a.md").says("name it again");
    let chat = Chat::start(&app, Agent::Claude);
    chat.prompt("Plan it");
    chat.call(
        "Write",
        json!({ "file_path": app.root.join(".claude/plans/a.md"), "content": PLAN }),
        "Written",
    );
    chat.reply("Done.");
    assert_eq!(counts(), "1 0");
}

#[test]
fn an_ignored_plan_stays_out_also_inside_a_nested_clone() {
    let app = scratch();
    app.write(".gitignore", ".claude/\n");
    app.write(".claude/plans/a.md", PLAN);
    app.git("init -q .claude");
    assert_eq!(app.sync_plans(json!({}))["plans_unplaced"], 1);
    assert_eq!(app.stored_plans().len(), 0);
}

#[test]
fn bad_plans_are_errors_and_the_others_go_on() {
    let app = scratch();
    app.write(".claude/plans/a.md", b"# \xff\xfe");
    app.write(".claude/plans/b.md", PLAN);
    app.write(".claude/plans/c.md", "x".repeat(3 << 20));
    let output = app.run("plan sync --json");
    assert_eq!(column(&output.json()["results"], "status"), ["error", "created", "error"]);
    assert_eq!(output.says("a.md").says("UTF-8").says("limit of 2 MB").code, 1);
    assert_eq!(app.run("plan sync --plan-file absent.md --json").json()["results"][0]["status"], "error");
    assert_eq!(app.run(r#"plan sync --input '{"dryrun": true}'"#).says("unknown field `dryrun`").code, 1);
}

#[cfg(unix)]
#[test]
fn a_planted_link_is_not_followed() {
    let app = scratch();
    write(&app.machine.home.join("diary.md"), "# Private\n");
    app.write(".claude/plans/b.md", PLAN);
    std::os::unix::fs::symlink(app.machine.home.join("diary.md"), app.root.join(".claude/plans/a.md"))
        .unwrap();
    app.write(".claude/settings.json", r#"{"plansDirectory": ".."}"#);
    app.run("plan sync").says("symbolic link");
    assert_eq!(app.stored_plans().len(), 1);
}

#[test]
fn secrets_reach_neither_plans_nor_tasks() {
    let app = scratch();
    let token = ["ghp", &"aB3dE6gH9".repeat(4)].join("_");
    app.import(&list(
        &format!("Use {token}"),
        &[format!("Set {token}\n   - and {token}"), "Call Zanzibar".to_owned()],
    ));
    app.ok(&format!("task add 'Rotate {token}' -d {token}"));
    let stored = || {
        format!(
            "{:?}",
            snapshot(&app.root.join(".plan-sync"))
                .iter()
                .map(|(name, bytes)| (name, String::from_utf8_lossy(bytes)))
                .collect::<Vec<_>>()
        )
    };
    assert!(!stored().to_lowercase().contains("ab3de6gh9") && stored().contains("[redacted:"));

    app.write(".gitignore", ".env\n");
    app.import(&list(&format!("Use {token}"), &["Call with q7Lm2xPz91vKd"]));
    app.write(".env", "API_KEY=q7Lm2xPz91vKd\n");
    app.ok("chat scrub").says("in plans and tasks");
    assert!(!stored().contains("q7Lm2xPz91vKd"));
    assert_eq!(app.ok("plan list --json").json().as_array().unwrap().len(), 1);
}
