use serde_json::{Value, json};

use crate::agents::chats::NativeChat;
use crate::agents::resume::{Exchange, Resume, Takes, new_uuid, with_id};

pub static RESUME: Resume =
    Resume { open: |chat| with_id(&["claude", "--resume"], chat), takes: Takes::Records(records) };

fn records(chat: &NativeChat, exchanges: &[Exchange]) -> Vec<Value> {
    let mut parent = None;
    let row = |(is_prompt, time, text)| {
        let (uuid, role) = (new_uuid(), if is_prompt { "user" } else { "assistant" });
        let content = if is_prompt { json!(text) } else { json!([{ "type": "text", "text": text }]) };
        json!({
            "type": role, "uuid": uuid, "parentUuid": parent.replace(uuid.clone()), "isSidechain": false, "timestamp": time,
            "sessionId": chat.id, "cwd": chat.cwd.to_string_lossy(), "entrypoint": "cli",
            "message": { "role": role, "content": content },
        })
    };
    exchanges.iter().flat_map(Exchange::messages).map(row).collect()
}
