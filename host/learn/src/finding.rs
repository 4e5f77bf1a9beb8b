//! Where a new object is: its parents, its key, and its place in replies.

use anyhow::{Result, bail};
use serde_json::{Value as Json, json};
use tfwasm_mapping::{Mapping, Template, pointer};
use tfwasm_model::Value;
use tfwasm_openapi::MappingFile;
use tfwasm_openapi::samples::references;

use crate::Learner;
use crate::objects::Object;
use crate::server::json_of;

const KEYS: [&str; 8] = ["id", "uid", "uuid", "number", "name", "slug", "key", "login"];

/// None if a name has no value that can be a part of a path.
pub fn filled(path: &Template, object: &Value) -> Option<String> {
    let is_plain = |text: &str| {
        text.chars().all(|character| character.is_ascii_alphanumeric() || "-_.@".contains(character))
            && !text.trim_matches('.').is_empty()
    };
    let part = |(text, name): (&str, Option<&str>)| match name {
        Some(name) => object[name.trim_end_matches('*')]
            .as_text()
            .filter(|value| is_plain(value))
            .map(|value| format!("{text}{value}")),
        None => Some(text.into()),
    };
    path.parts().map(part).collect()
}

/// The part of a reply that has most of the mapping's fields.
fn locate(mapping: &Mapping, reply: &Json) -> Option<String> {
    let inside = reply
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, member)| member.is_object())
        .map(|(name, _)| pointer::of(name));
    let count = |place: &String| {
        let object = pointer::get(reply, place);
        mapping.members("").filter(|member| !pointer::get(&object, &member.read_at()).is_null()).count()
    };
    inside.chain(["/0".into(), String::new()]).filter(|place| count(place) > 0).max_by_key(count)
}

/// The mapping, with another attribute in the place of the last key.
fn with_key(file: &MappingFile, old: &str, new: &str) -> Result<MappingFile> {
    let is_comment = |line: &str| line.trim_start().starts_with('#');
    let renamed = |line: &str| match line.starts_with("create") || is_comment(line) {
        true => format!("{line}\n"),
        false => {
            line.replace(&format!("{{{old}}}"), &format!("{{{new}}}"))
                .replace(&format!("select = [\"{old}\"]"), &format!("select = [\"{new}\"]"))
                + "\n"
        }
    };
    let mut changed = MappingFile::parse(&file.to_string().lines().map(renamed).collect::<String>())?;
    changed.set(&["natural_key"], &Json::Null);
    changed.set(&["attributes", new, "volatile"], &Json::Null);
    Ok(changed)
}

impl Learner {
    /// A path may name a parent that no type makes, such as the server itself. The first that exists will do.
    pub(crate) async fn find_existing_parents(&mut self) -> Result<()> {
        let mapping = self.mapping();
        let Some(create) = mapping.create.0.first().map(|call| &call.request.path) else { return Ok(()) };
        for name in create.names() {
            let Some((collection, _)) =
                create.0.split_once(&format!("/{{{name}}}/")).filter(|(_, rest)| !rest.is_empty())
            else {
                continue;
            };
            if mapping.sample.get(name).is_none_or(|value| !references(value).is_empty()) {
                continue;
            }
            let config = self.configure(&self.stem.clone(), &self.mapping().sample, "unique").await?;
            let Some(collection) = filled(&Template(collection.into()), &config) else { continue };
            let path_of = |value: &Value| {
                filled(&Template(format!("{collection}/{{it}}")), &Value::from_iter([("it".to_owned(), value.clone())]))
            };
            let exists = async |value: &Value| match path_of(value) {
                Some(path) => {
                    self.server.get(mapping.service(), &path).await.is_ok_and(|response| response.is_success())
                }
                None => false,
            };
            if exists(&config[name]).await {
                continue;
            }
            let listing = self
                .server
                .get(mapping.service(), &collection)
                .await
                .map(|response| json_of(&response))
                .unwrap_or_default();
            let first = listing
                .as_object()
                .and_then(|members| members.values().find(|member| member.is_array()))
                .unwrap_or(&listing)[0]
                .clone();
            let mut found = None;
            for value in KEYS.iter().map(|key| &first[key]) {
                if found.is_none() && exists(&pointer::text(value).into()).await {
                    found = Some(value);
                }
            }
            if let Some(value) = found {
                let mut file = self.file()?;
                file.set(&["sample", name], value);
                self.correct(file, &["sample", name], format!("no type makes a `{name}`, and the server has {value}."))
                    .await?;
            }
        }
        Ok(())
    }

