//! Completions, manual pages, and the parts of the docs that a program can check.

use std::path::Path;

use crate::support::{Checkout, World, snapshot};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn anywhere() -> Checkout {
    World::new().machine("a").folder("anywhere")
}

#[test]
fn completions_and_manual_pages_name_the_commands() {
    let folder = anywhere();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        folder.ok(&format!("completions {shell}")).says("scrub");
    }
    assert_eq!(folder.run("completions no-such-shell").code, 2);
    folder.ok("man").says(".TH ridealong 1");
    folder.ok("man pages");
    assert!(folder.read("pages/ridealong-chat-resume.1").contains("budget"));
}

fn describe(folder: &Checkout, command: &str, reference: &mut String) {
    let help = folder.ok(&format!("{command} -h")).stdout.replace("ridealong.exe", "ridealong");
    let lines: Vec<&str> =
        help.lines().filter(|line| !line.trim_start().starts_with("-h, --help")).map(str::trim_end).collect();
    let text = lines.join("\n");
    *reference += &format!(
        "\n## ridealong{command}\n\n```text\n{}\n```\n",
        text.trim_end().trim_end_matches("Options:").trim_end()
    );
    let commands =
        lines.iter().skip_while(|line| **line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for name in commands.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help") {
        describe(folder, &format!("{command} {name}"), reference);
    }
}

#[test]
fn the_command_reference_is_current() {
    let mut reference = "# Commands\n\nMade from `--help`. To make it again: `RIDEALONG_UPDATE_DOCS=1 cargo test command_reference`.\n".to_owned();
    describe(&anywhere(), "", &mut reference);
    let path = Path::new(PROJECT).join("docs/commands.md");
    if std::env::var_os("RIDEALONG_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &reference).unwrap();
    }
    let current = std::fs::read_to_string(path).unwrap();
    assert!(
        current.lines().eq(reference.lines()),
        "run `RIDEALONG_UPDATE_DOCS=1 cargo test command_reference`"
    );
}

#[test]
fn links_between_pages_lead_somewhere() {
    let link = regex::Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    let docs = Path::new(PROJECT).join("docs");
    let pages = snapshot(&docs)
        .into_keys()
        .map(|name| docs.join(name))
        .filter(|page| page.extension().is_some_and(|it| it == "md"));
    let readme = std::fs::read_to_string(Path::new(PROJECT).join("README.md")).unwrap();
    for page in pages.chain([Path::new(PROJECT).join("README.md")]) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            assert!(page.with_file_name(&found[1]).exists(), "{}: {}", page.display(), &found[1]);
        }
        assert!(
            page.ends_with("README.md") || readme.contains(page.file_name().unwrap().to_str().unwrap()),
            "the README lacks {}",
            page.display()
        );
    }
}

#[cfg(unix)]
#[test]
fn the_tour_moves_a_chat_and_leaves_nothing_behind() {
    let folder = anywhere();
    let before = snapshot(&folder.machine.home);
    let tour = folder.shell(&format!("sh '{PROJECT}/examples/tour.sh'"), "").success();
    tour.says("1 chat restored").says("claude --resume").says("Why do uploads");
    assert!(snapshot(&folder.machine.home) == before);
}
