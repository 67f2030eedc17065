use serde_json::{Value, json};

use crate::agents::chats::NativeChat;
use crate::agents::resume::{Exchange, Resume, Takes, new_uuid, with_id};

pub static RESUME: Resume =
    Resume { open: |chat| with_id(&["gemini", "--resume"], chat), takes: Takes::Records(records) };

fn records(_: &NativeChat, exchanges: &[Exchange]) -> Vec<Value> {
    let row = |(is_prompt, time, text): (bool, String, &str)| {
        let (kind, content) = match is_prompt {
            // On resuming, it leaves out a prompt that looks like one of its own commands.
            true if text.trim_start().starts_with(['/', '?']) => {
                ("user", json!([{ "text": format!("> {text}") }]))
            }
            true => ("user", json!([{ "text": text }])),
            false => ("gemini", json!(text)),
        };
        json!({ "id": new_uuid(), "timestamp": time, "type": kind, "content": content })
    };
    exchanges.iter().flat_map(Exchange::messages).map(row).collect()
}
