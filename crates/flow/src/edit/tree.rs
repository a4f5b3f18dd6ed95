//! Changing keys of the TOML tree so that the rest of the file, comments included, stays as it is.

use serde_json::Value as Json;
use toml_edit::{DocumentMut, InlineTable, Item, Key, Table, TableLike, Value};

use super::{EditError, refuse};

/// The top-level tables, in the order in which new ones are written.
const SECTIONS: [&str; 9] =
    ["parameters", "parameter_sets", "storage", "services", "groups", "processors", "connections", "notes", "layout"];

/// Those that hold values. The others hold a table for each entry.
const FLAT_SECTIONS: [&str; 3] = ["parameters", "storage", "layout"];

const MAX_PATH_KEYS: usize = 8;

pub(super) struct Tree(pub DocumentMut);

/// Whether the key at this path is written as a `[header]`.
fn has_header(path: &[&str]) -> bool {
    match path {
        [section] => SECTIONS.contains(section),
        [section, _] => SECTIONS.contains(section) && !FLAT_SECTIONS.contains(section),
        _ => false,
    }
}

impl Tree {
    pub fn get(&self, path: &[&str]) -> Option<&Item> {
        path.iter().try_fold(self.0.as_item(), |item, key| item.as_table_like()?.get(key))
    }

    fn get_mut(&mut self, path: &[&str]) -> Option<&mut Item> {
        path.iter().try_fold(self.0.as_item_mut(), |item, key| item.as_table_like_mut()?.get_mut(key))
    }

    pub fn has(&self, path: &[&str]) -> bool {
        self.get(path).is_some()
    }

    pub fn text(&self, path: &[&str]) -> Option<&str> {
        self.get(path)?.as_str()
    }

    pub fn texts(&self, path: &[&str]) -> Vec<String> {
        let items = self.get(path).and_then(Item::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).map(str::to_owned).collect()
    }

    pub fn keys(&self, path: &[&str]) -> Vec<String> {
        let table = self.get(path).and_then(Item::as_table_like);
        table.iter().flat_map(|table| table.iter()).map(|(key, _)| key.to_owned()).collect()
    }

    /// Makes the tables on the way. `null` unsets.
    pub fn set(&mut self, path: &[&str], value: impl Into<Json>) -> Result<(), EditError> {
        if path.len() > MAX_PATH_KEYS {
            return refuse("No key of a flow lies that deep.");
        }
        let is_dotted = matches!(
            path,
            [_, _, "properties" | "dynamic" | "members" | "unresolved"]
                | [_, _, "members", _]
                | [_, _, "members", _, "properties" | "dynamic"]
        );
        match value.into() {
            Json::Null => self.unset(path),
            Json::Object(entries) if has_header(path) || is_dotted => {
                let table = self.table(path)?;
                let stale = table.iter().map(|(key, _)| key.to_owned());
                for key in stale.filter(|key| !entries.contains_key(key)).collect::<Vec<_>>() {
                    table.remove(&key);
                }
                for (key, value) in entries {
                    self.set(&[path, &[key.as_str()]].concat(), value)?;
                }
            }
            value => self.put(path, Item::Value(to_toml(&value)?))?,
        }
        Ok(())
    }

    /// Sets a list, or unsets it if it is empty.
    pub fn set_list(&mut self, path: &[&str], items: Vec<String>) -> Result<(), EditError> {
        self.set(path, Some(items).filter(|items| !items.is_empty()))
    }

    pub fn put(&mut self, path: &[&str], mut item: Item) -> Result<(), EditError> {
        let Some((key, parents)) = path.split_last() else {
            return refuse("The path is empty.");
        };
        let table = self.table(parents)?;
        if let (Some(Item::Value(old)), Item::Value(new)) = (table.get_mut(key), &mut item) {
            *new.decor_mut() = old.decor().clone();
            std::mem::swap(old, new);
            return Ok(());
        }
        table.insert(key, item);
        self.tidy_inline(parents);
        Ok(())
    }

    /// Evens the spaces in `{ … }` after a key came or went, unless it spans lines.
    fn tidy_inline(&mut self, path: &[&str]) {
        let inline = self.get_mut(path).and_then(Item::as_inline_table_mut);
        if let Some(table) = inline.filter(|table| !table.to_string().contains('\n')) {
            table.fmt();
        }
    }

