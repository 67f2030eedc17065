//! What of a row travels, and the key that names it.

use jiff::Timestamp;

use crate::agents::conversation::text_of;
use crate::agents::tools::without_sections;
use crate::files::json::{Json, Node, quote};
use crate::store::{Key, Kind};

/// Members that we add to a row: its key, and when its transcript had last been written.
const KEY: &str = "ridealongKey";
pub const TIME: &str = "ridealongTime";
/// What Cursor puts before a prompt, where it does not wrap the prompt itself.
#[rustfmt::skip]
const CONTEXT: &[&str] = &[
    "user_info", "rules", "user_rules", "memories", "agent_skills", "manually_attached_skills", "attached_files",
    "additional_data", "git_status", "project_layout", "system_reminder", "hooks_context", "mcp_instructions",
];

/// `None` for a row that is no message, such as the `turn_ended` that the next turn takes away.
pub fn kind(row: &Json<'_>) -> Option<Kind> {
    match row.get("role").word() {
        "" => None,
        "user" => Some(Kind::Prompt),
        _ => Some(Kind::Step),
    }
}

pub fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}

/// What the person typed, without the rules, skills and files that Cursor sent along.
pub fn as_typed(text: &str) -> String {
    let query =
        text.split_once("<user_query>").and_then(|(_, rest)| Some(rest.rsplit_once("</user_query>")?.0));
    let bare = || {
        let tags = CONTEXT.iter().chain(&["timestamp"]);
        tags.fold(text.into(), |text, tag| without_sections(text, &format!("<{tag}>"), &format!("</{tag}>")))
    };
    query.map_or_else(bare, Into::into).trim().to_owned()
}

/// The row as it is stored and restored, with its key. Doing this twice changes nothing.
pub fn record(row: &Json<'_>, written: Option<Timestamp>) -> (Key, String) {
    let (content, mut edit) = (row.get("message").get("content"), row.edit());
    edit.keep_members(row.root(), &["role", "message", KEY, TIME]);
    let mut text = text_of(content);
    if kind(row) == Some(Kind::Prompt) {
        let time = tagged(&text, "timestamp").map(|time| format!("<timestamp>{time}</timestamp>\n"));
        text = format!("{}<user_query>\n{}\n</user_query>", time.unwrap_or_default(), as_typed(&text));
        edit.replace(content, format!(r#"[{{"type":"text","text":{}}}]"#, quote(&text)));
    }
    for block in content.children() {
        match block.get("type").word() {
            // No call has an id, so nothing would say where a result came from.
            "tool_result" => edit.remove(block),
            _ => edit.remove(block.get("input").get("required_permissions")),
        }
    }
    let key = row.get(KEY).parse().map_or_else(|| key_of(row.get("role").word(), &text, content), Key);
    edit.set(row.root(), KEY, key.0.to_string());
    if let Some(time) = written.filter(|_| !row.get(TIME).exists()) {
        edit.set(row.root(), TIME, quote(&time.to_string()));
    }
    (key, edit.finish().into_owned())
}

/// Rows have no ids, and a hash of their text would let anyone confirm a guess at a redacted password. So the
/// key is the row's outline and one byte of that hash, which tells two rows at one place in a chat apart yet
/// confirms nothing. A restored row carries its key, so redaction and a new root cannot change it.
fn key_of(role: &str, text: &str, content: Node<'_>) -> Key {
    let calls = content.children().filter(|block| block.get("name").exists());
    let (tools, mut said): (Vec<_>, Vec<_>) =
        calls.map(|call| (call.get("name").word(), call.get("input").raw())).unzip();
    said.push(text);
    let outline =
        format!("{} {} {}", tools.join(" "), text.split_whitespace().count(), Key::of(&said).0 % 256);
    Key::of(&[role, tagged(text, "timestamp").unwrap_or_default(), &outline])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prompt(text: &str) -> (Key, String) {
        let row = serde_json::json!({ "role": "user", "message": { "content": [{ "type": "text", "text": text }] } });
        record(&Json::parse_str(&row.to_string()).unwrap(), None)
    }

    #[test]
    fn a_key_tells_prompts_apart_and_confirms_no_secret() {
        assert_ne!(prompt("use postgres").0, prompt("use sqlite").0);
        assert_ne!(prompt("try 1").0, prompt("try 2").0);
        let mut random = fastrand::Rng::with_seed(1);
        let guesses = std::iter::repeat_with(|| {
            std::iter::repeat_with(|| random.lowercase()).take(9).collect::<String>()
        });
        let keys: std::collections::HashSet<_> =
            guesses.take(2000).map(|guess| prompt(&format!("it is {guess}")).0).collect();
        assert!(keys.len() <= 256);
    }

    #[test]
    fn a_stored_row_keeps_its_key_whatever_its_text_becomes() {
        let (key, json) = prompt("<rules>mine</rules><user_query>it is swordfish</user_query>");
        let redacted = json.replace("swordfish", "[redacted:env] and more");
        assert_eq!(record(&Json::parse_str(&redacted).unwrap(), None), (key, redacted.clone()));
        assert!(!json.contains("mine"));
    }
}
