//! Any text can be read as a plan, and its steps depend only on one another.
#![no_main]

use ridealong::plan::{archive, steps};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let steps = steps::read(&archive::tidy(text)).steps;
    assert!(steps.iter().flat_map(|step| &step.depends_on).all(|&other| other < steps.len()));
});
