use fastrand::Rng;
use serde_json::{Value, json};

use super::Document;

fn gap(rng: &mut Rng) -> &'static str {
    rng.choice(["", "", " ", "\n", "\n  ", "\n\t", "\n\n  ", " // a, }\n", "/* é,\n ] */", " /**/ "]).unwrap()
}

/// Writes a container in a random layout, and notes the path of each container in it.
fn container(rng: &mut Rng, one_line: bool, path: Vec<String>, paths: &mut Vec<Vec<String>>) -> String {
    let space = |rng: &mut Rng| if one_line { rng.choice(["", " "]).unwrap() } else { gap(rng) };
    let (is_object, len) = (path.is_empty() || rng.bool(), rng.usize(0..4));
    let mut text = String::new();
    for index in 0..len {
        text += space(rng);
        if is_object {
            text += &format!("\"{index}\":{}", space(rng));
        }
        if path.len() < 3 && rng.bool() {
            text += &container(rng, one_line, [path.clone(), vec![index.to_string()]].concat(), paths);
        } else {
            text += rng.choice(["1.50", "null", "\"// , \\\" é\""]).unwrap();
        }
        if index + 1 < len || rng.bool() {
            text += &format!("{},", space(rng));
        }
    }
    text += space(rng);
    paths.push(path);
    if is_object { format!("{{{text}}}") } else { format!("[{text}]") }
}

fn each_container(check: impl Fn(&str, Document, &[&str])) {
    for seed in 0..1500 {
        let (mut rng, mut paths) = (Rng::with_seed(seed), Vec::new());
        let body = container(&mut rng, seed % 4 == 0, Vec::new(), &mut paths);
        let text = format!("{}{body}{}", rng.choice(["", "\u{feff}"]).unwrap(), gap(&mut rng));
        let text = if rng.bool() { text.replace('\n', "\r\n") } else { text };
        let path: Vec<_> = rng.choice(&paths).unwrap().iter().map(String::as_str).collect();
        check(&text, Document::parse(&text).unwrap(), &path);
    }
}

#[test]
fn adding_and_removing_gives_the_bytes_back() {
    each_container(|text, mut document, path| {
        let new = json!({"command": "a \"b\"", "args": [1, {}]});
        if document.get(path).unwrap().is_array() {
            document.push(path, &new).unwrap();
            document.push(path, &new).unwrap();
            assert_eq!(document.remove_elements(path, |value| *value == new).unwrap(), 2);
        } else {
            let deep = [path, &["new", "deep"]].concat();
            document.set(&deep, &new).unwrap();
            assert_eq!(document.get(&deep), Some(&new));
            assert!(document.remove(&[path, &["new"]].concat()).unwrap());
        }
        assert_eq!(document.text(), text);
    });
}

#[test]
fn removing_an_entry_leaves_the_others() {
    each_container(|text, mut document, path| {
        let mut expected = document.get(path).unwrap().clone();
        match &mut expected {
            Value::Array(items) if items.len() > 1 => drop(items.remove(1)),
            Value::Object(entries) => drop(entries.shift_remove("1")),
            _ => {}
        }
        document.remove(&[path, &["1"]].concat()).unwrap();
        assert_eq!(document.get(path), Some(&expected), "{text}");
    });
}

#[test]
fn new_entries_follow_the_layout_and_pruning_spares_comments() {
    let text = "{\r\n\t\"a\": [ /* mine */ ] // why\r\n}";
    let mut document = Document::parse(text).unwrap();
    document.push(&["b", "c"], &json!(1)).unwrap();
    document.set_element(&["b", "c"], 0, &json!(2)).unwrap();
    let added = "\r\n\t\"b\": {\r\n\t\t\"c\": [\r\n\t\t\t2\r\n\t\t]\r\n\t}";
    assert_eq!(document.text(), format!("{{\r\n\t\"a\": [ /* mine */ ], // why{added}\r\n}}"));
    document.remove(&["b", "c", "0"]).unwrap();
    document.prune(&["b", "c"]).unwrap();
    document.prune(&["a"]).unwrap();
    assert_eq!(document.text(), text);
}

#[test]
fn bad_input_is_refused() {
    assert_eq!(Document::parse("{\n\"a\": 1,\n\"b\" 2}").unwrap_err().line, Some(3));
    assert!(Document::parse(&"[".repeat(100_000)).unwrap_err().cause.contains("depth"));
    let error = Document::parse("{\"a\": 1}").unwrap().push(&["a", "b"], &json!(1)).unwrap_err();
    assert_eq!(error.cause, "`a` is not an object");
}

#[test]
fn a_byte_order_mark_between_entries_is_no_comma() {
    let text = "{\"a\": 1 \u{feff} }";
    let mut document = Document::parse(text).unwrap();
    document.set(&["b"], &json!(2)).unwrap();
    assert_eq!(document.value(), &json!({ "a": 1, "b": 2 }));
    document.remove(&["b"]).unwrap();
    assert_eq!(document.text(), text);
}
