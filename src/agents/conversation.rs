//! What was said and done in a chat, in words that fit every agent.

use jiff::Timestamp;
use serde::Serialize;

use crate::files::json::{Json, LazyText, Node};
use crate::words::gist;

const SUBJECT_CHARS: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    pub time: Option<Timestamp>,
    #[serde(flatten)]
    pub what: What,
}

impl Event {
    pub fn all_at(time: Option<Timestamp>, said: Vec<What>) -> Vec<Self> {
        said.into_iter().map(|what| Self { time, what }).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum What {
    /// What the person typed to start a turn.
    Prompt(String),
    Reply(String),
    Thought(String),
    Call(Call),
    Outcome(Outcome),
    /// Text from the agent's program, such as the summary of a compacted chat.
    Notice(String),
}

/// An agent may report one call twice under the same id; the later report knows more.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Call {
    /// Empty if the agent gives calls no id.
    pub id: String,
    /// The agent's name for the tool.
    pub tool: String,
    /// The arguments, as the agent wrote them.
    pub input: String,
    pub action: Action,
}

impl Call {
    /// What a call was about, in a few words, with its paths from `root`.
    pub fn subject(&self, root: &str) -> String {
        let text = match &self.action {
            Action::Shell(line) => line.clone(),
            Action::Read(path) => path.clone(),
            Action::Edit(edits) => {
                let mut paths: Vec<&str> = edits.iter().map(|edit| &*edit.path).collect();
                paths.dedup();
                paths.join(", ")
            }
            Action::Plan { text, .. } => {
                text.trim_start_matches(['#', ' ', '\n']).lines().next().unwrap_or_default().to_owned()
            }
            Action::Mcp { .. } | Action::Other => match Json::parse_str(&self.input) {
                Ok(json) => json.root().descendants().find_map(Node::string).unwrap_or_default().into_owned(),
                Err(_) => self.input.clone(),
            },
        };
        gist(&if root.is_empty() { text } else { text.replace(&format!("{root}/"), "") }, SUBJECT_CHARS)
    }
}

/// A call may have two: it failed if either says so.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome {
    pub call: String,
    pub text: LazyText,
    pub failed: bool,
}

impl Outcome {
    /// The id of its call, if that failed and has one.
    pub fn failed_call(self) -> Option<String> {
        Some(self.call).filter(|call| self.failed && !call.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Shell(String),
    Read(String),
    Edit(Vec<FileEdit>),
    Mcp {
        server: String,
        tool: String,
    },
    /// Puts a plan before the person.
    Plan {
        text: String,
        file: Option<String>,
    },
    Other,
}

/// Text replaced in a file. `old` is empty when the file is written whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct FileEdit {
    pub path: String,
    pub old: LazyText,
    pub new: LazyText,
}

impl Action {
    /// Reads a tool name of the form `mcp__<server>__<tool>`.
    pub fn mcp(name: &str) -> Option<Self> {
        let (server, tool) = name.strip_prefix("mcp__")?.split_once("__")?;
        Some(Self::Mcp { server: server.to_owned(), tool: tool.to_owned() })
    }

    /// Reads a patch in the `*** Begin Patch` format, as one edit for each hunk.
    pub fn patch(patch: &str) -> Self {
        let mut edits: Vec<FileEdit> = Vec::new();
        for line in patch.lines() {
            let headers = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];
            if let Some(path) = headers.iter().find_map(|header| line.strip_prefix(header)) {
                edits.push(FileEdit { path: path.trim().to_owned(), ..FileEdit::default() });
            } else if let Some(edit) = edits.last_mut() {
                if let Some(path) = line.strip_prefix("*** Move to: ") {
                    edit.path = path.trim().to_owned();
                } else if line.starts_with("@@") && edit.old.len() + edit.new.len() > 0 {
                    let path = edit.path.clone();
                    edits.push(FileEdit { path, ..FileEdit::default() });
                } else {
                    edit.add_diff_line(line);
                }
            }
        }
        Self::Edit(edits)
    }
}

impl FileEdit {
    pub fn from_nodes(path: Node<'_>, old: Node<'_>, new: Node<'_>) -> Self {
        Self { path: path.text(), old: old.lazy_text(), new: new.lazy_text() }
    }

    /// Takes a line of a hunk: one that starts with `-`, `+` or a space.
    pub fn add_diff_line(&mut self, line: &str) {
        for (marks, side) in [(['-', ' '], &mut self.old), (['+', ' '], &mut self.new)] {
            if let Some(text) = line.strip_prefix(marks) {
                side.push_str(text);
                side.push_str("\n");
            }
        }
    }
}

/// The text of a message's content, which is a string or a list of parts that may have a `text`.
pub fn text_of(content: Node<'_>) -> String {
    if content.is_string() {
        return content.text();
    }
    content.children().filter_map(|part| part.get("text").string()).collect::<Vec<_>>().join("\n")
}

pub fn lazy_text_of(content: Node<'_>) -> LazyText {
    if content.is_string() { content.lazy_text() } else { text_of(content).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_gives_an_edit_for_each_hunk() {
        let patch = "*** Begin Patch\n*** Add File: a\n+one\n*** Update File: b\n@@\n x\n-y\n+z\n@@ fn\n+w\n*** End Patch";
        let edit = |path: &str, old: &str, new: &str| FileEdit {
            path: path.into(),
            old: old.into(),
            new: new.into(),
        };
        let expected = vec![edit("a", "", "one\n"), edit("b", "x\ny\n", "x\nz\n"), edit("b", "", "w\n")];
        assert_eq!(Action::patch(patch), Action::Edit(expected));
    }
}
