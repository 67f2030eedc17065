//! The reminder job: tells the agent, with each prompt, what to check first and what to write back.

mod changes;
pub mod channels;
mod script;
mod shell;
mod text;

pub use changes::in_previous_turn;
pub use text::{OpenTasks, Task, compose};
