//! `config secret`. Only `get` prints a value.

use std::io::{self, IsTerminal};
use std::process::Command as Process;

use clap::Subcommand;
use serde_json::json;

use super::{Context, DryRun};
use crate::agents::config::Level;
use crate::config::Scope;
use crate::config::secrets::edit::{self, Own};
use crate::error::{Context as _, Error, Result};
use crate::files::{self, Access};
use crate::machine::Machine;
use crate::vault::{Contents, Settings};
use crate::words::count;

const EDITED_FILE: &str = "secrets.toml";

#[derive(Subcommand)]
pub enum Command {
    /// Make an identity if you have none, and add it to the vault's recipients
    Init(DryRun),
    /// Store a secret
    Set(Set),
    /// Print a secret
    Get { key: String },
    /// List the keys
    #[command(visible_alias = "ls")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete a secret
    #[command(visible_alias = "rm")]
    Remove {
        key: String,
        #[command(flatten)]
        dry: DryRun,
    },
    /// Open the vault's text in your editor
    Edit(DryRun),
    /// Encrypt the vault again, after its recipients have changed
    Rekey(DryRun),
}

#[derive(clap::Args)]
pub struct Set {
    /// Without a value it is asked for, which keeps it out of your shell's history
    #[arg(value_name = "KEY[=VALUE]")]
    pair: String,
    // The parser's own complaint about a stray word would print the value.
    #[arg(hide = true)]
    stray: Vec<String>,
    /// Read the value from standard input
    #[arg(long)]
    stdin: bool,
    /// Accept an empty value
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    dry: DryRun,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    let (Context { machine, ui, .. }, scope) = (context, scope(context)?);
    let own = || Own::of(machine, &scope);
    let change = |dry: &DryRun, done: &str, change: &dyn Fn(&str) -> Result<Contents>| {
        let own = own()?;
        own.change(dry.dry_run, change)?;
        let (file, readers) = (scope.show(&own.file.path), own.settings.recipients().count());
        ui.line(match dry.dry_run {
            true => format!("would change {file}"),
            false => format!("{done} {file}, for {}", count(readers, "recipient")),
        });
        Ok(())
    };
    match command {
        Command::Init(dry) => init(&scope, &dry, context),
        Command::Set(args) => {
            own()?.open()?;
            let (key, value) = pair(&args, context)?;
            change(&args.dry, &format!("set {key} in"), &|text| {
                Contents::parse(text)?.with(key, Some(&value))
            })
        }
        Command::Remove { key, dry } => {
            change(&dry, &format!("removed {key} from"), &|text| Contents::parse(text)?.with(&key, None))
        }
        Command::Rekey(dry) => change(&dry, "encrypted", &Contents::parse),
        Command::Edit(dry) => change(&dry, "saved", &|text| edit_text(text, context)),
        Command::Get { key } => {
            let contents = own()?.open()?;
            let missing = || {
                Error::new(format!("there is no secret {key}"))
                    .hint(format!("run {}", scope.command("secret list")))
            };
            ui.raw(format!("{}\n", contents.get(&key).ok_or_else(missing)?).as_bytes());
            Ok(())
        }
        Command::List { json } => {
            let contents = own()?.open()?;
            let keys: Vec<_> = contents.iter().map(|(key, _)| key).collect();
            if json {
                ui.json(&json!(keys));
            } else {
                keys.iter().for_each(|key| ui.line(key));
            }
            Ok(())
        }
    }
}

/// The user's, unless the project here has a vault too.
fn scope(context: &Context) -> Result<Scope> {
    if let Some(stated) = context.stated_scope()? {
        return if stated.level == Level::User { Ok(stated) } else { stated.require() };
    }
    match Scope::around(context.machine, &context.machine.cwd)? {
        Some(project) if has_vault(context.machine, &project)? => context.scope(),
        _ => Ok(Scope::user(context.machine)),
    }
}

fn has_vault(machine: &Machine, project: &Scope) -> Result<bool> {
    let settings = Settings::read(&project.tree)?;
    let is_shared = settings.recipients().next().is_some() && settings.identity_file.is_empty();
    Ok(is_shared || settings.file_in(machine, &project.tree, &settings).path.exists())
}

