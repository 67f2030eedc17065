//! Chooses one candidate, or none. Plans often list the same work twice, and list much that is no work.
//!
//! The weights were fitted to some 1,100 model-labelled plans, then adjusted by rule of thumb. `docs/plans.md` says how they did on others.

use foldhash::HashMap;

use super::candidates::{Candidate, Form, Pick};
use super::chapters::Chapters;
use super::outline::Entry;
use super::run::{Member, Run};
use super::words::{self, Role, Unit};

/// The steps of the candidate with the most for it, if that outweighs what is against it.
pub fn choose(chapters: &Chapters<'_>, text: &str) -> Vec<Pick> {
    let candidates = chapters.candidates();
    let runs: Vec<Run<'_>> = candidates.iter().map(|candidate| Run::new(chapters, candidate, text)).collect();
    let longest = longest_runs(&runs);
    // Areas are the last resort, so their size and place do not count.
    let areas = Candidate { members: chapters.areas(), form: Form::Areas };
    let of_areas = by_form(&Run::new(chapters, &areas, text));
    let is_detail = |run: &Run<'_>| of_areas > 0.0 && run.is_list_within(&areas);
    let weighed = runs.iter().filter(|run| !is_ruled_out(run) && !is_detail(run)).map(|run| {
        let Candidate { members, form } = run.candidate;
        let steps = chapters.cut(run.candidate);
        let lengths =
            members.iter().map(|&pick| chapters.entry(pick)).map(|entry| entry.body.end - entry.start);
        let is_in_longer = |&pick: &Pick| longest.get(&(*form, pick)).is_some_and(|&len| len > members.len());
        let by_size = weigh([
            (3.1, lengths.sum::<usize>() as f32 / text.len() as f32),
            (-2.2, members.iter().all(is_in_longer).into()),
            (-1.5, (steps.len() == 1).into()),
            (-1.2, chapters.is_uneven(&steps).into()),
        ]);
        (by_size + by_form(run) + by_place(run) + by_wording(run), steps)
    });
    let best = weighed.chain([(of_areas, areas.members.clone())]).rev().max_by(|a, b| a.0.total_cmp(&b.0));
    let mut steps = best
        .filter(|(weight, _)| *weight > 0.0)
        .map(|(_, steps)| chapters.with_unnumbered(steps))
        .unwrap_or_default();
    steps.retain(|&pick| !leaves_its_file_alone(chapters.entry(pick), text));
    steps
}

/// Plans list a file among their changes to say that it needs none.
fn leaves_its_file_alone(entry: &Entry, text: &str) -> bool {
    let (name, said) =
        entry.text.split_once(['—', '–', ':']).unwrap_or((&entry.text, &text[entry.body.clone()]));
    words::names_file(name) && !words::is_order(name) && words::says_unchanged(said)
}

