//! How Rust types stand for Terraform's.

use std::collections::BTreeMap;
use std::net::IpAddr;

use tfwasm_model::schema::{self, Attributes, Equivalence, Format, Mode, Nested, Nesting};
use tfwasm_model::{Number, Type, Value};

use crate::{Error, Result};

/// Turns into a [`Value`] and back. Null reads as the type's zero value, if it has one.
pub trait Convert: Sized {
    /// Itself, untyped.
    fn to_value(&self) -> Value;
    /// Fails if the value has another shape.
    fn from_value(value: &Value) -> Result<Self>;
}

/// A type that a field of a schema can have.
pub trait Attribute: Convert {
    /// All that the type alone says: its shape, whether it is required, its rules.
    fn declare() -> schema::Attribute;

    /// For a struct, an object with each field's default, or null where it has none. It is much quicker than `declare`.
    fn defaults() -> Value {
        Value::Null
    }

    /// Whether any field inside it has an `equivalent` function.
    #[doc(hidden)]
    const HAS_SPELLINGS: bool = false;

    /// Wherever such a function says that the two mean the same, gives `value` the spelling of `known`.
    #[doc(hidden)]
    fn keep_spelling(_value: &mut Value, _known: &Value) {}
}

fn mismatch(expected: &str) -> Error {
    Error::new(format!("the value is not {expected}"))
}

fn required(ty: Type) -> schema::Attribute {
    schema::Attribute::of(ty, Mode::Required)
}

/// Reads a primitive from its text, so that an API's `"80"` and `80` are alike.
fn parsed<T: std::str::FromStr + Default>(value: &Value, expected: &str) -> Result<T> {
    match value.as_text() {
        _ if value.is_empty() => Ok(T::default()),
        text => text.and_then(|text| text.parse().ok()).ok_or_else(|| mismatch(expected)),
    }
}

macro_rules! primitive {
    ($rust:ty, $expected:expr, $declaration:expr, |$this:ident| $value:expr) => {
        impl Convert for $rust {
            fn to_value(&self) -> Value {
                let $this = self;
                $value
            }

            fn from_value(value: &Value) -> Result<Self> {
                parsed(value, $expected)
            }
        }

        impl Attribute for $rust {
            fn declare() -> schema::Attribute {
                $declaration
            }
        }
    };
}

fn whole(min: Option<i64>, max: Option<i64>) -> schema::Attribute {
    schema::Attribute { whole: true, min, max, ..required(Type::Number) }
}

primitive!(String, "a string", required(Type::String), |text| text.as_str().into());
primitive!(bool, "true or false", required(Type::Bool), |flag| (*flag).into());
primitive!(i64, "a whole number", whole(None, None), |number| (*number).into());
primitive!(u32, "a count", whole(Some(0), Some(u32::MAX.into())), |number| i64::from(*number).into());
primitive!(u16, "a count", whole(Some(0), Some(u16::MAX.into())), |number| i64::from(*number).into());
primitive!(f64, "a number", required(Type::Number), |float| Number::from_f64(*float)
    .map_or(Value::Null, Value::Number));

impl Convert for IpAddr {
    fn to_value(&self) -> Value {
        self.to_string().into()
    }

    fn from_value(value: &Value) -> Result<Self> {
        value.as_str().and_then(|text| text.parse().ok()).ok_or_else(|| mismatch("an IP address"))
    }
}

impl Attribute for IpAddr {
    fn declare() -> schema::Attribute {
        schema::Attribute { format: Some(Format::Ip), equivalence: vec![Equivalence::Cidr], ..required(Type::String) }
    }
}

impl Convert for Value {
    fn to_value(&self) -> Value {
        self.clone()
    }

    fn from_value(value: &Value) -> Result<Self> {
        Ok(value.clone())
    }
}

impl Attribute for Value {
    fn declare() -> schema::Attribute {
        required(Type::Dynamic)
    }
}

impl Convert for () {
    fn to_value(&self) -> Value {
        Value::Map(BTreeMap::new())
    }

    fn from_value(_: &Value) -> Result<Self> {
        Ok(())
    }
}

