//! A mapping's text, changed so that its comments and layout stay.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use serde_json::Value as Json;
use tfwasm_core::text::excerpt;
use tfwasm_mapping::{FORMAT, Field, Mapping};
use tfwasm_system::files;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

/// These lead a line, and the description ends it.
const FIRST: [&str; 4] = ["request", "style", "type", "mode"];

/// Also serves for a manifest.
#[derive(Clone)]
pub struct MappingFile(DocumentMut);

/// TOML has no null.
fn to_toml(json: &Json) -> Option<Value> {
    Some(match json {
        Json::Null => return None,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map(Value::from).or(number.as_f64().map(Value::from))?,
        // JSON's escapes are TOML's too, and keep the text on one line.
        Json::String(text) => json.to_string().parse().unwrap_or_else(|_| text.into()),
        Json::Array(items) => items.iter().filter_map(to_toml).collect(),
        Json::Object(members) => {
            let mut members = Vec::from_iter(members);
            members.sort_by_key(|(key, _)| {
                (*key == "description", FIRST.iter().position(|first| first == key).unwrap_or(FIRST.len()))
            });
            members.into_iter().filter_map(|(key, member)| Some((key, to_toml(member)?))).collect()
        }
    })
}

impl MappingFile {
    pub(crate) fn new(
        description: &str,
        calls: Vec<(&str, Json)>,
        fields: &BTreeMap<String, Field>,
    ) -> Result<MappingFile> {
        let mut file = MappingFile(DocumentMut::new());
        file.set(&["format"], &FORMAT.into());
        file.set(&["description"], &description.into());
        calls.iter().for_each(|(key, call)| file.set(&[key], call));
        let top_of = |path: &String| fields.get(path.split('.').next().unwrap_or_default());
        let mut ordered = Vec::from_iter(fields);
        ordered.sort_by_key(|(path, _)| {
            top_of(path).map(|top| (!top.path_only, !top.options.is_argument(), top.options.is_computed()))
        });
        for (path, field) in ordered {
            file.set(&["attributes", path], &serde_json::to_value(field)?);
        }
        Ok(file)
    }

    pub fn parse(text: &str) -> Result<MappingFile> {
        Ok(MappingFile(text.replace("\r\n", "\n").parse()?))
    }

    pub fn mapping(&self) -> Result<Mapping> {
        let mapping: Mapping = files::parse_toml(&self.to_string(), FORMAT)?;
        mapping.check().map_err(|fault| anyhow!(fault)).map(|()| mapping)
    }

    /// All that it says, without its layout.
    pub fn json(&self) -> Result<Json> {
        toml::from_str(&self.to_string()).context("it is not valid TOML")
    }

    /// The table that has the last key. A list stands for its first element, and a request's line for a table with it.
    fn table(&mut self, path: &[&str]) -> Option<&mut dyn TableLike> {
        let mut table: &mut dyn TableLike = self.0.as_table_mut();
        for (depth, key) in path.iter().enumerate() {
            let empty = if depth == 0 { Item::Table(Table::new()) } else { InlineTable::new().into() };
            table = match table.entry(key).or_insert(empty) {
                Item::Table(inner) => inner,
                Item::ArrayOfTables(tables) => tables.get_mut(0)?,
                Item::Value(value) => {
                    let value = if value.is_array() { value.as_array_mut()?.get_mut(0)? } else { value };
                    if value.is_str() {
                        *value = InlineTable::from_iter([("request", value.clone().decorated("", ""))]).into();
                    }
                    value.as_inline_table_mut()?
                }
                Item::None => return None,
            };
        }
        Some(table)
    }

    /// Null removes the key.
    pub fn set(&mut self, path: &[&str], json: &Json) {
        let Some((key, table)) = path.split_last().and_then(|(key, above)| Some((key, self.table(above)?))) else {
            return;
        };
        match (to_toml(json), table.get_mut(key)) {
            (Some(value), Some(place)) => *place = value.into(),
            (Some(value), None) => drop(table.insert(key, value.into())),
            (None, _) => drop(table.remove(key)),
        }
        // Only the line's own table is tidied, since that would also drop the comments of a section.
        if path.len() > 2 || path.len() == 2 && self.0.get(path[0]).is_some_and(Item::is_value) {
            let description = self.table(&path[..path.len() - 1]).and_then(|table| table.remove("description"));
            let Some(table) = self.table(&path[..path.len() - 1]) else { return };
            description.into_iter().for_each(|description| _ = table.insert("description", description));
            table.fmt();
        }
    }

    /// Adds a comment above a key, or above its table if the key has gone.
    pub fn explain(&mut self, path: &[&str], reason: &str) {
        let line = format!("# {}\n", excerpt(reason, 2000));
        let extend = |decor: &mut toml_edit::Decor, default| {
            let before = decor.prefix().and_then(|prefix| prefix.as_str()).unwrap_or(default).to_owned();
            if !before.contains(&line) {
                decor.set_prefix(before + &line);
            }
        };
        let Some((key, above)) = path.split_last() else { return };
        let section = above.iter().try_fold(self.0.as_table_mut(), |table, key| table.get_mut(key)?.as_table_mut());
        let Some(section) = section else { return self.explain(above, reason) };
        match section.get_key_value_mut(key) {
            Some((_, Item::Table(own))) => extend(own.decor_mut(), "\n"),
            Some((_, Item::ArrayOfTables(own))) => {
                own.iter_mut().take(1).for_each(|first| extend(first.decor_mut(), "\n"))
            }
            Some((mut key, _)) => extend(key.leaf_decor_mut(), ""),
            None => extend(section.decor_mut(), "\n"),
        }
    }

    /// Takes an attribute out with its members, and out of every rule and sample.
    pub fn remove_attribute(&mut self, path: &str) {
        let json = self.json().unwrap_or_default();
        let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
        for (other, field) in crate::document::entries(&json["attributes"]) {
            if other == path || other.starts_with(&format!("{path}.")) {
                self.set(&["attributes", other], &Json::Null);
                continue;
            }
            for rule in ["conflicts_with", "changes_with"]
                .into_iter()
                .filter(|_| other.rsplit_once('.').map_or("", |(above, _)| above) == parent)
            {
                let names = crate::document::items(&field[rule]);
                if names.contains(&name.into()) {
                    self.set(
                        &["attributes", other, rule],
                        &names.iter().filter(|kept| *kept != name).cloned().collect(),
                    );
                }
            }
        }
        for table in ["sample", "sample_update"].into_iter().filter(|table| json[table].get(path).is_some()) {
            self.set(&[table, path], &Json::Null);
        }
    }
}

impl std::fmt::Display for MappingFile {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(out)
    }
}
