//! Adopts what agentsync wrote, from its own state file, which is only read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::Scope;
use super::document::Document;
use super::ledger::{Record, hex};
use super::links::Links;
use super::scope::STATE;
use super::slot::{Blob, Content, Kind, Origin, Part, Slot, sorted};
use crate::agents::config::{Level, hook};
use crate::files;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Targets {
    files: BTreeMap<String, Written>,
    keys: BTreeMap<String, Written>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    sha256: String,
    source_id: String,
}

/// A record for each destination of this scope that is still as agentsync left it.
pub fn records(scope: &Scope) -> BTreeMap<Slot, Record> {
    let text = files::read_text(&scope.user_tree.join(STATE).join("targets.json")).ok().flatten();
    let targets: Targets = text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let (mut records, mut links) = (BTreeMap::new(), Links::new(scope));
    for (key, written) in targets.files.iter().chain(&targets.keys) {
        let Some((agent, path, pointer)) = parse_key(scope, key, targets.keys.contains_key(key)) else {
            continue;
        };
        let Ok(Some(resolved)) = links.destination(&path) else { continue };
        for (part, content) in untouched(&resolved.path, pointer, &written.sha256).unwrap_or_default() {
            let origin = origin(written, &part);
            let new = Record::taken_over(Vec::new(), origin, &content);
            records
                .entry(Slot { path: resolved.path.clone(), part })
                .or_insert(new)
                .agents
                .push(agent.to_owned());
        }
    }
    records
}

/// Reads `<agent>:<scope>:<project root>:<path>[:<pointer>]`, if it belongs to this scope.
fn parse_key<'a>(
    scope: &Scope,
    key: &'a str,
    has_pointer: bool,
) -> Option<(&'a str, PathBuf, Option<&'a str>)> {
    let (agent, rest) = key.split_once(':')?;
    let rest = rest.strip_prefix(scope.name())?.strip_prefix(':')?;
    let (rest, pointer) =
        if has_pointer { rest.rsplit_once(":/").map(|(a, b)| (a, Some(b)))? } else { (rest, None) };
    let rest = rest.replace("${HOME}", scope.home.to_str()?);
    let root = if scope.level == Level::Project { scope.root.to_str()? } else { "" };
    let path = PathBuf::from(rest.strip_prefix(root)?.strip_prefix(':')?);
    // Where a variable has moved the agent, agentsync wrote to a profile that is not in use.
    let in_use = scope.locate(path.strip_prefix(&scope.root).ok()?.to_str()?) == path;
    in_use.then_some((agent, path, pointer))
}

fn untouched(path: &Path, pointer: Option<&str>, sha256: &str) -> Option<Vec<(Part, Content)>> {
    let matches = |bytes: &[u8]| hex(Sha256::new_with_prefix(bytes)) == sha256;
    let blob = Blob::read(path).ok()??;
    let Some(pointer) = pointer else {
        return matches(&blob.bytes).then(|| vec![(Part::Whole, Content::File(blob))]);
    };
    let document = Document::of(path, Some(&blob)).ok()?;
    let (value, (root, id)) = (document.value().pointer(&format!("/{pointer}"))?, pointer.split_once('/')?);
    let escaped =
        sorted(value).to_string().replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    if !matches(escaped.as_bytes()) {
        return None;
    }
    if root != hook::ROOT {
        let entry = Part::Entry { root: root.into(), id: id.replace("~0", "~") };
        return Some(vec![(entry, Content::Value(value.clone()))]);
    }
    let handlers = hook::handlers(value).into_iter().filter(|it| !hook::is_ridealongs(&it.element));
    Some(handlers.map(|it| (Part::handler(id, &it.element), Content::Value(it.element))).collect())
}

fn origin(written: &Written, part: &Part) -> Origin {
    let mut steps = written.source_id.split('/');
    let (folder, file) = (steps.next().unwrap_or_default(), steps.next().unwrap_or_default());
    let kind = Kind::ALL.into_iter().find(|kind| kind.folder() == folder).unwrap_or(Kind::Subagent);
    let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
    Origin { kind, name: part.keys().map_or(&*stem, |[_, id]| id).to_owned() }
}
