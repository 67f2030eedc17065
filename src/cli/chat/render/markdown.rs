use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{Detail, FOLDED_CHARS, byline, detail, diff, turn_heading};
use crate::agents::conversation::Call;
use crate::chat::history::{Conversation, Step, Turn};
use crate::words::gist;

pub fn render(conversation: &Conversation, full: bool) -> String {
    let mut blocks =
        vec![format!("# {}", literal(&conversation.title)), literal(&byline(conversation).join(" · "))];
    conversation.turns.iter().for_each(|it| turn(&mut blocks, it, &conversation.root, full));
    for stream in &conversation.side_streams {
        blocks.push(format!("# {}", literal(&stream.name)));
        stream.turns.iter().for_each(|it| turn(&mut blocks, it, &conversation.root, full));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

fn turn(blocks: &mut Vec<String>, turn: &Turn, root: &str, full: bool) {
    let quoted = |text: &str| {
        inert(text)
            .lines()
            .map(|line| format!("> {line}").trim_end().to_owned())
            .collect::<Vec<_>>()
            .join("\n")
    };
    blocks.extend([format!("## {}", turn_heading(turn)), quoted(&turn.prompt)]);
    let mut in_a_list = false;
    for step in &turn.steps {
        match step {
            Step::Reply { text } => blocks.push(inert(text)),
            Step::Thought { text } | Step::Notice { text } if full => blocks.push(fenced("", text)),
            Step::Thought { .. } | Step::Notice { .. } => continue,
            Step::Call { call, output, failed } => {
                let line = format!(
                    "- **{}** {}{}",
                    literal(&call.tool),
                    literal(&call.subject(root)),
                    if *failed { " (failed)" } else { "" }
                );
                match blocks.last_mut().filter(|_| in_a_list) {
                    Some(list) => list.extend(["\n", &line]),
                    None => blocks.push(line),
                }
                blocks.extend(full.then(|| [unfolded(call), fenced("", output)]).into_iter().flatten());
            }
        }
        in_a_list = !full && matches!(step, Step::Call { .. });
    }
}

fn unfolded(call: &Call) -> String {
    match detail(call) {
        Detail::None => String::new(),
        Detail::Code { language, text } => fenced(language, &text),
        Detail::Prose(text) => inert(text),
        Detail::Edits(edits) => {
            let lines = edits.iter().flat_map(|edit| {
                [format!("@@ {}\n", edit.path)]
                    .into_iter()
                    .chain(diff(edit).into_iter().map(|(mark, line)| format!("{mark}{line}\n")))
            });
            fenced("diff", &lines.collect::<String>())
        }
    }
}

/// The fence is longer than any run of backticks inside it.
fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("{fence}{language}\n{}\n{fence}", text.trim_end())
    }
}

/// One line in which nothing is markup.
fn literal(text: &str) -> String {
    gist(text, 2 * FOLDED_CHARS)
        .chars()
        .flat_map(|c| r"\`*_[]<>&~|$".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

/// Markdown as it was written, but that its HTML is text, its images are links, and its last fence is closed.
fn inert(text: &str) -> String {
    const MAX_PASSES: usize = 4;
    let mut text = text.trim().to_owned();
    // What stood inside an HTML block is Markdown once the block is text, and may be an image.
    for _ in 0..MAX_PASSES {
        let mut escapes = Vec::new();
        for (event, range) in Parser::new(&text).into_offset_iter() {
            match event {
                Event::Html(_) | Event::InlineHtml(_) => {
                    escapes.extend(text[range.clone()].match_indices('<').map(|(at, _)| range.start + at))
                }
                Event::Start(Tag::Image { .. }) => escapes.push(range.start),
                _ => {}
            }
        }
        if escapes.is_empty() {
            return closed(text);
        }
        escapes.sort_unstable();
        let ends = escapes.iter().copied().chain([text.len()]);
        text = [0]
            .iter()
            .chain(&escapes)
            .zip(ends)
            .map(|(&start, end)| &text[start..end])
            .collect::<Vec<_>>()
            .join("\\");
    }
    fenced("", &text)
}

/// A reply that was cut off in a code block would swallow the rest of the chat.
fn closed(text: String) -> String {
    let probe = format!("{text}\n\nx");
    let is_open = |(event, range): &(Event<'_>, std::ops::Range<usize>)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))) && range.end == probe.len()
    };
    let Some((_, range)) = Parser::new(&probe).into_offset_iter().find(is_open) else { return text };
    let opening = probe[range].trim_start();
    format!("{text}\n{}", opening.chars().take_while(|&c| opening.starts_with(c)).collect::<String>())
}
