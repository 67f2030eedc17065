//! Laws, over random sources and randomly formatted shared files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::json;

use super::{Tree, all_agents};
use crate::support::snapshot;

const SEEDS: u64 = 12;
const FOLDERS: [&str; 7] = ["mcp", "lsp", "memory", "skills", "subagents", "commands", "hooks"];

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// Text that is special to one of the formats, as a quoted string that JSON, TOML and YAML all read.
fn quoted(random: &mut Rng) -> String {
    let words = [
        "a b",
        "x: y",
        "#1",
        "\"q\"",
        "it's",
        "é中",
        "\\n",
        "${env:VAR}",
        "${HOME}",
        "true",
        "1.0",
        "l1\n# l2",
        "'''",
        "{a}",
    ];
    json!(format!("{}{}", pick(random, &words), pick(random, &words))).to_string()
}

fn random_source(tree: &Tree, random: &mut Rng) {
    FOLDERS.iter().for_each(|folder| _ = std::fs::remove_dir_all(tree.root.join(".agentsync").join(folder)));
    for name in ["a", "b.c", "d e", "7"] {
        let [a, b, c] = [(); 3].map(|()| quoted(random));
        let server = match random.u8(..5) {
            0 => format!("command = \"run\"\nargs = [{a}, {b}]\nenv = {{ VAR = {c} }}"),
            1 => format!(
                "type = \"{}\"\nurl = \"https://example.com\"\nheaders = {{ X = {a} }}",
                pick(random, &["http", "sse"])
            ),
            2 => format!(
                "type = \"stdio\"\ncommand = \"run\"\nextra = {{ wait = 5, deep = {{ list = [{{ k = {a} }}] }} }}"
            ),
            _ => String::new(),
        };
        let page = format!(
            "---\ndescription: {a}\nmodel: fast\ncolor: red\n---\n{b} $ARGUMENTS{}",
            pick(random, &["", "\n", "\n\n"])
        );
        let files = [
            (format!("mcp/{name}.toml"), format!("[server]\n{server}\n"), !server.is_empty()),
            (
                format!("lsp/{name}.toml"),
                format!("[server]\ncommand = {a}\nextra = {{ extensions = [\".x\"] }}\n"),
                random.bool(),
            ),
            (format!("skills/{name}/SKILL.md"), page.clone(), random.bool()),
            (format!("skills/{name}/data/file"), c, random.bool()),
            (format!("subagents/{name}.md"), page.clone(), random.bool()),
            (format!("commands/{name}.md"), page, random.bool()),
        ];
        files.iter().filter(|file| file.2).for_each(|(path, text, _)| tree.source(path, text));
    }
    for event in ["Stop", "PreToolUse", "SessionStart"] {
        let hook = |number| {
            format!("[[hook]]\nmatcher = \"m{}\"\ncommand = {}\ntimeout = 3\n", number % 2, quoted(random))
        };
        let hooks: Vec<_> = (0..3).map(hook).collect();
        tree.source(&format!("hooks/{event}.toml"), hooks[..random.usize(..=3)].concat());
    }
    tree.source("memory/AGENTS.md", format!("{}\n@import ./fragments/f.md\n", quoted(random)));
    tree.source("memory/fragments/f.md", quoted(random));
}

fn random_shared_files(tree: &Tree, random: &mut Rng) {
    let json = [
        "",
        "{}",
        "{\n}\n",
        "// top\n{\n\t\"z\": 1, // one\n\t\"ROOT\": {},\n\t\"hooks\": { \"Stop\": [] }\n}\n",
        "{\"ROOT\":{\"mine\":{\"command\":\"m\"}},\"a\":[1,2]}",
        "{\n    \"ROOT\": {\n        /* mine */ \"mine\": { \"command\": \"m\" },\n    },\n    \"hooks\": {\n        \"Stop\": [\n            { \"hooks\": [{ \"command\": \"mine\" }] } // last\n        ]\n    }\n}",
    ];
    let toml = [
        "",
        "# only a comment\n",
        "model = 'x'   # why\n\n[tui]\na = 1\n# closing\n\n",
        "[mcp_servers.mine] # mine\ncommand = \"m\"\n\n[z]\nk = \"\"\"\n# text\n\"\"\"",
        "[mcp_servers]\n\n[hooks.state]\n\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ncommand = 'mine'\n# end\n",
        "mcp_servers.mine.command = \"m\"\nz = 1\n",
        "mcp_servers = { mine = { command = \"m\" } }\n",
    ];
    for (path, root) in [
        (".mcp.json", "mcpServers"),
        (".claude.json", "mcpServers"),
        (".claude/settings.json", "env"),
        (".gemini/settings.json", "mcpServers"),
        (".cursor/hooks.json", "other"),
        ("opencode.json", "mcp"),
        (".codex/config.toml", ""),
    ] {
        let text = if root.is_empty() {
            pick(random, &toml).to_owned()
        } else {
            pick(random, &json).replace("ROOT", root)
        };
        let text = if random.bool() { text.replace('\n', "\r\n") } else { text };
        tree.write(path, pick(random, &["", "", "\u{feff}"]).to_owned() + &text);
        #[cfg(unix)]
        tree.chmod(path, pick(random, &[0o600, 0o644, 0o664]));
    }
}

