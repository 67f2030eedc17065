//! A round trip in each kind of repository that git libraries have choked on.

use crate::support::World;
use crate::support::chats::{Agent, Chat};

/// `init` and `clone` are those commands' further arguments, and `settings` run in both checkouts.
fn round_trip(init: &str, clone: &str, settings: &[&str]) {
    let world = World::new();
    let (a, b, remote) =
        (world.machine("a").folder("app"), world.machine("b").folder("other"), world.remote());
    if a.try_git(&format!("init -q {init}")).code != 0 {
        return assert!(init.contains("reftable"), "only reftable may be newer than this git");
    }
    a.git(&format!("init -q --bare {init} '{}'", remote.display()));
    a.git(&format!("-C '{}' config uploadpack.allowFilter true", remote.display()));

    // The first turn is taken before the first commit, and before there is a remote.
    a.ok("install --agent claude");
    let chat = Chat::start(&a, Agent::Claude);
    chat.say("one");
    a.write("src/kept", "");
    a.write("docs/left out", "");
    a.commit("Start");
    a.git(&format!("remote add origin 'file://{}'", remote.display()));
    a.git("push -q -u origin main");
    b.git(&format!("clone -q {clone} 'file://{}' .", remote.display()));
    settings.iter().for_each(|setting| drop(b.git(setting)));
    b.ok("install");

    for prompt in ["two", "three"] {
        chat.on(&b).say(prompt);
        b.write("src/kept", prompt);
        b.git("add src");
    }
    b.git("add -A");
    chat.on(&b).say("four");
    assert_eq!(b.git("diff --name-only"), "");
    b.ok("sync --commit");
    b.push();
    a.git("pull -q");
    chat.say("five");
    a.push();
    b.git("pull -q");
    for side in [&a, &b] {
        assert_eq!(chat.on(side).prompts(), ["one", "two", "three", "four", "five"]);
        side.ok("status").says("Nothing to do");
        assert_eq!(side.git("status --porcelain"), "");
        assert_eq!(side.store().matches("\"one\"").count(), 1);
    }
}

#[test]
fn reftable() {
    round_trip("--ref-format=reftable", "--ref-format=reftable", &[]);
}

#[test]
fn sha256() {
    round_trip("--object-format=sha256", "", &[]);
}

#[test]
fn shallow() {
    round_trip("", "--depth 1", &[]);
}

#[test]
fn partial() {
    round_trip("", "--filter=blob:none", &["config extensions.partialClone origin"]);
}

#[test]
fn split_index() {
    round_trip("", "", &["config core.splitIndex true", "update-index --split-index"]);
}

#[test]
fn sparse_checkout() {
    round_trip("", "", &["sparse-checkout set src"]);
}

#[test]
fn sparse_index() {
    round_trip("", "--filter=blob:none", &["sparse-checkout set --sparse-index src"]);
}

#[test]
fn worktree_config_and_line_end_conversion() {
    round_trip(
        "",
        "-c core.autocrlf=true",
        &["config extensions.worktreeConfig true", "config --worktree user.name Dev"],
    );
}
