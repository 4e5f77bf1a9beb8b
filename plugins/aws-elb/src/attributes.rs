//! ELBv2 keeps most settings as attributes: pairs of a dotted key and text.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

pub type Attributes = BTreeMap<String, String>;

/// A field's name in Terraform, and the key of its attribute.
pub type Key<'a> = (&'a str, &'a str);

/// The attributes for those of the fields that are set.
pub fn write(fields: &impl Convert, keys: &[Key]) -> Attributes {
    let fields = fields.to_value();
    keys.iter().filter_map(|(name, key)| Some((key.to_string(), fields[*name].as_text()?.into()))).collect()
}

/// Fields from their attributes. Those that the API leaves out are unset.
pub fn read<T: Convert>(live: &Attributes, keys: &[Key]) -> Result<T> {
    read_over(Value::Null, live, keys)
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

/// The defaults of those fields of `T` that apply to a resource.
pub fn defaults<T: Attribute>(resource: &Value) -> Value {
    let applying = fields_of::<T>().into_iter().filter(|(_, field)| field.applies(resource, resource) == Some(true));
    applying.map(|(name, field)| (name, field.default)).collect()
}

pub fn fields_of<T: Attribute>() -> schema::Attributes {
    T::declare().nested.unwrap_or_default().attributes
}
