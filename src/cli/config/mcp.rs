//! `config mcp`.

use std::collections::BTreeMap;

use clap::Subcommand;

use super::{Context, DryRun, list};
use crate::agents::config::Level;
use crate::agents::config::server::{Server, Transport};
use crate::config::capture::tokens::Tokens;
use crate::config::source::edit;
use crate::config::{Checked, Kind, Origin, Source};
use crate::error::{Error, Result};

#[derive(Subcommand)]
pub enum Command {
    /// Add a server
    Add(Box<Add>),
    /// Delete a server's source file
    #[command(visible_alias = "rm")]
    Remove(Named),
    /// Render a server again
    Enable(Named),
    /// Keep a server in the source, but render it for no agent
    Disable(Named),
    /// List the servers
    #[command(visible_alias = "ls")]
    List(list::Args),
}

#[derive(clap::Args)]
pub struct Named {
    id: String,
    #[command(flatten)]
    dry: DryRun,
}

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    named: Named,
    /// How the agent reaches it [default: stdio, or http with --url]
    #[arg(long = "type", value_name = "TYPE", value_parser = ["stdio", "http", "sse"])]
    transport: Option<String>,
    /// The program of a stdio server
    #[arg(long)]
    command: Option<String>,
    /// Its arguments, separated by commas; `\,` is a comma within one
    #[arg(long, allow_hyphen_values = true)]
    args: Vec<String>,
    /// The address of a remote server
    #[arg(long)]
    url: Option<String>,
    /// Its environment, separated by commas
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// A header for a remote server; may be repeated
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// The agents that get it, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "*", value_name = "NAMES")]
    agents: Vec<String>,
}

pub fn run(command: Command, context: &Context) -> Checked<()> {
    let (Named { id, dry }, verb, enabled) = match command {
        Command::Add(args) => return add(*args, context),
        Command::List(args) => return list::run(&args, Kind::Mcp, context),
        Command::Remove(named) => (named, "removed", None),
        Command::Enable(named) => (named, "enabled", Some(true)),
        Command::Disable(named) => (named, "disabled", Some(false)),
    };
    let scope = context.scope()?;
    Ok(context.save(
        &scope,
        &edit::switch_server(&scope, &id, enabled)?,
        &dry,
        &format!("{verb} mcp server: {id}"),
    )?)
}

fn add(args: Add, context: &Context) -> Checked<()> {
    let (scope, Named { id, dry }) = (context.scope()?, args.named);
    let mut server = Server {
        stated: match (args.transport.as_deref(), &args.command, &args.url) {
            (Some("sse"), ..) => Transport::Sse,
            (Some("http"), ..) | (None, None, Some(_)) => Transport::Http,
            _ => Transport::Stdio,
        },
        command: args.command.unwrap_or_default(),
        args: split(&args.args),
        url: args.url.unwrap_or_default(),
        env: pairs(&split(&args.env), '=', "--env NAME=VALUE")?,
        headers: pairs(&args.header, ':', "--header \"Name: value\"")?,
        agents: args.agents.iter().map(|name| name.trim().to_owned()).collect(),
        ..Server::default()
    };
    let source = Source::load(context.machine, &scope).unwrap_or_default();
    let mut tokens = Tokens::new(context.machine, &scope, &source)?;
    if scope.level == Level::Project {
        tokens.replace_in_server(
            &Origin { kind: Kind::Mcp, name: id.clone() },
            &Server::default(),
            &mut server,
        )?;
    }
    context.save(
        &scope,
        &edit::add_server(&scope, &id, &server)?,
        &dry,
        &format!("added mcp server: {id}"),
    )?;
    context.announce(&tokens.replaced);
    Ok(())
}

fn split(lists: &[String]) -> Vec<String> {
    // No argument of a process can hold a NUL.
    let words = |list: &String| {
        list.replace("\\,", "\0").split(',').map(|word| word.replace('\0', ",")).collect::<Vec<_>>()
    };
    lists.iter().filter(|list| !list.is_empty()).flat_map(words).collect()
}

fn pairs(words: &[String], separator: char, usage: &str) -> Result<BTreeMap<String, String>> {
    // The word may be a credential, so the message does not repeat it.
    let pair =
        |word: &String| match word.split_once(separator).filter(|(name, _)| !name.trim().is_empty()) {
            Some((name, value)) => Ok((name.trim().to_owned(), value.trim().to_owned())),
            None => Err(Error::new(format!("a value lacks its name and `{separator}`"))
                .hint(format!("write {usage}"))),
        };
    words.iter().map(pair).collect()
}
