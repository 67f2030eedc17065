use fastrand::Rng;
use serde_json::{Value, json};

use super::*;

fn random_value(random: &mut Rng, depth: usize) -> Value {
    let text = |random: &mut Rng| {
        (0..random.usize(0..6))
            .map(|_| random.choice("a\"\\\n,{]é".chars().collect::<Vec<_>>()).unwrap())
            .collect::<String>()
    };
    match random.usize(0..if depth < 4 { 7 } else { 4 }) {
        0 => Value::Null,
        1 => json!(random.i32(..)),
        2 => json!(random.bool()),
        3 => json!(text(random)),
        4 => (0..random.usize(0..4)).map(|_| random_value(random, depth + 1)).collect(),
        _ => (0..random.usize(0..5))
            .map(|n| (format!("{n}{}", text(random)), random_value(random, depth + 1)))
            .collect(),
    }
}

/// Makes random changes to `node`, and returns the value that they should leave.
fn change(node: Node<'_>, edit: &mut Edit<'_>, random: &mut Rng) -> Value {
    if !node.is_object() && !node.is_array() {
        return node.string().map_or_else(|| node.parse().unwrap(), |text| json!(text));
    }
    let mut kept = Vec::new();
    for child in node.children() {
        let value = change(child, edit, random);
        match random.usize(0..3) {
            0 => edit.remove(child),
            _ => kept.push((child.key().into_owned(), value)),
        }
    }
    if node.is_array() {
        return kept.into_iter().map(|(_, value)| value).collect();
    }
    if random.bool() {
        edit.set(node, "added", "1");
        kept.push(("added".to_owned(), json!(1)));
    }
    kept.into_iter().collect()
}

#[test]
fn edits_agree_with_a_full_parser() {
    let mut random = Rng::with_seed(7);
    for _ in 0..2000 {
        let value = random_value(&mut random, 0);
        let text = if random.bool() { format!("{value}") } else { format!("{value:#}") };
        let json = Json::parse_str(&text).unwrap();
        let mut edit = json.edit();
        let expected = change(json.root(), &mut edit, &mut random);
        assert_eq!(serde_json::from_str::<Value>(&edit.finish()).unwrap(), expected, "{text}");
    }
}

#[test]
fn a_string_ends_in_the_right_place_wherever_its_escapes_fall() {
    let mut random = Rng::with_seed(9);
    for _ in 0..3000 {
        let text: String =
            (0..random.usize(..100)).map(|_| random.choice(['a', '"', '\\']).unwrap()).collect();
        let line = json!([text, "next"]).to_string();
        let values: Vec<String> = Json::parse_str(&line).unwrap().root().children().map(Node::text).collect();
        assert_eq!(values, [&text, "next"], "{line}");
    }
}

#[test]
fn a_torn_line_is_refused_wherever_it_is_torn() {
    let text = r#"{"a":[1,true,"x\"y\\"],"b":{"c":null}}"#;
    for cut in 0..text.len() {
        assert!(Json::parse_str(&text[..cut]).is_err(), "{cut}");
    }
    assert!(Json::parse(b"{\"a\":\"\xff\"}").is_err());
}

#[test]
fn deep_nesting_is_refused() {
    let error = Json::parse_str(&"[".repeat(100_000)).err().unwrap();
    assert!(error.cause.contains("nested deeper"));
}

#[test]
fn half_a_surrogate_pair_still_decodes() {
    let json = Json::parse_str(r#"{"a":"cut\n\ud83d"}"#).unwrap();
    assert!(json.get("a").string().unwrap().starts_with("cut\n\u{fffd}"));
    assert!(!json.get("b").get("c").exists());
}
