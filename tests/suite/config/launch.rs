//! The launcher, run as an agent would run what was rendered.

use serde_json::{Value, json};

use super::secrets::{VALUE, assert_nowhere};
use super::{Tree, all_agents};
use crate::support::{Checkout, Output, World, snapshot};

const SERVER: &str =
    "command = \"sh\"\nargs = [\"-c\", \"echo \\\"$KEY\\\"\"]\nenv = { KEY = \"${secret:fruit.key}\" }";

fn start(checkout: &Checkout, entry: &Value) -> Output {
    let args = entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    Output::of(checkout.command(entry["command"].as_str().unwrap()).args(args), b"")
}

fn orchard(checkout: &Checkout) -> Value {
    serde_json::from_str::<Value>(&checkout.read(".mcp.json")).unwrap()["mcpServers"]["orchard"].clone()
}

#[test]
fn a_server_gets_its_secret_and_no_file_does() {
    let tree = Tree::repository(&all_agents()).with_vault();
    tree.server("orchard", SERVER);
    tree.source("lsp/pear.toml", format!("[server]\n{SERVER}\nextra = {{ extensions = [\".pear\"] }}"));
    tree.config("apply").says("mcp orchard is new").says("+ env KEY=${secret:fruit.key}");
    for entry in [
        orchard(&tree),
        tree.toml(".codex/config.toml")["mcp_servers"]["orchard"].clone(),
        tree.json(".github/lsp.json")["lspServers"]["pear"].clone(),
    ] {
        assert_eq!(start(&tree.at("src/deep"), &entry).success().stdout, format!("{VALUE}\n"));
    }
    assert_nowhere(&tree, VALUE);
    let home = tree.machine.home.to_str().unwrap();
    assert!(snapshot(&tree.root).values().all(|bytes| !String::from_utf8_lossy(bytes).contains(home)));
    tree.assert_clean();
    tree.config("apply").says("up to date");

    tree.config("secret set 'fruit.key=${env:HOME} $(sloe)'");
    assert_eq!(start(&tree, &orchard(&tree)).stdout, "${env:HOME} $(sloe)\n");
    tree.config("import claude");
    assert!(tree.read(".agentsync/mcp/orchard.toml").contains(SERVER));
    tree.edit(".mcp.json", "\"launch\"", "\"launch\", \"more\"");
    tree.fails("reconcile --auto-writeback").says("only the source says what it runs");
}

#[test]
fn the_launcher_becomes_the_server() {
    let tree = Tree::project("claude").with_vault();
    tree.server(
        "orchard",
        "command = \"sh\"\nargs = [\"-c\", \"echo $PPID; exit 7\", \"${secret:fruit.key}\"]",
    );
    tree.config("apply");
    let ended = start(&tree, &orchard(&tree));
    assert_eq!((ended.code, ended.stdout), (7, format!("{}\n", std::process::id())));

    tree.server("orchard", "command = \"/absent/${secret:fruit.key}\"");
    tree.with_var("PATH", "/absent").ok("config apply --scope project").says("not on PATH");
    assert!(!start(&tree, &orchard(&tree)).says("cannot start orchard").stderr.contains(VALUE));
}

#[test]
fn only_what_was_applied_by_hand_here_is_started() {
    let world = World::new();
    let ada = Tree::inside(world.machine("a").publish("app"), "claude");
    ada.server("orchard", SERVER);
    let push = || {
        ada.config("apply");
        ada.commit("Change the server");
        ada.git("push -q");
    };
    let own_vault = |checkout: &Checkout, value: &str| {
        checkout.ok("config secret init");
        checkout.ok(&format!("config secret set fruit.key={value}"));
    };
    own_vault(&ada, "adas");
    push();

    let bo = world.machine("b").clone_remote("app");
    own_vault(&bo, "bos");
    bo.ok("install --agent claude");
    let refused = |checkout: &Checkout, entry: &Value| {
        let output = start(checkout, entry);
        assert_eq!((output.code, &*output.says("config apply --scope project").stdout), (1, ""));
    };
    let first = orchard(&bo);
    refused(&bo, &first);
    bo.ok("config status --exit-code --scope project").says("does not start until you apply");
    bo.ok("config apply --dry-run --scope project");
    refused(&bo, &first);
    bo.ok("config apply --scope project");
    assert_eq!(bo.git("diff"), "");
    assert_eq!(start(&bo, &first).stdout, "bos\n");
    refused(&bo.machine.clone_remote("app/inner"), &first);

    ada.edit(".agentsync/mcp/orchard.toml", "echo", "echo changed");
    push();
    bo.try_git("pull -q").success().says("left mcp orchard");
    refused(&bo, &first);
    refused(&bo, &orchard(&bo));
    for command in ["status", "diff"] {
        assert_eq!(bo.run(&format!("config {command} --exit-code --scope project")).code, 2);
    }
    bo.ok("config apply --scope project").says("- run sh -c 'echo \"$KEY").says("+ run sh -c 'echo changed");
    assert_eq!(start(&bo, &orchard(&bo)).stdout, "changed bos\n");
    bo.git("checkout -q HEAD~1");
    assert_eq!(start(&bo, &first).stdout, "bos\n");
}

