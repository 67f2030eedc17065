//! Runs one command from the same start again and again, each time with a fault at a seeded point.
#![allow(clippy::print_stdout, reason = "a failed test shows the fault that it had reached")]

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use nix::sys::statvfs::statvfs;

use crate::support::{BINARY, Checkout, Output, snapshot};

/// A disk of this size at most was mounted for the test, and is really filled.
const SMALL_DISK: u64 = 64 << 20;
const NOBODY: u32 = 65534;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    /// Killed in the middle of a write.
    Tear,
    FullDisk,
    ReadOnlyFolder,
}

pub struct Trial<'a, T> {
    pub place: &'a Checkout,
    pub args: &'a str,
    pub input: String,
    /// Runs the command again, or whatever follows it in real use, and says what has come of it all.
    pub finish: &'a dyn Fn() -> T,
}

type Files = BTreeMap<PathBuf, Vec<u8>>;

impl<T: PartialEq + Debug> Trial<'_, T> {
    /// Returns what comes of it, which is the same with any fault as with none.
    pub fn run(&self) -> T {
        let (world, spare) = (&self.place.machine.world.root, tempfile::tempdir_in("/tmp").unwrap());
        // Someone who is not root may not be able to reach the build folder.
        let (start, binary) = (spare.path().join("start"), spare.path().join("ridealong"));
        fs::set_permissions(spare.path(), Permissions::from_mode(0o755)).unwrap();
        fs::hard_link(BINARY, &binary).or_else(|_| fs::copy(BINARY, &binary).map(drop)).unwrap();
        tool("cp", &[Path::new("-a"), world, &start]);

        let (before, started) = (self.files(), Instant::now());
        Output::of(&mut self.command(&binary, ""), self.input.as_bytes()).success();
        let (duration, after, folders) = (started.elapsed(), self.files(), folders(&self.place.machine.home));
        let expected = (self.finish)();
        let sizes =
            after.iter().filter(|(path, new)| before.get(*path) != Some(new)).map(|(_, new)| new.len());
        let sizes: Vec<usize> = sizes.collect();

        for seed in 0..super::rounds(2) {
            for fault in [Fault::Kill, Fault::Tear, Fault::FullDisk, Fault::ReadOnlyFolder] {
                println!("{fault:?}, seed {seed}");
                fs::remove_dir_all(world).unwrap();
                tool("cp", &[Path::new("-a"), &start, world]);
                let mut random = Rng::with_seed(seed);
                let size = *random.choice(&sizes).unwrap();
                let size = size - random.usize(..=size) / random.usize(1..4);
                match fault {
                    Fault::Kill => self.kill(&binary, duration.mul_f64(random.f64())),
                    Fault::Tear => {
                        drop(self.run_after(&binary, &format!("ulimit -c 0; ulimit -f {}", size / 512)))
                    }
                    Fault::FullDisk => {
                        self.fill_disk(&binary, size, random.usize(..=sizes.iter().sum::<usize>() * 2))
                    }
                    Fault::ReadOnlyFolder => self.lock_folder(&binary, &folders, &mut random),
                }
                self.assert_unharmed(&before, &after);
                assert_eq!((self.finish)(), expected);
                let left: Vec<_> = self.files().into_keys().filter(|path| is_draft(path)).collect();
                assert!(left.is_empty(), "{left:?}");
                let status = self.place.ok("status");
                assert!(
                    !status.stdout.contains("failed") && !status.stdout.contains("damaged"),
                    "{status:#?}"
                );
            }
        }
        expected
    }

    fn files(&self) -> Files {
        let home = &self.place.machine.home;
        let hooks = self.place.root.join(".git/hooks");
        let under = |base: &Path| {
            snapshot(base).into_iter().map(|(path, bytes)| (base.join(path), bytes)).collect::<Vec<_>>()
        };
        under(home).into_iter().chain(under(&hooks)).collect()
    }

    fn command(&self, binary: &Path, setup: &str) -> Command {
        let mut command = self.place.command("sh");
        command.args(["-c", &format!("{setup}\nexec \"$0\" {}", self.args)]).arg(binary);
        command
    }

    fn run_after(&self, binary: &Path, setup: &str) -> Output {
        Output::of(&mut self.command(binary, setup), self.input.as_bytes())
    }

    fn kill(&self, binary: &Path, delay: Duration) {
        let mut command = self.command(binary, "");
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(self.input.as_bytes());
        std::thread::sleep(delay);
        child.kill().unwrap();
        child.wait().unwrap();
    }

    /// On a disk of the usual size, a limit on each file fails a write part-way just as well.
    #[allow(clippy::useless_conversion, reason = "the widths differ between systems")]
    fn fill_disk(&self, binary: &Path, file_limit: usize, room: usize) {
        let filler = self.place.machine.world.root.join("filler");
        let disk = statvfs(&self.place.root).unwrap();
        let bytes = |blocks| u64::from(blocks) * u64::from(disk.fragment_size());
        if bytes(disk.blocks()) > SMALL_DISK {
            return assert_calm(
                self.run_after(binary, &format!("trap '' XFSZ; ulimit -f {}", file_limit / 512)),
            );
        }
        fs::write(&filler, vec![1; (bytes(disk.blocks_available()) as usize).saturating_sub(room)]).unwrap();
        assert_calm(self.run_after(binary, ""));
        fs::remove_file(filler).unwrap();
    }

    fn lock_folder(&self, binary: &Path, folders: &[PathBuf], random: &mut Rng) {
        let world = &self.place.machine.world.root;
        let folder = random.choice(folders).unwrap().ancestors().find(|folder| folder.exists()).unwrap();
        println!("{}", folder.display());
        let (mut command, is_root) = (self.command(binary, ""), nix::unistd::geteuid().is_root());
        let give_to = |user: u32| {
            is_root.then(|| tool("chown", &[Path::new("-R"), Path::new(&user.to_string()), world]))
        };
        if give_to(NOBODY).is_some() {
            command.uid(NOBODY);
        }
        let mode = folder.metadata().unwrap().permissions();
        fs::set_permissions(folder, Permissions::from_mode(0o555)).unwrap();
        let output = Output::of(&mut command, self.input.as_bytes());
        fs::set_permissions(folder, mode).unwrap();
        give_to(0);
        assert_calm(output);
    }

    /// Before any next run: each file is as it was, as it is to be, or longer, and git sees only whole ones.
    fn assert_unharmed(&self, before: &Files, after: &Files) {
        let now = self.files();
        for (path, old) in before.iter().filter(|(path, _)| !path.iter().any(|part| part == ".state")) {
            let is_log = path.extension().is_some_and(|extension| extension == "jsonl");
            let has_grown = is_log && now.get(path).is_some_and(|now| now.starts_with(old));
            let is_index = path.iter().any(|part| part == ".local" || part == "Code") && !is_log;
            assert!(
                has_grown || is_index || [Some(old), after.get(path)].contains(&now.get(path)),
                "{} is damaged",
                path.display()
            );
        }
        for name in self.place.git("ls-files --others --modified --exclude-standard").lines() {
            assert!(!is_draft(Path::new(name)), "git would pick up {name}");
            if let Some(bytes) = now.get(&self.place.root.join(name)).filter(|_| name.ends_with(".jsonl")) {
                assert!(bytes.ends_with(b"}\n"), "git would pick up half a record in {name}");
            }
        }
    }
}

pub fn is_draft(path: &Path) -> bool {
    path.file_name().unwrap().to_string_lossy().starts_with(".ridealong-")
}

/// It ends in success or in an error with a cause, and not in a crash.
#[track_caller]
fn assert_calm(output: Output) {
    let is_explained = output.code == 1 && (output.stderr.clone() + &output.stdout).contains("os error");
    assert!(output.code == 0 || is_explained || output.stderr.contains("database"), "{output:#?}");
}

fn folders(under: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(under).unwrap().map(|entry| entry.unwrap().path());
    let mut inner: Vec<_> = entries
        .filter(|path| {
            path.is_dir()
                && !path.ends_with("objects")
                && !path.ends_with("refs")
                && !path.ends_with("logs")
                && !path.is_symlink()
        })
        .collect();
    inner.sort();
    inner.iter().flat_map(|folder| folders(folder)).chain([under.to_owned()]).collect()
}

fn tool(program: &str, args: &[&Path]) {
    assert!(Command::new(program).args(args).status().unwrap().success());
}
