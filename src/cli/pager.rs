//! Long output: paged and coloured on a terminal, and plain anywhere else.

use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;

use super::Ui;
use super::ui::printable;
use crate::machine::Machine;

#[derive(Clone)]
pub struct Page {
    text: String,
    has_colour: bool,
}

impl Page {
    pub fn new() -> Self {
        Self { text: String::new(), has_colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never }
    }

    /// Adds text that may hold anything: the only escapes that reach the terminal are those of `style`.
    pub fn add(&mut self, style: Style, text: &str) -> &mut Self {
        match self.has_colour && !style.is_plain() {
            true => self.text += &format!("{style}{}{style:#}", printable(text)),
            false => self.text += &printable(text),
        }
        self
    }

    /// Holds `sections`, with an empty line between them.
    pub fn with_sections(self, sections: Vec<Self>) -> Self {
        Self { text: sections.into_iter().map(|section| section.text).collect::<Vec<_>>().join("\n"), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn plain(&mut self, text: &str) -> &mut Self {
        self.add(Style::new(), text)
    }

    /// Each line gets the margin, and the style anew, since a pager may start at any of them.
    pub fn lines(&mut self, margin: &str, style: Style, text: &str) {
        for line in text.trim_end().lines() {
            self.plain(if line.is_empty() { margin.trim_end() } else { margin }).add(style, line).plain("\n");
        }
    }

    pub fn show(self, machine: &Machine, ui: &Ui) {
        let words =
            shlex::split(machine.vars.get("PAGER").map_or("less", String::as_str)).unwrap_or_default();
        let pager = words.split_first().filter(|_| io::stdout().is_terminal()).and_then(|(program, args)| {
            // Keep colours whatever the person's options, and by default do not page what fits on the screen.
            Command::new(program)
                .args(args)
                .env("LESS", format!("-R {}", machine.var("LESS").unwrap_or("-FX")))
                .stdin(Stdio::piped())
                .spawn()
                .ok()
        });
        let Some(mut pager) = pager else { return ui.raw(self.text.as_bytes()) };
        // Leaving the pager early closes the pipe, which is no error.
        let _ = pager.stdin.take().map(|mut input| input.write_all(self.text.as_bytes()));
        let _ = pager.wait();
    }
}