#[test]
fn variables_that_the_agent_cannot_expand_are_expanded_for_it() {
    let tree = Tree::project("codex");
    tree.server(
        "orchard",
        "command = \"echo\"\nargs = [\"${env:KIND}\", \"${SIZE:-small}\", \"${UNKNOWN}\"]",
    );
    tree.config("apply");
    let entry = &tree.toml(".codex/config.toml")["mcp_servers"]["orchard"];
    assert_eq!(entry["env_vars"], json!(["KIND"]));
    assert_eq!(start(&tree.with_var("KIND", "pear"), entry).stdout, "pear small ${UNKNOWN}\n");
    start(&tree, entry).says("KIND is not set");
}

#[test]
fn the_env_backend_reads_variables_where_the_agent_starts() {
    let tree = Tree::project("claude");
    tree.edit(".agentsync/agentsync.toml", "[agents]", "[secrets]\nbackend = \"env\"\n[agents]");
    tree.server("orchard", &SERVER.replace("fruit.key", "FRUIT"));
    tree.config("apply");
    assert_eq!(orchard(&tree)["env"], json!({ "FRUIT": "${FRUIT}" }));
    assert_eq!(start(&tree.with_var("FRUIT", "pear"), &orchard(&tree)).stdout, "pear\n");
    start(&tree.with_var("FRUIT", "${FRUIT}"), &orchard(&tree)).says("FRUIT is not set");
    tree.fails("secret list").says("keeps no vault");
}

#[test]
fn a_moved_tree_is_found_without_its_variable() {
    let app = World::new().machine("home").folder("app");
    let moved = app.with_var("AGENTSYNC_HOME", app.machine.home.join("dotfiles"));
    moved.write("../dotfiles/mcp/orchard.toml", format!("[server]\n{SERVER}"));
    for args in ["agent add codex", "secret init", "secret set fruit.key=pear", "apply"] {
        moved.ok(&format!("config {args}"));
    }
    let config: Value = toml::from_str(&app.read("../.codex/config.toml")).unwrap();
    assert_eq!(start(&app, &config["mcp_servers"]["orchard"]).stdout, "pear\n");
}

#[test]
fn a_hook_gets_its_secret_as_text() {
    let tree = Tree::repository("claude").with_vault();
    tree.config("secret set 'odd=\"; echo injected'");
    tree.source(
        "hooks/Stop.toml",
        "[[hook]]\ncommand = \"echo '${secret:fruit.key}' \\\"${secret:odd}\\\"; cat\"\n",
    );
    tree.config("apply");
    let settings = tree.json(".claude/settings.json");
    let fired = tree.shell(settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap(), "payload");
    assert_eq!(fired.stdout, format!("{VALUE} \"; echo injected\npayload"));
    assert_nowhere(&tree, VALUE);
}

#[test]
fn paths_from_the_projects_root_work_in_a_subfolder() {
    let tree = Tree::project("claude").with_vault();
    tree.write("srv.sh", "#!/bin/sh\necho \"$KEY\"\n");
    tree.chmod("srv.sh", 0o755);
    for runs in ["command = \"sh\"\nargs = [\"./srv.sh\"]", "command = \"./srv.sh\""] {
        tree.server("orchard", &format!("{runs}\nenv = {{ KEY = \"${{secret:fruit.key}}\" }}"));
        tree.config("apply");
        assert_eq!(start(&tree.at("src"), &orchard(&tree)).success().stdout, format!("{VALUE}\n"));
    }
    tree.delete("srv.sh");
    start(&tree.at("src"), &orchard(&tree)).says("`./srv.sh` in ").says("app/src");
}
