//! Runs each agent's CLI for one headless turn, with its folder, hooks and tools trusted.

use std::process::Command;

use serde_json::{Value, json};

use super::mock::Mock;
use super::protocols::{Reply, conversation};
use super::sealed::{self, settle};
use crate::support::{Checkout, Output};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Claude,
    Codex,
    Copilot,
    Gemini,
    OpenCode,
}

/// What the model does next. A turn ends with `Say`, or else when the steps run out.
#[derive(Clone, Debug)]
pub enum Step<'a> {
    /// Goes with the step after it.
    Think(&'a str),
    Say(&'a str),
    /// A path from the checkout's folder, and the file's one line.
    Write(&'a str, &'a str),
    Shell(&'a str),
    /// Any of this agent's tools, and its input.
    Tool(&'a str, Value),
}

#[derive(Debug)]
pub struct Turn {
    /// The chat's id.
    pub id: String,
    /// The text of the conversation in the last request.
    pub sent: String,
    pub requests: Vec<Value>,
    pub output: Output,
}

impl Turn {
    /// Asserts that the model was sent these, in this order.
    #[track_caller]
    pub fn assert_sent(&self, texts: &[impl AsRef<str>]) {
        texts.iter().map(AsRef::as_ref).fold(self.sent.as_str(), |rest, text| match rest.split_once(text) {
            Some((_, rest)) => rest,
            None => panic!("{text:?} is missing or out of order in:\n{}", self.sent),
        });
    }
}

impl Cli {
    /// What ridealong calls it.
    pub fn name(self) -> &'static str {
        if self == Self::Copilot { "copilot-cli" } else { self.program() }
    }

    fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    /// Starts a chat or resumes one, and returns when all that it started has ended.
    #[track_caller]
    pub fn turn(self, checkout: &Checkout, resume: Option<&str>, prompt: &str, steps: &[Step<'_>]) -> Turn {
        self.turn_with(checkout, resume, prompt, steps, &[])
    }

    /// A turn of Claude Code in plan mode.
    #[track_caller]
    pub fn plan_turn(
        self,
        checkout: &Checkout,
        resume: Option<&str>,
        prompt: &str,
        steps: &[Step<'_>],
    ) -> Turn {
        self.turn_with(checkout, resume, prompt, steps, &["--permission-mode=plan"])
    }

    #[track_caller]
    fn turn_with(
        self,
        checkout: &Checkout,
        resume: Option<&str>,
        prompt: &str,
        steps: &[Step<'_>],
        more: &[&str],
    ) -> Turn {
        let mock = Mock::start(self.script(checkout, steps));
        let (options, resume_with) = match self {
            Self::Claude => (
                "-p --output-format=json --permission-mode=acceptEdits --allowedTools=Bash,Read,Write,Edit,Agent",
                "--resume",
            ),
            Self::Codex => {
                ("exec --json --trust --dangerously-bypass-hook-trust --sandbox=danger-full-access", "resume")
            }
            Self::Copilot => ("--output-format=json --allow-all-tools --allow-all-paths", "--resume"),
            Self::Gemini => ("--output-format=stream-json --yolo", "--resume"),
            Self::OpenCode => ("run --format=json", "--session"),
        };
        let mut command = self.command(checkout, &mock);
        command.args(options.split(' ')).args(more).args(resume.into_iter().flat_map(|id| [resume_with, id]));
        match self {
            Self::Claude | Self::Codex => command.args(["--", prompt]),
            Self::Copilot | Self::Gemini => command.arg(format!("--prompt={prompt}")),
            // It would put quotes around an argument.
            Self::OpenCode => &mut command,
        };
        let output = Output::of(&mut command, if self == Self::OpenCode { prompt.as_bytes() } else { b"" });
        settle(&checkout.machine);

        let (output, requests) = (output.success(), mock.requests());
        let id = regex::Regex::new(r#""(?i:session_?id|thread_id)": ?"([^"]+)""#).unwrap();
        let (Some(id), Some(last)) = (id.captures(&output.stdout), requests.last()) else {
            panic!("no chat took place: {output:#?}");
        };
        Turn { id: id[1].to_owned(), sent: conversation(last), requests, output }
    }

    /// Runs the CLI with `args`, which are split as a shell would split them.
    pub fn run(self, checkout: &Checkout, args: &str) -> Output {
        let output =
            Output::of(self.command(checkout, &Mock::start([])).args(shlex::split(args).unwrap()), b"");
        settle(&checkout.machine);
        output
    }

    pub(super) fn command(self, checkout: &Checkout, mock: &Mock) -> Command {
        let (mut command, url) = (sealed::command(checkout, self.program()), &mock.url);
        match self {
            Self::Claude => command.env("ANTHROPIC_BASE_URL", url),
            Self::Codex => command.arg(format!("--config=model_providers.mock.base_url='{url}/v1'")),
            Self::Copilot => command.env("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1")),
            Self::Gemini => command.env("GOOGLE_GEMINI_BASE_URL", url),
            Self::OpenCode => {
                // A short run leaves a lock behind, for which the next one would wait a minute.
                let _ = std::fs::remove_dir_all(checkout.machine.home.join(".local/state/opencode/locks"));
                let provider = json!({
                    "npm": "@ai-sdk/openai-compatible", "options": {"baseURL": format!("{url}/v1")}, "models": {"mock": {}},
                });
                let config = json!({"provider": {"mock": provider}, "enabled_providers": ["mock"], "model": "mock/mock"});
                command.env("OPENCODE_CONFIG_CONTENT", config.to_string())
            }
        };
        command
    }

    fn script(self, checkout: &Checkout, steps: &[Step<'_>]) -> Vec<Reply> {
        let (mut script, mut thought) = (Vec::new(), None);
        for step in steps {
            let calling = |(name, input): (&str, Value)| Reply {
                call: Some((name.to_owned(), input)),
                ..Reply::default()
            };
            let reply = match step {
                Step::Think(text) => {
                    thought = Some(text.to_string());
                    continue;
                }
                Step::Say(text) => Reply::saying(text),
                Step::Write(path, line) => {
                    calling(self.write(checkout.root.join(path).to_str().unwrap(), line))
                }
                Step::Shell(command) => calling(self.shell(command)),
                Step::Tool(name, input) => calling((name, input.clone())),
            };
            script.push(Reply { thought: thought.take(), ..reply });
        }
        script
    }

    fn write(self, path: &str, line: &str) -> (&'static str, Value) {
        let content = format!("{line}\n");
        match self {
            Self::Claude => ("Write", json!({"file_path": path, "content": content})),
            Self::Codex => (
                "apply_patch",
                json!(format!("*** Begin Patch\n*** Add File: {path}\n+{content}*** End Patch\n")),
            ),
            Self::Copilot => ("create", json!({"path": path, "file_text": content})),
            Self::Gemini => ("write_file", json!({"file_path": path, "content": content})),
            Self::OpenCode => ("write", json!({"filePath": path, "content": content})),
        }
    }

    fn shell(self, command: &str) -> (&'static str, Value) {
        match self {
            Self::Claude => ("Bash", json!({"command": command})),
            Self::Codex => ("exec_command", json!({"cmd": command, "login": false})),
            Self::Copilot | Self::OpenCode => ("bash", json!({"command": command, "description": "Run it"})),
            Self::Gemini => ("run_shell_command", json!({"command": command})),
        }
    }
}
