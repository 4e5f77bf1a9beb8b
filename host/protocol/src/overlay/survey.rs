//! Reads a native provider's schemas, once, and finds the routed types that do not fit them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use tfwasm_model::Type;
use tfwasm_system::digest::sha256_of_file;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use prost::Message;
use tfwasm_core::kind::TypeKind;
use tfwasm_package::Package;
use tfwasm_package::layout::Survey;
use tfwasm_package::{Native, Route};

use super::child::Child;
use super::{is_error, version5};
use crate::fit;
use crate::outline::{block_type, of_wire, outline};
use crate::{wire, wire_schema};

pub async fn survey(path: &Path) -> Result<Survey> {
    let remedy = "Give --over the provider's executable, such as .terraform/providers/HOST/NAMESPACE/TYPE/VERSION/PLATFORM/terraform-provider-TYPE_vVERSION";
    let read = async {
        let sha256 = sha256_of_file(path)?;
        ensure!(
            !path.with_file_name(tfwasm_package::layout::INDEX).exists(),
            "it is a tfwasm package. If that is an overlay, its native provider is in the tfwasm-native folder"
        );
        let child = Child::start(&std::path::absolute(path)?).await?;
        let (schema, identities) = (
            child.ask("GetProviderSchema", Bytes::new()).await,
            child.ask("GetResourceIdentitySchemas", Bytes::new()).await,
        );
        child.shut_down().await;
        let schema = if child.protocol == 5 { version5::schema(&schema?)? } else { schema?.to_vec() };
        // A provider from before identities does not know that call.
        let is_unimplemented = |cause: &anyhow::Error| {
            cause.downcast_ref::<tonic::Status>().is_some_and(|status| status.code() == tonic::Code::Unimplemented)
        };
        let identities =
            identities.or_else(|cause| if is_unimplemented(&cause) { Ok(Bytes::new()) } else { Err(cause) })?;
        anyhow::Ok((sha256, version5::in_stable_order(&schema)?, version5::in_stable_order(&identities)?))
    };
    let (sha256, schema, identities) =
        read.await.map_err(|cause| anyhow::anyhow!("cannot overlay {}: {cause:#}\n{remedy}", path.display()))?;
    of_schemas(sha256, schema, identities)
}

pub fn of_schemas(sha256: String, schema: Vec<u8>, identities: Vec<u8>) -> Result<Survey> {
    let native = wire::SchemaResponse::decode(&schema[..]).context("the native provider's schema is malformed")?;
    if let Some(error) = native.diagnostics.iter().find(|diagnostic| is_error(diagnostic)) {
        anyhow::bail!("the native provider gave no schema: {}: {}", error.summary, error.detail);
    }
    let can = native.capabilities.unwrap_or_default();
    let provider_type = block_type(native.provider.as_ref().and_then(|schema| schema.block.as_ref()))?;
    let native = Native {
        sha256,
        needs_schema_call: !can.get_provider_schema_optional,
        generates_config: can.generate_resource_config,
        provider_type,
    };
    Ok(Survey { native, schema, identities })
}

/// The same provider with fewer types.
pub fn only_types(survey: Survey, is_kept: impl Fn(&str) -> bool) -> Result<Survey> {
    let mut index = wire::SchemaIndex::decode(&survey.schema[..])?;
    TypeKind::ALL.into_iter().for_each(|kind| index.of_kind(kind).retain(|name, _| is_kept(name)));
    let mut identities = wire::IdentitySchemasResponse::decode(&survey.identities[..])?;
    identities.schemas.retain(|name, _| is_kept(name));
    Ok(Survey { schema: index.encode_to_vec(), identities: identities.encode_to_vec(), ..survey })
}

/// A routed type that cannot take the place of the native provider's.
pub struct Misfit {
    pub kind: TypeKind,
    pub label: String,
    pub differences: Vec<String>,
    /// It can, but the native provider would then refuse the state.
    pub is_one_way: bool,
}

impl std::fmt::Display for Misfit {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (shown, more) = self.differences.split_at(self.differences.len().min(3));
        write!(out, "{}: {}", self.label, shown.join("; "))?;
        if more.is_empty() { Ok(()) } else { write!(out, "; and {} more", more.len()) }
    }
}

pub fn misfits(package: &Package, survey: &Survey) -> Result<Vec<Misfit>> {
    let native = wire::SchemaResponse::decode(&survey.schema[..])?;
    let identities = wire::IdentitySchemasResponse::decode(&survey.identities[..])?.schemas;
    let signature = |function: &wire::Function| {
        let types = function
            .parameters
            .iter()
            .chain(&function.variadic)
            .map(|parameter| &parameter.r#type)
            .chain(function.result.iter().map(|result| &result.r#type));
        Vec::from_iter(types.map(|ty| serde_json::from_slice::<Type>(ty).ok()))
    };
    let misfit = |route: &Arc<Route>| {
        let identity = identities.get(&route.name).filter(|_| route.kind == TypeKind::Resource);
        let mut differences = match route.kind {
            TypeKind::Function => {
                let is_same =
                    signature(native.functions.get(&route.name)?) == signature(&wire_schema::function(&route.schema));
                Vec::from_iter((!is_same).then(|| "it has other parameters, or another result".into()))
            }
            kind => fit::differences(&of_wire(native.schema(kind, &route.name)?, identity), &outline(&route.schema)),
        };
        let is_one_way = differences.is_empty()
            && identity.is_none()
            && route.schema.identity.as_ref().is_some_and(|own| own.version > 0);
        differences.extend(is_one_way.then(|| "it has an identity that this version would refuse to open".into()));
        (!differences.is_empty()).then(|| Misfit { kind: route.kind, label: route.label(), differences, is_one_way })
    };
    Ok(package.routes().filter_map(misfit).collect())
}

/// The label of every type in a native provider's schema.
pub fn native_types(schema: &[u8]) -> Result<BTreeSet<String>> {
    let mut index = wire::SchemaIndex::decode(schema)?;
    Ok(TypeKind::ALL
        .into_iter()
        .flat_map(|kind| Vec::from_iter(index.of_kind(kind).keys().map(|name| kind.label(name))))
        .collect())
}
