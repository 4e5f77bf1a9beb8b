//! Finds the operations that make up one object's life.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::document::{Document, Operation};
use crate::names::{is_parameter, noun, segments, singular, snake, unused};

pub struct Family<'a> {
    pub create: Operation<'a>,
    /// Without it, the object is read from the list.
    pub read: Option<Operation<'a>>,
    pub update: Option<Operation<'a>>,
    pub delete: Operation<'a>,
    pub list: Option<Operation<'a>>,
}

/// A path without the names of its parameters, which two operations may spell differently.
pub fn skeleton(path: &str) -> String {
    segments(path).map(|segment| if is_parameter(segment) { "/{}".into() } else { format!("/{segment}") }).collect()
}

/// Each parameter's name, with the skeleton of the path up to it. That tells it from all others.
pub fn parameters(path: &str) -> Vec<(&str, String)> {
    let all: Vec<&str> = segments(path).collect();
    let named =
        all.iter().enumerate().filter_map(|(at, segment)| Some((at, segment.strip_prefix('{')?.split_once('}')?.0)));
    named.map(|(at, name)| (name, skeleton(&all[..=at].join("/")))).collect()
}

fn parent(skeleton: &str) -> &str {
    skeleton.rsplit_once('/').map_or("", |(parent, _)| parent)
}

struct Paths<'a> {
    document: &'a Document,
    operations: BTreeMap<(String, &'static str), Operation<'a>>,
    /// The POSTs that make something, by the noun of their path and by the schema of their reply.
    makers: BTreeMap<String, Vec<Operation<'a>>>,
}

