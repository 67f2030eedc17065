//! Handlers in an agent's settings: `hooks.<event>` lists them, either directly or in groups.

use serde_json::Value;

use crate::agents::hook_files::{elements, is_ours};
use crate::error::Result;
use crate::files::jsonc::Document;

/// Adds what `settings` lacks of `template`, at the end of each list: Codex trusts a handler by its position.
pub fn add(settings: &mut Document, template: &Value, force: bool) -> Result<()> {
    for (key, value) in entries(template).filter(|(key, _)| *key != "hooks") {
        if settings.get(&[key]).is_none() {
            settings.set(&[key], value)?;
        }
    }
    for (event, list) in entries(&template["hooks"]) {
        let (path, entry) = (["hooks", event], &list[0]);
        match places(settings.value(), event, is_ours).first() {
            None => settings.push(&path, entry)?,
            Some(place) if force => {
                let handler = entry.pointer("/hooks/0").unwrap_or(entry);
                settings.set(&keys(place), handler)?;
            }
            Some(_) => {}
        }
    }
    Ok(())
}

/// Removes the handlers that `doomed` picks, and what held only them. Returns the text, unless none is worth keeping.
pub fn remove(mut settings: Document, doomed: fn(&Value) -> bool) -> Result<Option<String>> {
    let before = settings.value().clone();
    for (event, _) in entries(&before["hooks"]) {
        for place in places(&before, event, doomed).iter().rev() {
            let place = keys(place);
            let (list, entry) = (&place[..place.len() - 1], &place[..3]);
            let is_alone = settings.get(list).is_some_and(|list| elements(list).len() == 1);
            settings.remove(if is_alone { entry } else { &place })?;
            settings.prune(&["hooks", event])?;
        }
    }
    let mut rest = settings.clone();
    rest.remove(&["version"])?;
    Ok((!rest.is_blank()).then(|| settings.text()))
}

pub fn any(settings: &Value, wanted: fn(&Value) -> bool) -> bool {
    entries(&settings["hooks"]).any(|(event, _)| !places(settings, event, wanted).is_empty())
}

/// The events of `template` for which `settings` has no handler of ours.
pub fn missing<'a>(settings: &Value, template: &'a Value) -> Vec<&'a str> {
    let events = entries(&template["hooks"]).map(|(event, _)| event);
    events.filter(|event| places(settings, event, is_ours).is_empty()).collect()
}

/// The path of each handler for `event` that `wanted` picks.
fn places(settings: &Value, event: &str, wanted: fn(&Value) -> bool) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    for (index, entry) in elements(&settings["hooks"][event]).iter().enumerate() {
        let place = vec!["hooks".to_owned(), event.to_owned(), index.to_string()];
        let grouped = elements(&entry["hooks"]).iter().enumerate().filter(|(_, handler)| wanted(handler));
        found.extend(
            grouped.map(|(index, _)| [&place[..], &["hooks".to_owned(), index.to_string()]].concat()),
        );
        if wanted(entry) && entry.get("hooks").is_none() {
            found.push(place);
        }
    }
    found
}

fn keys(place: &[String]) -> Vec<&str> {
    place.iter().map(String::as_str).collect()
}

fn entries(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}
