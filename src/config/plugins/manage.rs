//! Adds, fetches and upgrades plugins. A pin is written only after its files have loaded and are in the cache.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use serde::Serialize;
use serde_json::{Value, json};

use super::fetch::{self, Staged};
use super::marketplace::{self, Marketplace, Opened};
use super::{Mode, Pin, Plugin, cache, digest, pin, pins};
use crate::agents::config::Level;
use crate::config::render::render;
use crate::config::source::edit::Edit;
use crate::config::source::{self, Entry, Manifest, check_name, suggest};
use crate::config::{Kind, Origin, Scope, Source};
use crate::error::{Context, Error, Result};
use crate::files::Lock;
use crate::machine::Machine;

/// One command's work. It fetches each marketplace once.
pub struct Manager<'a> {
    machine: &'a Machine,
    scope: &'a Scope,
    dry_run: bool,
    /// The scope's own first; a project may use the user's as well.
    markets: Vec<(Scope, Entry<Marketplace>)>,
    /// By position and commit.
    opened: HashMap<(usize, String), Result<Rc<Opened>>>,
    _lock: Option<Lock>,
}

/// What a plugin's marketplace has now, where that is not what is pinned.
#[derive(Serialize)]
pub struct Bump {
    pub plugin: String,
    pub from: String,
    pub to: String,
    /// Why only an upgrade by name takes it.
    pub held: Option<&'static str>,
    #[serde(skip)]
    staged: Staged,
}

impl<'a> Manager<'a> {
    pub fn new(machine: &'a Machine, scope: &'a Scope, dry_run: bool) -> Result<Self> {
        let _lock = (!dry_run).then(|| scope.lock()).transpose()?;
        let mut markets = Vec::new();
        for scope in
            [scope.clone()].into_iter().chain((scope.level == Level::Project).then(|| Scope::user(machine)))
        {
            markets.extend(marketplace::list(&scope)?.into_iter().map(|market| (scope.clone(), market)));
        }
        Ok(Self { machine, scope, dry_run, markets, opened: HashMap::new(), _lock })
    }

    pub(super) fn knows(&self, marketplace: &str) -> bool {
        self.markets.iter().any(|(_, market)| market.origin.name == marketplace)
    }

    pub(super) fn learn(&mut self, name: &str, new: Marketplace) -> Result<()> {
        let Some(edit) = marketplace::add(self.machine, self.scope, new.clone(), Some(name))?.edit else {
            return Ok(());
        };
        self.save(&edit)?;
        let origin = Origin { kind: Kind::Marketplace, name: name.to_owned() };
        self.markets.push((self.scope.clone(), Entry { origin, file: edit.path, item: new }));
        Ok(())
    }

    /// Pins `name[@marketplace]` at what its marketplace has now.
    pub fn add(&mut self, id: &str, native_agents: &[&str]) -> Result<Entry<Pin>> {
        let (name, _) = pin::split(id);
        check_name(name)?;
        if let Some(old) = pins(self.scope)?.into_iter().find(|it| it.origin.name.eq_ignore_ascii_case(name))
        {
            let upgrade = self.scope.command(&format!("plugin upgrade {name}"));
            return Err(Error::new(format!("the plugin {name} is already there"))
                .at(old.file)
                .hint(format!("run {upgrade}")));
        }
        let index = self.market_of(id)?;
        let staged = self.stage(index, name, "", "")?;
        let (owner, market) = &self.markets[index];
        let item = Pin {
            id: format!("{name}@{}", market.origin.name),
            version: staged.version.clone(),
            ..Pin::default()
        };
        let file = source::new_table(self.scope, Kind::Plugin, name)?;
        let pinned = Entry { origin: Origin { kind: Kind::Plugin, name: name.to_owned() }, file, item };
        let mut more = vec![("agents", json!(["*"]))];
        more.extend((!native_agents.is_empty()).then(|| ("native_agents", json!(native_agents))));
        self.pin(&pinned, &staged, &more)?;
        // The rest of the team needs the marketplace too.
        if owner.level != self.scope.level {
            self.save(&market.item.edit(self.scope, &market.origin.name)?)?;
        }
        Ok(pinned)
    }

