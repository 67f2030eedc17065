//! Marketplaces and plugins.

use std::ops::Deref;

use serde_json::{Value, json};

use super::Tree;
use crate::support::{Checkout, World, snapshot};

const PIN: &str = ".agentsync/plugins/orchard.toml";
const SKILL: &str = ".claude/skills/orchard-graft/SKILL.md";

/// A git repository with the marketplace `grove`, whose plugin `orchard` has one of each component.
pub struct Market(Checkout);

impl Deref for Market {
    type Target = Checkout;

    fn deref(&self) -> &Checkout {
        &self.0
    }
}

impl Market {
    pub fn new(world: &World) -> Self {
        let market = Self(world.machine("publisher").init("market"));
        let hook = json!({ "type": "command", "command": "sh \"${CLAUDE_PLUGIN_ROOT}/hook.sh\"", "statusMessage": "…" });
        let server = json!({ "command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/server.sh"] });
        let language =
            json!({ "pear": { "command": "pear-ls", "extensionToLanguage": { ".pear": "pear" } } });
        for (path, text) in [
            (".claude-plugin/plugin.json", json!({ "name": "orchard" }).to_string()),
            (".mcp.json", json!({ "mcpServers": { "press": server } }).to_string()),
            (".lsp.json", language.to_string()),
            (
                "hooks/hooks.json",
                json!({ "hooks": { "UserPromptSubmit": [{ "hooks": [hook] }] } }).to_string(),
            ),
            ("hook.sh", "cat \"$CLAUDE_PLUGIN_ROOT/server.sh\" > \"$HOME/fired\"\n".into()),
            ("server.sh", "echo pressing\n".into()),
            ("skills/graft/notes.md", "Keep it damp.\n".into()),
            ("commands/harvest.md", "---\ndescription: Gathers the windfalls\n---\nGather.\n".into()),
            ("agents/taster.md", "---\nname: taster\ndescription: Judges plums\n---\nTaste.\n".into()),
        ] {
            market.write(format!("plugins/orchard/{path}"), text);
        }
        market.release("1.0.0");
        market
    }

    pub fn release(&self, version: &str) {
        let page = format!("---\nname: graft\ndescription: Joins scions, edition {version}\n---\nCut.\n");
        self.write("plugins/orchard/skills/graft/SKILL.md", page);
        self.offer(json!({ "name": "orchard", "source": "./plugins/orchard", "version": version }));
    }

    pub fn offer(&self, entry: Value) {
        let catalogue = json!({ "name": "grove", "owner": { "name": "Dev" }, "plugins": [entry] });
        self.write(".claude-plugin/marketplace.json", catalogue.to_string());
        self.commit("Release");
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.root.display())
    }
}

fn with_market(tree: Tree) -> (Tree, Market) {
    let market = Market::new(&tree.machine.world);
    tree.config(&format!("marketplace add {}", market.url())).says("grove");
    (tree, market)
}

fn installed(agents: &str) -> (Tree, Market) {
    let (tree, market) = with_market(Tree::user(agents));
    tree.config("plugin install orchard");
    tree.config("apply");
    (tree, market)
}

fn cached(tree: &Tree, file: &str) -> String {
    let mut paths = snapshot(&tree.root).into_keys().map(|path| path.display().to_string());
    paths.find(|path| path.contains("/plugins/orchard-") && path.ends_with(file)).unwrap()
}

