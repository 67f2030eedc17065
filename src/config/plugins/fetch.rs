//! Gets a plugin's files, with the person's own `git`, `npm` and `tar`. None of the plugin's code runs.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Map, Value};
use tempfile::TempDir;

use super::components::{self, below};
use super::marketplace::Opened;
use super::{cache, digest};
use crate::agents::config::plugin::MANIFEST;
use crate::config::document::Document;
use crate::config::{Scope, source};
use crate::error::{Context, Error, Result};
use crate::files::{self, Access};
use crate::git;
use crate::machine::Machine;

const DEFAULT_MAX_MB: u64 = 512;

/// A plugin's files, not yet in the cache.
pub struct Staged {
    pub root: PathBuf,
    pub version: String,
    pub hash: String,
    pub marketplace_sha: String,
    pub source_revision: String,
    _scratch: TempDir,
}

pub fn github(repository: &str) -> String {
    format!("https://github.com/{repository}")
}

/// A URL is written to the source, which is made to be committed.
pub fn refuse_password(url: &str) -> Result<()> {
    let host =
        url.strip_prefix("https://").or(url.strip_prefix("http://")).and_then(|it| it.split('/').next());
    if host.is_some_and(|host| host.contains('@')) {
        return Err(Error::new("the URL holds a credential").hint("leave it to git's credential helper"));
    }
    Ok(())
}

/// Fetches what `entry` describes: at `revision`, or else as the entry says.
pub fn stage(
    machine: &Machine,
    scope: &Scope,
    market: &Opened,
    entry: &Value,
    revision: &str,
) -> Result<Staged> {
    let scratch = cache::scratch(scope)?;
    let [root, download] = ["plugin", "download"].map(|name| scratch.path().join(name));
    fs::create_dir(&download).at(&download)?;
    let (source, download) = (&entry["source"], download.canonicalize().at(&download)?);
    let field = |key: &str| source[key].as_str().unwrap_or_default();
    let (from, source_revision) = match (source.as_str(), field("source")) {
        (Some(path), _) if path.starts_with('.') => (below(&market.root, path)?, String::new()),
        (Some(name), _) => {
            (below(&below(&market.root, market.catalogue.plugin_root())?, name)?, String::new())
        }
        (None, "github" | "url" | "git-subdir") => {
            let url = [field("url"), field("repo")].into_iter().find(|it| !it.is_empty()).unwrap_or_default();
            let is_short = !url.contains(':') && !url.starts_with(['/', '.']);
            let url = if is_short { github(url) } else { url.to_owned() };
            check_reach(machine, market, &url)?;
            let wanted = [revision, field("sha"), field("ref")].into_iter().find(|it| !it.is_empty());
            let commit = git::snapshot(&url, wanted, &download).hint("check your access to it")?;
            (below(&download, field("path"))?, commit)
        }
        (None, "npm") => unpack_npm(machine, source, revision, &download)?,
        (None, other) => {
            return Err(Error::new(format!("its source is of the unknown kind `{other}`"))
                .hint("install it with the agent's own command"));
        }
    };
    copy(&from, &root)?;
    let declared =
        components::KEYS.iter().filter_map(|key| Some(((*key).to_owned(), entry.get(key)?.clone())));
    let mut declared: Map<_, _> = declared.collect();
    if !declared.is_empty() {
        declared.insert("strict".into(), entry["strict"].clone());
        files::write(&root.join(digest::ENTRY), &serde_json::to_vec(&declared)?, Access::Shared)?;
    }
    let manifest = Document::read(&root.join(MANIFEST))?;
    let version =
        entry["version"].as_str().or(manifest.value()["version"].as_str()).unwrap_or_default().to_owned();
    let (hash, marketplace_sha) = (digest::of(&root)?, market.commit.clone());
    Ok(Staged { root, version, hash, marketplace_sha, source_revision, _scratch: scratch })
}

/// A marketplace from elsewhere has no business with this machine's own files.
fn check_reach(machine: &Machine, market: &Opened, url: &str) -> Result<()> {
    if !market.is_local && (url.to_lowercase().starts_with("file:") || url.starts_with(['/', '.', '~'])) {
        return Err(Error::new(format!("a remote marketplace names {url} on this machine"))
            .hint("tell the marketplace's owner"));
    }
    source::check_url(machine, url)
}

