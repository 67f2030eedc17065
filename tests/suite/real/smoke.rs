//! The harness itself, without ridealong: if these fail, an agent has changed.

use super::Step::{Say, Shell, Think, Write};
use super::{Cli, machine};
use crate::support::World;

fn holds_lists_and_resumes_chats(cli: Cli) {
    let app = machine(&World::new(), "a").init("app");
    assert_eq!(cli.listed(&app), [""; 0]);

    let steps =
        [Think("A file first."), Write("pear.txt", "ripe"), Shell("tr a-z A-Z < pear.txt"), Say("Picked.")];
    let first = cli.turn(&app, None, "Pick a pear", &steps);
    assert_eq!(app.read("pear.txt"), "ripe\n");

    let second = cli.turn(&app, Some(&first.id), "And now?", &[]);
    assert_eq!(second.id, first.id);
    second.assert_sent(&["Pick a pear", "ripe", "tr a-z A-Z", "RIPE", "Picked.", "And now?"]);

    let mut expected = [first.id, cli.turn(&app, None, "Pick a plum", &[]).id];
    let mut listed = cli.listed(&app);
    expected.sort();
    listed.sort();
    assert_eq!(listed, expected);
}

super::for_agents!([holds_lists_and_resumes_chats] claude: Claude, codex: Codex, copilot: Copilot, gemini: Gemini, opencode: OpenCode);
