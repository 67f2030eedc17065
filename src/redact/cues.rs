//! Finds all the rules' literals in one pass.
//!
//! Each literal is filed under a hash of its three rarest bytes. The pass costs a multiplication and a
//! table lookup per byte, and the table takes microseconds to fill, where an automaton takes half of a
//! hook's time.

use std::borrow::Cow;
use std::ops::Range;

use super::known::KnownSecrets;
use super::shapes::{SHAPES, Shape};
use super::{Finding, assignment, command, known, names, private_key, url};

const HASH_BITS: u32 = 15;
const BLOCK: usize = 8;

/// The rule that a literal calls for.
#[derive(Clone, Copy)]
pub enum Cue {
    Shape(&'static Shape),
    /// A word that ends the names of secrets.
    Name,
    Bearer,
    Url,
    Command,
    KeyArmour,
    KeyBody,
    Known {
        whole_word: bool,
    },
    /// No secret, but a sign that the JSON around it may be an attachment.
    Media,
}

impl Cue {
    /// The secret that the literal at `at` belongs to.
    pub fn secret(self, text: &[u8], at: Range<usize>) -> Option<Finding<'static>> {
        let (range, rule) = match self {
            Self::Shape(shape) => (shape.find(text, at)?, shape.rule),
            Self::Name => assignment::find(text, at)?,
            Self::Bearer => (assignment::bearer(text, at)?, "authorization"),
            Self::Url => (url::password(text, at.end)?, "url-password"),
            Self::Command => (command::password(text, at)?, "password"),
            Self::KeyArmour => (private_key::from_armour(text, at)?, private_key::RULE),
            Self::KeyBody => (private_key::from_body(text, at), private_key::RULE),
            Self::Known { whole_word } => (known::find(text, at, whole_word)?, "known-secret"),
            Self::Media => return None,
        };
        Some(Finding { range, rule })
    }

    /// Whether the string around a literal in undecoded JSON is worth decoding. It judges no value that
    /// escapes could change.
    pub fn is_suspect(self, json: &[u8], at: Range<usize>) -> bool {
        match self {
            Self::Shape(_) | Self::Bearer => self.secret(json, at).is_some(),
            Self::Name => assignment::is_assigned(json, at),
            Self::Url => url::user_info(json, at.end).is_some(),
            Self::Command | Self::KeyArmour | Self::KeyBody | Self::Known { .. } | Self::Media => true,
        }
    }
}

struct Literal {
    text: Cow<'static, str>,
    cue: Cue,
    /// Where its three rarest bytes start, and their hash.
    offset: usize,
    hash: usize,
}

pub struct Cues {
    /// In the order of their hashes.
    literals: Vec<Literal>,
    /// For each hash, one more than the index at or before which its literals start; 0 if it has none.
    table: Box<[u8; 1 << HASH_BITS]>,
}

impl Cues {
    pub fn new(known: &KnownSecrets) -> Self {
        let groups: [(&[&'static str], Cue); 7] = [
            (names::CUES, Cue::Name),
            (&["bearer "], Cue::Bearer),
            (&["://"], Cue::Url),
            (command::CUES, Cue::Command),
            (&["PRIVATE KEY"], Cue::KeyArmour),
            (private_key::BODY_CUES, Cue::KeyBody),
            (&["base64", "mime", "media_type", "mediaType"], Cue::Media),
        ];
        let words = groups.into_iter().flat_map(|(words, cue)| words.iter().map(move |&word| (word, cue)));
        let shapes =
            SHAPES.iter().flat_map(|shape| shape.prefixes().map(move |word| (word, Cue::Shape(shape))));
        let mut literals: Vec<_> = (words.chain(shapes).map(|(word, cue)| Literal::new(word.into(), cue)))
            .chain(
                known
                    .spellings()
                    .map(|(text, whole_word)| Literal::new(text.into(), Cue::Known { whole_word })),
            )
            .collect();
        literals.sort_unstable_by_key(|literal| literal.hash);
        let mut table = Box::new([0; 1 << HASH_BITS]);
        for (index, literal) in literals.iter().enumerate().rev() {
            table[literal.hash] = u8::try_from(index + 1).unwrap_or(u8::MAX);
        }
        Self { literals, table }
    }

    /// Shows `stop` each literal from `from` on. Returns a place inside the one at which it says so.
    pub fn search(
        &self,
        text: &[u8],
        mut from: usize,
        mut stop: impl FnMut(Cue, Range<usize>) -> bool,
    ) -> Option<usize> {
        loop {
            let at = self.next_candidate(text, from)?;
            let hash = hash(&text[at..]);
            let filed = self.literals[usize::from(self.table[hash]) - 1..].iter();
            for literal in filed.skip_while(|it| it.hash < hash).take_while(|it| it.hash == hash) {
                if literal.range_in(text, at).is_some_and(|range| stop(literal.cue, range)) {
                    return Some(at);
                }
            }
            from = at + 1;
        }
    }

    /// The next place whose hash is in the table.
    fn next_candidate(&self, text: &[u8], mut at: usize) -> Option<usize> {
        while let Some(block) = text.get(at..).and_then(<[u8]>::first_chunk::<{ BLOCK + 3 }>) {
            for index in 0..BLOCK {
                let word =
                    u32::from_le_bytes([block[index], block[index + 1], block[index + 2], block[index + 3]]);
                if self.table[hash_word(word)] != 0 {
                    return Some(at + index);
                }
            }
            at += BLOCK;
        }
        (at..text.len().saturating_sub(2)).find(|&at| self.table[hash(&text[at..])] != 0)
    }
}

impl Literal {
    fn new(text: Cow<'static, str>, cue: Cue) -> Self {
        let commonness = |three: &[u8]| three.iter().map(|&byte| COMMONNESS[usize::from(byte)]).sum::<u8>();
        let rarest =
            text.as_bytes().windows(3).take(32).enumerate().min_by_key(|(_, three)| commonness(three));
        let (offset, three) = rarest.expect("a literal has three bytes or more");
        Self { offset, hash: hash(three), cue, text }
    }

    /// Where it lies, if its rarest bytes are those at `at`.
    fn range_in(&self, text: &[u8], at: usize) -> Option<Range<usize>> {
        let start = at.checked_sub(self.offset)?;
        let range = start..start + self.text.len();
        let (found, wanted) = (text.get(range.clone())?, self.text.as_bytes());
        let same = match self.cue {
            Cue::Name | Cue::Bearer | Cue::Command => found.eq_ignore_ascii_case(wanted),
            _ => found[0] == wanted[0] && found == wanted,
        };
        same.then_some(range)
    }
}

/// Roughly how often each byte occurs in prose and code.
const COMMONNESS: [u8; 256] = {
    let rising = b"qzjxkv_w-yb.gfhmpud/lcsonirate ";
    let (mut table, mut rank) = ([4; 256], 0);
    while rank < rising.len() {
        table[rising[rank] as usize] = rank as u8;
        table[rising[rank].to_ascii_uppercase() as usize] = rank as u8;
        rank += 1;
    }
    table
};

fn hash(three: &[u8]) -> usize {
    hash_word(u32::from_le_bytes([three[0], three[1], three[2], 0]))
}

/// Hashes the low three bytes, whatever their letter case.
fn hash_word(word: u32) -> usize {
    ((word & 0x00df_dfdf).wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS)) as usize
}
