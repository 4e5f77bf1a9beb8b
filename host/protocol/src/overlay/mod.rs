//! Overlay: plugins answer the routed types, and every other call passes to a native provider as it is.

mod binary;
mod calls;
mod child;
mod recording;
mod relay;
mod stored;
mod survey;
mod types;
pub mod version5;

use anyhow::Result;
use bytes::Bytes;
use prost::Message;
use tfwasm_core::codec::{ExtraKeys, conform};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::kind::TypeKind;
use tfwasm_manifest::Manifest;
use tfwasm_model::schema::object_type;
use tfwasm_model::{Type, Value};
use tfwasm_package::Package;

use crate::{values, wire};

pub use binary::{keep_native, verified};
pub(crate) use relay::Relay;
pub use survey::{Misfit, misfits, native_types, of_schemas, only_types, survey};

fn is_error(diagnostic: &wire::Diagnostic) -> bool {
    diagnostic.severity() == wire::diagnostic::Severity::Error
}

/// Whether the call is the host's or a plugin's to answer.
pub fn is_ours(package: &Package, method: &str, request: &Bytes) -> bool {
    let name = || wire::TypedRequest::decode(request.clone()).map(|request| request.type_name).unwrap_or_default();
    let kind = match method {
        "ValidateProviderConfig" | "ConfigureProvider" => return true,
        // The native provider's answer would be in its own schema, even for a move that no plugin can make.
        "MoveResourceState" => {
            return wire::MoveRequest::decode(request.clone())
                .is_ok_and(|moved| package.route(TypeKind::Resource, &moved.target_type_name).is_some());
        }
        "ValidateDataResourceConfig" | "ReadDataSource" => TypeKind::DataSource,
        "ValidateResourceConfig"
        | "UpgradeResourceState"
        | "UpgradeResourceIdentity"
        | "ReadResource"
        | "PlanResourceChange"
        | "ApplyResourceChange"
        | "ImportResourceState"
        | "GenerateResourceConfig" => TypeKind::Resource,
        "ValidateListResourceConfig" | "ListResource" => TypeKind::List,
        "ValidateEphemeralResourceConfig"
        | "OpenEphemeralResource"
        | "RenewEphemeralResource"
        | "CloseEphemeralResource" => TypeKind::Ephemeral,
        "CallFunction" => TypeKind::Function,
        "ValidateActionConfig" | "PlanAction" | "InvokeAction" => TypeKind::Action,
        _ => return false,
    };
    package.route(kind, &name()).is_some()
}

/// The native provider's block, cut down to the settings that the manifest knows.
pub fn own_settings(
    manifest: &Manifest,
    native_type: &Type,
    config: &Option<wire::DynamicValue>,
) -> Result<Value, Diagnostic> {
    let refused =
        |detail: String| Diagnostic::error(format!("Invalid argument of the {} provider", manifest.name()), detail);
    let block = values::decode(native_type, config).map_err(|cause| refused(format!("{cause:#}")))?;

    let foreign = block.entries().iter().find(|(name, value)| {
        !value.is_zero() && !manifest.provider.contains_key(*name) && stored::chooses_identity(name)
    });
    if let Some((name, _)) = foreign.filter(|_| !manifest.auth.is_none()) {
        let detail = format!(
            "`{name}` may change who the native provider acts as, and the plugins' host does not know it. Both must act as one identity, so give the credentials in another way, or declare `{name}` in the manifest's [provider]."
        );
        return Err(refused(detail).at(name.as_str().into()));
    }
    conform(&object_type(&manifest.provider), &block, ExtraKeys::Drop)
        .map_err(|mismatch| refused(format!("`{}` {}.", mismatch.path, mismatch.cause)))
}
