//! One family's mapping.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value as Json, json};
use tfwasm_mapping::{Mapping, pointer};
use tfwasm_model::schema::Mode;

use crate::attributes::{self, Fields, Sides, summary};
use crate::document::{Document, Operation, text};
use crate::edit::MappingFile;
use crate::families::{Family, parameters, skeleton};
use crate::keys::{self, Keys};
use crate::names::{is_parameter, is_secret, noun, snake};
use crate::node::{Kind, Node};
use crate::{calls, samples};

pub struct Draft<'a> {
    pub family: &'a Family<'a>,
    /// It has no samples yet.
    file: MappingFile,
    mapping: Mapping,
    keys: Keys,
}

/// An operation's body or reply, with the place of the object in it.
#[derive(Default)]
struct Shaped {
    place: String,
    object: Option<Node>,
    whole: Node,
    content_type: String,
}

impl Shaped {
    /// An update's body has the create's wrapper, even where the document does not say what that holds.
    fn like(self, create: &Shaped) -> Shaped {
        let wrapper = self.whole.members().iter().find(|(name, _)| pointer::of(name) == create.place);
        let Some((_, inner)) = wrapper.filter(|_| self.place.is_empty()) else { return self };
        let object = if inner.members().is_empty() { create.object.clone() } else { Some(inner.clone()) };
        Shaped { place: create.place.clone(), object, ..self }
    }
}

fn body(document: &Document, operation: Operation, noun: &str) -> Result<Shaped> {
    let Some((content_type, schema)) = document.body(operation)? else { return Ok(Shaped::default()) };
    let whole = Node::of(document, schema)?;
    ensure!(!matches!(whole.kind, Kind::List(_)) && !whole.is_scalar(), "the body of {operation} is not an object");
    let (place, object) = calls::unwrapped(whole.clone(), noun);
    let is_named_so =
        whole.members().keys().any(|name| pointer::of(name) == place && (snake(name) == noun || name == "data"));
    // If replies have it too, no argument could be read back otherwise. What lies beside it is then left out.
    let is_wrapper = whole.members().len() == 1
        || reply(document, operation, noun).is_ok_and(|reply| reply.place == place)
            && whole.required.iter().all(|name| pointer::of(name) == place);
    let (place, object) = if is_named_so && is_wrapper { (place, object) } else { (String::new(), whole.clone()) };
    Ok(Shaped { place, object: Some(object), whole, content_type: content_type.into() })
}

fn reply(document: &Document, operation: Operation, noun: &str) -> Result<Shaped> {
    let Some(schema) = document.reply(operation)? else { return Ok(Shaped::default()) };
    let whole = Node::of(document, schema)?;
    let (place, object) = calls::unwrapped(whole.clone(), noun);
    Ok(Shaped { place, object: Some(object).filter(|object| !object.members().is_empty()), whole, ..Shaped::default() })
}

struct Drafter<'a> {
    document: &'a Document,
    keys: Keys,
    fields: Fields,
}

