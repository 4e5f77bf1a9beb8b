//! A JSON schema with its references followed and its compositions merged.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde_json::{Map, Value as Json};

use crate::document::{Document, entries, items, text};

/// Whatever lies deeper is taken as any JSON.
const DEPTH: usize = 6;
/// References and compositions inside each other.
const NESTING: usize = 100;
/// A few schemas that refer to each other can unfold into billions.
const STEPS: usize = 200_000;
const RULES: [&str; 20] = [
    "description",
    "format",
    "enum",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "pattern",
    "example",
    "examples",
    "default",
    "readOnly",
    "writeOnly",
    "nullable",
    "deprecated",
    "uniqueItems",
    "const",
    "exclusiveMinimum",
];

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub kind: Kind,
    /// Its keywords that need no following.
    rules: Map<String, Json>,
    pub required: BTreeSet<String>,
    /// For each `oneOf`, the members of each variant.
    pub variants: Vec<Vec<BTreeSet<String>>>,
}

#[derive(Clone, Debug, Default)]
pub enum Kind {
    #[default]
    Any,
    String,
    Integer,
    Number,
    Bool,
    List(Box<Node>),
    Map(Box<Node>),
    Object(BTreeMap<String, Node>),
}

static NO_MEMBERS: BTreeMap<String, Node> = BTreeMap::new();

impl Node {
    pub fn of(document: &Document, schema: &Json) -> Result<Node> {
        Reader { document, open: Vec::new(), steps: 0 }.read(schema, 0, 0)
    }

    pub fn rule(&self, keyword: &str) -> &Json {
        self.rules.get(keyword).unwrap_or(&Json::Null)
    }

    pub fn is(&self, keyword: &str) -> bool {
        *self.rule(keyword) == true
    }

    pub fn members(&self) -> &BTreeMap<String, Node> {
        if let Kind::Object(members) = &self.kind { members } else { &NO_MEMBERS }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::String | Kind::Integer | Kind::Number | Kind::Bool)
    }

    /// Itself, or what it is a collection of.
    pub fn element(&self) -> &Node {
        if let Kind::List(element) | Kind::Map(element) = &self.kind { element } else { self }
    }

    /// `other` holds too, as in `allOf`.
    fn and(mut self, other: Node) -> Node {
        self.kind = match (self.kind, other.kind) {
            (Kind::Object(mut members), Kind::Object(others)) => {
                for (name, other) in others {
                    let merged = members.remove(&name).unwrap_or_default().and(other);
                    members.insert(name, merged);
                }
                Kind::Object(members)
            }
            (Kind::Any, kind) | (Kind::Map(_), kind @ Kind::Object(_)) | (kind, _) => kind,
        };
        other.rules.into_iter().for_each(|(keyword, rule)| _ = self.rules.entry(keyword).or_insert(rule));
        self.required.extend(other.required);
        self.variants.extend(other.variants);
        self
    }

    /// Either may hold, as in `oneOf`.
    fn or(mut self, other: Node) -> Node {
        self.kind = match (self.kind, other.kind) {
            (Kind::Object(mut members), Kind::Object(others)) => {
                for (name, other) in others {
                    let merged = members.remove(&name).map_or(other.clone(), |own| own.or(other));
                    members.insert(name, merged);
                }
                Kind::Object(members)
            }
            (Kind::List(one), Kind::List(other)) => Kind::List(one.or(*other).into()),
            (Kind::Integer, Kind::Number) | (Kind::Number, Kind::Integer) => Kind::Number,
            // An id, or the object that it names.
            (id @ Kind::Integer, Kind::Object(_)) | (Kind::Object(_), id @ Kind::Integer) => id,
            (Kind::String, Kind::Integer | Kind::Number) | (Kind::Integer | Kind::Number, Kind::String) => Kind::String,
            (one, other) if std::mem::discriminant(&one) == std::mem::discriminant(&other) => one,
            _ => Kind::Any,
        };
        let choices =
            self.rules.get("enum").zip(other.rules.get("enum")).map(|(one, other)| [items(one), items(other)].concat());
        self.rules.retain(|keyword, rule| keyword == "description" || other.rules.get(keyword) == Some(rule));
        self.rules.extend(choices.map(|choices| ("enum".into(), choices.into())));
        self.required.retain(|name| other.required.contains(name));
        self
    }
}

