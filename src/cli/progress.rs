//! A progress bar, drawn only on a terminal and only once the work has lasted long enough to notice.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::chat::Progress;

const DELAY: Duration = Duration::from_millis(150);

pub fn with_progress<T>(label: &'static str, work: impl FnOnce(Progress<'_>) -> T) -> T {
    let (started, bar) = (Instant::now(), OnceLock::new());
    let result = work(&|done, total| {
        if started.elapsed() >= DELAY {
            let bar = bar.get_or_init(|| {
                let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}")
                    .expect("the template is valid");
                ProgressBar::no_length().with_style(style).with_message(label)
            });
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    });
    bar.get().inspect(|bar| bar.finish_and_clear());
    result
}
