use std::path::Path;

use crate::agents::hook_files::{HookFiles, Template, Trust};
use crate::agents::hook_io::{Dialect, Moment};
use crate::error::Result;
use crate::files::jsonc::Document;
use crate::machine::Machine;

pub static FILES: HookFiles = HookFiles {
    path: ".gemini/settings.json",
    template: Template::Settings(include_str!("../../../hooks-templates/gemini.json")),
    local_path: None,
    sync_chat_path: None,
    is_on_machine: |machine| super::home(machine).is_dir() || machine.which("gemini").is_some(),
    trust: Some(Trust {
        step: "start `gemini` at the top of the work tree and trust the folder",
        is_given: Some(is_trusted),
    }),
    dialect: Dialect {
        // A headless run glues the start's context to the prompt, and on resume drops the two together.
        render: |answer, moment| answer.nested((moment == Moment::Prompt).then_some("BeforeAgent")),
        ..Dialect::COMMON
    },
};

/// The rule for the nearest folder decides.
fn is_trusted(machine: &Machine, root: &Path) -> Result<bool> {
    let rules = Document::read(&super::home(machine).join("trustedFolders.json"))?;
    let covering = rules.value().as_object().into_iter().flatten().filter(|(folder, rule)| {
        let covered = Path::new(folder).ancestors().nth(usize::from(*rule == "TRUST_PARENT"));
        covered.is_some_and(|covered| root.starts_with(covered))
    });
    Ok(covering.max_by_key(|(folder, _)| folder.len()).is_some_and(|(_, rule)| rule != "DO_NOT_TRUST"))
}
