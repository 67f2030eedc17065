use serde_json::{Value, json};

use crate::agents::chats::NativeChat;
use crate::agents::resume::{Exchange, Resume, Takes, new_uuid};

pub static RESUME: Resume = Resume {
    open: |chat| Some(vec!["copilot".to_owned(), format!("--resume={}", chat.id)]),
    takes: Takes::Records(records),
};

fn records(_: &NativeChat, exchanges: &[Exchange]) -> Vec<Value> {
    let row = |(is_prompt, time, text)| {
        let kind = if is_prompt { "user.message" } else { "assistant.message" };
        json!({ "type": kind, "id": new_uuid(), "timestamp": time, "data": { "messageId": new_uuid(), "content": text } })
    };
    exchanges.iter().flat_map(Exchange::messages).map(row).collect()
}
