//! What makes a source file wrong, and what was probably meant.

use serde::de::DeserializeOwned;

use super::manifest::agent;
use crate::agents::config::hook::{self, Hook};
use crate::agents::config::server::{Server, Transport};
use crate::agents::config::variables::{SECRET, SOURCE};
use crate::error::{Error, Result};
use crate::files;
use crate::machine::Machine;

/// "did you mean …?", if one of `known` is a slip of the hand away from `word`.
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let word: String = word.to_lowercase().chars().take(64).collect();
    let distance = |known: &str| match known.to_lowercase() {
        known
            if known.len() > 2
                && word.len() > 2
                && (known.starts_with(&word) || word.starts_with(&known)) =>
        {
            2.min(known.len().abs_diff(word.len()))
        }
        known => strsim::damerau_levenshtein(&known, &word),
    };
    let nearest =
        known.into_iter().min_by_key(|known| distance(known)).filter(|known| distance(known) <= 2)?;
    Some(format!("did you mean `{nearest}`?"))
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    files::parse_toml(text).map_err(|error| {
        // serde words these as "unknown field `a`, expected one of `b`, `c`".
        let mut quoted = error.cause.split('`').skip(1).step_by(2);
        let word = quoted.next().filter(|_| error.cause.starts_with("unknown "));
        let hint = word.and_then(|word| suggest(word, quoted.filter(|known| !known.is_empty())));
        Error { hint: hint.or(error.hint), cause: error.cause.replace(", ``", ""), ..error }
    })
}

/// The first line, not a comment, that holds `needle`.
pub fn line_of(text: &str, needle: &str) -> usize {
    text.lines()
        .position(|line| !line.trim_start().starts_with('#') && line.contains(needle))
        .map_or(1, |index| index + 1)
}

/// Names become file names on every platform.
pub fn check_name(name: &str) -> Result<()> {
    let is_barred = |c: char| {
        c.is_control()
            || matches!(c, '/' | '\\' | ':' | '\u{fffd}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if name.trim().is_empty() || name.starts_with('.') || name.contains("..") || name.contains(is_barred) {
        let error = Error::new(format!("{name:?} cannot be a name"));
        return Err(error.hint("use no `/`, `\\`, `:`, `..`, leading dot or control character"));
    }
    Ok(())
}

/// Refuses a URL whose content anyone on the way could change.
pub fn check_url(machine: &Machine, url: &str) -> Result<()> {
    let url = url.to_lowercase();
    let Some(rest) = ["http://", "git://", "ftp://"].iter().find_map(|scheme| url.strip_prefix(scheme))
    else {
        return Ok(());
    };
    let authority = rest.split('/').next().unwrap_or_default();
    let is_here = ["localhost", "127.0.0.1", "[::1]"]
        .iter()
        .filter_map(|host| authority.strip_prefix(host))
        .any(|port| {
            port.is_empty() || port.strip_prefix(':').is_some_and(|digits| digits.parse::<u16>().is_ok())
        });
    if is_here || machine.var("AGENTSYNC_ALLOW_INSECURE_URLS") == Some("1") {
        return Ok(());
    }
    Err(Error::new("anyone on the network could change what this URL delivers")
        .hint("use https or ssh, or set AGENTSYNC_ALLOW_INSECURE_URLS=1"))
}

pub fn check_server(server: &Server) -> Result<()> {
    check_server_in("", server).map_err(|error| Error { line: None, ..error })
}

pub fn check_server_in(text: &str, server: &Server) -> Result<()> {
    let (has_command, has_url) = (!server.command.is_empty(), !server.url.is_empty());
    let wrong = match server.transport() {
        Transport::Stdio if !has_command => Some(("server", "a stdio server needs a `command`")),
        Transport::Stdio if has_url => Some(("url", "a stdio server takes no `url`")),
        Transport::Stdio if !server.headers.is_empty() => {
            Some(("headers", "a stdio server takes no `headers`"))
        }
        Transport::Stdio => None,
        _ if !has_url => Some(("server", "a remote server needs a `url`")),
        _ if has_command => Some(("command", "a remote server takes no `command`")),
        _ => None,
    };
    if let Some((key, cause)) = wrong {
        let hint = "give a `command` with type `stdio`, or a `url` with type `http` or `sse`";
        return Err(Error::new(cause).on_line(line_of(text, key)).hint(hint));
    }
    for name in server.agents.iter().filter(|name| *name != "*") {
        agent(name).map_err(|error| error.on_line(line_of(text, "agents")))?;
    }
    let mut checked = Ok(());
    server
        .clone()
        .visit(&mut |_, value| checked = checked.clone().and_then(|()| check_references(text, value)));
    checked
}

pub fn check_hook(event: &str, hook: &Hook) -> Result<()> {
    check_hooks("", event, std::slice::from_ref(hook)).map_err(|error| Error { line: None, ..error })
}

pub fn check_hooks(text: &str, event: &str, hooks: &[Hook]) -> Result<()> {
    // Agents gain events all the time, so only a near miss is a mistake.
    let near = hook::EVENTS.iter().copied().filter(|known| known.len().abs_diff(event.len()) <= 2);
    if let Some(hint) = suggest(event, near).filter(|_| !hook::EVENTS.contains(&event)) {
        return Err(Error::new(format!("unknown event `{event}`")).hint(hint));
    }
    for hook @ Hook { command, .. } in hooks {
        let wrong = |cause| Err(Error::new(cause).on_line(line_of(text, command)).hint("remove this hook"));
        if command.trim().is_empty() {
            return wrong("a hook has no command");
        } else if hook::is_ridealongs(&hook.table()) {
            return wrong("`ridealong install` writes ridealong's own hooks");
        }
        check_references(text, command)?;
    }
    Ok(())
}

/// Refuses whatever only looks like a reference, which would reach an agent as plain text.
fn check_references(text: &str, value: &str) -> Result<()> {
    for (start, _) in value.match_indices("${") {
        let rest = &value[start..];
        let reference = rest.find('}').map_or(rest, |end| &rest[..=end]);
        // `${ENV:-dev}` and its kin are the shell's.
        let Some((kind, name)) = reference[2..].split_once(':') else { continue };
        let error = match kind.trim().to_lowercase().as_str() {
            _ if name.starts_with(['-', '=', '?', '+']) => continue,
            "secret" | "secrets" if SECRET.whole(reference).is_none() => {
                Error::new(format!("`{reference}` is not a reference"))
                    .hint("write `${secret:KEY}`, with only letters, digits, `_`, `-` and `.` in the key")
            }
            "env" if SOURCE.whole(reference).is_none() => {
                Error::new(format!("`{reference}` is not a reference"))
                    .hint("write `${env:NAME}`, with only letters, digits and `_` in the name")
            }
            _ => continue,
        };
        return Err(error.on_line(line_of(text, reference)));
    }
    Ok(())
}
