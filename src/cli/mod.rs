//! The command line: a file per command, and the only code that prints or reads the environment.

mod chat;
mod completions;
mod config;
mod doctor;
mod hook;
mod install;
mod launch;
mod man;
mod pager;
mod plan;
mod progress;
mod project;
mod remind;
mod status;
mod sync;
mod table;
mod task;
mod trace;
mod ui;
mod uninstall;

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue};
use clap::{Parser, Subcommand};

use crate::agents::{self, Agent};
use crate::error::{Context, Error, Result};
use crate::machine::Machine;
use ui::Ui;

/// Keeps AI coding agents' chats, config and plans in the git repository.
#[derive(Parser)]
#[command(name = "ridealong", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Status(status::Args),
    Sync(sync::Args),
    #[command(subcommand)]
    Chat(chat::Command),
    Config(config::Args),
    #[command(subcommand)]
    Plan(plan::Command),
    Task(task::Args),
    Remind(remind::Args),
    Completions(completions::Args),
    Man(man::Args),
}

pub fn main() -> ExitCode {
    let ui = Ui::default();
    // Hooks skip the parser, which costs time and exits 2 on a mistake.
    let args: Vec<String> =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    if args.first().is_some_and(|first| first == "hook") {
        let _ = read_machine().map(|machine| hook::run(&args[1..], &machine, &ui));
        return ExitCode::SUCCESS;
    }
    let outcome = if args.first().is_some_and(|first| first == crate::config::launch::SUBCOMMAND) {
        read_machine().and_then(|machine| launch::run(&args[1..], &machine))
    } else {
        let command =
            Cli::try_parse().unwrap_or_else(|error| config::exit_on(&with_chat_tip(error, &args))).command;
        read_machine().and_then(|machine| dispatch(command, &machine, &ui))
    };
    outcome.unwrap_or_else(|error| {
        ui.error(&error);
        ExitCode::FAILURE
    })
}

fn dispatch(command: Command, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    match command {
        Command::Install(args) => install::run(args, machine, ui),
        Command::Uninstall(args) => uninstall::run(&args, machine, ui),
        Command::Doctor(args) => doctor::run(&args, machine, ui),
        Command::Status(args) => status::run(&args, machine, ui),
        Command::Sync(args) => sync::run(&args, machine, ui),
        Command::Chat(command) => chat::run(command, machine, ui),
        Command::Config(args) => config::run(args, machine, ui),
        Command::Remind(args) => remind::run(&args, machine, ui),
        Command::Plan(command) => plan::run(command, machine, ui),
        Command::Task(args) => task::run(args, machine, ui),
        Command::Man(args) => man::run(&args, ui),
        Command::Completions(args) => completions::run(&args, ui),
    }
}

/// People try `ridealong list` for `ridealong chat list`.
fn with_chat_tip(mut error: clap::Error, args: &[String]) -> clap::Error {
    if let Some(word) = args.first().filter(|word| chat::Command::has_subcommand(word)) {
        error.insert(ContextKind::SuggestedSubcommand, ContextValue::Strings(vec![format!("chat {word}")]));
    }
    error
}

fn agent_parser() -> impl TypedValueParser<Value = &'static Agent> {
    PossibleValuesParser::new(agents::ALL.iter().map(|agent| agent.name))
        .try_map(|name| agents::named(&name).ok_or("no such agent"))
}

#[expect(clippy::disallowed_methods, reason = "the one place that reads the environment")]
fn read_machine() -> Result<Machine> {
    let vars = std::env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
        .map(|(name, value)| (if cfg!(windows) { name.to_uppercase() } else { name }, value));
    if let Some(log) = std::env::var_os("RIDEALONG_LOG") {
        trace::start(log.as_ref());
    }
    Ok(Machine {
        home: std::env::home_dir().ok_or_else(|| Error::new("no home folder").hint("set HOME"))?,
        cwd: std::env::current_dir().at(".").hint("change to a folder that exists")?,
        program: std::env::current_exe()?,
        vars: vars.collect(),
        now: jiff::Timestamp::now(),
        is_awaited: false,
    })
}
