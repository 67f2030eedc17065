//! Gemini CLI's plans: `<chat id>/plans/*.md`, beside the folder of the project's chats.

use crate::agents::plans::{Plans, configured_folder};

pub static PLANS: Plans = Plans {
    in_project: |machine, root| {
        let settings =
            [root.join(".gemini"), super::home(machine)].map(|folder| folder.join("settings.json"));
        configured_folder(root, &settings, &["general", "plan", "directory"]).into_iter().collect()
    },
    folder_of_chat: |chat| Some(chat.path.ancestors().nth(2)?.join(&chat.id).join("plans")),
    ..Plans::NONE
};
