use std::process::ExitCode;

use jiff::Timestamp;

use super::Ui;
use crate::error::Result;
use crate::hooks::install::doctor::{self, Run, State};
use crate::machine::Machine;
use crate::words::count;

/// Check that the hooks are in place, trusted and running
#[derive(clap::Args)]
pub struct Args {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    let checks = doctor::examine(machine);
    if args.json {
        ui.json(&checks);
    } else {
        let width = checks.iter().map(|check| check.name.len()).max().unwrap_or_default();
        for check in &checks {
            let (label, runs) = match check.state {
                State::Ok => ("ok", describe(&check.runs, machine.now)),
                State::Warning => ("warning", String::new()),
                State::Failed => ("FAILED", String::new()),
            };
            ui.line(format!("{label:7}  {:width$}  {}{runs}", check.name, check.detail));
            if let Some(hint) = &check.hint {
                ui.line(format!("{:7}  {:width$}  hint: {hint}", "", ""));
            }
        }
    }
    let failed = checks.iter().any(|check| check.state == State::Failed);
    Ok(if failed { ExitCode::FAILURE } else { ui.exit_code() })
}

fn describe(runs: &[Run], now: Timestamp) -> String {
    let times: Vec<_> = runs.iter().filter_map(|run| Some((run.event, ago(run.last?, now)))).collect();
    match (runs, &times[..]) {
        ([], _) => String::new(),
        (_, []) => " (has not run yet)".to_owned(),
        ([_], [(_, time)]) => format!(" (ran {time})"),
        _ => {
            let each: Vec<_> = times.iter().map(|(event, time)| format!("{event} {time}")).collect();
            format!(" (ran {})", each.join(", "))
        }
    }
}

fn ago(then: Timestamp, now: Timestamp) -> String {
    let seconds = usize::try_from(now.as_second() - then.as_second()).unwrap_or(0);
    let unit =
        [(86_400, "day"), (3_600, "hour"), (60, "minute")].into_iter().find(|(size, _)| seconds >= *size);
    unit.map_or_else(|| "just now".to_owned(), |(size, name)| format!("{} ago", count(seconds / size, name)))
}
