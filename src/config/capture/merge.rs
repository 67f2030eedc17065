//! Carries a change from one copy of a value to another.

use serde_json::Value;
use similar::{ChangeTag, MergeResolution, TextDiff, TextMerge};

/// `ours`, with whatever turned `base` into `theirs`. Null stands for absent.
pub fn three_way(ours: &Value, base: &Value, theirs: &Value) -> Value {
    match (ours, base, theirs) {
        _ if base == theirs => ours.clone(),
        (Value::Object(our_fields), Value::Object(_), Value::Object(their_fields)) => {
            let keys =
                our_fields.keys().chain(their_fields.keys().filter(|key| !our_fields.contains_key(*key)));
            let merged = keys.map(|key| (key.clone(), three_way(&ours[key], &base[key], &theirs[key])));
            Value::Object(merged.filter(|(_, value)| !value.is_null()).collect())
        }
        _ => theirs.clone(),
    }
}

/// The same for lines, and whether both sides changed one place, which then has both versions.
pub fn lines(ours: &str, base: &str, theirs: &str) -> (String, bool) {
    let merge = TextMerge::from_lines(base, ours, theirs);
    let texts = merge.regions().iter().map(|region| {
        let ours: String = region.ours_range().filter_map(|line| merge.ours_line(line)).collect();
        let theirs: String = region.theirs_range().filter_map(|line| merge.theirs_line(line)).collect();
        match region.resolution() {
            MergeResolution::Conflict => both(&ours, &theirs),
            MergeResolution::Theirs => theirs,
            _ => ours,
        }
    });
    (texts.collect(), merge.is_conflicted())
}

/// Versions of one text share their common lines; unlike texts follow each other whole.
fn both(ours: &str, theirs: &str) -> String {
    let [ours, theirs] =
        [ours, theirs].map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
    let diff = TextDiff::from_lines(&ours, &theirs);
    let has = |tag| diff.iter_all_changes().any(|line| line.tag() == tag && !line.value().trim().is_empty());
    if diff.ratio() > 0.5 || !has(ChangeTag::Insert) || !has(ChangeTag::Delete) {
        diff.iter_all_changes().map(|line| line.value()).collect()
    } else {
        format!("{}\n\n{theirs}", ours.trim_end())
    }
}
