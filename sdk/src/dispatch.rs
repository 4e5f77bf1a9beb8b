//! The WIT exports: each finds its type by name, and converts between values and that type's views.

use std::marker::PhantomData;

use tfwasm_model::nodes::{self, Node};
use tfwasm_model::schema::{self, Document, Mode};
use tfwasm_model::{Value, convert_node};

use crate::dispatch_optional::{ActionEntry, EphemeralEntry, FunctionEntry, ListEntry};
use crate::internal::bindings::exports::tfwasm::plugin::resources::{self as wit, Guest};
use crate::internal::bindings::tfwasm::plugin::types::Node as WitNode;
use crate::resource::Managed;
use crate::{Api, Change, Convert, DataSource, Draft, Error, Report, Resource, Result, host};

/// Flattens a value.
pub fn to_wit(value: &Value) -> wit::Value {
    nodes::flatten(value).into_iter().map(|node| convert_node!(node, Node => WitNode)).collect()
}

/// Assembles a value.
pub fn from_wit(nodes: wit::Value) -> Value {
    // The host sends only trees.
    nodes::assemble(nodes.into_iter().map(|node| convert_node!(node, WitNode => Node))).unwrap_or_default()
}

/// What `export!` lists.
pub trait Catalog {
    /// The resource types.
    fn resources() -> Vec<ResourceEntry> {
        Vec::new()
    }

    /// The data sources.
    fn data_sources() -> Vec<DataEntry> {
        Vec::new()
    }

    /// The lists.
    fn lists() -> Vec<ListEntry> {
        Vec::new()
    }

    /// The ephemeral resources.
    fn ephemeral_resources() -> Vec<EphemeralEntry> {
        Vec::new()
    }

    /// The functions.
    fn functions() -> Vec<FunctionEntry> {
        Vec::new()
    }

    /// The actions.
    fn actions() -> Vec<ActionEntry> {
        Vec::new()
    }
}

/// A resource type, with its Rust types erased.
pub struct ResourceEntry {
    pub(crate) names: &'static [&'static str],
    pub(crate) schema: fn(&str) -> schema::Schema,
    pub(crate) validate: fn(&str, Value) -> Result<()>,
    pub(crate) plan: fn(Value, Value, &[String]) -> Result<wit::Amendments>,
    pub(crate) create: fn(Value) -> Result<Value>,
    pub(crate) read: fn(Value) -> Result<Value>,
    pub(crate) update: fn(Value, Value, &[String]) -> Result<()>,
    pub(crate) delete: fn(Value) -> Result<()>,
    pub(crate) import: fn(Value) -> Result<Value>,
    pub(crate) look_up: fn(Value) -> Result<Option<Value>>,
    upgrade: fn(&str, u32, Value) -> Result<Value>,
}

fn view<V: Convert>(value: &Value) -> Result<V> {
    V::from_value(&value.as_known())
}

fn resource_schema<R: Resource>(name: &str) -> schema::Schema {
    let mut schema = R::schema();
    R::amend(name, &mut schema);
    schema
}

fn read<R: Resource>(prior: Value) -> Result<Value> {
    let found = R::read(&Api::connect(&prior)?, view(&prior)?).map_err(|error| {
        // A 404 that follows an answer is about a part of the object, and must not cost it its place in the state.
        let is_of_a_part = error.is_gone() && error.status == Some(404) && crate::http::FIRST_STATUS.get() != Some(404);
        if is_of_a_part { Error { kind: crate::ErrorKind::Failed, ..error } } else { error }
    })?;
    let mut state = found.ok_or_else(|| Error::gone("the object does not exist"))?.to_value();
    R::keep_spellings(&mut state, &prior);
    Ok(state)
}

fn plan<R: Resource>(prior: Value, mut planned: Value, changed: &[String]) -> Result<wit::Amendments> {
    let mut respelled = planned.clone();
    R::keep_spellings(&mut respelled, &prior);
    let (kept, changed): (Vec<String>, Vec<String>) =
        changed.iter().cloned().partition(|name| respelled[name] != planned[name] && respelled[name] == prior[name]);
    kept.iter().for_each(|name| planned.set(name, prior[name].clone()));
    let api = Api::connect(&planned)?;
    let mut draft = Draft::<R>::new(prior, planned, &changed)?;
    kept.iter().for_each(|name| draft.keep(name));
    R::plan(&api, &mut draft)?;
    let values = draft.values.into_iter().map(|(path, value)| (path, to_wit(&value))).collect();
    Ok(wit::Amendments { values, replace: draft.replace })
}

