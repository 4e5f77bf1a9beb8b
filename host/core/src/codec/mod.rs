//! Values on the wire and in stored state.

pub mod flatmap;
pub mod json;
pub mod msgpack;

use std::mem::take;

use tfwasm_model::schema::{Attributes, Nesting};
use tfwasm_model::{Path, Type, Value};
use unicode_normalization::UnicodeNormalization;

use crate::nested::change_elements;

/// What to do with the keys that an object's type lacks.
#[derive(Clone, Copy, PartialEq)]
pub enum ExtraKeys {
    Drop,
    Refuse,
}

#[derive(Debug)]
pub struct TypeMismatch {
    pub path: Path,
    /// Continues a sentence about the value: "is not a number".
    pub cause: String,
}

/// Gives an untyped value its type as Terraform would: primitives convert, text is in NFC, objects have
/// exactly their keys, and sets are sorted and have no repeats.
pub fn conform(ty: &Type, value: &Value, extra_keys: ExtraKeys) -> Result<Value, TypeMismatch> {
    let inside = |ty: &Type, step: &dyn ToString, value: &Value| {
        conform(ty, value, extra_keys).map_err(|mismatch| {
            let path = [step.to_string()].into_iter().chain(mismatch.path.steps().iter().cloned()).collect();
            TypeMismatch { path, ..mismatch }
        })
    };
    let mismatch = || TypeMismatch { path: Path::root(), cause: format!("is not a {ty}") };
    Ok(match (ty, value) {
        (_, Value::Null | Value::Unknown) | (Type::Dynamic, Value::Typed(_)) => value.clone(),
        (Type::Number, Value::Number(_)) | (Type::Bool, Value::Bool(_)) => value.clone(),
        (Type::Dynamic, _) => {
            let inferred = infer(value);
            let value = conform(&inferred, value, extra_keys)?;
            Value::Typed(Box::new((inferred, value)))
        }
        (_, Value::Typed(typed)) => conform(ty, &typed.1, extra_keys)?,
        (Type::String, _) => normalized(&value.as_text().ok_or_else(mismatch)?).into(),
        (Type::Number, _) => Value::Number(value.as_text().and_then(|text| text.parse().ok()).ok_or_else(mismatch)?),
        (Type::Bool, _) => Value::Bool(value.as_text().and_then(|text| text.parse().ok()).ok_or_else(mismatch)?),
        (Type::List(element) | Type::Set(element), Value::List(items)) => {
            let items = items
                .iter()
                .enumerate()
                .map(|(index, item)| inside(element, &index, item))
                .collect::<Result<_, _>>()?;
            Value::List(if matches!(ty, Type::Set(_)) { as_set(items) } else { items })
        }
        (Type::Tuple(types), Value::List(items)) if types.len() == items.len() => types
            .iter()
            .zip(items)
            .enumerate()
            .map(|(index, (ty, item))| inside(ty, &index, item))
            .collect::<Result<_, _>>()?,
        (Type::Map(element), Value::Map(entries)) => entries
            .iter()
            .map(|(key, item)| Ok((normalized(key), inside(element, key, item)?)))
            .collect::<Result<_, _>>()?,
        (Type::Object(fields), Value::Map(entries)) => {
            if let Some(extra) =
                entries.keys().find(|key| extra_keys == ExtraKeys::Refuse && !fields.contains_key(*key))
            {
                return Err(TypeMismatch { path: Path::root().join(extra), cause: "is not in the schema".into() });
            }
            fields
                .iter()
                .map(|(name, ty)| Ok((name.clone(), inside(ty, name, &value[name])?)))
                .collect::<Result<_, _>>()?
        }
        _ => return Err(mismatch()),
    })
}

fn normalized(text: &str) -> String {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

/// Two unknowns may turn out to differ, so only known elements merge.
fn as_set(mut items: Vec<Value>) -> Vec<Value> {
    items.sort();
    items.dedup_by(|one, other| one == other && one.is_known());
    items
}

fn infer(value: &Value) -> Type {
    match value {
        Value::Null | Value::Unknown | Value::Typed(_) => Type::Dynamic,
        Value::Bool(_) => Type::Bool,
        Value::Number(_) => Type::Number,
        Value::String(_) => Type::String,
        Value::List(items) => Type::Tuple(items.iter().map(infer).collect()),
        Value::Map(entries) => Type::Object(entries.iter().map(|(key, item)| (key.clone(), infer(item))).collect()),
    }
}

/// Terraform takes no null for a collection of blocks, nor for one of its elements.
pub fn with_empty_blocks(attributes: &Attributes, mut object: Value) -> Value {
    let Value::Map(entries) = &mut object else { return object };
    for (name, attribute) in attributes {
        let Some(nested) = &attribute.nested else { continue };
        let value = entries.entry(name.clone()).or_default();
        match (&mut *value, nested.nesting) {
            (Value::Null, Nesting::List | Nesting::Set) if attribute.is_block() => *value = Value::List(Vec::new()),
            (Value::Null, Nesting::Map) if attribute.is_block() => *value = Value::Map(Default::default()),
            (Value::List(items), _) if attribute.is_block() => items.retain(|item| !item.is_null()),
            _ => {}
        }
        change_elements(nested, value, |element| *element = with_empty_blocks(&nested.attributes, take(element)));
    }
    object
}
