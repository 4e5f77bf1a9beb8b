//! Values in cassettes, schemas and manifests: plain data where that is exact, and otherwise a map with
//! one key that starts with `$`.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Map, Number, Value};

const TAGS: [&str; 4] = ["$unknown", "$number", "$typed", "$map"];

fn tagged<S: Serializer>(out: S, tag: &str, content: &impl Serialize) -> Result<S::Ok, S::Error> {
    let mut map = out.serialize_map(Some(1))?;
    map.serialize_entry(tag, content)?;
    map.end()
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => out.serialize_unit(),
            Value::Unknown => tagged(out, "$unknown", &true),
            Value::Bool(flag) => out.serialize_bool(*flag),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => out.serialize_i64(whole),
                None => tagged(out, "$number", &number.as_str()),
            },
            Value::String(text) => out.serialize_str(text),
            Value::List(items) => items.serialize(out),
            Value::Map(entries) if TAGS.iter().any(|tag| entries.contains_key(*tag)) => tagged(out, "$map", entries),
            Value::Map(entries) => entries.serialize(out),
            Value::Typed(typed) => tagged(out, "$typed", typed),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
        input.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Value, E> {
        Ok(whole.into())
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Value, E> {
        Ok(Value::Number(whole.into()))
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> Result<Value, E> {
        Number::from_f64(float).map(Value::Number).ok_or_else(|| E::custom("NaN is not a number"))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| input.next_element::<Value>().transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut entries = Map::new();
        while let Some(key) = input.next_key::<String>()? {
            let value = match key.as_str() {
                "$unknown" => input.next_value::<bool>().map(|_| Value::Unknown)?,
                "$number" => Value::Number(input.next_value::<String>()?.parse().map_err(de::Error::custom)?),
                "$typed" => Value::Typed(input.next_value()?),
                "$map" => Value::Map(input.next_value()?),
                _ => {
                    entries.insert(key, input.next_value()?);
                    continue;
                }
            };
            return Ok(value);
        }
        Ok(Value::Map(entries))
    }
}