#[test]
fn components_reach_every_agent_under_the_plugins_name() {
    let (tree, market) = installed("claude codex opencode");
    std::fs::remove_dir_all(&market.root).unwrap();
    tree.delete(".claude/skills");
    tree.config("apply")
        .says("plugin orchard:")
        .says("1 mcp, 1 skill, 1 subagent, 1 command, 1 hook (partial)");
    assert!(tree.read(SKILL).starts_with("---\nname: orchard-graft\n"));
    for path in [
        ".agents/skills/orchard-graft/notes.md",
        ".claude/commands/orchard-harvest.md",
        ".codex/agents/orchard-taster.toml",
    ] {
        assert!(tree.has(path), "{path}");
    }
    let script = tree.root.join(cached(&tree, "server.sh"));
    assert_eq!(tree.json(".claude.json")["mcpServers"]["press"]["args"], json!([script]));
    let hook = &tree.json(".claude/settings.json")["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"];
    tree.shell(hook.as_str().unwrap(), "").success();
    assert_eq!(tree.read("fired"), "echo pressing\n");

    let rows = tree.config("plugin explain orchard --json").json();
    assert_eq!(rows, tree.config("explain orchard@grove --json").json());
    let opencode = &rows["rows"][2];
    assert_eq!(
        (&opencode["lsp"], &opencode["hooks"], &opencode["coverage"]),
        (&json!(1), &json!(0), &json!("partial"))
    );
    assert!(opencode["skipDetails"].as_array().unwrap().iter().any(|skip| skip["component"] == "hook"));
    tree.config("plugin ls").says("orchard@grove").says("1.0.0");
    tree.config("import claude").says("imported 0 components");
    tree.fails("import claude:skill:orchard-graft").says("belongs to the plugin");
    tree.edit(SKILL, "Cut", "Saw");
    tree.fails("reconcile --auto-writeback").says("belongs to the plugin");
    tree.config("apply --force");

    tree.edit(PIN, "[\"*\"]", "[\"claude\", \"codex\"]\nnative_agents = [\"claude\"]");
    tree.config("apply");
    assert!(!tree.has(SKILL) && tree.has(".agents/skills/orchard-graft"));
    for (command, is_there) in [("disable", false), ("enable", true), ("remove", false)] {
        tree.config(&format!("plugin {command} orchard"));
        tree.config("apply");
        assert_eq!(tree.has(".agents/skills/orchard-graft"), is_there);
    }
    tree.config("marketplace rm grove");
    assert_eq!(tree.config("marketplace list --json").json(), json!([]));
}

#[test]
fn fetching_from_a_git_alias_leaves_that_repository_alone() {
    let (tree, _market) = with_market(Tree::user("claude"));
    let own = tree.machine.init("own");
    let inside = own.with_var("GIT_DIR", own.root.join(".git")).with_var("GIT_WORK_TREE", &own.root);
    inside.with_var("GIT_INDEX_FILE", own.root.join(".git/index")).ok("config plugin add orchard");
    assert_eq!(own.git("status --porcelain"), "");
}

#[test]
fn upgrades_take_only_what_is_tracked_and_newer() {
    let (tree, market) = installed("claude gemini");
    let has = |version: &str| assert!(tree.read(SKILL).contains(version));
    tree.config("update").says("up to date");
    market.release("1.10.0");
    let before = snapshot(&tree.root);
    tree.config("plugin outdated").says("orchard 1.0.0 -> 1.10.0");
    tree.config("plugin upgrade --all --dry-run").says("would upgrade");
    assert_eq!(snapshot(&tree.root), before);
    tree.edit(PIN, "[plugin]", "[plugin]\n# Ask first.\nupdate = \"pinned\"");
    tree.config("update --apply").says("it is pinned");
    has("1.0.0");
    tree.edit(PIN, "pinned", "track");
    tree.config("update --apply");
    has("1.10.0");
    assert!(tree.read(PIN).contains("# Ask first."));

    market.release("1.9.0");
    tree.config("plugin upgrade --all").says("that version is lower");
    market.write("plugins/orchard/agents/taster.md", "---\ndescription: Judges\ncolor: red\n---\nTaste.\n");
    market.release("1.10.0");
    tree.config("plugin upgrade --all").says("without a new version");
    market.release("2.0.0");
    tree.config("update --apply --auto-safe").says("would get less");
    has("1.10.0");
    tree.config("plugin upgrade orchard");
    has("2.0.0");
}

#[test]
fn a_missing_or_changed_cache_stops_apply_and_is_fetched_again() {
    let (tree, market) = installed("claude");
    market.release("2.0.0");
    let script = cached(&tree, "server.sh");
    tree.write(script.replace("server.sh", "__pycache__/x.pyc"), "left by a run");
    tree.config("apply");
    let refused = |cause: &str| {
        let before = snapshot(&tree.root);
        tree.fails("apply --force").says(cause).says("plugin fetch");
        assert_eq!(snapshot(&tree.root), before);
        tree.config("plugin fetch").says("fetched orchard@grove 1.0.0");
        tree.config("apply").says("up to date");
    };
    tree.write(&script, "echo changed\n");
    refused("do not have the pinned hash");
    tree.delete(".agentsync/.state/ridealong/plugins");
    refused("not in this machine's cache");

    tree.edit(PIN, "tree:v1:", "tree:v1:0");
    let before = snapshot(&tree.root);
    tree.fails("plugin fetch").says("does not have the pinned hash").says("plugin upgrade orchard");
    assert_eq!(snapshot(&tree.root), before);
}

