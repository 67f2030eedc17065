//! `RIDEALONG_LOG=FILE` appends what each run decided to a file, since agents hide a hook's stderr and a detached
//! child has none. Lines hold ids, paths and counts, and never a chat's text.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use log::{LevelFilter, Log, Metadata, Record};

use super::ui::printable;

struct Trace(File);

/// A log that cannot be opened is no reason to fail a hook.
pub fn start(path: &Path) {
    if let Ok(file) = File::options().create(true).append(true).open(path)
        && log::set_boxed_logger(Box::new(Trace(file))).is_ok()
    {
        log::set_max_level(LevelFilter::Debug);
    }
}

impl Log for Trace {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let line = format!("{:.3} [{}] {}\n", jiff::Timestamp::now(), std::process::id(), record.args());
            // One write, so that the lines of hooks that run at once stay whole.
            let _ = (&self.0).write_all(printable(&line).as_bytes());
        }
    }

    fn flush(&self) {}
}
