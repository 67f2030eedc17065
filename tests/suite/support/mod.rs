//! A sealed world: scratch machines, their checkouts, and one bare remote between them.
#![allow(dead_code, reason = "the suite and the benchmark each use a part")]

pub mod chats;
pub mod editors;
pub mod terminal;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ridealong");

/// Lives until the last machine or checkout made from it is dropped.
#[derive(Clone)]
pub struct World {
    pub root: PathBuf,
    _folder: Arc<tempfile::TempDir>,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        Self { root, _folder: Arc::new(folder) }
    }

    /// A machine of the person "Dev".
    pub fn machine(&self, name: &str) -> Machine {
        self.machine_of(name, "Dev")
    }

    pub fn machine_of(&self, name: &str, person: &str) -> Machine {
        let home = self.root.join(name);
        let email = format!("{}@example.com", person.to_lowercase());
        let config = format!(
            "[user]\nname = {person}\nemail = {email}\n[init]\ndefaultBranch = main\n\
             [pull]\nrebase = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        );
        write(&home.join(".gitconfig"), config);
        let path = [
            Path::new(BINARY).parent().unwrap(),
            &folder_of("git"),
            Path::new("/usr/bin"),
            Path::new("/bin"),
        ];
        let vars = [
            ("HOME", home.clone().into_os_string()),
            ("PATH", std::env::join_paths(path).unwrap()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_EDITOR", "true".into()),
            ("LANG", "C.UTF-8".into()),
        ];
        Machine {
            world: self.clone(),
            home,
            vars: vars.into_iter().map(|(k, v)| (k.to_owned(), v)).collect(),
        }
    }

    pub fn remote(&self) -> PathBuf {
        self.root.join("remote.git")
    }
}

fn folder_of(program: &str) -> PathBuf {
    std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .find(|folder| folder.join(format!("{program}{}", std::env::consts::EXE_SUFFIX)).exists())
        .unwrap_or_else(|| panic!("{program} is not on PATH"))
}

#[derive(Clone)]
pub struct Machine {
    pub world: World,
    pub home: PathBuf,
    pub vars: BTreeMap<String, OsString>,
}

impl Machine {
    /// A plain folder under the home folder.
    pub fn folder(&self, name: &str) -> Checkout {
        let root = self.home.join(name);
        fs::create_dir_all(&root).unwrap();
        Checkout { machine: self.clone(), root }
    }

    /// A repository with one commit and no remote.
    pub fn init(&self, name: &str) -> Checkout {
        let checkout = self.folder(name);
        checkout.git("init -q");
        checkout.write("README.md", "# App\n");
        checkout.commit("Start");
        checkout
    }

    /// A repository with one commit, pushed to the world's remote.
    pub fn publish(&self, name: &str) -> Checkout {
        let checkout = self.init(name);
        checkout.git(&format!("init -q --bare '{}'", self.world.remote().display()));
        checkout.git(&format!("remote add origin '{}'", self.world.remote().display()));
        checkout.git("push -q -u origin main");
        checkout
    }

    pub fn clone_remote(&self, name: &str) -> Checkout {
        let checkout = self.folder(name);
        checkout.git(&format!("clone -q '{}' .", self.world.remote().display()));
        checkout
    }
}

/// A folder on a machine, in which commands run.
#[derive(Clone)]
pub struct Checkout {
    pub machine: Machine,
    pub root: PathBuf,
}

impl Checkout {
    pub fn with_var(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut changed = self.clone();
        changed.machine.vars.insert(name.to_owned(), value.as_ref().to_owned());
        changed
    }

    /// Another folder on the same machine, such as a subfolder or a linked work tree.
    pub fn at(&self, path: impl AsRef<Path>) -> Self {
        fs::create_dir_all(self.root.join(&path)).unwrap();
        Self { machine: self.machine.clone(), root: self.root.join(path).canonicalize().unwrap() }
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.machine.vars).current_dir(&self.root);
        command
    }

    /// Runs ridealong. `args` are split as a shell would split them.
    pub fn run(&self, args: &str) -> Output {
        self.run_with_input(args, "")
    }

    pub fn run_with_input(&self, args: &str, input: impl AsRef<[u8]>) -> Output {
        Output::of(self.command(BINARY).args(words(args)), input.as_ref())
    }

    /// Runs ridealong, which must succeed.
    #[track_caller]
    pub fn ok(&self, args: &str) -> Output {
        self.run(args).success()
    }

    pub fn try_git(&self, args: &str) -> Output {
        Output::of(self.command("git").args(words(args)), b"")
    }

    /// Runs git, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        self.try_git(args).success().stdout
    }

    pub fn shell(&self, script: &str, input: impl AsRef<[u8]>) -> Output {
        Output::of(self.command("sh").args(["-c", script]), input.as_ref())
    }

    /// Commits everything.
    #[track_caller]
    pub fn commit(&self, subject: &str) {
        self.git("add -A");
        self.git(&format!("commit -q --allow-empty -m '{subject}'"));
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        write(&self.root.join(path), content);
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.root.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }
}

#[derive(Debug)]
pub struct Output {
    pub command: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command may end without reading its input.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        Self {
            command: format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>()),
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, 0, "{}\n{}{}", self.command, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// Asserts that `text` is on stdout or stderr.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in {self:#?}");
        self
    }
}

fn words(args: &str) -> Vec<String> {
    shlex::split(args).unwrap()
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Every file under a folder, outside `.git`, by its relative path.
pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(next) = folders.pop() {
        for entry in fs::read_dir(next).into_iter().flatten().map(Result::unwrap) {
            if entry.file_name() == ".git" {
                continue;
            } else if entry.file_type().unwrap().is_dir() {
                folders.push(entry.path());
            } else {
                let relative = entry.path().strip_prefix(folder).unwrap().to_owned();
                found.insert(relative, fs::read(entry.path()).unwrap_or_default());
            }
        }
    }
    found
}
