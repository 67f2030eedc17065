use std::io::{self, IsTerminal};
use std::process::Command;

use serde_json::json;

use crate::agents::Agent;
use crate::chat::overview::Overview;
use crate::chat::resume::{self, Ready, Wish};
use crate::chat::{Workspace, handoff, history};
use crate::cli::progress::with_progress;
use crate::cli::project::Project;
use crate::cli::ui::printable;
use crate::cli::{Ui, agent_parser};
use crate::error::{Context, Error, Result};
use crate::machine::Machine;
use crate::words::{ago, count, gist};

/// Go on with a chat, anyone's, in its own agent or in another
#[derive(clap::Args)]
pub struct Args {
    /// The chat; the start of its id will do [default: pick one from a list]
    id: Option<String>,
    /// Continue it in this agent, as a new chat
    #[arg(long = "in", value_name = "AGENT", ignore_case = true, value_parser = agent_parser())]
    target: Option<&'static Agent>,
    /// Which ending of a chat that was continued twice; 1 is the latest
    #[arg(long, value_name = "N")]
    ending: Option<usize>,
    /// How much text another agent gets; a longer chat is cut from the middle
    #[arg(long, value_name = "CHARACTERS", default_value_t = handoff::DEFAULT_BUDGET as u32, value_parser = clap::value_parser!(u32).range(1000..))]
    budget: u32,
    /// Print the command, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the chat's id, its agent and the command, and start nothing
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let (machine, workspace) = (project.machine, project.chats()?);
    let is_attended = io::stdin().is_terminal() && io::stdout().is_terminal() && !args.json;
    let named = match &args.id {
        Some(id) => id.clone(),
        None if !is_attended => {
            return Err(Error::new("no chat was named, and there is no terminal to pick one in")
                .hint("name one from `ridealong chat list`"));
        }
        None => match pick(&workspace)? {
            Some(id) => id,
            None => return Ok(()),
        },
    };
    let chat = with_progress("Reading", |progress| history::find(&workspace, &named, progress))?;
    let wish = Wish {
        ending: args.ending,
        target: args.target,
        budget: args.budget as usize,
        dry_run: args.dry_run,
    };
    let ready = resume::prepare(&workspace, &chat, &wish)?;
    ready.warnings.iter().for_each(|warning| ui.warning(warning));
    if !args.dry_run {
        super::restore::bring_plans(project, &workspace, &ready.arrived, ui);
    }
    if let (ending, endings @ 2..) = ready.ending {
        ui.note(format!("This is ending {ending} of {endings}; `--ending N` takes another."));
    }
    if ready.turns_cut > 0 {
        ui.note(format!(
            "Left {} out of the middle, to stay within {} characters. `--budget` changes that.",
            count(ready.turns_cut, "turn"),
            args.budget
        ));
    }

    let line = shell_line(&ready, machine)?;
    let (file, prompt) =
        ready.document.as_ref().map(|(file, prompt)| (file.to_string_lossy(), prompt)).unzip();
    match (prompt, machine.which(&ready.command[0])) {
        _ if args.json => ui.json(&json!({
            "id": ready.id, "agent": ready.agent.name, "command": line, "argv": ready.command, "cwd": ready.cwd.to_string_lossy(),
            "from": { "id": chat.id, "agent": chat.agent.name }, "file": file, "prompt": prompt,
        })),
        (Some(prompt), _) => {
            ui.note(format!("{} cannot load this chat itself. Start a new one there with this prompt:", ready.agent.title));
            ui.line(prompt);
        }
        (None, Some(program)) if is_attended && !args.dry_run => {
            return start(Command::new(&program).args(&ready.command[1..]).current_dir(&ready.cwd)).at(program);
        }
        (None, program) => {
            if is_attended && program.is_none() {
                ui.note(format!("`{}` is not on PATH. Once it is, run:", ready.command[0]));
            }
            ui.line(line);
        }
    }
    Ok(())
}

fn shell_line(ready: &Ready, machine: &Machine) -> Result<String> {
    let join = |words: &[&str]| shlex::try_join(words.iter().copied()).map_err(Error::new);
    let command = join(&ready.command.iter().map(String::as_str).collect::<Vec<_>>())?;
    Ok(if ready.cwd == machine.cwd {
        command
    } else {
        format!("{} && {command}", join(&["cd", &ready.cwd.to_string_lossy()])?)
    })
}

/// `None` if the person gave up.
fn pick(workspace: &Workspace<'_>) -> Result<Option<String>> {
    let mut chats = with_progress("Reading", |progress| Overview::of(workspace, progress))?.chats;
    chats.retain(|chat| chat.is_stored);
    if chats.is_empty() {
        return Err(Error::new("there are no chats in .chat-sync/")
            .hint("run `git pull`, or `ridealong chat export`"));
    }
    let short = super::short_ids(chats.iter().map(|chat| chat.id.as_str()));
    let rows = chats.iter().map(|chat| {
        let active = chat.facts.last_active.map_or(String::new(), |time| ago(time, workspace.machine.now));
        let row = format!(
            "{} {active:<14} {:<11} {:<12} {}",
            short(&chat.id),
            chat.agent.name,
            gist(&chat.facts.author.name, 11),
            gist(&chat.facts.label(), 90)
        );
        printable(&row).into_owned()
    });
    let picker = dialoguer::FuzzySelect::new().with_prompt("Resume").items(rows).default(0).max_length(15);
    Ok(picker.interact_opt().map_err(Error::new)?.map(|index| chats[index].id.clone()))
}

/// The agent takes our place, so that it gets the terminal's signals and its status is the command's.
#[cfg(unix)]
fn start(command: &mut Command) -> io::Result<()> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn start(command: &mut Command) -> io::Result<()> {
    command.status().map(drop)
}