    /// Where nothing else could tell a new object from one that was there: the first page of its list.
    pub(crate) async fn listing_before(&self, object: &Object) -> Json {
        let mapping = &self.mappings[&object.stem];
        let list = mapping.list.0.first().filter(|_| !self.shows_as_ours(object));
        let Some((path, place)) =
            list.and_then(|list| Some((filled(&list.request.path, &object.config)?, &list.reply)))
        else {
            return Json::Null;
        };
        self.server
            .get(mapping.service(), &path)
            .await
            .map(|response| pointer::get(&json_of(&response), place))
            .unwrap_or_default()
    }

    /// Whether its read is below one of our own objects, or has our own word in its path or in its reply.
    fn shows_as_ours(&self, object: &Object) -> bool {
        let mapping = &self.mappings[&object.stem];
        let is_marked = |name: &str| object.config[name].to_string().contains(&object.unique);
        let is_of_a_parent = |name: &str| mapping.sample.get(name).is_some_and(|value| !references(value).is_empty());
        mapping.keys().iter().any(|name| is_marked(name) || is_of_a_parent(name))
            || object.raw.to_string().contains(&object.unique)
    }

    /// A wrong key may lead to someone else's object, and a create may answer with one that was there.
    pub(crate) fn is_ours(&self, object: &Object, before: &Json) -> bool {
        let mapping = &self.mappings[&object.stem];
        let created = pointer::get(&object.created, mapping.create.0.first().map_or("", |call| &call.reply));
        let (id, made) = (&object.raw["id"], &created["id"]);
        let is_another = !id.is_null() && !made.is_null() && pointer::text(id) != pointer::text(made);
        let was_there = before
            .as_array()
            .is_some_and(|listed| listed.iter().any(|old| *old == object.raw || !id.is_null() && old["id"] == *id));
        let should_be_marked = created.to_string().contains(&object.unique) && made.is_null();
        let is_marked = object.raw.to_string().contains(&object.unique);
        is_marked || !is_another && (self.shows_as_ours(object) || !was_there && !should_be_marked)
    }

    /// Takes the keys from the reply to the create, and reads.
    async fn read_as_created(&mut self, object: &mut Object, before: &Json) -> bool {
        let mapping = self.mapping();
        let created = pointer::get(&object.created, mapping.create.0.first().map_or("", |call| &call.reply));
        let earlier = std::mem::replace(&mut object.state, object.config.clone());
        for member in mapping
            .keys()
            .iter()
            .filter_map(|name| mapping.member(name))
            .filter(|member| object.config[member.name].is_null())
        {
            let found = member.field.created.as_ref().map_or_else(
                || pointer::get(&created, &member.read_at()),
                |place| pointer::get(&object.created, place),
            );
            object
                .state
                .set(member.name, pointer::text(&found).map_or_else(|| earlier[member.name].clone(), Value::from));
        }
        for _ in 0..=mapping.attributes.len() {
            let read = self.read(object).await;
            let is_mended = self.mend_wrapper("read", &object.reply).await.unwrap_or(false)
                || self.mend_misfit(read.as_ref().err(), object).await.unwrap_or(false);
            if !is_mended {
                return matches!(read, Ok(true)) && self.is_ours(object, before);
            }
        }
        false
    }

    pub(crate) async fn mend_wrapper(&mut self, step: &str, reply: &Json) -> Result<bool> {
        let mapping = self.mapping();
        let call = if step == "read" { mapping.read.0.first() } else { mapping.create.0.first() };
        let stated = call.filter(|call| call.select.is_empty()).map(|call| &call.reply);
        let is_wrong = |stated: &&String| {
            mapping.members("").all(|member| pointer::get(&pointer::get(reply, stated), &member.read_at()).is_null())
        };
        let Some(place) = stated.filter(is_wrong).and_then(|_| locate(&mapping, reply)) else { return Ok(false) };
        let mut file = self.file()?;
        file.set(&[step, "reply"], &place.clone().into());
        self.correct(file, &[step], format!("the reply to a {step} has the object at {place:?}.")).await.map(|()| true)
    }

