//! Retells a chat as plain text, for an agent other than the one that held it.
//!
//! Tool calls become a line of text each: the new agent has other tools, and a provider checks those it is sent.

use jiff::{SignedDuration, Timestamp};

use super::Workspace;
use super::catalog::{Catalog, Settled};
use super::history::{Conversation, Part, Step, StoredChat, Turn};
use super::local::Local;
use super::restore::relocate::Relocation;
use super::resume::{Ready, Wish};
use crate::agents::Agent;
use crate::agents::chats::{Delivery, NativeChat, Restored};
use crate::agents::resume::{Exchange, Takes};
use crate::error::{Error, Result};
use crate::files::{self, Access, Stamp};
use crate::store::{Key, Kind, MAIN_STREAM, Record};
use crate::words::{count, gist};

/// About 50,000 tokens, which leaves every current model room to work.
pub const DEFAULT_BUDGET: usize = 200_000;
const OUTPUT_CHARS: usize = 160;
const NOTICE_CHARS: usize = 500;

pub fn hand_off(
    workspace: &Workspace<'_>,
    chat: &StoredChat,
    agent: &'static Agent,
    wish: &Wish,
) -> Result<Ready> {
    let conversation = Conversation::read(workspace, chat, Part { ending: wish.ending, ..Part::default() })?;
    let (exchanges, turns_cut) = retell(workspace, &conversation, wish.budget)?;
    let title = format!("{} (from {})", conversation.title, chat.agent.title);
    let cwd = workspace.root().to_owned();
    let mut ready = Ready {
        id: chat.id.clone(),
        agent,
        command: Vec::new(),
        cwd,
        document: None,
        turns_cut,
        ending: (conversation.ending, conversation.endings),
        arrived: Vec::new(),
        warnings: conversation.problems,
    };
    match agent.resume.takes {
        Takes::Records(compose) => {
            let id = agent.chats.id_from(fastrand::u128(..));
            let path = agent.chats.place(workspace.machine, &id, &ready.cwd, exchanges[0].asked)?;
            let native =
                NativeChat { id: id.clone(), path, cwd: ready.cwd.clone(), origin: None, copied_from: None };
            (ready.id, ready.command) = (id, (agent.resume.open)(&native).unwrap_or_default());
            if !wish.dry_run {
                let records = compose(&native, &exchanges)
                    .iter()
                    .map(|row| Record { kind: Kind::Step, key: Key(0), json: row.to_string() })
                    .collect();
                let (started, last_active) = (exchanges[0].asked, exchanges[exchanges.len() - 1].answered);
                let restored = Restored {
                    chat: native,
                    written: true,
                    first_prompt: title.clone(),
                    title: Some(title),
                    started,
                    last_active,
                };
                create(workspace, agent, records, &restored)?;
            }
        }
        Takes::Prompt(words) => {
            let path = workspace.repo.cache_dir().join("handoffs").join(format!("{}.md", chat.id));
            let turns = exchanges
                .iter()
                .map(|it| format!("## User\n\n{}\n\n## Assistant\n\n{}\n\n", it.prompt, it.reply));
            if !wish.dry_run {
                files::write(
                    &path,
                    format!("# {}\n\n{}", gist(&title, 200), turns.collect::<String>()).as_bytes(),
                    Access::Private,
                )?;
            }
            let prompt = format!(
                "Read {}. It is our conversation so far. Say in a few lines where it stands, then wait for my next message.",
                path.display()
            );
            ready.command = words.iter().map(|&word| word.to_owned()).chain([prompt.clone()]).collect();
            ready.document = Some((path, prompt));
        }
    }
    Ok(ready)
}

fn create(workspace: &Workspace<'_>, agent: &Agent, records: Vec<Record>, restored: &Restored) -> Result<()> {
    let (machine, chat, _lock) = (workspace.machine, &restored.chat, workspace.lock()?);
    let title = restored.title.as_deref();
    agent.chats.write(Delivery {
        machine,
        chat,
        stream: MAIN_STREAM,
        records: &mut records.into_iter().map(Ok),
        title,
    })?;
    if let Some(unlisted) = agent.chats.register(machine, std::slice::from_ref(restored))?.pop() {
        return Err(unlisted.reason);
    }
    // Hooks publish it only once it has a turn of its own.
    let mut catalog = Catalog::load(workspace, agent)?;
    let settled = Settled {
        stamp: Stamp::of(&chat.path).unwrap_or_default(),
        tip: Local::read(workspace, agent, chat, MAIN_STREAM)?.tip,
    };
    catalog.settle(chat.clone(), settled);
    catalog.save()
}

