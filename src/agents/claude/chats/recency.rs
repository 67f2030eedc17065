//! Claude Code takes a file's modification time both to find the latest chat and to delete old ones.

use std::collections::HashSet;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use crate::agents::chats::Restored;
use crate::agents::transcript::Transcript;
use crate::error::Result;
use crate::files::{self, json::Json};
use crate::machine::Machine;

const DEFAULT_RETENTION_DAYS: u16 = 30;

/// Dates restored chats so that they keep their order, stay behind a newer local chat, and are not swept.
pub fn set_times(machine: &Machine, chats: &[Restored]) -> Result<()> {
    for (folder, restored) in Restored::written_by_folder(chats) {
        let latest = latest_other(folder, &restored)?;
        let (now, oldest_safe) = (Timestamp::now(), oldest_safe(machine));
        for (rank, Restored { chat, last_active, .. }) in (0..).zip(restored) {
            let time = match latest {
                Some((modified, active)) if *last_active <= active => {
                    (modified - SignedDuration::from_secs(1)).max(oldest_safe)
                }
                _ => now,
            } - SignedDuration::from_millis(rank);
            files::set_modified(&chat.path, time)?;
        }
    }
    Ok(())
}

/// When the chat that `--continue` would take was last written, and last used.
fn latest_other(folder: &Path, restored: &[&Restored]) -> Result<Option<(Timestamp, Timestamp)>> {
    let ours: HashSet<&Path> = restored.iter().map(|restored| restored.chat.path.as_path()).collect();
    let others =
        super::transcripts_in(folder)?.into_iter().filter(|found| !ours.contains(found.path.as_path()));
    let Some(latest) = others.max_by_key(|found| found.stamp.modified) else { return Ok(None) };
    let Some(transcript) = Transcript::open(&latest.path)? else { return Ok(None) };
    let active = transcript.find_back(0..transcript.len, "", |row, _| row.get("timestamp").parse())?;
    Ok(Some((latest.stamp.time(), active.unwrap_or(latest.stamp.time()))))
}

/// A day, or half of the only one, before the clean-up would take a file.
fn oldest_safe(machine: &Machine) -> Timestamp {
    let settings = files::read_text(&super::super::home(machine).join("settings.json"))
        .ok()
        .flatten()
        .unwrap_or_default();
    let days = Json::parse_str(&settings).ok().and_then(|settings| settings.get("cleanupPeriodDays").parse());
    let hours = i64::from(days.unwrap_or(DEFAULT_RETENTION_DAYS)) * 24;
    machine.now - SignedDuration::from_hours((hours - 24).max(12))
}
