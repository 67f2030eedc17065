//! Reading a destination back, to tell a real edit from another spelling and to carry it to the source.

use super::slot::{Content, Origin};
use super::source::memory;
use crate::agents::config::hook::{self, Hook};
use crate::agents::config::server::{self, Server};
use crate::agents::config::{language, prompt};
use crate::error::{Error, Result};
use crate::files::front_matter::{self, Page};

#[derive(Clone, Copy)]
pub enum Form {
    /// A skill's further file, or a switch: all that it says is what it is.
    Asset,
    /// With the text that the agent needs first.
    Memory(&'static str),
    Prompt(&'static prompt::Dialect),
    Server(&'static server::Dialect),
    Language(language::Dialect),
    Hook(&'static hook::Dialect),
}

#[derive(PartialEq)]
pub enum Meaning {
    /// A digest: the bytes are all there is to it.
    Asset(u64),
    Memory(memory::Rendered),
    Page(Page),
    Server(Server),
    Hook(Hook),
}

impl Form {
    pub fn read(self, origin: &Origin, content: &Content) -> Result<Meaning> {
        Ok(match (self, content) {
            (Self::Asset, _) => Meaning::Asset(content.lenient_digest()),
            (Self::Memory(header), Content::File(blob)) => {
                let text = blob.text()?;
                Meaning::Memory(memory::Rendered::new(text.strip_prefix(header.trim_end()).unwrap_or(&text)))
            }
            (Self::Prompt(dialect), Content::File(blob)) => {
                Meaning::Page(dialect.decode(&origin.name, &blob.text()?)?)
            }
            (Self::Server(dialect), Content::File(blob)) => {
                Meaning::Server(dialect.decode(&front_matter::parse_yaml(&blob.text()?)?)?)
            }
            (Self::Server(dialect), Content::Value(entry)) => Meaning::Server(dialect.decode(entry)?),
            (Self::Language(dialect), Content::Value(entry)) => Meaning::Server(dialect.decode(entry)?),
            (Self::Hook(dialect), Content::Value(element)) => Meaning::Hook(dialect.decode(element)?),
            _ => return Err(Error::new(format!("it is not a {}", origin.kind.name()))),
        })
    }

    /// Whether `content` is a page that does more than instruct.
    pub fn acts(self, origin: &Origin, content: &Content) -> bool {
        matches!(self.read(origin, content), Ok(Meaning::Page(page)) if prompt::acts(&page))
    }

    /// Whether the agent would make the same of both.
    pub fn agree(self, origin: &Origin, a: &Content, b: &Content) -> bool {
        matches!((self.read(origin, a), self.read(origin, b)), (Ok(a), Ok(b)) if a == b)
    }
}
