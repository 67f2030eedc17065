//! Asks each agent which chats it would offer to resume.

use std::time::Duration;

use regex::Regex;
use serde_json::{Value, json};

use super::Cli;
use super::mock::Mock;
use super::sealed::{self, Dialogue, settle};
use crate::support::{Checkout, write};

const UUID: &str = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

impl Cli {
    /// The ids of the chats that the agent lists in this folder, in its own order.
    #[track_caller]
    pub fn listed(self, checkout: &Checkout) -> Vec<String> {
        let ids = |chats: &Value, key: &str| -> Vec<_> {
            let chats = chats.as_array().unwrap_or_else(|| panic!("no list: {chats}"));
            chats.iter().map(|chat| chat[key].as_str().unwrap().to_owned()).collect()
        };
        match self {
            Self::Claude => claude_picker(checkout),
            Self::Codex => {
                // The picker reads the index. Without this option, the question itself would mend it.
                let list =
                    json!({"cwd": checkout.root, "useStateDbOnly": true, "sourceKinds": ["cli", "exec"]});
                ids(&self.ask(checkout, "thread/list", &list)["data"], "id")
            }
            Self::Copilot => ids(
                &self.ask(checkout, "session/list", &json!({"cwd": checkout.root}))["sessions"],
                "sessionId",
            ),
            Self::Gemini => {
                let list = self.run(checkout, "--list-sessions").success().stdout;
                Regex::new(UUID).unwrap().find_iter(&list).map(|id| id.as_str().to_owned()).collect()
            }
            Self::OpenCode => match self.run(checkout, "session list --format=json").success() {
                list if list.stdout.trim().is_empty() => Vec::new(),
                list => ids(&list.json(), "id"),
            },
        }
    }

    /// Calls a method of the JSON-RPC server through which editors use Codex or Copilot CLI.
    pub fn ask(self, checkout: &Checkout, method: &str, params: &Value) -> Value {
        let mode = if self == Self::Codex { "app-server" } else { "--acp" };
        let mut server = Dialogue::start(self.command(checkout, &Mock::start([])).arg(mode));
        let hello = json!({"protocolVersion": 1, "clientInfo": {"name": "tests", "version": "1"}});
        let mut answer = Value::Null;
        for (method, params) in [("initialize", &hello), (method, params)] {
            server.send(&format!(
                "{}\n",
                json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
            ));
            answer = server.wait_for(|output| {
                output
                    .lines()
                    .filter_map(|line| serde_json::from_str::<Value>(line).ok())
                    .find(|it| it["id"] == method)
            });
            assert!(answer["error"].is_null(), "{answer}");
        }
        drop(server);
        settle(&checkout.machine);
        answer["result"].take()
    }
}

/// The picker shows no ids, so this opens its rows one by one, until it comes to one a second time.
fn claude_picker(checkout: &Checkout) -> Vec<String> {
    let mut ids = Vec::new();
    while let Some(id) = claude_row(checkout, ids.len()).filter(|id| !ids.contains(id)) {
        ids.push(id);
    }
    ids
}

fn claude_row(checkout: &Checkout, row: usize) -> Option<String> {
    // Opening a chat changes its file and the order of the list, so a copy is opened, with hooks off.
    let copy = tempfile::tempdir_in(&checkout.machine.world.root).unwrap();
    let projects = checkout.machine.home.join(".claude/projects");
    checkout.command("cp").arg("-a").args([&projects, copy.path()]).output().unwrap();
    let repository = checkout.git("rev-parse --show-toplevel");
    write(&copy.path().join(".claude.json"), sealed::claude_state(repository.trim().as_ref()).to_string());
    write(&copy.path().join("flags.json"), r#"{"disableAllHooks":true}"#);
    let mock = Mock::start([]);
    let claude = r#"stty cols 200 rows 50; exec claude --settings "$CLAUDE_CONFIG_DIR/flags.json" --resume"#;
    let mut command = sealed::command(checkout, "script");
    command.args(["-qc", claude, "/dev/null"]).env_remove("CLAUDE_CODE_ENTRYPOINT");
    let mut screen =
        Dialogue::start(command.env("CLAUDE_CONFIG_DIR", copy.path()).env("ANTHROPIC_BASE_URL", &mock.url));

    // It moves the cursor in place of spaces.
    let spacing = Regex::new(r"\x1b\[[0-9;?<>=]*[A-Za-z]|\s").unwrap();
    let wait_for = |screen: &mut Dialogue, pattern: &str| {
        let pattern = Regex::new(pattern).unwrap();
        screen.wait_for(|text| Some(pattern.captures(&spacing.replace_all(text, ""))?[1].to_owned()))
    };
    let id = (wait_for(&mut screen, "(entertoresume|Nosessions)") == "entertoresume").then(|| {
        for key in std::iter::repeat_n("\x1b[B", row).chain(["\r"]) {
            // Keys that come together are taken for pasted text.
            std::thread::sleep(Duration::from_millis(400));
            screen.send(key);
        }
        wait_for(&mut screen, "(ClaudeCodev)");
        std::thread::sleep(Duration::from_millis(400));
        screen.send("/exit\r");
        wait_for(&mut screen, &format!("--resume({UUID})"))
    });
    drop(screen);
    settle(&checkout.machine);
    id
}
