//! Markdown with YAML front matter. What is not changed is written back as it was typed.

use serde_json::{Map, Value};

use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub fields: Map<String, Value>,
    pub body: String,
    /// The lines between the fences.
    typed: String,
    /// They are not YAML, and were read as one `key: text` to a line, as agents do.
    loose: bool,
}

impl PartialEq for Page {
    fn eq(&self, other: &Self) -> bool {
        self.fields == other.fields && self.body.trim_matches('\n') == other.body.trim_matches('\n')
    }
}

impl Page {
    pub fn new(fields: Map<String, Value>, body: &str) -> Self {
        Self { fields, body: body.to_owned(), ..Self::default() }
    }

    /// `text` has no byte order mark, and its lines end in LF.
    pub fn parse(text: &str) -> Result<Self> {
        let is_fence = |line: &&str| line.trim_end() == "---";
        let mut lines = text.split_inclusive('\n');
        if !lines.next().is_some_and(|line| is_fence(&line)) {
            return Ok(Self { body: text.to_owned(), ..Self::default() });
        }
        if !lines.clone().any(|line| is_fence(&line)) {
            return Err(Error::new("the front matter is never closed")
                .on_line(1)
                .hint("end it with a line `---`"));
        }
        let typed: String = lines.by_ref().take_while(|line| !is_fence(line)).collect();
        let strict = parse_fields(&typed);
        let loose = strict.is_none();
        let fields = strict.unwrap_or_else(|| loose_fields(&typed));
        Ok(Self { fields, body: lines.collect(), typed, loose })
    }

    /// This page with other content. The fields that stay keep their comments, order and quoting.
    pub fn with(&self, fields: Map<String, Value>, body: String) -> Result<Self> {
        if fields == self.fields && !self.loose {
            return Ok(Self { fields, body, typed: self.typed.clone(), loose: false });
        }
        let (mut typed, mut written) = (String::new(), Vec::new());
        for (key, lines) in blocks(&self.typed) {
            let Some(key) = key else {
                typed += lines;
                continue;
            };
            match fields.get(key) {
                Some(value) if !self.loose && self.fields.get(key) == Some(value) => typed += lines,
                Some(value) => typed += &to_yaml(&serde_json::json!({ key: value }))?,
                None => {}
            }
            written.push(key);
        }
        for (key, value) in fields.iter().filter(|(key, _)| !written.contains(&key.as_str())) {
            typed += &to_yaml(&serde_json::json!({ key: value }))?;
        }
        // Anchors and flow style tie lines together, so that they cannot be edited one by one.
        if fields.is_empty() || parse_fields(&typed).as_ref() != Some(&fields) {
            typed.clear();
        }
        Ok(Self { fields, body, typed, loose: false })
    }

    pub fn text(&self) -> Result<String> {
        let Self { fields, body, typed, loose } = self;
        Ok(match fields.is_empty() {
            true if !body.starts_with("---") => body.clone(),
            true => format!("---\n---\n{body}"),
            false if typed.is_empty() || *loose => {
                format!("---\n{}---\n{body}", to_yaml(&fields.clone().into())?)
            }
            false => format!("---\n{typed}---\n{body}"),
        })
    }
}

pub fn parse_yaml(text: &str) -> Result<Value> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(Error::new)
}

pub fn to_yaml(value: &Value) -> Result<String> {
    serde_saphyr::to_string(value).map_err(Error::new)
}

fn parse_fields(typed: &str) -> Option<Map<String, Value>> {
    match parse_yaml(typed).ok()? {
        Value::Object(fields) => Some(fields),
        Value::Null => Some(Map::new()),
        _ => None,
    }
}

/// Reads each field alone, so that one with a stray colon does not spoil a list beside it.
fn loose_fields(typed: &str) -> Map<String, Value> {
    let field = |(key, lines): (Option<&str>, &str)| {
        let (key, (_, rest)) = (key?, lines.split_once(':')?);
        let parsed = parse_fields(lines).and_then(|mut alone| alone.remove(key));
        Some((key.to_owned(), parsed.unwrap_or_else(|| rest.trim().into())))
    };
    blocks(typed).into_iter().filter_map(field).collect()
}

/// Cuts front matter into top-level fields, each with its key, and the comments between them.
fn blocks(typed: &str) -> Vec<(Option<&str>, &str)> {
    let (mut starts, mut offset) = (Vec::new(), 0);
    for line in typed.split_inclusive('\n') {
        if line.starts_with('#') || starts.is_empty() && !line.contains(':') {
            starts.push((None, offset));
        } else if let Some((key, _)) = line.split_once(':').filter(|_| !line.starts_with([' ', '\t', '-'])) {
            starts.push((Some(key.trim().trim_matches(['"', '\''])), offset));
        }
        offset += line.len();
    }
    let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([typed.len()]);
    starts.iter().zip(ends).map(|(&(key, start), end)| (key, &typed[start..end])).collect()
}