/// For each member, the length of the longest run of one kind that it is in.
fn longest_runs(runs: &[Run<'_>]) -> HashMap<(Form, Pick), usize> {
    let mut longest = HashMap::default();
    for Candidate { members, form } in runs.iter().filter(|run| run.is_of_one_kind()).map(|run| run.candidate)
    {
        for &pick in members {
            let len = longest.entry((*form, pick)).or_default();
            *len = members.len().max(*len);
        }
    }
    longest
}

/// Checks, context, lists of files and the details of a step are never steps, however they look.
fn is_ruled_out(run: &Run<'_>) -> bool {
    let (chapters, form) = (run.chapters, run.candidate.form);
    let is_called = |index: usize| chapters.is_numbered[index] && chapters.unit(index) != Some(Unit::Bare);
    let is_path = |member: &Member<'_>| words::length(member.title) == 1 && words::names_code(member.title);
    let lists_files = || {
        run.mostly(|member| member.setting == Role::Files && member.caption != Role::Steps)
            && !run.details_files()
            || (form != Form::Boxes
                && run.members.iter().all(|member| is_path(member) && !member.is_in_table_of_steps))
    };
    run.mostly(|member| member.setting == Role::Checks)
        || run.mostly(|member| member.caption >= Role::Files && !member.is_in_table_of_steps)
        || (run.mostly(|member| member.setting == Role::Background) && !run.is_misfiled_work())
        || (run.mostly(|member| chapters.outline.upward(member.section).any(is_called))
            && !run.is_closing_list())
        || (form.is_list() && lists_files())
}

fn by_form(run: &Run<'_>) -> f32 {
    let called = |unit| run.share(|member| member.unit == Some(unit));
    let names_code = || run.share(|member| words::names_code(member.title));
    let on_top = run.share(|member| member.depth == 0);
    match run.candidate.form {
        Form::NumberedHeadings => weigh([
            (0.8, ALWAYS),
            (3.0, called(Unit::Step)),
            (1.9, called(Unit::Group)),
            (1.2, called(Unit::Group) * on_top),
            (-1.7, run.share(|member| member.is_promoted && member.depth > 1)),
            (1.2, called(Unit::Named)),
            (0.5, names_code()),
            (-2.4, run.mixes_two_series().into()),
            (-2.1, run.has_phases_in_a_chapter().into()),
        ]),
        Form::Headings => weigh([
            (-3.6, ALWAYS),
            (2.3, names_code()),
            (1.2, run.share(|member| member.role <= Role::Work)),
            (-0.9, on_top),
            (1.2, run.share(|member| words::is_order(member.title))),
            (-2.3, run.is_design().into()),
        ]),
        Form::Areas => weigh([
            (-2.4, ALWAYS),
            (3.6, run.share(|member| member.opens_with_a_file)),
            (0.6, run.chapters.has_checks().into()),
        ]),
        Form::Boxes => {
            as_items(run)
                + weigh([
                    (4.6, run.is_closing_list().into()),
                    (1.7, run.share(|member| member.setting == Role::Steps)),
                    (-2.0, matches!(&run.members[..], [only] if only.entry.checked == Some(true)).into()),
                ])
        }
        Form::NumberedItems => {
            as_plain_items(run)
                + weigh([
                    (-0.9, ALWAYS),
                    (-2.1, run.starts_over().into()),
                    (
                        0.7,
                        run.share(|member| member.role == Role::Steps && words::names_order(member.heading)),
                    ),
                ])
        }
        Form::Rows => {
            as_plain_items(run)
                + weigh([
                    (-3.0, ALWAYS),
                    (3.0, run.share(|member| member.is_in_table_of_steps)),
                    (-2.5, run.share(Member::is_row_of_a_file)),
                ])
        }
        Form::Bullets => {
            as_plain_items(run)
                + weigh([
                    (-3.6, ALWAYS),
                    (3.1, called(Unit::Step)),
                    (2.0, called(Unit::Group) + called(Unit::Named) + called(Unit::Bare)),
                    (-3.0, run.joins_chapters_of_bullets().into()),
                ])
        }
        Form::Paragraphs => weigh([
            (-4.8, ALWAYS),
            (3.5, names_code()),
            (1.4, run.share(|member| words::names_changes(member.heading))),
        ]),
    }
}

fn as_items(run: &Run<'_>) -> f32 {
    weigh([
        (2.4, run.share(|member| member.role == Role::Steps)),
        (2.1, run.share(|member| member.depth == 0)),
        (-3.1, run.share(|member| words::names_checklist(member.heading))),
    ])
}

fn as_plain_items(run: &Run<'_>) -> f32 {
    as_items(run)
        + weigh([
            (0.9, run.share(|member| member.role == Role::Work && words::names_plan(member.heading))),
            (2.8, run.share(|member| words::names_changes(member.heading))),
            (1.3, run.share(|member| words::is_order(member.title))),
            (-2.0, run.share(|member| member.ends_a_sentence)),
            (-0.8, run.share(|member| member.depth > 1 && member.role > Role::Work)),
        ])
}

fn by_place(run: &Run<'_>) -> f32 {
    let set_in = |role| run.share(|member| member.setting == role);
    let nested = |share: f32| if run.is_closing_list() { 0.0 } else { share };
    let is_detail = |member: &Member<'_>| match member.is_called_step() {
        true => run.chapters.is_in_one_change(member.section),
        false => run.chapters.is_in_step(member.section),
    };
    let depth = if run.candidate.form == Form::NumberedHeadings { 0.5 } else { 1.0 };
    weigh([
        (3.7, set_in(Role::Steps)),
        (2.1, run.share(|member| member.caption == Role::Steps)),
        (1.2, set_in(Role::Work)),
        (0.6, run.share(|member| member.setting == Role::Files && !member.is_called_step())),
        (0.9, run.share(|member| words::names_implementation(member.heading))),
        (-1.4, run.share(|member| words::names_order(member.heading))),
        (-1.2, depth * nested(run.share(|member| member.depth > 1))),
        (-1.4, set_in(Role::Background)),
        (-1.2, run.share(|member| words::names_design(member.heading) && !words::names_file(member.title))),
        (-1.3, (run.changes(|member| member.setting) > 0).into()),
        (-2.9, nested(run.share(is_detail))),
    ])
}

fn by_wording(run: &Run<'_>) -> f32 {
    weigh([
        (2.2, run.runs_on().into()),
        (1.3, run.share(|member| member.gives_orders)),
        (-1.9, run.members[0].number.is_some_and(|(_, place)| place > 1).into()),
        (-1.4, run.follows_a_numbered_chapter().into()),
    ])
}

const ALWAYS: f32 = 1.0;

/// Each sign is a weight, and how far it holds, from 0 to 1.
fn weigh<const N: usize>(signs: [(f32, f32); N]) -> f32 {
    signs.into_iter().map(|(weight, share)| weight * share).sum()
}
