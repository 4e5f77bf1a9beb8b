//! Does a scenario's recorded writes again, live. A cassette has no order, and its ids are those of another run.

use std::collections::BTreeMap;
use tfwasm_core::secrets::is_placeholder;

use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::kind::TypeKind;
use tfwasm_core::operation::Kind;
use tfwasm_model::Value;
use tfwasm_model::schema::object_type;
use tfwasm_runner::Runner;
use tfwasm_runner::cassette::{Cassette, Record};

use super::applier::Applier;
use super::fake::Fake;

/// Shorter text is too common to be taken for an id.
const ID_LENGTH: usize = 6;

struct Object {
    type_name: String,
    recorded: Value,
    live: Value,
}

pub struct Rerun<'a> {
    runner: &'a Runner,
    fake: &'a Fake,
    settings: Option<Value>,
    objects: Vec<Object>,
    /// What each recorded id is in this run.
    renamed: BTreeMap<String, String>,
}

/// A write that is ready to be done, and the state before it.
pub struct Turn<'a> {
    pub applier: Applier<'a>,
    pub prior: Value,
}

fn mentions(value: &Value, text: &str) -> bool {
    value.as_str().is_some_and(|own| own.contains(text)) || value.children().any(|child| mentions(child, text))
}

/// The writes of one command. An object that a refresh found gone was deleted behind Terraform's back.
pub fn writes(cassette: &Cassette) -> Vec<&Record> {
    let is_write = |record: &&Record| {
        matches!(record.kind, Kind::Create | Kind::Update | Kind::Delete)
            || record.kind == Kind::Read && record.result.state.is_null()
    };
    cassette.operations.iter().filter(is_write).filter(|record| record.result.error().is_none()).collect()
}

/// Whether `other` has to come first: it makes what `record` names, or still names what `record` deletes.
pub fn waits_for(record: &Record, other: &Record) -> bool {
    let names = |user: &Value, object: &Value| {
        // A type that only waits for another may have that one's id for its own.
        let refers =
            user.entries().iter().any(|(name, id)| name.ends_with("_id") && !id.is_null() && *id == object["id"]);
        refers
            || ["id", "arn", "name"].iter().any(|key| {
                object[key]
                    .as_str()
                    .is_some_and(|id| id.len() >= ID_LENGTH && object[key] != user[key] && mentions(user, id))
            })
    };
    match record.result.state.is_null() {
        true => other.type_name != record.type_name && names(&other.inputs.prior, &record.inputs.prior),
        false => other.kind == Kind::Create && names(&record.inputs.config, &other.result.state),
    }
}

impl<'a> Rerun<'a> {
    pub fn new(runner: &'a Runner, fake: &'a Fake) -> Rerun<'a> {
        Rerun { runner, fake, settings: None, objects: Vec::new(), renamed: BTreeMap::new() }
    }

    async fn configure(&mut self, cassette: &Cassette, settings: &Value) {
        if self.settings.as_ref() != Some(settings) {
            let configures = cassette.operations.iter().filter(|record| record.kind == Kind::Configure);
            let recorded = configures.max_by_key(|record| record.result.state == *settings).unwrap();
            let schema = &self.runner.provider.package.manifest.provider;
            let block =
                conform(&object_type(schema), &Value::Map(recorded.inputs.config.entries().clone()), ExtraKeys::Drop)
                    .unwrap();
            let diagnostics =
                self.runner.configure(with_empty_blocks(schema, block), self.fake.variables.clone()).await;
            assert!(diagnostics.iter().all(|diagnostic| !diagnostic.is_error()), "{diagnostics:?}");
            self.settings = Some(settings.clone());
        }
    }

    fn position(&self, record: &Record) -> Option<usize> {
        let prior = &record.inputs.prior;
        let likeness = |(_, object): &(usize, &Object)| {
            (
                object.recorded["id"] == prior["id"],
                prior.entries().iter().filter(|(name, value)| object.recorded[name] == **value).count(),
            )
        };
        let of_type = self
            .objects
            .iter()
            .enumerate()
            .filter(|(_, object)| object.type_name == record.type_name && !prior.is_null());
        of_type.max_by_key(likeness).map(|(position, _)| position)
    }

    pub async fn turn(&mut self, cassette: &Cassette, record: &Record) -> Turn<'a> {
        self.configure(cassette, &record.inputs.settings).await;
        let route = self.runner.provider.package.route(TypeKind::Resource, &record.type_name).unwrap();
        let live_text = |text: &str| match self.renamed.get(text) {
            Some(whole) => whole.clone(),
            // Any text will do for a secret, but for one that must be a URL.
            None if is_placeholder(text) => format!("https://example.com/{text}"),
            None => self.renamed.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new)),
        };
        let config = record
            .inputs
            .config
            .map_leaves(&mut |leaf| leaf.as_str().map_or_else(|| leaf.clone(), |text| live_text(text).into()));
        let config =
            with_empty_blocks(&route.schema.attributes, conform(&route.ty, &config, ExtraKeys::Refuse).unwrap());
        let prior = self.position(record).map(|position| self.objects[position].live.clone()).unwrap_or_default();
        Turn { applier: Applier { runner: self.runner, route, config }, prior }
    }

    pub fn done(&mut self, record: &Record, live: Value) {
        if let Some(position) = self.position(record) {
            self.objects.remove(position);
        }
        self.learn(&record.result.state, &live);
        if !live.is_null() {
            self.objects.push(Object {
                type_name: record.type_name.clone(),
                recorded: record.result.state.clone(),
                live,
            });
        }
    }

    fn learn(&mut self, recorded: &Value, live: &Value) {
        match (recorded, live) {
            (Value::String(old), Value::String(new)) if old != new && old.len() >= ID_LENGTH => {
                // Subnets' blocks are worked out from their network's.
                let prefixes = old.strip_suffix("00::/56").zip(new.strip_suffix("00::/56"));
                let (old, new) = prefixes.unwrap_or((old, new));
                self.renamed.insert(old.into(), new.into());
            }
            (Value::List(old), Value::List(new)) if old.len() == 1 => {
                new.iter().take(1).for_each(|new| self.learn(&old[0], new))
            }
            _ => recorded.entries().iter().for_each(|(name, old)| self.learn(old, &live[name])),
        }
    }
}
