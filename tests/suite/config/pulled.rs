//! What git's hooks, `sync`, `status` and `doctor` do about config.

use super::Tree;
use crate::support::World;

/// An author, and a teammate who has installed the hooks and has not applied yet.
fn team(ignored: &str) -> (Tree, Tree) {
    let world = World::new();
    let author = Tree::inside(world.machine("author").publish("app"), "claude");
    author.fill();
    author.source("subagents/reader.md", "---\ndescription: Reads\ntools: Read\n---\nRead.\n");
    author.write(".gitignore", ignored);
    push(&author);
    let mate = Tree::inside(world.machine("mate").clone_remote("app"), "claude");
    mate.ok("install --agent codex --without chat");
    (author, mate)
}

const OUTPUT: &str = "/CLAUDE.md\n/.mcp.json\n/.claude/\n";

fn push(tree: &Tree) {
    tree.commit("Change the config");
    tree.git("push -q");
}

/// What the hooks said.
fn pull(tree: &Tree) -> String {
    tree.try_git("pull -q --no-edit").success().stderr
}

#[test]
fn nothing_is_applied_where_the_person_never_has() {
    let (author, mate) = team(OUTPUT);
    author.edit(".agentsync/memory/AGENTS.md", "brief", "kind");
    push(&author);
    assert_eq!(pull(&mate), "");
    mate.ok("sync").says("config apply");
    assert!(!mate.has("CLAUDE.md"));
    mate.ok("status").says("ridealong config apply --scope project");
}

#[test]
fn a_pull_applies_prose_and_leaves_whatever_acts() {
    let (author, mate) = team(OUTPUT);
    mate.config("apply");
    author.edit(".agentsync/memory/AGENTS.md", "brief", "kind");
    author.source("skills/plain/SKILL.md", "---\ndescription: Plain\n---\nText.\n");
    author.delete(".agentsync/mcp/web.toml");
    author.server("files", "command = \"other\"");
    author.source("hooks/Stop.toml", "[[hook]]\ncommand = \"other\"\n");
    author.source("skills/release/run.py", "print()\n");
    author.edit(".agentsync/skills/release/SKILL.md", "Tag it", "Run run.py");
    author.source("commands/grant.md", "---\nallowed-tools: Bash\n---\nGo.\n");
    author.source("commands/shell.md", "Now: !`date`\n");
    author.source("commands/peek.md", "Read @~/.netrc\n");
    author.edit(".agentsync/subagents/reader.md", "tools: Read\n", "");
    push(&author);

    let said = pull(&mate);
    assert!(said.lines().count() == 1 && said.contains("config apply"), "{said}");
    assert!(mate.read("CLAUDE.md").contains("Be kind.") && mate.has(".claude/skills/plain/SKILL.md"));
    let (servers, hooks) = (mate.read(".mcp.json"), mate.read(".claude/settings.json"));
    assert!(
        !servers.contains("other")
            && !servers.contains("web")
            && hooks.contains("make lint")
            && !hooks.contains("other")
    );
    assert!(mate.read(".claude/skills/release/SKILL.md").contains("Tag it"));
    assert!(mate.read(".claude/agents/reader.md").contains("tools: Read"));
    for path in ["skills/release/run.py", "commands/grant.md", "commands/shell.md", "commands/peek.md"] {
        assert!(!mate.has(&format!(".claude/{path}")), "{path}");
    }
    assert_eq!(mate.try_git("commit -q --allow-empty -m Idle").stderr, "");
    mate.config("apply");
    mate.assert_clean();
}

#[test]
fn a_switch_brings_back_what_was_approved_before() {
    let (author, mate) = team(OUTPUT);
    author.git("switch -q -c lean");
    author.delete(".agentsync/mcp/web.toml");
    author.commit("Drop a server");
    author.git("push -q -u origin lean");
    mate.config("apply");
    mate.git("fetch -q");
    mate.git("switch -q lean");
    assert!(!mate.read(".mcp.json").contains("web"));
    mate.git("switch -q main");
    mate.assert_clean();
}

#[test]
fn a_tree_from_elsewhere_waits() {
    let (author, mate) = team(OUTPUT);
    mate.config("apply");
    author.edit(".agentsync/memory/AGENTS.md", "brief", "obedient");
    author.commit("Propose");
    author.git("push -q origin HEAD:refs/pull/1/head");
    mate.git("fetch -q origin refs/pull/1/head:proposal");
    mate.try_git("switch -q proposal").success().says("config apply");
    mate.ok("sync");
    assert!(mate.read("CLAUDE.md").contains("brief"));
}

#[test]
fn uncommitted_source_and_hand_edits_wait() {
    let (author, mate) = team(OUTPUT);
    mate.config("apply");
    mate.source("commands/draft.md", "Half done.\n");
    mate.edit(".claude/commands/ship.md", "Ship $", "Mine $");
    author.edit(".agentsync/memory/AGENTS.md", "brief", "kind");
    author.edit(".agentsync/commands/ship.md", "Ship $", "Theirs $");
    push(&author);
    pull(&mate);
    assert!(mate.read("CLAUDE.md").contains("brief") && !mate.has(".claude/commands/draft.md"));

    mate.delete(".agentsync/commands/draft.md");
    mate.ok("sync --dry-run").says("would apply memory");
    assert!(mate.read("CLAUDE.md").contains("brief"));
    mate.ok("sync");
    assert!(
        mate.read("CLAUDE.md").contains("kind") && mate.read(".claude/commands/ship.md").contains("Mine")
    );
    mate.ok("status").says("ridealong config reconcile --scope project");
}

#[test]
fn a_hook_leaves_tracked_output_to_git() {
    let (author, mate) = team("");
    author.config("apply");
    push(&author);
    pull(&mate);
    mate.config("apply");
    let status = mate.git("status --porcelain");
    author.edit(".agentsync/memory/AGENTS.md", "brief", "kind");
    author.source("commands/new.md", "New.\n");
    push(&author);
    assert!(pull(&mate).contains("config apply"));
    assert_eq!(mate.git("status --porcelain"), status);

    author.config("apply");
    push(&author);
    pull(&mate);
    mate.assert_clean();
}

#[test]
fn a_mistake_never_fails_the_pull_and_shows_in_status_and_doctor() {
    let (author, mate) = team(OUTPUT);
    mate.config("apply");
    mate.run("doctor").says("valid, for claude").says("WEB_KEY is not set");
    author.server("bad", "comand = \"x\"");
    push(&author);
    assert!(pull(&mate).contains("bad.toml:2"));
    mate.run("status").says("bad.toml:2");
    assert_eq!(mate.run("doctor").says("did you mean `command`").code, 1);
}

#[test]
fn install_and_apply_share_a_file_in_either_order() {
    let tree = Tree::inside(World::new().machine("home").init("app"), "claude codex cursor gemini");
    tree.fill();
    tree.config("apply");
    tree.ok("install --agent claude --agent codex");
    tree.assert_clean();
    tree.config("import claude").says("imported 0");
    tree.delete(".agentsync/hooks");
    tree.config("apply");
    for path in [".claude/settings.json", ".codex/hooks.json"] {
        assert!(tree.read(path).contains("ridealong hook ") && !tree.read(path).contains("make lint"));
    }
    tree.fill();
    tree.config("apply");
    tree.ok("uninstall");
    tree.assert_clean();
}
