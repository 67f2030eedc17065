//! Tests of the built binary against real git, in scratch folders with a cleared environment.
#![allow(clippy::disallowed_methods, reason = "the harness finds git through the real PATH")]

mod support;

mod chat;
mod config;
mod doctor;
#[cfg(unix)]
mod faults;
mod formats;
mod install;
mod install_git;
mod manual;
mod remind;

#[cfg(target_os = "linux")]
mod plan;
mod real;
