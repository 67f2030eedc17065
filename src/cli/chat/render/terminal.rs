use anstyle::{AnsiColor, Style};

use super::{Detail, FOLDED_CHARS, byline, detail, diff, turn_heading};
use crate::agents::conversation::Call;
use crate::chat::history::search::Spot;
use crate::chat::history::{Conversation, Step, Turn};
use crate::cli::pager::Page;
use crate::words::{gist, when};

pub const FAINT: Style = Style::new().dimmed();
const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const PROMPT: Style = AnsiColor::Cyan.on_default().bold();
const ID: Style = AnsiColor::Yellow.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();
/// Stands before all that a tool was given or gave back, so that none of it can pass for a turn.
const MARGIN: &str = "    │ ";

pub fn render(page: &mut Page, conversation: &Conversation, full: bool) {
    page.add(BOLD, &gist(&conversation.title, FOLDED_CHARS)).plain("\n");
    page.add(ID, &conversation.id)
        .add(FAINT, &format!(" · {}", byline(conversation).join(" · ")))
        .plain("\n");
    conversation.turns.iter().for_each(|it| turn(page, it, &conversation.root, full));
    for stream in &conversation.side_streams {
        page.plain("\n").add(BOLD, &format!("══ {}", stream.name)).plain("\n");
        stream.turns.iter().for_each(|it| turn(page, it, &conversation.root, full));
    }
    page.plain("\n");
}

fn turn(page: &mut Page, turn: &Turn, root: &str, full: bool) {
    page.plain("\n").add(FAINT, &format!("── {}", turn_heading(turn))).plain("\n");
    page.lines("> ", PROMPT, &turn.prompt);
    let mut after_a_folded_line = false;
    for step in turn.steps.iter().filter(|step| full || !matches!(step, Step::Thought { .. })) {
        let is_folded = !full && !matches!(step, Step::Reply { .. });
        if !(is_folded && after_a_folded_line) {
            page.plain("\n");
        }
        after_a_folded_line = is_folded;
        match step {
            Step::Reply { text } => page.lines("  ", PLAIN, text.trim_start_matches('\n')),
            Step::Notice { text } if !full => page.lines("  · ", FAINT, &gist(text, FOLDED_CHARS)),
            Step::Thought { text } | Step::Notice { text } => page.lines("  ┊ ", FAINT, text),
            Step::Call { call, output, failed } => {
                page.add(FAINT, "  ▸ ")
                    .add(ID, &gist(&call.tool, FOLDED_CHARS))
                    .add(FAINT, &format!(" {}", call.subject(root)));
                page.add(BAD, if *failed { " (failed)" } else { "" }).plain("\n");
                if full {
                    unfolded(page, call, root);
                    page.lines(MARGIN, FAINT, output);
                }
            }
        }
    }
}

fn unfolded(page: &mut Page, call: &Call, root: &str) {
    match detail(call) {
        Detail::Code { text, .. } if text != call.subject(root) => page.lines(MARGIN, PLAIN, &text),
        Detail::Prose(text) => page.lines(MARGIN, PLAIN, text),
        Detail::Edits(edits) => {
            for edit in edits {
                page.lines(MARGIN, BOLD, if edits.len() > 1 { &edit.path } else { "" });
                for (mark, line) in diff(edit) {
                    let style = [('+', ADDED), ('-', BAD)]
                        .into_iter()
                        .find(|(it, _)| *it == mark)
                        .map_or(PLAIN, |(_, style)| style);
                    page.plain(MARGIN).add(style, &format!("{mark}{line}")).plain("\n");
                }
            }
        }
        Detail::Code { .. } | Detail::None => {}
    }
}

/// The line above a chat's hits.
pub fn chat_heading(page: &mut Page, spot: &Spot) {
    let about = [spot.agent.to_owned(), spot.author.to_string(), spot.time.map(when).unwrap_or_default()];
    page.plain(if page.is_empty() { "" } else { "\n" });
    page.add(ID, &spot.id).plain("  ").add(BOLD, &gist(&spot.title, FOLDED_CHARS));
    page.add(
        FAINT,
        &format!(
            "  {}",
            gist(
                &about.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · "),
                FOLDED_CHARS
            )
        ),
    )
    .plain("\n");
}

/// Where in its chat a hit is.
pub fn place(spot: &Spot) -> String {
    match (&spot.stream, spot.ending) {
        (Some(stream), _) => gist(stream, FOLDED_CHARS),
        (None, Some(ending)) => format!("turn {} of ending {ending}", spot.turn),
        (None, None) => format!("turn {}", spot.turn),
    }
}
