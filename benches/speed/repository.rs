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
    for (plan, steps) in Vec::from_iter(0..count).chunks(1000).enumerate() {
        let steps: String =
            steps.iter().map(|step| format!("- [ ] Take step {step} of the work\n")).collect();
        app.write(format!("../plan-{plan}.md"), format!("# Part {plan}\n\n## Steps\n\n{steps}"));
        app.ok(&format!("plan sync --import-tasks --plan-file ../plan-{plan}.md"));
    }
}
