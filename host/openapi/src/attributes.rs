//! A type's attributes, from comparing what its requests take with what its replies give.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use tfwasm_mapping::{Collection, Field, Leaf, Mapping, Shape, pointer};
use tfwasm_model::schema::{Attribute, Format, Mode};

use crate::document::{items, text};
use crate::names::{is_secret, is_volatile, snake, unused};
use crate::node::{Kind, Node};

pub type Fields = BTreeMap<String, Field>;

/// What tells one object from another, the surest first.
pub const IDENTIFYING: [&str; 9] = ["id", "uid", "uuid", "name", "login", "username", "slug", "key", "value"];
/// Objects below these many levels are held as JSON.
const ARGUMENT_DEPTH: usize = 4;
const OUTPUT_DEPTH: usize = 2;
/// Past this many attributes, so is every further object.
const ATTRIBUTES: usize = 400;

/// One object in each place that has it.
#[derive(Clone, Copy, Default)]
pub struct Sides<'a> {
    pub create: Option<&'a Node>,
    pub update: Option<&'a Node>,
    pub reply: Option<&'a Node>,
}

impl<'a> Sides<'a> {
    fn member(&self, name: &str) -> Sides<'a> {
        let of = |side: Option<&'a Node>, unless| side?.members().get(name).filter(|member| !member.is(unless));
        Sides {
            create: of(self.create, "readOnly"),
            update: of(self.update, "readOnly"),
            reply: of(self.reply, "writeOnly"),
        }
    }

    fn sent(&self) -> Option<&'a Node> {
        self.create.or(self.update)
    }
}

pub fn add_members(fields: &mut Fields, parent: &str, object: Sides) {
    let all = [object.create, object.update, object.reply].into_iter().flatten();
    let mut names: BTreeSet<&String> = all.flat_map(|side| side.members().keys()).collect();
    // Another object that an output embeds has a type of its own.
    if !parent.is_empty() && object.sent().is_none() && names.iter().any(|name| *name == "id") {
        names.retain(|name| IDENTIFYING.contains(&name.as_str()));
    }
    let prefix = if parent.is_empty() { String::new() } else { format!("{parent}.") };
    let (plain, respelled): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| snake(name) == **name);
    let mut paths = BTreeMap::new();
    for name in plain.into_iter().chain(respelled).filter(|name| !snake(name).is_empty()) {
        let own =
            if parent.is_empty() && Mapping::is_reserved(&snake(name)) { snake(name) + "_value" } else { snake(name) };
        let path = unused(format!("{prefix}{own}"), |path| fields.contains_key(path));
        if add_member(fields, &path, name, object) {
            paths.insert(name, path);
        }
    }
    let choices = object.sent().map_or(&[][..], |sent| &sent.variants);
    let is_in = |variants: &[BTreeSet<String>], name: &String| variants.iter().any(|variant| variant.contains(name));
    for (name, path) in paths.iter().filter(|(name, _)| choices.iter().any(|variants| is_in(variants, name))) {
        let excludes = |other: &String| {
            let has_both = |variant: &BTreeSet<String>| variant.contains(*name) && variant.contains(other);
            choices
                .iter()
                .any(|variants| is_in(variants, name) && is_in(variants, other) && !variants.iter().any(has_both))
        };
        let others =
            paths.iter().filter(|(other, _)| excludes(other)).map(|(_, other)| other[prefix.len()..].to_owned());
        fields.entry(path.clone()).or_default().options.conflicts_with = others.collect();
    }
}

/// False if it is in no request and no reply after all.
fn add_member(fields: &mut Fields, path: &str, name: &str, object: Sides) -> bool {
    let mut sides = object.member(name);
    // An `id` that a create need not give is the server's to choose.
    let is_required = object.create.or(object.update).is_some_and(|sent| sent.required.contains(name));
    if name == "id" && !path.contains('.') && !is_required && sides.reply.is_some() {
        sides = Sides { reply: sides.reply, ..Sides::default() };
    }
    let Some(node) = sides.sent().or(sides.reply) else { return false };
    let depth = if sides.sent().is_some() { ARGUMENT_DEPTH } else { OUTPUT_DEPTH };
    let mut field = typed(node, path.matches('.').count() < depth && fields.len() < ATTRIBUTES);
    let own = path.rsplit('.').next().unwrap_or_default();
    // A name that starts with a slash would be taken for a pointer.
    let as_pointer = name.strip_prefix('/').map(|rest| format!("/~1{}", rest.replace('~', "~0").replace('/', "~1")));
    field.field = as_pointer.or((own != name).then(|| name.into()));
    field.options.sensitive =
        field.shape.leaf == Leaf::String && (is_secret(name) || node.rule("format") == "password");
    if let Some(sent) = sides.sent() {
        field.read = read_place(name, sent, object.reply);
        let is_returned = field.read.is_some() || sides.reply.is_some_and(|reply| is_alike(sent, reply));
        field.options.mode = match is_required && (sides.create.is_some() || path.contains('.')) {
            true => Mode::Required,
            false if is_returned => Mode::OptionalComputed,
            false => Mode::Optional,
        };
        field.options.unreturned = !is_returned && (object.reply.is_some() || !path.contains('.'));
        field.options.replace = sides.update.is_none() && !path.contains('.');
        field.after_create = sides.create.is_none() && !path.contains('.');
        field.nullable = sent.is("nullable") && !is_returned;
        constrain(&mut field, sent);
        sides.reply = sides.reply.filter(|_| is_returned);
    } else {
        field.options.mode = Mode::Computed;
        field.options.volatile = is_volatile(own) && !path.contains('.');
    }
    if field.shape.leaf == Leaf::Object {
        let inner =
            Sides { create: sides.sent().map(Node::element), update: None, reply: sides.reply.map(Node::element) };
        let before = fields.len();
        add_members(fields, path, inner);
        field.shape.leaf = if fields.len() == before { Leaf::Json } else { Leaf::Object };
    }
    fields.insert(path.into(), field);
    true
}

