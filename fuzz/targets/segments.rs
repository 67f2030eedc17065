//! Any set of segments can be read, and each record that comes out is a JSON object on one line.
#![no_main]

use std::process::Command;
use std::sync::LazyLock;

use ridealong::files::json::Json;
use ridealong::git::{Repo, SharedRepo};
use ridealong::store::{Folder, Log, Stored};
use ridealong_fuzz::{files, write};

static REPO: LazyLock<SharedRepo> = LazyLock::new(|| {
    let root = tempfile::tempdir().unwrap().keep();
    assert!(Command::new("git").args(["init", "-q"]).arg(&root).status().unwrap().success());
    SharedRepo::new(&Repo::require(&root).unwrap())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (folder, mut stored) = (Folder::new(&REPO, "store".into()), Vec::new());
    for (nth, bytes) in files(input).enumerate() {
        let name = format!("a.{nth}.{}", if nth % 3 == 2 { "part" } else { "jsonl" });
        write(&folder.path(&name), bytes);
        stored.push(Stored { name, blob: None });
    }
    for (log, is_checked) in [(Log::load(&folder, &stored), true), (Log::skim(&folder, &stored), false)] {
        for branch in log.streams.keys().flat_map(|stream| log.branches(stream)) {
            assert!(branch.passes(branch.tip()));
            for record in branch.places_after(0).filter_map(|place| log.record(place).ok()) {
                assert!(!is_checked || Json::parse_str(&record.json).unwrap().root().is_object());
                assert!(!record.json.contains('\n'));
            }
        }
    }
});
