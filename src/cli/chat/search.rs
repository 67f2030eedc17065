use anstyle::{AnsiColor, Style};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::render::terminal::{self, FAINT};
use crate::agents::{self, Agent};
use crate::chat::history::search::{self, Hit, Query, Snippet};
use crate::cli::pager::Page;
use crate::cli::project::Project;
use crate::cli::{Ui, agent_parser};
use crate::error::{Error, Result};

const MATCH: Style = AnsiColor::Red.on_default().bold();

/// Find text in what was said and done in any stored chat
#[derive(clap::Args)]
pub struct Args {
    /// Letter case matters only if this has a capital
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: String,
    /// Take TEXT as a regular expression
    #[arg(long, short = 'e')]
    regex: bool,
    /// Only this agent's chats
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', ignore_case = true, value_parser = agent_parser())]
    agents: Vec<&'static Agent>,
    /// Only turns by someone whose name or address has this in it
    #[arg(long)]
    author: Option<String>,
    /// Only from this time on: a date in UTC such as 2027-01-31, or an age such as 3d or "2 weeks"
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Print an array of hits
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let query = Query {
        text: &args.text,
        is_regex: args.regex,
        agents: if args.agents.is_empty() { agents::ALL } else { &args.agents },
        author: args.author.as_deref(),
        since: args.since.as_deref().map(|text| moment(text, project.machine.now)).transpose()?,
    };
    let workspace = project.chats()?;
    let problems = if args.json {
        let (chats, problems) = search::search(&workspace, &query, |hits| hits)?;
        ui.json(&chats.iter().flatten().collect::<Vec<_>>());
        problems
    } else {
        let blank = Page::new();
        let (chats, problems) = search::search(&workspace, &query, |hits| listed(blank.clone(), &hits))?;
        match chats.is_empty() {
            true => ui.note(format!("No stored chat has {:?}.", args.text)),
            false => blank.with_sections(chats).show(project.machine, ui),
        }
        problems
    };
    problems.iter().for_each(|problem| ui.error(problem));
    Ok(())
}

fn listed(mut page: Page, hits: &[Hit]) -> Page {
    terminal::chat_heading(&mut page, &hits[0].spot);
    for of_one_turn in hits.chunk_by(|a, b| a.spot.is_in_turn_of(&b.spot)) {
        let place = format!("  {:<8} ", terminal::place(&of_one_turn[0].spot));
        for Hit { kind, snippet: Snippet { text, matched }, .. } in of_one_turn {
            page.add(FAINT, &format!("{place}{kind:<7}  ")).plain(&text[..matched.start]);
            page.add(MATCH, &text[matched.clone()]).plain(&text[matched.end..]).plain("\n");
        }
    }
    page
}

fn moment(text: &str, now: Timestamp) -> Result<Timestamp> {
    let as_date = || text.parse::<DateTime>().ok()?.to_zoned(TimeZone::UTC).ok();
    let as_age = || now.to_zoned(TimeZone::UTC).checked_sub(text.parse::<Span>().ok()?.abs()).ok();
    let moment = text.parse().ok().or_else(|| Some(as_date().or_else(as_age)?.timestamp()));
    moment.ok_or_else(|| {
        Error::new(format!("{text:?} is no date or age")).hint("write it as 2027-01-31, 3d or \"2 weeks\"")
    })
}