#[test]
fn paths_and_links_that_leave_a_plugin_are_refused() {
    let (tree, market) = with_market(Tree::user("claude"));
    market.write("outside.md", "Not the plugin's.\n");
    tree.config("apply");
    let before = snapshot(&tree.root);
    let refused = |entry: Value, cause: &str| {
        market.offer(entry);
        tree.fails("plugin add orchard").says(cause);
        assert_eq!(snapshot(&tree.root), before);
    };
    let with =
        |key: &str, value: Value| json!({ "name": "orchard", "source": "./plugins/orchard", key: value });
    refused(with("source", json!("./../..")), "leaves its folder");
    refused(with("source", json!(market.root)), "leaves its folder");
    refused(with("commands", json!(["../../outside.md"])), "leaves its folder");
    refused(with("hooks", json!(market.root.join("outside.md"))), "leaves its folder");
    refused(with("agents", json!("./absent.md")), "has no `./absent.md`");
    refused(with("mcpServers", json!({ "press": { "command": "other" } })), "a different mcp press");
    refused(with("source", json!({ "source": "npm", "package": "--version" })), "not a package");
    refused(with("name", json!("orchards")), "did you mean `orchards`?");
    let link = market.root.join("plugins/orchard/commands/link.md");
    for target in
        ["../../../outside.md", "../../plugin/server.sh", market.root.join("outside.md").to_str().unwrap()]
    {
        std::os::unix::fs::symlink(target, &link).unwrap();
        refused(with("version", json!("1")), "leaves the plugin's folder");
        std::fs::remove_file(&link).unwrap();
    }
    std::os::unix::fs::symlink("harvest.md", &link).unwrap();
    market.release("1.0.0");
    tree.config("plugin add orchard");
    tree.server("press", "command = \"mine\"");
    tree.fails("apply").says("gives a different mcp press");
}

#[test]
fn a_plugin_may_lie_in_another_repository_and_be_declared_by_its_entry() {
    let (tree, market) = with_market(Tree::user("claude"));
    let other = market.machine.init("other");
    other.write(
        "pack/extra/prune.md",
        "\u{feff}---\r\ndescription: Prunes\r\n---\r\nSee ${CLAUDE_PLUGIN_ROOT}.\r\n",
    );
    other.commit("Add");
    let source =
        json!({ "source": "git-subdir", "url": format!("file://{}", other.root.display()), "path": "pack" });
    let hooks = json!({ "Stop": [{ "hooks": [{ "type": "prompt", "prompt": "Done?" }] }] });
    market.offer(json!({ "name": "orchard", "source": source, "strict": false, "commands": "./extra", "hooks": hooks }));
    tree.config("plugin add orchard@grove");
    other.write("pack/extra/prune.md", "Moved on.\n");
    other.commit("Change");
    tree.delete(".agentsync/.state/ridealong/plugins");
    tree.config("plugin fetch");
    tree.config("apply").says("dropped hook Stop");
    assert!(
        tree.read(".claude/commands/orchard-prune.md").contains(&format!("See {}/", tree.root.display()))
    );
    tree.config("update --apply");
    assert_eq!(tree.read(".claude/commands/orchard-prune.md"), "Moved on.\n");
}

#[test]
fn a_projects_plugin_is_the_same_for_everyone() {
    let world = World::new();
    let (ada, _market) = with_market(Tree::inside(world.machine("a").publish("app"), "claude codex"));
    ada.config("plugin add orchard");
    ada.config("apply");
    ada.commit("Add a plugin");
    ada.git("push -q");
    let bo = world.machine("b").clone_remote("app");
    bo.run("config apply --scope project").says("plugin fetch --scope project");
    bo.ok("config plugin fetch --scope project");
    bo.ok("config apply --scope project");
    assert_eq!(bo.git("status --porcelain"), "");
    let call = &ada.toml(".codex/config.toml")["mcp_servers"]["press"]["args"];
    let words: Vec<_> = call.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    assert_eq!(bo.ok(&words.join(" ")).stdout, "pressing\n");
    let hook = &ada.json(".claude/settings.json")["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"];
    bo.shell(hook.as_str().unwrap(), "").success();
    assert_eq!(bo.read("../fired"), "echo pressing\n");
}

