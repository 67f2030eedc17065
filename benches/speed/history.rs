//! Reading the store.

use crate::measure::{Run, compare, is_installed};
use crate::support::Checkout;
use crate::support::chats::Agent;
use crate::table::Table;
use crate::{corpus, repository};

const MEMORY: u64 = 128_000_000;

/// Rows for `search`, and for `why` of `file`, in a store of `size`.
pub fn search(table: &mut Table, app: &Checkout, size: &str, file: &str) {
    let searches = [
        ("a missing word", "zebra-crossing", ""),
        ("a common word", "error", ""),
        ("a word in most records", "the", ""),
        ("a pattern", r"'parse\w+\('", "--regex"),
        ("a pattern that every id matches", "'[0-9a-f]{12}'", "--regex"),
    ];
    for (kind, text, flag) in searches {
        let search = || Run::ridealong(app, &format!("chat search {flag} {text}"));
        if is_installed("rg") {
            let rg = Run::new(app, &format!("rg --smart-case --no-ignore {text} .chat-sync"))
                .exits_with(i32::from(kind == "a missing word"));
            table.time(&format!("`chat search`, {kind}, {size}"), &compare(7, search(), rg), 2.0);
        }
        if kind == "a common word" {
            table.size("The same, peak memory", search().peak_memory(), MEMORY);
        }
    }
    let why = || Run::ridealong(app, &format!("chat why {file}"));
    let mut search = Run::ridealong(app, &format!("chat search {}", file.rsplit('/').next().unwrap()));
    search.unit = "× search".to_owned();
    table.time(&format!("`chat why`, {size}"), &compare(7, why(), search), 2.0);
    table.size("The same, peak memory", why().peak_memory(), MEMORY);
}

pub fn run(table: &mut Table) {
    let app = repository::with_files(1000);
    let chat = corpus::chat_of(app.install(), Agent::Claude, 1_000_000);
    let size = match corpus::real_chats(&app, 500_000_000) {
        true => "500 MB of real chats",
        false => {
            (0..100).for_each(|_| drop(corpus::chat_of(&app, Agent::Claude, 1_000_000)));
            "100 MB of generated chats"
        }
    };
    app.ok("chat export");
    search(table, &app, size, "main.go");
    for format in ["text", "html"] {
        let show = || Run::ridealong(&app, &format!("chat show {} --format {format}", chat.id));
        table.time(
            &format!("`chat show`, 1 MB chat, as {format}"),
            &compare(30, show(), Run::git(&app)),
            10.0,
        );
        table.size("The same, peak memory", show().peak_memory(), MEMORY);
    }
    for command in ["chat list", "status"] {
        table.time(
            &format!("`{command}`, {size}"),
            &compare(15, Run::ridealong(&app, command), Run::git(&app)),
            40.0,
        );
    }
}
