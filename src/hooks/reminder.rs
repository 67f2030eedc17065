//! Gathers what the reminder needs, and sees that a prompt gets it once.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::agents::Agent;
use crate::agents::chats::NativeChat;
use crate::agents::hook_io::{self, Answer, Payload};
use crate::error::Result;
use crate::files::{Lock, cache};
use crate::git::Repo;
use crate::machine::Machine;
use crate::plan::agenda::{Agenda, Item};
use crate::remind::channels::Channels;
use crate::remind::{self, OpenTasks, Task};

/// Enough for the chats that run side by side in one clone.
const REMEMBERED: usize = 16;
/// Where an agent does not name its prompts, two deliveries this close are one prompt.
const SAME_PROMPT: SignedDuration = SignedDuration::from_secs(5);

/// Adds the reminder, and any mistake in its settings. A transcript or a task log that cannot be read only
/// shortens it.
pub fn add(answer: &mut Answer, machine: &Machine, agent: &Agent, payload: &Payload, repo: Option<&Repo>) {
    let cwd = payload.cwd.as_deref().unwrap_or(&machine.cwd);
    let channels = Channels::load(machine, &machine.cwd.join(cwd));
    answer.messages.extend(channels.mistakes.iter().map(|mistake| format!("ridealong: {mistake}")));
    let changes = agent.chats.locate(machine, &payload.id, payload.transcript.as_deref()).and_then(|path| {
        let chat =
            NativeChat { id: payload.id.clone(), path, cwd: cwd.to_owned(), origin: None, copied_from: None };
        remind::in_previous_turn(machine, agent, &chat, payload.prompt.as_deref(), &channels).ok()
    });
    answer.context.extend(remind::compose(
        &channels,
        &changes.unwrap_or_default(),
        &repo.map(open_tasks).unwrap_or_default(),
    ));
}

fn open_tasks(repo: &Repo) -> OpenTasks {
    let tasks = |items: Vec<Item>| items.into_iter().map(|Item { id, title }| Task { id, title }).collect();
    let open =
        |agenda: Agenda| OpenTasks { in_progress: tasks(agenda.in_progress), ready: tasks(agenda.ready) };
    Agenda::of(repo).map(open).unwrap_or_default()
}

/// For a command that names no agent. It is in Claude Code's form, which other agents run too.
pub fn sender(machine: &Machine, payload: &Payload) -> &'static Agent {
    hook_io::caller(hook_io::PLUGIN_HOST, payload, machine)
}

#[derive(Serialize, Deserialize)]
struct Delivery {
    chat: String,
    occasion: Option<String>,
    by_plugin: bool,
    time: Timestamp,
}

/// The plugin and the project's hook both bring every prompt. Either may be untrusted and never run, so
/// the first to come gives the reminder.
pub fn is_first(machine: &Machine, repo: &Repo, payload: &Payload, by_plugin: bool) -> Result<bool> {
    let path = repo.cache_dir().join("reminded");
    let _lock = Lock::acquire(&path.with_extension("lock"), Duration::from_millis(200))?;
    let mut deliveries: Vec<Delivery> = cache::load(&path).unwrap_or_default();
    let earlier = deliveries
        .iter()
        .position(|earlier| earlier.chat == payload.id)
        .map(|index| deliveries.remove(index));
    let is_repeat = earlier.is_some_and(|earlier| {
        let is_recent = payload.occasion.is_some() || machine.now.duration_since(earlier.time) < SAME_PROMPT;
        earlier.by_plugin != by_plugin && earlier.occasion == payload.occasion && is_recent
    });
    if !is_repeat {
        deliveries.insert(
            0,
            Delivery {
                chat: payload.id.clone(),
                occasion: payload.occasion.clone(),
                by_plugin,
                time: machine.now,
            },
        );
        deliveries.truncate(REMEMBERED);
    }
    cache::save(&path, &deliveries).map(|()| !is_repeat)
}
