//! The writes that turn one set of blocks into another, in an order in which no block ever names a missing one.

use tfwasm_sdk::Map;
use tfwasm_sdk::prelude::*;

use super::configuration::{Arguments, Group, differences, is_named_in};
use crate::api::text;
use crate::blocks::{Kind, Members, references};

pub struct Edit<'a> {
    pub members: &'a Members,
    pub name: String,
    pub action: Action,
}

pub enum Action {
    Add(Map),
    Change(Map),
    Remove,
    /// A backend joins a director.
    Join(String),
    Leave(String),
}

pub fn between<'a>(groups: &'a [Group], held: &Arguments, wanted: &Arguments) -> Vec<Edit<'a>> {
    let interim = without_replaced(groups, held, wanted);
    let mut edits = in_order(groups, held, &interim);
    edits.extend(in_order(groups, &interim, wanted));
    edits
}

/// Whether Fastly cannot make this change in place, or no source says how it would.
fn needs_replacing(kind: &Kind, old: &Value, new: &Value) -> bool {
    let is_cleared = |member: &str| !old[member].is_empty() && new[member].is_empty();
    match kind.name {
        "condition" => old["type"] != new["type"],
        "dictionary" => old["write_only"] != new["write_only"],
        "healthcheck" => is_cleared("headers"),
        "request_setting" => is_cleared("xff"),
        "rate_limiter" => old.entries().keys().any(|member| is_cleared(member)),
        _ => false,
    }
}

/// The held blocks without those that must be made anew, and without any use of their names.
fn without_replaced(groups: &[Group], held: &Arguments, wanted: &Arguments) -> Arguments {
    let (mut interim, mut replaced) = (Arguments::new(), Vec::new());
    for (place @ (position, name), old) in held {
        let kind = groups[*position].members.kind;
        let mut block = old.clone();
        let dangling = references(old).filter(|named| replaced.contains(&(named.kind, named.name)));
        dangling.for_each(|named| block.set(named.member, ""));
        if wanted.get(place).into_iter().chain([&block]).any(|new| needs_replacing(kind, old, new)) {
            replaced.push((kind.name, name.as_str()));
        } else {
            interim.insert(place.clone(), block);
        }
    }
    interim
}

/// A removal goes first, to free its name and its place under Fastly's limits, unless the block is still named.
fn in_order<'a>(groups: &'a [Group], held: &Arguments, wanted: &Arguments) -> Vec<Edit<'a>> {
    let (mut edits, mut last) = (Vec::new(), Vec::new());
    let edit = |(position, key): &(usize, String), action| {
        let Group { members, blocks } = &groups[*position];
        let name = blocks.get(key).map_or(key.as_str(), |held| text(&held["name"])).into();
        Edit { members, name, action }
    };
    for place in held.keys().rev().filter(|place| !wanted.contains_key(place)) {
        let removal = edit(place, Action::Remove);
        if is_named_in(held, removal.members.kind, &removal.name) { &mut last } else { &mut edits }.push(removal);
    }
    for (place, new) in wanted {
        let old = held.get(place).unwrap_or(&Value::Null);
        let mut changes = differences(old.entries(), new.entries());
        changes.remove("backends");
        if old.is_null() {
            edits.push(edit(place, Action::Add(changes)));
        } else {
            // A dynamic snippet's content belongs to no version.
            if groups[place.0].members.kind.name == "dynamicsnippet" {
                changes.remove("content");
            }
            edits.extend((!changes.is_empty()).then(|| edit(place, Action::Change(changes))));
        }
        let only_in = |one: &Value, other: &Value| -> Vec<String> {
            let own = one["backends"].items().iter().filter(|name| !other["backends"].items().contains(name));
            own.map(|name| text(name).into()).collect()
        };
        edits.extend(only_in(new, old).into_iter().map(|backend| edit(place, Action::Join(backend))));
        edits.extend(only_in(old, new).into_iter().map(|backend| edit(place, Action::Leave(backend))));
    }
    edits.extend(last);
    edits
}
