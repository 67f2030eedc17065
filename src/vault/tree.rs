//! Where the source trees lie, which hold the vaults and their settings.

use std::path::PathBuf;

use crate::machine::Machine;

pub const FOLDER: &str = ".agentsync";
pub const MANIFEST: &str = "agentsync.toml";
pub const STATE: &str = ".state";
/// Names a folder that stands in for the home folder.
pub const HOME_VARIABLE: &str = "AGENTSYNC_TARGET_ROOT";
pub const TREE_VARIABLE: &str = "AGENTSYNC_HOME";

pub fn home(machine: &Machine) -> PathBuf {
    machine.var(HOME_VARIABLE).map_or_else(|| machine.home.clone(), |root| machine.cwd.join(root))
}

pub fn users(machine: &Machine) -> PathBuf {
    machine.var(TREE_VARIABLE).map_or_else(|| home(machine).join(FOLDER), |tree| machine.cwd.join(tree))
}

/// State for what agents start. They pass few variables on, so it stays here when the user's tree is moved.
pub fn fixed_state(machine: &Machine) -> PathBuf {
    home(machine).join(FOLDER).join(STATE).join("ridealong")
}
