//! The plans in `.plan-sync/plans/`: one Markdown file for each committed version.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::STORE;
use crate::error::{Context, Error, Result};
use crate::files;
use crate::git::{ObjectId, SharedRepo};
use crate::store::{self, Folder, Key, Listing, Stored};

const FORMAT: u32 = 1;
/// It ends the file, so that front matter and line numbers stay as they were.
const TRAILER: (&str, &str) = ("\n<!-- ridealong ", " -->\n");
const SLUG_CHARS: usize = 40;
const TAG_CHARS: usize = 6;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    pub format: u32,
    /// What names the agent's file on every machine.
    pub source: String,
    /// `source` is a path from the root of the work tree.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_work_tree: bool,
    /// Of the text as it was stored, which tells a file that was edited by hand.
    pub hash: String,
    pub author: String,
    pub time: Timestamp,
}

impl About {
    /// Whether it came from a file of the work tree that is no longer there.
    pub fn is_gone(&self, root: &Path) -> bool {
        self.in_work_tree && !root.join(&self.source).exists()
    }
}

#[derive(Clone, Debug)]
pub struct Version {
    pub file: Stored,
    pub text: String,
    pub about: About,
}

pub struct Archive<'a> {
    pub folder: Folder<'a>,
    pub plans: BTreeMap<String, Vec<Stored>>,
    pub problems: Vec<Error>,
}

pub fn hash(bytes: &[u8]) -> String {
    format!("sha256:{}", base16ct::lower::encode_string(&Sha256::digest(bytes)))
}

/// Text as it is stored and compared.
pub fn tidy(text: &str) -> String {
    files::with_lf(text.trim_start_matches('\u{feff}')).into_owned()
}

/// What stays of a source when its file moves to another folder.
fn stem(source: &str) -> &str {
    source.rsplit('/').next().filter(|name| !name.eq_ignore_ascii_case("plan.md")).unwrap_or(source)
}

fn tag(source: &str) -> String {
    format!("{:0TAG_CHARS$x}", Key::of(&[stem(source)]).0 >> 40)
}

fn slug(text: &str) -> Option<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_lowercase);
    let mut slug = String::new();
    for word in words.filter(|word| !word.is_empty() && word != "plan" && word != "md") {
        if slug.len() + word.len() > SLUG_CHARS {
            break;
        }
        slug += &(word + "-");
    }
    Some(slug).filter(|slug| !slug.is_empty())
}

/// The part of a name between its slug and its tag. `nth` tells apart the plans of one file and title.
fn title_mark(title: &str, nth: u32) -> String {
    format!("{:04x}", Key::of(&[title, &nth.to_string()]).0 >> 48)
}

fn number(file: &Stored) -> usize {
    file.name.split(['.']).nth(1).and_then(|part| part.split('-').next()?.parse().ok()).unwrap_or(0)
}

impl<'a> Archive<'a> {
    /// The plans in `commit`, or with none, in the work tree.
    pub fn open(repo: &'a SharedRepo, commit: Option<ObjectId>) -> Result<Self> {
        let folder = Folder::new(repo, format!("{STORE}/plans")).holding(&[".md"]);
        let Listing { logs, problems } =
            if commit.is_some() { folder.list_in(commit) } else { folder.list() }?;
        Ok(Self { folder, plans: logs, problems })
    }

    pub fn has(&self, plan: &str, file: &str) -> bool {
        self.plans.get(plan).is_some_and(|files| files.iter().any(|stored| stored.name == file))
    }