    /// Puts the pinned files in the cache, and says whether they were missing. A pin without a hash gets one.
    pub fn fetch(&mut self, pinned: &Entry<Pin>) -> Result<bool> {
        if cache::find(self.machine, self.scope, pinned).is_ok() {
            return Ok(false);
        }
        let Pin { id, manifest_sha: hash, marketplace_sha, source_revision, .. } = &pinned.item;
        let (index, name) = (self.market_of(id)?, pin::split(id).0);
        if hash.is_empty() {
            let staged = self.stage(index, name, "", "")?;
            return self.pin(pinned, &staged, &[]).map(|()| true);
        }
        let mut commits = vec![marketplace_sha.clone(), self.markets[index].1.item.head_sha.clone()];
        commits.retain(|commit| !commit.is_empty());
        let mut failure = None;
        for commit in commits.iter().map(String::as_str).chain([""]) {
            match self.stage(index, name, commit, source_revision) {
                Ok(staged) if digest::check(&staged.root, hash)?.is_some() => {
                    return self.store(pinned, hash, &staged).map(|()| true);
                }
                other => failure = other.err(),
            }
        }
        let upgrade = self.scope.command(&format!("plugin upgrade {}", pinned.origin.name));
        Err(failure.unwrap_or_else(|| {
            Error::new(format!("what its marketplace gives for {id} does not have the pinned hash"))
                .at(&pinned.file)
                .hint(format!("if you trust the change, run {upgrade}"))
        }))
    }

    pub fn bump(&mut self, pinned: &Entry<Pin>) -> Result<Option<Bump>> {
        let Pin { id, version, manifest_sha, update, .. } = &pinned.item;
        let index = self.market_of(id)?;
        let staged = self.stage(index, pin::split(id).0, "", "")?;
        let is_same_version = *version == staged.version || version.is_empty();
        if is_same_version && digest::check(&staged.root, manifest_sha)?.is_some() {
            return Ok(None);
        }
        let defaults = [
            self.markets[index].1.item.default_update_mode,
            Manifest::read(self.scope)?.updates.default_mode,
        ];
        let held = match [*update].into_iter().chain(defaults).find(|mode| *mode != Mode::Unset) {
            Some(Mode::Pinned) => Some("it is pinned"),
            Some(Mode::Manual) => Some("it is upgraded by hand"),
            _ if version.is_empty() => None,
            _ if is_same_version => Some("its files changed without a new version"),
            _ => is_lower(&staged.version, version).then_some("that version is lower"),
        };
        let (plugin, from, to) = (pinned.origin.name.clone(), version.clone(), staged.version.clone());
        Ok(Some(Bump { plugin, from, to, held, staged }))
    }

    pub fn upgrade(&self, pinned: &Entry<Pin>, bump: &Bump) -> Result<()> {
        self.pin(pinned, &bump.staged, &[])
    }

    /// Whether some agent would lack something of the new version that it does not lack of the old.
    pub fn loses_more(&self, pinned: &Entry<Pin>, bump: &Bump) -> Result<bool> {
        let agents = Manifest::read(self.scope)?.enabled(self.scope)?;
        let losses = |plugin| {
            let rendering =
                render(self.scope, &Source { plugins: vec![plugin], ..Source::default() }, &agents)?;
            Ok::<BTreeSet<_>, Error>(
                rendering.skips.into_iter().map(|it| (it.agent, it.origin, it.reason)).collect(),
            )
        };
        let old = losses(Plugin::load(self.machine, self.scope, pinned)?)?;
        Ok(!losses(self.read(pinned, &bump.staged)?)?.is_subset(&old))
    }

    fn read(&self, pinned: &Entry<Pin>, staged: &Staged) -> Result<Plugin> {
        let read = Plugin::read(self.machine, self.scope, pinned, &staged.root, &cache::entry(&staged.root)?);
        // The folder is gone by the time that anyone reads the message.
        let shown = |file: std::path::PathBuf| match file.strip_prefix(&staged.root) {
            Ok(below) => std::path::Path::new(&pinned.item.id).join(below),
            Err(_) => file,
        };
        read.map_err(|error| Error { file: error.file.map(shown), ..error }.at(&pinned.item.id))
    }

    fn pin(&self, pinned: &Entry<Pin>, staged: &Staged, more: &[(&str, Value)]) -> Result<()> {
        self.store(pinned, &staged.hash, staged)?;
        let fields = [
            ("id", &pinned.item.id),
            ("version", &staged.version),
            ("manifest_sha", &staged.hash),
            ("marketplace_sha", &staged.marketplace_sha),
            ("source_revision", &staged.source_revision),
        ];
        self.save(&Edit::of(pinned.file.clone(), |document| {
            for (key, value) in fields {
                match value.as_str() {
                    "" => document.remove(&["plugin", key])?,
                    value => document.set(&["plugin", key], &value.into())?,
                }
            }
            more.iter().try_for_each(|(key, value)| document.set(&["plugin", key], value))
        })?)
    }

    fn store(&self, pinned: &Entry<Pin>, hash: &str, staged: &Staged) -> Result<()> {
        self.read(pinned, staged)?;
        if self.dry_run { Ok(()) } else { cache::store(self.scope, &pinned.origin.name, hash, &staged.root) }
    }

