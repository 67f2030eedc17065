//! `ridealong config`, which takes agentsync's whole command line.

mod agent;
mod apply;
mod check;
mod diff;
mod explain;
mod import;
mod init;
mod list;
mod marketplace;
mod mcp;
mod plugin;
mod reconcile;
mod revert;
mod scope;
mod secret;
mod status;

use std::process::ExitCode;

use clap::{ColorChoice, Subcommand};

use super::completions;
use super::ui::Ui;
use crate::config::capture::tokens::Replaced;
use crate::config::source::edit::Edit;
use crate::config::{Checked, Kind, Scope, Slot};
use crate::error::{Error, Result};
use crate::machine::Machine;

/// What `--exit-code` gives when there are findings. Every error gives 1.
const FINDINGS: u8 = 2;

/// Render one source tree, `.agentsync/`, into every agent's own configuration
#[derive(clap::Args)]
#[command(version)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: scope::Flags,
    /// When to colour messages
    #[arg(long, global = true, value_name = "WHEN")]
    color: Option<ColorChoice>,
    /// List every destination, also those that are as they should be
    #[arg(long, short, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    /// Choose the agents to render for
    #[command(subcommand)]
    Agent(agent::Command),
    /// Edit the source's MCP servers
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// List the source's skills
    #[command(subcommand)]
    Skill(list::Command),
    /// List the source's subagents
    #[command(subcommand)]
    Subagent(list::Command),
    /// List the source's commands
    #[command(subcommand, name = "command")]
    Prompt(list::Command),
    /// List the events that the source has hooks for
    #[command(subcommand)]
    Hook(list::Command),
    /// List the source's language servers
    #[command(subcommand)]
    Lsp(list::Command),
    Apply(apply::Args),
    Status(status::Args),
    Diff(diff::Args),
    #[command(visible_alias = "check")]
    Verify(check::Args),
    /// Check the source, the destinations and the variables of each scope that applies here
    Doctor(check::Args),
    Explain(explain::Args),
    Revert(revert::Args),
    Import(import::Args),
    Reconcile(reconcile::Args),
    /// Bring an older tree up to date
    #[command(subcommand)]
    Migrate(init::Migration),
    #[command(hide = true)]
    Version,
    #[command(hide = true)]
    Completion(completions::Args),
    /// Keep secrets in an encrypted vault
    #[command(subcommand, visible_alias = "secrets")]
    Secret(secret::Command),
    /// Choose where plugins come from
    #[command(subcommand)]
    Marketplace(marketplace::Command),
    /// Give every agent the components of a plugin
    #[command(subcommand)]
    Plugin(plugin::Command),
    Update(plugin::Update),
}

/// What every subcommand is handed.
struct Context<'a> {
    machine: &'a Machine,
    ui: &'a Ui,
    flags: scope::Flags,
    verbose: bool,
}

#[derive(clap::Args)]
struct AgentFilter {
    /// Only these agents, separated by commas; `*` is all that are enabled
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    agents: Vec<String>,
}

#[derive(clap::Args)]
struct DryRun {
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Reports a usage error. Under `config` its code is 1, so that CI cannot take it for findings.
pub fn exit_on(error: &clap::Error) -> ! {
    if error.use_stderr() && std::env::args_os().nth(1).is_some_and(|word| word == "config") {
        let _ = error.print();
        std::process::exit(1);
    }
    error.exit()
}

pub fn run(args: Args, machine: &Machine, ui: &Ui) -> Result<ExitCode> {
    match args.color {
        Some(ColorChoice::Always) => anstream::ColorChoice::Always.write_global(),
        Some(ColorChoice::Never) => anstream::ColorChoice::Never.write_global(),
        _ => {}
    }
    let context = Context { machine, ui, flags: args.flags, verbose: args.verbose };
    match dispatch(args.command, &context) {
        Ok(has_findings) if has_findings && ui.exit_code() == ExitCode::SUCCESS => return Ok(FINDINGS.into()),
        Ok(_) => {}
        Err(errors) => context.report(&errors),
    }
    Ok(ui.exit_code())
}

/// Says whether `--exit-code` has findings.
fn dispatch(command: Command, context: &Context) -> Checked<bool> {
    match command {
        Command::Status(args) => return status::run(&args, context),
        Command::Diff(args) => return diff::run(&args, context),
        Command::Init(args) => init::run(&args, context)?,
        Command::Agent(command) => agent::run(command, context)?,
        Command::Mcp(command) => mcp::run(command, context)?,
        Command::Skill(list::Command::List(args)) => list::run(&args, Kind::Skill, context)?,
        Command::Subagent(list::Command::List(args)) => list::run(&args, Kind::Subagent, context)?,
        Command::Prompt(list::Command::List(args)) => list::run(&args, Kind::Command, context)?,
        Command::Hook(list::Command::List(args)) => list::run(&args, Kind::Hook, context)?,
        Command::Lsp(list::Command::List(args)) => list::run(&args, Kind::Lsp, context)?,
        Command::Apply(args) => apply::run(&args, context)?,
        Command::Verify(args) => check::verify(&args, context)?,
        Command::Doctor(args) => check::doctor(&args, context)?,
        Command::Explain(args) => explain::run(&args, context)?,
        Command::Revert(args) => revert::run(&args, context)?,
        Command::Import(args) => import::run(&args, context)?,
        Command::Reconcile(args) => reconcile::run(&args, context)?,
        Command::Migrate(migration) => init::migrate(&migration, context)?,
        Command::Version => context.ui.line(concat!("ridealong ", env!("CARGO_PKG_VERSION"))),
        Command::Completion(args) => _ = completions::run(&args, context.ui)?,
        Command::Secret(command) => secret::run(command, context)?,
        Command::Marketplace(command) => marketplace::run(command, context)?,
        Command::Plugin(command) => plugin::run(command, context)?,
        Command::Update(args) => plugin::update(args, context)?,
    }
    Ok(false)
}

impl Context<'_> {
    fn report(&self, errors: &[Error]) {
        errors.iter().for_each(|error| self.ui.error(error));
    }

    fn save(&self, scope: &Scope, edit: &Edit, dry: &DryRun, done: &str) -> Result<()> {
        if dry.dry_run {
            self.ui.line(format!("would change {}", scope.show(&edit.path)));
            return Ok(());
        }
        edit.save().map(|()| self.ui.line(done))
    }

    fn announce(&self, replaced: &[Replaced]) {
        for Replaced { origin, variable } in replaced {
            let cause =
                format!("{origin}: the source has ${{env:{variable}}} in place of a literal credential");
            self.ui.warning(
                &Error::new(cause)
                    .hint(format!("set {variable} to it where the agents start, before you apply")),
            );
        }
    }
}

/// A slot as `explain` takes it: the path, then the pointer within a shared file.
fn label(scope: &Scope, slot: &Slot) -> String {
    scope.show(&slot.path) + &slot.pointer().map(|pointer| format!("#{pointer}")).unwrap_or_default()
}
