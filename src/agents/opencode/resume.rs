use jiff::Timestamp;
use serde_json::{Value, json};

use super::chats::model::FOREIGN;
use crate::agents::chats::NativeChat;
use crate::agents::resume::{Exchange, Resume, Takes, with_id};
use crate::store::random_name;

pub static RESUME: Resume =
    Resume { open: |chat| with_id(&["opencode", "--session"], chat), takes: Takes::Records(records) };

fn records(chat: &NativeChat, exchanges: &[Exchange]) -> Vec<Value> {
    let cwd = chat.cwd.to_string_lossy();
    let messages = |Exchange { asked, prompt, answered, reply }: &Exchange| {
        let (question, done) = (message_id(*asked), answered.as_millisecond());
        let user = json!({
            "role": "user", "agent": "build", "time": { "created": asked.as_millisecond() },
            "model": { "providerID": FOREIGN, "modelID": FOREIGN },
        });
        let assistant = json!({
            "role": "assistant", "parentID": question, "agent": "build", "mode": "build", "finish": "stop",
            "providerID": FOREIGN, "modelID": FOREIGN, "path": { "cwd": cwd, "root": cwd }, "time": { "created": done, "completed": done },
            "cost": 0, "tokens": { "input": 0, "output": 0, "reasoning": 0, "cache": { "read": 0, "write": 0 } },
        });
        [(question, user, prompt), (message_id(*answered), assistant, reply)].map(
            |(id, info, text)| json!({ "id": id, "info": info, "parts": [{ "type": "text", "text": text }] }),
        )
    };
    exchanges.iter().flat_map(messages).collect()
}

/// OpenCode orders messages by id, which begins with the low bits of the time.
fn message_id(time: Timestamp) -> String {
    format!("msg_{:012x}{}", (time.as_millisecond() << 12) & 0xffff_ffff_ffff, random_name())
}
