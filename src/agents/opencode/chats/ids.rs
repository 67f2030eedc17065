//! A message's id is unique in the whole database, so two endings of one chat cannot share one. Each restored
//! copy keeps the id's stem, which orders and names it, and gets an ending of its own.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use crate::store;

/// OpenCode's ids: a prefix, twelve digits of time and fourteen random letters.
const LEN: usize = 30;
const TIME_END: usize = 16;
const STEM_LEN: usize = 24;

fn hash(text: &str, digits: usize) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))[..digits].to_owned()
}

pub fn is_session(id: &str) -> bool {
    id.starts_with("ses") && store::is_valid_id(id)
}

pub fn stem(id: &str) -> String {
    match id.get(..STEM_LEN) {
        Some(stem) if matches!(id.len(), LEN | STEM_LEN) => stem.to_owned(),
        // A program that drives OpenCode may choose any id.
        _ => format!("{id:0<TIME_END$.TIME_END$}{}", hash(id, STEM_LEN - TIME_END)),
    }
}

/// Parts are shown in the order of their ids.
pub fn part(message: &str, index: usize) -> String {
    format!("prt_{}{index:04x}{}", message.get(4..TIME_END).unwrap_or_default(), hash(message, 10))
}

/// The ids that one session's messages, or its subagents, have on this machine.
pub struct Names {
    ending: String,
    existing: HashMap<String, String>,
}

impl Names {
    pub fn new(session: &str, existing: Vec<String>) -> Self {
        let existing = existing.into_iter().map(|id| (stem(&id), id)).collect();
        Self { ending: hash(session, LEN - STEM_LEN), existing }
    }

    pub fn of(&self, id: &str) -> String {
        let stem = stem(id);
        self.existing.get(&stem).cloned().unwrap_or_else(|| stem + &self.ending)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_has_another_id_and_the_same_stem() {
        for id in ["msg_0123456789ab0123456789abcd", "msg_1", "msg_chosen_by_a_program_000000000001"] {
            let [one, other] = ["ses_a", "ses_b"].map(|session| Names::new(session, Vec::new()).of(id));
            assert!(one != other && stem(&one) == stem(id) && stem(&other) == stem(id), "{id}");
            assert_eq!(Names::new("ses_a", vec![id.to_owned()]).of(&other), id);
        }
    }
}
