//! Keeps literal credentials out of the source, which is made to be committed.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use crate::agents::config::server::{self, Server};
use crate::agents::config::variables::{self, Reference, SECRET, SOURCE};
use crate::config::{Content, Origin, Scope, Source};
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::redact::{KnownSecrets, Redactor};
use crate::settings::Settings;
use crate::vault::{Store, in_use};

/// A shorter value would be found everywhere.
const MIN_MASKED: usize = 6;

/// A literal that became a reference. The person has to set the variable.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Replaced {
    #[serde(flatten)]
    pub origin: Origin,
    pub variable: String,
}

pub struct Tokens<'a> {
    machine: &'a Machine,
    redactor: Redactor,
    /// The variables that the source refers to, and who does.
    users: Vec<(String, &'a Origin)>,
    /// The vaults' keys and values, the longest value first.
    secrets: Vec<(String, String)>,
    /// The variables named in this run, and the literal that each stands for.
    named: BTreeMap<String, String>,
    pub replaced: Vec<Replaced>,
}

impl<'a> Tokens<'a> {
    pub fn new(machine: &'a Machine, scope: &Scope, source: &'a Source) -> Result<Self> {
        let mut known = KnownSecrets::default();
        known.add_environment(&machine.vars);
        // What cannot be read is not known, and the commands that need a vault say why.
        let mut secrets = in_use::secrets(machine, &scope.root).unwrap_or_default();
        let keys = source.references(SECRET).into_iter().filter(|_| source.stores == [Store::Env]);
        secrets.extend(keys.filter_map(|(key, _)| machine.var(&key).map(|value| (key, value.to_owned()))));
        secrets.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        secrets.iter().for_each(|(_, value)| known.add(value));
        let redactor = Redactor::new(&Settings::load(&scope.root)?.redact, &known)?;
        Ok(Self {
            machine,
            redactor,
            users: source.references(SOURCE),
            secrets,
            named: BTreeMap::new(),
            replaced: Vec::new(),
        })
    }

    /// For showing: without credentials, and without the values of the variables that the source refers to.
    pub fn mask(&self, content: &Content) -> String {
        let mut mask = |key: &str, text: &mut String| {
            for (name, _) in &self.users {
                if let Some(value) = self.machine.var(name).filter(|value| value.len() >= MIN_MASKED) {
                    *text = text.replace(value, &format!("[value of {name}]"));
                }
            }
            *text = self.blank(key, &self.with_references(text), "[redacted]");
        };
        match content.clone() {
            Content::Value(mut value) => {
                server::visit_value("", &mut value, &mut mask);
                Content::Value(value).display()
            }
            file => {
                let mut text = file.display();
                mask("", &mut text);
                text
            }
        }
    }

    /// `text` with a reference in place of each value of a vault.
    fn with_references(&self, text: &str) -> String {
        let long = self.secrets.iter().filter(|(_, value)| value.len() >= MIN_MASKED);
        match long.into_iter().find_map(|(key, value)| Some((key, text.split_once(value.as_str())?))) {
            Some((key, (before, after))) => {
                self.with_references(before) + &SECRET.spell(key) + &self.with_references(after)
            }
            None => text.to_owned(),
        }
    }

    /// `template` as it is written to a destination, if its secrets are known.
    fn filled(&self, template: &str) -> Option<String> {
        let value = |key: &str| self.secrets.iter().find(|(known, _)| known == key).map(|(_, it)| it.clone());
        variables::expand(template, |it| Ok(if let Reference::Secret(key) = it { value(key) } else { None }))
            .ok()
    }

    fn blank(&self, key: &str, text: &str, with: &str) -> String {
        let mut blanked = text.to_owned();
        self.literals(key, text).into_iter().rev().for_each(|range| blanked.replace_range(range, with));
        blanked
    }

    /// Fails on a credential in text that has no references to put in its place.
    pub(super) fn refuse(&self, text: &str) -> Result<()> {
        let Some(first) = self.literals("", text).into_iter().next() else { return Ok(()) };
        let cause = format!("it holds a credential, after `{}`", lead(&text[..first.start]));
        Err(Error::new(cause).hint("take the credential out, then run the command again"))
    }

