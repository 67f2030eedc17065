//! Gemini CLI takes a log's `lastUpdated` both to find the latest chat and to delete old ones.

use std::collections::HashSet;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::logs_in;
use crate::agents::chats::Restored;
use crate::agents::gemini::home;
use crate::agents::transcript::{self, Transcript};
use crate::error::Result;
use crate::files::jsonc::Document;
use crate::machine::Machine;

const DEFAULT_RETENTION: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Dates each restored chat by its last turn. One that the clean-up would soon take is made younger, but
/// stays behind a chat that was used after it.
pub fn set_times(machine: &Machine, chats: &[Restored]) -> Result<()> {
    for (folder, restored) in Restored::written_by_folder(chats) {
        let retention = retention(machine, &restored[0].chat.cwd);
        let (halfway, oldest_safe) = (machine.now - retention / 2, machine.now - retention + retention / 30);
        let latest = latest_other(folder, &restored)?;
        for (rank, Restored { chat, last_active, .. }) in (1..).zip(restored) {
            let newer = latest.filter(|latest| latest > last_active);
            let floor = newer.map_or(halfway, |newer| newer.clamp(oldest_safe, halfway));
            let time = (floor - SignedDuration::from_millis(rank)).max(*last_active);
            let row = json!({ "$set": { "lastUpdated": format!("{time:.3}") } });
            transcript::append(&chat.path, |rows| rows.push(row.to_string()))?;
        }
    }
    Ok(())
}

fn latest_other(folder: &Path, restored: &[&Restored]) -> Result<Option<Timestamp>> {
    let ours: HashSet<&Path> = restored.iter().map(|restored| restored.chat.path.as_path()).collect();
    let mut latest = None;
    for found in logs_in(folder)?.iter().filter(|found| !ours.contains(found.path.as_path())) {
        let Some(log) = Transcript::open(&found.path)? else { continue };
        latest = latest.max(log.find_back(0..log.len, "lastUpdated", |row, _| {
            row.get("$set").get("lastUpdated").parse().or_else(|| row.get("lastUpdated").parse())
        })?);
    }
    Ok(latest)
}

/// The project's setting, or else the person's.
fn retention(machine: &Machine, cwd: &Path) -> SignedDuration {
    let configured = [cwd.join(".gemini"), home(machine)].into_iter().find_map(|folder| {
        let settings = Document::read(&folder.join("settings.json")).ok()?;
        let age = settings.value()["general"]["sessionRetention"]["maxAge"].as_str()?;
        let units = [('h', 1), ('d', 24), ('w', 7 * 24), ('m', 30 * 24)];
        units
            .into_iter()
            .find_map(|(unit, hours)| Some(i64::from(age.strip_suffix(unit)?.parse::<u8>().ok()?) * hours))
    });
    configured.map_or(DEFAULT_RETENTION, SignedDuration::from_hours)
}
