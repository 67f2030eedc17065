//! The scanner takes all that serde takes, and an edit of JSON, or of a settings file, leaves it whole.
#![no_main]

use ridealong::files::json::Json;
use ridealong::files::jsonc::Document;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(mut settings) = Document::parse(text)
        && settings.push(&["hooks", "Stop"], &json!({ "a": 1 })).is_ok()
    {
        let stop = Document::parse(&settings.text()).unwrap().value()["hooks"]["Stop"].clone();
        assert_eq!(stop.as_array().unwrap().last(), Some(&json!({ "a": 1 })));
        let _ = settings.remove(&["hooks", "Stop"]);
        Document::parse(&settings.text()).unwrap();
    }

    let is_valid = serde_json::from_str::<Value>(text).is_ok();
    let Ok(json) = Json::parse_str(text) else { return assert!(!is_valid) };
    let mut edit = json.edit();
    for (nth, node) in json.root().descendants().enumerate().skip(1) {
        let _ = (node.key(), node.string(), node.word());
        match (nth + text.len()) % 5 {
            0 => edit.remove(node),
            1 => edit.replace_string(node, "\"new\""),
            2 if node.is_object() => edit.set(node, "new", "1"),
            _ => {}
        }
    }
    let edited = edit.finish();
    Json::parse_str(&edited).unwrap();
    assert!(!is_valid || serde_json::from_str::<Value>(&edited).is_ok());
});