    pub fn replace_in_server(&mut self, origin: &Origin, old: &Server, new: &mut Server) -> Result<()> {
        let mut earlier = Vec::new();
        old.clone().visit(&mut |key, text| earlier.push((key.to_owned(), text.clone())));
        new.visit(&mut |key, text| {
            if earlier.iter().any(|(_, was)| was == text) {
                return;
            }
            let mut secret = earlier.iter().map(|(_, was)| was).filter(|was| SECRET.occurs_in(was));
            if let Some(template) = secret.find(|was| self.filled(was).as_ref() == Some(text)) {
                return *text = template.clone();
            }
            let templates =
                earlier.iter().filter(|(was_key, was)| was_key == key && SOURCE.find(was).next().is_some());
            *text = match templates.map(|(_, was)| was).find(|was| self.fills(origin, key, was, text)) {
                Some(template) => template.clone(),
                None => self.replace(origin, key, text),
            };
        });
        // What stands in its place may be an older value, which nothing would recognise.
        let kept = new.references(SECRET);
        match old.references(SECRET).into_iter().find(|key| !kept.contains(key)) {
            Some(key) => Err(Error::new(format!("the place of {} holds something else", SECRET.spell(&key)))
                .hint(format!("run `ridealong config secret set {key}`, or edit the source"))),
            None => Ok(()),
        }
    }

    /// Whether `text` is `template` with a value where the reference was: the variable's own, or any credential.
    fn fills(&mut self, origin: &Origin, key: &str, template: &str, text: &str) -> bool {
        if SOURCE.replace(template, |_, name| self.machine.var(name).unwrap_or("\0").to_owned()) == text {
            return true;
        }
        let fits = SOURCE.replace(template, |_, _| "\0".into()) == self.blank(key, text, "\0");
        let names = SOURCE.find(template).filter(|_| fits);
        self.replaced
            .extend(names.map(|(_, name)| Replaced { origin: origin.clone(), variable: name.to_owned() }));
        fits
    }

    /// `text` with a reference in place of each credential. `key` is the name or the flag that it goes by.
    pub(super) fn replace(&mut self, origin: &Origin, key: &str, text: &str) -> String {
        let text = &self.with_references(text);
        let mut out = text.clone();
        for range in self.literals(key, text).into_iter().rev() {
            let variable = self.name(origin, key, &text[range.clone()], range.len() == text.len());
            out.replace_range(range, &SOURCE.spell(&variable));
            self.replaced.push(Replaced { origin: origin.clone(), variable });
        }
        out
    }

    /// Many credentials are known only by what stands before them, so each usual way to write that is tried.
    fn literals(&self, key: &str, text: &str) -> Vec<Range<usize>> {
        let leads = if key.is_empty() {
            vec![String::new()]
        } else {
            ["=", ": ", " "].map(|gap| format!("run {key}{gap}")).into()
        };
        let is_reference = |range: &Range<usize>| {
            text[range.clone()].contains("{env:")
                || text[range.clone()].contains("${")
                || SECRET.find(text).any(|(at, _)| at.start < range.end && range.start < at.end)
        };
        let found = leads.iter().map(|lead| {
            let ranges = self
                .redactor
                .locate(&format!("{lead}{text}"))
                .into_iter()
                .filter(|it| it.start >= lead.len());
            ranges
                .map(|it| it.start - lead.len()..it.end - lead.len())
                .filter(|it| !is_reference(it))
                .collect::<Vec<_>>()
        });
        found.max_by_key(|ranges| ranges.iter().map(Range::len).sum::<usize>()).unwrap_or_default()
    }

    /// A variable that already holds `value`, or else one that holds nothing else.
    fn name(&mut self, origin: &Origin, key: &str, value: &str, is_whole: bool) -> String {
        let own = (is_whole && variables::is_name(key) && !key.contains(char::is_lowercase))
            .then(|| key.to_owned());
        let holders = self
            .named
            .iter()
            .chain(&self.machine.vars)
            .filter(|(name, held)| *held == value && variables::is_name(name));
        let holders: Vec<_> = holders.map(|(name, _)| name.clone()).collect();
        let is_telling =
            ["key", "token", "secret", "pass"].iter().any(|word| key.to_lowercase().contains(word));
        let words = format!("{}_{}", origin.name, if is_telling && is_whole { key } else { "token" });
        let words: Vec<_> =
            words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let derived = words.join("_").to_uppercase();
        let derived = if variables::is_name(&derived) { derived } else { format!("MCP_{derived}") };
        let is_free = |name: &String| {
            holders.contains(name)
                || !self.named.contains_key(name)
                    && self.machine.var(name).is_none()
                    && self.users.iter().all(|(used, by)| used != name || *by == origin)
        };
        let numbered = (2..).map(|number| format!("{derived}_{number}"));
        let mut candidates = own.into_iter().chain(holders.clone()).chain([derived.clone()]).chain(numbered);
        let name = candidates.find(is_free).unwrap_or_default();
        self.named.insert(name.clone(), value.to_owned());
        name
    }
}

/// The last few characters of the last line.
fn lead(before: &str) -> &str {
    let line = before.trim_end().rsplit('\n').next().unwrap_or_default();
    line.char_indices().rev().nth(30).map_or(line, |(at, _)| &line[at..]).trim()
}
