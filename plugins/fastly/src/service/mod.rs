//! VCL services, under their old name and their new one.
//!
//! The two types differ only in their schemas, so the code that they share works on untyped values.

mod configuration;
mod draft;
mod edits;
mod handover;
mod plan;
mod products;
mod read;
mod rules;
mod unmanaged;
pub mod v1;
pub mod vcl;
mod write;

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::{API, Fastly, Summary, service_path, version_path};
use crate::blocks::{Blocks, Kind};

/// The arguments that change without a new version.
const VERSIONLESS: [&str; 5] = ["name", "comment", "version_comment", "force_destroy", "reuse"];

#[derive(Schema)]
pub struct Shared {
    /// A name that no other service of the account has.
    pub name: String,
    /// A note about the service.
    #[tf(default = "Managed by Terraform")]
    comment: String,
    /// A note about the version.
    #[tf(optional)]
    version_comment: String,
    /// Whether each new version is activated. Otherwise it is validated and stays a draft.
    #[tf(default = true)]
    pub activate: Option<bool>,
    /// Lets a destroy deactivate the service first. Fastly does not delete an active one.
    #[tf(optional, local)]
    pub force_destroy: bool,
    /// Seconds to cache a response that does not say how long.
    #[tf(default = 3600)]
    default_ttl: u32,
    #[tf(flatten)]
    blocks: Blocks,
    /// The version that serves traffic, or 0.
    #[tf(computed)]
    active_version: u32,
    /// The version that this state describes, and from which the next one is cloned.
    #[tf(computed, min = 1)]
    cloned_version: u32,
    /// The blocks of that version that the configuration does not manage, as `kind.name`. Every update keeps them.
    #[tf(computed, set)]
    unmanaged_blocks: Option<Vec<String>>,
}

/// Adds the blocks, and makes the version numbers unknown in a plan that may lead to a new version.
fn complete_schema(kinds: &[Kind], schema: &mut schema::Schema) {
    schema.attributes.extend(kinds.iter().map(|kind| (kind.name.into(), kind.attribute())));
    let arguments = schema.attributes.iter().filter(|(_, attribute)| attribute.is_argument());
    let versioned: Vec<_> =
        arguments.map(|(name, _)| name.clone()).filter(|name| !VERSIONLESS.contains(&name.as_str())).collect();
    for name in ["active_version", "cloned_version", "staged_version"] {
        if let Some(number) = schema.attributes.get_mut(name) {
            number.changes_with = versioned.clone();
        }
    }
}

fn look_up(fastly: &Fastly, name: &str) -> Result<Option<String>> {
    let response = API.get("/service/search").query("name", name).send()?;
    // Sources differ on whether a missing service answers 400 or 404. Fastly itself refuses a second of one name.
    let is_missing = response.status == 400 && response.json::<Json>().is_ok_and(|body| body["msg"].is_string());
    let found: Option<Summary> = if is_missing { None } else { fastly.found(response)? };
    Ok(found.filter(|service| service.name == name && service.deleted_at.is_none()).map(|service| service.id))
}

/// Takes the service out of production and staging.
fn deactivate(fastly: &Fastly, id: &str) -> Result<()> {
    let details = fastly.open(id)?;
    for (number, action) in [(details.staged(), "/deactivate/staging"), (details.active(), "/deactivate")] {
        if let Some(number) = number {
            fastly.send(API.put(version_path(id, number).join(action)))?;
        }
    }
    Ok(())
}

fn delete(fastly: &Fastly, id: &str, force_destroy: bool) -> Result<()> {
    if force_destroy {
        deactivate(fastly, id)?;
    } else if let Some(active) = fastly.open(id)?.active() {
        let remedy = "apply `force_destroy = true` first, or deactivate the service";
        return Err(Error::new(format!("version {active} is serving traffic; {remedy}")).at("force_destroy"));
    }
    // A delete that the host had to send again is refused, since the first one worked.
    fastly.send(API.delete(service_path(id))).or_else(|error| match fastly.details(id) {
        Err(absence) if absence.is_gone() => Ok(()),
        _ => Err(error),
    })
}