impl<'a> Paths<'a> {
    fn at(&self, skeleton: &str, method: &'static str) -> Option<Operation<'a>> {
        self.operations.get(&(skeleton.into(), method)).copied()
    }

    fn reply_name(&self, operation: Operation<'a>) -> Option<&'a str> {
        self.document.reply(operation).ok()??.get("$ref").and_then(Json::as_str)
    }

    /// Some objects are made under their parent and then live elsewhere, or live at `things/by-name/{name}`.
    fn maker_elsewhere(&self, item: &str, read: Operation<'a>) -> Option<Operation<'a>> {
        let has_same_reply =
            |maker: &&Operation<'a>| self.reply_name(read).is_some_and(|name| self.reply_name(**maker) == Some(name));
        let named = self.makers.get(&noun(item)).into_iter().flatten().filter(has_same_reply);
        let shared = |maker: &Operation| {
            segments(item).zip(segments(&skeleton(maker.path))).take_while(|(one, other)| one == other).count()
        };
        let nearest = named.min_by_key(|maker| (std::cmp::Reverse(shared(maker)), parameters(maker.path).len()));
        let above = Some(parent(parent(item))).filter(|above| !above.ends_with('}') && !parent(item).ends_with('}'));
        let is_free = |above: &&str| self.at(&format!("{above}/{{}}"), "get").is_none_or(|other| other.is_deprecated());
        nearest.copied().or_else(|| self.at(above.filter(is_free)?, "post"))
    }

    fn family(&self, item: &str, delete: Operation<'a>) -> Result<Family<'a>, &'static str> {
        let (collection, read) = (parent(item), self.at(item, "get"));
        let beside = self.at(collection, "post").filter(|_| !collection.ends_with('}'));
        let elsewhere = || self.maker_elsewhere(item, read?);
        let create = beside.or_else(elsewhere).or(self.at(item, "post")).or(self.at(item, "put"));
        let create = create.ok_or("nothing creates it")?;
        let listed = if skeleton(create.path) == item { collection.into() } else { skeleton(create.path) };
        let list = self.at(&listed, "get").filter(|_| !listed.ends_with('}'));
        let by_post = self.at(item, "post").filter(|_| skeleton(create.path) != item);
        let update = self.at(item, "patch").or(self.at(item, "put")).or(by_post);
        match read.or(list) {
            None => Err("nothing reads it, not even a list"),
            Some(_) if delete.is_deprecated() => Err("it is deprecated"),
            Some(_) => Ok(Family { create, read, update, delete, list }),
        }
    }
}

/// Also gives each path that looks like an object's and is none, with the reason.
pub fn find(document: &Document) -> (Vec<Family<'_>>, BTreeMap<String, String>) {
    let mut paths = Paths { document, operations: BTreeMap::new(), makers: BTreeMap::new() };
    for operation in document.operations() {
        let skeleton = skeleton(operation.path);
        if operation.method == "post" && !skeleton.ends_with('}') && !operation.is_deprecated() {
            paths.makers.entry(noun(&skeleton)).or_default().push(operation);
        }
        paths.operations.entry((skeleton, operation.method)).or_insert(operation);
    }
    let (mut by_create, mut left_out) = (BTreeMap::<String, Family>::new(), BTreeMap::new());
    for ((item, _), delete) in
        paths.operations.iter().filter(|((item, method), _)| *method == "delete" && item.ends_with('}'))
    {
        let family = match paths.family(item, *delete) {
            Ok(family) => family,
            Err(reason) => {
                left_out.insert(delete.path.to_owned(), reason.to_owned());
                continue;
            }
        };
        // A team lives at `/teams/{id}`, and `/repos/{repo}/teams/{team}` only ties one to a repository.
        let rank = |family: &Family| {
            (family.read.is_some(), family.update.is_some(), std::cmp::Reverse(parameters(family.delete.path).len()))
        };
        let mut rivals = Vec::from_iter(by_create.remove(&family.create.to_string()).into_iter().chain([family]));
        rivals.sort_by_key(|rival| std::cmp::Reverse(rank(rival)));
        for lesser in rivals.split_off(1) {
            match lesser.update.filter(|update| update.method == "put" && matches!(document.body(*update), Ok(None))) {
                Some(create) => rivals.push(Family { create, update: None, list: None, ..lesser }),
                None => {
                    drop(left_out.insert(
                        lesser.delete.path.into(),
                        format!("it is the same object as {}", rivals[0].delete.path),
                    ))
                }
            }
        }
        by_create.extend(rivals.into_iter().map(|family| (family.create.to_string(), family)));
    }
    for maker in paths.makers.values().flatten().filter(|maker| !by_create.contains_key(&maker.to_string())) {
        let collection = skeleton(maker.path);
        let has_item = |method| paths.at(&format!("{collection}/{{}}"), method).is_some();
        if has_item("get") && !has_item("delete") {
            left_out.insert(maker.path.into(), "nothing deletes it".into());
        }
    }
    let mut families = Vec::from_iter(by_create.into_values());
    families.sort_by_key(|family| skeleton(family.delete.path));
    (families, left_out)
}

/// The literal parts of each family's path, without what all of them start with.
pub fn by_type_name<'a, 'd>(families: &'a [Family<'d>]) -> BTreeMap<String, &'a Family<'d>> {
    let is_prefix = |word: &str| {
        word == "api" || word.starts_with('v') && word[1..].starts_with(|next: char| next.is_ascii_digit())
    };
    let words = |family: &Family| -> Vec<String> {
        let literals = segments(family.delete.path).filter(|segment| !is_parameter(segment) && !is_prefix(segment));
        literals.map(|segment| singular(&snake(segment))).filter(|word| !word.is_empty()).collect()
    };
    let all: Vec<Vec<String>> = families.iter().map(words).collect();
    let is_shared = |at: &usize| all.iter().all(|words| words.len() > at + 1 && words[*at] == all[0][*at]);
    let shared = (0..all.first().map_or(0, Vec::len)).take_while(is_shared).count();
    let mut named = BTreeMap::new();
    for (family, words) in families.iter().zip(&all) {
        let mut words = words[shared..].to_vec();
        words.dedup();
        let stem = Some(snake(&words.join("_"))).filter(|stem| !stem.is_empty()).unwrap_or("object".into());
        named.insert(unused(stem, |name| named.contains_key(name)), family);
    }
    named
}
