use serde_json::{Value, json};

use super::*;

const HIDDEN: &str = "[redacted:github-token]";

fn redacted(value: &Value) -> Value {
    serde_json::from_str(&redact_json(&redactor(), &value.to_string())).unwrap()
}

#[test]
fn escapes_hide_nothing() {
    let (token, body) = (token(), random(36));
    let line = format!(r#"{{"a":"x\n{token}","{token}":1,"b":"\u0067hp_{body}","c":"s:\/\/u:quince@h"}}"#);
    let expected =
        format!(r#"{{"a":"x\n{HIDDEN}","{HIDDEN}":1,"b":"{HIDDEN}","c":"s://u:[redacted:url-password]@h"}}"#);
    assert_eq!(redact_json(&redactor(), &line), expected);
}

#[test]
fn a_member_is_secret_by_its_name() {
    let record = |secret: Value| {
        let inner = json!({"password": secret, "argv": ["--password", secret], "user": "ada"});
        json!({"env": [{"name": "DB_PASSWORD", "value": secret}], "arguments": inner.to_string(), "input": inner})
    };
    for secret in [json!("quince"), json!("a\"b\\9"), json!(90210555)] {
        assert_eq!(redacted(&record(secret)), record(json!("[redacted:password]")));
    }
    for plain in [json!(null), json!(true), json!(""), json!({"type": "string"})] {
        assert_eq!(redacted(&record(plain.clone())), record(plain));
    }
}

#[test]
fn sealed_values_come_back_byte_for_byte() {
    let blob = format!("Eu4B+AIza{}/9x==", random(35));
    let blocks = json!([
        {"type": "thinking", "thinking": "Plan.", "signature": blob},
        {"type": "redacted_thinking", "data": blob},
        {"type": "reasoning", "encrypted_content": blob},
        {"text": "Done.", "thoughtSignature": blob},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": blob}},
        {"inlineData": {"mimeType": "image/png", "data": blob}},
        {"type": "input_image", "image_url": format!("data:image/png;base64,{blob}")},
    ]);
    let line =
        json!({"content": blocks, "text": format!("<img src='data:image/png;base64,{blob}'>")}).to_string();
    assert_eq!(redact_json(&redactor(), &line), line);
    let json = Json::parse_str(&line).unwrap();
    for block in json.get("content").children() {
        assert!(block.descendants().any(is_sealed), "{}", block.raw());
    }

    for imitation in
        [json!({"input": blocks[0]}), json!({"input": blocks[4]}), json!({"signature": blob, "data": blob})]
    {
        assert!(!redacted(&imitation).to_string().contains("AIza"), "{imitation}");
    }
}

#[test]
fn a_signed_block_with_a_secret_goes_whole() {
    let thinking = json!({"type": "thinking", "thinking": format!("Use {}.", token()), "signature": "c2ln"});
    let text = json!({"type": "text", "text": "Done."});
    assert_eq!(redacted(&json!({"content": [thinking, text, thinking]})), json!({"content": [text]}));
}

#[test]
fn a_key_is_found_in_a_list_of_lines() {
    let armour = |edge| format!("+-----{edge} PRIVATE KEY-----");
    let key = [
        armour("BEGIN"),
        format!("+{}", random(64)),
        format!("+{}", random(65)),
        format!("+{}=", random(11)),
        armour("END"),
    ];
    for part in [&key[..], &key[..3], &key[1..]] {
        let patch = |lines: &[String]| json!({"lines": ([&["@@ -0,0".to_owned()], lines, &["+done".to_owned()]].concat())});
        assert_eq!(redacted(&patch(part)), patch(&vec!["[redacted:private-key]".to_owned(); part.len()]));
    }
}

#[test]
fn an_attachment_becomes_a_note() {
    let url = "data:application/pdf;base64,JVBERi0x";
    let blocks = redacted(&json!([
        {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x"}},
        {"type": "input_file", "filename": "a.pdf", "file_data": url},
        {"inlineData": {"mimeType": "text/plain", "data": "JVBERi0x"}},
        {"id": "part1", "type": "file", "mime": "application/pdf", "url": url},
    ]));
    let note = &blocks[0]["text"];
    assert!(note.as_str().unwrap().contains("could not be scanned"));
    let expected = json!([
        {"type": "text", "text": note},
        {"type": "input_text", "text": note},
        {"text": note},
        {"id": "part1", "type": "text", "text": note},
    ]);
    assert_eq!(blocks, expected);
}

#[test]
fn a_long_string_is_copied_only_for_a_secret() {
    let filler = "password: string\n".repeat(60_000);
    let clean = json!([filler]).to_string();
    assert!(matches!(redactor().json(&Json::parse_str(&clean).unwrap()).text, Cow::Borrowed(_)));
    // The token lies across the end of the first piece.
    let record = |secret: &str| json!([format!("{} {secret} {filler}", "-".repeat((1 << 20) - 10))]);
    assert!(redacted(&record(&token())) == record(HIDDEN));
}
