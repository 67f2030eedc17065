//! Bits of English that messages share.

use jiff::Timestamp;

/// "1 chat", "2 chats".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "3 hours ago".
pub fn ago(time: Timestamp, now: Timestamp) -> String {
    let minutes = now.duration_since(time).as_mins().max(0) as usize;
    let units =
        [(365 * 24 * 60, "year"), (30 * 24 * 60, "month"), (24 * 60, "day"), (60, "hour"), (1, "minute")];
    match units.into_iter().find(|(length, _)| minutes >= *length) {
        Some((length, unit)) => format!("{} ago", count(minutes / length, unit)),
        None => "just now".to_owned(),
    }
}

/// How many characters tell each of these ids from the others.
pub fn distinct_len<'a>(ids: impl Iterator<Item = &'a str>) -> usize {
    let mut ids: Vec<&str> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    let shared = ids
        .windows(2)
        .map(|pair| pair[0].bytes().zip(pair[1].bytes()).take_while(|(a, b)| a == b).count())
        .max();
    shared.unwrap_or(0) + 1
}

/// "2027-01-02 09:30 UTC".
pub fn when(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// The start of a text, on one line.
pub fn gist(text: &str, max_chars: usize) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let start: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() { start.trim_end().to_owned() + "…" } else { start }
}
