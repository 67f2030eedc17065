//! Tasks: a log of events, folded on read, so that two people can change one task without a conflict.

mod board;
pub mod edit;
pub mod journal;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use board::{Author, Board};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    InProgress,
    Dropped,
    Done,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in_progress",
            Self::Dropped => "dropped",
            Self::Done => "done",
        }
    }
}

/// What a task is, apart from how far it has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    pub title: String,
    pub description: String,
    /// The plan's name in the store. This and the next five are empty for a task added by hand.
    pub plan: String,
    pub plan_file: String,
    pub plan_section: String,
    /// Its place among the plan's steps.
    pub position: usize,
    /// The plan's own id for the step, if it gives one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub step_id: String,
    /// What the plan itself says of the step.
    pub plan_status: Status,
    pub depends_on: Vec<String>,
    /// The plan no longer has the step.
    pub removed: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub id: String,
    #[serde(flatten)]
    pub definition: Definition,
    pub status: Status,
    /// Who set the status.
    pub status_by: String,
    pub created: Timestamp,
    pub updated: Timestamp,
}

impl Task {
    /// A task that has lost its step keeps its status, in case the step returns.
    pub fn is_open(&self) -> bool {
        self.status <= Status::InProgress && !self.definition.removed
    }
}

/// A change to one task. Of two that set the same thing, the one with the higher `clock` holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    task: String,
    /// One more than that of any such event that the writer had seen, so wrong clocks do no harm.
    clock: u64,
    time: Timestamp,
    by: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    define: Option<Definition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
}
