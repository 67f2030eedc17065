//! The vault, and secrets that are written as values.

use serde_json::json;

use super::Tree;
use crate::support::chats::{BOTH, Chat};
use crate::support::{Checkout, World, snapshot};

/// No rule of the redactor knows it.
pub const VALUE: &str = "quince and medlar jam";
const IDENTITY: &str = ".config/agentsync/age.key";
const REMOTE: &str = "url = \"https://example.com/mcp\"\nheaders = { X-Fruit = \"${secret:fruit.key}\" }";

impl Tree {
    pub fn repository(agents: &str) -> Self {
        Self::inside(World::new().machine("home").init("app"), agents)
    }

    pub fn with_vault(self) -> Self {
        self.config("secret init");
        self.config(&format!("secret set 'fruit.key={VALUE}'"));
        self
    }
}

#[track_caller]
pub fn assert_nowhere(checkout: &Checkout, value: &str) {
    for (path, bytes) in snapshot(&checkout.machine.world.root) {
        assert!(!String::from_utf8_lossy(&bytes).contains(value), "{} holds it", path.display());
    }
}

#[test]
fn secrets_are_set_listed_edited_and_removed() {
    let tree = Tree::user("claude").with_vault();
    tree.run_with_input("config secrets set pem --stdin", "one\n\"two\" \\ ${env:X}\r\n").success();
    assert_eq!(tree.config("secret get pem").stdout, "one\n\"two\" \\ ${env:X}\n");
    assert_eq!(tree.config("secret ls --json").json(), json!(["fruit.key", "pem"]));
    assert_eq!(tree.mode(".agentsync/secrets/secrets.age"), 0o600);
    assert_eq!(tree.mode(IDENTITY), 0o600);

    let edit = |script: &str| {
        tree.write("editor", script);
        tree.with_var("EDITOR", "sh editor").run("config secret edit")
    };
    edit("printf '\\357\\273\\277# Mine\\r\\n\"a.b\" = \"first\"\\r\\n' | cat - \"$1\" > \"$1~\"; cp \"$1~\" \"$1\"; echo \"$1\" > edited").success();
    assert!(!std::path::Path::new(tree.read("edited").trim()).parent().unwrap().exists());
    tree.config("secret set a.b=second");
    tree.config("secret rm pem");
    edit("cat \"$1\"").success().says("# Mine").says("\"a.b\" = \"second\"");

    let before = snapshot(&tree.root.join(".agentsync/secrets"));
    for script in ["echo 'pin = 918273' >> \"$1\"", "echo '918273 !' >> \"$1\"", "echo > \"$1\"; exit 1"] {
        let refused = edit(script);
        assert!(refused.code == 1 && !refused.stderr.contains("918273"), "{refused:?}");
    }
    for (args, cause) in [
        ("set fruit=918273", "cannot both be keys"),
        ("set a.b.c=918273", "cannot both be keys"),
        ("set key 918273", "takes one argument"),
        ("set '918273 !=x'", "cannot be a key"),
        ("set key=", "is empty"),
        ("set key", "no value"),
        ("get pem", "no secret pem"),
        ("rm pem", "no secret pem"),
    ] {
        assert!(!tree.fails(&format!("secret {args}")).says(cause).stderr.contains("918273"));
    }
    tree.config("secret set other=1 --dry-run");
    assert_eq!(snapshot(&tree.root.join(".agentsync/secrets")), before);
    assert_nowhere(&tree, VALUE);
}

#[test]
fn any_value_comes_back_as_it_was() {
    let (mut random, mut contents) = (fastrand::Rng::with_seed(6), ridealong::vault::Contents::default());
    let mut model = std::collections::BTreeMap::new();
    for _ in 0..300 {
        let key = format!("{}.{}", random.choice(["a", "b-c", "1"]).unwrap(), random.u8(..4));
        let letters = "a\"'\\\n\r\t #=${}\u{e9}\u{7f}".chars().collect::<Vec<_>>();
        let value: String = (0..random.usize(..12)).map(|_| *random.choice(&letters).unwrap()).collect();
        let is_removed = random.bool() && model.remove(&key).is_some();
        contents = contents.with(&key, (!is_removed).then_some(&value)).unwrap();
        model.extend((!is_removed).then_some((key, value)));
        assert!(contents.iter().eq(model.iter().map(|(key, value)| (&**key, &**value))));
    }
}

