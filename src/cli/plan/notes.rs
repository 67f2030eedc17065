use crate::cli::Ui;
use crate::cli::project::Project;
use crate::error::{Error, Result};
use crate::plan::notes;
use crate::words::count;

/// Exchange refs/notes/plan-sync, which git does not move by itself
#[derive(clap::Subcommand)]
pub enum Command {
    /// Merge the remote's notes into yours, then push them
    Push(Args),
    /// Merge the remote's notes into yours
    Pull(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// [default: the current branch's remote]
    remote: Option<String>,
    /// Show what would change, and change neither side's notes
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(command: &Command, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let (Command::Push(args) | Command::Pull(args)) = command;
    let remote = args.remote.clone().or(project.repo.usual_remote()?);
    let remote =
        remote.ok_or_else(|| Error::new("this clone has no remote").hint("add one with `git remote add`"))?;
    let (repo, person) = (&project.repo, project.repo.user()?);
    let (lines, verbs, way) = match command {
        Command::Push(_) => {
            (notes::push(repo, &remote, &person, args.dry_run)?, ["Pushed", "Would push"], "to")
        }
        Command::Pull(_) => {
            (notes::pull(repo, &remote, &person, args.dry_run)?, ["Pulled", "Would pull"], "from")
        }
    };
    match args.json {
        true => ui.json(&serde_json::json!({ "remote": remote, "notes": lines, "dry_run": args.dry_run })),
        false => ui.line(format!(
            "{} {} {way} {remote}.",
            verbs[usize::from(args.dry_run)],
            count(lines, "plan note")
        )),
    }
    Ok(())
}
