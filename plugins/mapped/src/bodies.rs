//! From Terraform's values to the body of a request.

use tfwasm_mapping::{Call, Collection, Leaf, Mapping, Member, Shape, pointer};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{serde_json, to_json};

fn encoded(mapping: &Mapping, member: Member, value: &Value) -> Result<Json> {
    let one = |value: &Value| match member.field.shape.leaf {
        Leaf::Json => serde_json::from_str(value.as_str().unwrap_or("null"))
            .map_err(|cause| Error::new(format!("it is not JSON: {cause}")).at(member.path)),
        Leaf::Object => {
            let mut object = json!({});
            let arguments = mapping.members(member.path).filter(|inner| inner.field.options.is_argument());
            for inner in arguments.filter(|inner| !value[inner.name].is_null()) {
                pointer::set(&mut object, &inner.sent_at(), encoded(mapping, inner, &value[inner.name])?);
            }
            Ok(object)
        }
        _ => Ok(to_json(value)),
    };
    match member.field.shape.collection {
        None => one(value),
        Some(Collection::List | Collection::Set) => value.items().iter().map(one).collect(),
        Some(Collection::Map) => {
            let set = value.entries().iter().filter(|(_, item)| !item.is_null());
            set.map(|(key, item)| Ok((key.clone(), one(item)?))).collect()
        }
    }
}

fn cleared(member: Member) -> Json {
    match member.field.shape {
        _ if member.field.nullable => Json::Null,
        Shape { collection: Some(Collection::Map), .. } => json!({}),
        Shape { collection: Some(_), .. } => json!([]),
        Shape { leaf: Leaf::String, .. } => json!(""),
        Shape { leaf: Leaf::Bool, .. } => json!(false),
        Shape { leaf: Leaf::Integer | Leaf::Number, .. } => json!(0),
        Shape { leaf: Leaf::Json | Leaf::Object, .. } => Json::Null,
    }
}

/// These attributes of `object`, laid over `base`. Null if the call has no body.
pub fn body(
    mapping: &Mapping,
    call: &Call,
    members: &[Member],
    object: &Value,
    removed: &[&str],
    base: Json,
) -> Result<Json> {
    let mut inner = if base.is_null() && !members.is_empty() { json!({}) } else { base };
    for member in members {
        let place = call.rename.get(member.name).map_or_else(|| member.sent_at(), |field| pointer::of(field));
        match &object[member.name] {
            Value::Null if removed.contains(&member.name) => pointer::set(&mut inner, &place, cleared(*member)),
            Value::Null => {}
            value => pointer::set(&mut inner, &place, encoded(mapping, *member, value)?),
        }
    }
    let mut whole = Json::Null;
    if !inner.is_null() {
        pointer::set(&mut whole, &call.wrap, inner);
    }
    call.body.iter().for_each(|(name, constant)| pointer::set(&mut whole, &pointer::of(name), constant.clone()));
    Ok(whole)
}
