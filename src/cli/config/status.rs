//! `config status`.

use serde::Serialize;
use serde_json::json;

use super::{AgentFilter, Context, apply, label};
use crate::config::overlay::{self, Effect, Layer};
use crate::config::plan::Item;
use crate::config::{Checked, Class, Plan, Scope, Source, health};

/// Compare each destination with the source
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: AgentFilter,
    /// Exit with 2 unless everything is clean
    #[arg(long)]
    exit_code: bool,
    /// Say what each class means
    #[arg(long)]
    legend: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    path: &'a std::path::Path,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<String>,
    class: Class,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ignored: bool,
}

pub fn run(args: &Args, context: &Context) -> Checked<bool> {
    if args.legend && !args.json {
        Class::ALL.iter().for_each(|(_, name, meaning)| context.ui.line(format!("{name:<19}{meaning}")));
        return Ok(false);
    }
    let scope = context.scope()?;
    let (source, plan) = Plan::load(context.machine, &scope, &args.filter.agents)?;
    let layers = layers(context, &scope, &source);
    if args.json {
        let row = |item| {
            let &Item { ref slot, class, ignored, .. } = item;
            Row { path: &slot.path, pointer: slot.pointer(), class, ignored }
        };
        let agent = |agent: &&str| json!({ "agent": agent, "items": items_of(&plan, agent).map(row).collect::<Vec<_>>() });
        let agents: Vec<_> = plan.agents.iter().map(agent).collect();
        context.ui.json(
            &json!({ "agents": agents, "summary": plan.counts(), "skips": plan.skips, "still_on": plan.still_on, "overlay": layers }),
        );
    } else {
        print(context, &scope, &plan, &layers);
    }
    health::rekey(context.machine, &scope).iter().for_each(|due| context.ui.warning(due));
    context.report(&plan.faults);
    Ok(args.exit_code && (plan.awaits_approval() || plan.items.iter().any(Item::needs_attention)))
}

/// A mistake in the user's tree hides the overlay, and stops nothing.
pub fn layers(context: &Context, scope: &Scope, source: &Source) -> Vec<Layer> {
    overlay::effective(context.machine, scope, source).unwrap_or_else(|mistakes| {
        mistakes.iter().for_each(|mistake| context.ui.warning(mistake));
        Vec::new()
    })
}

pub fn describe(effect: Effect) -> &'static str {
    match effect {
        Effect::Inherited => "the user's, from the agents' own user files",
        Effect::Added => "the project's",
        Effect::Replaces => "the project's, in place of the user's",
        Effect::Follows => "the user's, then the project's",
    }
}

fn items_of<'a>(plan: &'a Plan, agent: &str) -> impl Iterator<Item = &'a Item> {
    plan.items.iter().filter(move |item| item.agents.iter().any(|name| name == agent))
}

fn print(context: &Context, scope: &Scope, plan: &Plan, layers: &[Layer]) {
    let ui = context.ui;
    for agent in &plan.agents {
        let clean = items_of(plan, agent).filter(|item| item.class.is_settled()).count();
        ui.line(format!("{agent}: {clean} clean"));
        for item in items_of(plan, agent).filter(|item| context.verbose || !item.class.is_settled()) {
            let class = if item.class.is_settled() { Class::Clean } else { item.class };
            ui.line(format!(
                "  {:<19}{}{}",
                class.name(),
                label(scope, &item.slot),
                if item.ignored { " (ignored)" } else { "" }
            ));
        }
        for line in apply::skip_lines(plan.skips.iter().filter(|skip| skip.agent == *agent)) {
            ui.line(format!("  {line}"));
        }
    }
    if layers.iter().any(|layer| layer.user.is_some()) {
        ui.line("in effect here:");
        layers.iter().for_each(|layer| {
            ui.line(format!("  {:<30} {}", layer.origin.to_string(), describe(layer.effect)))
        });
    }
    apply::report_still_on(ui, &plan.still_on);
    for news in &plan.unapproved {
        ui.line(format!("{} does not start until you apply it here", news.after.origin));
    }
    let open = || plan.items.iter().filter(|item| item.needs_attention());
    if plan.agents.is_empty() {
        ui.note(format!("no agents are enabled; run {}", scope.command("agent add NAME")));
    } else if open().any(|item| item.class.is_hand_made()) {
        ui.note(format!("Next: {}, then {}.", scope.command("diff"), scope.command("reconcile")));
    } else if open().next().is_some() || !plan.unapproved.is_empty() {
        ui.note(format!("Next: {}.", scope.command("apply")));
    }
}
