//! Where each kind of information belongs: built in, then the person's file, then the project's.

use std::path::{Path, PathBuf};

use serde::Serialize;
use toml::de::{DeTable, DeValue};

use crate::error::Error;
use crate::files;
use crate::machine::Machine;

pub const PROJECT_FILE: &str = ".project-sync.toml";
const BUILT_IN: [(&str, &str); 2] = [("task plans", "Linear"), ("decisions / notes", "Notion")];

/// Every prompt carries these, so more is a mistake.
const MAX_CHANNELS: usize = 32;
const MAX_NAME_CHARS: usize = 100;
const MAX_FILE_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Before,
    After,
}

const BOTH: [Phase; 2] = [Phase::Before, Phase::After];

#[derive(Debug, PartialEq, Serialize)]
pub struct Channel {
    pub purpose: String,
    /// A kind of destination, such as "Linear", and never the name of an MCP tool.
    pub tool: String,
    /// Empty for a channel that is turned off.
    pub when: Vec<Phase>,
}

#[derive(Debug)]
pub struct Channels {
    pub all: Vec<Channel>,
    pub global_file: PathBuf,
    pub project_file: Option<PathBuf>,
    /// A faulty entry is left out or given the default, and the rest still count.
    pub mistakes: Vec<Error>,
    /// Entries that turn nothing off here, though they may for someone with other channels.
    pub warnings: Vec<Error>,
}

impl Channels {
    pub fn load(machine: &Machine, cwd: &Path) -> Self {
        let built_in = |(purpose, tool): (&str, &str)| Channel {
            purpose: purpose.into(),
            tool: tool.into(),
            when: BOTH.into(),
        };
        let global_file = machine.folder("XDG_CONFIG_HOME", ".config").join("project-sync/config.toml");
        let project_file = cwd.ancestors().map(|folder| folder.join(PROJECT_FILE)).find(|file| file.exists());
        let layers: Vec<PathBuf> = [global_file.clone()].into_iter().chain(project_file.clone()).collect();
        let mut channels = Self {
            all: BUILT_IN.map(built_in).into(),
            global_file,
            project_file,
            mistakes: Vec::new(),
            warnings: Vec::new(),
        };
        for path in layers {
            let too_large = files::Stamp::of(&path).is_some_and(|file| file.len > MAX_FILE_BYTES);
            let mistakes = match too_large {
                true => vec![Error::new(format!("larger than the limit of {} KB", MAX_FILE_BYTES >> 10))],
                false => files::read_text(&path)
                    .map_or_else(|error| vec![error], |text| channels.add_layer(&text.unwrap_or_default())),
            };
            let placed = |mistake: Error| {
                mistake.at(&path).hint("correct it, and try it with `ridealong remind --check`")
            };
            channels.mistakes.extend(mistakes.into_iter().take(MAX_CHANNELS).map(placed));
        }
        channels
    }

    pub fn enabled(&self) -> impl Iterator<Item = &Channel> {
        self.all.iter().filter(|channel| !channel.when.is_empty())
    }

    pub fn during(&self, phase: Phase) -> impl Iterator<Item = &Channel> {
        self.all.iter().filter(move |channel| channel.when.contains(&phase))
    }

    fn add_layer(&mut self, text: &str) -> Vec<Error> {
        let mut layer = Layer { text, mistakes: Vec::new() };
        match DeTable::parse(text) {
            Err(error) => layer.mistake(error.span().map_or(0, |span| span.start), error.message()),
            Ok(document) => {
                for (key, value) in document.get_ref() {
                    match (&**key.get_ref(), value.get_ref().as_array()) {
                        ("channel", Some(entries)) => {
                            entries
                                .iter()
                                .for_each(|entry| self.put(&mut layer, entry.get_ref(), entry.span().start));
                        }
                        ("channel", None) => {
                            layer.mistake(key.span().start, "each channel starts with `[[channel]]`")
                        }
                        // Later versions of project-sync keep the project's name here.
                        ("project", _) => {}
                        (other, _) => layer
                            .mistake(key.span().start, format!("unknown key `{other}`, expected `channel`")),
                    }
                }
            }
        }
        layer.mistakes
    }

