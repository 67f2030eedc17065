//! What the targets that need files have in common.

use std::fs;
use std::path::Path;

use ridealong::machine::Machine;

/// Runs `work` on a machine with an empty home folder.
pub fn on_a_machine(work: impl FnOnce(&Machine)) {
    let home = tempfile::tempdir().unwrap();
    work(&Machine { home: home.path().into(), cwd: home.path().join("app"), ..Machine::default() });
}

pub fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// One input stands for several files, with a form feed between them.
pub fn files(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    input.split(|&byte| byte == 0x0c).take(8)
}