impl Drafter<'_> {
    /// Adds an argument for each query parameter that a create cannot do without.
    fn line(&mut self, operation: Operation, is_create: bool) -> Result<String> {
        let mut names = parameters(operation.path).into_iter().map(|(name, place)| {
            self.keys.get(&place).with_context(|| format!("nothing gives {{{name}}} of {operation}"))
        });
        let segment = |segment: &str| {
            let (name, literal) = match segment.split_once('}').filter(|_| is_parameter(segment)) {
                Some((_, rest)) => (format!("{{{}}}", names.next().context("a parameter has no name")??), rest),
                None => (String::new(), segment),
            };
            let is_plain =
                literal.chars().all(|character| character.is_ascii_alphanumeric() || "-._~:@,=+".contains(character));
            ensure!(
                is_plain && !matches!(segment, "." | ".."),
                "the path of {operation} has a part that no grant can state"
            );
            Ok(name + literal)
        };
        let path = operation.path.split('/').map(segment).collect::<Result<Vec<_>>>()?.join("/");
        let needed = |place| {
            Ok::<_, anyhow::Error>(
                self.document
                    .parameters(operation, place)?
                    .into_iter()
                    .filter(|parameter| parameter["required"] == true),
            )
        };
        if let Some(header) = needed("header")?
            .map(|header| text(&header["name"]))
            .find(|name| !["authorization", "content-type", "accept"].contains(&name.to_lowercase().as_str()))
        {
            bail!("{operation} needs the header {header}");
        }
        let mut query = Vec::new();
        for name in needed("query")?.map(|parameter| text(&parameter["name"])).collect::<Vec<_>>() {
            ensure!(
                !name.contains(['&', '=', '{', '}', ' ']) && !snake(name).is_empty(),
                "{operation} needs a query parameter with an odd name"
            );
            if is_create && !self.fields.get(&snake(name)).is_some_and(|field| field.options.is_argument()) {
                self.fields.insert(snake(name), keys::argument(self.document, operation, "query", name)?);
            }
            ensure!(self.fields.contains_key(&snake(name)), "nothing gives the query parameter {name} of {operation}");
            query.push(format!("{name}={{{}}}", snake(name)));
        }
        Ok(format!(
            "{} {path}{}{}",
            operation.method.to_uppercase(),
            if query.is_empty() { "" } else { "?" },
            query.join("&")
        ))
    }

    /// What only the reply to a create has.
    fn add_one_time_secrets(&mut self, made: &Shaped) {
        let beside = made
            .whole
            .members()
            .iter()
            .filter(|_| !made.place.is_empty())
            .map(|(name, node)| (pointer::of(name), name, node));
        let inside = made
            .object
            .iter()
            .flat_map(Node::members)
            .map(|(name, node)| (made.place.clone() + &pointer::of(name), name, node));
        for (place, name, node) in inside.chain(beside).filter(|(_, name, node)| is_secret(name) && node.is_scalar()) {
            let mut field = attributes::typed(node, false);
            (field.options.mode, field.options.unreturned, field.options.sensitive) = (Mode::Computed, true, true);
            field.created = Some(place);
            self.fields.entry(snake(name)).or_insert(field);
        }
    }
}

/// Only its line, if that is all that it needs.
fn call(line: String, options: &[(&str, Json)]) -> Json {
    let stated = options.iter().filter(|(_, value)| !value.is_null() && *value != "" && *value != "application/json");
    let mut table: Map<String, Json> = stated.map(|(key, value)| (key.to_string(), value.clone())).collect();
    if table.is_empty() {
        return line.into();
    }
    table.insert("request".into(), line.into());
    table.into()
}

