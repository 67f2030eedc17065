//! Gemini CLI gives each launch folder a short name, and marks the folder of that name with its owner.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::agents::gemini::home;
use crate::error::{Context, Error, Result};
use crate::files::jsonc::Document;
use crate::files::{self, Access, Draft};
use crate::machine::Machine;
use crate::parallel;

const MARKER: &str = ".project_root";

pub fn owner(project: &Path) -> Option<PathBuf> {
    files::read_text(&project.join(MARKER)).ok()?.map(|text| text.trim().into())
}

/// A path as Gemini CLI compares it.
fn spelled(path: &Path) -> PathBuf {
    if cfg!(windows) { path.to_string_lossy().to_lowercase().into() } else { path.to_owned() }
}

/// The projects whose launch folder is in one of `roots`.
pub fn under(machine: &Machine, roots: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let roots: Vec<_> = roots.iter().map(|root| spelled(root)).collect();
    let ours = parallel::map(&files::list(&home(machine).join("tmp"))?, parallel::QUICK, |entry| {
        let owner = spelled(&owner(&entry.path())?);
        roots.iter().any(|root| owner.starts_with(root)).then(|| entry.path())
    });
    Ok(ours.into_iter().flatten().collect())
}

/// The folder that Gemini CLI uses for `cwd`, or would choose.
pub fn folder_for(machine: &Machine, cwd: &Path) -> Result<PathBuf> {
    let (home, cwd) = (home(machine), spelled(cwd));
    let registry = Document::read(&home.join("projects.json"))?;
    let registered: Vec<(&Path, &str)> = (registry.value()["projects"].as_object().into_iter().flatten())
        .filter_map(|(folder, name)| Some((Path::new(folder), name.as_str()?)))
        .collect();
    let is_free = |name: &str| {
        registered.iter().all(|(folder, taken)| *taken != name || *folder == cwd)
            && ["tmp", "history"]
                .iter()
                .all(|base| owner(&home.join(base).join(name)).is_none_or(|it| it == cwd))
    };
    if let Some((_, name)) = registered.iter().find(|(folder, name)| *folder == cwd && is_free(name)) {
        return Ok(home.join("tmp").join(name));
    }
    let mut marked = under(machine, std::slice::from_ref(&cwd))?.into_iter();
    Ok(marked.find(|project| owner(project).as_ref() == Some(&cwd)).unwrap_or_else(|| {
        let base = slug(&cwd.file_name().unwrap_or_default().to_string_lossy());
        let mut names = std::iter::once(base.clone()).chain((1..).map(|number| format!("{base}-{number}")));
        home.join("tmp").join(names.find(|name| is_free(name)).unwrap_or_default())
    }))
}

/// With the marker there, Gemini CLI adds the project to its registry by itself.
pub fn claim(project: &Path, cwd: &Path) -> Result<()> {
    let (marker, cwd) = (project.join(MARKER), spelled(cwd));
    let mut created = Ok(());
    if !marker.exists() {
        let mut draft = Draft::beside(&marker, Access::Shared)?;
        draft.write_all(cwd.as_os_str().as_encoded_bytes()).at(&marker)?;
        created = draft.create();
    }
    // Another chat of the same restore may have been quicker.
    if owner(project).is_some_and(|owner| spelled(&owner) == cwd) {
        return Ok(());
    }
    created?;
    Err(Error::new("has just been given to another folder")
        .at(project)
        .hint("run `ridealong chat restore` again"))
}

fn slug(name: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "project".to_owned() } else { words.join("-") }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_slug_is_the_names_words() {
        assert_eq!(["My_Repo.B", ".app  two-", "日本"].map(super::slug), ["my-repo-b", "app-two", "project"]);
    }
}
