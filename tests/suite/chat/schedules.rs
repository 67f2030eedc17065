//! Git never objects: three clones go through random schedules, and no command fails and no turn is lost or doubled.
//!
//! `RIDEALONG_SEEDS=100..200 cargo test schedules` tries other seeds.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::chats::{BOTH, Chat};
use crate::support::{Checkout, World};

const STEPS: usize = 50;

struct Schedule {
    random: Rng,
    clones: Vec<Checkout>,
    /// Linked work trees, also removed ones.
    side_trees: Vec<Checkout>,
    prompts: BTreeSet<String>,
    names: usize,
}

impl Schedule {
    fn name(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("{kind}{}", self.names)
    }

    fn turn(&mut self, place: &Checkout) {
        let agent = BOTH[self.random.usize(..2)];
        let mut chats = Chat::all(place, agent);
        chats.sort_by_key(Chat::prompts);
        let index = self.random.usize(..=chats.len() * 3);
        let chat =
            if index == chats.len() * 3 { Chat::start(place, agent) } else { chats.swap_remove(index / 3) };
        let prompt = self.name("turn");
        chat.say(&prompt);
        self.prompts.insert(prompt);
    }

    /// Makes a branch with two commits of turns, and comes back.
    fn topic(&mut self, clone: &Checkout) -> String {
        let branch = self.name("topic");
        clone.git(&format!("switch -qc {branch}"));
        for _ in 0..2 {
            self.turn(clone);
            clone.commit("On a topic");
        }
        clone.git("switch -q main");
        if self.random.bool() {
            self.turn(clone);
        }
        branch
    }

    fn step(&mut self) {
        let clone = self.clones[self.random.usize(..3)].clone();
        match self.random.usize(..20) {
            0..6 => self.turn(&clone),
            6..8 => clone.commit("Work"),
            8 => drop(clone.git("pull -q --no-edit")),
            9 => drop(clone.git("pull -q --rebase")),
            10 | 11 => {
                clone.commit("Work");
                clone.git("pull -q --no-edit");
                clone.git("push -q");
            }
            12 => {
                let branch = self.topic(&clone);
                clone.git(&format!("merge -q --no-edit {branch}"));
            }
            13 => {
                let branch = self.topic(&clone);
                clone.git(&format!("merge -q --squash {branch}"));
                clone.git("commit -qm Squash");
            }
            14 => {
                let branch = self.topic(&clone);
                clone.git(&format!("cherry-pick {branch}"));
            }
            15 => {
                let added = clone.git(
                    "log --no-merges -5 --format=%H --diff-filter=A -- .chat-sync/claude .chat-sync/codex",
                );
                let commit = self.random.choice(added.lines().collect::<Vec<_>>());
                // A commit that is already reverted leaves nothing to do, which is no fault of the store.
                commit.inspect(|commit| drop(clone.git(&format!("revert --no-commit {commit}"))));
                clone.git("commit -q --allow-empty -m Revert");
            }
            16 => {
                self.turn(&clone);
                clone.git("stash -qu");
                self.turn(&clone);
                clone.git("stash pop -q");
            }
            17 => {
                let name = self.name("tree");
                clone.git(&format!("worktree add -q ../{name}"));
                let side = clone.at(format!("../{name}"));
                self.turn(&side);
                if self.random.bool() {
                    side.commit("In a work tree");
                    clone.git(&format!("merge -q --no-edit {name}"));
                }
                clone.git(&format!("worktree remove --force ../{name}"));
                self.side_trees.push(side);
            }
            18 => {
                clone.commit("To be undone");
                clone.git("pull -q --no-edit");
                clone.git("push -q");
                self.turn(&clone);
                clone.git("commit -q --allow-empty -m Unpushed");
                clone.git("reset -q HEAD~");
            }
            _ => clone.delete_private_state(),
        }
        assert_eq!(clone.git("status --porcelain --untracked-files=no"), "", "a tracked file changed");
    }

    /// Every distinct ending that a machine holds.
    fn endings(&self, clone: &Checkout) -> Vec<Vec<String>> {
        let places = [clone]
            .into_iter()
            .chain(self.side_trees.iter().filter(|side| side.machine.home == clone.machine.home));
        let mut endings: Vec<_> = places
            .flat_map(|place| BOTH.map(|agent| Chat::all(place, agent)))
            .flatten()
            .map(|chat| chat.prompts())
            .collect();
        endings.sort();
        endings
    }
}

fn run(seed: u64) {
    let world = World::new();
    let first = world.machine("m0").publish("app");
    first.install().git("push -q");
    let mut clones = vec![first];
    clones.extend(
        [1, 2].map(|n| world.machine(&format!("m{n}")).clone_remote(&format!("app{n}")).install().clone()),
    );
    let mut schedule = Schedule {
        random: Rng::with_seed(seed),
        clones,
        side_trees: Vec::new(),
        prompts: BTreeSet::new(),
        names: 0,
    };
    (0..STEPS).for_each(|_| schedule.step());

    // A cherry-picked turn can be restored only once the clone that has the turns before it has exported them.
    for clone in &schedule.clones {
        clone.commit("Work");
        clone.git("pull -q --no-edit");
        clone.ok("chat export");
        clone.push();
    }
    let fresh = world.machine("fresh").clone_remote("app");
    let expected = schedule.endings(fresh.install());
    assert_eq!(
        expected.iter().flatten().cloned().collect::<BTreeSet<_>>(),
        schedule.prompts,
        "seed {seed}: a turn is lost"
    );
    assert!(
        expected.iter().all(|chat| chat.iter().collect::<BTreeSet<_>>().len() == chat.len()),
        "seed {seed}: a turn is doubled"
    );
    assert!(expected.windows(2).all(|pair| !pair[1].starts_with(&pair[0])), "seed {seed}: a chat is doubled");
    for clone in &schedule.clones {
        clone.git("pull -q");
        clone.ok("sync").says("Nothing to export");
        assert_eq!(schedule.endings(clone), expected, "seed {seed}");
    }
}

#[test]
fn git_never_objects_and_no_turn_is_lost_or_doubled() {
    let seeds = std::env::var("RIDEALONG_SEEDS").unwrap_or_else(|_| "0..4".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    (first.parse().unwrap()..end.parse().unwrap()).for_each(run);
}