/// Whether null is the only value that it allows.
fn is_null(schema: &Json) -> bool {
    schema["type"] == "null"
        || items(&schema["type"]) == ["null"]
        || items(&schema["enum"]) == [Json::Null]
        || schema.get("const") == Some(&Json::Null)
}

struct Reader<'a> {
    document: &'a Document,
    /// The references that are being followed.
    open: Vec<&'a str>,
    steps: usize,
}

impl<'a> Reader<'a> {
    fn read(&mut self, schema: &'a Json, depth: usize, nesting: usize) -> Result<Node> {
        self.steps += 1;
        ensure!(self.steps <= STEPS, "a schema unfolds into more than the limit of {STEPS} parts");
        ensure!(nesting <= NESTING, "a schema is nested more deeply than the limit of {NESTING}");
        let mut node = self.own(schema, depth, nesting + 1)?;
        if let Some(reference) = schema["$ref"].as_str() {
            let target = self.document.target(reference)?;
            if !self.open.contains(&reference) {
                self.open.push(reference);
                node = node.and(self.read(target, depth, nesting + 1)?);
                self.open.pop();
            }
        }
        for part in items(&schema["allOf"]) {
            node = node.and(self.read(part, depth, nesting + 1)?);
        }
        for keyword in ["oneOf", "anyOf"] {
            let (nulls, choices): (Vec<_>, Vec<_>) =
                items(&schema[keyword]).iter().partition(|choice| self.document.follow(choice).is_ok_and(is_null));
            let choices: Vec<Node> =
                choices.into_iter().map(|choice| self.read(choice, depth, nesting + 1)).collect::<Result<_>>()?;
            if keyword == "oneOf" && choices.len() > 1 {
                node.variants.push(choices.iter().map(|choice| choice.members().keys().cloned().collect()).collect());
            }
            node.rules.extend(nulls.first().map(|_| ("nullable".into(), true.into())));
            node = node.and(choices.into_iter().reduce(Node::or).unwrap_or_default());
        }
        Ok(node)
    }

    fn own(&mut self, schema: &'a Json, depth: usize, nesting: usize) -> Result<Node> {
        let mut rules: Map<String, Json> =
            RULES.iter().filter_map(|keyword| Some((keyword.to_string(), schema.get(keyword)?.clone()))).collect();
        if let Some(only) = rules.remove("const") {
            rules.insert("enum".into(), vec![only].into());
        }
        let mut types: Vec<&str> =
            items(&schema["type"]).iter().chain([&schema["type"]]).filter_map(Json::as_str).collect();
        if types.extract_if(.., |ty| *ty == "null").count() > 0 || schema["x-nullable"] == true {
            rules.insert("nullable".into(), true.into());
        }
        let mut inner = |schema| self.read(schema, depth + 1, nesting);
        let kind = match types[..] {
            ["string"] => Kind::String,
            ["integer"] => Kind::Integer,
            ["number"] => Kind::Number,
            ["boolean"] => Kind::Bool,
            [] if items(rules.get("enum").unwrap_or(&Json::Null)).first().is_some_and(Json::is_string) => Kind::String,
            _ if depth == DEPTH || types.len() > 1 => Kind::Any,
            _ if entries(&schema["properties"]).next().is_some() => {
                let members = entries(&schema["properties"]).map(|(name, member)| Ok((name.clone(), inner(member)?)));
                Kind::Object(members.collect::<Result<_>>()?)
            }
            _ if schema["items"].is_object() => Kind::List(inner(&schema["items"])?.into()),
            _ if schema["additionalProperties"].is_object() => {
                Kind::Map(inner(&schema["additionalProperties"])?.into())
            }
            _ => Kind::Any,
        };
        let required = items(&schema["required"]).iter().map(|name| text(name).into()).collect();
        Ok(Node { kind, rules, required, variants: Vec::new() })
    }
}
