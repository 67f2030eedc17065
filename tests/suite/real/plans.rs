//! A plan written in the real agent becomes tasks in another clone.

use serde_json::json;

use super::Step::{Say, Tool};
use super::{Cli, machine, settle};
use crate::support::World;

#[test]
#[ignore = "needs the real agents"]
fn a_plan_from_claude_code_becomes_tasks_and_follows_its_chat() {
    let (world, cli) = (World::new(), Cli::Claude);
    let a = machine(&world, "laptop").publish("code/app");
    a.write(".ridealong.toml", "[plan]\nimport_tasks = true\n");
    a.ok("install --agent claude");
    a.push();
    let b = machine(&world, "desktop").clone_remote("work/app");
    b.ok("install");

    let plan_path = |sent: &str| {
        regex::Regex::new(r"/[\w./-]+/\.claude/plans/[\w-]+\.md")
            .unwrap()
            .find_iter(sent)
            .last()
            .expect(sent)
            .as_str()
            .to_owned()
    };
    let first = cli.plan_turn(&a, None, "Plan a greeting", &[Say("Let me think.")]);
    let plan = "# Greet people\n\n## Steps\n\n1. Write the greeting\n2. Translate it (depends on step 1)\n";
    let write = Tool("Write", json!({ "file_path": plan_path(&first.sent), "content": plan }));
    cli.plan_turn(&a, Some(&first.id), "Write it down", &[write, Say("It is written.")]);
    a.push();
    b.git("pull -q");
    settle(&b.machine);

    let tasks = b.ok("task list --json").json();
    assert_eq!(
        (&tasks[0]["title"], &tasks[1]["depends_on"][0]),
        (&json!("Write the greeting"), &tasks[0]["id"])
    );
    let resumed = cli.plan_turn(&b, Some(&first.id), "Where were we?", &[Say("Planning.")]);
    let there = plan_path(&resumed.sent);
    assert!(there.starts_with(b.machine.home.to_str().unwrap()), "{}", resumed.sent);
    assert_eq!(b.read(&there), plan);
    resumed.assert_sent(&["Where were we?", "already exists"]);
}
