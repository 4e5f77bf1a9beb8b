//! Serves whichever types a provider's mappings describe. The host makes their schemas, and hands it one mapping a call.

mod bodies;
mod calls;
mod life;
mod spelling;
mod state;

use tfwasm_mapping::{Leaf, Mapping};
use tfwasm_sdk::internal::bindings::exports::tfwasm::plugin::lists;
use tfwasm_sdk::internal::bindings::exports::tfwasm::plugin::resources::{self as wit, Guest};
use tfwasm_sdk::internal::bindings::tfwasm::plugin::mapping;
use tfwasm_sdk::internal::{from_wit, run, to_wit};
use tfwasm_sdk::prelude::*;

pub struct Mapped;

fn with<T>(type_name: &str, work: impl FnOnce(&Mapping) -> Result<T>) -> Result<T, wit::Error> {
    run(mapping::get(type_name), type_name, |text| work(&tfwasm_sdk::serde_json::from_str(&text)?))
}

fn known(value: wit::Value) -> Value {
    from_wit(value).with_unknowns_as_null()
}

impl Guest for Mapped {
    fn describe() -> String {
        json!({ "format": tfwasm_sdk::schema::FORMAT }).to_string()
    }

    fn validate(_: String, _: bool, _: wit::Value) -> Result<(), wit::Error> {
        Ok(())
    }

    /// After an import the state has the API's spelling.
    fn plan(name: String, change: wit::Change) -> Result<wit::Amendments, wit::Error> {
        let (prior, planned) = (from_wit(change.prior), from_wit(change.planned));
        with(&name, |mapping| {
            let members = change.changed.iter().filter_map(|name| mapping.member(name));
            let respelled = members.filter(|member| {
                let (old, new) = (&prior[member.name], &planned[member.name]);
                let only_respells = member.field.shape.leaf == Leaf::String
                    && !member.field.adds
                    && member.field.unreturned_keys.is_empty();
                only_respells && !new.is_null() && spelling::as_known(mapping, *member, new, old.clone()) == *new
            });
            let values = respelled.map(|member| (member.name.into(), to_wit(&prior[member.name]))).collect();
            Ok(wit::Amendments { values, replace: Vec::new() })
        })
    }

    fn create(name: String, planned: wit::Value) -> Result<wit::Value, wit::Error> {
        with(&name, |mapping| Ok(to_wit(&life::create(mapping, &known(planned))?)))
    }

    fn read(name: String, prior: wit::Value) -> Result<wit::Value, wit::Error> {
        with(&name, |mapping| Ok(to_wit(&life::read(mapping, &known(prior))?)))
    }

    fn update(name: String, change: wit::Change) -> Result<(), wit::Error> {
        with(&name, |mapping| life::update(mapping, &known(change.prior), &known(change.planned), &change.changed))
    }

    fn delete(name: String, prior: wit::Value) -> Result<(), wit::Error> {
        with(&name, |mapping| life::delete(mapping, &known(prior)))
    }

    fn import(_: String, parsed: wit::Value) -> Result<wit::Value, wit::Error> {
        Ok(parsed)
    }

    fn look_up(name: String, planned: wit::Value) -> Result<Option<wit::Value>, wit::Error> {
        with(&name, |mapping| Ok(life::look_up(mapping, &known(planned))?.as_ref().map(to_wit)))
    }

    fn upgrade(_: String, _: String, _: u32, stored: wit::Value) -> Result<wit::Value, wit::Error> {
        Ok(stored)
    }

    fn read_data(name: String, config: wit::Value) -> Result<wit::Value, wit::Error> {
        with(&name, |mapping| {
            let (mut state, schema) = (life::read(mapping, &known(config))?.into_entries(), mapping.data_source());
            state.retain(|name, _| schema.attributes.contains_key(name));
            Ok(to_wit(&Value::Map(state)))
        })
    }
}

impl tfwasm_sdk::internal::Catalog for Mapped {}

impl lists::Guest for Mapped {
    fn list_page(name: String, filter: wit::Value, cursor: Option<String>) -> Result<lists::Page, wit::Error> {
        with(&name, |mapping| {
            let (filter, list) = (known(filter), mapping.list.0.first().ok_or_else(|| Error::new("it has no `list`"))?);
            let request = calls::request(mapping, &list.request, calls::Names::of(&filter))?;
            let (elements, next) = request.page::<Json>(calls::paging(list), cursor.as_deref())?;
            let found = |element: &Json| {
                let identity = life::keys_of(mapping, element, &filter)?;
                let title = ["name", "title"].iter().find_map(|name| element[name].as_str().map(Into::into));
                let key = mapping.keys().last().and_then(|key| identity[*key].as_text());
                Ok(lists::Found { name: title.or(key).unwrap_or_default().into(), identity: to_wit(&identity) })
            };
            Ok(lists::Page { objects: elements.iter().map(found).collect::<Result<_>>()?, next })
        })
    }
}

tfwasm_sdk::export_guest!(Mapped);
