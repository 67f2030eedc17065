//! Keeps what AI coding agents know about a project in its git repository.
//!
//! Each layer below imports only from those after it; `docs/architecture.md` gives the tour.

// Interface
pub mod cli;

// Wiring
pub mod hooks;

// Jobs
pub mod chat;
pub mod config;
pub mod plan;
pub mod remind;

// Shared by jobs
pub mod workspace;

// Agents
pub mod agents;

// Base
pub mod consent;
pub mod error;
pub mod files;
pub mod git;
pub mod machine;
pub mod parallel;
pub mod redact;
pub mod settings;
pub mod store;
pub mod vault;
pub mod words;
