//! ELBv2 keeps most settings as attributes: pairs of a dotted key and text.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

pub type Attributes = BTreeMap<String, String>;

/// A field's name in Terraform, and the key of its attribute.
pub type Key<'a> = (&'a str, &'a str);

/// A block's dotted path, which also starts the key of each of its fields, and the rest of those keys.
pub type Block<'a> = (&'a str, &'a [Key<'a>]);

/// The attributes for those of the fields that are set.
pub fn write(fields: &impl Convert, keys: &[Key]) -> Attributes {
    let fields = fields.to_value();
    keys.iter().filter_map(|(name, key)| Some((key.to_string(), fields[*name].as_text()?.into()))).collect()
}

/// Fields from their attributes, and from `fields` where the API leaves them out.
pub fn read_over<T: Convert>(mut fields: Value, live: &Attributes, keys: &[Key]) -> Result<T> {
    for (name, key) in keys {
        if let Some(text) = live.get(*key) {
            fields.set(name, text.as_str());
        }
    }
    T::from_value(&fields)
}

/// As [`write`], for the fields inside blocks.
pub fn write_blocks(fields: &impl Convert, blocks: &[Block]) -> Attributes {
    let fields = fields.to_value();
    let written = |(path, keys): &Block| {
        let block = path.split('.').fold(&fields, |outer, name| &outer[name]["0"]);
        write(block, keys).into_iter().map(|(key, text)| (format!("{path}.{key}"), text)).collect::<Attributes>()
    };
    blocks.iter().flat_map(written).collect()
}

/// `fields` with one of each of these blocks. What the API leaves out of a block is unset.
pub fn with_blocks(mut fields: Value, live: &Attributes, blocks: &[Block]) -> Value {
    for (path, keys) in blocks {
        for (name, key) in *keys {
            set_inside(&mut fields, path, name, live.get(&format!("{path}.{key}")).cloned().into());
        }
    }
    fields
}

fn set_inside(fields: &mut Value, path: &str, name: &str, value: Value) {
    if path.is_empty() {
        return fields.set(name, value);
    }
    let (outer, rest) = path.split_once('.').unwrap_or((path, ""));
    let mut block = fields[outer]["0"].clone();
    set_inside(&mut block, rest, name, value);
    fields.set(outer, Value::List(vec![block]));
}

/// The defaults of those fields of `T` that apply to a resource.
pub fn defaults<T: Attribute>(resource: &Value) -> Value {
    let applying = fields_of::<T>().into_iter().filter(|(_, field)| field.applies(resource, resource) == Some(true));
    applying.map(|(name, field)| (name, field.default)).collect()
}

pub fn fields_of<T: Attribute>() -> schema::Attributes {
    T::declare().nested.unwrap_or_default().attributes
}