fn init(scope: &Scope, dry: &DryRun, context: &Context) -> Result<()> {
    let ui = context.ui;
    if dry.dry_run {
        ui.line(format!("would set up a vault in {}", scope.tree.display()));
        return Ok(());
    }
    let set_up = edit::set_up(context.machine, scope)?;
    ui.line(&set_up.recipient);
    ui.note(format!(
        "Your identity is {}. Back it up: nothing else opens your vault.",
        set_up.identity.display()
    ));
    ui.note(match set_up.needs_rekey {
        true => format!("Next: have someone who can open the vault run {}.", scope.command("secret rekey")),
        false => format!("Next: {}.", scope.command("secret set KEY")),
    });
    Ok(())
}

fn pair<'a>(args: &'a Set, context: &Context) -> Result<(&'a str, String)> {
    let usage =
        |cause| Err(Error::new(cause).hint("write KEY=VALUE, or give KEY and pipe the value to `--stdin`"));
    let (key, value) = match (args.pair.split_once('='), args.stdin) {
        _ if !args.stray.is_empty() => return usage("`secret set` takes one argument"),
        (Some(_), true) => return usage("the value is given twice"),
        (Some((key, value)), false) => (key, value.to_owned()),
        (None, true) => (&*args.pair, without_line_end(io::read_to_string(io::stdin()).at("stdin")?)),
        (None, false) if context.flags.no_input || !io::stdin().is_terminal() => {
            return usage("no value is given");
        }
        (None, false) => (&*args.pair, without_line_end(ask_unseen(context)?)),
    };
    if value.trim().is_empty() && !args.allow_empty {
        return Err(Error::new("the value is empty").hint("add `--allow-empty` if you mean it"));
    }
    Ok((key, value))
}

fn without_line_end(text: String) -> String {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).to_owned()
}

#[cfg(unix)]
fn ask_unseen(context: &Context) -> io::Result<String> {
    use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
    let usual = tcgetattr(io::stdin())?;
    let mut quiet = usual.clone();
    quiet.local_modes.remove(LocalModes::ECHO);
    tcsetattr(io::stdin(), OptionalActions::Now, &quiet)?;
    context.ui.note("Value (not shown):");
    let line = io::stdin().lines().next().transpose();
    tcsetattr(io::stdin(), OptionalActions::Now, &usual)?;
    line.map(Option::unwrap_or_default)
}

#[cfg(not(unix))]
fn ask_unseen(_: &Context) -> io::Result<String> {
    Err(io::Error::other("this terminal cannot hide the value: pipe it to `--stdin`"))
}

fn edit_text(text: &str, context: &Context) -> Result<Contents> {
    let mut text = text.to_owned();
    loop {
        text = in_editor(context.machine, &text)?;
        match Contents::parse(&text) {
            Err(mistake) if !context.flags.no_input && io::stdin().is_terminal() => {
                context.ui.warning(&mistake.clone().at(EDITED_FILE));
                context.ui.note("Edit again? [Y/n]");
                if io::stdin().lines().next().transpose()?.is_none_or(|answer| answer.starts_with(['n', 'N']))
                {
                    return Err(mistake);
                }
            }
            parsed => return parsed,
        }
    }
}

/// An editor needs a file. It gets one in a private folder, in memory where the system has such a place.
fn in_editor(machine: &Machine, text: &str) -> Result<String> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let mut in_memory = machine.var("XDG_RUNTIME_DIR").into_iter().chain(["/dev/shm"]);
    let folder =
        in_memory.find_map(|it| builder.tempdir_in(it).ok()).map_or_else(|| builder.tempdir(), Ok)?;
    let file = folder.path().join(EDITED_FILE);
    files::write(&file, text.as_bytes(), Access::Private)?;
    let editor = machine.var("VISUAL").or(machine.var("EDITOR")).unwrap_or("vi");
    // A signal ends this process too, so the shell clears up.
    let script = format!("trap 'rm -rf \"$2\"; exit 1' HUP INT TERM; {editor} \"$1\"");
    let status =
        Process::new("sh").args(["-c", &script, "sh"]).args([&file, folder.path()]).status().at("sh")?;
    let edited = files::read_text(&file)?.filter(|_| status.success());
    edited.ok_or_else(|| Error::new(format!("`{editor}` failed, so nothing was saved")).hint("set EDITOR"))
}
