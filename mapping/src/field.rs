//! One attribute, and where the API has it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfwasm_model::schema::Attribute;

fn is_default<T: Default + PartialEq>(option: &T) -> bool {
    *option == T::default()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Field {
    #[serde(rename = "type")]
    pub shape: Shape,
    /// Its name or pointer in the API, if that is not its own name.
    #[serde(skip_serializing_if = "is_default")]
    pub field: Option<String>,
    /// The same, where replies have it elsewhere than requests.
    #[serde(skip_serializing_if = "is_default")]
    pub read: Option<String>,
    /// Where the whole reply to a create has it, if not where a read does.
    #[serde(skip_serializing_if = "is_default")]
    pub created: Option<String>,
    /// It is only a part of paths.
    #[serde(skip_serializing_if = "is_default")]
    pub path_only: bool,
    /// Only an update takes it, so one follows the create.
    #[serde(skip_serializing_if = "is_default")]
    pub after_create: bool,
    /// It is removed by sending null, and not an empty value.
    #[serde(skip_serializing_if = "is_default")]
    pub nullable: bool,
    /// The API adds elements or keys of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub adds: bool,
    /// Characters that the API may add or remove at either end.
    #[serde(skip_serializing_if = "is_default")]
    pub trim: String,
    /// It is a time, which the API may give in another zone or precision.
    #[serde(skip_serializing_if = "is_default")]
    pub time: bool,
    /// The keys of a map that the API takes and never returns.
    #[serde(skip_serializing_if = "is_default")]
    pub unreturned_keys: Vec<String>,
    /// A value for `learn` to try.
    #[serde(skip_serializing_if = "is_default")]
    pub example: Option<Json>,
    #[serde(flatten)]
    pub options: Attribute,
    /// `deny_unknown_fields` does not work beside `flatten`.
    #[serde(flatten)]
    pub(crate) unknown: BTreeMap<String, Json>,
}

/// `string`, `list(object)` and so on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shape {
    pub collection: Option<Collection>,
    pub leaf: Leaf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collection {
    List,
    Set,
    Map,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Leaf {
    #[default]
    String,
    Integer,
    Number,
    Bool,
    /// Any JSON, which Terraform holds as a string.
    Json,
    /// Its members are the attributes below its path.
    Object,
}

const COLLECTIONS: [(Collection, &str); 3] =
    [(Collection::List, "list"), (Collection::Set, "set"), (Collection::Map, "map")];
const LEAVES: [(Leaf, &str); 6] = [
    (Leaf::String, "string"),
    (Leaf::Integer, "integer"),
    (Leaf::Number, "number"),
    (Leaf::Bool, "bool"),
    (Leaf::Json, "json"),
    (Leaf::Object, "object"),
];

impl Shape {
    pub fn one(leaf: Leaf) -> Shape {
        Shape { collection: None, leaf }
    }

    /// Whether it can be a part of a path.
    pub fn is_scalar(self) -> bool {
        self.collection.is_none() && !matches!(self.leaf, Leaf::Json | Leaf::Object)
    }
}

impl TryFrom<String> for Shape {
    type Error = String;

    fn try_from(text: String) -> Result<Shape, String> {
        let collections = [None].into_iter().chain(COLLECTIONS.map(|(collection, _)| Some(collection)));
        let mut shapes = collections.flat_map(|collection| LEAVES.map(|(leaf, _)| Shape { collection, leaf }));
        shapes.find(|shape| shape.to_string() == text).ok_or_else(|| {
            let leaves = LEAVES.map(|(_, name)| name).join(", ");
            format!("{text:?} is no type. Write one of {leaves}, or that inside list(), set() or map()")
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let leaf = LEAVES.iter().find(|(leaf, _)| *leaf == self.leaf).map_or("", |(_, name)| name);
        match COLLECTIONS.iter().find(|(collection, _)| Some(*collection) == self.collection) {
            Some((_, collection)) => write!(out, "{collection}({leaf})"),
            None => out.write_str(leaf),
        }
    }
}

impl From<Shape> for String {
    fn from(shape: Shape) -> String {
        shape.to_string()
    }
}
