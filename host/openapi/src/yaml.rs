//! YAML as JSON. The library's own values refuse integers beyond 64 bits, which real documents have as bounds.

use std::fmt;

use anyhow::Result;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_norway::{Mapping, Value};

pub fn parse(source: &str) -> Result<serde_json::Value> {
    // Through YAML's own values, since a status may be an integer key.
    let Yaml(mut yaml) = serde_norway::from_str(source)?;
    yaml.apply_merge()?;
    Ok(serde_json::to_value(yaml)?)
}

struct Yaml(Value);

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Yaml, D::Error> {
        input.deserialize_any(YamlVisitor).map(Yaml)
    }
}

struct YamlVisitor;

macro_rules! scalars {
    ($($method:ident($ty:ty) as $held:ty;)*) => {
        $(fn $method<E>(self, scalar: $ty) -> Result<Value, E> {
            Ok((scalar as $held).into())
        })*
    };
}

impl<'de> Visitor<'de> for YamlVisitor {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value that JSON has too")
    }

    scalars! {
        visit_bool(bool) as bool;
        visit_i64(i64) as i64;
        visit_u64(u64) as u64;
        visit_i128(i128) as f64;
        visit_u128(u128) as f64;
        visit_f64(f64) as f64;
        visit_str(&str) as &str;
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Yaml(item)) = input.next_element()? {
            items.push(item);
        }
        Ok(Value::Sequence(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut entries = Mapping::new();
        while let Some((Yaml(key), Yaml(value))) = input.next_entry()? {
            entries.insert(key, value);
        }
        Ok(Value::Mapping(entries))
    }
}