#[test]
fn a_team_shares_a_projects_vault() {
    let world = World::new();
    let ada = Tree::inside(world.machine("a").publish("app"), "claude").with_vault();
    ada.commit("Add the vault");
    ada.git("push -q");
    let bo = world.machine("b").clone_remote("app");
    bo.ok("config secret init --scope project").says("secret rekey");
    bo.run("config secret get fruit.key --scope project")
        .says("does not open it")
        .says("rekey --scope project");
    bo.commit("Join");
    bo.git("push -q");
    ada.git("pull -q");
    let rekey = "secret rekey --scope project";
    let mentions = || {
        ["status", "doctor", "config doctor", "config status --scope project"]
            .map(|it| format!("{:?}", ada.run(it)).contains(rekey))
    };
    assert_eq!(mentions(), [true; 4]);
    ada.config("secret rekey").says("2 recipients");
    assert_eq!(mentions(), [false; 4]);
    ada.commit("Let Bo in");
    ada.git("push -q");
    bo.git("pull -q");
    bo.ok("config secret get fruit.key --scope project").says(VALUE);
    bo.run("config secret list").says("no scope was given");
    bo.ok("config init");
    bo.ok("config secret set own=1 --scope user");
    ada.server("svc", "command = \"serve\"\nenv = { KEY = \"${secret:svc.token}\" }");
    ada.fails("apply").says("secret set svc.token --scope project");

    ada.edit(
        ".agentsync/agentsync.toml",
        "[secrets]",
        "[secrets]\nfile = \"~/.agentsync/secrets/secrets.age\"",
    );
    ada.fails("secret rekey").says("must lie in");
}

#[test]
fn a_bad_identity_or_a_missing_key_stops_apply_before_it_writes() {
    let tree = Tree::user("claude").with_vault();
    tree.fill();
    tree.server("orchard", "command = \"serve\"\nenv = { KEY = \"${secret:fruit.key}\" }");
    let refused = |cause: &str| {
        let before = snapshot(&tree.root);
        tree.fails("apply").says(cause);
        assert_eq!(snapshot(&tree.root), before);
    };
    tree.chmod(IDENTITY, 0o644);
    refused("chmod 600");
    tree.chmod(IDENTITY, 0o600);
    let (own, other) = (tree.read(IDENTITY), Tree::user("claude").with_vault().read(IDENTITY));
    tree.write(IDENTITY, other);
    refused("does not open it");
    tree.write(IDENTITY, "hello\n");
    refused("age.key:1: not an X25519");
    tree.write(IDENTITY, format!("\u{feff}{}", own.replace('\n', "\r\n")));
    tree.server("grove", "command = \"serve\"\nargs = [\"${secret:absent}\"]");
    refused("grove.toml: there is no secret absent");
    tree.fails("verify").says("no secret absent");
    tree.source("secrets/secrets.age", "<<<<<<< HEAD\n");
    refused("damaged");
}

