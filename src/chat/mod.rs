//! The chat job: from each agent's own storage into `.chat-sync/`, and back on another machine.

pub mod export;
pub mod forget;
pub mod handoff;
pub mod history;
mod local;
pub mod overview;
pub mod restore;
pub mod resume;
pub mod scrub;
mod summary;
pub mod turn;

pub use crate::workspace::catalog::identify;
pub use crate::workspace::{CHAT_STORE as STORE, Workspace};
use crate::workspace::{catalog, env_files, screen};

/// Told how many of how many chats are done, from any thread.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Maps chats on all cores, reporting as it goes.
fn each_chat<T: Sync, R: Send>(chats: &[T], progress: Progress<'_>, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let done = std::sync::atomic::AtomicUsize::new(0);
    crate::parallel::map(chats, crate::parallel::SLOW, |chat| {
        let result = work(chat);
        progress(done.fetch_add(1, std::sync::atomic::Ordering::Relaxed) + 1, chats.len());
        result
    })
}
