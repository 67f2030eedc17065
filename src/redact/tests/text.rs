use super::super::shapes::SHAPES;
use super::*;

#[track_caller]
fn assert_hides(template: &str, secret: &str) {
    let redacted = redactor().text(&template.replace('§', secret)).text.into_owned();
    let (before, after) = template.split_once('§').unwrap();
    let middle = redacted.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).unwrap_or_default();
    assert!(middle.starts_with("[redacted:") && middle.find(']') == Some(middle.len() - 1), "{redacted}");
}

#[test]
fn every_shape_is_found_whole() {
    let (redactor, mut random) = (redactor(), Rng::with_seed(1));
    assert!(SHAPES.iter().map(|shape| shape.rule).collect::<HashSet<_>>().len() >= 60);
    for shape in SHAPES {
        let alphabet: String = BASE62.chars().filter(|&letter| shape.alphabet.has(letter as u8)).collect();
        for prefix in shape.prefixes() {
            let mut body = random_of(&alphabet, shape.min + 4, &mut random);
            if shape.rule == "jwt" {
                body = format!("{body}.eyJ{body}.{body}");
            }
            let line = format!("use ({prefix}{body}).");
            let redacted = redactor.text(&line);
            assert!(redacted.text.starts_with("use ([redacted:") && redacted.text.ends_with("])."), "{line}");
            assert_eq!(redacted.count, 1, "{line}");
        }
    }
}

#[test]
fn a_prefixed_key_needs_no_entropy() {
    assert_hides("key §", &format!("sb_secret_{}", "ab12".repeat(6)));
    assert_hides("key §", &format!("ghp_{}", "a".repeat(36)));
    assert_eq!(redactor().text(&format!("ghp_{}", "x".repeat(36))).count, 0);
}

#[test]
fn a_token_is_found_after_escapes_and_colours() {
    for before in ["\\n", "\x1b[1;32m", "\\u001b[0m", "%3D", "TOKEN_", "é"] {
        assert_hides(&format!("a{before}§\\nb"), &token());
    }
}

#[test]
fn named_values_are_found() {
    for place in SECRET_PLACES {
        for secret in ["marmalade", "monkey", "Change2024!", "Summer.2024", "plum_kettle", &random(24)] {
            assert_hides(place, secret);
        }
    }
    for place in TOKEN_PLACES {
        let pair = if place.starts_with("Cookie") { "session=" } else { "" };
        assert_hides(place, &format!("{pair}{}", random(32)));
    }
    assert_hides("password = \"§\"", "one\\\"two\\\\");
    assert_hides("password = \"§\"", "plum kettle river stamp");
    assert_hides("mysql://app:§@db/app", "p@ss#9");
    assert_hides("mysql://app:§@db/app", "ab/cd+9");
    assert_hides("API_TOKEN=§ next", &random(5000));
}

#[test]
fn one_secret_does_not_shelter_the_next() {
    assert!(!redactor().text("API_TOKEN=abcdef,password=\"marmalade\"").text.contains("marmalade"));
}

#[test]
fn ordinary_text_stays() {
    for line in ORDINARY {
        assert_eq!(redactor().text(line).text, *line);
    }
}

#[test]
fn private_keys_are_found_in_any_state() {
    let armour = |edge| format!("-----{edge} RSA PRIVATE KEY-----");
    let mut lines = vec![armour("BEGIN")];
    lines.extend((64..70).map(|seed| random(seed)[..64].to_owned()));
    lines.extend([format!("{}==", random(18)), armour("END")]);
    let numbered = |lines: &[String], format: &dyn Fn(usize) -> String| {
        let rest =
            lines.iter().enumerate().skip(1).map(|(number, line)| format!("\n{}{line}", format(number)));
        lines[0].clone() + &rest.collect::<String>()
    };
    for part in [&lines[..], &lines[..4], &lines[..8], &lines[3..]] {
        for separator in ["\n", "\r\n", "\\n", " "] {
            assert_hides("before\n§\n\nThen the prose goes on.", &part.join(separator));
        }
        assert_hides("     1→§\n", &numbered(part, &|number| format!("{number:>6}→")));
    }
    assert_hides("\"§\"", &lines.join("\\n\" +\n  \""));
    assert_hides("keys/id.pem:1:§", &numbered(&lines, &|number| format!("keys/id.pem:{number}:")));
    assert_hides("§", &format!("{}\n{}", armour("BEGIN"), random(20)));
}

fn with_settings(toml: &str) -> Result<Redactor> {
    Redactor::new(&toml::from_str(toml).unwrap(), &KnownSecrets::default())
}

#[test]
fn a_team_adds_rules_and_allows_values() {
    let rules =
        format!("allow = ['{}', '.*']\n[[rules]]\nname = 'badge'\npattern = 'badge (\\d{{4}})'", token());
    let redactor = with_settings(&rules).unwrap();
    let padding = "é".repeat(4094);
    let text = format!("{padding}badge 1234 {} ghp_{}", token(), random(37));
    let expected = format!("{padding}badge [redacted:badge] {} [redacted:github-token]", token());
    assert_eq!(redactor.text(&text).text, expected);
    assert_eq!(redact_json(&redactor, r#"["badge 1234"]"#), r#"["badge [redacted:badge]"]"#);
}

#[test]
fn an_unusable_rule_is_refused() {
    let long = "a".repeat(600);
    for (name, pattern) in [("a", "("), ("a", "x*"), ("a", "(a{999}){999}"), ("a", &long), ("a\"]", "b")] {
        let error =
            with_settings(&format!("[[rules]]\nname = '{name}'\npattern = '{pattern}'")).err().unwrap();
        assert!(error.to_string().starts_with(".ridealong.toml: the redaction rule"), "{error}");
    }
}