/// The entry of a resource type.
pub fn resource<R: Managed>() -> ResourceEntry {
    ResourceEntry {
        names: R::NAMES,
        schema: resource_schema::<R>,
        validate: |name, config| {
            let report = Report { config };
            if let Some(seen) = report.seen(|| resource_schema::<R>(name).attributes) {
                R::validate(&view(&seen)?, &report);
            }
            Ok(())
        },
        plan: plan::<R>,
        create: |planned| Ok(R::create(&Api::connect(&planned)?, &view(&planned)?)?.to_value()),
        read: read::<R>,
        update: |prior, planned, changed| {
            R::update_in_place(&Api::connect(&planned)?, &Change::new(&prior, &planned, changed)?)
        },
        delete: |prior| R::delete(&Api::connect(&prior)?, view(&prior)?),
        import: |parsed| R::import(&Api::connect(&parsed)?, parsed),
        look_up: |planned| Ok(R::find_by_key(&Api::connect(&planned)?, &view(&planned)?)?.map(|key| key.to_value())),
        upgrade: R::upgrade,
    }
}

/// A data source, with its Rust types erased.
pub struct DataEntry {
    pub(crate) names: &'static [&'static str],
    pub(crate) schema: fn(&str) -> schema::Schema,
    pub(crate) read: fn(Value) -> Result<Value>,
}

/// The data source that reads a resource type by the fields that its `mirror_by` lists.
pub struct Mirror<R>(PhantomData<R>);

/// `Kind` only keeps the two implementations apart.
pub trait Readable<Kind> {
    fn entry() -> DataEntry;
}

impl<D: DataSource> Readable<()> for D {
    fn entry() -> DataEntry {
        DataEntry {
            names: D::NAMES,
            schema: |name| {
                let mut schema = D::schema();
                D::amend(name, &mut schema);
                schema
            },
            read: |config| Ok(D::read(&Api::connect(&config)?, view(&config)?)?.to_value()),
        }
    }
}

impl<R: Resource> Readable<Mirror<R>> for Mirror<R> {
    fn entry() -> DataEntry {
        DataEntry {
            names: R::NAMES,
            schema: |name| mirrored(resource_schema::<R>(name), R::MIRROR_BY),
            read: |config| {
                let mut state = read::<R>(config)?;
                R::schema().attributes.iter().filter(|(_, field)| !field.is_returned()).for_each(|(name, _)| {
                    state.take(name);
                });
                Ok(state)
            },
        }
    }
}

fn mirrored(resource: schema::Schema, arguments: &[&str]) -> schema::Schema {
    let mirror = |(name, attribute): (String, schema::Attribute)| {
        let mut output = attribute.to_computed();
        if arguments.contains(&name.as_str()) {
            output.mode = if attribute.default_from.is_some() { Mode::OptionalComputed } else { Mode::Required };
            output.default_from = attribute.default_from;
            output.may_be_empty = false;
        }
        (name, output)
    };
    let returned = resource.attributes.into_iter().filter(|(_, attribute)| attribute.is_returned());
    schema::Schema {
        description: resource.description,
        legacy: resource.legacy,
        attributes: returned.map(mirror).collect(),
        ..Default::default()
    }
}

/// The entry of a data source or a mirror.
pub fn data_source<D: Readable<Kind>, Kind>() -> DataEntry {
    D::entry()
}

/// Implements the WIT for a catalog.
pub struct Exports<C>(PhantomData<C>);

impl<C: Catalog> Catalog for Exports<C> {
    fn ephemeral_resources() -> Vec<EphemeralEntry> {
        C::ephemeral_resources()
    }

    fn functions() -> Vec<FunctionEntry> {
        C::functions()
    }

