//! Reads a native provider's schemas, once, and checks that the routed types fit them.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use prost::Message;
use tfwasm_core::kind::TypeKind;
use tfwasm_package::Package;
use tfwasm_package::layout::Survey;
use tfwasm_package::{Native, Overlay};

use super::child::Child;
use super::{binary, is_error, version5};
use crate::fit;
use crate::outline::{block_type, of_wire, outline};
use crate::wire;

pub async fn survey(path: &Path, package: &Package) -> Result<Survey> {
    let remedy = "Give --over the provider's executable, such as .terraform/providers/HOST/NAMESPACE/TYPE/VERSION/PLATFORM/terraform-provider-TYPE_vVERSION";
    let read = async {
        let sha256 = binary::digest(path)?;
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
    let native = wire::SchemaResponse::decode(&schema[..]).context("the native provider's schema is malformed")?;
    if let Some(error) = native.diagnostics.iter().find(|diagnostic| is_error(diagnostic)) {
        anyhow::bail!("the native provider gave no schema: {}: {}", error.summary, error.detail);
    }
    check_fit(package, &native, &wire::IdentitySchemasResponse::decode(&identities[..])?)?;
    let needs_schema_call = !native.capabilities.is_some_and(|can| can.get_provider_schema_optional);
    let provider_type = block_type(native.provider.as_ref().and_then(|schema| schema.block.as_ref()))?;
    Ok(Survey { native: Native { sha256, needs_schema_call, provider_type }, schema, identities })
}

fn check_fit(
    package: &Package,
    native: &wire::SchemaResponse,
    identities: &wire::IdentitySchemasResponse,
) -> Result<()> {
    let mut shared = 0;
    for route in package.routes() {
        let Some(schema) = native.schemas(route.kind).get(&route.name) else { continue };
        let theirs = of_wire(schema, identities.schemas.get(&route.name).filter(|_| route.kind == TypeKind::Resource));
        fit::require(fit::differences(&theirs, &outline(&route.schema))).with_context(|| {
            format!(
                "{} cannot take the place of the native provider's. Leave it out with --route, or fix it",
                route.label()
            )
        })?;
        shared += 1;
    }
    ensure!(
        shared > 0,
        "the native provider has none of the routed types. Check that --over names the {} provider",
        package.manifest.name()
    );
    Ok(())
}

/// Every resource type and data source that the native provider has.
pub fn native_types(overlay: &Overlay) -> Result<Vec<String>> {
    let native = wire::SchemaResponse::decode(&overlay.schema()?[..])?;
    let labels = |kind: TypeKind| native.schemas(kind).keys().map(move |name| kind.label(name));
    Ok(TypeKind::ALL.into_iter().flat_map(labels).collect())
}
