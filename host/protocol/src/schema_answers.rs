//! The answers about schemas: stored in the package, made afresh, or added to a native provider's.

use anyhow::Result;
use prost::Message;
use tfwasm_package::layout::Draft;
use tfwasm_package::{Package, Source};

use crate::{wire, wire_schema};

const SCHEMAS: &str = "GetProviderSchema";
const IDENTITIES: &str = "GetResourceIdentitySchemas";

/// A package that will store its answers. `routed` limits the types that plugins serve, for an overlay.
pub async fn draft_package<'a>(source: &'a Source, routed: &[String]) -> Result<Draft<'a>> {
    let answers = |package: &Package| {
        [SCHEMAS, IDENTITIES].into_iter().filter_map(|method| Some((method, own(package, method, true)?))).collect()
    };
    Draft::new(source, routed, answers).await
}

/// None for a method that asks for no schema.
pub fn answer(package: &Package, method: &str, plans_destroy: bool) -> Result<Option<Vec<u8>>> {
    let stored = package.answers.as_ref().and_then(|answers| answers.to(method));
    let Some(own) = stored.or_else(|| own(package, method, plans_destroy)) else { return Ok(None) };
    let Some(overlay) = &package.overlay else { return Ok(Some(own)) };
    let native = if method == SCHEMAS { overlay.schema()? } else { overlay.identities()? };
    // In a map, the later entry wins.
    Ok(Some([native, own].concat()))
}

fn own(package: &Package, method: &str, plans_destroy: bool) -> Option<Vec<u8>> {
    let schemas = || wire_schema::provider(package, plans_destroy);
    Some(match method {
        // The provider block is the native provider's.
        SCHEMAS if package.overlay.is_some() => {
            wire::SchemaResponse { provider: None, provider_meta: None, ..schemas() }.encode_to_vec()
        }
        SCHEMAS => schemas().encode_to_vec(),
        IDENTITIES => wire_schema::identities(package).encode_to_vec(),
        _ => return None,
    })
}
