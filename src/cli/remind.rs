use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use super::{Ui, hook};
use crate::agents::hook_io::{Answer, Moment, Payload};
use crate::consent::{Consent, Job};
use crate::error::{Context, Result};
use crate::git::Repo;
use crate::hooks::reminder;
use crate::machine::Machine;
use crate::remind::channels::Channels;

/// Print the reminder for a prompt hook's input, or show the channels that it names
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("show"))]
pub struct Args {
    /// List the channels in force, and fail on a mistake in their files
    #[arg(long, group = "show")]
    check: bool,
    /// The same as JSON, with the files that were read
    #[arg(long, visible_alias = "json", group = "show")]
    effective: bool,
    /// The folder to show them for [default: the current one]
    #[arg(requires = "show")]
    dir: Option<PathBuf>,
}

pub fn run(args: &Args, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    if !args.check && !args.effective {
        answer(machine, ui);
        return Ok(ExitCode::SUCCESS);
    }
    let dir = args.dir.as_ref().map_or(machine.cwd.clone(), |dir| machine.cwd.join(dir));
    let cwd = dir.canonicalize().at(&dir).hint("name a folder that exists")?;
    let channels = Channels::load(machine, &cwd);
    if args.effective {
        show_json(&channels, &cwd, ui)
    } else {
        show(&channels, ui)
    }
    let consent = Repo::discover(&cwd).ok().flatten().and_then(|repo| Consent::load(&repo).ok()?);
    consent
        .iter()
        .filter(|it| !it.allows(Job::Remind))
        .filter_map(Consent::jobs_off)
        .for_each(|off| ui.note(off));
    channels.warnings.iter().for_each(|warning| ui.warning(warning));
    channels.mistakes.iter().for_each(|mistake| ui.error(mistake));
    Ok(ui.exit_code())
}

/// This may be registered as a hook, so no input makes it fail.
fn answer(machine: &Machine, ui: &Ui) {
    let payload = hook::read_input().and_then(|input| Payload::parse(&input)).unwrap_or_default();
    let repo = Repo::discover(payload.cwd.as_deref().unwrap_or(&machine.cwd)).ok().flatten();
    let (agent, mut answer) = (reminder::sender(machine, &payload), Answer::default());
    reminder::add(&mut answer, machine, agent, &payload, repo.as_ref());
    hook::show(&answer, agent, Moment::Prompt, ui);
}

fn show(channels: &Channels, ui: &Ui) {
    for channel in channels.enabled() {
        let phases: Vec<&str> = channel.when.iter().map(|phase| phase.name()).collect();
        ui.line(format!("{} -> {} [{}]", channel.purpose, channel.tool, phases.join(", ")));
    }
    if channels.enabled().next().is_none() {
        ui.line("all channels are disabled");
    }
}

fn show_json(channels: &Channels, cwd: &Path, ui: &Ui) {
    let disabled =
        channels.all.iter().filter(|channel| channel.when.is_empty()).map(|channel| &channel.purpose);
    ui.json(&json!({
        "version": 1,
        "ok": channels.mistakes.is_empty(),
        "cwd": cwd.to_string_lossy(),
        "sources": {
            "global": { "path": channels.global_file.to_string_lossy(), "exists": channels.global_file.exists() },
            "project": channels.project_file.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>(),
        },
        "channels": channels.enabled().collect::<Vec<_>>(),
        "disabled": disabled.collect::<Vec<_>>(),
        "errors": channels.mistakes.iter().map(ToString::to_string).collect::<Vec<_>>(),
    }));
}
