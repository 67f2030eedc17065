use serde_json::{Value, json};

use crate::agents::chats::NativeChat;
use crate::agents::resume::{Exchange, Resume, Takes, new_uuid, with_id};

pub static RESUME: Resume =
    Resume { open: |chat| with_id(&["codex", "resume"], chat), takes: Takes::Records(records) };

/// Each message stands twice: once for the model, and once for the display.
fn records(chat: &NativeChat, exchanges: &[Exchange]) -> Vec<Value> {
    let row = |time: &str, kind: &str, payload: Value| json!({ "timestamp": time, "ordinal": 0, "type": kind, "payload": payload });
    let mut rows = Vec::new();
    for exchange in exchanges {
        let turn = new_uuid();
        for (is_prompt, time, text) in exchange.messages() {
            let (role, part, item, shown) = match is_prompt {
                true => ("user", "input_text", "UserMessage", "text"),
                false => ("assistant", "output_text", "AgentMessage", "Text"),
            };
            if is_prompt {
                rows.push(row(&time, "event_msg", json!({ "type": "task_started", "turn_id": turn })));
            }
            let item =
                json!({ "type": item, "id": new_uuid(), "content": [{ "type": shown, "text": text }] });
            rows.extend([
                row(
                    &time,
                    "response_item",
                    json!({ "type": "message", "role": role, "content": [{ "type": part, "text": text }] }),
                ),
                row(
                    &time,
                    "event_msg",
                    json!({ "type": "item_completed", "thread_id": chat.id, "turn_id": turn, "item": item }),
                ),
            ]);
        }
    }
    rows
}
