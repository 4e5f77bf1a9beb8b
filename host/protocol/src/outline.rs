//! Reads schemas in the protocol's own form, which is all that a native provider has.

use std::collections::BTreeMap;

use anyhow::Result;
use tfwasm_model::Type;
use tfwasm_model::schema::Schema;

use crate::fit::{Member, Outline};
use crate::{wire, wire_schema};

pub fn outline(schema: &Schema) -> Outline {
    of_wire(&wire_schema::of(schema), wire_schema::identity(schema).as_ref())
}

pub fn of_wire(schema: &wire::Schema, identity: Option<&wire::IdentitySchema>) -> Outline {
    let identity = identity.map(|identity| {
        let mut members: Vec<String> = identity
            .members
            .iter()
            .map(|member| format!("{} {}", member.name, String::from_utf8_lossy(&member.r#type)))
            .collect();
        members.sort();
        format!("version {} of {}", identity.version, members.join(", "))
    });
    let mut outline = Outline { version: schema.version, identity, members: BTreeMap::new() };
    schema.block.iter().for_each(|block| add_block(block, "", &mut outline.members));
    outline
}

fn nesting_name(nesting: wire::Nesting) -> String {
    nesting.as_str_name().to_lowercase()
}

fn add_block(block: &wire::Block, prefix: &str, members: &mut BTreeMap<String, Member>) {
    add_attributes(&block.attributes, prefix, members);
    for nested in &block.block_types {
        let shape = format!("a {} block", nesting_name(nested.nesting()));
        members.insert(
            format!("{prefix}{}", nested.name),
            Member {
                shape,
                is_required: nested.min_items > 0,
                is_argument: true,
                is_sensitive: false,
                is_write_only: false,
            },
        );
        nested.block.iter().for_each(|inner| add_block(inner, &format!("{prefix}{}.", nested.name), members));
    }
}

fn add_attributes(attributes: &[wire::Attribute], prefix: &str, members: &mut BTreeMap<String, Member>) {
    for attribute in attributes {
        let shape = match &attribute.nested_type {
            Some(nested) => format!("a {} nested attribute", nesting_name(nested.nesting())),
            // Through `Type`, since two encoders may order an object's keys differently.
            None => attribute_type(attribute).ok().and_then(|ty| serde_json::to_string(&ty).ok()).unwrap_or_default(),
        };
        let member = Member {
            shape,
            is_required: attribute.required,
            is_argument: attribute.required || attribute.optional,
            is_sensitive: attribute.sensitive,
            is_write_only: attribute.write_only,
        };
        members.insert(format!("{prefix}{}", attribute.name), member);
        attribute
            .nested_type
            .iter()
            .for_each(|nested| add_attributes(&nested.attributes, &format!("{prefix}{}.", attribute.name), members));
    }
}

fn nest(nesting: wire::Nesting, object: Type) -> Type {
    match nesting {
        wire::Nesting::List => Type::List(object.into()),
        wire::Nesting::Set => Type::Set(object.into()),
        wire::Nesting::Map => Type::Map(object.into()),
        _ => object,
    }
}

fn attribute_type(attribute: &wire::Attribute) -> Result<Type> {
    match &attribute.nested_type {
        Some(nested) => Ok(nest(nested.nesting(), Type::Object(attribute_types(&nested.attributes)?))),
        None => Ok(serde_json::from_slice(&attribute.r#type)?),
    }
}

fn attribute_types(attributes: &[wire::Attribute]) -> Result<BTreeMap<String, Type>> {
    attributes.iter().map(|attribute| Ok((attribute.name.clone(), attribute_type(attribute)?))).collect()
}

pub fn block_type(block: Option<&wire::Block>) -> Result<Type> {
    let mut fields = attribute_types(block.map_or(&[], |block| &block.attributes))?;
    for nested in block.iter().flat_map(|block| &block.block_types) {
        let object = block_type(nested.block.as_ref())?;
        // Such blocks may each have another type, so they travel as a tuple or an object. Nested attributes do not.
        let is_mixed = object.has_dynamic() && matches!(nested.nesting(), wire::Nesting::List | wire::Nesting::Map);
        fields.insert(nested.name.clone(), if is_mixed { Type::Dynamic } else { nest(nested.nesting(), object) });
    }
    Ok(Type::Object(fields))
}
