//! The blocks of one version: what Fastly holds, and what it is to hold.

use tfwasm_sdk::Map;
use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use crate::api::{API, Fastly, is_on};
use crate::blocks::{Kind, Members, references};

/// The blocks of one kind, by their keys.
pub struct Group {
    pub members: Members,
    pub blocks: BTreeMap<String, Value>,
}

pub fn fetch(fastly: &Fastly, version: &UrlPath, kinds: impl Iterator<Item = &'static Kind>) -> Result<Vec<Group>> {
    let mut groups = Vec::new();
    let (mut path, mut listed) = ("", Vec::<Value>::new());
    for kind in kinds {
        // The two kinds of snippet share a list.
        if kind.path != path {
            (path, listed) = (kind.path, fastly.fetch(API.get(version.join(kind.path)))?);
        }
        let members = Members::of(kind);
        let own = listed.iter().filter(|block| is_on(&block["dynamic"]) == (kind.name == "dynamicsnippet"));
        let blocks = own.map(|block| Ok((kind.key(block), members.parse(block)?))).collect::<Result<_>>()?;
        groups.push(Group { members, blocks });
    }
    Ok(groups)
}

/// The arguments of some blocks, by the position of their group and their key.
pub type Arguments = BTreeMap<(usize, String), Value>;

pub fn held_arguments(groups: &[Group]) -> Result<Arguments> {
    let mut held = Arguments::new();
    for (position, Group { members, blocks }) in groups.iter().enumerate() {
        for (key, block) in blocks {
            held.insert((position, key.clone()), Value::Map(members.arguments(block)?));
        }
    }
    Ok(held)
}

/// What Fastly holds, with only the changes from the state to the plan made to it. So whatever another tool has
/// changed since the plan stays, and a change that is there already is not sent again.
pub fn merge(groups: &[Group], held: &Arguments, prior: &Value, plan: &Value) -> Result<Arguments> {
    let mut wanted = held.clone();
    for (position, Group { members, .. }) in groups.iter().enumerate() {
        let (before, after) = (members.kind.blocks_in(prior), members.kind.blocks_in(plan));
        for key in before.keys().filter(|key| !after.contains_key(*key)) {
            wanted.remove(&(position, key.clone()));
        }
        for (key, block) in after {
            let old = before.get(&key).map(|old| members.arguments(old)).transpose()?.unwrap_or_default();
            let new = members.arguments(block)?;
            let changes = differences(&old, &new);
            if !changes.is_empty() {
                let block = wanted.entry((position, key)).or_insert(Value::Map(new));
                changes.into_iter().for_each(|(name, value)| block.set(&name, value));
            }
        }
    }
    Ok(wanted)
}

pub fn differences(old: &Map, new: &Map) -> Map {
    let changed = new.iter().filter(|(name, value)| old.get(*name) != Some(value));
    changed.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub fn is_named_in(blocks: &Arguments, kind: &Kind, name: &str) -> bool {
    let can_be_named = matches!(kind.name, "condition" | "healthcheck" | "backend" | "response_object" | "dictionary");
    can_be_named && blocks.values().flat_map(references).any(|named| named.kind == kind.name && named.name == name)
}
