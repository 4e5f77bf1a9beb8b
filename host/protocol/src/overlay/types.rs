//! A native provider's types, in the host's own terms.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use prost::Message;
use tfwasm_core::kind::TypeKind;
use tfwasm_model::Type;
use tfwasm_model::schema::{Attribute, Attributes, Mode, Nested, Nesting, Schema, Syntax};

use crate::outline::block_type;
use crate::wire;

pub struct NativeType {
    /// Only what Terraform is told: the shape, the modes and what is sensitive.
    pub schema: Schema,
    pub ty: Type,
}

impl wire::SchemaIndex {
    pub(crate) fn of_kind(&mut self, kind: TypeKind) -> &mut BTreeMap<String, Vec<u8>> {
        match kind {
            TypeKind::Resource => &mut self.resources,
            TypeKind::DataSource => &mut self.data_sources,
            TypeKind::List => &mut self.lists,
            TypeKind::Ephemeral => &mut self.ephemeral_resources,
            TypeKind::Function => &mut self.functions,
            TypeKind::Action => &mut self.actions,
        }
    }

    pub(super) fn native_type(&mut self, kind: TypeKind, name: &str) -> Result<NativeType> {
        let bytes = &self
            .of_kind(kind)
            .get(name)
            .with_context(|| format!("the native provider has no {}", kind.label(name)))?[..];
        match kind {
            TypeKind::Action => NativeType::of(&wire::ActionSchema::decode(bytes)?.schema.unwrap_or_default()),
            _ => NativeType::of(&wire::Schema::decode(bytes)?),
        }
    }
}

impl NativeType {
    pub fn of(schema: &wire::Schema) -> Result<NativeType> {
        let attributes = schema.block.as_ref().map(of_block).unwrap_or_default();
        Ok(NativeType {
            schema: Schema { version: schema.version.try_into()?, attributes, ..Schema::default() },
            ty: block_type(schema.block.as_ref())?,
        })
    }
}

fn nested(nesting: wire::Nesting, syntax: Syntax, attributes: Attributes) -> Nested {
    let nesting = match nesting {
        wire::Nesting::List => Nesting::List,
        wire::Nesting::Set => Nesting::Set,
        wire::Nesting::Map => Nesting::Map,
        _ => Nesting::Single,
    };
    Nested { nesting, syntax, attributes }
}

fn of_block(block: &wire::Block) -> Attributes {
    let inner = |inner: &wire::NestedBlock| {
        let nested = nested(inner.nesting(), Syntax::Block, inner.block.as_ref().map(of_block).unwrap_or_default());
        (inner.name.clone(), Attribute { nested: Some(nested), ..Attribute::default() })
    };
    block.attributes.iter().map(of_attribute).chain(block.block_types.iter().map(inner)).collect()
}

fn of_attribute(attribute: &wire::Attribute) -> (String, Attribute) {
    let mode = match (attribute.required, attribute.optional, attribute.computed) {
        (true, ..) => Mode::Required,
        (_, true, true) => Mode::OptionalComputed,
        (_, false, true) => Mode::Computed,
        _ => Mode::Optional,
    };
    let own = Attribute {
        ty: serde_json::from_slice(&attribute.r#type).ok(),
        nested: attribute.nested_type.as_ref().map(|inner| {
            nested(inner.nesting(), Syntax::Attribute, inner.attributes.iter().map(of_attribute).collect())
        }),
        mode,
        sensitive: attribute.sensitive,
        write_only: attribute.write_only,
        deprecated: attribute.deprecated.then(String::new),
        ..Attribute::default()
    };
    (attribute.name.clone(), own)
}
