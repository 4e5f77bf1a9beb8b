use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A Terraform type. It serialises as Terraform's does: `"string"`, `["list", "number"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// Unicode text.
    String,
    /// A decimal of any size.
    Number,
    /// True or false.
    Bool,
    /// Whatever type the configuration gives it.
    Dynamic,
    /// Elements of one type, in order.
    List(Box<Type>),
    /// Distinct elements of one type, in no order.
    Set(Box<Type>),
    /// Elements of one type, by any keys.
    Map(Box<Type>),
    /// A fixed number of elements, each with its own type.
    Tuple(Vec<Type>),
    /// Fixed names, each with its own type.
    Object(BTreeMap<String, Type>),
}

impl Type {
    /// Whether it is dynamic, or holds such a type at any depth.
    pub fn has_dynamic(&self) -> bool {
        match self {
            Type::Dynamic => true,
            Type::String | Type::Number | Type::Bool => false,
            Type::List(element) | Type::Set(element) | Type::Map(element) => element.has_dynamic(),
            Type::Tuple(elements) => elements.iter().any(Type::has_dynamic),
            Type::Object(fields) => fields.values().any(Type::has_dynamic),
        }
    }

    /// The type of what lies one step inside a value of this type.
    pub fn at(&self, step: &str) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            Type::Tuple(elements) => elements.get(step.parse::<usize>().ok()?),
            Type::Object(fields) => fields.get(step),
            Type::String | Type::Number | Type::Bool | Type::Dynamic => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::String => out.write_str("string"),
            Type::Number => out.write_str("number"),
            Type::Bool => out.write_str("bool"),
            Type::Dynamic => out.write_str("dynamic"),
            Type::List(element) => write!(out, "list of {element}"),
            Type::Set(element) => write!(out, "set of {element}"),
            Type::Map(element) => write!(out, "map of {element}"),
            Type::Tuple(_) => out.write_str("tuple"),
            Type::Object(_) => out.write_str("object"),
        }
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Type::String | Type::Number | Type::Bool | Type::Dynamic => out.collect_str(self),
            Type::List(element) => ("list", element).serialize(out),
            Type::Set(element) => ("set", element).serialize(out),
            Type::Map(element) => ("map", element).serialize(out),
            Type::Tuple(elements) => ("tuple", elements).serialize(out),
            Type::Object(fields) => ("object", fields).serialize(out),
        }
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Type, D::Error> {
        input.deserialize_any(TypeVisitor)
    }
}

struct TypeVisitor;

impl<'de> Visitor<'de> for TypeVisitor {
    type Value = Type;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(r#"a type such as "string" or ["list", "number"]"#)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Type, E> {
        match name {
            "string" => Ok(Type::String),
            "number" => Ok(Type::Number),
            "bool" => Ok(Type::Bool),
            "dynamic" => Ok(Type::Dynamic),
            _ => Err(E::unknown_variant(name, &["string", "number", "bool", "dynamic"])),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Type, A::Error> {
        let kind: String = parts.next_element()?.unwrap_or_default();
        let ty = match kind.as_str() {
            "list" => parts.next_element()?.map(Type::List),
            "set" => parts.next_element()?.map(Type::Set),
            "map" => parts.next_element()?.map(Type::Map),
            "tuple" => parts.next_element()?.map(Type::Tuple),
            "object" => parts.next_element()?.map(Type::Object),
            _ => return Err(de::Error::unknown_variant(&kind, &["list", "set", "map", "tuple", "object"])),
        };
        // An object type may go on to list its optional attributes, which only conversion needs.
        parts.next_element::<IgnoredAny>()?;
        ty.ok_or_else(|| de::Error::invalid_length(1, &self))
    }
}
