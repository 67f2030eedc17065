use super::{PLAN, TITLES, column, list, scratch};

#[test]
fn a_task_is_ready_when_those_before_it_are_closed() {
    let app = scratch();
    let ids = column(&app.import(PLAN)["steps"], "task_id");
    assert_eq!(app.ready(), [TITLES[0], TITLES[2]]);
    app.ok(&format!("task start {}", &ids[0][..6]));
    assert_eq!(app.ready(), [TITLES[2]]);
    app.ok(&format!("task done {} --dry-run", ids[0]));
    assert_eq!(app.ready(), [TITLES[2]]);
    app.ok(&format!("task done {}", ids[0]));
    app.ok(&format!("task add Tell the team --depends-on {}", ids[2]));
    assert_eq!(app.ready(), TITLES[1..]);
    app.ok(&format!("task drop {}", ids[2]));
    assert_eq!(app.ready(), [TITLES[1], "Tell the team"]);
    app.ok(&format!("task show {}", ids[0])).says("Keep it in memory.").says("Phase 1 > Step 1.1");
    assert_eq!(app.run("task done zzz").says("no task has an id").code, 1);
}

#[test]
fn a_revised_plan_keeps_ids_and_progress() {
    let app = scratch();
    let before =
        app.import(&list("Shop", &["Add the cart page", "Add the coupon field", "Send the receipt by mail"]));
    let ids = column(&before["steps"], "task_id");
    app.ok(&format!("task start {}", ids[0]));
    let revised = [
        "Set up the database",
        "Add the shopping cart page",
        "Add the invoice export",
        "Send the receipt by mail ✅ DONE",
    ];
    let after = app.import(&list("Shop", &revised));
    assert_eq!(column(&after["steps"], "status"), ["created", "exists", "created", "exists"]);
    let state = |id: &str| {
        let task = app.ok(&format!("task show {id} --json")).json();
        format!("{} {} {}", task["title"], task["status"], task["removed"]).replace('"', "")
    };
    assert_eq!(state(&ids[0]), "Add the shopping cart page in_progress false");
    assert_eq!(state(&ids[1]), "Add the coupon field pending true");
    assert_eq!(state(&ids[2]), "Send the receipt by mail done false");
    app.import(&list("Shop", &["Add the coupon field"]));
    assert_eq!(app.ready(), ["Add the coupon field"]);
}

#[test]
fn a_done_task_is_reopened_if_its_step_now_names_other_work() {
    let app = scratch();
    let titles = [
        ["Add the users table", "Add the orders table"],
        ["Add the login endpoint", "Remove the login endpoint"],
        ["Add the receipt mail", "Create the receipt mail"],
        ["Write the coupon test", "Write the coupon tests"],
        ["Rank the results", "Rank the search results"],
    ];
    let ids = column(&app.import(&list("Shop", &titles.map(|[old, _]| old)))["steps"], "task_id");
    app.ok(&format!("task done {}", ids.join(" ")));
    crate::support::write(
        &app.machine.home.join("notes/search.md"),
        list("Shop", &titles.map(|[_, new]| new)),
    );
    app.ok("plan sync --plan-file ~/notes/search.md --import-tasks")
        .says("5 updated tasks, 2 reopened tasks");
    assert_eq!(column(&app.tasks(), "id"), ids);
    assert_eq!(column(&app.tasks(), "status"), ["pending", "pending", "done", "done", "done"]);
}

#[test]
fn a_slip_in_the_front_matter_removes_no_task() {
    let app = scratch();
    let whole = "---\nname: Garden\ntodos:\n  - id: a\n    content: Dig\n  - id: b\n    content: Sow\n---\n# Garden\n";
    app.write(".cursor/plans/a.plan.md", whole);
    app.ok("plan sync --import-tasks");
    for (right, wrong) in [
        ("Sow", "\"Sow"),
        ("Sow", "[Sow"),
        ("todos:", "todos: ["),
        ("todos:", "todos"),
        ("todos:", " todos:"),
        ("content: Sow", "contnet: Sow"),
        ("Sow\n---", "Sow"),
    ] {
        app.write(".cursor/plans/a.plan.md", whole.replace(right, wrong));
        assert_eq!(app.run("plan sync --import-tasks").says("a.plan.md").says("not valid YAML").code, 1);
        assert_eq!(app.ready(), ["Dig", "Sow"], "{wrong}");
    }
}

