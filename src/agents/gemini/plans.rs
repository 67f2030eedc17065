//! Gemini CLI's plans: `<chat id>/plans/*.md`, beside the folder of the project's chats.

use crate::agents::plans::{Plans, configured_folder};
use crate::files;

pub static PLANS: Plans = Plans {
    in_project: |machine, root| {
        let settings =
            [root.join(".gemini"), super::home(machine)].map(|folder| folder.join("settings.json"));
        configured_folder(root, &settings, &["general", "plan", "directory"]).into_iter().collect()
    },
    of_chat: |_, chat| {
        let folder = chat.path.ancestors().nth(2).map(|project| project.join(&chat.id).join("plans"));
        let files = folder.and_then(|folder| files::list(&folder).ok()).into_iter().flatten();
        files.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
    },
    ..Plans::NONE
};
