//! Schemas as Terraform is told them.

use std::collections::BTreeMap;

use tfwasm_core::kind::TypeKind;
use tfwasm_core::plan::legacy;
use tfwasm_core::schema::identity_type;
use tfwasm_model::Type;
use tfwasm_model::schema::{Attribute, Attributes, Mode, Nested, Nesting, Schema, Syntax};
use tfwasm_package::{Package, Route};

use crate::wire;

/// Deletes are planned only with `plans_destroy`.
pub fn provider(package: &Package, plans_destroy: bool) -> wire::SchemaResponse {
    // A provider block is never planned, so its defaults need no computed attributes.
    let settings =
        |attributes: &Attributes| of(&Schema { attributes: attributes.clone(), legacy: true, ..Schema::default() });
    let all = |kind| package.routes_of(kind).map(|route| (route.name.clone(), of_route(route))).collect();
    wire::SchemaResponse {
        provider: Some(settings(&package.manifest.provider)),
        provider_meta: Some(&package.manifest.provider_meta).filter(|meta| !meta.is_empty()).map(settings),
        resources: all(TypeKind::Resource),
        data_sources: all(TypeKind::DataSource),
        lists: all(TypeKind::List),
        ephemeral_resources: all(TypeKind::Ephemeral),
        functions: functions(package),
        actions: package
            .routes_of(TypeKind::Action)
            .map(|route| (route.name.clone(), wire::ActionSchema { schema: Some(of_route(route)) }))
            .collect(),
        capabilities: Some(wire::ServerCapabilities {
            plan_destroy: plans_destroy,
            get_provider_schema_optional: true,
            move_resource_state: true,
            generate_resource_config: true,
        }),
        diagnostics: Vec::new(),
    }
}

pub fn functions(package: &Package) -> BTreeMap<String, wire::Function> {
    package.routes_of(TypeKind::Function).map(|route| (route.name.clone(), function(&route.schema))).collect()
}

pub fn function(schema: &Schema) -> wire::Function {
    let parameter = |name: &String| {
        let attribute = schema.attributes.get(name)?;
        Some(wire::function::Parameter {
            name: name.clone(),
            r#type: type_json(&attribute.value_type()),
            takes_null: attribute.mode != Mode::Required,
            description: attribute.description.clone(),
        })
    };
    wire::Function {
        parameters: schema.parameters.iter().filter_map(parameter).collect(),
        variadic: None,
        result: schema.returns.as_ref().map(|ty| wire::function::Result { r#type: type_json(ty) }),
        summary: schema.description.clone(),
        description: schema.description.clone(),
        deprecation_message: schema.deprecated.clone().unwrap_or_default(),
    }
}

fn of_route(route: &Route) -> wire::Schema {
    match &route.with_former_names {
        // Like a provider block, these are never planned.
        _ if matches!(route.kind, TypeKind::List | TypeKind::Action) => {
            of(&Schema { legacy: true, ..route.schema.clone() })
        }
        Some((attributes, _)) => of(&Schema { attributes: attributes.clone(), ..route.schema.clone() }),
        None => of(&route.schema),
    }
}

pub fn of(schema: &Schema) -> wire::Schema {
    let block = wire::Block {
        description: schema.description.clone(),
        deprecated: schema.deprecated.is_some(),
        ..block(&schema.attributes, schema.legacy, true)
    };
    wire::Schema { version: schema.version.into(), block: Some(block) }
}

fn nesting(nested: &Nested) -> i32 {
    let nesting = match nested.nesting {
        Nesting::Single => wire::Nesting::Single,
        Nesting::List => wire::Nesting::List,
        Nesting::Set => wire::Nesting::Set,
        Nesting::Map => wire::Nesting::Map,
    };
    nesting.into()
}

fn type_json(ty: &Type) -> Vec<u8> {
    serde_json::to_vec(ty).unwrap_or_default()
}

fn block(attributes: &Attributes, is_legacy: bool, is_top: bool) -> wire::Block {
    let mut declared = wire::Block::default();
    for (name, member) in attributes {
        let Some(nested) = member.nested.as_ref().filter(|_| member.is_block()) else {
            declared.attributes.push(attribute(
                name,
                member,
                legacy::declared_mode(is_legacy, is_top && name == "id", member),
                is_legacy,
            ));
            continue;
        };
        let least = if member.mode == Mode::Required { member.min_items.max(1) } else { 0 };
        let (min_items, max_items) = match nested.nesting {
            Nesting::Single => (least.min(1), least.min(1)),
            Nesting::List | Nesting::Set => (least, member.max_items.unwrap_or(0)),
            Nesting::Map => (0, 0),
        };
        let inner = wire::Block {
            description: member.description.clone(),
            deprecated: member.deprecated.is_some(),
            ..block(&nested.attributes, is_legacy, false)
        };
        let (min_items, max_items) = (min_items as i64, max_items as i64);
        declared.block_types.push(wire::NestedBlock {
            name: name.clone(),
            block: Some(inner),
            nesting: nesting(nested),
            min_items,
            max_items,
        });
    }
    declared
}

fn attribute(name: &str, member: &Attribute, mode: Mode, is_legacy: bool) -> wire::Attribute {
    let nested_type = member.nested.as_ref().filter(|nested| nested.syntax != Syntax::Objects).map(|nested| {
        let inner_mode =
            |inner| if mode == Mode::Computed { mode } else { legacy::declared_mode(is_legacy, false, inner) };
        let attributes =
            nested.attributes.iter().map(|(name, inner)| attribute(name, inner, inner_mode(inner), is_legacy));
        wire::NestedType { attributes: attributes.collect(), nesting: nesting(nested) }
    });
    wire::Attribute {
        name: name.into(),
        r#type: if nested_type.is_some() { Vec::new() } else { type_json(&member.value_type()) },
        nested_type,
        description: member.description.clone(),
        required: mode == Mode::Required,
        optional: matches!(mode, Mode::Optional | Mode::OptionalComputed),
        computed: matches!(mode, Mode::Computed | Mode::OptionalComputed),
        sensitive: member.sensitive,
        write_only: member.write_only,
        deprecated: member.deprecated.is_some(),
        ..Default::default()
    }
}

pub fn identity(schema: &Schema) -> Option<wire::IdentitySchema> {
    let (identity, ty) = (schema.identity.as_ref()?, identity_type(schema)?);
    let member = |name: &String| wire::identity_schema::Member {
        name: name.clone(),
        r#type: ty.at(name).map(type_json).unwrap_or_default(),
        required_for_import: identity.required.contains(name),
        optional_for_import: !identity.required.contains(name),
        description: String::new(),
    };
    let members = identity.required.iter().chain(&identity.optional).map(member).collect();
    Some(wire::IdentitySchema { version: identity.version.into(), members })
}

pub fn identities(package: &Package) -> wire::IdentitySchemasResponse {
    let schemas =
        package.routes_of(TypeKind::Resource).filter_map(|route| Some((route.name.clone(), identity(&route.schema)?)));
    wire::IdentitySchemasResponse { schemas: schemas.collect() }
}

impl wire::SchemaResponse {
    /// None for a function, which has no such schema.
    pub(crate) fn schema(&self, kind: TypeKind, name: &str) -> Option<&wire::Schema> {
        match kind {
            TypeKind::Resource => self.resources.get(name),
            TypeKind::DataSource => self.data_sources.get(name),
            TypeKind::List => self.lists.get(name),
            TypeKind::Ephemeral => self.ephemeral_resources.get(name),
            TypeKind::Action => self.actions.get(name)?.schema.as_ref(),
            TypeKind::Function => None,
        }
    }
}