#[test]
fn steps_of_one_title_are_tasks_of_their_own() {
    let app = scratch();
    assert_eq!(app.import(&list("Twice", &["Run the tests", "Fix it", "Run the tests"]))["tasks_created"], 3);
    assert_eq!(app.import(&list("Twice", &["Run the tests", "Fix it", "Run the tests"]))["tasks_created"], 0);
    let ids = |steps: &[&str]| column(&app.import(&list("Twice", steps))["steps"], "task_id");
    let before = ids(&["Run the tests", "Fix it", "Run the tests"]);
    assert_eq!(ids(&["Fix it", "Run the tests"]), before[1..], "the one that is left keeps its own task");
}

#[test]
fn a_cycle_is_reported() {
    let app = scratch();
    app.write("p.md", list("Ring", &["Hen (depends on step 2)", "Egg (depends on step 1)", "Nest"]));
    app.ok("plan sync --plan-file p.md --import-tasks").says("dependency cycle");
    app.ok("task ready").says("dependency cycle").says("Nest");
}

#[test]
fn a_dependency_on_no_to_do_is_reported() {
    let app = scratch();
    app.write("p.md", "---\ntodos:\n  - id: sow\n    content: Sow\n    dependencies: [dgi]\n---\n");
    app.ok("plan sync --plan-file p.md --import-tasks").says("line 4 depends on \"dgi\"");
    app.ok("task ready").says("Sow");
}

#[test]
fn the_reminder_follows_each_change_at_once() {
    let app = scratch();
    app.install();
    let reminder = || {
        // Long enough for the agenda to be cached.
        std::thread::sleep(std::time::Duration::from_millis(30));
        app.run_with_input("remind", "{}").success().stdout
    };
    let ids = column(&app.import(PLAN)["steps"], "task_id");
    assert!(reminder().contains(TITLES[0]));
    app.ok(&format!("task done {}", ids[0]));
    assert!(!reminder().contains(TITLES[0]));
    app.commit("Tasks");
    app.git("switch -qc side");
    app.ok(&format!("task done {}", ids[1]));
    app.commit("Done");
    assert!(!reminder().contains(TITLES[1]));
    app.git("switch -q main");
    assert!(reminder().contains(TITLES[1]));
}

#[test]
fn parallel_writers_lose_no_task() {
    let app = scratch();
    std::thread::scope(|scope| {
        (0..8).for_each(|nth| {
            drop(scope.spawn({
                let app = &app;
                move || app.ok(&format!("task add Job {nth}"))
            }))
        })
    });
    assert_eq!(app.ready().len(), 8);
}

#[test]
fn a_started_task_whose_step_is_gone_is_removed_until_it_returns() {
    let app = scratch();
    let steps = ["Add the cart page", "Send the receipt", "Ship it (depends on step 2)"];
    let ids = column(&app.import(&list("Shop", &steps))["steps"], "task_id");
    let titles = |state: &str| column(&app.ok(&format!("task list --json --status {state}")).json(), "title");
    app.ok(&format!("task start {}", ids[0]));
    assert_eq!([titles("pending"), titles("blocked")], [[steps[1]], [steps[2]]]);
    app.import(&list("Shop", &steps[1..2]));
    assert_eq!(titles("removed").len(), 2);
    let reminder = app.run_with_input("remind", "{}").stdout;
    assert!(reminder.contains(steps[1]) && !reminder.contains(steps[0]), "{reminder}");
    app.ok("task list --status in_progress").says("No task matches");
    assert_eq!(app.run("task list --plan nope").says("no plan has a name").code, 1);
    app.import(&list("Shop", &steps));
    assert_eq!(titles("in_progress"), [steps[0]]);
}

#[test]
fn a_named_file_of_the_work_tree_is_followed_unless_git_ignores_it() {
    let app = scratch();
    app.install();
    let write = |steps| app.write("docs/migrate.md", list("Migrate", &TITLES[..steps]));
    write(1);
    app.ok("plan sync --plan-file docs/migrate.md");
    write(2);
    app.ok("plan sync --import-tasks").says("1 changed, 2 tasks created");
    write(3);
    app.ok("sync");
    app.ok("plan show migrate").says(TITLES[2]);
    app.write(".gitignore", "docs/\n");
    app.ok("plan sync").says("Synced 0 plans");
}