/// Copies files and links, and fails on a link that leaves.
fn copy(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return Err(Error::new("the plugin's folder is missing").hint("tell the marketplace's owner"));
    }
    fs::create_dir(to).at(to)?;
    let (to, mut links) = (to.canonicalize().at(to)?, Vec::new());
    for (path, kind) in digest::list(from, &[])? {
        let name = path.strip_prefix(from).unwrap_or(&path);
        if kind.is_dir() {
            fs::create_dir(to.join(name)).at(name)?;
        } else if kind.is_file() {
            fs::copy(&path, to.join(name)).at(name)?;
        } else if kind.is_symlink() {
            #[cfg(unix)]
            std::os::unix::fs::symlink(fs::read_link(&path).at(name)?, to.join(name)).at(name)?;
            links.push(name.to_owned());
        }
    }
    // One that goes out by name and comes back in would lead elsewhere once the folder is renamed.
    let stays = |link: &Path| {
        let target = link.parent().unwrap_or(link).join(fs::read_link(to.join(link)).unwrap_or_default());
        target.ancestors().all(|step| to.join(step).canonicalize().is_ok_and(|real| real.starts_with(&to)))
    };
    match links.iter().find(|link| !stays(link)) {
        Some(link) => Err(Error::new("a link that is broken, or leaves the plugin's folder")
            .at(link)
            .hint("tell the plugin's author")),
        None => Ok(()),
    }
}

/// The package's folder, and its version.
fn unpack_npm(machine: &Machine, source: &Value, revision: &str, into: &Path) -> Result<(PathBuf, String)> {
    let field = |key: &str| source[key].as_str().unwrap_or_default();
    let (package, version) =
        (field("package"), if revision.is_empty() { field("version") } else { revision });
    // npm would take other words for a repository or a folder, and run its scripts.
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let scoped = package.strip_prefix('@').and_then(|rest| rest.split_once('/'));
    if !scoped.map_or(is_word(package), |(owner, name)| is_word(owner) && is_word(name))
        || version.contains([':', '/', '\\', '#'])
        || version.starts_with('.')
    {
        let error = Error::new(format!("`{package}@{version}` is not a package of a registry"));
        return Err(error.hint("tell the marketplace's owner"));
    }
    let mut npm = Command::new(machine.which("npm").unwrap_or_else(|| "npm".into()));
    npm.args(["pack", "--ignore-scripts", "--loglevel=error", "--no-update-notifier"]).current_dir(into);
    if !field("registry").is_empty() {
        source::check_url(machine, field("registry"))?;
        npm.arg(format!("--registry={}", field("registry")));
    }
    run(npm.arg(format!("{package}@{}", if version.is_empty() { "latest" } else { version })), "npm")?;
    let tarball = files::list(into)?.pop().ok_or_else(|| Error::new("`npm pack` left no file"))?.path();
    check_size(machine, &tarball)?;
    let folder = into.join("package");
    fs::create_dir(&folder).at(&folder)?;
    let options = ["--strip-components=1", "--no-same-owner", "--no-same-permissions", "-xzf"];
    run(Command::new("tar").args(options).arg(&tarball).current_dir(&folder), "tar")?;
    let manifest = Document::read(&below(&folder, "package.json")?)?;
    Ok((folder, manifest.value()["version"].as_str().unwrap_or_default().to_owned()))
}

/// Counts the unpacked bytes before any reaches the disk.
fn check_size(machine: &Machine, tarball: &Path) -> Result<()> {
    let limit =
        machine.var("AGENTSYNC_MAX_TARBALL_MB").and_then(|it| it.parse().ok()).unwrap_or(DEFAULT_MAX_MB);
    if limit == 0 {
        return Ok(());
    }
    let mut tar = Command::new("tar");
    let mut tar =
        tar.arg("-xzOf").arg(tarball).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().at("tar")?;
    let most = limit.saturating_mul(1 << 20);
    let counted =
        tar.stdout.take().map(|out| io::copy(&mut out.take(most.saturating_add(1)), &mut io::sink()));
    tar.wait()?;
    if counted.transpose()?.is_some_and(|bytes| bytes > most) {
        return Err(Error::new(format!("the package unpacks to more than {limit} MB"))
            .hint("set AGENTSYNC_MAX_TARBALL_MB to allow more"));
    }
    Ok(())
}

fn run(command: &mut Command, name: &str) -> Result<()> {
    let output =
        command.stdin(Stdio::null()).output().at(name).hint(format!("install {name}, and put it on PATH"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(
            Error::new(format!("`{name}` failed: {}", said.trim())).hint("check your access to the package")
        );
    }
    Ok(())
}
