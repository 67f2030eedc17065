//! References: `${env:NAME}` and `${secret:KEY}` in the source, and each agent's own spelling of a variable.

use std::ops::Range;

use crate::error::Result;
use crate::vault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `${env:NAME}`, as in the source.
    DollarEnv,
    /// `${NAME}`
    Dollar,
    /// `{env:NAME}`
    BraceEnv,
    /// `${{ secrets.NAME }}`
    Secrets,
    /// `${secret:KEY}`, which no agent expands.
    Vault,
}

pub const SOURCE: Syntax = Syntax::DollarEnv;
pub const SECRET: Syntax = Syntax::Vault;

/// Whether shells and agents take `name` for a variable's.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Syntax {
    fn delimiters(self) -> (&'static str, &'static str) {
        match self {
            Self::DollarEnv => ("${env:", "}"),
            Self::Dollar => ("${", "}"),
            Self::BraceEnv => ("{env:", "}"),
            Self::Secrets => ("${{ secrets.", " }}"),
            Self::Vault => ("${secret:", "}"),
        }
    }

    pub fn spell(self, name: &str) -> String {
        let (open, close) = self.delimiters();
        format!("{open}{name}{close}")
    }

    /// The references in `text`: where each stands, and the name in it.
    pub fn find(self, text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
        let (open, close) = self.delimiters();
        text.match_indices(open).filter_map(move |(start, _)| {
            let rest = &text[start + open.len()..];
            let (name, after) =
                rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))?);
            let is_valid = if self == Self::Vault { vault::is_key(name) } else { is_name(name) };
            let end = start + open.len() + name.len() + close.len();
            (is_valid && after.starts_with(close)).then_some((start..end, name))
        })
    }

    pub fn occurs_in(self, text: &str) -> bool {
        self.find(text).next().is_some()
    }

    /// The name, if `text` is one reference and nothing else.
    pub fn whole(self, text: &str) -> Option<&str> {
        self.find(text).next().filter(|(range, _)| range.len() == text.len()).map(|(_, name)| name)
    }

    /// Replaces each reference with what `with` makes of the text before it and its name.
    pub fn replace(self, text: &str, mut with: impl FnMut(&str, &str) -> String) -> String {
        let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
        for (range, name) in self.find(text) {
            out += &text[copied..range.start];
            out += &with(&text[..range.start], name);
            copied = range.end;
        }
        out + &text[copied..]
    }

    pub fn translate(self, text: &str, to: Self) -> String {
        self.replace(text, |_, name| to.spell(name))
    }
}

pub enum Reference<'a> {
    Secret(&'a str),
    Variable(&'a str),
    /// `${NAME}` or `${NAME:-default}`, which the source passes through.
    Plain {
        name: &'a str,
        default: Option<&'a str>,
    },
}

/// Replaces the references that `value` has a text for. It takes one pass, so no value is read for references.
pub fn expand(text: &str, mut value: impl FnMut(Reference) -> Result<Option<String>>) -> Result<String> {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find("${") {
        let Some(whole) = rest[start..].find('}').map(|end| &rest[start..=start + end]) else { break };
        let inner = &whole[2..whole.len() - 1];
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, it)| (name, Some(it)));
        let reference = (SECRET.whole(whole).map(Reference::Secret))
            .or(SOURCE.whole(whole).map(Reference::Variable))
            .or((is_name(name) && !inner.contains("${")).then_some(Reference::Plain { name, default }));
        let (replacement, length) = match reference.map(&mut value).transpose()?.flatten() {
            Some(replacement) => (replacement, whole.len()),
            None => ("${".into(), 2),
        };
        out.extend([&rest[..start], &replacement]);
        rest = &rest[start + length..];
    }
    Ok(out + rest)
}

/// A command whose references the shell expands, also where they stand in single quotes.
pub fn for_shell(command: &str) -> String {
    SOURCE.replace(command, |before, name| {
        let variable = Syntax::Dollar.spell(name);
        if ends_in_single_quotes(before) { format!("'\"{variable}\"'") } else { variable }
    })
}

fn ends_in_single_quotes(command: &str) -> bool {
    let (mut quote, mut chars) = (None, command.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => drop(chars.next()),
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
    }
    quote == Some('\'')
}
