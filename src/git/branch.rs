//! Where the person is, and which of the remote's branches they follow.

use std::fs;

use super::{ObjectId, Person, Repo, optional};
use crate::error::Result;

/// A remote-tracking branch and its commit.
pub struct Followed {
    pub name: String,
    pub commit: ObjectId,
}

impl Repo {
    /// The branch that is checked out, unborn or being rebased.
    pub fn branch(&self) -> Result<Option<String>> {
        let head = self.inner.find_reference("HEAD")?;
        let checked_out = head.symbolic_target_bytes().map(|name| String::from_utf8_lossy(name).into_owned());
        let rebased =
            |folder: &str| fs::read_to_string(self.inner.path().join(folder).join("head-name")).ok();
        let full_name = checked_out.or_else(|| rebased("rebase-merge")).or_else(|| rebased("rebase-apply"));
        Ok(full_name.and_then(|name| Some(name.trim_end().strip_prefix("refs/heads/")?.to_owned())))
    }

    /// The branch's upstream if that is a branch of `remote`; else its namesake there, or the default branch.
    ///
    /// Only people who can push to the remote decide what this holds: a pull request's ref is never it.
    pub fn followed(&self, remote: &str) -> Result<Option<Followed>> {
        let mut candidates = Vec::new();
        if let Some(branch) = self.branch()? {
            let config = self.inner.config()?;
            let setting = |key: &str| optional(config.get_string(&format!("branch.{branch}.{key}")));
            match (setting("remote")?, setting("merge")?) {
                (Some(its), Some(merge)) if its == remote => {
                    candidates.extend(merge.strip_prefix("refs/heads/").map(str::to_owned));
                }
                (None, _) => candidates.push(branch),
                _ => {}
            }
        }
        for branch in candidates.iter().map(String::as_str).chain(["HEAD", "main", "master"]) {
            let name = format!("refs/remotes/{remote}/{branch}");
            if let Some(commit) = self.resolve(&name)? {
                return Ok(Some(Followed { name, commit }));
            }
        }
        Ok(None)
    }

    /// The identity in git's settings; its parts may be empty.
    pub fn user(&self) -> Result<Person> {
        let setting = |key| self.config(key).map(Option::unwrap_or_default);
        Ok(Person { name: setting("user.name")?, email: setting("user.email")? })
    }
}
