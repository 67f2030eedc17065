use super::{PLAN, column, list};
use crate::support::{Checkout, World};

fn two_clones() -> [Checkout; 2] {
    let world = World::new();
    [world.machine_of("a", "Ann").publish("app"), world.machine_of("b", "Bo").clone_remote("work/app")]
}

fn exchange(clone: &Checkout, how: &str) {
    clone.commit("Work");
    clone.git(&format!("pull -q {how}"));
    clone.git("push -q");
}

#[test]
fn two_clones_import_one_plan_and_change_one_task() {
    let [a, b] = two_clones();
    for (clone, verb) in [(&a, "done"), (&b, "start")] {
        let ids = column(&clone.import(PLAN)["steps"], "task_id");
        clone.ok(&format!("task {verb} {}", ids[0]));
    }
    [&a, &b, &a].into_iter().for_each(|clone| exchange(clone, "--no-rebase"));
    assert_eq!(a.tasks(), b.tasks());
    assert_eq!(column(&a.tasks(), "status"), ["done", "pending", "pending"]);
}

#[test]
fn a_stale_copy_does_not_set_a_plan_back() {
    let [a, b] = two_clones();
    a.import(PLAN);
    a.commit("Plan");
    a.import(&PLAN.replace("Rank the results", "Rank the results by date"));
    [&a, &b].into_iter().for_each(|clone| exchange(clone, "--rebase"));
    let result = b.import(PLAN);
    assert_eq!(
        (&result["status"], &result["steps"][1]["title"]),
        (&"unchanged".into(), &"Rank the results by date".into())
    );
    assert_eq!(b.git("status --porcelain"), "");
}

#[test]
fn any_schedule_ends_with_the_same_tasks_in_both_clones() {
    let work =
        ["Parse the header", "Cache thumbnails", "Write a migration", "Send invoices", "Log each query"];
    for seed in 0..4 {
        let (mut random, clones) = (fastrand::Rng::with_seed(seed), two_clones());
        let (mut imported, mut added) = (std::collections::BTreeSet::new(), 0);
        for _ in 0..16 {
            let clone = &clones[random.usize(..2)];
            match random.u8(..6) {
                0 | 1 => {
                    let mut steps = work.to_vec();
                    random.shuffle(&mut steps);
                    steps.truncate(random.usize(3..=5));
                    let result = clone.import(&list("Ship the reports", &steps));
                    imported.extend(column(&result["steps"], "title"));
                }
                2 => {
                    added += 1;
                    clone.ok(&format!("task add Chore {added}"));
                }
                3 => {
                    let verb = random.choice(["start", "done", "drop", "reopen"]).unwrap();
                    random
                        .choice(column(&clone.tasks(), "id"))
                        .map(|id| clone.ok(&format!("task {verb} {id}")));
                }
                4 => exchange(clone, random.choice(["--rebase", "--no-rebase"]).unwrap()),
                _ if random.bool() => clone.delete_private_state(),
                _ => drop(clone.git("add -A")),
            }
            assert_eq!(clone.git("diff --name-only"), "", "seed {seed}: a file that git knows has changed");
        }
        [0, 1, 0].into_iter().for_each(|index| exchange(&clones[index], "--rebase"));
        let tasks = clones[0].tasks();
        assert_eq!(tasks, clones[1].tasks(), "seed {seed}");
        assert_eq!(column(&tasks, "id").len(), imported.len() + added, "seed {seed}");
    }
}

#[test]
fn notes_are_off_by_default_and_merge_without_loss() {
    let [a, b] = two_clones();
    a.import(&list("Zero", &["One"]));
    assert_eq!(a.git("for-each-ref refs/notes"), "");
    a.ok("plan notes pull").says("Pulled 0");
    for (clone, title) in [(&a, "Apples"), (&b, "Beans")] {
        clone.write(".ridealong.toml", "[plan]\nnotes = true\n");
        clone.import(&list(title, &[title]));
        clone.ok("plan notes push").says("Pushed 1");
    }
    a.ok("plan notes pull").says("Pulled 1");
    let note = a.git("notes --ref plan-sync show HEAD");
    assert!(note.contains(" apples-") && note.contains(" beans-"), "{note}");
    a.write("../notes/search.md", list("Beans", &["Beans"]));
    a.ok("plan sync --plan-file ../notes/search.md").says("Synced 1 plan, 0 changed, 0 tasks created");
    // Tasks bring their plan with them.
    assert_eq!(a.import(&list("Beans", &["Beans"]))["status"], "created");
    a.ok("plan show beans");
    a.git("fsck --strict");
}

#[test]
fn parallel_writers_lose_no_note() {
    let app = super::scratch();
    std::thread::scope(|scope| {
        for nth in 0..16 {
            let root = &app.root;
            scope.spawn(move || {
                let repo = ridealong::git::Repo::require(root).unwrap();
                let head = repo.resolve("HEAD").unwrap().unwrap();
                repo.add_note_lines(
                    "refs/notes/plan-sync",
                    head,
                    &[format!("line {nth}")],
                    &Default::default(),
                )
                .unwrap();
            });
        }
    });
    assert_eq!(app.git("notes --ref plan-sync show HEAD").lines().count(), 16);
}
