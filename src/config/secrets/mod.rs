//! Secrets in config. What can go through the launcher does. The rest, such as a remote server's header, is
//! written as a value, and only to a private file that git ignores.

pub mod edit;

use std::path::Path;

use serde_json::Value;

use super::plan::Item;
use super::slot::{Blob, Content};
use crate::agents::config::server::visit_value;
use crate::agents::config::variables::{self, Reference};
use crate::error::{Error, Result};
use crate::files::front_matter;
use crate::git::Repo;
use crate::vault::Vault;

pub(super) const PRIVATE_MODE: u32 = 0o600;
const HIDDEN: &str = "[secret]";

/// Visits the strings of a server's entry, which for some agents is a YAML file.
fn map_strings(content: &Content, visit: &mut impl FnMut(&str, &mut String)) -> Result<Content> {
    let mut value = match content {
        Content::Value(value) => value.clone(),
        Content::File(blob) => front_matter::parse_yaml(&blob.text()?)?,
    };
    visit_value("", &mut value, visit);
    Ok(match content {
        Content::Value(_) => Content::Value(value),
        Content::File(_) => Content::File(Blob::new(front_matter::to_yaml(&value)?)),
    })
}

/// `template` with the value of each secret in it.
pub(super) fn fill(template: &Content, vault: &Vault) -> Result<Content> {
    let mut failure = None;
    let filled = map_strings(template, &mut |_, text| {
        let expanded = variables::expand(text, |reference| match reference {
            Reference::Secret(key) => vault.get(key).map(|value| Some(value.to_owned())),
            _ => Ok(None),
        });
        match expanded {
            Ok(expanded) => *text = expanded,
            Err(error) => failure = Some(error),
        }
    })?;
    failure.map_or(Ok(filled), Err)
}

/// What an item's destination holds, fit to show. A value that has left the vault can no longer be recognised, so
/// where one was written, only the strings that the source has too are kept.
pub fn concealed(item: &Item) -> Option<Content> {
    let found = item.found.as_ref()?;
    if !item.holds_secret {
        return Some(found.clone());
    }
    let mut public = Vec::new();
    if let Some(target) = &item.target {
        let _ = map_strings(&target.content, &mut |_, text| public.push(text.clone()));
    }
    let concealed = map_strings(found, &mut |_, text| {
        if !public.contains(text) {
            *text = HIDDEN.into();
        }
    });
    Some(concealed.unwrap_or(Content::Value(Value::from(HIDDEN))))
}

/// Fails unless git will leave `file` alone.
pub(super) fn check_hidden_from_git(file: &Path) -> Result<()> {
    let folder = file.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(file);
    let Some(repo) = Repo::discover(folder)? else { return Ok(()) };
    let Ok(relative) = file.strip_prefix(repo.root()) else { return Ok(()) };
    let name = relative.to_string_lossy().replace('\\', "/");
    let (state, way_out) = if repo.staged_blob(&name)?.is_some() {
        ("tracks", format!("run `git rm --cached {name}` and add `/{name}` to .gitignore"))
    } else if !repo.is_ignored(relative)? {
        ("does not ignore", format!("add `/{name}` to .gitignore"))
    } else {
        return Ok(());
    };
    Err(Error::new(format!("a secret would be written to this file, which git {state}"))
        .at(file)
        .hint(format!("{way_out}; or write `${{env:NAME}}` in the source, which the agent expands itself")))
}

/// Whether other users can read `file`.
pub(super) fn is_exposed(file: &Path) -> bool {
    cfg!(unix) && Blob::read(file).is_ok_and(|blob| blob.is_some_and(|blob| blob.mode & 0o077 != 0))
}
