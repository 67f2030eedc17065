//! Logs that live in git without ever causing a conflict. Chats and tasks are both kept this way.
//!
//! A log is a set of *segments*: files with random names that never change once git knows them. Each
//! says which records come before it, so a reader can take whatever set a merge, rebase or revert has left
//! and put the records in order. `docs/formats.md` has the format and the reason for each rule.

mod folder;
mod key;
mod log;
mod parts;
mod rewrite;
mod segment;
mod tree;
mod writer;

pub use folder::{Folder, Listing, Stored, check_id, id_of, is_valid_id, random_name};
pub use key::{Digest, Key, Tip};
pub use log::Log;
pub use rewrite::rewrite;
pub use segment::{Header, Kind, MAIN_STREAM, Record, Source, TAG_KEY};
pub use tree::{Branch, Place, Tree};
pub use writer::{OpenSegment, Writer, Written, withdraw};
