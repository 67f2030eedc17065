//! For an agent that takes hooks, and whose chats cannot be carried.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::chats::{
    Activity, Bookmark, Chats, Delivery, Found, NativeChat, Reading, Restored, Sink, Unlisted, Visitor,
};
use super::conversation::Event;
use crate::error::{Error, Result};
use crate::files::json::Json;
use crate::machine::Machine;

pub struct Unsupported;

fn refusal<T>() -> Result<T> {
    Err(Error::new("this agent's chats are not supported"))
}

impl Chats for Unsupported {
    fn find(&self, _: &Machine, _: &[PathBuf]) -> Result<Vec<Found>> {
        Ok(Vec::new())
    }

    fn identify(&self, _: &Machine, _: &Path) -> Result<Option<NativeChat>> {
        Ok(None)
    }

    fn keeps_folders_apart(&self) -> bool {
        false
    }

    fn activity(&self, _: &Machine, _: &NativeChat) -> Activity {
        Activity::Closed
    }

    fn read(&self, _: &Reading<'_>, _: &mut dyn Sink) -> Result<Option<Bookmark>> {
        refusal()
    }

    fn look_back(&self, _: &Machine, _: &NativeChat, _: &mut Visitor<'_>) -> Result<()> {
        refusal()
    }

    fn events(&self, _: &Json<'_>) -> Vec<Event> {
        Vec::new()
    }

    fn place(&self, _: &Machine, _: &str, _: &Path, _: Timestamp) -> Result<PathBuf> {
        refusal()
    }

    fn write(&self, _: Delivery<'_>) -> Result<()> {
        refusal()
    }

    fn register(&self, _: &Machine, _: &[Restored]) -> Result<Vec<Unlisted>> {
        Ok(Vec::new())
    }
}
