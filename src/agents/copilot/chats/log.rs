//! Replays a chat file: one JSON object, or a log of operations on it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::json::{Json, Node, quote};

pub const VERSION: u64 = 3;
/// Any line can take back the requests before it, so none is known until the end. Past this many bytes they
/// wait in a nameless temporary file.
const HELD_BYTES: usize = 16 << 20;

/// JSON that is taken apart only where an operation reaches into it.
enum Value {
    Text(String),
    Object(Vec<(String, Value)>),
    Array(Vec<Value>),
}

impl Value {
    fn of(node: Node<'_>) -> Self {
        Self::Text(if node.exists() { node.raw() } else { "null" }.to_owned())
    }

    fn open(&mut self) -> Result<&mut Self> {
        if let Self::Text(text) = self {
            let json = Json::parse_str(text)?;
            let children = json.root().children();
            *self = match json.root() {
                root if root.is_array() => Self::Array(children.map(Self::of).collect()),
                root if root.is_object() => {
                    Self::Object(children.map(|it| (it.key().into(), Self::of(it))).collect())
                }
                _ => return Err(malformed("an operation reaches into a value that is not there")),
            };
        }
        Ok(self)
    }

    fn child(&mut self, step: Node<'_>) -> Result<&mut Self> {
        match self.open()? {
            Self::Object(members) => {
                let index = members.iter().position(|(name, _)| name == step.word()).unwrap_or_else(|| {
                    members.push((step.text(), Self::Text(String::new())));
                    members.len() - 1
                });
                Ok(&mut members[index].1)
            }
            Self::Array(items) if step.parse().is_some_and(|index: usize| index < items.len()) => {
                Ok(&mut items[step.parse().unwrap_or(0)])
            }
            _ => Err(malformed("an operation names an item that is not there")),
        }
    }

    /// Empty text is a member that is not set.
    fn is_unset(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_empty() || text == "null")
    }

    fn write(&self, out: &mut String) {
        match self {
            Self::Text(text) => out.push_str(if text.is_empty() { "null" } else { text }),
            Self::Object(members) => {
                out.push('{');
                for (index, (name, value)) in
                    members.iter().filter(|(_, value)| !value.is_unset()).enumerate()
                {
                    out.extend([if index > 0 { "," } else { "" }, &quote(name), ":"]);
                    value.write(out);
                }
                out.push('}');
            }
            Self::Array(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    item.write(out);
                }
                out.push(']');
            }
        }
    }
}

/// A line of the log, and how many requests there were before it. A replay can start at any.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Start {
    pub offset: u64,
    pub line: usize,
    pub requests: usize,
}

pub struct Request {
    value: Value,
    /// Where its text is, if not in `value`.
    parked: Option<(Rc<File>, Range<u64>)>,
    /// The line that added it.
    pub start: Start,
}

impl Request {
    pub fn json(&self) -> Result<String> {
        let mut text = String::new();
        let Some((file, range)) = &self.parked else {
            self.value.write(&mut text);
            return Ok(text);
        };
        (&**file).seek(SeekFrom::Start(range.start))?;
        (&**file).take(range.end - range.start).read_to_string(&mut text)?;
        Ok(text)
    }

    fn park(&mut self, file: &Rc<File>) -> Result<()> {
        let (text, start) = (self.json()?, (&**file).seek(SeekFrom::End(0))?);
        (&**file).write_all(text.as_bytes())?;
        (self.value, self.parked) =
            (Value::Text(String::new()), Some((file.clone(), start..start + text.len() as u64)));
        Ok(())
    }

    fn value(&mut self) -> Result<&mut Value> {
        if self.parked.is_some() {
            (self.value, self.parked) = (Value::Text(self.json()?), None);
        }
        Ok(&mut self.value)
    }
}

/// A chat's requests and title. The rest of its state, drafts and approvals among it, is never held.
#[derive(Default)]
pub struct Replay {
    /// How many requests came before the first line that was replayed.
    pub earlier: usize,
    pub requests: Vec<Request>,
    pub title: Option<String>,
    /// Whether an operation took some of the earlier requests away.
    pub rewound: bool,
    has_state: bool,
    held_bytes: usize,
}

