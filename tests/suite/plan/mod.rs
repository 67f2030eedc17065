//! Plans and tasks, through the binary.

mod agents;
mod merges;
mod steps;
mod sync;
mod tasks;

use serde_json::{Value, json};

use crate::support::chats::Chat;
use crate::support::{Checkout, World, snapshot, write};

const PLAN: &str = "# Add search\n\n## Context\n\n1. People ask for it.\n2. It is slow today.\n\n## Phase 1: Index\n\n\
    ### Step 1.1: Build the word index\n\nKeep it in memory.\n\n### Step 1.2: Rank the results\n\nDepends on step 1.1.\n\n\
    ## Phase 2: Interface\n\n### Step 2.1: Show a search box\n\n## Verification\n\n1. Run the tests.\n";
const TITLES: [&str; 3] = ["Build the word index", "Rank the results", "Show a search box"];

fn scratch() -> Checkout {
    World::new().machine("home").init("app")
}

fn list(title: &str, steps: &[impl AsRef<str>]) -> String {
    let steps: String =
        steps.iter().zip(1..).map(|(step, nth)| format!("{nth}. {}\n", step.as_ref())).collect();
    format!("# {title}\n\n## Steps\n\n{steps}")
}

/// One member of each object in a list.
fn column(rows: &Value, member: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    rows.as_array().unwrap().iter().map(|row| text(&row[member])).collect()
}

impl Checkout {
    #[track_caller]
    fn sync_plans(&self, input: Value) -> Value {
        self.run_with_input("plan sync --input -", input.to_string()).success().json()
    }

    /// Writes a plan in the home folder and imports it.
    #[track_caller]
    fn import(&self, text: &str) -> Value {
        write(&self.machine.home.join("notes/search.md"), text);
        self.sync_plans(json!({ "plan_file": "~/notes/search.md", "import_tasks": true }))["results"][0]
            .take()
    }

    fn tasks(&self) -> Value {
        self.ok("task list --json").json()
    }

    fn ready(&self) -> Vec<String> {
        let (titles, table) =
            (column(&self.ok("task ready --json").json(), "title"), self.ok("task ready").stdout);
        // The table comes from a cache.
        assert!(
            table.lines().skip(1).count() == titles.len()
                && table.lines().skip(1).zip(&titles).all(|(row, title)| row.ends_with(title)),
            "{table}"
        );
        titles
    }

    fn stored_plans(&self) -> Vec<String> {
        snapshot(&self.root.join(".plan-sync/plans"))
            .into_values()
            .map(|bytes| String::from_utf8(bytes).unwrap())
            .collect()
    }
}

impl Chat {
    /// A turn of Claude Code in plan mode, with no hook.
    fn plan(&self, slug: &str, text: &str) -> std::path::PathBuf {
        let path = self.checkout.machine.home.join(format!(".claude/plans/{slug}.md"));
        self.prompt("Plan it");
        write(&path, text);
        self.call("Write", json!({ "file_path": path, "content": text }), "Written");
        self.call("ExitPlanMode", json!({ "plan": text, "planFilePath": path }), "Approved");
        self.claude_row(json!({ "type": "user", "slug": slug, "isMeta": true, "message": { "role": "user", "content": "Go on" } }));
        self.reply("Done.");
        path
    }
}
