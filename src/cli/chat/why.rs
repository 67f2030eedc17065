use std::path::Path;

use super::render::terminal::{self, FAINT};
use crate::chat::history::why;
use crate::cli::Ui;
use crate::cli::pager::Page;
use crate::cli::project::Project;
use crate::error::{Error, Result};
use crate::files;
use crate::words::gist;

const PROMPT_CHARS: usize = 300;

/// Find the prompts that led to a file's edits, or to one of its lines
#[derive(clap::Args)]
pub struct Args {
    /// A file, also one that is gone, or a file and a line
    #[arg(value_name = "PATH[:LINE]")]
    place: String,
    /// Print an array of turns
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, project: &Project<'_>, ui: &Ui) -> Result<()> {
    let (path, line) =
        match args.place.rsplit_once(':').filter(|(_, line)| line.starts_with(char::is_numeric)) {
            Some((path, line)) if !project.machine.cwd.join(&args.place).exists() => {
                let unusable = |_| {
                    Error::new(format!("{line:?} is no line number"))
                        .at(path)
                        .hint("name one line, as in `src/main.rs:12`")
                };
                (path, Some(line.parse().map_err(unusable)?))
            }
            _ => (&*args.place, None),
        };
    let (path, workspace) = (from_root(project, Path::new(path))?, project.chats()?);
    let (reasons, problems) = match line {
        Some(line) => why::for_line(&workspace, &path, line)?,
        None => why::for_file(&workspace, &path)?,
    };
    if args.json {
        ui.json(&reasons);
    } else if reasons.is_empty() {
        let what = line.map_or(format!("edited {path}"), |line| format!("wrote line {line} of {path}"));
        ui.line(format!(
            "No stored chat {what}. A person, a shell command or a chat that was not saved may have."
        ));
    } else {
        let mut page = Page::new();
        for reasons in reasons.chunk_by(|a, b| a.spot.id == b.spot.id) {
            terminal::chat_heading(&mut page, &reasons[0].spot);
            for reason in reasons {
                page.add(FAINT, &format!("  {:<8} ", terminal::place(&reason.spot)))
                    .plain(&gist(&reason.prompt, PROMPT_CHARS))
                    .plain("\n");
                reason
                    .commit
                    .iter()
                    .for_each(|commit| page.lines("  ", FAINT, &format!("committed in {commit:.12}")));
            }
        }
        page.show(project.machine, ui);
    }
    problems.iter().for_each(|problem| ui.error(problem));
    Ok(())
}

fn from_root(project: &Project<'_>, path: &Path) -> Result<String> {
    let full = files::real_path(&project.machine.cwd.join(path));
    let inside = full.strip_prefix(project.repo.root()).ok().filter(|_| !full.is_dir());
    let inside = inside.ok_or_else(|| {
        Error::new("not a file of this work tree").at(path).hint("name a file, as in `src/main.rs:12`")
    })?;
    Ok(inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
}