    /// For a reply that has something else than the document says.
    pub(crate) async fn mend_misfit(&mut self, error: Option<&anyhow::Error>, object: &Object) -> Result<bool> {
        let (mapping, error) = (self.mapping(), error.map(ToString::to_string).unwrap_or_default());
        let Some(member) = error
            .split('`')
            .nth(1)
            .filter(|_| error.contains("Correct its type"))
            .and_then(|path| mapping.member(path))
        else {
            return Ok(false);
        };
        let (mut file, found) = (self.file()?, pointer::get(&object.raw, &member.read_at()));
        let inner = KEYS.iter().find(|key| !found[**key].is_null() || !found[0][**key].is_null());
        match inner.filter(|_| member.field.options.is_argument() && member.path == member.name) {
            Some(key) => {
                let place = format!("{}{}/{key}", member.read_at(), if found.is_array() { "/*" } else { "" });
                file.set(&["attributes", member.path, "read"], &place.into());
            }
            None => {
                let (options, is_key) = (&member.field.options, mapping.keys().contains(&member.path));
                mapping.members(member.path).for_each(|inner| file.remove_attribute(inner.path));
                let ty = if is_key { "string" } else { "json" };
                let kept = json!({ "type": ty, "field": member.field.field, "mode": options.mode, "replace": options.replace.then_some(true) });
                file.set(&["attributes", member.path], &kept);
            }
        }
        self.correct(
            file,
            &["attributes", member.path],
            format!("replies do not have `{}` as a {}.", member.path, member.field.shape),
        )
        .await
        .map(|()| true)
    }

    /// After a create whose object cannot be read: tries each field of its reply as the key.
    pub(crate) async fn find_again(&mut self, object: &mut Object, before: &Json) -> Result<()> {
        self.mend_wrapper("create", &object.created).await?;
        if self.read_as_created(object, before).await {
            return Ok(());
        }
        let (file, mapping) = (self.file()?, self.mapping());
        let Some(old) = mapping.keys().last().map(|name| name.to_string()) else { bail!("it has no key") };
        let mut any_case = file.clone();
        any_case.set(&["attributes", &old, "equivalence"], &json!(["case"]));
        let is_searched = mapping.read.0.iter().any(|read| !read.select.is_empty());
        if is_searched && self.adopt(any_case).await.is_ok() && self.read_as_created(object, before).await {
            return self
                .correct(self.file()?, &["attributes", &old], format!("its list has `{old}` in another case."))
                .await;
        }
        let wrappers = object.created.as_object().into_iter().flatten().filter(|(_, inner)| !inner[&old].is_null());
        for place in Vec::from_iter(wrappers.map(|(name, _)| pointer::of(name) + &pointer::of(&old))) {
            let mut trial = file.clone();
            trial.set(&["attributes", &old, "created"], &place.clone().into());
            if self.adopt(trial).await.is_ok() && self.read_as_created(object, before).await {
                let reason = format!("the reply to a create has `{old}` at {place:?}.");
                return self.correct(self.file()?, &["attributes", &old], reason).await;
            }
        }
        let created = pointer::get(&object.created, mapping.create.0.first().map_or("", |call| &call.reply));
        let mut fields: Vec<&String> = created
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| value.is_string() || value.is_number())
            .map(|(name, _)| name)
            .collect();
        fields.retain(|name| KEYS.iter().any(|key| name.to_lowercase().ends_with(key)));
        fields.sort_by_key(|name| name.len());
        for field in fields {
            let known = mapping
                .members("")
                .find(|member| member.read_at() == pointer::of(field))
                .map(|member| member.name.to_owned());
            let new = known.clone().unwrap_or_else(|| {
                field.to_lowercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_")
            });
            let mut trial = with_key(&file, &old, &new)?;
            if known.is_none() {
                trial.set(&["attributes", &new], &json!({ "type": "string", "mode": "computed", "field": field }));
            }
            if new != old && self.adopt(trial).await.is_ok() && self.read_as_created(object, before).await {
                return self
                    .correct(
                        self.file()?,
                        &["read"],
                        format!("the object is found by its `{new}`, and not by its `{old}`."),
                    )
                    .await;
            }
        }
        self.adopt(file).await?;
        bail!("no field of the reply finds it")
    }
}
