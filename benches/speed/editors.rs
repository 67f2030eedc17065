//! The hooks of Copilot in VS Code and of Cursor.

use serde_json::{Value, json};

use crate::corpus::Text;
use crate::measure::{Run, compare};
use crate::repository;
use crate::support::Checkout;
use crate::support::editors::{Composer, Window, request};
use crate::table::Table;

pub const EDITORS: [&str; 2] = ["copilot", "cursor"];

/// A new chat: what its hooks are told, and a way to add a turn of so many bytes.
pub fn start(app: &Checkout, agent: &str) -> (Value, Box<dyn FnMut(usize)>) {
    let mut text = Text::new();
    if agent == "copilot" {
        let chat = Window::open(app).start();
        let payload = chat.payload();
        let turn = move |bytes| {
            let output = text.take(bytes).replace('\n', " ");
            chat.add(request(
                &text.take(200),
                &[("run_in_terminal", json!({ "command": "cargo test" }), &output)],
            ));
        };
        return (payload, Box::new(turn));
    }
    let chat = Composer::start(app);
    chat.say("Hello");
    let payload = chat.payload();
    let turn = move |bytes| {
        chat.turn(&text.take(200), &[("Write", json!({ "path": "a", "contents": text.take(bytes) }))])
    };
    (payload, Box::new(turn))
}

fn installed(agent: &str) -> Checkout {
    let app = repository::with_files(1000);
    app.ok(&format!("install --agent {agent}"));
    app
}

pub fn turns(table: &mut Table) {
    for (agent, megabytes) in EDITORS.into_iter().flat_map(|agent| [(agent, 1), (agent, 70)]) {
        let app = installed(agent);
        let (payload, mut turn) = start(&app, agent);
        (0..megabytes * 10).for_each(|_| turn(100_000));
        let peak = Run::ridealong(&app, "chat export").peak_memory();
        table.size(&format!("Export, peak memory, {megabytes} MB {agent} chat"), peak, 64_000_000);
        app.ok("sync --commit");
        let (file, pointer) = match agent {
            "copilot" => (".github/hooks/ridealong.json", "/hooks/Stop/0/command"),
            _ => (".cursor/hooks.json", "/hooks/stop/0/command"),
        };
        let settings: Value = serde_json::from_str(&app.read(file)).unwrap();
        let stop = Run::shell(&app, settings.pointer(pointer).unwrap().as_str().unwrap());
        let stop = stop.stdin(payload.to_string()).with_children().before_each(|| turn(10_000));
        let work = format!("Stop hook, 10 KB turn, {megabytes} MB {agent} chat");
        table.time(&work, &compare(100, stop, Run::git(&app)), 4.0);
    }
}

pub fn finding(table: &mut Table) {
    for agent in EDITORS {
        let app = installed(agent);
        for project in 0..1000 {
            let other = app.machine.folder(&format!("other-{project}"));
            let window = (agent == "copilot").then(|| Window::open(&other));
            for _ in 0..5 {
                match &window {
                    Some(window) => window.start().turn("Hello"),
                    None => Composer::start(&other).turn("Hello", &[]),
                }
            }
        }
        start(&app, agent).1(1000);
        let work = format!("`chat list` among 5,000 {agent} chats of other projects");
        table.time(&work, &compare(15, Run::ridealong(&app, "chat list"), Run::git(&app)), 40.0);
    }
}
