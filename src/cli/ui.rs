//! All output. Results go to stdout and the rest to stderr; control characters in text reach neither.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::error::Error;

#[derive(Default)]
pub struct Ui {
    /// Two jobs may meet the same fault, which is reported once.
    errors: RefCell<HashSet<String>>,
}

impl Ui {
    /// A line of the result.
    pub fn line(&self, text: impl Display) {
        self.raw(format!("{}\n", printable(&text.to_string())).as_bytes());
    }

    pub fn json(&self, value: &impl Serialize) {
        match serde_json::to_string_pretty(value) {
            Ok(text) => self.json_line(&text),
            Err(error) => self.error(&error.into()),
        }
    }

    /// JSON text. It escapes the controls that JSON itself allows, which changes no value.
    pub fn json_line(&self, json: &str) {
        let needs_escape = |c: char| c > '~' && is_obeyed(c);
        // A search's results can be large, so they are written without a copy.
        for piece in json.split_inclusive(needs_escape) {
            let text = piece.trim_end_matches(needs_escape);
            self.raw(printable(text).as_bytes());
            piece[text.len()..].chars().for_each(|c| self.raw(format!("\\u{:04x}", u32::from(c)).as_bytes()));
        }
        self.raw(b"\n");
    }

    /// Bytes for another program, or text that has been through [`printable`]. A closed pipe is no error.
    pub fn raw(&self, bytes: &[u8]) {
        let mut out = io::stdout().lock();
        match out.write_all(bytes).and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                self.error(&Error::from(error).at("stdout"))
            }
            _ => {}
        }
    }

    /// A remark that is no part of the result.
    pub fn note(&self, text: impl Display) {
        let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
    }

    pub fn warning(&self, error: &Error) {
        report("warning", AnsiColor::Yellow, error);
    }

    /// Reports a failure. The run goes on, and [`Ui::exit_code`] remembers.
    pub fn error(&self, error: &Error) {
        if self.errors.borrow_mut().insert(error.to_string()) {
            report("error", AnsiColor::Red, error);
        }
    }

    /// Reports a job's failure, so that the next job can run.
    pub fn or_report<T>(&self, result: Result<T, Error>) -> Option<T> {
        result.inspect_err(|error| self.error(error)).ok()
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.errors.borrow().is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

fn report(label: &str, colour: AnsiColor, error: &Error) {
    let (loud, bold) = (colour.on_default().bold(), Style::new().bold());
    let mut text = format!("{loud}{label}:{loud:#} {}\n", printable(&error.to_string()));
    if let Some(hint) = &error.hint {
        text += &format!("  {bold}hint:{bold:#} {}\n", printable(hint));
    }
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Text that a terminal will show and not obey.
pub fn printable(text: &str) -> Cow<'_, str> {
    // Each of them starts with one of these bytes, and bytes are much quicker to check.
    let is_suspect = |byte: u8| {
        (byte < b' ' && byte != b'\n' && byte != b'\t') | (byte == 0x7f) | (byte == 0xc2) | (byte == 0xe2)
    };
    if text.bytes().fold(false, |found, byte| found | is_suspect(byte)) && text.contains(is_obeyed) {
        text.replace("\r\n", "\n").replace(is_obeyed, "\u{fffd}").into()
    } else {
        text.into()
    }
}

fn is_obeyed(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
