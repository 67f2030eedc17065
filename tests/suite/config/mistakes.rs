//! A wrong source is reported whole, before anything is written.

use super::Tree;

#[test]
fn each_mistake_has_its_file_its_line_and_a_way_out() {
    let cases = [
        (
            "mcp/a.toml",
            "[server]\n# note\ncomand = \"x\"\n",
            "a.toml:3: unknown field `comand`",
            "did you mean `command`?",
        ),
        ("mcp/b.toml", "[server]\ntype = \"htp\"\n", "b.toml:2:", "did you mean `http`?"),
        (
            "mcp/c.toml",
            "[server]\ncommand = \"x\"\nagents = [\"codx\"]\n",
            "c.toml:3: unknown agent",
            "did you mean `codex`?",
        ),
        ("mcp/d.toml", "[server]\ncommand = \"x\nargs = []\n", "d.toml:2:", "correct the file"),
        (
            "mcp/e.toml",
            "[server]\ncommand = \"x\"\nargs = [\"${env: X}\"]\n",
            "e.toml:3: `${env: X}` is not a",
            "${env:NAME}",
        ),
        (
            "mcp/f.toml",
            "[server]\ncommand = \"x\"\nargs = [\"${secret: k}\"]\n",
            "f.toml:3: `${secret: k}` is not a",
            "${secret:KEY}",
        ),
        ("mcp/g.toml", "[server]\ntype = \"sse\"\n", "g.toml:1: a remote server needs", "`url`"),
        ("mcp/h..i.toml", "[server]\ncommand = \"x\"\n", "cannot be a name", "use no"),
        (
            "hooks/Stop.toml",
            "[[hook]]\ncommand = \"x\"\ntimeuot = 1\n",
            "Stop.toml:3:",
            "did you mean `timeout`?",
        ),
        (
            "hooks/PreTooluse.toml",
            "[[hook]]\ncommand = \"x\"\n",
            "unknown event",
            "did you mean `PreToolUse`?",
        ),
        ("commands/open.md", "---\ndescription: x\n", "open.md:1: the front matter is never closed", "`---`"),
        ("agents/critic.md", "Twice.\n", "has the same name", "rename"),
        (
            "plugins/p.toml",
            "[plugin]\nid = \"p@m\"\n",
            "p.toml: the plugin p is not in this machine",
            "plugin fetch",
        ),
        (
            "agentsync.toml",
            "[agents]\nclaude = { enabled = true }\ngemni = {}\n",
            "agentsync.toml:3:",
            "did you mean `gemini`?",
        ),
    ];
    let tree = Tree::project("claude");
    tree.fill();
    cases.iter().for_each(|(path, text, ..)| tree.source(path, text));
    let output = tree.fails("apply");
    cases.iter().for_each(|(_, _, cause, hint)| _ = output.says(cause).says(hint));
    assert_eq!(output.stderr.matches("error:").count(), cases.len());
    assert_eq!(std::fs::read_dir(&tree.root).unwrap().count(), 1);
}

#[test]
fn fragments_must_exist_end_and_stay_inside() {
    let tree = Tree::project("claude");
    tree.source("memory/fragments/a.md", "A\n@import ./fragments/b.md\n");
    tree.source("memory/fragments/b.md", "@import ./fragments/a.md\n");
    for level in 0..15 {
        tree.source(
            &format!("memory/fragments/{level}.md"),
            format!("@import ./fragments/{}.md\n", level + 1).repeat(9),
        );
    }
    tree.source("memory/fragments/15.md", "Wide.\n");
    for (import, message) in [
        ("a.md", "b.md:1: the fragments form a cycle: a.md -> b.md -> a.md"),
        ("none.md", "AGENTS.md:2: there is no fragment"),
        ("../../../../.gitconfig", "AGENTS.md:2: `../../../../.gitconfig` leaves"),
        ("/etc/hostname", "leaves"),
        ("0.md", "past the limit"),
    ] {
        tree.source("memory/AGENTS.md", format!("# Rules\n@import ./fragments/{import}\n"));
        tree.fails("apply").says(message);
    }
    assert!(!tree.has("CLAUDE.md"));
}

#[cfg(unix)]
#[test]
fn links_may_not_leave_the_tree() {
    for (link, target) in [
        ("commands/a.md", "../../../.gitconfig"),
        ("skills/release/key", "../../../../.gitconfig"),
        ("skills/whole", "../../.."),
        ("memory/fragments/style.md", "../../../../.gitconfig"),
        ("agents", "../.."),
        ("agentsync.toml", "../../.gitconfig"),
    ] {
        let tree = Tree::project("claude");
        tree.fill();
        let _ = std::fs::remove_file(tree.root.join(".agentsync").join(link));
        tree.link(&format!(".agentsync/{link}"), target);
        tree.fails("apply").says("a link that leaves");
        assert!(!tree.has(".claude"), "{link}");
    }
    let tree = Tree::project("claude");
    tree.fill();
    tree.link(".agentsync/skills/release/style.md", "../../memory/fragments/style.md");
    tree.config("apply");
    assert_eq!(tree.read(".claude/skills/release/style.md"), "Use tabs.\n");
    tree.link(".agentsync/skills/release/again", ".");
    tree.fails("apply").says("a link in a loop");
}

#[test]
fn line_ends_change_nothing_that_is_rendered() {
    let [lf, crlf, cr] = ["\n", "\r\n", "\r"].map(|end| {
        let tree = Tree::project("codex");
        tree.fill();
        for name in [".agentsync/memory/AGENTS.md", ".agentsync/subagents/critic.md"] {
            tree.write(name, tree.read(name).replace('\n', end));
        }
        tree.config("apply");
        tree.read("AGENTS.md") + &tree.read(".codex/agents/critic.toml")
    });
    assert!(lf.contains("Use tabs.") && lf.contains("Finds faults"));
    assert_eq!([crlf, cr], [lf.clone(), lf]);
}

#[test]
fn a_nul_in_memory_is_refused_and_not_dropped() {
    let tree = Tree::project("codex");
    tree.source("memory/AGENTS.md", "# Rules\n\0Be brief.\n");
    tree.fails("apply").says("AGENTS.md:2").says("NUL");
}
