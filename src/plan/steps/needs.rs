//! Reads wording such as "depends on steps 1 and 2".

use foldhash::HashMap;

use super::words::{self, Unit};
use super::{Step, label};

/// A range of more steps than this is a slip, or no range.
const LONGEST_RANGE: usize = 50;

/// The numbers by which a step can be named: its own, then those of the groups around it.
pub type Names = Vec<(Unit, String)>;

pub fn link(steps: &mut [Step], names: &[Names], texts: &[String]) {
    let mut bearers: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, names) in names.iter().enumerate() {
        names.iter().for_each(|(_, number)| bearers.entry(number).or_default().push(index));
    }
    for (index, text) in texts.iter().enumerate() {
        let mut references = references(&label::with_plain_digits(text));
        references.sort_unstable_by(|a, b| (&a.1, a.0 as u8).cmp(&(&b.1, b.0 as u8)));
        references.dedup();
        let resolve = |named: &(Unit, String)| Some(resolve(named, index, names, bearers.get(&*named.1)?));
        let mut needs: Vec<usize> = references.iter().filter_map(resolve).flatten().collect();
        needs.retain(|&other| other != index);
        needs.sort_unstable();
        needs.dedup();
        steps[index].depends_on = needs;
    }
}

/// `bearers` are the steps that have this number among their names.
fn resolve((unit, number): &(Unit, String), from: usize, names: &[Names], bearers: &[usize]) -> Vec<usize> {
    let fits = |(its_unit, its_number): &(Unit, String)| {
        its_number == number && (*unit == Unit::Bare || *its_unit == Unit::Bare || its_unit == unit)
    };
    let all = || bearers.iter().copied();
    let own: Vec<usize> = all().filter(|&index| names[index].first().is_some_and(fits)).collect();
    let members: Vec<usize> = all().filter(|&index| names[index].iter().skip(1).any(fits)).collect();
    if !members.is_empty() && (*unit == Unit::Group || own.is_empty()) {
        return if members.contains(&from) { Vec::new() } else { members };
    }
    // Where each phase counts from one, the number means the step of the same phase.
    let near = own.iter().find(|&&index| names[index].get(1..) == names[from].get(1..));
    near.or(own.first()).copied().into_iter().collect()
}

fn references(text: &str) -> Vec<(Unit, String)> {
    let mut found = Vec::new();
    let mut is_code = false;
    for line in text.lines().filter(|line| {
        is_code ^= line.trim_start().starts_with("```");
        !is_code && line.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    }) {
        for clause in line.split(". ").flat_map(|sentence| sentence.split([';', '。', '|'])) {
            if words::states_dependency(clause) {
                read_clause(clause, &mut found);
            }
        }
    }
    found
}

fn read_clause(clause: &str, found: &mut Vec<(Unit, String)>) {
    let tokens = tokens(clause);
    // In Japanese and Korean the verb comes last.
    let is_verb_last = ["依存", "의존"].iter().any(|verb| clause.contains(verb));
    let (mut is_stated, mut unit, mut distance, mut is_range) = (is_verb_last, None, 0, false);
    for (index, &token) in tokens.iter().enumerate() {
        let lower = token.to_lowercase();
        let number = label::number(token)
            .filter(|(_, rest)| rest.is_empty() && token != "a")
            .map(|(number, _)| number);
        if words::states_dependency(token) {
            let next = tokens.get(index + 1).map_or(String::new(), |next| next.to_lowercase());
            let is_denied = tokens[index.saturating_sub(2)..index]
                .iter()
                .any(|word| ["no", "not", "t"].contains(&&*word.to_lowercase()));
            // "Required by step 3" points the other way, and "requires 2 tables" nowhere.
            is_stated = !(is_denied || lower == "required" && ["by", "for", "before"].contains(&&*next));
            let takes_numbers =
                lower.starts_with("depend") || lower == "blocked" || token.starts_with(words::is_dense);
            (unit, distance) = (takes_numbers.then_some(Unit::Bare), 0);
        } else if let (true, Some(unit), Some(number)) = (is_stated, unit, number) {
            let last = found.last().filter(|_| is_range).map(|(_, last)| last.clone());
            let ends = number.split_once('-').or(last.as_deref().map(|last| (last, &*number)));
            let range = ends.and_then(|(from, to)| Some(from.parse::<usize>().ok()?..=to.parse().ok()?));
            found.extend(
                range.into_iter().flatten().take(LONGEST_RANGE).map(|number| (unit, number.to_string())),
            );
            found.push((unit, number.trim_start_matches('t').to_owned()));
            is_range = false;
        } else if let named @ (Unit::Step | Unit::Group) = words::unit(token) {
            unit = (distance <= 3 || is_verb_last).then_some(named);
        } else if ["–", "~", "to", "through", "bis"].contains(&&*lower) {
            is_range = true;
        } else if !["on", "by", "and", "und", "y", "e", "et", "и", "von", "de", "と", "和"].contains(&&*lower)
        {
            (unit, distance) = (None, distance + 1);
        }
    }
}

/// Words and numbers, also where a script puts no space between them.
fn tokens(clause: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for mut rest in clause.split_inclusive(|c: char| !c.is_alphanumeric() && !".-".contains(c)) {
        while let Some(first) = rest.chars().next() {
            let class = |c: char| (words::is_dense(c), c.is_alphanumeric() || ".-".contains(c));
            let (token, after) = rest.split_at(rest.find(|c| class(c) != class(first)).unwrap_or(rest.len()));
            tokens.extend(
                Some(token.trim_matches(['.', '-']))
                    .filter(|token| token.contains(|c: char| c.is_alphanumeric() || "–~".contains(c))),
            );
            rest = after;
        }
    }
    tokens
}
