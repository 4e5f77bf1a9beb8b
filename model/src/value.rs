use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Index;

use crate::{Number, Path, Type};

/// The entries of an object or map.
pub type Map = BTreeMap<String, Value>;

/// A Terraform value without its type, which the schema gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// Not set.
    #[default]
    Null,
    /// Not known until apply.
    Unknown,
    /// True or false.
    Bool(bool),
    /// An exact decimal.
    Number(Number),
    /// Unicode text.
    String(String),
    /// A list, set or tuple.
    List(Vec<Value>),
    /// An object or map.
    Map(Map),
    /// The value of a `dynamic` attribute, whose type no schema gives. Plugins see only the value.
    Typed(Box<(Type, Value)>),
}

static NO_ENTRIES: Map = Map::new();

impl Value {
    /// Whether it is not set.
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// Whether all of it is unknown. See [`is_known`](Value::is_known) for its parts.
    pub fn is_unknown(&self) -> bool {
        matches!(self, Value::Unknown)
    }

    /// Whether no unknown lies anywhere inside.
    pub fn is_known(&self) -> bool {
        !self.is_unknown() && self.children().all(Value::is_known)
    }

    /// Null, `""`, or a collection with no elements.
    pub fn is_empty(&self) -> bool {
        match self {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// Empty, `0` or `false`: what APIs leave out.
    pub fn is_zero(&self) -> bool {
        match self {
            Value::Bool(flag) => !flag,
            Value::Number(number) => number.is_zero(),
            _ => self.is_empty(),
        }
    }

    /// None for anything but a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// A string, number or bool as text.
    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Value::String(text) => Some(text.into()),
            Value::Number(number) => Some(number.as_str().into()),
            Value::Bool(flag) => Some(if *flag { "true" } else { "false" }.into()),
            _ => None,
        }
    }

    /// A list's elements; none for any other value.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// A map's entries; none for any other value.
    pub fn entries(&self) -> &Map {
        match self {
            Value::Map(entries) => entries,
            _ => &NO_ENTRIES,
        }
    }

    /// As [`entries`](Value::entries), by value.
    pub fn into_entries(self) -> Map {
        match self {
            Value::Map(entries) => entries,
            _ => Map::new(),
        }
    }

    /// The elements of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let untyped = self.untyped();
        untyped.items().iter().chain(untyped.entries().values())
    }

    /// The value inside a [`Typed`](Value::Typed), or else itself.
    pub fn untyped(&self) -> &Value {
        match self {
            Value::Typed(typed) => &typed.1,
            _ => self,
        }
    }

    /// What lies at the path. Null if nothing does, and unknown below an unknown.
    pub fn at(&self, path: &Path) -> &Value {
        path.steps().iter().fold(self, |value, step| &value[step.as_str()])
    }

    /// The place at a path, adding a missing key to a map. None if the way is blocked.
    pub fn at_mut(&mut self, path: &Path) -> Option<&mut Value> {
        path.steps().iter().try_fold(self, |value, step| match value {
            Value::Map(entries) => Some(entries.entry(step.clone()).or_default()),
            Value::List(items) => items.get_mut(step.parse::<usize>().ok()?),
            _ => None,
        })
    }

    /// Sets one key, turning any other value into a map first.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        match self {
            Value::Map(entries) => drop(entries.insert(key.into(), value.into())),
            _ => *self = Value::from_iter([(key.to_owned(), value.into())]),
        }
    }

    /// Removes one key and gives its value.
    pub fn take(&mut self, key: &str) -> Value {
        match self {
            Value::Map(entries) => entries.remove(key).unwrap_or_default(),
            _ => Value::Null,
        }
    }

    /// A copy in which `change` has replaced everything that is not a collection.
    pub fn map_leaves(&self, change: &mut impl FnMut(&Value) -> Value) -> Value {
        match self {
            Value::List(items) => items.iter().map(|item| item.map_leaves(change)).collect(),
            Value::Map(entries) => entries.iter().map(|(key, item)| (key.clone(), item.map_leaves(change))).collect(),
            Value::Typed(typed) => Value::Typed(Box::new((typed.0.clone(), typed.1.map_leaves(change)))),
            leaf => change(leaf),
        }
    }

    /// A copy with null for each unknown, at any depth.
    pub fn with_unknowns_as_null(&self) -> Value {
        self.map_leaves(&mut |leaf| if leaf.is_unknown() { Value::Null } else { leaf.clone() })
    }

    /// As [`Value::with_unknowns_as_null`], with no copy if there is no unknown.
    pub fn as_known(&self) -> Cow<'_, Value> {
        if self.is_known() { Cow::Borrowed(self) } else { Cow::Owned(self.with_unknowns_as_null()) }
    }
}

/// One step inside: a key or an index. What is missing is null, and what is inside an unknown is unknown.
impl Index<&str> for Value {
    type Output = Value;

    fn index(&self, step: &str) -> &Value {
        let found = match self.untyped() {
            Value::Map(entries) => entries.get(step),
            Value::List(items) => step.parse().ok().and_then(|index: usize| items.get(index)),
            unknown @ Value::Unknown => Some(unknown),
            _ => None,
        };
        found.unwrap_or(&Value::Null)
    }
}

/// As in a configuration, with control characters escaped and nulls left out of objects.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Null => out.write_str("null"),
            Value::Unknown => out.write_str("(known after apply)"),
            Value::Bool(flag) => write!(out, "{flag}"),
            Value::Number(number) => write!(out, "{number}"),
            Value::String(text) => write!(out, "{text:?}"),
            Value::List(items) => {
                write!(out, "[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Map(entries) => {
                let set = entries.iter().filter(|(_, value)| !value.is_null());
                let shown: Vec<_> = set.map(|(key, value)| format!("{} = {value}", key.escape_debug())).collect();
                write!(out, "{{{}}}", shown.join(", "))
            }
            Value::Typed(typed) => typed.1.fmt(out),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::String(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(whole: i64) -> Value {
        Value::Number(whole.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(optional: Option<T>) -> Value {
        optional.map_or(Value::Null, Into::into)
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Value {
        Value::List(items.into_iter().collect())
    }
}

impl FromIterator<(String, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(entries: I) -> Value {
        Value::Map(entries.into_iter().collect())
    }
}
