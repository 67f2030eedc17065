//! Times the release binary, as whole processes, against baselines taken in the same run.
//!
//! `cargo bench` runs every job; `cargo bench -- WORD` runs those with WORD in their name.
#![allow(clippy::print_stdout, clippy::disallowed_methods, reason = "a program of its own")]

#[path = "../../tests/suite/support/mod.rs"]
mod support;

mod corpus;
mod measure;
mod repository;
mod table;

mod agents;
mod chat;
mod config;
mod editors;
mod everyday;
mod history;
mod plan;
mod remind;
mod start;

use table::Table;

type Job = fn(&mut Table);

#[rustfmt::skip]
const JOBS: &[(&str, Job)] = &[
    ("start", start::run),
    ("chat-turn", chat::turn),
    ("agents-turn", agents::turns),
    ("agents-find", agents::finding),
    ("editors-turn", editors::turns),
    ("editors-find", editors::finding),
    ("chat-many", chat::many),
    ("chat-bulk", chat::bulk),
    ("chat-memory", chat::memory),
    ("history", history::run),
    ("remind", remind::run),
    ("config", config::run),
    ("plans", plan::run),
    ("vault", config::vault),
    ("everyday-commands", everyday::commands),
    ("everyday-hooks", everyday::hooks),
];

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if args.first().is_some_and(|arg| arg == measure::REPORT_PEAK) {
        return measure::report_peak(&args[1..]);
    }
    let filter = args.iter().find(|arg| !arg.starts_with('-')).map_or("", String::as_str);
    let jobs: Vec<_> = JOBS.iter().filter(|(name, _)| name.contains(filter)).collect();
    assert!(!jobs.is_empty(), "no job has {filter:?} in its name");
    let mut table = Table::start();
    for (_, run) in jobs {
        run(&mut table);
    }
    table.finish();
}
