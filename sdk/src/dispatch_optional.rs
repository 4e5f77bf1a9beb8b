//! The WIT's optional exports.

use std::time::Duration;

use tfwasm_model::{Value, schema};

use crate::dispatch::{Catalog, Exports, from_wit, run, to_wit};
use crate::internal::bindings::exports::tfwasm::plugin::{actions, ephemerals, functions, lists};
use crate::internal::bindings::tfwasm::plugin::types as wit;
use crate::{Action, Api, Attribute, Convert, Ephemeral, Function, List, Page, Result};

/// A type with its Rust types erased. `F` is how it is called.
pub struct Entry<F> {
    pub(crate) names: &'static [&'static str],
    pub(crate) schema: fn(&str) -> schema::Schema,
    pub(crate) call: F,
}

/// A list.
pub type ListEntry = Entry<fn(Value, Option<&str>) -> Result<Page>>;
/// A function.
pub type FunctionEntry = Entry<fn(Value) -> Result<Value>>;
/// An action.
pub type ActionEntry = Entry<fn(Value) -> Result<()>>;
/// An ephemeral resource.
pub type EphemeralEntry = Entry<Lifetime>;

/// The calls of an ephemeral resource.
pub struct Lifetime {
    open: fn(Value) -> Result<ephemerals::Opened>,
    renew: fn(Value, &str) -> Result<Option<Duration>>,
    close: fn(Value, &str) -> Result<()>,
}

fn seconds(time: Duration) -> u32 {
    time.as_secs().try_into().unwrap_or(u32::MAX)
}

/// The entry of a list.
pub fn list<L: List>() -> ListEntry {
    Entry {
        names: L::NAMES,
        schema: |_| L::schema(),
        call: |filter, cursor| L::from_value(&filter)?.page(&Api::connect(&filter)?, cursor),
    }
}

/// The entry of a function.
pub fn function<F: Function>() -> FunctionEntry {
    Entry {
        names: F::NAMES,
        schema: |_| schema::Schema { returns: Some(F::Output::declare().value_type()), ..F::schema() },
        call: |arguments| Ok(F::from_value(&arguments)?.call()?.to_value()),
    }
}

/// The entry of an action.
pub fn action<A: Action>() -> ActionEntry {
    Entry {
        names: A::NAMES,
        schema: |_| A::schema(),
        call: |config| A::from_value(&config)?.invoke(&Api::connect(&config)?),
    }
}

/// The entry of an ephemeral resource.
pub fn ephemeral<E: Ephemeral>() -> EphemeralEntry {
    let open = |config: Value| {
        let opened = E::open(&Api::connect(&config)?, Convert::from_value(&config)?)?;
        Ok(ephemerals::Opened {
            attributes: to_wit(&opened.result.to_value()),
            lease: to_wit(&opened.lease.into()),
            renew_in: opened.renew_in.map(seconds),
        })
    };
    let call = Lifetime {
        open,
        renew: |config, lease| E::renew(&Api::connect(&config)?, lease),
        close: |config, lease| E::close(&Api::connect(&config)?, lease),
    };
    Entry { names: E::NAMES, schema: |_| E::schema(), call }
}

fn with<F, T>(entries: Vec<Entry<F>>, name: &str, work: impl FnOnce(F) -> Result<T>) -> Result<T, wit::Error> {
    run(entries.into_iter().find(|entry| entry.names.contains(&name)).map(|entry| entry.call), name, work)
}

impl<C: Catalog> lists::Guest for Exports<C> {
    fn list_page(name: String, filter: wit::Value, cursor: Option<String>) -> Result<lists::Page, wit::Error> {
        with(C::lists(), &name, |call| {
            let page = call(from_wit(filter), cursor.as_deref())?;
            let found =
                |(name, identity)| Ok(lists::Found { name, identity: to_wit(&serde_json::from_value(identity)?) });
            Ok(lists::Page { objects: page.objects.into_iter().map(found).collect::<Result<_>>()?, next: page.next })
        })
    }
}

// These three are for any catalog, so that a plugin which exports the rest by hand need not write them.
impl<C: Catalog> ephemerals::Guest for C {
    fn open(name: String, config: wit::Value) -> Result<ephemerals::Opened, wit::Error> {
        with(C::ephemeral_resources(), &name, |calls| (calls.open)(from_wit(config)))
    }

    fn renew(name: String, config: wit::Value, lease: wit::Value) -> Result<Option<u32>, wit::Error> {
        with(C::ephemeral_resources(), &name, |calls| {
            Ok((calls.renew)(from_wit(config), from_wit(lease).as_str().unwrap_or_default())?.map(seconds))
        })
    }

    fn close(name: String, config: wit::Value, lease: wit::Value) -> Result<(), wit::Error> {
        with(C::ephemeral_resources(), &name, |calls| {
            (calls.close)(from_wit(config), from_wit(lease).as_str().unwrap_or_default())
        })
    }
}

impl<C: Catalog> functions::Guest for C {
    fn evaluate(name: String, arguments: wit::Value) -> Result<wit::Value, wit::Error> {
        with(C::functions(), &name, |call| Ok(to_wit(&call(from_wit(arguments))?)))
    }
}

impl<C: Catalog> actions::Guest for C {
    fn invoke(name: String, config: wit::Value) -> Result<(), wit::Error> {
        with(C::actions(), &name, |call| call(from_wit(config)))
    }
}
