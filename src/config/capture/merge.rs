//! Carries a change from one copy of a value to another.

use serde_json::Value;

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
