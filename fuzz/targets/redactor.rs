//! Any text can be redacted, with any `.env` file, and JSON stays JSON.
#![no_main]

use ridealong::files::json::{Json, quote};
use ridealong::redact::{KnownSecrets, Redactor, Settings};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, env_file) = input.split_once('\x0c').unwrap_or((input, ""));
    let mut known = KnownSecrets::default();
    known.add_env_file(env_file);
    let redactor = Redactor::new(&Settings::default(), &known).unwrap();
    redactor.text(text);
    for text in [text, &quote(text)] {
        let Ok(json) = Json::parse_str(text) else { continue };
        let redacted = redactor.json(&json).text;
        Json::parse_str(&redacted).unwrap();
        assert!(
            serde_json::from_str::<Value>(text).is_err() || serde_json::from_str::<Value>(&redacted).is_ok()
        );
    }
});
