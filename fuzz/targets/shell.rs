//! Any text can be read as a shell command.
#![no_main]

libfuzzer_sys::fuzz_target!(|line: &str| {
    ridealong::remind::shell::changes(line);
});
