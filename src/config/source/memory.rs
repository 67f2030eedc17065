//! Memory: one page with fragments, and the markers that let an edited copy be taken apart again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::walk::Walk;
use crate::error::{Context, Error, Result};

pub const NAME: &str = "AGENTS";
pub const FRAGMENTS: &str = "fragments";
const MAX_DEPTH: usize = 16;
const MAX_BYTES: usize = 4 << 20;
const MAX_IMPORTS: usize = 10_000;

const MANAGED: &str = "agentsync:managed";
const MARKER: &str = "agentsync:fragment";
const BANNER_START: &str = "<!-- agentsync:managed memory-banner -->";
const BANNER_END: &str = "<!-- /agentsync:managed memory-banner -->";
/// It names no destination, so that agents can share a file.
const BANNER: &str = "> Generated from `.agentsync/memory/`. Make changes there, then run `ridealong config apply`.\n\
                      > `ridealong config reconcile` carries an edit of this file back.";

/// The text that agents get; `None` if there is nothing to say.
pub(super) fn expand(walk: &mut Walk, file: &Path, banner: bool) -> Result<Option<String>> {
    let folder = file.with_file_name(FRAGMENTS);
    let mut expansion =
        Expansion { walk, folder, open: Vec::new(), imports: 0, quotes_marker: false, text: String::new() };
    expansion.append(file)?;
    let Expansion { mut text, quotes_marker, .. } = expansion;
    // A source that speaks of the markers could not be taken apart by them.
    text = match quotes_marker {
        true => text.split_inclusive('\n').filter(|line| !line.starts_with('\0')).collect(),
        false => text.replace('\0', ""),
    };
    let banner = if banner { format!("{BANNER_START}\n{BANNER}\n{BANNER_END}\n\n") } else { String::new() };
    Ok((!text.trim().is_empty()).then(|| banner + &text))
}

struct Expansion<'a, 'b> {
    walk: &'a mut Walk<'b>,
    folder: PathBuf,
    /// The fragments being expanded, outermost first.
    open: Vec<String>,
    imports: usize,
    quotes_marker: bool,
    /// Marker lines begin with a NUL until it is known whether they stay.
    text: String,
}

impl Expansion<'_, '_> {
    fn append(&mut self, file: &Path) -> Result<()> {
        let source = self.walk.text(file)?;
        let source = if self.open.is_empty() { &source } else { source.trim_end_matches('\n') };
        self.quotes_marker |= source.contains(MARKER);
        let mut fence = None;
        for (index, line) in source.split_inclusive('\n').enumerate() {
            let here =
                |error: Error| if error.file.is_some() { error } else { error.at(file).on_line(index + 1) };
            if line.contains(MANAGED) {
                let error = Error::new(format!("`{MANAGED}` belongs only in rendered files"));
                return Err(here(error.hint("remove the copied banner")));
            }
            if line.contains('\0') {
                return Err(here(Error::new("holds a NUL character").hint("save it as UTF-8 text")));
            }
            fence = match (fence, ["```", "~~~"].into_iter().find(|mark| line.trim_start().starts_with(mark)))
            {
                (Some(open), Some(mark)) if open == mark => None,
                (open, mark) => open.or(mark),
            };
            match imported(line).filter(|_| fence.is_none()) {
                Some(name) => self.import(name).map_err(here)?,
                None => self.text += line,
            }
        }
        Ok(())
    }

    fn import(&mut self, name: &str) -> Result<()> {
        let file = fragment(&self.folder, name)?;
        self.walk.confine(&file)?;
        self.imports += 1;
        let wrong = if self.open.iter().any(|open| open == name) {
            format!("the fragments form a cycle: {} -> {name}", self.open.join(" -> "))
        } else if self.open.len() == MAX_DEPTH || self.text.len() > MAX_BYTES || self.imports > MAX_IMPORTS {
            format!("past the limit of {MAX_DEPTH} levels, {MAX_IMPORTS} imports or {} MB", MAX_BYTES >> 20)
        } else if !file.is_file() {
            format!("there is no fragment `{name}`")
        } else {
            self.open.push(name.to_owned());
            self.text += &format!("\0<!-- {MARKER} {name} -->\n");
            self.append(&file)?;
            let gap = if self.text.ends_with('\n') { "" } else { "\n" };
            self.text += &format!("{gap}\0<!-- /{MARKER} {name} -->\n");
            self.open.pop();
            return Ok(());
        };
        Err(Error::new(wrong).hint("correct or remove this import"))
    }
}

fn imported(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("@import").filter(|rest| rest.starts_with([' ', '\t']))?;
    rest.trim().strip_prefix("./fragments/").filter(|name| !name.contains(char::is_whitespace))
}

pub fn fragment(folder: &Path, name: &str) -> Result<PathBuf> {
    if name.split('/').any(|step| super::check_name(step).is_err()) {
        return Err(
            Error::new(format!("`{name}` leaves the folder of fragments")).hint("name a file below it")
        );
    }
    Ok(folder.join(name))
}

/// An agent's memory file, less the banner.
pub struct Rendered(String);

impl PartialEq for Rendered {
    /// agentsync drops the blank lines that follow a fragment.
    fn eq(&self, other: &Self) -> bool {
        fn lines(text: &str) -> impl Iterator<Item = &str> {
            let mut after_fragment = false;
            text.trim_end().lines().filter(move |line| {
                let is_spare = after_fragment && line.trim().is_empty();
                after_fragment = is_spare || marker(line, "/").is_some();
                !is_spare
            })
        }
        lines(&self.0).eq(lines(&other.0))
    }
}

impl Rendered {
    pub fn new(text: &str) -> Self {
        let text = text.trim_start_matches('\n');
        let parts = text
            .split_once(BANNER_START)
            .and_then(|(above, rest)| Some((above, rest.split_once(BANNER_END)?.1)));
        Self(parts.map_or_else(
            || text.to_owned(),
            |(above, below)| above.to_owned() + below.trim_start_matches('\n'),
        ))
    }

    /// The main page, under the name `""`, and each fragment.
    pub fn collapse(&self) -> Result<BTreeMap<String, String>> {
        let unbalanced = || Error::new("its fragment markers do not pair up").hint("mend the markers");
        let (mut files, mut open, mut text) = (BTreeMap::new(), Vec::new(), String::new());
        for line in self.0.split_inclusive('\n') {
            if line.contains(MANAGED) {
                return Err(Error::new("half of its banner is left")).hint("remove the rest of the banner");
            } else if let Some(name) = marker(line, "") {
                text += &format!("@import ./{FRAGMENTS}/{name}\n");
                open.push((name, std::mem::take(&mut text)));
            } else if let Some(name) = marker(line, "/") {
                let (_, outer) = open.pop().filter(|(opened, _)| *opened == name).ok_or_else(unbalanced)?;
                let inner = std::mem::replace(&mut text, outer);
                if files.insert(name.to_owned(), inner.clone()).is_some_and(|other| other != inner) {
                    return Err(
                        Error::new(format!("it holds two versions of `{name}`")).hint("make them the same")
                    );
                }
            } else {
                text += line;
            }
        }
        files.insert(String::new(), text);
        if open.is_empty() { Ok(files) } else { Err(unbalanced()) }
    }
}

fn marker<'a>(line: &'a str, slash: &str) -> Option<&'a str> {
    let inside = line.trim_end().strip_prefix("<!-- ")?.strip_suffix(" -->")?;
    inside.strip_prefix(slash)?.strip_prefix(MARKER)?.strip_prefix(' ').filter(|name| !name.is_empty())
}
