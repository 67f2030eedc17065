//! One page with no script, whose policy also forbids it any request.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::{Detail, byline, detail, diff, highlight, turn_heading};
use crate::agents::conversation::{Call, FileEdit};
use crate::chat::history::{Conversation, Step, Turn};
use crate::words::{count, gist};

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const OUTLINE_CHARS: usize = 70;
/// A longer run of steps between two replies folds into one line.
const MAX_LISTED_STEPS: usize = 3;
const NOTICE_CHARS: usize = 90;

pub fn render(conversations: &[Conversation]) -> String {
    let title = match conversations {
        [only] => escaped(&only.title),
        many => count(many.len(), "chat"),
    };
    let (mut outline, mut body) = (String::new(), String::new());
    for (index, conversation) in conversations.iter().enumerate() {
        let byline: String =
            byline(conversation).iter().map(|part| format!("<span>{}</span>", escaped(part))).collect();
        body += &format!(
            "<header><h1>{}</h1><p>{byline}<code>{}</code></p></header>",
            escaped(&conversation.title),
            escaped(&conversation.id)
        );
        for turn in &conversation.turns {
            let anchor = if index == 0 {
                format!("turn-{}", turn.number)
            } else {
                format!("chat-{}-turn-{}", index + 1, turn.number)
            };
            outline += &format!(
                "<a href=\"#{anchor}\"><b>{}</b><span>{}</span></a>\n",
                turn.number,
                escaped(&gist(&turn.prompt, OUTLINE_CHARS))
            );
            body += &format!(
                "<section id=\"{anchor}\"><h2><a href=\"#{anchor}\">{}</a></h2>{}</section>\n",
                turn_heading(turn),
                self::turn(turn, &conversation.root)
            );
        }
        for stream in &conversation.side_streams {
            let turns: String = stream.turns.iter().map(|it| turn(it, &conversation.root)).collect();
            body += &folded("side", "Beside the chat", &stream.name, "", &turns);
        }
    }
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><meta name=\"referrer\" content=\"no-referrer\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style></head>\n\
         <body><nav aria-label=\"Prompts\"><h2>Prompts</h2>\n{outline}</nav>\n<main>{body}</main></body></html>"
    )
}

fn turn(turn: &Turn, root: &str) -> String {
    let mut html = if turn.prompt.is_empty() {
        String::new()
    } else {
        format!("<div class=\"prompt prose\">{}</div>\n", prose(&turn.prompt, true))
    };
    let is_reply = |step: &Step| matches!(step, Step::Reply { .. });
    for run in turn.steps.chunk_by(|a, b| !is_reply(a) && !is_reply(b)) {
        let steps: String = run.iter().map(|it| step(it, root)).collect();
        html += &match run {
            [Step::Reply { .. }] => steps,
            _ if run.len() <= MAX_LISTED_STEPS => format!("<div class=\"steps\">{steps}</div>\n"),
            _ => format!(
                "<div class=\"steps\">{}</div>\n",
                folded("run", &count(run.len(), "step"), &tally(run), "", &steps)
            ),
        };
    }
    html
}

/// "Read ×3, Edit".
fn tally(run: &[Step]) -> String {
    let mut tools: Vec<(&str, usize)> = Vec::new();
    for step in run {
        let Step::Call { call, .. } = step else { continue };
        match tools.iter_mut().find(|(tool, _)| *tool == call.tool) {
            Some((_, number)) => *number += 1,
            None => tools.push((&call.tool, 1)),
        }
    }
    tools
        .iter()
        .map(|&(tool, number)| if number > 1 { format!("{tool} ×{number}") } else { tool.to_owned() })
        .collect::<Vec<_>>()
        .join(", ")
}

fn step(step: &Step, root: &str) -> String {
    match step {
        Step::Reply { text } => format!("<div class=\"reply prose\">{}</div>\n", prose(text, false)),
        Step::Thought { text } => folded(
            "thought",
            "Thinking",
            &gist(text, NOTICE_CHARS),
            "",
            &format!("<div class=\"prose\">{}</div>", prose(text, true)),
        ),
        Step::Notice { text } => folded("thought", "Notice", &gist(text, NOTICE_CHARS), "", &code("", text)),
        Step::Call { call, output, failed } => {
            let (mut badge, input) = unfolded(call, root);
            if *failed {
                badge = "<i class=\"del\">failed</i>".to_owned();
            }
            let output = if output.trim().is_empty() {
                String::new()
            } else {
                format!("<pre class=\"output\">{}</pre>", escaped(output.trim_end()))
            };
            folded("call", &call.tool, &call.subject(root), &badge, &(input + &output))
        }
    }
}

