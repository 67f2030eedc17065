//! Edits people's TOML in place, with the calls and the paths of [`super::jsonc`].

use serde_json::Value;
use similar::{Algorithm, ChangeTag, capture_diff_slices};
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Key, RawString, Table};

use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Document {
    original: String,
    tree: DocumentMut,
    value: Value,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self> {
        let plain = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let value = super::parse_toml(&plain)?;
        let ended = if plain.is_empty() || plain.ends_with('\n') { plain } else { plain + "\n" };
        Ok(Self { original: text.to_owned(), tree: ended.parse().map_err(Error::new)?, value })
    }

    /// The whole file. The library forgets line ends and the byte order mark, so they are put back.
    pub fn text(&self) -> String {
        let original = self.original.trim_start_matches('\u{feff}');
        let mut text = self.original[..self.original.len() - original.len()].to_owned();
        let edited = self.tree.to_string();
        if original.contains("\r\n") {
            let typed: Vec<_> = original.split_inclusive('\n').collect();
            let (old, new): (Vec<_>, Vec<_>) = (original.lines().collect(), edited.lines().collect());
            for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
                for change in step.iter_changes(&old, &new).filter(|change| change.tag() != ChangeTag::Delete)
                {
                    match change.old_index().map(|index| typed[index]).filter(|line| line.ends_with('\n')) {
                        Some(line) => text += line,
                        None => text.extend([change.value(), "\r\n"]),
                    }
                }
            }
        } else {
            text += &edited;
        }
        if !original.is_empty() && !original.ends_with('\n') {
            text.truncate(text.trim_end_matches(['\r', '\n']).len());
        }
        text
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn get(&self, path: &[&str]) -> Option<&Value> {
        super::jsonc::value_at(&self.value, path)
    }

    /// Appends to the array at `path`, which is added if it is absent.
    pub fn push(&mut self, path: &[&str], value: &Value) -> Result<()> {
        match self.get(path).map(|items| items.as_array().map(Vec::len)) {
            Some(Some(len)) if len > 0 => self.set(&[path, &[&len.to_string()]].concat(), value),
            Some(None) => Err(mismatch(path)),
            _ => self.set(path, &serde_json::json!([value])),
        }
    }

    /// Replaces the value at `path`, or adds it with any tables that lead to it.
    pub fn set(&mut self, path: &[&str], value: &Value) -> Result<()> {
        self.place(path, value, true)
    }

    /// As [`Self::set`], but a table is written on one line.
    pub fn set_inline(&mut self, path: &[&str], value: &Value) -> Result<()> {
        self.place(path, value, false)
    }

    fn place(&mut self, path: &[&str], value: &Value, headers: bool) -> Result<()> {
        let Some((key, parent)) = path.split_last() else { return Err(mismatch(path)) };
        let Some(container) = find(self.tree.as_item_mut(), parent) else {
            return self.set(parent, &serde_json::json!({ *key: value }));
        };
        let mut item = match container {
            Item::Table(table) if headers && !table.is_dotted() => block(value, path.len()),
            Item::ArrayOfTables(_) => block(value, 1),
            _ => Item::Value(inline(value)),
        };
        let is_block = !item.is_value();
        match (child(container, key), &mut item) {
            (Some(Item::Value(old)), _) => {
                let decor = old.decor().clone();
                *old = inline(value);
                *old.decor_mut() = decor;
            }
            (Some(old), _) => *old = item,
            (None, _) => {
                // An appended table follows the whole file; an appended element follows its array.
                let last = is_block && !parent.iter().any(|key| key.parse::<usize>().is_ok());
                if last {
                    self.open_at_end(&mut item);
                }
                let container = find(self.tree.as_item_mut(), parent).ok_or_else(|| mismatch(parent))?;
                append(container, key, item).ok_or_else(|| mismatch(parent))?;
            }
        }
        let slot = descend(&mut self.value, parent).ok_or_else(|| mismatch(parent))?;
        match (slot, key.parse::<usize>()) {
            (Value::Array(items), Ok(index)) if index < items.len() => items[index] = value.clone(),
            (Value::Array(items), _) => items.push(value.clone()),
            (table, _) => table[*key] = value.clone(),
        }
        Ok(())
    }

    /// Removes a key or an element. Comments on the lines above it stay.
    pub fn remove(&mut self, path: &[&str]) -> Result<()> {
        let Some((key, parent)) = path.split_last() else { return Ok(()) };
        let index = key.parse::<usize>().unwrap_or(usize::MAX);
        self.lift_comment(parent, key);
        let mut removed = match find(self.tree.as_item_mut(), parent) {
            Some(Item::ArrayOfTables(tables)) if index < tables.len() => Item::Table(tables.remove(index)),
            Some(Item::Value(toml_edit::Value::Array(items))) if index < items.len() => {
                items.remove(index).into()
            }
            Some(container) => {
                container.as_table_like_mut().and_then(|table| table.remove(key)).unwrap_or_default()
            }
            None => return Ok(()),
        };
        let mut comments = Vec::new();
        each_header(&mut removed, |table| comments.push((table.position(), prefix(table))));
        for (position, above) in comments.into_iter().rev().filter(|(_, above)| above.contains('#')) {
            self.keep_comment(
                position,
                above.strip_suffix("\n\n").map_or(above.clone(), |text| format!("{text}\n")),
            );
        }
        match descend(&mut self.value, parent) {
            Some(Value::Array(items)) if index < items.len() => drop(items.remove(index)),
            Some(Value::Object(map)) => drop(map.shift_remove(*key)),
            _ => {}
        }
        Ok(())
    }

    /// Places new tables after all that the file holds, its closing comments included.
    fn open_at_end(&mut self, item: &mut Item) {
        let mut last = 0;
        each_header(self.tree.as_item_mut(), |table| last = last.max(table.position().unwrap_or(0)));
        let closing = self.tree.trailing().as_str().unwrap_or_default().to_owned();
        let mut above =
            Some(if self.tree.is_empty() && closing.is_empty() { closing } else { closing + "\n" });
        each_header(item, |table| {
            last += 1;
            table.set_position(Some(last));
            table.decor_mut().set_prefix(above.take().unwrap_or_else(|| "\n".into()));
        });
        self.tree.set_trailing(above.unwrap_or_default());
    }

    /// Hands the comment above a key to whatever follows that key.
    fn lift_comment(&mut self, parent: &[&str], key: &str) -> Option<()> {
        let table = find(self.tree.as_item_mut(), parent)?.as_table_mut()?;
        let above =
            |key: &Key| key.leaf_decor().prefix().and_then(RawString::as_str).unwrap_or_default().to_owned();
        let (comment, position) =
            (table.key(key).map(above).filter(|text| text.contains('#'))?, table.position());
        let next =
            table.iter().skip_while(|(name, _)| *name != key).skip(1).find(|(_, item)| item.is_value());
        match next.map(|(name, _)| name.to_owned()) {
            Some(next) => {
                let joined = comment + &above(table.key(&next)?);
                table.key_mut(&next)?.leaf_decor_mut().set_prefix(joined);
            }
            None => self.keep_comment(position, comment),
        }
        Some(())
    }

    /// Hands a removed table's comment to the table after it, or to the end of the file.
    fn keep_comment(&mut self, position: Option<isize>, comment: String) {
        let mut later = Vec::new();
        each_header(self.tree.as_item_mut(), |table| {
            later.extend(table.position().filter(|&at| Some(at) > position))
        });
        match later.into_iter().min() {
            Some(next) => each_header(self.tree.as_item_mut(), |table| {
                if table.position() == Some(next) {
                    let above = format!("{comment}{}", prefix(table));
                    table.decor_mut().set_prefix(above);
                }
            }),
            None => {
                let closing = comment + self.tree.trailing().as_str().unwrap_or_default();
                self.tree.set_trailing(closing);
            }
        }
    }
}