    fn save(&self, edit: &Edit) -> Result<()> {
        if self.dry_run { Ok(()) } else { edit.save() }
    }

    fn open(&mut self, index: usize, commit: &str) -> Result<Rc<Opened>> {
        let (scope, market) = &self.markets[index];
        let open = || market.item.open(self.machine, scope, Some(commit)).at(&market.file).map(Rc::new);
        self.opened.entry((index, commit.to_owned())).or_insert_with(open).clone()
    }

    fn stage(&mut self, index: usize, name: &str, commit: &str, revision: &str) -> Result<Staged> {
        let opened = self.open(index, commit)?;
        let id = format!("{name}@{}", self.markets[index].1.origin.name);
        let Some(entry) = opened.catalogue.entry(name) else {
            let hint = suggest(name, opened.catalogue.names());
            return Err(Error::new(format!("there is no plugin {id}"))
                .hint(hint.unwrap_or_else(|| "check the name in the marketplace's catalogue".into())));
        };
        let staged = fetch::stage(self.machine, self.scope, &opened, entry, revision);
        staged.map_err(|error| Error {
            cause: format!("{id}: {}", Error { hint: None, ..error.clone() }),
            file: None,
            line: None,
            ..error
        })
    }

    /// The marketplace that `id` names, or the only one that has such a plugin.
    fn market_of(&mut self, id: &str) -> Result<usize> {
        let (name, stated) = pin::split(id);
        let name_of = |markets: &[(Scope, Entry<_>)], index: usize| markets[index].1.origin.name.clone();
        let mut found: Vec<usize> = Vec::new();
        for index in 0..self.markets.len() {
            let market = name_of(&self.markets, index);
            let is_new = found.iter().all(|&earlier| name_of(&self.markets, earlier) != market);
            let fits = match stated {
                Some(stated) => stated.eq_ignore_ascii_case(&market),
                None => self.markets.len() == 1 || self.open(index, "")?.catalogue.entry(name).is_some(),
            };
            found.extend((is_new && fits).then_some(index));
        }
        let add = format!("run {}", self.scope.command("marketplace add SOURCE"));
        match (&found[..], stated) {
            ([only], _) => Ok(*only),
            ([], Some(stated)) => Err(Error::new(format!("there is no marketplace {stated}")).hint(add)),
            ([], None) => Err(Error::new(format!("no marketplace has a plugin {name}")).hint(add)),
            ([first, ..], _) => Err(Error::new(format!("several marketplaces have a plugin {name}"))
                .hint(format!("name one, as in {name}@{}", name_of(&self.markets, *first)))),
        }
    }
}

/// The pin that `name[@marketplace]` means.
pub fn find(scope: &Scope, id: &str) -> Result<Entry<Pin>> {
    let (mut pins, (name, _)) = (pins(scope)?, pin::split(id));
    let Some(index) = pins.iter().position(|it| it.origin.name.eq_ignore_ascii_case(name)) else {
        let hint = suggest(name, pins.iter().map(|it| &*it.origin.name));
        return Err(Error::new(format!("there is no plugin {name} at {} scope", scope.name()))
            .hint(hint.unwrap_or_else(|| format!("run {}", scope.command("plugin list")))));
    };
    Ok(pins.swap_remove(index))
}

/// Enables or disables a plugin, or with `None` removes it. A project can also disable one of the user's.
pub fn switch(machine: &Machine, scope: &Scope, id: &str, enabled: Option<bool>) -> Result<Edit> {
    let is_project = scope.level == Level::Project;
    let (path, id) = match (find(scope, id), enabled) {
        (Ok(own), None) => return Ok(Edit::removal(own.file)),
        (Ok(own), Some(true)) if is_project && own.item.manifest_sha.is_empty() => {
            return Ok(Edit::removal(own.file));
        }
        (Ok(own), _) => (own.file, own.item.id),
        (Err(_), Some(false)) if is_project => {
            let id = if id.contains('@') { id.to_owned() } else { find(&Scope::user(machine), id)?.item.id };
            (source::new_table(scope, Kind::Plugin, pin::split(&id).0)?, id)
        }
        (Err(error), _) => return Err(error),
    };
    Edit::of(path, |document| match enabled {
        Some(false) => {
            document.set(&["plugin", "id"], &id.into())?;
            document.set(&["plugin", "disabled"], &true.into())
        }
        _ => document.remove(&["plugin", "disabled"]),
    })
}

fn is_lower(version: &str, than: &str) -> bool {
    let numbers = |text: &str| -> Option<Vec<u64>> {
        text.trim_start_matches('v').split(['-', '+']).next()?.split('.').map(|it| it.parse().ok()).collect()
    };
    numbers(version).zip(numbers(than)).is_some_and(|(new, old)| new < old)
}