fn is_alike(sent: &Node, reply: &Node) -> bool {
    match (&sent.kind, &reply.kind) {
        (Kind::Any, _) | (_, Kind::Any) => true,
        (Kind::List(one), Kind::List(other)) | (Kind::Map(one), Kind::Map(other)) => is_alike(one, other),
        (Kind::Object(_) | Kind::Map(_), Kind::Object(_) | Kind::Map(_)) => true,
        _ => sent.is_scalar() && reply.is_scalar(),
    }
}

/// Where a name or an id goes in and its object comes out.
fn read_place(name: &str, sent: &Node, reply: Option<&Node>) -> Option<String> {
    let members = reply?.members();
    let stem = ["_id", "Id", "_ids", "Ids"].iter().find_map(|ending| name.strip_suffix(ending));
    let (field, given) = members.get_key_value(name).or_else(|| members.get_key_value(stem?))?;
    let is_list = matches!(sent.kind, Kind::List(_));
    if !sent.element().is_scalar() || is_list != matches!(given.kind, Kind::List(_)) {
        return None;
    }
    let wants_id =
        matches!(sent.element().kind, Kind::Integer) || field != name || sent.element().rule("format") == "uuid";
    let order = IDENTIFYING.iter().skip(if wants_id { 0 } else { 3 }).chain(&IDENTIFYING);
    let inner = order.into_iter().find(|inner| given.element().members().contains_key(**inner))?;
    Some(format!("{}{}/{inner}", pointer::of(field), if is_list { "/*" } else { "" }))
}

pub fn typed(node: &Node, may_nest: bool) -> Field {
    let leaf = match node.element().kind {
        Kind::String => Leaf::String,
        Kind::Integer => Leaf::Integer,
        Kind::Number => Leaf::Number,
        Kind::Bool => Leaf::Bool,
        Kind::Object(_) if may_nest => Leaf::Object,
        _ => Leaf::Json,
    };
    let collection = match node.kind {
        _ if leaf == Leaf::Json => None,
        Kind::List(_) if node.is("uniqueItems") && leaf != Leaf::Object => Some(Collection::Set),
        Kind::List(_) => Some(Collection::List),
        Kind::Map(_) => Some(Collection::Map),
        _ => None,
    };
    let options = Attribute { description: summary(text(node.rule("description"))), ..Attribute::default() };
    let mut field = Field::default();
    (field.shape, field.options) = (Shape { collection, leaf }, options);
    field
}

/// The first paragraph, on one line.
pub fn summary(description: &str) -> String {
    tfwasm_core::text::excerpt(description.trim().split("\n\n").next().unwrap_or_default(), 300)
}

/// The document's rules for an argument.
pub fn constrain(field: &mut Field, node: &Node) {
    let (element, options) = (node.element(), &mut field.options);
    let count = |node: &Node, keyword| node.rule(keyword).as_u64().map(|count| count as usize);
    options.deprecated = node.is("deprecated").then(|| "the API's document says so".into());
    field.example = [node.rule("example"), &node.rule("examples")[0], node.rule("default")]
        .into_iter()
        .find(|example| !example.is_null() && !example.to_string().contains("${") && example.to_string().len() < 2000)
        .filter(|_| field.shape.leaf != Leaf::Object)
        .cloned()
        .or_else(|| crate::samples::of_format(text(element.rule("format"))).map(Json::from));
    if field.shape.collection.is_some() {
        (options.min_items, options.max_items) = (count(node, "minItems").unwrap_or(0), count(node, "maxItems"));
    }
    if !matches!(field.shape.leaf, Leaf::String | Leaf::Integer | Leaf::Number) {
        return;
    }
    let mut seen = BTreeSet::new();
    options.one_of = items(element.rule("enum"))
        .iter()
        .filter_map(pointer::text)
        .filter(|choice| seen.insert(choice.clone()))
        .collect();
    if field.shape.leaf != Leaf::String {
        let least = element.rule("minimum").as_f64().or(element.rule("exclusiveMinimum").as_f64());
        options.min = least.map(|min| min.floor() as i64).filter(|min| *min > i64::from(i32::MIN));
        options.max =
            element.rule("maximum").as_f64().map(|max| max.ceil() as i64).filter(|max| *max < i64::from(i32::MAX));
        return;
    }
    (options.min_length, options.max_length) =
        (count(element, "minLength").filter(|min| *min > 0), count(element, "maxLength"));
    options.pattern = element.rule("pattern").as_str().and_then(whole_pattern);
    field.time = element.rule("format") == "date-time";
    options.format = match text(element.rule("format")) {
        "uuid" => Some(Format::Uuid),
        "ipv4" | "ipv6" => Some(Format::Ip),
        _ => None,
    };
}

/// A document's pattern may match a part of the text. One that tfwasm cannot run is left to the API.
fn whole_pattern(pattern: &str) -> Option<String> {
    let is_whole = pattern.starts_with('^') && pattern.ends_with('$') && !pattern.contains('|');
    let whole = if is_whole { pattern.into() } else { format!("(?s:.*)(?:{pattern})(?s:.*)") };
    regex_lite::Regex::new(pattern).and(regex_lite::Regex::new(&whole)).is_ok().then_some(whole)
}
