//! The process's surroundings as a value. `cli` reads them once; everything else is handed this.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;

#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub home: PathBuf,
    pub cwd: PathBuf,
    /// The running binary.
    pub program: PathBuf,
    pub vars: BTreeMap<String, String>,
    /// When the command began.
    pub now: Timestamp,
    /// Whether an agent or git is waiting for this process, which must then leave slow work to a child.
    pub is_awaited: bool,
}

impl Machine {
    /// An environment variable; an empty one counts as unset.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Whether the person has set `RIDEALONG=off`, to keep a chat to themselves.
    pub fn is_off(&self) -> bool {
        self.var("RIDEALONG")
            .is_some_and(|value| ["off", "0", "false", "no"].iter().any(|no| value.eq_ignore_ascii_case(no)))
    }

    /// The folder that the variable `name` gives, or else `default` under the home folder.
    pub fn folder(&self, name: &str, default: &str) -> PathBuf {
        self.var(name).map_or_else(|| self.home.join(default), |value| self.cwd.join(value))
    }

    /// Where `PATH` finds a program.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        let suffixes: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
        std::env::split_paths(self.var("PATH")?)
            .filter(|folder| folder.is_absolute())
            .flat_map(|folder| suffixes.iter().map(move |suffix| folder.join(format!("{program}{suffix}"))))
            .find(|path| path.is_file())
    }
}
