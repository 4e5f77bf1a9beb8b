//! The calls about the provider block, and validation.

use anyhow::Result;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::kind::TypeKind;
use tfwasm_manifest::settings;
use tfwasm_model::schema::object_type;
use tfwasm_model::{Type, Value};

use super::Calls;
use crate::values::{decode, decode_config, decode_object, diagnostics};
use crate::{overlay, wire};

impl Calls {
    fn provider_block(&self, config: &Option<wire::DynamicValue>) -> Result<(Type, Result<Value, Diagnostic>)> {
        let package = self.package();
        let ty = object_type(&package.manifest.provider);
        let block = match &package.overlay {
            Some(over) => overlay::own_settings(&package.manifest, &over.native.provider_type, config),
            None => Ok(decode(&ty, config)?),
        };
        Ok((ty, block))
    }

    pub(super) fn validate_provider(
        &self,
        request: wire::ValidateProviderRequest,
    ) -> Result<wire::ValidateProviderResponse> {
        let (ty, block) = self.provider_block(&request.config)?;
        let found = block.map_or_else(|refusal| vec![refusal], |block| self.runner.validate_block(&block));
        Ok(wire::ValidateProviderResponse { diagnostics: diagnostics(&ty, found) })
    }

    pub(super) async fn configure(&self, request: wire::ConfigureRequest) -> Result<wire::DiagnosticsResponse> {
        let (ty, block) = self.provider_block(&request.config)?;
        let mut found = match block {
            Ok(block) => self.runner.configure(block, settings::process_variables()).await,
            Err(refusal) => vec![refusal],
        };
        found.extend(self.overrides.warnings());
        found.extend(self.runner.warnings());
        Ok(wire::DiagnosticsResponse { diagnostics: diagnostics(&ty, found) })
    }

    /// Validates what is in no plan or state.
    pub(super) async fn check(&self, request: wire::ValueRequest, kind: TypeKind) -> Result<wire::DiagnosticsResponse> {
        let route = self.route(kind, &request.type_name)?;
        let found = self.runner.provider.validate(route, &decode_config(route, &request.value)?).await;
        Ok(wire::DiagnosticsResponse { diagnostics: diagnostics(&route.ty, found) })
    }

    pub(super) async fn validate(
        &self,
        request: wire::ValidateRequest,
        kind: TypeKind,
    ) -> Result<wire::DiagnosticsResponse> {
        let route = self.route(kind, &request.type_name)?;
        let config = decode_object(route, &request.config)?;
        let mut found = self.runner.provider.validate(route, &config).await;
        if !request.capabilities.is_some_and(|client| client.write_only_attributes_allowed) {
            for name in tfwasm_core::plan::write_only_paths(&route.schema.attributes, &config, &Default::default()) {
                let detail = format!(
                    "`{name}` is write-only, which needs Terraform 1.11 or OpenTofu 1.11. An older one would store it in plans."
                );
                found.push(Diagnostic::error(format!("Invalid argument of {}", route.name), detail).at(name));
            }
        }
        Ok(wire::DiagnosticsResponse { diagnostics: diagnostics(&route.ty, found) })
    }
}
