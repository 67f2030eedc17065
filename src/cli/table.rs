//! Rows in aligned columns.

use super::Ui;
use super::ui::printable;

/// The last column may be any length. Each cell stays on one line, whatever it holds.
pub fn print<const N: usize>(ui: &Ui, heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<[String; N]> = [heading.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let mut text = String::new();
    for row in &rows {
        for (cell, width) in row.iter().zip(widths) {
            text.extend(printable(cell).chars().map(|c| if c.is_whitespace() { ' ' } else { c }));
            text.extend(std::iter::repeat_n(' ', width + 2 - cell.chars().count()));
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    ui.raw(text.as_bytes());
}