#[test]
fn a_value_is_written_only_to_a_private_file_that_git_ignores() {
    let tree = Tree::repository("claude continue").with_vault();
    tree.server("web", REMOTE);
    tree.fails("apply --force").says("does not ignore").says("add `/.mcp.json` to .gitignore");
    tree.write(".mcp.json", "{}\n");
    tree.commit("Track it");
    tree.write(".gitignore", ".mcp.json\n");
    tree.fails("apply").says("git tracks").says("git rm --cached");
    assert_nowhere(&tree, VALUE);

    tree.git("rm -q --cached .mcp.json");
    tree.write(".gitignore", ".mcp.json\n.continue/\n");
    tree.config("apply");
    let header = || tree.json(".mcp.json")["mcpServers"]["web"]["headers"]["X-Fruit"].clone();
    assert_eq!(header(), VALUE);
    assert!(tree.read(".continue/mcpServers/web.yaml").contains(VALUE));
    assert_eq!([".mcp.json", ".continue/mcpServers/web.yaml"].map(|file| tree.mode(file)), [0o600; 2]);
    tree.assert_clean();
    tree.chmod(".mcp.json", 0o644);
    tree.config("apply");
    assert_eq!(tree.mode(".mcp.json"), 0o600);

    // Without the identity, what was written is still known to be right.
    tree.chmod(&format!("../{IDENTITY}"), 0o644);
    tree.assert_clean();
    tree.chmod(&format!("../{IDENTITY}"), 0o600);

    tree.config("secret set 'fruit.key=sloe: gin'");
    tree.config("status").says("pending");
    for args in ["diff", "diff --json", "status --json", "explain .mcp.json", "apply --dry-run", "apply"] {
        let output = format!("{:?}", tree.config(args));
        assert!(!output.contains("medlar") && !output.contains("sloe"), "{output}");
    }
    assert_eq!(header(), "sloe: gin");

    tree.git("add -f .mcp.json");
    tree.fails("revert").says("git tracks");
    tree.git("rm -q --cached .mcp.json");
    tree.config("mcp remove web");
    assert!(!tree.config("diff").stdout.contains("sloe"));
}

#[test]
fn capture_keeps_references_and_takes_no_value() {
    let tree = Tree::user("claude").with_vault();
    tree.server("web", REMOTE);
    tree.config("apply");
    tree.edit(".claude.json", "example.com", "example.org");
    tree.config("reconcile --auto-override");
    assert!(tree.read(".claude.json").contains(VALUE));
    tree.edit(".claude.json", "example.com", "example.org");
    tree.config("reconcile --auto-writeback");
    assert_eq!(
        tree.read(".agentsync/mcp/web.toml"),
        format!("[server]\n{}\n", REMOTE.replace(".com", ".org"))
    );
    tree.config("apply").says("up to date");

    tree.edit(".claude.json", VALUE, "an older value");
    tree.fails("reconcile --auto-writeback").says("holds something else");
    let own = json!({ "mcpServers": { "own": { "command": "serve", "args": [format!("--with={VALUE}")] } } });
    tree.write(".claude.json", own.to_string());
    tree.config("import claude:mcp:own");
    assert_eq!(tree.toml(".agentsync/mcp/own.toml")["server"]["args"], json!(["--with=${secret:fruit.key}"]));
}

#[test]
fn what_a_vault_holds_is_redacted_from_chats() {
    for agent in BOTH {
        let tree = Tree::repository("claude").with_vault();
        tree.ok("config secret set 'own=damson \"cheese\"' --scope user");
        tree.config("secret set db.user=user");
        let nested = Tree::inside(tree.at("services/api"), "claude");
        nested.source("agentsync.toml", "agents.claude.enabled = true\nsecrets.backend = \"env\"\n");
        nested.server("api", "command = \"serve\"\nargs = [\"${secret:FLAVOUR}\"]");
        nested.config("apply");
        let app = tree.with_var("FLAVOUR", "greengage tart");
        let chat = Chat::start(app.install(), agent);
        chat.prompt("Show the server's settings");
        chat.call(
            "Bash",
            json!({ "command": "env" }),
            &format!("{VALUE}, damson \"cheese\", greengage tart"),
        );
        chat.reply(&format!("It is {VALUE}."));
        chat.fire("stop");
        let store = app.store();
        assert!(store.contains(r#""role":"user""#), "{store}");
        assert!(store.contains("It is [redacted:"), "{store}");
        assert!(["medlar", "damson", "greengage"].iter().all(|word| !store.contains(word)), "{store}");
    }
}

#[test]
fn a_vault_for_other_people_does_not_hold_up_the_export() {
    let tree = Tree::repository("claude").with_vault();
    tree.delete(&format!("../{IDENTITY}"));
    Chat::start(tree.install(), BOTH[0]).say("Hello there");
    assert!(tree.store().contains("Hello there"));
}
