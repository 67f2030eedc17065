//! `config init` and `config migrate`.

use clap::Subcommand;

use super::{Context, DryRun};
use crate::agents::config::Level;
use crate::config::Scope;
use crate::config::source::{edit, scaffold};
use crate::error::{Error, Result};
use crate::words::count;

/// Create a source tree: the user's, or with `--scope project` one in this folder
#[derive(clap::Args)]
pub struct Args {
    /// Clone the user's tree from this git repository
    url: Option<String>,
    #[command(flatten)]
    dry: DryRun,
}

#[derive(Subcommand)]
pub enum Migration {
    /// Move `agents/*.md` to `subagents/`
    Subagents(DryRun),
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let Context { machine, ui, .. } = context;
    let scope = context.scope_at(&machine.cwd)?.unwrap_or_else(|| Scope::user(machine));
    match (&args.url, scope.level) {
        (Some(_), Level::Project) => {
            return Err(Error::new("a git URL works at user scope only")
                .hint("a project's tree comes with its repository"));
        }
        _ if args.dry.dry_run => {
            return scaffold::check(&scope, args.url.is_some())
                .map(|()| ui.line(format!("would create {}", scope.tree.display())));
        }
        (Some(url), Level::User) => scaffold::clone(machine, &scope, url)?,
        (None, _) => scaffold::create(&scope)?,
    }
    ui.line(format!("initialized {}", scope.tree.display()));
    ui.note(match args.url {
        Some(_) => format!("Next: {}.", scope.command("apply")),
        None => format!(
            "Next: {}, then {} to start from what it has.",
            scope.command("agent add NAME"),
            scope.command("import NAME")
        ),
    });
    Ok(())
}

pub fn migrate(Migration::Subagents(dry): &Migration, context: &Context) -> Result<()> {
    let moved = edit::migrate_subagents(&context.scope()?, dry.dry_run)?;
    context.ui.line(format!(
        "{} {}",
        if dry.dry_run { "would move" } else { "moved" },
        count(moved.len(), "subagent")
    ));
    Ok(())
}
