//! The text of each edit. The parser's own editor reflows what it touches, which cannot be undone.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde_json::Value;

const BLANKS: [char; 2] = [' ', '\t'];

/// An object or an array, as places in the text.
pub struct Container<'a> {
    text: &'a str,
    /// Between the brackets.
    inside: Range<usize>,
    entries: Vec<Range<usize>>,
}

impl<'a> Container<'a> {
    pub fn new(text: &'a str, node: &Node) -> Self {
        let entries = match node {
            Node::Object(object) => {
                object.properties.iter().map(|entry| entry.start()..entry.end()).collect()
            }
            Node::Array(array) => array.elements.iter().map(|entry| entry.start()..entry.end()).collect(),
            _ => Vec::new(),
        };
        Self { text, inside: node.start() + 1..node.end() - 1, entries }
    }

    pub fn append(&self, entries: &[(Option<&str>, &Value)]) -> String {
        let (text, newline) = (self.text, newline(self.text));
        let joined = |separator, spell: &dyn Fn(String, &Value) -> String| {
            let label =
                |key: Option<&str>| key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
            entries.iter().map(|&(key, value)| spell(label(key), value)).collect::<Vec<_>>().join(separator)
        };
        let inline = joined(", ", &|label, value| format!("{label}{value}"));
        let own_line = |indent: &str| {
            joined(",", &|label, value| format!("{newline}{indent}{label}{}", pretty(text, indent, value)))
        };
        let mut out = text.to_owned();
        let Some(last) = self.entries.last() else {
            let (start, outer) = (self.inside.start, indent_at(text, self.inside.start));
            let line = own_line(&format!("{outer}{}", indent_unit(text)));
            let is_bare = text[self.inside.clone()].trim().is_empty();
            match self.line_end(start) {
                _ if is_bare && !is_one_line(text) => {
                    out.insert_str(start, &format!("{line}{newline}{outer}"))
                }
                Some(end) => out.insert_str(end, &line),
                None => out.insert_str(start, &inline),
            }
            return out;
        };
        let comma = self.comma_after(last.end);
        let (after, tail) = comma.map_or((last.end, ""), |comma| (comma + 1, ","));
        match self.line_end(after).filter(|_| starts_line(text, last.start)) {
            Some(end) => out.insert_str(end, &(own_line(indent_at(text, last.start)) + tail)),
            None => out.insert_str(after, &format!(" {inline}{tail}")),
        }
        if comma.is_none() {
            out.insert(last.end, ',');
        }
        out
    }

    pub fn remove(&self, index: usize) -> String {
        let (text, entry) = (self.text, &self.entries[index]);
        let mut comma = self.comma_after(entry.end);
        let mut cut = entry.start..entry.end + usize::from(comma == Some(entry.end));
        if comma.is_none() && index > 0 {
            comma = self.comma_after(self.entries[index - 1].end);
        }
        let before = text[..cut.start].trim_end_matches(BLANKS);
        let after = text[cut.end..].trim_start_matches(BLANKS);
        match before.strip_suffix('\n') {
            Some(above) if after.starts_with(['\r', '\n']) => {
                cut.start = above.strip_suffix('\r').unwrap_or(above).len();
                let rest = &text[cut.end..self.inside.end];
                let closing = format!("{}{}", newline(text), indent_at(text, self.inside.start));
                if cut.start == self.inside.start && rest.trim().is_empty() && rest.starts_with(&closing) {
                    cut.end += closing.len();
                }
            }
            None if index > 0 => cut.start = before.len(),
            _ if cut.end > entry.end => cut.end = text.len() - after.len(),
            _ => {}
        }
        let mut out = text.to_owned();
        out.replace_range(cut.clone(), "");
        if let Some(comma) = comma.filter(|comma| !cut.contains(comma)) {
            out.remove(if comma < cut.start { comma } else { comma - cut.len() });
        }
        out
    }

    fn comma_after(&self, from: usize) -> Option<usize> {
        self.outside_comments(from).find(|(_, c)| *c == ',').map(|(at, _)| at)
    }

    fn line_end(&self, from: usize) -> Option<usize> {
        self.outside_comments(from).find(|(_, c)| matches!(c, '\r' | '\n')).map(|(at, _)| at)
    }

    /// The characters from `at`, which lies between entries, up to the closing bracket.
    fn outside_comments(&self, mut at: usize) -> impl Iterator<Item = (usize, char)> {
        std::iter::from_fn(move || {
            loop {
                let rest = &self.text[at..self.inside.end];
                if rest.starts_with("//") {
                    at += rest.find(['\r', '\n'])?;
                } else if let Some(comment) = rest.strip_prefix("/*") {
                    at += comment.find("*/")? + "/**/".len();
                } else {
                    let found = (at, rest.chars().next()?);
                    at += found.1.len_utf8();
                    return Some(found);
                }
            }
        })
    }
}

pub fn replace(text: &str, old: Range<usize>, value: &Value) -> String {
    let new =
        if is_one_line(text) { value.to_string() } else { pretty(text, indent_at(text, old.start), value) };
    format!("{}{new}{}", &text[..old.start], &text[old.end..])
}

/// An object with just the top-level entry whose value lies at `value`, laid out as `text` is.
pub fn isolate(text: &str, key: &str, value: Range<usize>) -> String {
    let (newline, indent) =
        if is_one_line(text) { ("", "") } else { (newline(text), indent_at(text, value.start)) };
    format!("{{{newline}{indent}{}: {}{newline}}}", Value::from(key), &text[value])
}

/// Gives an empty object to a text that holds comments at most.
pub fn add_root(text: &str) -> String {
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline(text) };
    format!("{text}{gap}{{}}{}", newline(text))
}

/// `value` over several lines, in the manner of `text`, to stand on a line that begins with `indent`.
fn pretty(text: &str, indent: &str, value: &Value) -> String {
    let unit = indent_unit(text);
    let standard = format!("{value:#}");
    let lines = standard.lines().map(|line| {
        let content = line.trim_start_matches(' ');
        unit.repeat((line.len() - content.len()) / 2) + content
    });
    lines.collect::<Vec<_>>().join(&format!("{}{indent}", newline(text)))
}

fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn is_one_line(text: &str) -> bool {
    !text.trim().contains('\n') && text.contains('"')
}

fn indent_unit(text: &str) -> &str {
    let keyed = text.lines().filter(|line| line.trim_start().starts_with('"'));
    keyed.map(|line| indent_at(line, line.len())).find(|indent| !indent.is_empty()).unwrap_or("  ")
}

fn indent_at(text: &str, at: usize) -> &str {
    let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

fn starts_line(text: &str, at: usize) -> bool {
    text[..at].trim_end_matches(BLANKS).ends_with('\n')
}
