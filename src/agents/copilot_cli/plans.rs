//! Copilot CLI's plans: `plan.md` in each chat's folder.

use crate::agents::plans::Plans;

pub const FILE: &str = "plan.md";

pub static PLANS: Plans = Plans { of_chat: |_, chat| vec![chat.path.with_file_name(FILE)], ..Plans::NONE };