    fn actions() -> Vec<ActionEntry> {
        C::actions()
    }
}

/// Serves one call about the type of this name.
pub fn run<E, T>(entry: Option<E>, name: &str, work: impl FnOnce(E) -> Result<T>) -> Result<T, wit::Error> {
    // A trap says nothing of its cause, so the host quotes this line.
    std::panic::set_hook(Box::new(|panic| host::log(&panic.to_string())));
    entry.ok_or_else(|| Error::new(format!("this plugin has no type {name}"))).and_then(work).map_err(Error::into_wit)
}

impl<C: Catalog> Exports<C> {
    fn with<T>(name: &str, work: impl FnOnce(ResourceEntry) -> Result<T>) -> Result<T, wit::Error> {
        run(C::resources().into_iter().find(|entry| entry.names.contains(&name)), name, work)
    }
}

impl<C: Catalog> Guest for Exports<C> {
    fn describe() -> String {
        let named = |names: &'static [&str], schema: fn(&str) -> schema::Schema| {
            names.iter().map(move |name| (name.to_string(), schema(name)))
        };
        let document = Document {
            format: schema::FORMAT,
            resources: C::resources().iter().flat_map(|entry| named(entry.names, entry.schema)).collect(),
            data_sources: C::data_sources().iter().flat_map(|entry| named(entry.names, entry.schema)).collect(),
            lists: C::lists().iter().flat_map(|entry| named(entry.names, entry.schema)).collect(),
            ephemeral_resources: C::ephemeral_resources()
                .iter()
                .flat_map(|entry| named(entry.names, entry.schema))
                .collect(),
            functions: C::functions().iter().flat_map(|entry| named(entry.names, entry.schema)).collect(),
            actions: C::actions().iter().flat_map(|entry| named(entry.names, entry.schema)).collect(),
        };
        serde_json::to_string(&document).unwrap_or_default()
    }

    fn validate(name: String, is_data_source: bool, config: wit::Value) -> Result<(), wit::Error> {
        if is_data_source { Ok(()) } else { Self::with(&name, |entry| (entry.validate)(&name, from_wit(config))) }
    }

    fn plan(name: String, change: wit::Change) -> Result<wit::Amendments, wit::Error> {
        Self::with(&name, |entry| (entry.plan)(from_wit(change.prior), from_wit(change.planned), &change.changed))
    }

    fn create(name: String, planned: wit::Value) -> Result<wit::Value, wit::Error> {
        Self::with(&name, |entry| Ok(to_wit(&(entry.create)(from_wit(planned))?)))
    }

    fn read(name: String, prior: wit::Value) -> Result<wit::Value, wit::Error> {
        Self::with(&name, |entry| Ok(to_wit(&(entry.read)(from_wit(prior))?)))
    }

    fn update(name: String, change: wit::Change) -> Result<(), wit::Error> {
        Self::with(&name, |entry| (entry.update)(from_wit(change.prior), from_wit(change.planned), &change.changed))
    }

    fn delete(name: String, prior: wit::Value) -> Result<(), wit::Error> {
        Self::with(&name, |entry| (entry.delete)(from_wit(prior)))
    }

    fn import(name: String, parsed: wit::Value) -> Result<wit::Value, wit::Error> {
        Self::with(&name, |entry| Ok(to_wit(&(entry.import)(from_wit(parsed))?)))
    }

    fn look_up(name: String, planned: wit::Value) -> Result<Option<wit::Value>, wit::Error> {
        Self::with(&name, |entry| Ok((entry.look_up)(from_wit(planned))?.as_ref().map(to_wit)))
    }

    fn upgrade(name: String, stored_type: String, version: u32, stored: wit::Value) -> Result<wit::Value, wit::Error> {
        Self::with(&name, |entry| Ok(to_wit(&(entry.upgrade)(&stored_type, version, from_wit(stored))?)))
    }

    fn read_data(name: String, config: wit::Value) -> Result<wit::Value, wit::Error> {
        let entry = C::data_sources().into_iter().find(|entry| entry.names.contains(&name.as_str()));
        run(entry, &name, |entry| Ok(to_wit(&(entry.read)(from_wit(config))?)))
    }
}