impl<T: Convert> Convert for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }

    fn from_value(value: &Value) -> Result<Self> {
        (!value.is_null()).then(|| T::from_value(value)).transpose()
    }
}

impl<T: Attribute> Attribute for Option<T> {
    const HAS_SPELLINGS: bool = T::HAS_SPELLINGS;

    fn keep_spelling(value: &mut Value, known: &Value) {
        T::keep_spelling(value, known);
    }

    fn declare() -> schema::Attribute {
        schema::Attribute { mode: Mode::Optional, ..T::declare() }
    }
}

impl<T: Convert> Convert for Vec<T> {
    fn to_value(&self) -> Value {
        self.iter().map(T::to_value).collect()
    }

    fn from_value(value: &Value) -> Result<Self> {
        value.items().iter().map(T::from_value).collect()
    }
}

impl<T: Attribute> Attribute for Vec<T> {
    const HAS_SPELLINGS: bool = T::HAS_SPELLINGS;

    fn keep_spelling(value: &mut Value, known: &Value) {
        crate::spelling::in_elements(value, known, &T::keep_spelling);
    }

    fn declare() -> schema::Attribute {
        collection(T::declare(), Nesting::List, Type::List)
    }
}

impl<T: Convert> Convert for BTreeMap<String, T> {
    fn to_value(&self) -> Value {
        self.iter().map(|(key, item)| (key.clone(), item.to_value())).collect()
    }

    fn from_value(value: &Value) -> Result<Self> {
        let set = value.entries().iter().filter(|(_, item)| !item.is_null());
        set.map(|(key, item)| Ok((key.clone(), T::from_value(item)?))).collect()
    }
}

impl<T: Attribute> Attribute for BTreeMap<String, T> {
    const HAS_SPELLINGS: bool = T::HAS_SPELLINGS;

    fn keep_spelling(value: &mut Value, known: &Value) {
        crate::spelling::in_elements(value, known, &T::keep_spelling);
    }

    fn declare() -> schema::Attribute {
        collection(T::declare(), Nesting::Map, Type::Map)
    }
}

fn collection(mut element: schema::Attribute, nesting: Nesting, wrap: fn(Box<Type>) -> Type) -> schema::Attribute {
    match &mut element.nested {
        Some(nested) if nested.nesting == Nesting::Single => nested.nesting = nesting,
        _ => (element.ty, element.nested) = (Some(wrap(element.value_type().into())), None),
    }
    schema::Attribute { mode: Mode::Optional, ..element }
}

/// The declaration of a struct with these fields.
pub fn nested(attributes: Attributes) -> schema::Attribute {
    schema::Attribute {
        nested: Some(Nested { attributes, ..Nested::default() }),
        mode: Mode::Required,
        ..Default::default()
    }
}

/// The fields of a struct, for `flatten`.
pub fn attributes_of<T: Attribute>() -> Attributes {
    T::declare().nested.map(|nested| nested.attributes).unwrap_or_default()
}

/// For `#[tf(set)]`.
pub fn as_set(attribute: &mut schema::Attribute) {
    if let Some(Type::List(element)) = &attribute.ty {
        attribute.ty = Some(Type::Set(element.clone()));
    }
    if let Some(nested) = &mut attribute.nested {
        nested.nesting = Nesting::Set;
    }
}

/// Declares an optional struct as the legacy SDK does: a list of at most one.
pub fn as_list_of_one(attribute: &mut schema::Attribute) {
    attribute.max_items = Some(1);
    if let Some(nested) = &mut attribute.nested {
        nested.nesting = Nesting::List;
    }
}

/// The value of such a list.
pub fn list_of_one(value: Value) -> Value {
    Value::List(if value.is_null() { Vec::new() } else { vec![value] })
}

/// Null in place of an empty string.
pub fn unless_blank(value: &Value) -> &Value {
    if value.as_str() == Some("") { &Value::Null } else { value }
}

/// Reads one field, and names it in the error.
pub fn field<T: Convert>(name: &str, value: &Value) -> Result<T> {
    T::from_value(value).map_err(|error| error.at(name))
}
