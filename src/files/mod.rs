//! Reading and writing files so that a kill or a full disk at any point damages nothing.

pub mod cache;
pub mod front_matter;
pub mod json;
pub mod jsonc;
pub mod lines;
mod lock;
mod read;
pub mod toml_document;
mod write;

pub use lock::Lock;
pub use read::{
    MAX_TEXT_BYTES, Stamp, line_at, list, optional, parse_toml, read_text, read_toml, read_verbatim,
    real_path, refuse_links,
};
pub use write::{Access, Draft, remove, write};
