//! Notes that are sets of lines. libgit2's own call overwrites the ref, and so loses a parallel writer's note.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use git2::{ErrorCode, FileMode, ObjectType, Oid, Signature, TreeWalkMode, TreeWalkResult};

use super::{ObjectId, Person, Repo};
use crate::error::{Context, Result};

const PATIENCE: Duration = Duration::from_secs(5);

/// The lines on each commit, by its id.
type Notes = BTreeMap<String, BTreeSet<String>>;

impl Repo {
    /// The lines of all notes under a ref.
    pub fn note_lines(&self, reference: &str) -> Result<BTreeSet<String>> {
        Ok(self.notes_in(self.resolve(reference)?)?.into_values().flatten().collect())
    }

    pub fn add_note_lines(
        &self,
        reference: &str,
        commit: ObjectId,
        lines: &[String],
        person: &Person,
    ) -> Result<()> {
        self.extend_notes(reference, &[(commit.into(), lines.iter().cloned().collect())].into(), None, person)
    }

    /// Joins another history of the notes to ours, keeping the lines of both.
    pub fn merge_notes(&self, reference: &str, theirs: ObjectId, person: &Person) -> Result<()> {
        self.extend_notes(reference, &self.notes_in(Some(theirs))?, Some(theirs), person)
    }

    fn notes_in(&self, commit: Option<ObjectId>) -> Result<Notes> {
        let Some(commit) = commit else { return Ok(Notes::new()) };
        let mut blobs = Vec::new();
        self.inner.find_commit(commit.0)?.tree()?.walk(TreeWalkMode::PreOrder, |folder, entry| {
            // Git spreads many notes over folders named after the start of the id.
            let name = folder.replace('/', "") + &String::from_utf8_lossy(entry.name_bytes());
            blobs.extend((entry.kind() == Some(ObjectType::Blob)).then(|| (name, ObjectId(entry.id()))));
            TreeWalkResult::Ok
        })?;
        let lines = |blob| {
            Ok(String::from_utf8_lossy(&self.blob(blob)?)
                .lines()
                .filter(|line| !line.is_empty())
                .map(str::to_owned)
                .collect())
        };
        blobs.into_iter().map(|(name, blob)| lines(blob).map(|lines| (name, lines))).collect()
    }

    /// Moves the ref only from where it was read, and starts again if another writer was quicker.
    fn extend_notes(
        &self,
        reference: &str,
        more: &Notes,
        theirs: Option<ObjectId>,
        person: &Person,
    ) -> Result<()> {
        let started = Instant::now();
        loop {
            let ours = self.resolve(reference)?;
            let base =
                ours.zip(theirs).map(|(ours, theirs)| self.merge_base(ours, theirs)).transpose()?.flatten();
            let next = match theirs {
                Some(_) if base == theirs => return Ok(()),
                Some(theirs) if base == ours => theirs,
                _ => self.commit_notes(ours, more, theirs, person)?,
            };
            // Zero stands for no ref. Creating one without force checks for it before taking the lock, which is too early.
            let expected = ours.map_or(Oid::ZERO_SHA1, |ours| ours.0);
            let moved = self.inner.reference_matching(reference, next.0, true, expected, "ridealong");
            let is_race = |code| matches!(code, ErrorCode::Modified | ErrorCode::Locked | ErrorCode::Exists);
            match moved {
                Err(error) if is_race(error.code()) && started.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(fastrand::u64(1..10)));
                }
                moved => return moved.map(drop).at(reference),
            }
        }
    }

    fn commit_notes(
        &self,
        ours: Option<ObjectId>,
        more: &Notes,
        theirs: Option<ObjectId>,
        person: &Person,
    ) -> Result<ObjectId> {
        let (mut notes, mut tree) = (self.notes_in(ours)?, self.inner.treebuilder(None)?);
        more.iter().for_each(|(commit, lines)| {
            notes.entry(commit.clone()).or_default().extend(lines.iter().cloned())
        });
        for (commit, lines) in notes {
            let text: String = lines.into_iter().map(|line| line + "\n").collect();
            tree.insert(commit, self.inner.blob(text.as_bytes())?, FileMode::Blob.into())?;
        }
        let signature = Signature::now(&person.name, &person.email)
            .or_else(|_| Signature::now("ridealong", "ridealong@localhost"))?;
        let parents = ours
            .into_iter()
            .chain(theirs)
            .map(|parent| self.inner.find_commit(parent.0))
            .collect::<Result<Vec<_>, _>>()?;
        let (tree, parents) = (self.inner.find_tree(tree.write()?)?, parents.iter().collect::<Vec<_>>());
        Ok(ObjectId(self.inner.commit(None, &signature, &signature, "Record plans\n", &tree, &parents)?))
    }
}
