//! `chat resume`, in the same agent and in another.

use serde_json::json;

use crate::support::chats::{Agent, Chat, two_machines};

#[test]
fn it_restores_one_chat_of_anyones_and_prints_the_command() {
    let (a, _) = two_machines();
    a.write("web/index.html", "");
    let (chat, other) = (Chat::start(&a.at("web"), Agent::Claude), Chat::start(&a, Agent::Codex));
    chat.say("wanted");
    other.say("not wanted");
    a.push();
    let guest = a.machine.world.machine_of("c", "Other").clone_remote("my app");

    guest.ok(&format!("chat resume {} --dry-run", chat.id));
    assert!(!guest.machine.home.join(".claude").exists());
    let line = guest.ok(&format!("chat resume {}", &chat.id[..6])).stdout;
    assert_eq!(line, format!("cd '{}/web' && claude --resume {}\n", guest.root.display(), chat.id));
    assert_eq!(chat.on(&guest.at("web")).prompts(), ["wanted"]);
    assert!(Chat::all(&guest, Agent::Codex).is_empty());

    let ready = guest.ok(&format!("chat resume {} --json", other.id)).json();
    assert_eq!(
        [&ready["id"], &ready["agent"], &ready["command"]],
        [&json!(other.id), &json!("codex"), &json!(format!("codex resume {}", other.id))]
    );
    assert_eq!(guest.run("chat resume").says("chat list").code, 1);
}

#[test]
fn another_agent_gets_the_text_and_hooks_publish_it_once_it_goes_on() {
    for (source, target) in [(Agent::Claude, Agent::Codex), (Agent::Codex, Agent::Claude)] {
        let (a, b) = two_machines();
        let chat = Chat::start(&a, source);
        chat.prompt("one");
        chat.call("lookup", json!({ "query": "pears" }), &"result ".repeat(1000));
        chat.reply("Many.");
        chat.say(&format!("open {}/README.md", a.root.display()));
        a.push();
        b.git("pull -q");

        let ready = b.ok(&format!("chat resume {} --in {} --json", chat.id, target.name())).json();
        let new = Chat::all(&b, target).pop().unwrap();
        assert_eq!((&ready["id"], &ready["from"]["id"]), (&json!(new.id), &json!(chat.id)));
        let prompts = new.prompts();
        assert!(prompts[0].contains(&chat.id) && prompts[0].ends_with("\n\none"));
        assert_eq!(prompts[1], format!("open {}/README.md", b.root.display()));
        assert!(new.text().contains("[lookup pears → result result") && new.text().len() < 4000);

        new.fire("start");
        assert_eq!(b.git("status --porcelain"), "");
        new.say("three");
        let listed = b.ok("chat list --json").json()[0].take();
        assert_eq!(listed["turns"], 3);
        assert!(listed["title"].as_str().unwrap().starts_with("one (from C"));
    }
}

#[test]
fn a_long_chat_is_cut_from_the_middle_and_an_editor_gets_a_document() {
    let (a, _) = two_machines();
    let chat = Chat::start(&a, Agent::Claude);
    (1..=40).for_each(|turn| chat.turn(&format!("turn {turn}. {}", "text ".repeat(40))));
    a.ok("sync --commit");
    for editor in ["cursor", "copilot"] {
        let ready = a.ok(&format!("chat resume {} --in {editor} --budget 2000 --json", chat.id));
        let file = ready.says("out of the middle").json()["file"].as_str().unwrap().to_owned();
        let document = a.read(&file);
        assert!(
            ["turn 1.", "turns left out here", "turn 40."].iter().all(|text| document.contains(text))
                && !document.contains("turn 20.")
        );
        assert!(
            a.ok(&format!("chat resume {} --in {editor}", chat.id))
                .stdout
                .starts_with(&format!("Read {file}."))
        );
    }
    assert_eq!(a.git("status --porcelain"), "");
}
