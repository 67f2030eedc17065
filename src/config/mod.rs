//! Agent configuration from one source tree, `.agentsync/`.
//!
//! A [`Scope`] names the tree, which loads as a [`Source`]. [`render`] turns that into targets, one for each
//! [`Slot`]: a whole file, or one entry of a shared file. A [`Plan`] compares each target with what is on disk
//! and with what the ledger says was last written. Every write, in either direction, goes through one
//! transaction, which leaves a checkpoint for [`revert`].

pub mod apply;
pub mod capture;
mod disk;
mod document;
mod form;
pub mod health;
pub mod history;
pub mod launch;
mod ledger;
mod links;
pub mod overlay;
pub mod plan;
pub mod plugins;
pub mod pulled;
pub mod render;
pub mod revert;
mod scope;
mod seal;
pub mod secrets;
mod slot;
pub mod source;
mod takeover;
mod target;
mod transaction;
mod writer;

pub use crate::vault::tree::FOLDER;
pub use plan::{Class, Plan};
pub use scope::Scope;
pub use slot::{Blob, Content, Kind, Origin, Slot};
pub use source::Source;

use crate::error::Error;

/// A result that names every mistake, not only the first.
pub type Checked<T> = Result<T, Vec<Error>>;

impl From<Error> for Vec<Error> {
    fn from(error: Error) -> Self {
        vec![error]
    }
}