    /// The one plan whose name starts with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<&str> {
        let found: Vec<&str> =
            self.plans.keys().map(String::as_str).filter(|name| name.starts_with(prefix)).collect();
        let cause = match found[..] {
            [name] => return Ok(name),
            [] => format!("no plan has a name that starts with {prefix:?}"),
            _ => format!("{} plans have a name that starts with {prefix:?}", found.len()),
        };
        Err(Error::new(cause).hint("`ridealong plan list` shows the names"))
    }

    /// A plan's versions, oldest first.
    pub fn versions(&self, plan: &str) -> Result<Vec<Version>> {
        let files = self.plans.get(plan).into_iter().flatten();
        let mut versions = files.map(|file| self.read(file)).collect::<Result<Vec<_>>>()?;
        versions.sort_by_cached_key(|version| {
            (number(&version.file), version.about.time, version.file.name.clone())
        });
        Ok(versions)
    }

    /// The plans that files of this name have held, with their versions.
    pub fn held_by(&self, source: &str) -> Result<Vec<(String, Vec<Version>)>> {
        let (tag, mut held) = (tag(source), Vec::new());
        for name in self.plans.keys().filter(|name| name.ends_with(&tag)) {
            let versions = self.versions(name)?;
            if versions.iter().any(|version| stem(&version.about.source) == stem(source)) {
                held.push((name.clone(), versions));
            }
        }
        held.sort_by_key(|(_, versions)| versions.last().map(|version| version.about.time));
        Ok(held)
    }

    /// The newest version of each plan of the work tree whose file is gone, or is not the one that it is named for.
    pub fn strays(&self, root: &Path) -> impl Iterator<Item = (&String, Version)> {
        let newest = self.plans.keys().filter_map(|plan| Some((plan, self.versions(plan).ok()?.pop()?)));
        newest.filter(|(plan, Version { about, .. })| {
            about.in_work_tree && !plan.ends_with(&tag(&about.source)) || about.is_gone(root)
        })
    }

    /// What every plan has come from.
    pub fn sources(&self) -> BTreeSet<String> {
        let versions = self.plans.keys().filter_map(|plan| self.versions(plan).ok()).flatten();
        versions.map(|version| version.about.source).collect()
    }

    /// The files of the work tree that plans came from, leaving unread the plans of the `known` sources.
    pub fn sources_besides<'s>(&self, known: impl Iterator<Item = &'s str>) -> Vec<String> {
        let tags: HashSet<String> = known.map(tag).collect();
        let is_known =
            |plan: &str| plan.get(plan.len().saturating_sub(TAG_CHARS)..).is_some_and(|it| tags.contains(it));
        let newest = self
            .plans
            .keys()
            .filter(|plan| !is_known(plan))
            .filter_map(|plan| self.versions(plan).ok()?.pop());
        newest.filter(|version| version.about.in_work_tree).map(|version| version.about.source).collect()
    }

    fn read(&self, file: &Stored) -> Result<Version> {
        let path = self.folder.relative(&file.name);
        let text = String::from_utf8(self.folder.read(file)?).map_err(Error::new);
        let text = tidy(&text.at(&path).hint("bring it back with `git restore`, or delete it")?);
        let split = text.rsplit_once(TRAILER.0).and_then(|(before, rest)| {
            let (about, after) = rest.split_once(TRAILER.1.trim_end())?;
            Some((
                [before, after.strip_prefix('\n').unwrap_or(after)].concat(),
                serde_json::from_str::<About>(about).ok()?,
            ))
        });
        let (text, about) = split.unwrap_or((text, About::default()));
        if about.format > FORMAT {
            let cause =
                format!("written in format {}, and this ridealong reads format {FORMAT}", about.format);
            return Err(Error::new(cause).at(path).hint("upgrade ridealong"));
        }
        Ok(Version { file: file.clone(), text, about })
    }

    /// A name that every clone derives alike, so that they agree on the ids of the plan's tasks.
    pub fn new_name(&self, source: &str, title: &str) -> String {
        let slug = slug(title).or_else(|| slug(stem(source))).unwrap_or_else(|| "plan-".to_owned());
        let names = (0..).map(|nth| format!("{slug}{}{}", title_mark(title, nth), tag(source)));
        names.into_iter().find(|name| !self.plans.contains_key(name)).unwrap_or_default()
    }

    /// Adds a version. It takes the place of `last` if git does not know that, and no one has edited it.
    pub fn add(&mut self, plan: &str, text: &str, about: About, last: Option<&Version>) -> Result<String> {
        let name =
            self.write(plan, last.map_or(1, |last| number(&last.file).saturating_add(1)), text, about)?;
        if let Some(last) = last.filter(|last| last.about.hash == hash(last.text.as_bytes()))
            && store::withdraw(&self.folder, &last.file)?
        {
            self.plans.entry(plan.to_owned()).or_default().retain(|file| *file != last.file);
        }
        Ok(name)
    }

    /// Writes a version anew under another name, since two clones that edit one file would conflict.
    pub fn rewrite(&mut self, plan: &str, version: &Version, text: &str) -> Result<()> {
        self.write(plan, number(&version.file), text, version.about.clone())?;
        files::remove(&self.folder.path(&version.file.name)).map(drop)
    }

    fn write(&mut self, plan: &str, number: usize, text: &str, about: About) -> Result<String> {
        let about = serde_json::to_string(&About { format: FORMAT, hash: hash(text.as_bytes()), ..about })?;
        let name = format!("{plan}.{number:03}-{}.md", store::random_name());
        let about = about.replace('>', "\\u003e");
        self.folder.create(&name, &[text, TRAILER.0, &about, TRAILER.1].map(str::as_bytes))?;
        self.plans.entry(plan.to_owned()).or_default().push(Stored { name: name.clone(), blob: None });
        Ok(name)
    }
}
