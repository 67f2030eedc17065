use crate::chat::forget;
use crate::chat::overview::Overview;
use crate::cli::Ui;
use crate::cli::progress::with_progress;
use crate::cli::project::Project;
use crate::error::Result;
use crate::plan::archive::Archive;
use crate::words::count;

/// Take a chat out of .chat-sync/, and keep it out on every machine
#[derive(clap::Args)]
pub struct Args {
    /// The chat; the start of its id will do
    id: String,
    /// Show what would be removed, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let workspace = project.chats()?;
    let overview = with_progress("Reading", |progress| Overview::of(&workspace, progress))?;
    let (agent, id) = overview.find(&args.id)?;
    let files = count(forget::forget(&workspace, agent, id, args.dry_run)?, "file");
    if args.dry_run {
        ui.line(format!("Would forget chat {id}, and remove {files}."));
    } else {
        ui.line(format!("Forgot chat {id}, and removed {files}. {} keeps its own copy.", agent.title));
        ui.line("Commit .chat-sync/, so that other machines keep it out too.");
        ui.line(super::HISTORY_WARNING);
    }
    if Archive::open(&workspace.repo, None).is_ok_and(|archive| !archive.plans.is_empty()) {
        ui.line(
            "A plan that this chat wrote stays in .plan-sync/plans/, and its tasks in .plan-sync/tasks/.",
        );
    }
    Ok(())
}
