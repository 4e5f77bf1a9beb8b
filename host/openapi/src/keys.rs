//! Which attribute each parameter of a family's paths stands for.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use tfwasm_mapping::{Field, Leaf, Mapping, Shape, pointer};
use tfwasm_model::schema::Mode;

use crate::attributes::{Fields, IDENTIFYING, constrain, summary, typed};
use crate::document::{Document, Operation, text};
use crate::families::{Family, parameters, skeleton};
use crate::names::{noun, snake, unused};
use crate::node::Node;

/// For each parameter, by the skeleton of the path up to it, its attribute.
pub type Keys = BTreeMap<String, String>;

const GENERIC: [&str; 7] = ["id", "uid", "uuid", "name", "index", "key", "slug"];

/// A parameter of a path or a query, as a required argument.
pub fn argument(document: &Document, operation: Operation, place: &str, name: &str) -> Result<Field> {
    let declared = document.parameters(operation, place)?.into_iter().find(|parameter| parameter["name"] == name);
    let node =
        declared.map(|parameter| Node::of(document, parameter.get("schema").unwrap_or(parameter))).transpose()?;
    let mut field = Field::default();
    if let Some(node) = node.filter(Node::is_scalar) {
        field = typed(&node, false);
        constrain(&mut field, &node);
    }
    field.options.description = summary(declared.map_or("", |parameter| text(&parameter["description"])));
    field.example = field.example.or(declared
        .and_then(|parameter| parameter.get("example"))
        .filter(|example| !example.to_string().contains("${"))
        .cloned());
    (field.options.mode, field.options.replace, field.path_only) = (Mode::Required, true, true);
    Ok(field)
}

pub fn resolve(document: &Document, family: &Family, fields: &mut Fields) -> Result<Keys> {
    let mut keys = Keys::new();
    let given = parameters(family.create.path);
    for (name, place) in &given {
        let is_own = *place == skeleton(family.delete.path);
        let plain = snake(name);
        let is_vague = GENERIC.contains(&plain.as_str()) && !is_own || Mapping::is_reserved(&plain) || plain.is_empty();
        let own = if is_vague { snake(&format!("{}_{plain}", noun(place))) } else { plain };
        let own = unused(own, |name| keys.values().any(|taken| taken == name));
        let mut field = argument(document, family.create, "path", name)?;
        let listed = is_own.then(|| choose(fields, name, place, field.shape)).flatten();
        field.read =
            listed.filter(|listed| *listed != own).map(|listed| fields[&listed].field.clone().unwrap_or(listed));
        match fields
            .get_mut(&own)
            .filter(|same| same.shape.is_scalar() && same.options.is_argument() && !same.after_create)
        {
            Some(same) => {
                (same.options.mode, same.options.replace, same.options.unreturned) = (Mode::Required, true, false)
            }
            None => {
                fields.retain(|path, _| path.split('.').next() != Some(&own));
                fields.insert(own.clone(), field);
            }
        }
        keys.insert(place.clone(), own);
    }
    let all = parameters(family.delete.path);
    for (position, (name, place)) in all.iter().enumerate() {
        let namesake = given.iter().find(|(other, _)| other == name && position + 1 < all.len());
        let own = match keys.get(place).or(namesake.and_then(|(_, other)| keys.get(other))) {
            Some(known) => known.clone(),
            None => {
                let shape = argument(document, family.delete, "path", name)?.shape;
                let is_last = position + 1 == all.len();
                from_reply(fields, name, place, shape, is_last)
                    .with_context(|| format!("nothing gives {{{name}}} of its path"))?
            }
        };
        keys.insert(place.clone(), own);
    }
    Ok(keys)
}

/// The attribute that an object's own parameter most likely is.
fn choose(fields: &Fields, parameter: &str, place: &str, shape: Shape) -> Option<String> {
    let (plain, noun) = (snake(parameter), noun(place));
    let last_word =
        GENERIC.iter().rev().find(|word| plain.ends_with(*word) && (plain.len() > word.len() + 2 || plain == **word));
    let hinted = [plain.clone()].into_iter().chain(last_word.map(|word| word.replace("index", "number")));
    let by_name = [format!("{noun}_name"), format!("{noun}_key")]
        .into_iter()
        .chain(IDENTIFYING[3..8].iter().map(|name| name.to_string()));
    let by_id = IDENTIFYING[..3].iter().map(|name| name.to_string()).chain([format!("{noun}_id")]);
    let usable = |name: &String| {
        fields
            .get(name)
            .is_some_and(|field| field.shape.is_scalar() && !field.path_only && field.shape.leaf != Leaf::Bool)
    };
    let mut names: Vec<String> = by_name.filter(usable).collect();
    names.sort_by_key(|name| fields[name].options.mode != Mode::Required);
    let rest = if shape.leaf == Leaf::String && !plain.ends_with("id") {
        [names, by_id.collect()]
    } else {
        [by_id.collect(), names]
    };
    hinted.chain(rest.into_iter().flatten()).find(usable)
}

fn from_reply(fields: &mut Fields, parameter: &str, place: &str, shape: Shape, is_last: bool) -> Option<String> {
    let plain = snake(parameter);
    let exact = Some(plain.clone()).filter(|name| fields.get(name).is_some_and(|field| field.shape.is_scalar()));
    let name = match if is_last { choose(fields, parameter, place, shape) } else { exact } {
        Some(name) => name,
        None => {
            let mut field = Field::default();
            (field.shape, field.options.mode) = (shape, Mode::Computed);
            let name = if is_last { "id".into() } else { plain };
            if !is_last {
                // The reply embeds the parent.
                let members = IDENTIFYING.iter().skip(if shape.leaf == Leaf::String { 3 } else { 0 });
                let inner = members.into_iter().find(|inner| fields.contains_key(&format!("{name}.{inner}")))?;
                field.read = Some(format!("{}/{inner}", pointer::of(fields[&name].field.as_deref().unwrap_or(&name))));
            }
            fields.retain(|path, _| path.split('.').next() != Some(&name));
            fields.insert(name.clone(), field);
            name
        }
    };
    let field = fields.get_mut(&name)?;
    (field.options.volatile, field.options.unreturned, field.options.sensitive) = (false, false, false);
    if std::mem::take(&mut field.after_create) {
        field.options =
            tfwasm_model::schema::Attribute { description: field.options.description.clone(), ..Default::default() };
        field.options.mode = Mode::Computed;
    }
    if field.options.mode == Mode::Optional {
        field.options.mode = Mode::OptionalComputed;
    }
    Some(name)
}
