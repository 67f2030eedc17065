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
    let (mut line, mut rest) = (String::new(), text.trim());
    while let Some(room @ 1..) = max_chars.checked_sub(line.chars().count()).filter(|_| !rest.is_empty()) {
        let part = first_chars(rest, room);
        add_on_one_line(&mut line, part);
        rest = &rest[part.len()..];
        if line.ends_with(' ') {
            rest = rest.trim_start();
        }
    }
    if rest.is_empty() { line } else { [line.trim_end(), "…"].concat() }
}

pub fn first_chars(text: &str, count: usize) -> &str {
    match text.get(..count.min(text.len())) {
        Some(start) if start.is_ascii() => start,
        _ => &text[..text.char_indices().nth(count).map_or(text.len(), |(at, _)| at)],
    }
}

pub fn last_chars(text: &str, count: usize) -> &str {
    match text.get(text.len().saturating_sub(count)..) {
        Some(end) if end.is_ascii() => end,
        _ => &text[text.char_indices().rev().take(count).last().map_or(text.len(), |(at, _)| at)..],
    }
}

/// Each run of white space becomes one space. Returns the line's new length.
pub fn add_on_one_line(line: &mut String, part: &str) -> usize {
    let part = if line.is_empty() || line.ends_with(' ') { part.trim_start() } else { part };
    // Most text needs no change, and bytes are much quicker to check.
    let bytes = part.as_bytes();
    let has_other_space = bytes.iter().fold(false, |found, byte| found | !(b' '..0x80).contains(byte));
    let has_run = bytes.windows(2).fold(false, |found, pair| found | (pair[0] == b' ') & (pair[1] == b' '));
    if !has_other_space && !has_run {
        line.push_str(part);
        return line.len();
    }
    for c in part.chars() {
        match c.is_whitespace() {
            true if line.ends_with(' ') => {}
            true => line.push(' '),
            false => line.push(c),
        }
    }
    line.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gist_is_the_first_characters_of_the_words() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let letter = |_| random.choice(['a', 'b', 'é', ' ', ' ', '\n', '\u{a0}']).unwrap();
            let text: String = (0..12).map(letter).collect();
            let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
            let start: String = words.chars().take(6).collect();
            assert_eq!(gist(&text, 6), if start == words { start } else { format!("{}…", start.trim_end()) });
        }
    }
}
