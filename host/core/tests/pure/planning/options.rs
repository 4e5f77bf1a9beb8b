//! Sprinkles every option of `docs/schema.md` over a schema.

use fastrand::Rng;
use serde_json::{Value as Json, json};
use tfwasm_model::Type;
use tfwasm_model::schema::{Attribute, Attributes, Mode, Schema};

use super::schemas::{SETTING, sample_of};

/// Each option is kept only if the host still accepts the schema.
pub fn with_options(mut schema: Schema, random: &mut Rng) -> Schema {
    let roots: Vec<String> = schema.attributes.keys().cloned().collect();
    for path in paths(&schema.attributes) {
        for _ in 0..random.usize(..4) {
            let mut changed = schema.clone();
            let (name, parents) = path.split_last().unwrap();
            let siblings = parents.iter().fold(&mut changed.attributes, |attributes, parent| {
                &mut attributes.get_mut(parent).unwrap().nested.as_mut().unwrap().attributes
            });
            let others: Vec<&String> = siblings.keys().filter(|other| *other != name).collect();
            let (sibling, root) = (random.choice(others).cloned(), random.choice(&roots).unwrap());
            let attribute = siblings.get_mut(name).unwrap();
            let (option, value) = draw(attribute, sibling.as_deref(), root, path.contains(root), random);
            let mut document = serde_json::to_value(&*attribute).unwrap();
            document[option] = value;
            *attribute = serde_json::from_value(document).unwrap();
            if tfwasm_core::schema::check(&changed).is_ok() {
                schema = changed;
            }
        }
    }
    schema
}

fn paths(attributes: &Attributes) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    for (name, attribute) in attributes {
        let inner = attribute.nested.iter().flat_map(|nested| paths(&nested.attributes));
        found.extend([Vec::new()].into_iter().chain(inner).map(|rest| [vec![name.clone()], rest].concat()));
    }
    found
}

/// The options that shape a plan are drawn as often as all the others.
fn draw(
    attribute: &Attribute,
    sibling: Option<&str>,
    root: &str,
    is_own_root: bool,
    random: &mut Rng,
) -> (&'static str, Json) {
    let tested = sibling.map(String::from).into_iter().chain((!is_own_root).then(|| format!("/{root}")));
    let condition = random.choice(tested.collect::<Vec<_>>()).map(|name| match random.u8(..4) {
        0 => name,
        1 => format!("!{name}"),
        2 => format!("{name} == x|1|true"),
        _ => format!("{name} != x|1|true"),
    });
    let may_be_left_out = matches!(attribute.mode, Mode::Optional | Mode::OptionalComputed);
    let is_text = attribute.ty == Some(Type::String);
    let mut options = Vec::new();
    if random.bool() {
        let equivalences = ["case", "case", "trimmed", "unordered", "cidr", "json", "reference", "duration"];
        options.extend([("equivalence", json!([random.choice(equivalences)])), ("changes_with", json!([root]))]);
        options.extend(["replace", "volatile", "key"].map(|flag| (flag, json!(true))));
        options.extend(
            condition
                .iter()
                .flat_map(|when| ["replace_when", "applies_when", "allowed_when"].map(|name| (name, json!(when)))),
        );
        if attribute.is_argument() {
            options.extend([("write_only", json!(true)), ("store", json!(random.choice(["upper", "lower"])))]);
        }
        if may_be_left_out {
            options.extend([("keep_unset", json!(true)), ("unsupported", json!("it is"))]);
            options.extend(attribute.ty.iter().map(|ty| ("default", json!(sample_of(ty)))));
            options.extend(is_text.then(|| ("default_from", json!(SETTING))));
        }
    } else {
        let flags = ["sensitive", "may_be_empty", "unreturned", "resolved", "local", "whole", "quiet"];
        options.extend(flags.map(|flag| (flag, json!(true))));
        options.extend(
            ["description", "deprecated", "no_effect", "warn_when_removed"].map(|name| (name, json!("It is."))),
        );
        options.extend(["min", "min_length", "min_items"].map(|name| (name, json!(1))));
        options.extend(["max", "max_length", "max_items"].map(|name| (name, json!(2))));
        options.extend([
            ("pattern", json!("[^y]*")),
            ("format", json!("cidr")),
            ("one_of", json!(["x", "X", "1", "2"])),
        ]);
        options.push(("renamed_from", json!(["older"])));
        options.extend(is_text.then(|| ("generate", json!({"prefix": "tf-"}))));
        options.extend(
            sibling
                .iter()
                .flat_map(|other| ["conflicts_with", "requires", "exactly_one_of"].map(|name| (name, json!([other])))),
        );
        if let Some(when) = condition {
            options.extend([("required_when", json!(when)), ("filled_when", json!(when))]);
            options.push(("refuse_when", json!([{"when": when, "because": "It is."}])));
        }
    }
    random.choice(options).unwrap()
}
