//! The prompt hook, with everything that could slow it at its largest.

use serde_json::json;

use crate::chat::installed_hook;
use crate::corpus::{self, Text};
use crate::measure::{Run, compare};
use crate::repository;
use crate::support::chats::Agent;
use crate::table::Table;

pub fn run(table: &mut Table) {
    for (files, megabytes, tasks) in [(1000, 1, 50), (50_000, 70, 5000)] {
        let app = repository::with_files(files);
        let chat = corpus::chat_of(app.install(), Agent::Claude, megabytes * 1_000_000);
        repository::add_tasks(&app, tasks);
        let sizes = format!("{megabytes} MB chat, {tasks} tasks, {files} files");
        let hook = || installed_hook(&chat, "UserPromptSubmit");
        table.time(&format!("Prompt hook, {sizes}"), &compare(200, hook(), Run::git(&app)), 3.0);
        table.size("The same, peak memory", hook().peak_memory(), 16_000_000);
        let command = Run::ridealong(&app, "remind").stdin(chat.payload().to_string());
        table.time("The same, with `remind`", &compare(200, command, Run::git(&app)), 3.0);

        let mut text = Text::new();
        chat.prompt("A long job");
        (0..50).for_each(|_| chat.call("Bash", json!({ "command": "cargo test" }), &text.take(5000)));
        chat.reply("Done.");
        table.time("The same, after a turn of 50 calls", &compare(200, hook(), Run::git(&app)), 3.0);
    }
}
