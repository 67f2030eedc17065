//! `ridealong config`.

mod agents;
mod apply;
mod capture;
mod commands;
#[cfg(unix)]
mod launch;
mod laws;
mod mistakes;
#[cfg(unix)]
pub mod plugins;
mod pulled;
mod scopes;
#[cfg(unix)]
mod secrets;
mod takeover;

use std::ops::Deref;

use serde_json::Value;

use crate::support::{Checkout, Output, World};

/// A folder with a source tree, and the scope that its commands name.
pub struct Tree {
    pub checkout: Checkout,
    scope: &'static str,
}

impl Deref for Tree {
    type Target = Checkout;

    fn deref(&self) -> &Checkout {
        &self.checkout
    }
}

impl Tree {
    pub fn project(agents: &str) -> Self {
        Self::inside(World::new().machine("home").folder("app"), agents)
    }

    pub fn inside(checkout: Checkout, agents: &str) -> Self {
        Self { checkout, scope: "project" }.declaring(agents)
    }

    /// Its folder is the home folder.
    pub fn user(agents: &str) -> Self {
        Self { checkout: World::new().machine("home").folder("app").at(".."), scope: "user" }
            .declaring(agents)
    }

    fn declaring(self, agents: &str) -> Self {
        let lines: String =
            agents.split_whitespace().map(|name| format!("{name} = {{ enabled = true }}\n")).collect();
        self.source("agentsync.toml", format!("[agents]\n{lines}"));
        self
    }

    pub fn source(&self, path: &str, content: impl AsRef<[u8]>) {
        self.write(format!(".agentsync/{path}"), content);
    }

    pub fn server(&self, id: &str, lines: &str) {
        self.source(&format!("mcp/{id}.toml"), format!("[server]\n{lines}\n"));
    }

    pub fn delete(&self, path: &str) {
        let path = self.root.join(path);
        if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) }.unwrap();
    }

    pub fn try_config(&self, args: &str) -> Output {
        self.run(&format!("config {args} --scope {}", self.scope))
    }

    #[track_caller]
    pub fn config(&self, args: &str) -> Output {
        self.try_config(args).success()
    }

    /// Runs a command that must end with an error.
    #[track_caller]
    pub fn fails(&self, args: &str) -> Output {
        let output = self.try_config(args);
        assert_eq!(output.code, 1, "{output:#?}");
        output
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    #[track_caller]
    pub fn toml(&self, path: &str) -> Value {
        toml::from_str(&self.read(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "no {from:?} in {text}");
        self.write(path, text.replacen(from, to, 1));
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        self.config("status --exit-code");
    }

    /// One of each component.
    pub fn fill(&self) {
        self.server(
            "files",
            "command = \"serve\"\nargs = [\"--root\", \".\"]\nenv = { FILES_KEY = \"${env:FILES_KEY}\" }",
        );
        self.server("web", "type = \"http\"\nurl = \"https://example.com/mcp\"\nheaders = { Authorization = \"Bearer ${env:WEB_KEY}\" }");
        self.source("lsp/zig.toml", "[server]\ncommand = \"zls\"\n[server.extra]\nextensions = [\".zig\"]\n");
        self.source("memory/AGENTS.md", "# Rules\n\n@import ./fragments/style.md\n\nBe brief.\n");
        self.source("memory/fragments/style.md", "Use tabs.\n");
        self.source(
            "skills/release/SKILL.md",
            "---\nname: release\ndescription: Cut a release\n---\nTag it.\n",
        );
        self.source("skills/release/notes/steps.md", "One, two.\n");
        self.source(
            "subagents/critic.md",
            "---\nname: critic\n# Keep this short.\ndescription: Finds faults\ncolor: red\n---\nBe harsh.\n",
        );
        self.source(
            "commands/ship.md",
            "---\ndescription: Ship it\nargument-hint: version\n---\nShip $ARGUMENTS.\n",
        );
        self.source("hooks/Stop.toml", "[[hook]]\ncommand = \"make lint\"\ntimeout = 5\n");
    }
}

pub fn all_agents() -> String {
    ridealong::agents::config::PROFILES.iter().map(|agent| agent.name).collect::<Vec<_>>().join(" ")
}

/// A string that looks like a GitHub token, and differs with `seed`.
pub fn token(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    "ghp".chars().chain(['_']).chain(std::iter::repeat_with(|| random.alphanumeric()).take(36)).collect()
}

#[cfg(unix)]
pub mod unix {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    impl super::Tree {
        pub fn mode(&self, path: &str) -> u32 {
            fs::metadata(self.root.join(path)).unwrap().permissions().mode() & 0o777
        }

        pub fn chmod(&self, path: &str, mode: u32) {
            fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(mode)).unwrap();
        }

        pub fn link(&self, path: &str, target: &str) {
            fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
            symlink(target, self.root.join(path)).unwrap();
        }
    }
}