/// At least one exchange, and how many turns were cut.
fn retell(
    workspace: &Workspace<'_>,
    conversation: &Conversation,
    budget: usize,
) -> Result<(Vec<Exchange>, usize)> {
    let mut relocation = Relocation::new(workspace.root(), String::new());
    let mut turns = Vec::new();
    for turn in &conversation.turns {
        let [prompt, reply] =
            [or(turn.prompt.clone(), "[No text.]"), or(reply_of(turn, &conversation.root), "[No reply.]")];
        turns.push([
            relocation.text(&conversation.root, &prompt)?,
            relocation.text(&conversation.root, &reply)?,
        ]);
    }
    let cut = cut_middle(&mut turns, budget);
    let origin = format!(
        "[Continued from {} chat {}. Lines in square brackets stand for tool calls, with the start of their output.]\n\n",
        conversation.agent.title, conversation.id
    );
    turns
        .first_mut()
        .ok_or_else(|| Error::new(format!("chat {} has no text to hand over", conversation.id)))?[0]
        .insert_str(0, &origin);

    // Dated now, it is the agent's latest chat, and safe from its clean-up.
    let at = |index: usize| -> Timestamp {
        workspace.machine.now - SignedDuration::from_millis((2 * turns.len() - index) as i64)
    };
    let exchange = |(index, [prompt, reply]): (usize, &[String; 2])| Exchange {
        asked: at(2 * index),
        prompt: prompt.clone(),
        answered: at(2 * index + 1),
        reply: reply.clone(),
    };
    Ok((turns.iter().enumerate().map(exchange).collect(), cut))
}

fn or(text: String, otherwise: &str) -> String {
    if text.trim().is_empty() { otherwise.to_owned() } else { text }
}

fn reply_of(turn: &Turn, root: &str) -> String {
    let parts = turn.steps.iter().filter_map(|step| match step {
        Step::Reply { text } => Some(text.trim().to_owned()),
        Step::Thought { .. } => None,
        Step::Notice { text } => Some(format!("[Note: {}]", gist(text, NOTICE_CHARS))),
        Step::Call { call, output, failed } => {
            let result = if output.trim().is_empty() {
                String::new()
            } else {
                format!(" → {}", gist(output, OUTPUT_CHARS))
            };
            Some(format!(
                "[{} {}{}{result}]",
                call.tool,
                call.subject(root),
                if *failed { ", failed" } else { "" }
            ))
        }
    });
    parts.collect::<Vec<_>>().join("\n\n")
}

/// Keeps the task, from the start, and the present state, from the end. Returns how many turns went.
fn cut_middle(turns: &mut Vec<[String; 2]>, budget: usize) -> usize {
    let size = |turn: &[String; 2]| turn.iter().map(|text| text.chars().count()).sum::<usize>();
    if turns.iter().map(size).sum::<usize>() <= budget {
        return 0;
    }
    // So that the first turn and the last always fit.
    turns.iter_mut().flatten().for_each(|text| shorten(text, budget / 4));
    let fitting = |turns: &mut dyn Iterator<Item = &[String; 2]>, room: usize| {
        let used = turns.scan(0, |used, turn| {
            *used += size(turn);
            Some(*used)
        });
        used.take_while(|&used| used <= room).count()
    };
    let head = fitting(&mut turns.iter(), budget / 4).max(1);
    let tail =
        fitting(&mut turns[head..].iter().rev(), budget.saturating_sub(turns[..head].iter().map(size).sum()));
    let cut = turns.drain(head..turns.len() - tail).count();
    if cut > 0 {
        turns[head - 1][1] +=
            &format!("\n\n[{} left out here, to stay within {budget} characters.]", count(cut, "turn"));
    }
    cut
}

fn shorten(text: &mut String, max_chars: usize) {
    const MARK: &str = "\n[…]\n";
    let half = max_chars.saturating_sub(MARK.chars().count()) / 2;
    let offsets = || text.char_indices().map(|(at, _)| at);
    if let (Some(_), Some(start), Some(end)) =
        (offsets().nth(max_chars), offsets().nth(half), offsets().nth_back(half.saturating_sub(1)))
    {
        text.replace_range(start..end, MARK);
    }
}

#[cfg(test)]
mod tests {
    use super::cut_middle;

    #[test]
    fn a_cut_keeps_both_ends_within_the_budget() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..300 {
            let (total, budget) = (random.usize(1..30), random.usize(1000..5000));
            let mut text = |label: String| format!("{label}{}.", "é".repeat(1 << random.usize(..13)));
            let mut turns: Vec<[String; 2]> =
                (0..total).map(|n| [text(format!("p{n} ")), text(format!("r{n} "))]).collect();
            let cut = cut_middle(&mut turns, budget);
            assert_eq!(turns.len() + cut, total);
            assert!(
                turns[0][0].starts_with("p0 ")
                    && turns[turns.len() - 1][1].starts_with(&format!("r{} ", total - 1))
            );
            assert!(
                turns.concat().concat().chars().count() <= budget + 80,
                "the note on the cut comes on top"
            );
        }
    }
}
