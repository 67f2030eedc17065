//! Rows in aligned columns.

use std::borrow::Cow;

use dialoguer::console;

use super::Ui;
use super::ui::printable;

/// Each row stays on one line, whatever it holds: on a terminal it is cut at the edge.
pub fn print<'a, const N: usize>(
    ui: &Ui,
    heading: [&'a str; N],
    rows: impl IntoIterator<Item = [impl Into<Cow<'a, str>>; N]>,
) {
    let rows = rows.into_iter().map(|row| row.map(Into::into));
    let rows: Vec<[Cow<'_, str>; N]> = [heading.map(Cow::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let screen = console::Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
    let mut text = String::new();
    for row in &rows {
        let start = text.len();
        for (cell, width) in row.iter().zip(widths) {
            match cell.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~')) {
                true => text += cell,
                false => text += &printable(cell).replace(char::is_whitespace, " "),
            }
            text.extend(std::iter::repeat_n(' ', width + 2 - cell.chars().count()));
        }
        text.truncate(text.trim_end().len());
        if let Some(screen) = screen {
            let row = text.split_off(start);
            text += &console::truncate_str(&row, screen, "…");
        }
        text.push('\n');
    }
    ui.raw(text.as_bytes());
}
