//! Installs hooks, and turns their events into calls of the jobs.

pub mod install;
pub mod last_run;
