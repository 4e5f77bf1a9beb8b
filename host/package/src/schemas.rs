//! A plugin's schemas, as it has just described them or as a package stores them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use tfwasm_core::kind::TypeKind;
use tfwasm_model::schema::{Document, Schema};
use tfwasm_system::log;

/// Gives None where a package is damaged.
pub type Deferred<T> = Box<dyn FnOnce() -> Option<T> + Send>;

pub trait Schemas {
    fn take(&mut self, kind: TypeKind, name: &str) -> Option<Deferred<Schema>>;
}

impl Schemas for Document {
    fn take(&mut self, kind: TypeKind, name: &str) -> Option<Deferred<Schema>> {
        let schema = kind.schemas(self).remove(name)?;
        Some(Box::new(|| Some(schema)))
    }
}

type Unparsed = BTreeMap<String, Box<RawValue>>;

/// A [`Document`] whose schemas are still JSON.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StoredSchemas {
    resources: Unparsed,
    data_sources: Unparsed,
    lists: Unparsed,
    ephemeral_resources: Unparsed,
    functions: Unparsed,
    actions: Unparsed,
}

impl Schemas for StoredSchemas {
    fn take(&mut self, kind: TypeKind, name: &str) -> Option<Deferred<Schema>> {
        let of_kind = match kind {
            TypeKind::Resource => &mut self.resources,
            TypeKind::DataSource => &mut self.data_sources,
            TypeKind::List => &mut self.lists,
            TypeKind::Ephemeral => &mut self.ephemeral_resources,
            TypeKind::Function => &mut self.functions,
            TypeKind::Action => &mut self.actions,
        };
        let (name, json) = of_kind.remove_entry(name)?;
        Some(Box::new(move || {
            let report = |cause| log::error(&format!("the package's schema of {name} is damaged: {cause}"));
            serde_json::from_str(json.get()).map_err(report).ok()
        }))
    }
}
