//! Cursor's plans: `plans/<name>_<hex>.plan.md`. A chat has a plan's text, but not its file's name.

use crate::agents::plans::Plans;

pub static PLANS: Plans = Plans {
    shared: |machine| Some(super::home(machine).join("plans")),
    in_project: |_, _| vec![".cursor/plans".into()],
    ..Plans::NONE
};