/// `badge` and `body` are HTML, and the rest is text.
fn folded(class: &str, name: &str, about: &str, badge: &str, body: &str) -> String {
    format!(
        "<details class=\"{class}\"><summary><b>{}</b><span>{}</span>{badge}</summary><div>{body}</div></details>\n",
        escaped(name),
        escaped(about)
    )
}

/// The badge and the body of a call.
fn unfolded(call: &Call, root: &str) -> (String, String) {
    match detail(call) {
        Detail::None => Default::default(),
        Detail::Code { language, text } => (String::new(), code(language, &text)),
        Detail::Prose(text) => (String::new(), format!("<div class=\"prose\">{}</div>", prose(text, false))),
        Detail::Edits(edits) => {
            let diffs: Vec<_> = edits.iter().map(|edit| (edit, diff(edit))).collect();
            let lines = |wanted| {
                diffs.iter().flat_map(|(_, lines)| lines).filter(|(mark, _)| *mark == wanted).count()
            };
            let badge = format!("<i class=\"add\">+{}</i><i class=\"del\">−{}</i>", lines('+'), lines('-'));
            (badge, diffs.iter().map(|(edit, lines)| edited(edit, lines, root)).collect())
        }
    }
}

fn edited(edit: &FileEdit, lines: &[(char, &str)], root: &str) -> String {
    let language = edit.path.rsplit(['.', '/']).next().unwrap_or_default();
    let line = |&(mark, text): &(char, &str)| {
        let tag = [('+', "ins"), ('-', "del")]
            .into_iter()
            .find(|(it, _)| *it == mark)
            .map_or("span", |(_, tag)| tag);
        format!("<{tag}>{}</{tag}>", highlighted(language, text))
    };
    let path = edit.path.strip_prefix(&format!("{root}/")).unwrap_or(&edit.path);
    format!(
        "<p class=\"file\">{}</p><pre class=\"diff\"><code>{}</code></pre>",
        escaped(path),
        lines.iter().map(line).collect::<String>()
    )
}

fn code(language: &str, text: &str) -> String {
    format!("<pre><code>{}</code></pre>", highlighted(language, text.trim_end()))
}

fn highlighted(language: &str, text: &str) -> String {
    let piece = |(class, text): (Option<char>, &str)| {
        class.map_or_else(
            || escaped(text),
            |class| format!("<span class=\"{class}\">{}</span>", escaped(text)),
        )
    };
    highlight::pieces(language, text).into_iter().map(piece).collect()
}

/// Renders Markdown. Its HTML becomes text, an image becomes its description and address, and a link
/// stays one only if it leads to the web.
fn prose(text: &str, keeps_line_ends: bool) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let (mut block, mut closers): (Option<(String, String)>, Vec<Event<'_>>) = (None, Vec::new());
    let events = Parser::new_ext(text, options).filter_map(|event| {
        Some(match (event, &mut block) {
            (Event::Start(Tag::CodeBlock(kind)), _) => {
                let info = if let CodeBlockKind::Fenced(info) = &kind { &**info } else { "" };
                block =
                    Some((info.split([' ', ',', ':']).next().unwrap_or_default().to_owned(), String::new()));
                return None;
            }
            (Event::Start(Tag::HtmlBlock), _) => {
                block = Some(Default::default());
                return None;
            }
            (Event::Text(text) | Event::Html(text), Some((_, inside))) => {
                inside.push_str(&text);
                return None;
            }
            (Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock), _) => {
                Event::Html(block.take().map(|(language, inside)| code(&language, &inside))?.into())
            }
            (Event::Html(text) | Event::InlineHtml(text), _) => Event::Text(text),
            (Event::Start(Tag::Link { dest_url, .. }), _)
                if ["https://", "http://"].iter().any(|web| dest_url.starts_with(web)) =>
            {
                closers.push(Event::InlineHtml("</a>".into()));
                Event::InlineHtml(
                    format!("<a href=\"{}\" rel=\"noreferrer nofollow\">", escaped(&dest_url)).into(),
                )
            }
            (Event::Start(Tag::Link { dest_url, .. }), _) => {
                closers.push(Event::InlineHtml("</u>".into()));
                Event::InlineHtml(format!("<u title=\"{}\">", escaped(&dest_url)).into())
            }
            (Event::Start(Tag::Image { dest_url, .. }), _) => {
                closers.push(Event::Text(format!("]({})", gist(&dest_url, 200)).into()));
                Event::Text("![".into())
            }
            (Event::End(TagEnd::Link | TagEnd::Image), _) => closers.pop()?,
            (Event::SoftBreak, _) if keeps_line_ends => Event::HardBreak,
            (other, _) => other,
        })
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

fn escaped(text: &str) -> String {
    let mut html = String::with_capacity(text.len());
    pulldown_cmark_escape::escape_html(&mut html, text).expect("a String takes any write");
    html
}