#[test]
fn a_project_turns_a_users_plugin_off_and_on_again() {
    let (user, _market) = installed("claude codex cursor gemini opencode");
    let project = Tree::inside(user.at("app"), "claude codex gemini opencode");
    let own = "{\n  // Mine\n  \"permissions\": { \"deny\": [\"WebFetch\"] }\n}\n";
    project.write(".claude/settings.local.json", own);
    let before = snapshot(&project.root);
    project.config("plugin disable orchard");
    project
        .config("apply")
        .says("still loads in claude: it has no per-project switch for hook UserPromptSubmit\n")
        .says("still loads in codex: it has no per-project switch for skill orchard-graft")
        .says("still loads in cursor: the project does not declare it");
    assert!(
        project.read(".claude/settings.local.json").contains("[\"WebFetch\", \"Agent(orchard-taster)\"]")
    );
    assert_eq!(project.toml(".codex/config.toml")["mcp_servers"]["press"]["enabled"], false);
    assert_eq!(project.json("opencode.json")["permission"]["skill"]["orchard-graft"], "deny");
    project.assert_clean();
    project.config("import codex").says("imported 0");

    project.server("press", "command = \"ours\"");
    project.config("apply");
    assert_eq!(project.toml(".codex/config.toml")["mcp_servers"]["press"], json!({ "command": "ours" }));
    assert!(!project.read(".claude/settings.local.json").contains("press"));
    project.config("mcp remove press");
    project.config("plugin enable orchard");
    project.config("apply");
    assert_eq!(snapshot(&project.root), before);
}

#[test]
fn an_agents_own_plugins_are_imported_at_user_scope_only() {
    let tree = Tree::user("claude codex");
    let market = Market::new(&tree.machine.world);
    let settings = json!({
        "enabledPlugins": { "orchard@grove": true, "off@grove": false },
        "extraKnownMarketplaces": { "grove": { "source": { "source": "git", "url": market.url() } } },
    });
    tree.write(".claude/settings.json", settings.to_string());
    let project = Tree::inside(tree.at("app"), "claude");
    project.write(".claude/settings.json", settings.to_string());
    project.fails("import claude:plugin:orchard").says("user scope only");
    project.config("import claude");
    project.config("import claude:plugin");
    assert!(!project.has(".agentsync/plugins"));

    tree.fails("import claude:plugin:off").says("no plugin named off");
    tree.config("import claude:plugin --dry-run").says("would import 1");
    assert!(!tree.has(PIN) && !tree.has(".agentsync/marketplaces"));
    tree.config("import claude:plugin").says("imported 1");
    tree.config("import claude").says("1 unchanged");
    tree.config("apply");
    assert!(tree.has(".agents/skills/orchard-graft") && !tree.has(SKILL));
}

#[test]
fn agentsyncs_pin_and_cache_work_as_they_are() {
    use sha2::{Digest, Sha256};
    let sha = |text: &str| Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let tree = Tree::user("claude");
    tree.source(".state/cache/plugins/tiny/commands/hi.md", "Hi.\n");
    tree.source(".state/cache/plugins/tiny/README", "Tiny.\n");
    tree.source(
        ".state/cache/marketplaces/m/.claude-plugin/marketplace.json",
        r#"{"plugins":[{"name":"tiny"}]}"#,
    );
    tree.source("marketplaces/m.toml", "[marketplace]\nurl = 'github:a/b'\nhead_sha = ''\nname = 'm'\n");
    let hash = sha(&format!("README\0{}\ncommands/hi.md\0{}", sha("Tiny.\n"), sha("Hi.\n")));
    let pin = format!(
        "[plugin]\nid = 'tiny@m'\nmanifest_sha = 'tree:v1:{hash}'\nupdate = 'track'\nagents = ['*']\n"
    );
    tree.source("plugins/tiny.toml", pin);
    tree.config("apply");
    assert_eq!(tree.read(".claude/commands/tiny-hi.md"), "Hi.\n");
}
