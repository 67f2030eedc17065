//! Reading and writing files so that a kill or a full disk at any point damages nothing.

mod append;
pub mod cache;
pub mod front_matter;
pub mod json;
pub mod jsonc;
pub mod lines;
mod lock;
mod read;
mod scratch;
pub mod toml_document;
mod write;

pub use append::{append, finish_append};
pub use lock::Lock;
pub use read::{
    MAX_TEXT_BYTES, Stamp, line_at, list, optional, parse_toml, read_bytes, read_seen, read_text, read_toml,
    read_verbatim, read_versioned, real_path, refuse_links, with_lf, without_bom,
};
pub use write::{Access, Draft, remove, set_modified, write};
