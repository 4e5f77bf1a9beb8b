//! YAML with each scalar as it was written. A password such as `12.50` or `0x1F` is often left unquoted.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_norway::{Mapping, Value};

pub fn parse(text: &str) -> Result<Value, serde_norway::Error> {
    // The parser gives a scalar's text only when it is asked for a string, so a first pass finds where the scalars are.
    let shape: Value = serde_norway::from_str(text)?;
    let mut document = AsWritten(&shape).deserialize(serde_norway::Deserializer::from_str(text))?;
    document.apply_merge()?;
    Ok(document)
}

struct AsWritten<'a>(&'a Value);

impl<'de> DeserializeSeed<'de> for AsWritten<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        match self.0 {
            Value::Mapping(_) => input.deserialize_map(self),
            Value::Sequence(_) => input.deserialize_seq(self),
            Value::Bool(_) | Value::Number(_) => String::deserialize(input).map(Value::String),
            other => IgnoredAny::deserialize(input).map(|_| other.clone()),
        }
    }
}

impl<'de> Visitor<'de> for AsWritten<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("what the first pass found")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let shapes = self.0.as_sequence().into_iter().flatten();
        shapes
            .map(|shape| input.next_element_seed(AsWritten(shape))?.ok_or_else(|| Error::custom("cut short")))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut entries = Mapping::new();
        for (key, shape) in self.0.as_mapping().into_iter().flatten() {
            let entry = input.next_entry_seed(AsWritten(key), AsWritten(shape))?;
            entries.extend(entry);
        }
        Ok(Value::Mapping(entries))
    }
}
