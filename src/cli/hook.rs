//! `ridealong hook`, which installed hooks call. It exits 0 on anything: 2 would block a prompt or loop an agent.

use std::io::{self, IsTerminal, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::Stdio;

use super::Ui;
use crate::agents::chats::IMPORT;
use crate::agents::hook_io::{self, Answer, Moment, Payload};
use crate::agents::{self, Agent, process};
use crate::error::{Error, Result};
use crate::hooks::agent_event::AgentEvent;
use crate::hooks::{git_event, last_run, reminder};
use crate::machine::Machine;

/// The event of the detached child that a lagging stop event leaves behind.
const SETTLE: &str = "settle";
/// The caller that the plugin's hook names, since several agents load it.
const PLUGIN: &str = "plugin";
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

pub fn run(args: &[String], machine: &Machine, ui: &Ui) {
    panic::set_hook(Box::new(|_| {}));
    let [caller, event, ..] = args else { return };
    log::debug!("hook {caller} {event} in {}", machine.cwd.display());
    let machine = &Machine { is_awaited: event != SETTLE && event != IMPORT, ..machine.clone() };
    if caller == last_run::GIT {
        match guarded(|| git_event::handle(machine, event)) {
            Ok(lines) => lines.iter().for_each(|line| ui.note(line)),
            Err(error) => git_event::note_failure(machine, error),
        }
    } else if caller == PLUGIN {
        let _ = guarded(|| {
            let payload = &Payload::parse(&read_input()?)?;
            let agent = reminder::sender(machine, payload);
            AgentEvent { machine, agent, payload }
                .remind_for_plugin()
                .map(|answer| show(&answer, agent, Moment::Prompt, ui))
        });
    } else if let Some(named) = agents::named(caller) {
        let (mut agent, mut payload) = (named, Payload::default());
        let handled = guarded(|| {
            let input = read_input()?;
            payload = if event == SETTLE {
                serde_json::from_slice(&input)?
            } else {
                Payload::parse(&input).map_err(|error| error.at("the hook's input"))?
            };
            agent = hook_io::caller(named, &payload, machine);
            agent_event(&AgentEvent { machine, agent, payload: &payload }, named, event, ui)
        });
        if let Err(error) = handled {
            AgentEvent { machine, agent, payload: &payload }.note_failure(error);
        }
    }
}

fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(format!("ridealong crashed: {}", cause.unwrap_or_default()))
            .hint("please report this"))
    })
}

pub fn read_input() -> Result<Vec<u8>> {
    let mut input = Vec::new();
    if !io::stdin().is_terminal() {
        io::stdin().take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut input)?;
    }
    if input.len() as u64 > MAX_PAYLOAD_BYTES {
        return Err(Error::new(format!(
            "the input is larger than the limit of {} MB",
            MAX_PAYLOAD_BYTES >> 20
        )));
    }
    Ok(input)
}

fn agent_event(event: &AgentEvent<'_>, named: &Agent, name: &str, ui: &Ui) -> Result<()> {
    if name == SETTLE {
        return event.settle();
    }
    if name == IMPORT {
        return event.import();
    }
    let Some(moment) = Moment::ALL.into_iter().find(|moment| moment.name() == name) else { return Ok(()) };
    let handled = event.handle(moment, named)?;
    show(&handled.answer, event.agent, moment, ui);
    if handled.lags { detach(event.machine, event.agent, event.payload) } else { Ok(()) }
}

pub fn show(answer: &Answer, agent: &Agent, moment: Moment, ui: &Ui) {
    let dialect = &agent.hooks.dialect;
    if let Some(text) = (dialect.render)(answer, moment) {
        ui.raw((text + "\n").as_bytes());
    }
    if !dialect.shows_messages {
        answer.messages.iter().for_each(|message| ui.note(message));
    }
}

fn detach(machine: &Machine, agent: &Agent, payload: &Payload) -> Result<()> {
    log::debug!("the transcript lags, so a child waits for the reply");
    let mut command = process::detached(machine, &[agent.name, SETTLE]);
    command.stdin(Stdio::piped());
    let input = serde_json::to_vec(payload)?;
    Ok(command.spawn()?.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(&input))?)
}