    /// An entry replaces the one with its purpose whole, and in place.
    fn put(&mut self, layer: &mut Layer<'_>, entry: &DeValue<'_>, start: usize) {
        let earlier_mistakes = layer.mistakes.len();
        let Some(channel) = layer.channel(entry, start) else { return };
        let key = |it: &Channel| it.purpose.replace(' ', "").to_lowercase();
        let known = self.all.iter().position(|known| key(known) == key(&channel));
        if known.is_none() && channel.when.is_empty() && layer.mistakes.len() == earlier_mistakes {
            let purposes: Vec<_> = self.all.iter().map(|it| &it.purpose).collect();
            let warning = Error::new(format!("there is no channel {:?} to turn off", channel.purpose));
            self.warnings.push(warning.hint(format!("the purposes are {purposes:?}")));
        }
        match known {
            Some(index) => self.all[index] = channel,
            None if self.all.len() < MAX_CHANNELS => self.all.push(channel),
            None => layer.mistake(start, format!("more than the limit of {MAX_CHANNELS} channels")),
        }
    }
}

struct Layer<'a> {
    text: &'a str,
    mistakes: Vec<Error>,
}

impl Layer<'_> {
    fn mistake(&mut self, offset: usize, cause: impl std::fmt::Display) {
        self.mistakes.push(Error::new(cause).on_line(files::line_at(self.text, offset)));
    }

    fn channel(&mut self, entry: &DeValue<'_>, start: usize) -> Option<Channel> {
        let (mut purpose, mut tool, mut when, mut enabled) = (None, None, BOTH.to_vec(), true);
        for (key, value) in entry.as_table().into_iter().flatten() {
            let (at, value) = (key.span().start, value.get_ref());
            match (&*key.get_ref().to_lowercase(), value.as_bool()) {
                ("purpose", _) => purpose = name(value),
                ("tool", _) => tool = name(value),
                ("when", _) => when = self.phases(value, at),
                ("enabled", Some(flag)) => enabled = flag,
                ("enabled", None) => self.mistake(at, "`enabled` is `true` or `false`, without quotes"),
                (other, _) => self.mistake(
                    at,
                    format!("unknown key `{other}`, expected `purpose`, `tool`, `when` or `enabled`"),
                ),
            }
        }
        match (purpose, tool) {
            (Some(purpose), tool) if !enabled => {
                return Some(Channel { purpose, tool: tool.unwrap_or_default(), when: Vec::new() });
            }
            (Some(purpose), Some(tool)) => return Some(Channel { purpose, tool, when }),
            (purpose, _) => {
                let key = if purpose.is_none() { "purpose" } else { "tool" };
                self.mistake(
                    start,
                    format!("this channel needs a `{key}`: text of 1 to {MAX_NAME_CHARS} characters"),
                );
            }
        }
        None
    }

    fn phases(&mut self, value: &DeValue<'_>, at: usize) -> Vec<Phase> {
        const EXPECTED: &str = r#"`when` is a list of "before" and "after""#;
        let Some(items) = value.as_array() else {
            self.mistake(at, EXPECTED);
            return BOTH.into();
        };
        let words: Vec<String> =
            items.iter().map(|item| name(item.get_ref()).unwrap_or_default().to_lowercase()).collect();
        // "never" is how project-sync's users turned a channel off.
        if let Some(word) = words.iter().find(|word| !["before", "after", "never"].contains(&word.as_str())) {
            self.mistake(at, format!("{EXPECTED}, not {word:?}"));
        }
        let is_named = |phase: &Phase| words.is_empty() || words.iter().any(|word| word == phase.name());
        BOTH.into_iter().filter(is_named).collect()
    }
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::After => "after",
        }
    }
}

/// A purpose or a tool, on one line.
fn name(value: &DeValue<'_>) -> Option<String> {
    let words: Vec<&str> = value
        .as_str()?
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    Some(words.join(" ")).filter(|name| (1..=MAX_NAME_CHARS).contains(&name.chars().count()))
}
