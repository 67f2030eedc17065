use serde_json::json;

use super::*;

fn from_env_file(text: &str) -> Redactor {
    let mut known = KnownSecrets::default();
    known.add_env_file(text);
    knowing(&known)
}

#[test]
fn env_files_are_read_as_people_write_them() {
    let unnamed = random(30);
    let redactor = from_env_file(&format!(
        "\u{feff}DB_PASSWORD=marmalade\r\n export smtp_password = 'two words' # mail\n\
         # OLD_SECRET=quince-jelly\nAPP_SECRET=\"first\\\"\nsecond\"\nAPI_TOKEN=damson99 # note\n\
         DATABASE_URL=postgres://app:fig%40tree@db/app\nMAILER={unnamed}\n"
    ));
    for secret in
        ["marmalade", "two words", "quince-jelly", "first\"\nsecond", "damson99", "fig@tree", &unnamed]
    {
        assert_eq!(redactor.text(&format!("try {secret}.")).text, "try [redacted:known-secret].");
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let redactor = from_env_file("# Local\rDB_PASSWORD=marmalade\rPORT=80\r");
    assert_eq!(redactor.text("try marmalade.").text, "try [redacted:known-secret].");
}

#[test]
fn ordinary_variables_are_not_secrets() {
    let vars = [
        ("NODE_ENV", "production"),
        ("PATH", "/usr/bin:/bin"),
        ("PWD", "/home/ada/orchard"),
        ("OLDPWD", "/tmp/t1/x9z"),
        ("SHELL_PWD", "C:\\w2\\xq7zk\\b4"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/srv/k8s/x9z"),
        ("PORT", "54321"),
        ("USE_TOKEN", "false"),
        ("MAX_TOKEN", "1000000"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Zx81Kq/agent.412"),
        ("SESSION_ID", "3f2b8c1e-7a4d-4e9b-b6c2-0d5e8f1a9c37"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("REDIS_PASSWORD", "orchard"),
        ("API_KEY", "your-key-here"),
        ("ADMIN_PASSWORD", ""),
    ];
    let mut known = KnownSecrets::default();
    known.add_environment(&vars.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect());
    known.add_env_file(&vars.map(|(name, value)| format!("{name}={value}\n")).concat());
    let text = vars.map(|(_, value)| value).join(" ");
    assert_eq!(knowing(&known).text(&text).text, text);
}

#[test]
fn a_value_is_found_escaped_and_encoded() {
    let mut known = KnownSecrets::default();
    known.add("a \"b\"/é\\1");
    let spellings =
        [r#"a \"b\"/é\\1"#, r#"a \\\"b\\\"/é\\\\1"#, "a%20%22b%22%2F%C3%A9%5C1", "a+%22b%22%2F%C3%A9%5C1"];
    for spelling in spellings {
        assert_eq!(knowing(&known).text(spelling).text, "[redacted:known-secret]");
        assert_eq!(
            redact_json(&knowing(&known), &json!([spelling]).to_string()),
            r#"["[redacted:known-secret]"]"#
        );
    }
}

#[test]
fn a_number_is_found_in_json_that_a_tool_printed() {
    let line = r#"{"size":902105,"output":"[902105]"}"#;
    let expected = r#"{"size":902105,"output":"[\"[redacted:known-secret]\"]"}"#;
    assert_eq!(redact_json(&from_env_file("DOOR_PASSWORD=902105"), line), expected);
}

#[test]
fn hundreds_of_values_are_all_found() {
    let mut known = KnownSecrets::default();
    let values: Vec<_> = (20..620).map(random).collect();
    values.iter().for_each(|value| known.add(value));
    assert_eq!(knowing(&known).text(&values.join(" ")).text, ["[redacted:known-secret]"; 600].join(" "));
}

#[test]
fn a_plain_word_leaves_the_record_usable() {
    let redactor = from_env_file("A_PASSWORD=message\nB_PASSWORD=assistant");
    let line = r#"{"type":"assistant","message":{"text":"message, messages"}}"#;
    let expected = r#"{"type":"assistant","message":{"text":"[redacted:known-secret], messages"}}"#;
    assert_eq!(redact_json(&redactor, line), expected);
}
