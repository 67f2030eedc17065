//! The changes that people and agents make to tasks by hand.

use super::{Author, Board, Definition, Status, Task, journal};
use crate::error::{Error, Result};
use crate::workspace::screen::Screen;
use crate::workspace::{Workspace, env_files};

/// Each returns the board after the change, and the tasks that it was about.
pub type Edited = Result<(Board, Vec<Task>)>;

pub fn add(
    workspace: &Workspace<'_>,
    title: &str,
    description: &str,
    after: &[String],
    dry_run: bool,
) -> Edited {
    edit(workspace, dry_run, |board, author| {
        let screen = Screen::new(workspace, env_files::FOLDERS_IN_A_COMMAND)?;
        let title = screen.redactor.text(title).text.split_whitespace().collect::<Vec<_>>().join(" ");
        if title.is_empty() {
            return Err(Error::new("a task needs a title").hint("run `ridealong task add 'What to do'`"));
        }
        let description = screen.redactor.text(description).text.into_owned();
        let id = format!("{:012x}", fastrand::u64(..) >> 16);
        board.define(
            &id,
            Definition { title, description, depends_on: ids(board, after)?, ..Definition::default() },
            author,
        );
        Ok(vec![id])
    })
}

pub fn set_status(workspace: &Workspace<'_>, prefixes: &[String], status: Status, dry_run: bool) -> Edited {
    edit(workspace, dry_run, |board, author| {
        let ids = ids(board, prefixes)?;
        for id in &ids {
            if board.get(id).is_some_and(|task| task.status != status) {
                board.set_status(id, status, author);
            }
        }
        Ok(ids)
    })
}

fn ids(board: &Board, prefixes: &[String]) -> Result<Vec<String>> {
    prefixes.iter().map(|prefix| Ok(board.find(prefix)?.id.clone())).collect()
}

fn edit(
    workspace: &Workspace<'_>,
    dry_run: bool,
    change: impl FnOnce(&mut Board, Author<'_>) -> Result<Vec<String>>,
) -> Edited {
    let _lock = workspace.lock()?;
    let mut board = journal::read(&workspace.repo)?;
    let ids = change(&mut board, (&workspace.me()?.person.name, workspace.machine.now))?;
    if !dry_run {
        journal::save(workspace, &mut board)?;
    }
    let tasks = ids.iter().filter_map(|id| board.get(id).cloned()).collect();
    Ok((board, tasks))
}
