//! Whole-process times and peak memory.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};

use crate::support::{BINARY, Checkout};

/// The first argument that makes this program run the rest, and print their peak memory.
pub const REPORT_PEAK: &str = "--report-peak";

/// A command to measure.
pub struct Run<'a> {
    /// What a ratio to it is called.
    pub unit: String,
    checkout: Checkout,
    words: Vec<String>,
    input: Vec<u8>,
    set_up: Box<dyn FnMut() + 'a>,
    waits_for_children: bool,
    exit_code: i32,
}

impl<'a> Run<'a> {
    /// `line` is split as a shell would split it, but no shell runs.
    pub fn new(checkout: &Checkout, line: &str) -> Self {
        let mut words = shlex::split(line).unwrap();
        let unit = format!("× {}", words[0].rsplit('/').next().unwrap());
        // Given a bare name and a PATH, Rust forks where it would spawn, and the time grows with our memory.
        let folders = std::env::split_paths(&checkout.machine.vars["PATH"]);
        let inherited = std::env::var_os("PATH").unwrap();
        let mut places =
            folders.chain(std::env::split_paths(&inherited)).map(|folder| folder.join(&words[0]));
        let program =
            places.find(|path| path.is_file()).unwrap_or_else(|| panic!("{} is not on PATH", words[0]));
        words[0] = program.display().to_string();
        let (checkout, set_up) = (checkout.clone(), Box::new(|| ()));
        Self { unit, checkout, words, input: Vec::new(), set_up, waits_for_children: false, exit_code: 0 }
    }

    pub fn ridealong(checkout: &Checkout, args: &str) -> Self {
        Self::new(checkout, &format!("'{BINARY}' {args}"))
    }

    /// A script, as an agent runs a hook's command.
    pub fn shell(checkout: &Checkout, script: &str) -> Self {
        Self::new(checkout, &format!("sh -c {}", shlex::try_quote(script).unwrap()))
    }

    /// G, the unit of small jobs.
    pub fn git(checkout: &Checkout) -> Self {
        Self { unit: "G".to_owned(), ..Self::new(checkout, "git rev-parse HEAD") }
    }

    /// `cp -r` of a folder, to a new place each time.
    pub fn copy(checkout: &Checkout, folder: &Path) -> Self {
        let copy = checkout.machine.world.root.join("baseline-copy");
        let run = Self::new(checkout, &format!("cp -r '{}' '{}'", folder.display(), copy.display()));
        Self { unit: "× cp -r".to_owned(), ..run.before_each(move || drop(std::fs::remove_dir_all(&copy))) }
    }

    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Untimed work before each run.
    pub fn before_each(self, set_up: impl FnMut() + 'a) -> Self {
        Self { set_up: Box::new(set_up), ..self }
    }

    /// Keeps the clock running until the processes that it detached have ended too.
    pub fn with_children(self) -> Self {
        Self { waits_for_children: true, ..self }
    }

    /// The status that it must end with, if that is not 0.
    pub fn exits_with(self, exit_code: i32) -> Self {
        Self { exit_code, ..self }
    }

    pub fn time(&mut self) -> Duration {
        let mut command = self.checkout.command(&self.words[0]);
        command.args(&self.words[1..]);
        self.execute(command).0
    }

    /// The most bytes that it, or a child that it waited for, held at once.
    pub fn peak_memory(&mut self) -> u64 {
        // A child starts with its parent's peak, so a small go-between starts it.
        let mut command = self.checkout.command(std::env::current_exe().unwrap());
        command.arg(REPORT_PEAK).args(&self.words);
        std::io::read_to_string(self.execute(command).1).unwrap().trim().parse().unwrap()
    }

    /// Returns the time and the output. Output goes to files, as some programs do less for `/dev/null`.
    fn execute(&mut self, mut command: Command) -> (Duration, File) {
        (self.set_up)();
        let [mut stdin, mut stdout, mut stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(&self.input).and_then(|()| stdin.rewind()).unwrap();
        // With a file on stdin, `rg` would search that.
        command.stdin(if self.input.is_empty() { Stdio::null() } else { stdin.into() });
        command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        // Every descendant inherits this pipe, so it closes when the last one ends.
        let (all_ended, inherited) = nix::unistd::pipe().unwrap();

        let start = Instant::now();
        let status = command.status().unwrap();
        let own_time = start.elapsed();
        drop(inherited);
        File::from(all_ended).read_to_end(&mut Vec::new()).unwrap();
        let time = if self.waits_for_children { start.elapsed() } else { own_time };

        stdout.rewind().and_then(|()| stderr.rewind()).unwrap();
        let said = std::io::read_to_string(stderr).unwrap_or_default();
        assert_eq!(status.code(), Some(self.exit_code), "{:?}\n{said}", self.words);
        (time, stdout)
    }
}

/// Peers are timed where they are on `PATH`.
pub fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap()).any(|folder| folder.join(program).is_file())
}

/// The median times of a piece of work and its baseline.
pub struct Comparison {
    pub time: Duration,
    pub baseline: Duration,
    pub unit: String,
}

impl Comparison {
    pub fn ratio(&self) -> f64 {
        self.time.div_duration_f64(self.baseline)
    }
}

/// Runs the two by turns, so that a busy moment slows both. A first round warms the caches, uncounted.
pub fn compare(rounds: usize, mut work: Run<'_>, mut baseline: Run<'_>) -> Comparison {
    let (times, baselines) = (0..=rounds).map(|_| (work.time(), baseline.time())).collect();
    let median = |mut times: Vec<Duration>| *times[1..].select_nth_unstable(rounds / 2).1;
    Comparison { time: median(times), baseline: median(baselines), unit: baseline.unit }
}

pub fn report_peak(words: &[String]) {
    let status = Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).status().unwrap();
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    println!("{}", getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() * unit);
    std::process::exit(status.code().unwrap_or(-1));
}
