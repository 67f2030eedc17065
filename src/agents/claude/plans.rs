//! Claude Code's plans: `plans/<slug>.md`, named by the slug on a chat's rows.

use std::path::{Path, PathBuf};

use crate::agents::chats::NativeChat;
use crate::agents::plans::{Plans, configured_folder};
use crate::agents::transcript::Transcript;
use crate::machine::Machine;
use crate::store;

/// Once a chat has a slug, every message carries it, so the end of the transcript tells.
const TAIL_BYTES: u64 = 64 << 10;

pub static PLANS: Plans = Plans {
    shared: |machine| Some(shared(machine)),
    in_project: |machine, root| {
        [".claude/plans".into()].into_iter().chain(configured(machine, root)).collect()
    },
    of_chat: |machine, chat| of_chat(machine, chat).into_iter().collect(),
    ..Plans::NONE
};

fn shared(machine: &Machine) -> PathBuf {
    super::home(machine).join("plans")
}

fn configured(machine: &Machine, root: &Path) -> Option<PathBuf> {
    let files = [
        root.join(".claude/settings.local.json"),
        root.join(".claude/settings.json"),
        super::home(machine).join("settings.json"),
    ];
    configured_folder(root, &files, &["plansDirectory"])
}

fn of_chat(machine: &Machine, chat: &NativeChat) -> Option<PathBuf> {
    let transcript = Transcript::open(&chat.path).ok()??;
    let tail = transcript.len.saturating_sub(TAIL_BYTES)..transcript.len;
    let slug: String = transcript.find_back(tail, "\"slug\"", |row, _| row.get("slug").parse()).ok()??;
    let folder =
        configured(machine, &chat.cwd).map_or_else(|| shared(machine), |folder| chat.cwd.join(folder));
    store::is_valid_id(&slug).then(|| folder.join(slug + ".md"))
}
