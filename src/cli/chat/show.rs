use super::render::{html, markdown, terminal};
use crate::agents;
use crate::chat::history::{self, Conversation, Part, pending};
use crate::cli::Ui;
use crate::cli::pager::Page;
use crate::cli::progress::with_progress;
use crate::cli::project::Project;
use crate::error::Result;
use crate::words::count;

/// Read a chat
#[derive(clap::Args)]
pub struct Args {
    /// The chat; the start of its id will do
    #[arg(required_unless_present = "pending")]
    id: Option<String>,
    /// Show what the next commit would publish, in full and with its redactions
    #[arg(long, conflicts_with_all = ["last", "ending"])]
    pending: bool,
    /// Unfold tool calls, and add reasoning and subagents
    #[arg(long)]
    full: bool,
    /// Only the last N turns
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Which ending of a chat that was continued twice [default: 1, the latest]
    #[arg(long, value_name = "N")]
    ending: Option<usize>,
    /// What to print
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For the terminal
    Text,
    /// Markdown
    #[value(alias = "markdown")]
    Md,
    /// One page that needs no other file
    Html,
    /// The turns, in the same form for every agent
    Json,
    /// The stored records, in the agent's own JSON
    Native,
}

pub fn run(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let workspace = project.chats()?;
    let format = if args.json { Format::Json } else { args.format };
    let (full, records) = (args.full || args.pending, format == Format::Native);
    let named = args
        .id
        .as_ref()
        .map(|id| with_progress("Reading", |progress| history::find(&workspace, id, progress)))
        .transpose()?;

    let (conversations, mut closing) = match named {
        Some(chat) if !args.pending => {
            let side_streams = full || matches!(format, Format::Html | Format::Json);
            let part = Part { ending: args.ending, last_turns: args.last, side_streams, records };
            let conversation = Conversation::read(&workspace, &chat, part)?;
            let others = format!(
                "This is ending {} of {}; `--ending N` shows another.",
                conversation.ending, conversation.endings
            );
            let closing = Some(others).filter(|_| conversation.endings > 1);
            (vec![conversation], closing)
        }
        named => {
            let (chats, problems) = named
                .map_or_else(|| history::all(&workspace, agents::ALL), |chat| Ok((vec![chat], Vec::new())))?;
            let pending = pending::of(&workspace, &chats, records)?;
            problems.iter().chain(&pending.problems).for_each(|problem| ui.error(problem));
            let closing = summary_of(&pending);
            (pending.conversations, Some(closing))
        }
    };
    match format {
        Format::Text => {
            let mut page = Page::new();
            conversations.iter().for_each(|conversation| terminal::render(&mut page, conversation, full));
            closing.take().inspect(|closing| page.lines("", terminal::FAINT, closing));
            page.show(project.machine, ui);
        }
        Format::Md => {
            conversations.iter().for_each(|conversation| ui.line(markdown::render(conversation, full)))
        }
        Format::Html => ui.line(html::render(&conversations)),
        Format::Json if args.pending => ui.json(&conversations),
        Format::Json => conversations.iter().for_each(|conversation| ui.json(conversation)),
        Format::Native => {
            conversations.iter().flat_map(|it| &it.records).for_each(|record| ui.json_line(record))
        }
    }
    closing.inspect(|closing| ui.note(closing));
    conversations
        .iter()
        .flat_map(|conversation| &conversation.problems)
        .for_each(|problem| ui.error(problem));
    Ok(())
}

fn summary_of(pending: &pending::Pending) -> String {
    if pending.conversations.is_empty() {
        return "The next commit would publish no turns.".to_owned();
    }
    let turns = pending.conversations.iter().map(|conversation| conversation.turns.len()).sum();
    let rules: Vec<String> =
        pending.redactions.iter().map(|(rule, number)| format!("{number} {rule}")).collect();
    format!(
        "The next commit would publish {} of {}, with {}{}.",
        count(turns, "turn"),
        count(pending.conversations.chunk_by(|a, b| a.id == b.id).count(), "chat"),
        count(pending.redactions.values().sum(), "redaction"),
        if rules.is_empty() { String::new() } else { format!(": {}", rules.join(", ")) },
    )
}
