//! The agents start a server through the launcher, and the `age` program shares a vault with ridealong.

use super::Step::{Say, Shell};
use super::config::SERVER;
use super::{Cli, machine};
use crate::support::{World, snapshot};

const VALUE: &str = "quince and medlar jam";

fn starts_a_server_with_its_secret(cli: Cli, scope: &str) {
    let app = machine(&World::new(), "a").init("app").with_var("ORCHARD_TOKEN", "from-the-environment");
    // No agent knows to pass this on.
    let app = app.with_var("AGENTSYNC_HOME", app.machine.home.join("dotfiles"));
    // The server notes its variables in capitals, so that any copy of the value is someone else's.
    let notes = "printf %s \"$FRUIT, $PASSED\" | tr a-z A-Z > \"$1\"";
    app.write("../server.sh", format!("{notes}\n{}", SERVER.split_once('\n').unwrap().1));
    for args in [
        "init",
        &format!("agent add {}", cli.name()),
        "secret init",
        &format!("secret set 'fruit={VALUE}'"),
        "mcp add orchard --command sh --args ${env:HOME}/server.sh,${env:HOME}/seen \
         --env FRUIT=${secret:fruit},PASSED=${env:ORCHARD_TOKEN}",
        "apply",
    ] {
        app.ok(&format!("config {args} --scope {scope}"));
    }
    cli.turn(&app, None, "Hello", &[Shell("true"), Say("Done.")]);
    assert_eq!(app.read("../seen"), format!("{VALUE}, from-the-environment").to_uppercase());
    for (path, bytes) in snapshot(&app.machine.world.root) {
        assert!(memchr::memmem::find(&bytes, VALUE.as_bytes()).is_none(), "{} holds it", path.display());
    }
}

fn launches_the_users_server(cli: Cli) {
    starts_a_server_with_its_secret(cli, "user");
}

fn launches_the_projects_server(cli: Cli) {
    starts_a_server_with_its_secret(cli, "project");
}

#[test]
#[ignore = "needs the age program: run .ci/real-agents"]
fn age_and_ridealong_open_each_others_vaults() {
    let home = World::new().machine("a").folder(".agentsync/secrets").at("../..");
    let recipient = home.shell("age-keygen -o key && age-keygen -y key", "").success().stdout;
    let settings = "[secrets]\nbackend = \"age\"\nidentity_file = \"${env:HOME}/key\"";
    home.write(".agentsync/agentsync.toml", format!("{settings}\nrecipient = \"{}\"\n", recipient.trim()));
    for flags in ["", "--armor"] {
        let encrypt = format!("age {flags} -r {} > .agentsync/secrets/secrets.age", recipient.trim());
        home.shell(&encrypt, "[fruit]\nkey = \"pear\"\n").success();
        assert_eq!(home.ok("config secret get fruit.key").stdout, "pear\n");
    }
    home.ok("config secret set fruit.other=plum");
    let decrypt = |key| home.shell(&format!("age -d -i {key} .agentsync/secrets/secrets.age"), "").success();
    assert_eq!(decrypt("key").stdout, "[fruit]\nkey = \"pear\"\nother = \"plum\"\n");

    home.shell("rm -r .agentsync", "").success();
    home.ok("config secret init");
    home.ok("config secret set key=sloe");
    assert_eq!(decrypt(".config/agentsync/age.key").stdout, "key = \"sloe\"\n");
}

super::for_agents!(
    [launches_the_users_server, launches_the_projects_server]
    claude: Claude, codex: Codex, copilot: Copilot, gemini: Gemini, opencode: OpenCode
);
