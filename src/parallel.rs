//! Bulk work on all cores. A hook's small work starts no thread.

use std::sync::atomic::{AtomicUsize, Ordering};

/// How many items a thread takes at a time, for work as quick as one system call and for work on a whole file.
pub const QUICK: usize = 128;
pub const SLOW: usize = 1;

/// Each thread holds a few buffers, and past this many the disk is the limit.
const MAX_THREADS: usize = 8;

/// Maps `items` in order. They are taken first to last, so the largest should come first.
pub fn map<T: Sync, R: Send>(items: &[T], batch: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let batches = items.len().div_ceil(batch);
    if batches < 2 {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_batches = || {
        let taken = std::iter::from_fn(|| {
            let index = next.fetch_add(1, Ordering::Relaxed);
            Some((index, items.chunks(batch).nth(index)?.iter().map(&work).collect::<Vec<R>>()))
        });
        taken.collect::<Vec<_>>()
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(batches);
    let mut done = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(take_batches)).collect();
        let mut done = take_batches();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().flat_map(|(_, results)| results).collect()
}

/// Runs two pieces of work side by side.
pub fn join<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let helper = scope.spawn(first);
        let second = second();
        (helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}
