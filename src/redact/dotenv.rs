//! Reads `.env` files. Loaders disagree on comments and escapes, so a line may give several values.

/// Each name with each value that some loader would give it. Lines that are commented out count too.
pub fn variables(text: &str) -> Vec<(&str, String)> {
    let (mut found, mut rest) = (Vec::new(), text.trim_start_matches('\u{feff}'));
    while !rest.is_empty() {
        let (line, next) = rest.split_once(['\n', '\r']).unwrap_or((rest, ""));
        let from_line = std::mem::replace(&mut rest, next);
        let Some(sign) = line.find(['=', ':']) else { continue };
        let name = line[..sign].trim_start_matches(['#', ' ', '\t']).trim_end();
        let name = name.strip_prefix("export ").unwrap_or(name).trim_start();
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
        {
            continue;
        }
        let values = match quoted(from_line[sign + 1..].trim_start_matches([' ', '\t'])) {
            Some(inner) => [inner.to_owned(), unescape(&inner.replace("\r\n", "\n"))],
            None => {
                let value = &line[sign + 1..];
                let before = |mark| value.split(mark).next().unwrap_or_default().trim().to_owned();
                [before(" #"), before("#")]
            }
        };
        found.extend(values.map(|value| (name, value)));
    }
    found.dedup();
    found
}

/// What is between the quote that starts `text` and its partner, which may be on a later line.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.bytes().next().filter(|byte| b"\"'`".contains(byte))?;
    let mut escaped = false;
    let len = text[1..].bytes().position(|byte| {
        let closes = byte == quote && !escaped;
        escaped = quote == b'"' && byte == b'\\' && !escaped;
        closes
    })?;
    Some(&text[1..=len])
}

fn unescape(text: &str) -> String {
    let (mut out, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        out.push(match character {
            '\\' => characters.next().map_or('\\', |next| if next == 'n' { '\n' } else { next }),
            plain => plain,
        });
    }
    out
}
