//! Sixteen hooks at once, across work trees, while git adds, commits and collects garbage.

use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crate::support::chats::{BOTH, Chat, eventually, two_machines};
use crate::support::{Checkout, snapshot};

const CHATS: usize = 16;

fn talk(place: &Checkout, nth: usize, turns: u64) -> Vec<String> {
    let chat = Chat::start(place, BOTH[nth % 2]);
    let prompts: Vec<String> = (0..turns).map(|turn| format!("<{nth}.{turn}>")).collect();
    chat.fire("start");
    for prompt in &prompts {
        chat.fire("prompt");
        chat.say(prompt);
    }
    chat.fire("end");
    prompts
}

#[test]
fn nothing_is_lost_or_doubled_and_git_never_fails() {
    let (a, b) = two_machines();
    let mut trees = vec![a.clone()];
    for name in ["one", "two", "three"] {
        a.git(&format!("worktree add -q ../{name}"));
        trees.push(a.at(format!("../{name}")));
    }
    let (is_over, turns) = (&AtomicBool::new(false), super::rounds(2));
    // Even without us, `git add` fails when `git gc` removes a folder of objects under it. So those two take turns.
    let objects = &RwLock::new(());
    let repeat = |work: &dyn Fn()| {
        while !is_over.load(Ordering::Relaxed) {
            work();
        }
    };
    let mut said: Vec<Vec<String>> = thread::scope(|scope| {
        for tree in &trees {
            scope.spawn(move || {
                repeat(&|| {
                    let _turn = objects.read();
                    tree.commit("Work");
                })
            });
        }
        scope.spawn(|| {
            repeat(&|| {
                thread::sleep(Duration::from_millis(100));
                let _turn = objects.write();
                a.git("gc -q");
            })
        });
        let trees = &trees;
        let talks: Vec<_> =
            (0..CHATS).map(|nth| scope.spawn(move || talk(&trees[nth / 4], nth, turns))).collect();
        let said: Vec<_> = talks.into_iter().map(|talk| talk.join()).collect();
        is_over.store(true, Ordering::Relaxed);
        said.into_iter().map(Result::unwrap).collect()
    });

    for (tree, chats) in trees.iter().zip(said.chunks(4)) {
        eventually(|| {
            let store = tree.store();
            chats.iter().flatten().all(|prompt| store.contains(prompt))
        });
        tree.commit("Rest");
        assert_eq!(
            tree.git("log --format= --name-only --diff-filter=MD"),
            "",
            "a file that git knew changed"
        );
        assert!(!snapshot(&tree.root).keys().any(|path| super::trial::is_draft(path)));
    }
    a.git("merge -q --no-edit one two three");
    let store = a.store();
    said.iter().flatten().for_each(|prompt| assert_eq!(store.matches(prompt).count(), 1, "{prompt}"));
    let status = a.ok("status");
    assert!(!status.stdout.contains("failed"), "{status:#?}");

    a.git("push -q");
    b.git("pull -q");
    let mut arrived: Vec<_> =
        BOTH.iter().flat_map(|&agent| Chat::all(&b, agent)).map(|chat| chat.prompts()).collect();
    arrived.sort();
    said.sort();
    assert_eq!(arrived, said);
}
