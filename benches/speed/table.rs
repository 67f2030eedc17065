//! Prints each result as it comes, as a row of a Markdown table.

use crate::measure::Comparison;

pub struct Table {
    missed: usize,
}

impl Table {
    pub fn start() -> Self {
        print_row(["Work", "Measured", "Ratio", "Target", "Result"]);
        print_row(["---"; 5]);
        Self { missed: 0 }
    }

    /// A time that should be at most `target` times its baseline.
    pub fn time(&mut self, work: &str, measured: &Comparison, target: f64) {
        let [time, ratio] = cells(measured);
        let result = self.judge(measured.ratio() <= target);
        print_row([work, &time, &ratio, &format!("{target} {}", measured.unit), result]);
    }

    /// A time with no target, such as one against a peer.
    pub fn note(&mut self, work: &str, measured: &Comparison) {
        let [time, ratio] = cells(measured);
        print_row([work, &time, &ratio, "", ""]);
    }

    pub fn note_with_memory(&mut self, work: &str, measured: &Comparison, peak: u64) {
        let [time, ratio] = cells(measured);
        print_row([work, &format!("{time}, {}", megabytes(peak)), &ratio, "", ""]);
    }

    /// Bytes of memory or of disk, which should be at most `limit`.
    pub fn size(&mut self, work: &str, bytes: u64, limit: u64) {
        let ratio = format!("{:.2} × target", bytes as f64 / limit as f64);
        print_row([work, &megabytes(bytes), &ratio, &megabytes(limit), self.judge(bytes <= limit)]);
    }

    pub fn finish(self) {
        println!("\nTargets missed: {}", self.missed);
    }

    fn judge(&mut self, met: bool) -> &'static str {
        self.missed += usize::from(!met);
        if met { "met" } else { "missed" }
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

fn cells(measured: &Comparison) -> [String; 2] {
    [
        format!("{:.2} ms", measured.time.as_secs_f64() * 1e3),
        format!("{:.2} {}", measured.ratio(), measured.unit),
    ]
}

fn print_row([work, measured, ratio, target, result]: [&str; 5]) {
    println!("| {work:<56} | {measured:>11} | {ratio:>14} | {target:>10} | {result:<6} |");
}
