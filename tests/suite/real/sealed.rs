//! Machines on which agents may run, and the processes that they start.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use nix::net::if_::InterfaceFlags;

use crate::support::{Checkout, Machine, World, write};

const PATIENCE: Duration = Duration::from_secs(40);
const KEY: &str = "for-the-mock-model-only";

const VARS: &[(&str, &str)] = &[
    ("SHELL", "/bin/bash"),
    ("TERM", "xterm-256color"),
    ("ANTHROPIC_API_KEY", KEY),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
    // A headless chat is otherwise marked as a script's, and the picker hides it.
    ("CLAUDE_CODE_ENTRYPOINT", "claude-vscode"),
    ("COPILOT_ALLOW_ALL", "true"),
    ("COPILOT_AUTO_UPDATE", "false"),
    ("COPILOT_MODEL", "mock"),
    ("COPILOT_OFFLINE", "true"),
    ("GEMINI_API_KEY", KEY),
    ("GEMINI_CLI_NO_RELAUNCH", "true"),
    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
    ("GEMINI_MODEL", "gemini-2.5-flash"),
    ("OPENCODE_DISABLE_AUTOUPDATE", "true"),
    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "true"),
    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "true"),
    ("OPENCODE_DISABLE_MODELS_FETCH", "true"),
    ("OPENCODE_PERMISSION", r#"{"*":"allow"}"#),
    ("npm_config_offline", "true"),
];

const CODEX_CONFIG: &str = r#"model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false

[features]
apps = false
daemon_auto_start = false
remote_plugin = false

[model_providers.mock]
name = "mock"
wire_api = "responses"
"#;

const GEMINI_SETTINGS: &str =
    r#"{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}"#;

/// The folder of the agents' programs. It is given out only where they can reach nothing but loopback.
pub fn programs() -> PathBuf {
    let own = fs::read_link("/proc/self/ns/net").unwrap();
    let left_open_network = std::env::var_os("RIDEALONG_OPEN_NETWORK").is_some_and(|open| open != own);
    let only_loopback = nix::ifaddrs::getifaddrs().unwrap().all(|interface| {
        interface.flags.contains(InterfaceFlags::IFF_LOOPBACK)
            || !interface.flags.contains(InterfaceFlags::IFF_UP)
    });
    assert!(left_open_network && only_loopback, "agents run only without a network: use .ci/real-agents");
    std::env::var_os("RIDEALONG_AGENT_BIN").unwrap().into()
}

/// A machine with all the agents on its PATH, past their first-run questions.
pub fn machine(world: &World, name: &str) -> Machine {
    let (mut machine, programs) = (world.machine(name), programs());
    let temporary = machine.home.join(".tmp");
    fs::create_dir_all(&temporary).unwrap();
    let path = std::iter::once(programs.clone()).chain(std::env::split_paths(&machine.vars["PATH"]));
    let places = [
        ("PATH", std::env::join_paths(path).unwrap()),
        ("TMPDIR", temporary.clone().into()),
        ("CLAUDE_CODE_TMPDIR", temporary.into()),
        // Shared, or Copilot CLI unpacks itself in every home folder.
        ("COPILOT_PKG_CACHE_HOME", programs.with_file_name("copilot-unpacked").into()),
    ];
    let vars = VARS.iter().map(|&(name, value)| (name, value.into())).chain(places);
    machine.vars.extend(vars.map(|(name, value)| (name.to_owned(), value)));
    write(&machine.home.join(".claude.json"), claude_state(&machine.home).to_string());
    write(&machine.home.join(".codex/config.toml"), CODEX_CONFIG);
    write(&machine.home.join(".gemini/settings.json"), GEMINI_SETTINGS);
    machine
}

/// A `.claude.json` with which Claude Code asks nothing when it starts in `trusted`.
pub fn claude_state(trusted: &Path) -> serde_json::Value {
    serde_json::json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]]},
        "projects": {trusted.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
    })
}

/// A command that is ended if it hangs.
pub fn command(checkout: &Checkout, program: &str) -> Command {
    let on_path = std::env::split_paths(&checkout.machine.vars["PATH"]).any(|folder| folder == programs());
    assert!(on_path, "agents need a machine made by `real::machine`");
    let mut command = checkout.command("timeout");
    command.args(["--kill-after=5", "180", program]).env("PWD", &checkout.root);
    command
}

/// Waits until no process of this machine is left, such as one that a hook detached.
pub fn settle(machine: &Machine) {
    let mark = format!("HOME={}", machine.home.display());
    let (start, mut quiet_looks) = (Instant::now(), 0);
    // A process shows no environment while it starts a program, so one look is not enough.
    while quiet_looks < 3 {
        let left = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()).find(|process| {
            let environment = fs::read(process.join("environ")).unwrap_or_default();
            environment.split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes())
        });
        quiet_looks = if left.is_some() { 0 } else { quiet_looks + 1 };
        if let Some(process) = left.filter(|_| start.elapsed() > PATIENCE) {
            panic!("still running: {:?}", fs::read_to_string(process.join("cmdline")));
        }
        std::thread::sleep(Duration::from_millis(15));
    }
}

/// A running program to talk to.
pub struct Dialogue {
    child: Child,
    output: Receiver<Vec<u8>>,
    unread: Vec<u8>,
}

impl Dialogue {
    pub fn start(command: &mut Command) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut stdout, (sender, output)) = (child.stdout.take().unwrap(), channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(len @ 1..) = stdout.read(&mut buffer) {
                let _ = sender.send(buffer[..len].to_vec());
            }
        });
        Self { child, output, unread: Vec::new() }
    }

    pub fn send(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Reads until `find` sees something in what has come since it last did.
    #[track_caller]
    pub fn wait_for<T>(&mut self, find: impl Fn(&str) -> Option<T>) -> T {
        loop {
            let text = String::from_utf8_lossy(&self.unread);
            if let Some(found) = find(&text) {
                self.unread.clear();
                return found;
            }
            let more =
                self.output.recv_timeout(PATIENCE).unwrap_or_else(|error| panic!("{error}, after: {text:?}"));
            self.unread.extend(more);
        }
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        // `timeout` passes this signal on.
        let _ = Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status();
        let _ = self.child.wait();
    }
}
