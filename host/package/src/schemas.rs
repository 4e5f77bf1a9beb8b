//! A plugin's schemas, as it has just described them or as a package stores them.

use serde_json::value::RawValue;
use tfwasm_core::kind::TypeKind;
use tfwasm_model::schema::{Document, Schema};

pub type Deferred<T> = Box<dyn FnOnce() -> serde_json::Result<T> + Send>;

/// Its schemas are still JSON.
pub type StoredSchemas = Document<Box<RawValue>>;

pub trait Schemas {
    fn take(&mut self, kind: TypeKind, name: &str) -> Option<Deferred<Schema>>;
}

impl Schemas for Document {
    fn take(&mut self, kind: TypeKind, name: &str) -> Option<Deferred<Schema>> {
        let schema = kind.schemas(self).remove(name)?;
        Some(Box::new(|| Ok(schema)))
    }
}

impl Schemas for StoredSchemas {
    fn take(&mut self, kind: TypeKind, name: &str) -> Option<Deferred<Schema>> {
        let json = kind.schemas(self).remove(name)?;
        Some(Box::new(move || serde_json::from_str(json.get())))
    }
}
