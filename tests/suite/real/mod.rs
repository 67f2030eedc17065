//! Tests in which the real agent CLIs talk to a mock model. `.ci/real-agents` runs them.
#![allow(dead_code, reason = "each test uses a part of the harness")]

mod cli;
mod listing;
mod mock;
mod plans;
mod protocols;
mod sealed;

mod chats;
mod config;
mod handoff;
mod plugins;
mod remind;
mod smoke;
mod vault;

pub use cli::{Cli, Step};
pub use sealed::{machine, settle};

/// Makes a test of each function that takes a [`Cli`], for each agent: `claude::round_trip` and so on.
macro_rules! for_agents {
    ($tests:tt $($module:ident: $cli:ident),+ $(,)?) => {
        $(mod $module {
            crate::real::for_agents!(@each $cli $tests);
        })+
    };
    (@each $cli:ident [$($test:ident),+ $(,)?]) => {
        $(#[test]
        #[ignore = "needs the real agent: run .ci/real-agents"]
        fn $test() {
            super::$test(crate::real::Cli::$cli);
        })+
    };
}
use for_agents;
