//! `config explain`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Context, label, plugin, status};
use crate::config::overlay::Layer;
use crate::config::plan::Item;
use crate::config::plugins::manage;
use crate::config::{Checked, Class, Plan, Scope, Slot};
use crate::error::Result;

/// Say where a destination comes from; never what it holds
#[derive(clap::Args)]
pub struct Args {
    /// A file or a folder, with `#/pointer` for one entry of a shared file
    #[arg(value_name = "PATH", required_unless_present_any = ["all", "list"])]
    paths: Vec<String>,
    /// The older spelling of `plugin explain --all`
    #[arg(long, hide = true)]
    all: bool,
    /// The older spelling of `plugin list`
    #[arg(long, hide = true)]
    list: bool,
    /// One entry of a shared file, such as /mcpServers/github
    #[arg(long)]
    pointer: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, context: &Context) -> Checked<()> {
    let is_plugin = |word: &String| {
        !context.machine.cwd.join(word).exists()
            && context.stated_or_users().is_ok_and(|scope| manage::find(&scope, word).is_ok())
    };
    match &args.paths[..] {
        _ if args.list => Ok(plugin::list(args.json, context)?),
        [path] if !is_plugin(path) => destination(path, args, context),
        ids => plugin::explain(ids, args.json, context),
    }
}

fn destination(asked: &str, args: &Args, context: &Context) -> Checked<()> {
    let (path, pointer) =
        asked.split_once("#/").map_or((asked, None), |(path, rest)| (path, Some(format!("/{rest}"))));
    let pointer = args.pointer.clone().or(pointer);
    let path = path.strip_prefix("~/").map_or_else(
        || context.machine.cwd.join(path),
        |below| Scope::user(context.machine).root.join(below),
    );
    let scope = infer_scope(context, &path)?;
    let (source, plan) = Plan::load(context.machine, &scope, &[])?;
    let layers = status::layers(context, &scope, &source);
    let is_asked = |slot: &Slot| match (&pointer, slot.pointer()) {
        (Some(asked), Some(own)) => Path::new(asked).starts_with(&own) || Path::new(&own).starts_with(asked),
        _ => true,
    };
    let items: Vec<_> = plan.under(&scope, &path).filter(|item| is_asked(&item.slot)).collect();
    let foreign: Vec<_> = plan.neighbours(&items).into_iter().filter(is_asked).collect();
    let layer_of =
        |item: &Item| layers.iter().find(|layer| layer.origin == item.origin && layer.user.is_some());
    if args.json {
        let owner = |agent: &&str| {
            let its = items.iter().filter(|item| item.agents.iter().any(|name| name == agent));
            let mut rows: Vec<_> = its.map(|item| row(item, layer_of(item))).collect();
            let is_owner = !rows.is_empty();
            rows.extend(
                foreign.iter().map(|slot| json!({ "pointer": slot.pointer(), "ownership": "foreign" })),
            );
            is_owner.then(|| json!({ "agent": agent, "items": rows }))
        };
        let owners: Vec<_> = plan.agents.iter().filter_map(owner).collect();
        let report = json!({ "path": path, "pointer": pointer, "scope": scope.name(), "unmanaged": items.is_empty(), "owners": owners });
        context.ui.json(&without_nulls(report));
    } else if items.is_empty() {
        context.ui.line(format!("{asked}: not managed at {} scope", scope.name()));
    } else {
        for item in &items {
            let from = item
                .target
                .as_ref()
                .map(|target| format!(" in {}", scope.show(&target.file)))
                .unwrap_or_default();
            let (label, agents, class) = (label(&scope, &item.slot), item.agents.join(", "), item.class);
            context.ui.line(format!("{label}\n  from    {}{from}\n  for     {agents}", item.origin));
            if let Some(plugin) = item.target.as_ref().and_then(|target| target.plugin.as_ref()) {
                context.ui.line(format!("  plugin  {plugin}"));
            }
            context.ui.line(format!("  state   {}: {}", class.name(), class.meaning()));
            if let Some(Layer { effect, user: Some(user), .. }) = layer_of(item) {
                context.ui.line(format!("  overlay {} ({})", status::describe(*effect), user.display()));
            }
        }
        foreign.iter().for_each(|slot| {
            context
                .ui
                .line(format!("{}\n  foreign: not from the source, and left alone", label(&scope, slot)))
        });
    }
    context.report(
        &plan
            .faults
            .into_iter()
            .filter(|fault| fault.file.as_ref().is_some_and(|file| file.starts_with(&path)))
            .collect::<Vec<_>>(),
    );
    Ok(())
}

/// The path says which scope is meant, so there is nothing to ask.
fn infer_scope(context: &Context, path: &Path) -> Result<Scope> {
    match context.stated_scope()? {
        Some(stated) => stated,
        None => {
            Scope::around(context.machine, &resolved(path))?.unwrap_or_else(|| Scope::user(context.machine))
        }
    }
    .require()
}

/// Without `..` in its folder, which would start the walk in the wrong place.
fn resolved(path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.map_or_else(|| path.to_owned(), |folder| folder.join(path.file_name().unwrap_or_default()))
}

fn row(item: &Item, layer: Option<&Layer>) -> Value {
    let is_owned = !matches!(item.class, Class::New | Class::ForeignCollision);
    without_nulls(json!({
        "path": item.slot.path,
        "pointer": item.slot.pointer(),
        "ownership": if is_owned { "managed" } else { "untracked" },
        "component": item.origin.kind,
        "name": item.origin.name,
        "source": item.target.as_ref().map(|target| json!({ "file": target.file, "multiple": false })),
        "plugin": item.target.as_ref().map(|target| &target.plugin),
        "drift": item.class,
        "overlay": layer.map(|layer| json!({ "effect": layer.effect, "user": layer.user })),
    }))
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