fn prefix(table: &Table) -> String {
    table.decor().prefix().and_then(RawString::as_str).unwrap_or_default().to_owned()
}

/// Visits the tables that have a `[header]` line, outer before inner.
fn each_header(item: &mut Item, visit: impl FnMut(&mut Table)) {
    struct Headers<F>(F);
    impl<F: FnMut(&mut Table)> VisitMut for Headers<F> {
        fn visit_table_mut(&mut self, table: &mut Table) {
            if !table.is_dotted() && (!table.is_implicit() || !table.get_values().is_empty()) {
                self.0(table);
            }
            visit_mut::visit_table_mut(self, table);
        }
    }
    Headers(visit).visit_item_mut(item);
}

fn child<'a>(item: &'a mut Item, key: &str) -> Option<&'a mut Item> {
    if item.is_table_like() {
        item.as_table_like_mut()?.get_mut(key)
    } else {
        item.get_mut(key.parse::<usize>().ok()?)
    }
}

fn find<'a>(root: &'a mut Item, path: &[&str]) -> Option<&'a mut Item> {
    path.iter().try_fold(root, |item, key| child(item, key))
}

fn append(container: &mut Item, key: &str, item: Item) -> Option<()> {
    match container {
        Item::ArrayOfTables(tables) => tables.push(item.into_table().ok()?),
        Item::Value(toml_edit::Value::Array(items)) if key.parse::<usize>().is_ok() => {
            items.push(item.into_value().ok()?)
        }
        _ => drop(container.as_table_like_mut()?.insert(key, item)),
    }
    Some(())
}

/// The two outer levels of objects, and arrays of objects, get headers; all else is written inline.
fn block(value: &Value, depth: usize) -> Item {
    match value {
        Value::Object(map) if depth <= 2 => {
            let mut table: Table = present(map).map(|(key, value)| (key, block(value, depth + 1))).collect();
            table.set_implicit(!table.is_empty());
            Item::Table(table)
        }
        Value::Array(items) if !items.is_empty() && items.iter().all(Value::is_object) => {
            let element = |item| {
                block(item, 2).into_table().ok().map(|mut table| {
                    table.set_implicit(false);
                    table
                })
            };
            Item::ArrayOfTables(items.iter().filter_map(element).collect::<ArrayOfTables>())
        }
        _ => Item::Value(inline(value)),
    }
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Null => "".into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into)
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(map) => {
            present(map).map(|(key, value)| (key, inline(value))).collect::<InlineTable>().into()
        }
    }
}

/// TOML has no null.
fn present(map: &serde_json::Map<String, Value>) -> impl Iterator<Item = (&str, &Value)> {
    map.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.as_str(), value))
}

fn mismatch(path: &[&str]) -> Error {
    Error::new(format!("`{}` has the wrong type", path.join(".")))
        .hint("correct the file, then run the command again")
}

fn descend<'a>(root: &'a mut Value, path: &[&str]) -> Option<&'a mut Value> {
    path.iter().try_fold(root, |value, key| match value {
        Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
        _ => value.get_mut(key),
    })
}
