use serde_json::{Value, json};

use super::*;

/// Secrets, ordinary lines and punctuation, cut and run together.
fn jumble(random: &mut Rng) -> String {
    let glue = ["\n", " ", "\"", "'", "\\", "é", "=", ":", "", "\t", "[redacted:secret]", "marmalade"];
    let mut text = String::new();
    for _ in 0..random.usize(1..5) {
        let pool = [SECRET_PLACES, TOKEN_PLACES, ORDINARY][random.usize(..3)];
        let secret = [token(), random_of(BASE62, 24, random), "a\"b\\né1".to_owned(), "quince".to_owned()];
        let line = pool[random.usize(..pool.len())].replace('§', &secret[random.usize(..4)]);
        text.extend(line.chars().take(if random.bool() { usize::MAX } else { random.usize(..60) }));
        text.push_str(glue[random.usize(..glue.len())]);
    }
    text
}

fn strict_redactor() -> Redactor {
    let mut known = KnownSecrets::default();
    ["marmalade", "redacted", "secret"].into_iter().for_each(|value| known.add(value));
    knowing(&known)
}

#[test]
fn redacting_twice_equals_redacting_once() {
    let mut random = Rng::with_seed(2);
    for redactor in [redactor(), strict_redactor()] {
        for _ in 0..1000 {
            let text = jumble(&mut random);
            let once = redactor.text(&text).text;
            assert_eq!(redactor.text(&once).text, once, "{text:?}");

            let inner = json!({"password": jumble(&mut random), "cmd": text}).to_string();
            let once = redact_json(&redactor, &json!({"arguments": inner}).to_string());
            assert_eq!(redact_json(&redactor, &once), once, "{inner}");
            let outer: Value = serde_json::from_str(&once).unwrap();
            assert!(serde_json::from_str::<Value>(outer["arguments"].as_str().unwrap()).is_ok(), "{once}");
        }
    }
}

#[test]
fn a_string_in_json_is_redacted_as_its_text_is() {
    let (redactor, mut random) = (redactor(), Rng::with_seed(3));
    for _ in 0..3000 {
        let text = format!("> {}", jumble(&mut random));
        let expected = json!([redactor.text(&text).text]).to_string();
        assert_eq!(redact_json(&redactor, &json!([text]).to_string()), expected, "{text:?}");
    }
}
