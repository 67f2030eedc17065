//! The `.txt` transcripts of older builds, as the rows that later ones write.

use serde_json::{Map, Value, json};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Text,
    Thinking,
    Call,
    /// Dropped, as later builds drop it: nothing says where it was read.
    Result,
}

struct Block<'a> {
    section: Section,
    heading: &'a str,
    lines: Vec<&'a str>,
}

pub fn rows(text: &str) -> Vec<String> {
    let mut messages: Vec<(&str, Vec<Block<'_>>)> = Vec::new();
    for line in text.lines() {
        if let Some(role) =
            ["user", "assistant"].into_iter().find(|role| line.trim_end().strip_suffix(':') == Some(role))
        {
            messages.push((role, Vec::new()));
        } else if let Some((role, blocks)) = messages.last_mut() {
            let marks = [
                ("[Thinking]", Section::Thinking),
                ("[Tool call]", Section::Call),
                ("[Tool result]", Section::Result),
            ];
            let mark = marks
                .into_iter()
                .find_map(|(mark, section)| Some((section, line.strip_prefix(mark)?.trim())));
            // What belongs to a mark is indented.
            let continues = |block: &Block<'_>| {
                block.section == Section::Text || line.is_empty() || line.starts_with([' ', '\t'])
            };
            match (mark.filter(|_| *role == "assistant"), blocks.last_mut()) {
                (Some((section, heading)), _) => blocks.push(Block { section, heading, lines: Vec::new() }),
                (None, Some(block)) if continues(block) => block.lines.push(line),
                (None, _) => blocks.push(Block { section: Section::Text, heading: "", lines: vec![line] }),
            }
        }
    }
    let row = |(role, blocks): (&str, Vec<Block<'_>>)| {
        json!({ "role": role, "message": { "content": Vec::from_iter(blocks.iter().filter_map(Block::json)) } }).to_string()
    };
    messages.into_iter().map(row).collect()
}

impl Block<'_> {
    fn json(&self) -> Option<Value> {
        let text = [self.heading, &self.lines.join("\n")].join("\n");
        match self.section {
            Section::Text => Some(json!({ "type": "text", "text": text.trim() })),
            Section::Thinking => Some(json!({ "type": "thinking", "thinking": text.trim() })),
            Section::Call => {
                let arguments = self.lines.iter().filter_map(|line| line.trim().split_once(": "));
                let input: Map<_, _> =
                    arguments.map(|(name, value)| (name.to_owned(), value.into())).collect();
                Some(json!({ "type": "tool_use", "name": self.heading, "input": input }))
            }
            Section::Result => None,
        }
    }
}
