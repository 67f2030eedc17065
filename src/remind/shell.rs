//! Which state a shell line changes. Only a command counts, not its words in quotes or in a here-document.

use std::path::Path;

use foldhash::HashMap;

use super::script::{self, Command};

const FILE_EDIT: &str = "shell edit";
const GIT: &[&str] = &["am", "cherry-pick", "commit", "merge", "push", "rebase", "revert"];
const FORGE: &[&str] = &["close", "comment", "create", "edit", "merge", "note", "reopen", "review", "update"];
/// Words that stand before the command proper.
const LEADERS: &[&str] =
    &["!", "command", "do", "else", "env", "exec", "if", "nohup", "sudo", "then", "time", "{"];
const MAX_NESTED_SHELLS: usize = 4;
/// Nothing longer is a path.
const MAX_VALUE_BYTES: usize = 4096;

/// What the script has said so far of where its paths lead.
struct Shell<'a> {
    cwd: &'a Path,
    /// Where `cd` has led from `cwd`, after the depth of the subshell that it did so in.
    folders: Vec<(usize, String)>,
    variables: HashMap<String, String>,
}

pub fn changes(line: &str, cwd: &Path) -> Vec<String> {
    Shell::new(cwd, ".").changes(line, 0)
}

impl<'a> Shell<'a> {
    fn new(cwd: &'a Path, folder: &str) -> Self {
        Self { cwd, folders: vec![(0, folder.to_owned())], variables: HashMap::default() }
    }

    fn changes(mut self, line: &str, nesting: usize) -> Vec<String> {
        let mut found = Vec::new();
        for command in script::commands(line) {
            let words = self.follow(&command);
            let lasts = |word: &str| self.path(word).is_some_and(|path| is_lasting(&path, self.cwd));
            match &words[..] {
                ["bash" | "sh" | "zsh", flag, inner, ..]
                    if flag.ends_with('c') && nesting < MAX_NESTED_SHELLS =>
                {
                    found.extend(Shell::new(self.cwd, self.folder()).changes(inner, nesting + 1))
                }
                _ if words
                    .iter()
                    .any(|word| matches!(*word, "--dry-run" | "--help" | "--abort" | "--check")) => {}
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

    /// Takes note of assignments and of `cd`, and returns the command proper.
    fn follow<'c>(&mut self, command: &'c Command) -> Vec<&'c str> {
        while self.folders.pop_if(|(depth, _)| *depth > command.depth).is_some() {}
        let mut words: Vec<&str> = command.words.iter().map(String::as_str).collect();
        let leaders = words.iter().take_while(|word| LEADERS.contains(word) || word.contains('=')).count();
        for (name, value) in words.drain(..leaders).filter_map(|word| word.split_once('=')) {
            self.assign(name, value);
        }
        match words[..] {
            ["for", name, "in", first, ..] => self.assign(name, first),
            ["cd", "-"] => self.folders.push((command.depth, ".".to_owned())),
            ["cd", folder] => self.folders.extend(self.path(folder).map(|path| (command.depth, path))),
            ["xargs", ..] => {
                return words.into_iter().skip(1).skip_while(|word| word.starts_with('-')).collect();
            }
            _ => {}
        }
        words
    }

    fn assign(&mut self, name: &str, value: &str) {
        match self.expanded(value) {
            Some(value) => self.variables.insert(name.to_owned(), value),
            None => self.variables.remove(name),
        };
    }

    fn folder(&self) -> &str {
        self.folders.last().map_or(".", |(_, folder)| folder)
    }

    /// `None` if it opens with a variable from elsewhere, which mostly names a scratch file.
    fn expanded(&self, word: &str) -> Option<String> {
        let Some(rest) = word.strip_prefix('$') else { return Some(word.to_owned()) };
        let rest = rest.trim_start_matches('{');
        let (name, rest) =
            rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()));
        let value = if name == "PWD" { "." } else { self.variables.get(name)? };
        Some([value, rest.trim_start_matches('}')].concat()).filter(|word| word.len() <= MAX_VALUE_BYTES)
    }

    fn path(&self, word: &str) -> Option<String> {
        let path = Path::new(self.folder()).join(self.expanded(word)?);
        Some(path.to_string_lossy().into_owned()).filter(|path| path.len() <= MAX_VALUE_BYTES)
    }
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
        ("git", "push" | "mv" | "rm", _) if args.contains(&"-n") => None,
        ("git", "apply", _)
            if args.iter().any(|arg| matches!(*arg, "--stat" | "--numstat" | "--summary")) =>
        {
            None
        }
        ("git", verb, _) if GIT.contains(&verb) => Some(format!("git {verb}")),
        ("gh" | "glab", noun @ ("issue" | "mr" | "pr" | "release"), Some(verb)) if FORGE.contains(&verb) => {
            Some(format!("{program} {noun} {verb}"))
        }
        ("git", verb, _) => edit_if(matches!(verb, "apply" | "mv" | "rm")),
        ("sed" | "perl", ..) => edit_if(in_place() && operands().next_back().is_some_and(lasts)),
        ("cp", folder, _) if args.contains(&"-t") => edit_if(!is_recursive() && lasts(folder)),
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
            ("sed -i s/a/b/ x 2>/dev/null", &["shell edit"]),
            ("for f in src/*.py; do sed -i s/a/b/ \"$f\"; done", &["shell edit"]),
            ("echo $((1 + (2 * 3))) > \"${PWD}/a.py\"", &["shell edit"]),
            ("cp -t src /tmp/a", &["shell edit"]),
            ("git ls-files -z | xargs -0 sed -i s/a/b/", &["shell edit"]),
            ("(cd /tmp && make); echo x > a", &["shell edit"]),
            ("cd /tmp; cd -; echo x > a", &["shell edit"]),
            ("cd /tmp && rm app/a.rs", &["shell edit"]),
            ("cd \"$(git rev-parse --show-toplevel)\" && rm a.rs", &["shell edit"]),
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
            "rm /tmp/a 2>/dev/null; cp a /tmp/a 2>&1; mv /tmp/a /tmp/b &>/dev/null",
            "tee /tmp/a < a",
            "cd /tmp && echo x > a; bash -c 'rm a'",
            "out=/tmp/a; echo x > $out; out=$(mktemp); echo x > $out",
            "cp -t /tmp a b",
            "git apply --stat p.diff; git mv -n a b",
            "echo $((3 > 2))",
            "echo \"unclosed; git push",
        ] {
            assert_eq!(changes(line), [""; 0], "{line}");
        }
    }
}
