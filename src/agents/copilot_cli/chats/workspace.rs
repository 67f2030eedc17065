//! `workspace.yaml`, which gives a chat its name, its folder and its place in the list.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{folder, lean};
use crate::agents::chats::Restored;
use crate::agents::transcript::Transcript;
use crate::error::{Context, Error, Result};
use crate::files::{self, Access};
use crate::store::Kind;

const FILE: &str = "workspace.yaml";

fn read(folder: &Path) -> Option<Value> {
    let text = files::read_text(&folder.join(FILE)).ok()??;
    serde_saphyr::from_str(&text).ok().filter(Value::is_object)
}

pub fn cwd(folder: &Path) -> Option<PathBuf> {
    read(folder)?["cwd"].as_str().map(PathBuf::from)
}

/// Until a chat is given a name, Copilot uses the start of its first prompt, which may end in half a secret.
pub fn title(folder: &Path, log: &Transcript) -> Result<Option<String>> {
    let workspace = read(folder).unwrap_or_default();
    let Some(name) = workspace["name"].as_str() else { return Ok(None) };
    let start =
        |text: &str| text.chars().filter(|letter| letter.is_alphanumeric()).take(12).collect::<String>();
    let echoes_prompt = workspace["user_named"] != true
        && log.find(|row| {
            (lean::kind(row) == Some(Kind::Prompt))
                .then(|| start(&row.get("data").get("content").text()).starts_with(&start(name)))
        })? != Some(false);
    Ok((!echoes_prompt).then(|| name.to_owned()))
}

/// Dates the chat by its last turn, so that `--continue` still takes the one that was used last.
pub fn register(restored: &Restored) -> Result<()> {
    let Restored { chat, title, first_prompt, started, last_active, .. } = restored;
    let path = folder(chat).join(FILE);
    let mut workspace = match read(folder(chat)) {
        Some(_) if !restored.written => return Ok(()),
        Some(workspace) => workspace,
        None if path.exists() => {
            return Err(Error::new("not a YAML mapping")
                .at(path)
                .hint("correct or remove it, then restore again"));
        }
        None => {
            json!({ "id": chat.id, "cwd": chat.cwd, "name": first_prompt, "created_at": format!("{started:.3}") })
        }
    };
    title.iter().for_each(|title| (workspace["name"], workspace["user_named"]) = (json!(title), json!(true)));
    workspace["updated_at"] = json!(format!("{last_active:.3}"));
    let text = serde_saphyr::to_string(&workspace).map_err(Error::new).at(&path)?;
    files::write(&path, text.as_bytes(), Access::Private)?;
    [&path, &chat.path].into_iter().try_for_each(|path| files::set_modified(path, *last_active))
}