impl<'a> Draft<'a> {
    pub fn new(document: &'a Document, family: &'a Family<'a>) -> Result<Draft<'a>> {
        let noun = noun(family.delete.path);
        let (sent, made) = (body(document, family.create, &noun)?, reply(document, family.create, &noun)?);
        // Without its update, a type still works: every change replaces the object.
        let update = family.update.and_then(|update| Some((update, body(document, update, &noun).ok()?.like(&sent))));
        let listing = family.list.map(|list| reply(document, list, &noun)).transpose()?.unwrap_or_default().whole;
        let (list_place, element) = calls::listed(&listing, &noun).unzip();
        let read = match family.read {
            Some(read) => reply(document, read, &noun)?,
            None => Shaped {
                object: Some(element.context("nothing reads it, and its collection gives no list")?),
                ..Shaped::default()
            },
        };
        // A document may leave a reply's shape unsaid. `learn` then finds out.
        let has_body = family.read.is_none_or(|read| read.json["responses"].get("200").is_some());
        let returned = read.object.as_ref().or(made.object.as_ref().or(sent.object.as_ref()).filter(|_| has_body));
        let changed = update.as_ref().and_then(|(_, body)| body.object.as_ref());
        let mut fields = Fields::new();
        attributes::add_members(
            &mut fields,
            "",
            Sides { create: sent.object.as_ref(), update: changed, reply: returned },
        );
        let keys = keys::resolve(document, family, &mut fields)?;
        let mut drafter = Drafter { document, keys, fields };
        drafter.add_one_time_secrets(&made);

        let on_object = returned.and_then(calls::wait_for_object);
        let wait = |operation| {
            let whole = reply(document, operation, &noun).unwrap_or_default().whole;
            json!(calls::wait_for_operation(document, &whole).or(on_object.clone()))
        };
        let sending = |body: &Shaped| [("wrap", json!(body.place)), ("content_type", json!(body.content_type))];
        let create = [&sending(&sent)[..], &[("reply", json!(made.place)), ("wait", wait(family.create))]].concat();
        let mut top = vec![("create", call(drafter.line(family.create, true)?, &create))];
        let own_key = drafter.keys.get(&skeleton(family.delete.path)).context("its path has no key")?.clone();
        let paging = family.list.map(|list| calls::paging(document, list, &listing)).transpose()?.flatten();
        let of_list = [("reply", json!(list_place)), ("paging", json!(paging))];
        let gone = ("gone", json!(returned.and_then(calls::gone)));
        top.push((
            "read",
            match family.read {
                Some(operation) => call(drafter.line(operation, false)?, &[("reply", json!(read.place)), gone]),
                None => {
                    let line = drafter.line(family.list.context("nothing reads it")?, false)?;
                    call(line, &[&of_list[..], &[("select", json!([own_key])), gone]].concat())
                }
            },
        ));
        let changes_in_place = drafter
            .fields
            .iter()
            .any(|(path, field)| !path.contains('.') && field.options.is_argument() && !field.options.replace);
        if let Some((operation, body)) = update.as_ref().filter(|_| changes_in_place) {
            top.push((
                "update",
                call(drafter.line(*operation, false)?, &[&sending(body)[..], &[("wait", wait(*operation))]].concat()),
            ));
        }
        top.push(("delete", call(drafter.line(family.delete, false)?, &[("wait", wait(family.delete))])));
        let list = family.list.filter(|_| list_place.is_some()).and_then(|list| drafter.line(list, false).ok());
        top.extend(list.map(|line| ("list", call(line, &of_list))));

        let Drafter { keys, fields, .. } = drafter;
        let path: Vec<&String> =
            parameters(family.delete.path).iter().filter_map(|(_, place)| keys.get(place)).collect();
        if path.iter().all(|name| fields.get(*name).is_some_and(|field| field.options.is_argument())) {
            top.push(("natural_key", json!(path)));
        }
        let described =
            returned.map(|object| summary(text(object.rule("description")))).filter(|text| !text.is_empty());
        let description = described.unwrap_or_else(|| format!("What {} makes.", summary(&family.create.to_string())));
        let file = MappingFile::new(&description, top, &fields)?;
        let mapping = file.mapping()?;
        tfwasm_core::schema::check(&mapping.resource())?;
        Ok(Draft { family, file, mapping, keys })
    }

    /// The type, and its attribute, that gives a parameter of the create's path its value.
    fn parent_of<'d>(&self, place: &str, drafts: &'d BTreeMap<String, Draft>) -> Option<(&'d String, &'d String)> {
        let (own, created) = (skeleton(self.family.delete.path), skeleton(self.family.create.path));
        let others = || drafts.iter().filter(|(_, other)| skeleton(other.family.delete.path) != own);
        let above = others()
            .filter(|(_, other)| format!("{created}/").starts_with(&(skeleton(other.family.delete.path) + "/")));
        let nearest =
            above.filter_map(|(stem, other)| Some((stem, other.keys.get(place)?, other.family.delete.path.len())));
        let by_path = nearest.min_by_key(|(.., length)| *length).map(|(stem, name, _)| (stem, name));
        let parameter = parameters(self.family.create.path).into_iter().find(|(_, other)| other == place)?.0;
        let is_namesake = |other: &Draft| {
            let (theirs, is_top) =
                (parameters(other.family.delete.path), parameters(other.family.create.path).is_empty());
            let is_same_name =
                theirs.last().is_some_and(|(name, _)| *name == parameter) && !["id", "name"].contains(&parameter);
            is_top
                && theirs.len() == 1
                && (is_same_name || place != own && noun(other.family.delete.path) == noun(place))
        };
        let by_name = || {
            others()
                .find(|(_, other)| is_namesake(other))
                .and_then(|(stem, other)| Some((stem, other.keys.get(&skeleton(other.family.delete.path))?)))
        };
        by_path.or_else(by_name)
    }

    /// With samples, which may refer to other types.
    pub fn finish(&self, stem: &str, drafts: &BTreeMap<String, Draft>) -> Result<MappingFile> {
        let mut given = BTreeMap::new();
        for (_, place) in parameters(self.family.create.path) {
            if let Some((name, (parent, attribute))) = self.keys.get(&place).zip(self.parent_of(&place, drafts)) {
                given.insert(name.clone(), json!(format!("${{{parent}.{attribute}}}")));
            }
        }
        let others =
            drafts.iter().map(|(stem, draft)| (stem, &draft.mapping)).filter(|(other, _)| *other != stem).collect();
        let mut file = self.file.clone();
        // A type such as `action_secret` has its secret under a name that says nothing.
        for name in ["data", "value", "content"]
            .into_iter()
            .filter(|name| is_secret(stem) && self.mapping.member(name).is_some())
        {
            file.set(&["attributes", name, "sensitive"], &true.into());
        }
        samples::fill(&mut file, given, stem, &others)
            .map_err(|name| anyhow!("no value fits all the rules of `{name}`"))?;
        Ok(file)
    }
}
