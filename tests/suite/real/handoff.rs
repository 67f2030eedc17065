//! A chat from each agent goes on in each of the others.

use super::Step::{Say, Shell};
use super::{Cli, machine};
use crate::support::{Checkout, World};

super::for_agents! {
    [goes_on_in_every_other_agent, takes_the_editors_chats]
    claude: Claude,
    codex: Codex,
    copilot: Copilot,
    gemini: Gemini,
    opencode: OpenCode,
}

const ALL: [Cli; 5] = [Cli::Claude, Cli::Codex, Cli::Copilot, Cli::Gemini, Cli::OpenCode];

/// Returns the new chat's id.
fn hand_over(checkout: &Checkout, id: &str, target: Cli) -> String {
    checkout.write(checkout.machine.home.join(".config/opencode/opencode.json"), r#"{"model": "mock/mock"}"#);
    let ready = checkout.ok(&format!("chat resume {id} --in {} --json", target.name())).json();
    ready["id"].as_str().unwrap().to_owned()
}

fn goes_on_in_every_other_agent(source: Cli) {
    let world = World::new();
    let first = machine(&world, "laptop").publish("app");
    first.ok(&format!("install --agent {}", source.name()));
    let id = source.turn(&first, None, "Count the pears", &[Shell("expr 40 + 2"), Say("There are many.")]).id;
    source.turn(&first, Some(&id), "And the plums?", &[Say("Only a few.")]);
    first.push();

    let second = machine(&world, "desktop").clone_remote("other");
    for target in ALL.into_iter().filter(|&target| target != source) {
        second.ok(&format!("install --agent {} --without remind", target.name()));
        let new = hand_over(&second, &id, target);
        assert_eq!(target.listed(&second), [&*new], "{target:?}");
        let turn = target.turn(&second, Some(&new), "Sum up", &[]);
        turn.assert_sent(&[
            &id,
            "Count the pears",
            "expr 40 + 2",
            "There are many.",
            "And the plums?",
            "Only a few.",
            "Sum up",
        ]);
        // It is now a chat like any other.
        let shown = second.ok(&format!("chat show {new} --json")).json();
        assert_eq!(shown["total_turns"], 3, "{target:?}");
    }
}

fn takes_the_editors_chats(target: Cli) {
    let app = machine(&World::new(), "laptop").init("app");
    let said = |role: &str, text: &str| serde_json::json!({ "role": role, "message": { "content": [{ "type": "text", "text": text }] } });
    app.write(
        ".chat-sync/cursor/one.jsonl",
        format!(
            "{}\n{}\n",
            said("user", "<user_query>/count the pears</user_query>"),
            said("assistant", "There are many.")
        ),
    );
    let request = serde_json::json!({
        "requestId": "r", "timestamp": 1, "message": { "text": "/count the pears" }, "response": [{ "value": "There are many." }], "modelState": { "value": 1 },
    });
    app.write(
        ".chat-sync/copilot/two.jsonl",
        format!(
            "{}\n",
            serde_json::json!({ "kind": 0, "v": { "version": 3, "sessionId": "two", "requests": [request] } })
        ),
    );
    for id in ["one", "two"] {
        let new = hand_over(&app, id, target);
        target.turn(&app, Some(&new), "Sum up", &[]).assert_sent(&[
            "/count the pears",
            "There are many.",
            "Sum up",
        ]);
    }
}
