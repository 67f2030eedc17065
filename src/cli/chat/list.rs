use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;

use crate::agents::Agent;
use crate::chat::overview::{Chat, Overview, State};
use crate::cli::progress::with_progress;
use crate::cli::project::Project;
use crate::cli::{Ui, agent_parser, table};
use crate::error::Result;
use crate::words::{ago, count};

/// List the chats in .chat-sync/, newest first
#[derive(clap::Args)]
pub struct Args {
    /// Also this machine's chats that were never exported
    #[arg(long, short)]
    all: bool,
    /// Only this agent's chats
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', ignore_case = true, value_parser = agent_parser())]
    agents: Vec<&'static Agent>,
    /// Print an array of objects
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    agent: &'a str,
    title: &'a str,
    author: &'a str,
    email: &'a str,
    last_activity: Option<Timestamp>,
    turns: usize,
    endings: usize,
    state: State,
}

pub fn run(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let workspace = project.chats()?;
    let overview = with_progress("Reading", |progress| Overview::of(&workspace, progress))?;
    let named = |chat: &&Chat| {
        args.agents.is_empty() || args.agents.iter().any(|agent| agent.name == chat.agent.name)
    };
    let (shown, hidden): (Vec<&Chat>, Vec<&Chat>) =
        overview.chats.iter().filter(named).partition(|chat| chat.is_stored || args.all);
    let rows = shown.iter().map(|chat| Row {
        id: &chat.id,
        agent: chat.agent.name,
        title: &chat.facts.title,
        author: &chat.facts.author.name,
        email: &chat.facts.author.email,
        last_activity: chat.facts.last_active,
        turns: chat.facts.turns,
        endings: chat.facts.endings,
        state: chat.state(),
    });
    if args.json {
        ui.json(&rows.collect::<Vec<_>>());
    } else if shown.is_empty() {
        ui.note("No chats in .chat-sync/ yet.");
    } else {
        let short = super::short_ids(overview.chats.iter().map(|chat| chat.id.as_str()));
        let rows = shown.iter().map(|chat| -> [Cow<'_, str>; 7] {
            let Chat { facts, .. } = chat;
            [
                short(&chat.id).into(),
                chat.agent.name.into(),
                facts.author.name.as_str().into(),
                facts.last_active.map_or(String::new(), |time| ago(time, project.machine.now)).into(),
                facts.turns.to_string().into(),
                word(chat.state()).into(),
                facts.label(),
            ]
        });
        table::print(ui, ["ID", "AGENT", "AUTHOR", "ACTIVE", "TURNS", "STATE", "TITLE"], rows);
    }
    if !hidden.is_empty() && !args.json {
        ui.note(format!(
            "{} on this machine, never exported: `--all` shows them.",
            count(hidden.len(), "more chat")
        ));
    }
    if args.all && project.consent.is_none() && !args.json {
        ui.note("This machine's own chats are listed once you have run `ridealong install`.");
    }
    overview.problems.iter().for_each(|problem| ui.warning(problem));
    // Freeing each chat would only delay the end of the process.
    std::mem::forget(overview);
    Ok(())
}

fn word(state: State) -> &'static str {
    match state {
        State::Pending => "pending",
        State::NotExported => "not exported",
        State::NotRestored => "not restored",
        State::NotCommitted => "not committed",
        State::Synced => "synced",
    }
}
