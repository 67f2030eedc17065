//! References to environment variables: `${env:NAME}` in the source, and each agent's own spelling.

use std::ops::Range;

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
}

pub const SOURCE: Syntax = Syntax::DollarEnv;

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
            let (name, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
            let end = start + open.len() + name.len() + close.len();
            (is_name(name) && after.starts_with(close)).then_some((start..end, name))
        })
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
