//! What every command pays before it does anything.

use crate::measure::{Run, compare};
use crate::repository;
use crate::table::Table;

pub fn run(table: &mut Table) {
    let app = repository::with_files(1000);
    let version = || Run::ridealong(&app, "--version");
    table.note("`--version`", &compare(200, version(), Run::git(&app)));
    table.size("`--version`, peak memory", version().peak_memory(), 64_000_000);
}
