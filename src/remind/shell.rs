//! Which state a shell line changes. Only a command counts, not its words in quotes or in a here-document.

use std::path::Path;

const FILE_EDIT: &str = "shell edit";
const GIT: &[&str] = &["am", "cherry-pick", "commit", "merge", "push", "rebase", "revert"];
const FORGE: &[&str] = &["close", "comment", "create", "edit", "merge", "note", "reopen", "review", "update"];
/// Words that stand before the command proper.
const LEADERS: &[&str] =
    &["!", "command", "do", "else", "env", "exec", "if", "nohup", "sudo", "then", "time", "{"];
const MAX_NESTED_SHELLS: usize = 4;

pub fn changes(line: &str, cwd: &Path) -> Vec<String> {
    nested_changes(line, cwd, 0)
}

fn nested_changes(line: &str, cwd: &Path, depth: usize) -> Vec<String> {
    // A variable mostly holds the name of a scratch file.
    let lasts = |path: &str| !path.starts_with('$') && is_lasting(path, cwd);
    let mut found = Vec::new();
    for command in commands(&without_here_documents(line)) {
        let words: Vec<&str> = command
            .words
            .iter()
            .map(String::as_str)
            .skip_while(|word| LEADERS.contains(word) || word.contains('='))
            .collect();
        match &words[..] {
            ["bash" | "sh" | "zsh", flag, inner, ..] if flag.ends_with('c') && depth < MAX_NESTED_SHELLS => {
                found.extend(nested_changes(inner, cwd, depth + 1))
            }
            _ if words.iter().any(|word| matches!(*word, "--dry-run" | "--help" | "--abort" | "--check")) => {
            }
            [program, rest @ ..] => {
                found.extend(change(program.rsplit('/').next().unwrap_or(program), rest, lasts))
            }
            [] => {}
        }
        // Between double brackets, `>` compares.
        let is_written = words.first() != Some(&"[[") && command.outputs.iter().any(|path| lasts(path));
        found.extend(is_written.then(|| FILE_EDIT.to_owned()));
    }
    found
}

fn change(program: &str, args: &[&str], lasts: impl Fn(&str) -> bool) -> Option<String> {
    let operands = || {
        let takes_value = |index: usize| {
            index > 0
                && matches!(args[index - 1], "-C" | "-c" | "-R" | "--repo" | "--git-dir" | "--work-tree")
        };
        args.iter()
            .enumerate()
            .filter(move |(index, arg)| !arg.starts_with('-') && !takes_value(*index))
            .map(|(_, arg)| *arg)
    };
    let in_place = || {
        args.iter().any(|arg| {
            arg.starts_with("--in-place")
                || ["-i", "-pi", "-Ei", "-ri"].iter().any(|flag| arg.starts_with(flag))
        })
    };
    // What is removed or copied by the folder is mostly a build's output.
    let is_recursive =
        || args.iter().any(|arg| arg.starts_with('-') && arg.contains(['r', 'R']) && *arg != "--force");
    let edit_if = |is_edit: bool| is_edit.then(|| FILE_EDIT.to_owned());
    match (program, operands().next()?, operands().nth(1)) {
        ("git", "push", _) if args.contains(&"-n") => None,
        ("git", verb, _) if GIT.contains(&verb) => Some(format!("git {verb}")),
        ("gh" | "glab", noun @ ("issue" | "mr" | "pr" | "release"), Some(verb)) if FORGE.contains(&verb) => {
            Some(format!("{program} {noun} {verb}"))
        }
        ("git", verb, _) => edit_if(matches!(verb, "apply" | "mv" | "rm")),
        ("sed" | "perl", ..) => edit_if(in_place() && operands().next_back().is_some_and(lasts)),
        ("cp", ..) => edit_if(!is_recursive() && operands().next_back().is_some_and(lasts)),
        ("rm", ..) => edit_if(!is_recursive() && operands().any(lasts)),
        ("mv" | "tee", ..) => edit_if(operands().any(lasts)),
        _ => None,
    }
}

/// Whether a file is part of the work, and no scratch file or log.
pub fn is_lasting(path: &str, cwd: &Path) -> bool {
    let is_under = |folder: &Path| Path::new(path).starts_with(folder);
    let is_scratch = ["/dev", "/tmp", "/private/tmp"]
        .into_iter()
        .map(Path::new)
        .any(|scratch| is_under(scratch) && !(cwd.starts_with(scratch) && is_under(cwd)));
    !is_scratch && !path.ends_with(".log")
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

#[derive(Default)]
struct Command {
    words: Vec<String>,
    /// The files that it redirects to.
    outputs: Vec<String>,
}

fn commands(script: &str) -> Vec<Command> {
    let (mut commands, mut command, mut word) = (Vec::new(), Command::default(), String::new());
    let (mut quote, mut is_output) = (None, false);
    let mut chars = script.chars().chain(['\n']).peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None | Some('"'), '\\') => word.extend(chars.next().filter(|&next| next != '\n')),
            (None, '\'' | '"') => quote = Some(c),
            (None, '#') if word.is_empty() => while chars.next_if(|&next| next != '\n').is_some() {},
            (None, ' ' | '\t' | '>' | '\n' | ';' | '&' | '|' | '(' | ')') => {
                if !word.is_empty() {
                    let list = if std::mem::take(&mut is_output) {
                        &mut command.outputs
                    } else {
                        &mut command.words
                    };
                    list.push(std::mem::take(&mut word));
                }
                match c {
                    ' ' | '\t' => {}
                    '>' => is_output = chars.next_if_eq(&'&').is_none(),
                    _ => {
                        commands.push(std::mem::take(&mut command));
                        is_output = false;
                    }
                }
            }
            _ => word.push(c),
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    fn changes(line: &str) -> Vec<String> {
        super::changes(line, "/tmp/app".as_ref())
    }

    #[test]
    fn commands_count() {
        for (line, expected) in [
            ("cd app && git -C web commit -m 'x; git push'", &["git commit"][..]),
            ("GIT_TRACE=1 /usr/bin/git push 2>&1 | tail", &["git push"]),
            (
                "git commit -m \"$(cat <<'EOF'\nSay \"so\"\ngh pr merge\nEOF\n)\"\ngh -R a/b pr create",
                &["git commit", "gh pr create"],
            ),
            ("bash -lc 'gh issue close 3'", &["gh issue close"]),
            ("cat >> notes.md <<END\ngit push\nEND", &["shell edit"]),
            ("git mv a b", &["shell edit"]),
            ("rm -f src/old.rs", &["shell edit"]),
            ("mv a.rs /tmp/", &["shell edit"]),
            ("cp /tmp/draft.rs src/a.rs", &["shell edit"]),
            ("echo x > /tmp/app/a.rs", &["shell edit"]),
            ("sed -i.bak s/a/b/ x", &["shell edit"]),
        ] {
            assert_eq!(changes(line), expected, "{line}");
        }
    }

    #[test]
    fn mentions_and_reads_do_not() {
        for line in [
            "echo 'git commit' # then git push",
            "git log --grep commit",
            "git push --dry-run",
            "git push -n",
            "if [[ a > b ]]; then ls; fi",
            "gh pr view 3 --json comments",
            "rg 'a > b' src 2>/dev/null",
            "sed -n 1,5p x | tee /tmp/out",
            "sed -i s/a/b/ /tmp/out",
            "rm -rf target && rm /tmp/out build.log",
            "cp src/a.rs /tmp/",
            "echo \"unclosed; git push",
        ] {
            assert_eq!(changes(line), [""; 0], "{line}");
        }
    }
}
