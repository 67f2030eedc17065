//! Makes a record from another machine fit this one.

use std::ops::Range;
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;

use crate::error::Result;
use crate::files::json::{Json, quote};
use crate::store::{Key, Kind, Record, Source};
use crate::{files, redact};

/// The folder here that matches the one in which the chat was held.
pub fn working_folder(source: &Source, root: &Path) -> PathBuf {
    let inside = source.cwd.strip_prefix(&source.root).unwrap_or_default();
    let relative: PathBuf = inside.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let is_usable = files::refuse_links(root, &relative).is_ok() && root.join(&relative).is_dir();
    // A folder with a `.git` is another work tree, or another repository.
    let is_ours = relative
        .ancestors()
        .all(|part| part.as_os_str().is_empty() || !root.join(part).join(".git").exists());
    if is_usable && is_ours { root.join(relative).components().collect() } else { root.to_owned() }
}

/// Rewrites the writer's root, and the agent's path for the chat, to this machine's.
pub struct Relocation {
    root: String,
    native: String,
    /// The last writer seen, and the searches for its two paths.
    writer: Option<(Source, Vec<Swap>)>,
}

struct Swap {
    old: Finder<'static>,
    new: String,
    /// Whether `<old>.ext` is the same place, as it is for a chat's own files.
    takes_extension: bool,
}

impl Relocation {
    pub fn new(root: &Path, native: String) -> Self {
        Self { root: root.to_string_lossy().into_owned(), native, writer: None }
    }

    /// For plain text that was written under `old_root`.
    pub fn text(&mut self, old_root: &str, text: &str) -> Result<String> {
        let source = Source { root: old_root.to_owned(), ..Source::default() };
        let record = self.apply(&source, Record { kind: Kind::Step, key: Key(0), json: quote(text) })?;
        Ok(Json::parse_str(&record.json)?.root().text())
    }

    pub fn apply(&mut self, source: &Source, mut record: Record) -> Result<Record> {
        if has_disguised_letters(&record.json)
            && let Ok(value) = serde_json::from_str::<serde_json::Value>(&record.json)
        {
            drop(record.json);
            record.json = value.to_string();
        }
        let swaps = match &self.writer {
            Some((known, swaps)) if known == source => swaps,
            _ => {
                let swaps = [
                    Swap::new(&source.native, &self.native, true),
                    Swap::new(&source.root, &self.root, false),
                ];
                &self.writer.insert((source.clone(), swaps.into_iter().flatten().collect())).1
            }
        };
        let text = &record.json;
        let mut hits: Vec<(Range<usize>, &str)> = swaps.iter().flat_map(|swap| swap.hits(text)).collect();
        if hits.is_empty() {
            return Ok(record);
        }
        if hits.iter().any(|(hit, _)| !text[..hit.start].ends_with("\"cwd\":\"")) {
            let json = Json::parse_str(text)?;
            let sealed: Vec<_> = json
                .root()
                .descendants()
                .filter(|&node| redact::is_sealed(node))
                .map(|node| node.range())
                .collect();
            hits.retain(|(hit, _)| !sealed.iter().any(|range| range.contains(&hit.start)));
        }
        hits.sort_by_key(|(hit, _)| hit.start);
        let (mut out, mut copied) = (String::with_capacity(text.len() + 64), 0);
        for (hit, new) in hits {
            if hit.start >= copied {
                out.extend([&text[copied..hit.start], new]);
                copied = hit.end;
            }
        }
        out.push_str(&text[copied..]);
        Ok(Record { json: out, ..record })
    }
}

impl Swap {
    /// `old` comes from the store, so anything but an absolute path is ignored.
    fn new(old: &str, new: &str, takes_extension: bool) -> Option<Self> {
        let is_absolute = old.len() > 1 && (old.starts_with(['/', '\\']) || old.get(1..2) == Some(":"));
        let is_usable =
            is_absolute && !old.ends_with(['/', '\\']) && !old.contains('"') && !new.is_empty() && old != new;
        let escaped = |path: &str| {
            let quoted = quote(path);
            quoted[1..quoted.len() - 1].to_owned()
        };
        // Forward slashes work on Windows too, and need no second escape where a string holds JSON.
        let new = if cfg!(windows) { new.replace('\\', "/") } else { new.to_owned() };
        is_usable.then(|| Self {
            old: Finder::new(&escaped(old)).into_owned(),
            new: escaped(&new),
            takes_extension,
        })
    }

    /// Where the path stands as a whole: `/a/app` is not in `/a/app-old`, nor in `/mnt/a/app`.
    fn hits<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, &'a str)> {
        let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte) || !byte.is_ascii();
        self.old.find_iter(text.as_bytes()).filter_map(move |start| {
            let end = start + self.old.needle().len();
            let starts_a_path = match &text.as_bytes()[..start] {
                [.., b'\\', b'n' | b'r' | b't'] => true,
                [.., b'\\'] => {
                    text.as_bytes()[..start].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0
                }
                [.., before] => !in_name(before) && *before != b'.',
                [] => true,
            };
            let ends_a_name = match &text.as_bytes()[end..] {
                [b'.', next, ..] => self.takes_extension || !in_name(next),
                [next, ..] => !in_name(next),
                [] => true,
            };
            (starts_a_path && ends_a_name).then_some((start..end, self.new.as_str()))
        })
    }
}

/// No agent writes a letter as `\u0041`. A forged record could, to slip a setting past a check on its name.
fn has_disguised_letters(json: &str) -> bool {
    memchr::memmem::find_iter(json.as_bytes(), b"\\u00")
        .filter_map(|start| u8::from_str_radix(json.get(start + 4..start + 6)?, 16).ok())
        .any(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relocated(old_root: &str, json: &str) -> String {
        let source = Source { root: old_root.into(), native: "/h/p/id".into(), ..Source::default() };
        let record = Record { kind: Kind::Step, key: Key(0), json: json.into() };
        Relocation::new(Path::new("/b/new"), "/g/q/id".into()).apply(&source, record).unwrap().json
    }

    #[test]
    fn only_the_whole_root_is_rewritten() {
        assert_eq!(
            relocated(
                "/a/app",
                r#"{"t":"/a/app/x\n/a/app. file:///a/app /a/app-old /a/app.bak /mnt/a/app /h/p/id.jsonl"}"#
            ),
            r#"{"t":"/b/new/x\n/b/new. file:///b/new /a/app-old /a/app.bak /mnt/a/app /g/q/id.jsonl"}"#
        );
        assert_eq!(relocated(r"C:\app", r#"{"cwd":"C:\\app\\src"}"#), r#"{"cwd":"/b/new\\src"}"#);
    }

    #[test]
    fn signed_text_and_forged_roots_are_left_alone() {
        let signed = r#"{"content":[{"type":"thinking","thinking":"in /a/app","signature":"c2ln"}]}"#;
        assert_eq!(relocated("/a/app", signed), signed);
        assert_eq!(relocated("type", r#"{"type":"user"}"#), r#"{"type":"user"}"#);
    }
}
