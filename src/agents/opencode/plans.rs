//! OpenCode's plans, which its plan agent writes with the ordinary tools.

use crate::agents::plans::Plans;

pub static PLANS: Plans = Plans {
    shared: |machine| Some(super::home(machine).join("plans")),
    in_project: |_, _| vec![".opencode/plans".into()],
    ..Plans::NONE
};
