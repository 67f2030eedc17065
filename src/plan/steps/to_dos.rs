//! Steps that a plan lists in its front matter, as Cursor's do.

use serde_json::Value;

use super::{MAX_STEPS, Step, label};
use crate::files::front_matter::Page;

/// The fields of the front matter, and where the body starts.
pub fn front_matter(text: &str) -> (Value, usize) {
    // A rule at the top that nothing closes is no front matter.
    let page = Page::parse(text).ok().filter(|page| !page.fields.is_empty());
    let body_start = page.as_ref().map_or(0, |page| text.len() - page.body.len());
    let mut fields = Value::Object(page.map(|page| page.fields).unwrap_or_default());
    if are_broken(&fields) {
        fields =
            Page::parse(&with_quoted_contents(&text[..body_start])).map_or(fields, |page| page.fields.into());
    }
    (fields, body_start)
}

/// A field that is no YAML comes as its text.
fn are_broken(fields: &Value) -> bool {
    let mut texts = fields.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
    texts.any(|text| text.starts_with("- ") && text.contains(" content:"))
}

/// Agents that write to-dos themselves leave colons in them unquoted.
fn with_quoted_contents(front_matter: &str) -> String {
    let quoted = |line: &str| match line.split_once(" content: ") {
        Some((start, content)) if content.contains(": ") && !content.starts_with(['"', '\'']) => {
            format!("{start} content: {}\n", Value::from(content))
        }
        _ => format!("{line}\n"),
    };
    front_matter.lines().map(quoted).collect()
}

fn is_content(line: &str) -> bool {
    line.trim_start_matches([' ', '\t', '-']).starts_with("content:")
}

/// Whether the text opens with front matter that was meant to list to-dos, even if it is never closed.
fn seems_to_list(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_end);
    lines.next() == Some("---")
        && lines
            .take_while(|line| *line != "---" && !line.starts_with("```"))
            .skip_while(|line| !line.trim_start().starts_with("todos"))
            .any(is_content)
}

/// The `todos` of the front matter, and those of its phases, whatever it calls them. `None` if some cannot be read.
pub fn steps(fields: &Value, plan: &str) -> Option<Vec<Step>> {
    let text = |value: &Value| match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    };
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut to_dos = Vec::new();
    for (key, value) in fields.as_object().into_iter().flatten() {
        match &**key {
            "todos" => to_dos.extend(list(value).into_iter().map(|to_do| (key.clone(), to_do))),
            _ => list(value).iter().for_each(|phase| {
                let name = text(phase.get("name").unwrap_or(&phase["title"]));
                to_dos.extend(list(&phase["todos"]).into_iter().map(|to_do| (name.clone(), to_do)));
            }),
        }
    }
    let has_content = |(_, to_do): &(String, Value)| to_do.get("content").is_some();
    if !to_dos.iter().any(has_content) {
        return (!are_broken(fields) && !seems_to_list(plan)).then(Vec::new);
    }
    if to_dos.iter().any(|to_do| to_do.1.is_object() && !has_content(to_do)) {
        return None;
    }
    to_dos.retain(has_content);
    let lines = plan.lines().zip(1..).filter(|(line, _)| is_content(line)).map(|(_, number)| number);
    let mut to_dos: Vec<_> = to_dos.into_iter().zip(lines.chain(std::iter::repeat(1))).collect();
    to_dos.retain(|((_, to_do), _)| !text(&to_do["content"]).is_empty());

    let ids: Vec<String> = to_dos.iter().map(|((_, to_do), _)| text(&to_do["id"])).collect();
    let step = |((section, to_do), line): ((String, Value), usize)| {
        let content = text(&to_do["content"]);
        let (title, description) = content.split_once('\n').unwrap_or((&content, ""));
        let place = |id: &String| ids.iter().take(MAX_STEPS).position(|other| other == id);
        let needs: Vec<String> = list(&to_do["dependencies"]).iter().map(text).collect();
        Step {
            title: title.to_owned(),
            description: description.trim().to_owned(),
            section,
            line,
            status: label::status_in(&text(&to_do["status"])).unwrap_or_default(),
            id: text(&to_do["id"]),
            depends_on: needs.iter().filter_map(place).collect(),
            unknown_dependencies: needs.iter().filter(|id| place(id).is_none()).cloned().collect(),
        }
    };
    Some(to_dos.into_iter().map(step).collect())
}
