//! The chat job: from each agent's own storage into `.chat-sync/`, and back on another machine.

mod catalog;
mod env_files;
pub mod export;
pub mod forget;
mod local;
pub mod overview;
pub mod restore;
mod screen;
pub mod scrub;
mod summary;
pub mod turn;
mod workspace;

pub use catalog::identify;
pub use workspace::Workspace;

/// The folder of the store, at the root of the work tree.
pub const STORE: &str = ".chat-sync";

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
