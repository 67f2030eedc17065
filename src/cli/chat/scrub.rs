use crate::chat::scrub;
use crate::cli::Ui;
use crate::cli::progress::with_progress;
use crate::cli::project::Project;
use crate::error::Result;
use crate::words::count;

/// Redact .chat-sync/ and .plan-sync/ again, with today's rules and secrets
#[derive(clap::Args)]
pub struct Args {
    /// Show what would be redacted, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let workspace = project.chats()?;
    let report = with_progress("Scrubbing", |progress| scrub::scrub(&workspace, args.dry_run, progress))?;
    report.problems.iter().for_each(|problem| ui.error(problem));
    let in_plans = crate::plan::scrub::scrub(&workspace, args.dry_run)?;
    if args.json {
        ui.json(&serde_json::json!({ "chats": report.chats, "plan_redactions": in_plans, "problems": report.problems }));
    } else if report.chats.is_empty() && in_plans == 0 {
        ui.line("Nothing to redact.");
        ui.note("To remove a value of your own, put it in an ignored `.env` file as `LEAKED_SECRET=value`, and scrub again.");
    } else {
        let verb = if args.dry_run { "Would make" } else { "Made" };
        for chat in &report.chats {
            ui.line(format!(
                "{verb} {} in {} chat {}.",
                count(chat.redactions, "redaction"),
                chat.agent,
                chat.id
            ));
        }
        if in_plans > 0 {
            ui.line(format!("{verb} {} in plans and tasks.", count(in_plans, "redaction")));
        }
        ui.line(super::HISTORY_WARNING);
    }
    Ok(())
}
