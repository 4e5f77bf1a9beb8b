//! What the two types have in common at the top level.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::{API, Fastly, Summary, service_path, version_path};
use crate::blocks::{Domain, Snippet, Vcl};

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
    /// The domains that the service answers for.
    #[tf(block, set)]
    domain: Vec<Domain>,
    /// VCL files, in place of the VCL that Fastly generates.
    #[tf(block, set)]
    vcl: Vec<Vcl>,
    /// Pieces of VCL, added to the generated VCL.
    #[tf(block, set)]
    snippet: Vec<Snippet>,
    /// The version that serves traffic, or 0.
    #[tf(computed)]
    active_version: u32,
    /// The version that this state describes, and from which the next one is cloned.
    #[tf(computed, min = 1)]
    cloned_version: u32,
    /// The blocks of that version that cannot be configured here, as `kind.name`. Every update keeps them.
    #[tf(computed, set)]
    unmanaged_blocks: Option<Vec<String>>,
}

/// Makes the version numbers unknown in a plan that may lead to a new version.
pub fn tie_versions_to_arguments(schema: &mut schema::Schema) {
    let arguments = schema.attributes.iter().filter(|(_, attribute)| attribute.is_argument());
    let versioned: Vec<_> =
        arguments.map(|(name, _)| name.clone()).filter(|name| !VERSIONLESS.contains(&name.as_str())).collect();
    for name in ["active_version", "cloned_version", "staged_version"] {
        if let Some(number) = schema.attributes.get_mut(name) {
            number.changes_with = versioned.clone();
        }
    }
}

pub fn keep_unmoved_versions<R: Schema>(draft: &mut Draft<R>) {
    for (switch, number) in [("activate", "active_version"), ("stage", "staged_version")] {
        if draft.plan_value[switch] == false.into() {
            draft.keep(number);
        }
    }
}

pub fn look_up(fastly: &Fastly, name: &str) -> Result<Option<String>> {
    let found: Option<Summary> = fastly.find(API.get("/service/search").query("name", name))?;
    Ok(found.filter(|service| service.name == name && service.deleted_at.is_none()).map(|service| service.id))
}

/// Takes the service out of production and staging.
pub fn deactivate(fastly: &Fastly, id: &str) -> Result<()> {
    let details = fastly.open(id)?;
    for (number, action) in [(details.staged(), "/deactivate/staging"), (details.active(), "/deactivate")] {
        if let Some(number) = number {
            fastly.send(API.put(version_path(id, number).join(action)))?;
        }
    }
    Ok(())
}

pub fn delete(fastly: &Fastly, id: &str, force_destroy: bool) -> Result<()> {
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
