//! One reply of the model, in each provider's words.

use serde_json::{Value, json};

/// What the mock gives as the signature or ciphertext of a thought.
pub const SEAL: &str = "c2VhbGVkIGJ5IHRoZSBtb2Nr";

#[derive(Default)]
pub struct Reply {
    pub thought: Option<String>,
    pub text: Option<String>,
    /// A tool's name and its input.
    pub call: Option<(String, Value)>,
}

impl Reply {
    pub fn saying(text: &str) -> Self {
        Self { text: Some(text.to_owned()), ..Self::default() }
    }
}

/// The same answer in one piece and as a stream.
pub struct Answer {
    pub whole: Value,
    pub events: Vec<Value>,
}

type Protocol = fn(&Reply, &Value) -> Answer;

pub fn for_path(path: &str) -> Option<Protocol> {
    match path.rsplit(['/', ':']).next()? {
        "messages" => Some(anthropic),
        "responses" => Some(responses),
        "completions" => Some(chat_completions),
        "generateContent" | "streamGenerateContent" => Some(gemini),
        _ => None,
    }
}

/// The strings of a request's messages, a line each, without the system prompt that leads them.
pub fn conversation(request: &Value) -> String {
    fn lines(value: &Value) -> String {
        match value {
            Value::String(text) => format!("{text}\n"),
            Value::Array(items) => items.iter().map(lines).collect(),
            Value::Object(members) => members.values().map(lines).collect(),
            _ => String::new(),
        }
    }
    let messages = ["messages", "input", "contents"].iter().find_map(|key| request[key].as_array());
    messages.into_iter().flatten().skip_while(|message| message["role"] == "system").map(lines).collect()
}

fn id(kind: &str) -> String {
    format!("{kind}_{:016x}", fastrand::u64(..))
}

fn anthropic(reply: &Reply, request: &Value) -> Answer {
    let (mut content, mut events) = (Vec::new(), Vec::new());
    let mut add = |mut block: Value, streamed: &str, delta: Value| {
        let index = content.len();
        content.push(block.clone());
        block[streamed] = if streamed == "input" { json!({}) } else { json!("") };
        let signature = block.get("signature").map(|it| json!({"type": "signature_delta", "signature": it}));
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        for delta in std::iter::once(delta).chain(signature) {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    };
    if let Some(thought) = &reply.thought {
        let block = json!({"type": "thinking", "thinking": thought, "signature": SEAL});
        add(block, "thinking", json!({"type": "thinking_delta", "thinking": thought}));
    }
    if let Some(text) = &reply.text {
        add(json!({"type": "text", "text": text}), "text", json!({"type": "text_delta", "text": text}));
    }
    if let Some((name, input)) = &reply.call {
        let block = json!({"type": "tool_use", "id": id("toolu"), "name": name, "input": input});
        add(block, "input", json!({"type": "input_json_delta", "partial_json": input.to_string()}));
    }
    let reason = if reply.call.is_some() { "tool_use" } else { "end_turn" };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let mut whole = json!({
        "type": "message", "id": id("msg"), "role": "assistant", "model": request["model"],
        "content": [], "stop_reason": null, "usage": usage,
    });
    events.insert(0, json!({"type": "message_start", "message": whole}));
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    (whole["content"], whole["stop_reason"]) = (content.into(), reason.into());
    Answer { whole, events }
}

fn responses(reply: &Reply, _: &Value) -> Answer {
    let thought = reply.thought.as_ref().map(|thought| {
        let summary = json!([{"type": "summary_text", "text": thought}]);
        json!({"type": "reasoning", "id": id("rs"), "summary": summary, "encrypted_content": SEAL})
    });
    let text = reply.text.as_ref().map(|text| {
        let content = json!([{"type": "output_text", "text": text}]);
        json!({"type": "message", "id": id("msg"), "role": "assistant", "content": content})
    });
    let call = reply.call.as_ref().map(|(name, input)| {
        let (kind, key, input) = match input.as_str() {
            Some(text) => ("custom_tool_call", "input", text.to_owned()),
            None => ("function_call", "arguments", input.to_string()),
        };
        json!({"type": kind, "call_id": id("call"), "name": name, key: input})
    });
    let output: Vec<_> = [thought, text, call].into_iter().flatten().collect();
    let usage = json!({"input_tokens": 1, "output_tokens": 1, "total_tokens": 2});
    let whole = json!({"id": id("resp"), "status": "completed", "output": output, "usage": usage});
    let mut events = vec![json!({"type": "response.created", "response": {"id": whole["id"]}})];
    events.extend(output.iter().map(|item| json!({"type": "response.output_item.done", "item": item})));
    events.push(json!({"type": "response.completed", "response": whole}));
    Answer { whole, events }
}

fn chat_completions(reply: &Reply, request: &Value) -> Answer {
    let mut message = json!({"role": "assistant", "content": reply.text, "reasoning_content": reply.thought});
    if let Some((name, input)) = &reply.call {
        let function = json!({"name": name, "arguments": input.to_string()});
        message["tool_calls"] =
            json!([{"index": 0, "id": id("call"), "type": "function", "function": function}]);
    }
    let (id, reason) = (id("chatcmpl"), if reply.call.is_some() { "tool_calls" } else { "stop" });
    let wrap = |object: &str, key: &str| {
        json!({
            "id": id, "object": object, "created": 1, "model": request["model"],
            "choices": [{"index": 0, key: message, "finish_reason": reason}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        })
    };
    let events = vec![wrap("chat.completion.chunk", "delta"), json!("[DONE]")];
    Answer { whole: wrap("chat.completion", "message"), events }
}

fn gemini(reply: &Reply, _: &Value) -> Answer {
    let parts = [
        reply.thought.as_ref().map(|thought| json!({"text": thought, "thought": true})),
        reply.text.as_ref().map(|text| json!({"text": text})),
        reply.call.as_ref().map(|(name, input)| json!({"functionCall": {"name": name, "args": input}})),
    ];
    let content = json!({"role": "model", "parts": parts.into_iter().flatten().collect::<Vec<_>>()});
    let whole = json!({
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    });
    Answer { events: vec![whole.clone()], whole }
}
