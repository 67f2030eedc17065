//! Plans and tasks.

use serde_json::json;

use crate::corpus::Text;
use crate::measure::{Run, compare};
use crate::repository;
use crate::support::chats::{Agent, Chat};
use crate::support::write;
use crate::table::Table;

fn plan(number: usize, text: &mut Text) -> String {
    let mut prose = |bytes| text.take(bytes).replace(|c: char| !c.is_alphanumeric(), " ");
    let steps: String = (1..=5)
        .map(|step| format!("### {step}. Change part {step} of module {number}\n\nThen {}\n\n", prose(400)))
        .collect();
    format!("# Feature {number}\n\n## Context\n\nNow {}\n\n## Changes\n\n{steps}", prose(1000))
}

pub fn run(table: &mut Table) {
    let (app, mut text) = (repository::with_files(1000), Text::new());
    app.install();
    let mut propose = |chat: &Chat, number: usize| {
        let (path, plan) =
            (app.machine.home.join(format!(".claude/plans/plan-{number}.md")), plan(number, &mut text));
        write(&path, &plan);
        chat.prompt("Plan it");
        chat.call("ExitPlanMode", json!({ "plan": plan, "planFilePath": path }), "Approved");
        chat.reply("Done.");
    };
    (0..1000).for_each(|number| propose(&Chat::start(&app, Agent::Claude), number));
    app.ok("plan sync --import-tasks").says("1000 plans, 1000 changed, 5000 tasks");
    app.ok("sync --commit");

    let timed = |args| compare(30, Run::ridealong(&app, args), Run::git(&app));
    table.time("`plan sync`, 1,000 unchanged plans of 1,000 chats", &timed("plan sync"), 10.0);
    table.time("`task ready`, 5,000 tasks", &timed("task ready"), 10.0);
    table.note("`task add`, 5,000 tasks", &timed("task add Chore"));
    table.note("`task list --json`, 5,000 tasks", &timed("task list --json"));

    let chat = Chat::start(&app, Agent::Claude);
    let stop = || Run::ridealong(&app, "hook claude stop").stdin(chat.payload().to_string()).with_children();
    let plain = stop().before_each(|| chat.turn("Go on"));
    table.time(
        "Stop hook, no plan in the turn, 1,000 plans stored",
        &compare(50, plain, Run::git(&app)),
        4.0,
    );
    let planning = stop().before_each(|| propose(&chat, 1000));
    table.note("Stop hook, a revised plan, 1,000 plans stored", &compare(50, planning, Run::git(&app)));

    let app = repository::with_files(1000);
    (0..1000)
        .for_each(|number| app.write(format!(".cursor/plans/{number}.plan.md"), plan(number, &mut text)));
    app.ok("plan sync").says("1000 plans, 1000 changed");
    let unchanged = compare(30, Run::ridealong(&app, "plan sync"), Run::git(&app));
    table.time("`plan sync`, 1,000 unchanged plans in the work tree", &unchanged, 10.0);
}
