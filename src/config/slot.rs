//! The unit of ownership, what it can hold, and where that came from.

use std::borrow::Cow;
use std::fmt;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::agents::config::hook;
use crate::error::{Context, Error, Result};
use crate::files;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub path: PathBuf,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Whole,
    Entry {
        root: String,
        id: String,
    },
    /// Handlers have no names, so a digest of the matcher and the command stands for one.
    Handler {
        event: String,
        key: u64,
    },
    /// A value below more keys than an entry has.
    Setting {
        keys: Vec<String>,
    },
    /// One element of a list, which is known by what it is.
    Element {
        keys: Vec<String>,
        json: String,
    },
}

impl Part {
    pub fn handler(event: &str, element: &Value) -> Self {
        let (matcher, command) = hook::identity(element);
        Self::Handler { event: event.to_owned(), key: xxh3_64(format!("{matcher}\0{command}").as_bytes()) }
    }

    pub fn keys(&self) -> Option<[&str; 2]> {
        match self {
            Self::Whole | Self::Setting { .. } | Self::Element { .. } => None,
            Self::Entry { root, id } => Some([root, id]),
            Self::Handler { event, .. } => Some([hook::ROOT, event]),
        }
    }
}

impl Slot {
    pub fn whole(path: PathBuf) -> Self {
        Self { path, part: Part::Whole }
    }

    /// The JSON pointer within a shared file.
    pub fn pointer(&self) -> Option<String> {
        let step = |key: &str| format!("/{}", key.replace('~', "~0").replace('/', "~1"));
        match &self.part {
            Part::Setting { keys } | Part::Element { keys, .. } => {
                Some(keys.iter().map(|key| step(key)).collect())
            }
            part => part.keys().map(|keys| keys.map(step).concat()),
        }
    }
}

/// A file's bytes and its permission bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub bytes: Arc<[u8]>,
    pub mode: u32,
}

impl Blob {
    pub fn new(text: String) -> Self {
        Self { bytes: text.into_bytes().into(), mode: 0o644 }
    }

    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(metadata) = files::optional(fs::metadata(path)).at(path)? else { return Ok(None) };
        Ok(Some(Self { bytes: files::read_seen(path, &metadata)?.into(), mode: mode(&metadata) }))
    }

    pub fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }

    pub fn verbatim(&self) -> Result<&str> {
        str::from_utf8(&self.bytes).map_err(|_| Error::new("not UTF-8 text").hint("save it as UTF-8 text"))
    }

    /// The text without a byte order mark, and with LF line ends.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        let text = self.verbatim()?.trim_start_matches('\u{feff}');
        Ok(files::with_lf(text))
    }

    pub fn digest(&self) -> u64 {
        xxh3_64_with_seed(&self.bytes, self.is_executable().into())
    }
}

#[cfg(unix)]
fn mode(metadata: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o777
}

#[cfg(not(unix))]
fn mode(_: &Metadata) -> u32 {
    0o644
}

#[derive(Clone, Debug)]
pub enum Content {
    File(Blob),
    Value(Value),
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a), Self::File(b)) => a.bytes == b.bytes && a.is_executable() == b.is_executable(),
            (Self::Value(a), Self::Value(b)) => a == b,
            _ => false,
        }
    }
}

impl Content {
    pub fn digest(&self) -> u64 {
        match self {
            Self::File(blob) => blob.digest(),
            Self::Value(value) => xxh3_64(sorted(value).to_string().as_bytes()),
        }
    }

    /// A digest that stays the same when an editor or git changes only the line ends or the byte order mark.
    pub fn lenient_digest(&self) -> u64 {
        match self {
            Self::File(blob) => match blob.text() {
                Ok(text) => xxh3_64_with_seed(text.as_bytes(), blob.is_executable().into()),
                Err(_) => blob.digest(),
            },
            Self::Value(_) => self.digest(),
        }
    }

    /// For a person to compare.
    pub fn display(&self) -> String {
        match self {
            Self::Value(value) => format!("{:#}\n", sorted(value)),
            Self::File(blob) => {
                let binary =
                    || format!("({} bytes, digest {:016x})\n", blob.bytes.len(), xxh3_64(&blob.bytes));
                let text = blob.text().map_or_else(|_| binary(), Cow::into_owned);
                if blob.is_executable() { format!("(executable)\n{text}") } else { text }
            }
        }
    }
}

pub fn sorted(value: &Value) -> Value {
    let mut value = value.clone();
    value.sort_all_objects();
    value
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Mcp,
    Memory,
    Skill,
    Subagent,
    Command,
    Hook,
    Lsp,
    Plugin,
    Marketplace,
}

impl Kind {
    /// Those that are rendered.
    pub const ALL: [Self; 7] =
        [Self::Mcp, Self::Memory, Self::Skill, Self::Subagent, Self::Command, Self::Hook, Self::Lsp];

    pub fn name(self) -> &'static str {
        ["mcp", "memory", "skill", "subagent", "command", "hook", "lsp", "plugin", "marketplace"]
            [self as usize]
    }

    pub fn folder(self) -> &'static str {
        ["mcp", "memory", "skills", "subagents", "commands", "hooks", "lsp", "plugins", "marketplaces"]
            [self as usize]
    }
}

/// One component of the source. A hook's name is its event.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    #[serde(rename = "component")]
    pub kind: Kind,
    pub name: String,
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.kind.name(), self.name)
    }
}
