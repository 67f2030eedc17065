//! Any memory file and fragments are expanded or refused, and any rendered file taken apart or refused.
#![no_main]

use ridealong::config::source::memory::Rendered;
use ridealong::config::{Scope, Source};
use ridealong_fuzz::{files, on_a_machine, write};

const NAMES: [&str; 5] =
    ["memory/AGENTS.md", "memory/fragments/a.md", "memory/fragments/b.md", "subagents/a.md", "mcp/a.toml"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = Rendered::new(&String::from_utf8_lossy(input)).collapse();
    on_a_machine(|machine| {
        let tree = machine.home.join(".agentsync");
        write(&tree.join("agentsync.toml"), b"[agents]\nclaude = { enabled = true }\n");
        NAMES.iter().zip(files(input)).for_each(|(name, bytes)| write(&tree.join(name), bytes));
        if let Some(memory) =
            Source::load(machine, &Scope::user(machine)).ok().and_then(|source| source.memory)
        {
            // A source may quote half of a pair of markers.
            let has_markers = String::from_utf8_lossy(input).contains("agentsync:");
            assert!(Rendered::new(&memory.item).collapse().is_ok() || has_markers);
        }
    });
});
