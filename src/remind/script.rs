//! Cuts a shell script into its commands, as far as that goes without running it.

use std::mem::take;

#[derive(Default)]
pub struct Command {
    pub words: Vec<String>,
    /// The files that it redirects to.
    pub outputs: Vec<String>,
    /// How many subshells it stands in.
    pub depth: usize,
}

#[derive(Default)]
enum Next {
    #[default]
    Word,
    Output,
    /// What follows `<` or `>&`.
    Ignored,
}

pub fn commands(script: &str) -> Vec<Command> {
    let script = without_here_documents(script);
    let (mut commands, mut command, mut word) = (Vec::new(), Command::default(), String::new());
    let (mut quote, mut next, mut depth) = (None, Next::Word, 0_usize);
    let mut chars = script.chars().chain(['\n']).peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None | Some('"'), '\\') => word.extend(chars.next().filter(|&next| next != '\n')),
            (None, '\'' | '"') => quote = Some(c),
            (None, '#') if word.is_empty() => while chars.next_if(|&next| next != '\n').is_some() {},
            // In arithmetic, `>` compares.
            (None, '(') if chars.peek() == Some(&'(') => {
                while chars.next().is_some_and(|c| c != ')' || chars.next_if_eq(&')').is_none()) {}
            }
            (None, ' ' | '\t' | '<' | '>' | '\n' | ';' | '&' | '|' | '(' | ')') => {
                let is_descriptor = matches!(c, '<' | '>') && word.bytes().all(|byte| byte.is_ascii_digit());
                match take(&mut word) {
                    word if word.is_empty() || is_descriptor => {}
                    word => match take(&mut next) {
                        Next::Word => command.words.push(word),
                        Next::Output => command.outputs.push(word),
                        Next::Ignored => {}
                    },
                }
                match c {
                    ' ' | '\t' => {}
                    '>' if chars.next_if_eq(&'&').is_none() => next = Next::Output,
                    '<' | '>' => next = Next::Ignored,
                    _ => {
                        commands.push(Command { depth, ..take(&mut command) });
                        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                        next = Next::Word;
                    }
                }
            }
            _ => word.push(c),
        }
    }
    commands
}

fn without_here_documents(script: &str) -> String {
    let (mut kept, mut until) = (String::new(), None);
    for line in script.lines() {
        if until.is_some() {
            until = until.filter(|end| line.trim() != *end);
            continue;
        }
        kept.extend([line, "\n"]);
        let end = line.split_once("<<").map(|(_, rest)| rest.trim_start_matches(['-', ' ', '\'', '"', '\\']));
        until = end
            .and_then(|end| end.split(|c: char| !c.is_alphanumeric() && c != '_').next())
            .filter(|end| end.starts_with(char::is_alphabetic));
    }
    kept
}