impl Replay {
    pub fn from(start: Start) -> Self {
        Self { earlier: start.requests, has_state: start.offset > 0, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.earlier + self.requests.len()
    }

    pub fn set_state(&mut self, state: Node<'_>, start: Start) -> Result<()> {
        if let Some(version) = state.get("version").parse::<u64>().filter(|&version| version > VERSION) {
            let cause =
                format!("a chat in VS Code's format {version}, and this ridealong reads format {VERSION}");
            return Err(Error::new(cause).hint("upgrade ridealong"));
        }
        if !state.get("requests").is_array() {
            return Err(malformed("it has no list of requests"));
        }
        (self.has_state, self.title) = (true, state.get("customTitle").parse());
        self.splice(Some(0), state.get("requests"), start);
        Ok(())
    }

    fn splice(&mut self, keep: Option<usize>, new: Node<'_>, start: Start) {
        if let Some(keep) = keep {
            self.rewound |= keep < self.earlier;
            self.requests.truncate(keep.saturating_sub(self.earlier));
        }
        self.requests.extend(new.children().map(|request| Request {
            value: Value::of(request),
            parked: None,
            start,
        }));
    }

    /// Applies the line that lies at `offset`.
    pub fn apply(&mut self, row: &Json<'_>, offset: u64, line: usize) -> Result<()> {
        if self.held_bytes > HELD_BYTES {
            let file = Rc::new(tempfile::tempfile()?);
            self.requests.iter_mut().filter(|it| it.parked.is_none()).try_for_each(|it| it.park(&file))?;
            self.held_bytes = 0;
        }
        self.held_bytes += row.text().len();
        let (kind, new, keep) = (row.get("kind").raw(), row.get("v"), row.get("i").parse());
        let (path, start): (Vec<_>, _) =
            (row.get("k").children().collect(), Start { offset, line, requests: self.len() });
        match (kind, path.first().map(|step| step.word()), path.get(1)) {
            ("0", ..) => return self.set_state(new, start),
            ("", ..) => return Err(malformed("a line is no operation")),
            _ if !matches!(kind, "1" | "2" | "3") => {
                return Err(Error::new(format!("an operation of an unknown kind, {kind:.20}"))
                    .hint("upgrade ridealong"));
            }
            _ if !self.has_state => return Err(malformed("it does not begin with the chat's state")),
            (_, Some("customTitle"), _) => self.title = new.parse(),
            ("2", Some("requests"), None) => self.splice(keep, new, start),
            (_, Some("requests"), None) if new.is_array() => self.splice(Some(0), new, start),
            (_, Some("requests"), index) => {
                let absent = || malformed("an operation names a request that is not there");
                let index: usize = index.and_then(|index| index.parse()).ok_or_else(absent)?;
                let Some(index) = index.checked_sub(self.earlier) else { return Ok(()) };
                let request = self.requests.get_mut(index).ok_or_else(absent)?.value()?;
                let target = path[2..].iter().try_fold(request, |value, step| value.child(*step))?;
                if kind != "2" {
                    *target = Value::of(new);
                } else if target.is_unset() {
                    *target = Value::Array(new.children().map(Value::of).collect());
                } else if let Value::Array(items) = target.open()? {
                    items.truncate(keep.unwrap_or(usize::MAX));
                    items.extend(new.children().map(Value::of));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether VS Code has written all that it will of a request. The older format calls a running one cancelled.
pub fn is_finished(request: &Json<'_>) -> bool {
    let has_result = request.get("result").is_object();
    match request.get("modelState").get("value").raw() {
        "0" | "4" => false,
        "2" => has_result,
        "" => {
            has_result
                || request.get("isCanceled").is_true()
                || request.get("response").children().next().is_some()
        }
        _ => true,
    }
}

pub fn malformed(cause: &str) -> Error {
    Error::new(format!("malformed chat: {cause}"))
        .hint("VS Code cannot open it either; repair it, or move it away and run `ridealong chat restore`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parked_request_can_still_be_changed() {
        let mut replay = Replay::default();
        for line in [
            r#"{"kind":0,"v":{"requests":[{"a":1,"b":[1,2]},{"c":1}]}}"#,
            r#"{"kind":2,"k":["requests",0,"b"],"i":1,"v":[3]}"#,
            r#"{"kind":3,"k":["requests",0,"a"]}"#,
        ] {
            replay.apply(&Json::parse_str(line).unwrap(), 0, 0).unwrap();
            replay.held_bytes = HELD_BYTES + 1;
        }
        assert!(replay.requests[1].parked.is_some());
        assert_eq!(
            Vec::from_iter(replay.requests.iter().flat_map(Request::json)),
            [r#"{"b":[1,3]}"#, r#"{"c":1}"#]
        );
    }
}
