//! A repository to measure in.

use crate::support::{Checkout, World};

/// A checkout on a new machine, with this many small files, committed and pushed.
pub fn with_files(count: usize) -> Checkout {
    let checkout = World::new().machine("home").publish("app");
    for number in 1..count {
        let path = format!("src/module{}/file{number}.rs", number / 50);
        checkout.write(path, format!("pub const NUMBER: usize = {number};\n"));
    }
    checkout.commit("Add the sources");
    checkout.git("push -q");
    checkout
}

pub fn add_tasks(app: &Checkout, count: usize) {
    let steps: String = (0..count).map(|step| format!("- [ ] Take step {step} of the work\n")).collect();
    app.write("../plan.md", format!("# The work\n\n## Steps\n\n{steps}"));
    app.ok("plan sync --import-tasks --plan-file ../plan.md");
}
