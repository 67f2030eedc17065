//! Kills, full disks, read-only folders, crowds of hooks, and input past every limit.
//!
//! `RIDEALONG_ROUNDS=200 cargo test faults` runs the full count.

mod crowd;
mod interrupted;
mod limits;
mod trial;

fn rounds(by_default: u64) -> u64 {
    std::env::var("RIDEALONG_ROUNDS").map_or(by_default, |rounds| rounds.parse().unwrap())
}
