//! The reminder reaches the model once, through the project's hooks and through the plugin.

use super::Step::{Say, Shell, Write};
use super::cli::Turn;
use super::{Cli, machine};
use crate::support::World;

super::for_agents! {
    [the_reminder_the_nudge_and_the_skill_reach_the_model]
    claude: Claude,
    codex: Codex,
    copilot: Copilot,
    gemini: Gemini,
    opencode: OpenCode,
}

mod plugin {
    use super::installs_and_reminds_once;

    crate::real::for_agents! {
        [installs_and_reminds_once]
        claude: Claude,
        codex: Codex,
        copilot: Copilot,
    }
}

const REMINDER: &str = "Task-management reminder: before acting,";
const NUDGE: &str = "Previous turn made state changes (";

/// Codex lists skills without their descriptions.
fn lists_the_skill(turn: &Turn) -> bool {
    let request = turn.requests[0].to_string();
    request.contains("tracker, notes and tasks in step") || request.contains("project-sync/SKILL.md")
}

fn the_reminder_the_nudge_and_the_skill_reach_the_model(cli: Cli) {
    let app = machine(&World::new(), "laptop").init("app");
    app.ok(&format!("install --agent {}", cli.name()));
    let counts = |sent: &str| (sent.matches(REMINDER).count(), sent.matches(NUDGE).count());

    let first = cli.turn(&app, None, "Add a note", &[Write("note.txt", "hello"), Say("Added.")]);
    assert_eq!(counts(&first.sent), (1, 0), "{}", first.sent);
    assert!(lists_the_skill(&first));
    // Earlier reminders stay in the history.
    let second = cli.turn(&app, Some(&first.id), "Do not git push", &[Shell("git status"), Say("Fine.")]);
    assert_eq!(counts(&second.sent), (2, 1), "{}", second.sent);
    let third = cli.turn(&app, Some(&first.id), "And now?", &[]);
    assert_eq!(counts(&third.sent), (3, 1), "{}", third.sent);
    assert!(!app.store().contains(REMINDER));
}

fn installs_and_reminds_once(cli: Cli) {
    let app = machine(&World::new(), "laptop").init("app");
    let marketplace = app.machine.folder("ridealong");
    for folder in [".claude-plugin", "plugin"] {
        let files = crate::support::snapshot(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
        files.into_iter().for_each(|(path, bytes)| marketplace.at(folder).write(path, bytes));
    }
    let path = marketplace.root.display();
    if cli == Cli::Claude {
        cli.run(&app, &format!("plugin validate {path}")).success();
        cli.run(&app, &format!("plugin validate {path}/plugin")).success();
    }
    cli.run(&app, &format!("plugin marketplace add {path}")).success();
    cli.run(
        &app,
        &format!("plugin {} project-sync@ridealong", if cli == Cli::Codex { "add" } else { "install" }),
    )
    .success();

    let alone = cli.turn(&app, None, "Add a note", &[Write("note.txt", "hello"), Say("Added.")]);
    assert_eq!(alone.sent.matches(REMINDER).count(), 1, "{}", alone.sent);
    assert!(lists_the_skill(&alone));
    assert_eq!(cli.turn(&app, Some(&alone.id), "And now?", &[]).sent.matches(NUDGE).count(), 1);

    app.ok(&format!("install --agent {}", cli.name()));
    let both = cli.turn(&app, None, "Hello", &[]);
    assert_eq!(both.sent.matches(REMINDER).count(), 1, "{}", both.sent);
}
