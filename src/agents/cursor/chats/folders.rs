//! Cursor names a project's folder by a slug that collides, and its transcripts name no folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::files;

/// How many folders in a row may have a name that leaves nothing in the slug.
const MAX_UNSEEN: usize = 3;

pub fn slug(folder: &Path) -> String {
    let text = folder.to_string_lossy();
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// What is left of `name` after a slug that it begins with. A drive's letter comes in either case.
pub fn after<'a>(name: &'a str, slug: &str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(slug.len())?;
    let is_whole = slug.is_empty() || rest.is_empty() || rest.starts_with('-');
    (is_whole && start.eq_ignore_ascii_case(slug)).then(|| rest.trim_start_matches('-'))
}

pub fn has_slug(folder: &Path, name: &str) -> bool {
    after(name, &slug(folder)) == Some("")
}

/// The folder that `name` stands for, if only one can: of those on this machine, and those that hold a
/// path which the chat mentions. The latter may since have been deleted.
pub fn only_one(name: &str, mentioned: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let mut found = Vec::new();
    match name.split_once('-') {
        Some((drive, rest)) if cfg!(windows) => {
            descend(Path::new(&format!("{drive}:\\")), rest, 0, &mut found)
        }
        _ => descend(Path::new("/"), name, 0, &mut found),
    }
    let holders = mentioned.iter().filter_map(|path| path.ancestors().filter(|it| has_slug(it, name)).last());
    found.extend(holders.map(Path::to_owned));
    let real = |folder: &PathBuf| folder.canonicalize().unwrap_or_else(|_| folder.clone());
    let first = found.first()?;
    found.iter().all(|other| real(other) == real(first)).then(|| first.clone())
}

fn descend(folder: &Path, rest: &str, unseen: usize, found: &mut Vec<PathBuf>) {
    // A subfolder with the same slug is of the same project, unless it is a repository.
    if rest.is_empty() && (unseen == 0 || folder.join(".git").exists()) {
        found.push(folder.to_owned());
    }
    for entry in files::list(folder).unwrap_or_default() {
        let part = slug(Path::new(&entry.file_name()));
        let unseen = if part.is_empty() { unseen + 1 } else { 0 };
        if let Some(rest) = after(rest, &part).filter(|_| unseen <= MAX_UNSEEN && entry.path().is_dir()) {
            descend(&entry.path(), rest, unseen, found);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_named_as_cursor_names_them() {
        assert_eq!(slug(Path::new("/Users/me/.work/my_app 2/")), "Users-me-work-my-app-2");
        assert_eq!(slug(Path::new("/a/é/b")), "a-b");
        for name in ["C-Users-me", "c-Users-me"] {
            assert!(has_slug(Path::new(r"C:\Users\me"), name));
        }
        assert_eq!((after("a-app-src", "a-app"), after("a-apple", "a-app")), (Some("src"), None));
    }
}
