//! Where an agent keeps its plans. One that it only shows in a chat is an `Action::Plan` there.

use std::path::{Component, Path, PathBuf};

use super::chats::NativeChat;
use crate::files::{self, jsonc::Document};
use crate::machine::Machine;

pub struct Plans {
    /// The folder in which the plans of all projects lie together.
    pub shared: fn(&Machine) -> Option<PathBuf>,
    /// The folders of a work tree that hold plans, from its root.
    pub in_project: fn(&Machine, &Path) -> Vec<PathBuf>,
    /// Where the agent looks for one chat's plans, whether or not they are there.
    pub of_chat: fn(&Machine, &NativeChat) -> Vec<PathBuf>,
    /// A folder that holds one chat's plans, under any names.
    pub folder_of_chat: fn(&NativeChat) -> Option<PathBuf>,
}

impl Plans {
    pub const NONE: Self = Self {
        shared: |_| None,
        in_project: |_, _| Vec::new(),
        of_chat: |_, _| Vec::new(),
        folder_of_chat: |_| None,
    };

    /// The files that are a chat's own: those that the agent looks for, and those in its folder.
    pub fn files_of(&self, machine: &Machine, chat: &NativeChat) -> Vec<PathBuf> {
        let listed =
            (self.folder_of_chat)(chat).and_then(|folder| files::list(&folder).ok()).into_iter().flatten();
        let plans = listed.map(|entry| entry.path()).filter(|path| is_markdown(path));
        (self.of_chat)(machine, chat).into_iter().chain(plans).collect()
    }
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// The folder of the project that the first of these settings files names. One that leaves it counts as none.
pub(super) fn configured_folder(root: &Path, files: &[PathBuf], key: &[&str]) -> Option<PathBuf> {
    let setting = |file: &PathBuf| Some(root.join(Document::read(file).ok()?.get(key)?.as_str()?));
    let folder: PathBuf = files.iter().find_map(setting)?.strip_prefix(root).ok()?.components().collect();
    let is_inside = folder.components().all(|part| matches!(part, Component::Normal(_)));
    (is_inside && !folder.as_os_str().is_empty()).then_some(folder)
}