    fn table(&mut self, path: &[&str]) -> Result<&mut dyn TableLike, EditError> {
        if let Some((key, parents)) = path.split_last().filter(|_| !self.has(path)) {
            let mut table = Table::new();
            table.set_dotted(!has_header(path));
            if parents.is_empty() {
                table.set_implicit(!FLAT_SECTIONS.contains(key));
                table.set_position(Some(self.position_for(key)));
            }
            self.table(parents)?.insert(key, Item::Table(table));
        }
        match self.get_mut(path).and_then(Item::as_table_like_mut) {
            Some(table) => Ok(table),
            None => refuse(format!("`{}` is not a table.", path.join("."))),
        }
    }

    /// A new section goes after the last table of the sections that come before it.
    fn position_for(&self, section: &str) -> isize {
        fn last(item: &Item) -> Option<isize> {
            let table = item.as_table()?;
            table.iter().filter_map(|(_, item)| last(item)).chain(table.position()).max()
        }
        let earlier = SECTIONS.iter().take_while(|name| **name != section);
        earlier.filter_map(|name| last(self.0.get(name)?)).max().unwrap_or(-1)
    }

    /// Also removes the tables that this leaves empty, but no entry and no comment.
    pub fn unset(&mut self, path: &[&str]) {
        let Some((key, parents)) = path.split_last() else {
            return;
        };
        let Some(parent) = self.get_mut(parents) else {
            return;
        };
        let has_comment = parent.as_table().is_some_and(has_comment);
        let Some(table) = parent.as_table_like_mut() else {
            return;
        };
        let is_entry = parents.len() == 2 && has_header(parents);
        if table.remove(key).is_some() && table.is_empty() && !is_entry && !has_comment {
            self.unset(parents);
        }
        self.tidy_inline(parents);
    }

    /// Keeps the key's place among its neighbours.
    pub fn rename(&mut self, parents: &[&str], old: &str, new: &str) {
        let keys = self.keys(parents);
        let Some(table) = self.get_mut(parents).and_then(Item::as_table_like_mut) else {
            return;
        };
        for name in keys.iter().skip_while(|name| *name != old) {
            let (Some(mut key), Some(item)) = (table.key(name).cloned(), table.remove(name)) else {
                continue;
            };
            if name == old {
                key = Key::new(new).with_leaf_decor(key.leaf_decor().clone());
            }
            table.entry_format(&key).or_insert(item);
        }
    }

    /// Copies an entry of a section of another tree, with its comments.
    pub fn adopt(&mut self, from: &Tree, section: &str, id: &str, new_id: &str) -> Result<(), EditError> {
        fn unplace(table: &mut Table) {
            table.set_position(None);
            for inner in table.iter_mut().filter_map(|(_, item)| item.as_table_mut()) {
                unplace(inner);
            }
        }
        let Some(item) = from.get(&[section, id]).cloned() else {
            return Ok(());
        };
        if !has_header(&[section, id]) {
            return self.put(&[section, new_id], item);
        }
        let Ok(mut table) = item.into_table() else {
            return Ok(());
        };
        unplace(&mut table);
        table.set_dotted(false);
        table.set_implicit(false);
        if !has_comment(&table) {
            table.decor_mut().clear();
        }
        self.put(&[section, new_id], Item::Table(table))
    }
}

fn has_comment(table: &Table) -> bool {
    let decor = [table.decor().prefix(), table.decor().suffix()];
    decor.into_iter().flatten().any(|text| text.as_str().is_some_and(|text| text.contains('#')))
}

fn to_toml(value: &Json) -> Result<Value, EditError> {
    Ok(match value {
        Json::String(text) => text.into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => match number.to_string().parse() {
            Ok(number) => number,
            Err(_) => return refuse(format!("{number} is too large. Write it as text.")),
        },
        Json::Array(items) => Value::Array(items.iter().map(to_toml).collect::<Result<_, _>>()?),
        Json::Object(entries) => {
            let mut table = InlineTable::new();
            for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
                table.insert(key, to_toml(value)?);
            }
            table.into()
        }
        Json::Null => return refuse("A list cannot hold an empty value."),
    })
}