fn random_tree(seed: u64, agents: &str) -> (Tree, Rng) {
    let tree = if seed.is_multiple_of(2) { Tree::project(agents) } else { Tree::user(agents) };
    let mut random = Rng::with_seed(seed);
    random_source(&tree, &mut random);
    (tree, random)
}

/// The text and the permissions of each destination.
fn destinations(tree: &Tree) -> BTreeMap<PathBuf, (String, std::fs::Permissions)> {
    let files = snapshot(&tree.root).into_iter().filter(|(path, _)| !path.starts_with(".agentsync"));
    let permissions = |path: &PathBuf| tree.root.join(path).metadata().unwrap().permissions();
    files
        .map(|(path, bytes)| (path.clone(), (String::from_utf8(bytes).unwrap(), permissions(&path))))
        .collect()
}

#[track_caller]
fn assert_destinations(tree: &Tree, expected: &BTreeMap<PathBuf, (String, std::fs::Permissions)>, seed: u64) {
    let found = destinations(tree);
    found
        .keys()
        .chain(expected.keys())
        .for_each(|path| assert_eq!(found.get(path), expected.get(path), "{path:?}, seed {seed}"));
}

#[test]
fn applying_twice_is_applying_once() {
    for seed in 0..SEEDS {
        let (tree, mut random) = random_tree(seed, &all_agents());
        random_shared_files(&tree, &mut random);
        tree.config("apply");
        random_source(&tree, &mut random);
        tree.config("apply");
        let once = destinations(&tree);
        // Naming the agents takes the long way, past the short cut.
        tree.config("apply --agents '*'").says("up to date");
        tree.config("apply").says("up to date");
        assert_destinations(&tree, &once, seed);
    }
}

#[test]
fn importing_after_applying_changes_nothing() {
    let agents = "claude cline codex continue copilot copilot-cli cursor gemini opencode roo windsurf zed";
    for seed in 0..SEEDS / 2 {
        let (tree, _) = random_tree(seed, agents);
        tree.config("apply");
        let source = || FOLDERS.map(|folder| snapshot(&tree.root.join(".agentsync").join(folder)));
        let before = source();
        if seed % 3 == 0 {
            std::fs::remove_dir_all(tree.machine.home.join(".agentsync/.state")).unwrap();
        }
        for agent in agents.split(' ') {
            tree.config(&format!("import {agent}")).says("imported 0 components");
        }
        assert_eq!(source(), before, "seed {seed}");
        tree.assert_clean();
    }
}

#[test]
fn adding_and_removing_entries_gives_shared_files_back() {
    for seed in 0..SEEDS * 3 {
        let (tree, mut random) = random_tree(seed, "claude codex cursor gemini opencode");
        random_shared_files(&tree, &mut random);
        let before = destinations(&tree);
        tree.config("apply");
        random_source(&tree, &mut random);
        tree.config("apply");
        FOLDERS
            .iter()
            .for_each(|folder| _ = std::fs::remove_dir_all(tree.root.join(".agentsync").join(folder)));
        tree.config("apply");
        assert_destinations(&tree, &before, seed);
    }
}

#[test]
fn reverting_undoes_applying() {
    for seed in 0..SEEDS {
        let (tree, mut random) = random_tree(seed, "claude codex cursor gemini opencode");
        random_shared_files(&tree, &mut random);
        tree.write(if seed.is_multiple_of(2) { "AGENTS.md" } else { ".codex/AGENTS.md" }, "By hand.\n");
        let start = destinations(&tree);
        tree.config("apply --force");
        let first = destinations(&tree);
        random_source(&tree, &mut random);
        tree.config("apply");
        tree.config("revert");
        assert_destinations(&tree, &first, seed);
        tree.config("apply");
        tree.config("revert --to 0");
        assert_destinations(&tree, &start, seed);
    }
}
