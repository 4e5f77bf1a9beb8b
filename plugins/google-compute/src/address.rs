use google_core::deletion::Deletion;
use google_core::json::Members;
use google_core::labels::{self, Labelled};
use google_core::{NAME, links};
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::Place;
use crate::{handover, unsupported};

const ADDRESSES: &str = "addresses";

/// An IP address that is reserved in a region.
#[derive(Schema)]
#[tf(resource = "google_compute_address", legacy, natural_key = "project, region, name")]
#[tf(import = "projects/{project}/regions/{region}/addresses/{name}", import = "{project}/{region}/{name}")]
#[tf(import = "{region}/{name}", import = "{name}")]
#[tf(identity = "name, project?, region?", identity_version = 1, timeouts = "create 20m, update 20m, delete 20m")]
pub struct Address {
    /// `projects/PROJECT/regions/REGION/addresses/NAME`.
    #[tf(computed, key)]
    id: String,
    /// The project that owns the address.
    #[tf(computed, keep_unset, replace, default_from = "project")]
    project: String,
    /// The region in which it can be used.
    #[tf(computed, keep_unset, replace, default_from = "region", equivalence = "reference")]
    region: String,
    /// Its name within the region.
    #[tf(replace, pattern = NAME)]
    name: String,
    /// A note for people.
    #[tf(replace)]
    description: Option<String>,
    /// The address itself. Set it to choose an internal one, or to keep an instance's ephemeral one.
    #[tf(optional, computed, replace, equivalence = "cidr")]
    address: String,
    /// Whether it is on the internet or in a subnetwork.
    #[tf(replace, default = "EXTERNAL", one_of = "EXTERNAL, INTERNAL")]
    address_type: String,
    /// Unset means `IPV4`.
    #[tf(replace, one_of = "IPV4, IPV6")]
    ip_version: Option<String>,
    /// The network service tier of an external address.
    #[tf(optional, computed, replace, one_of = "PREMIUM, STANDARD")]
    network_tier: Option<String>,
    /// What an internal address is for, such as `GCE_ENDPOINT`.
    #[tf(optional, computed, replace)]
    purpose: Option<String>,
    /// The name or link of an internal address's subnetwork.
    #[tf(optional, computed, replace, equivalence = "reference")]
    subnetwork: Option<String>,
    #[tf(flatten)]
    labels: Labelled,
    #[tf(flatten)]
    deletion: Deletion,
    /// Google's number for the address.
    #[tf(computed)]
    address_id: String,
    /// When it was reserved, in RFC 3339 form.
    #[tf(computed)]
    creation_timestamp: String,
    /// Changes whenever the labels do.
    #[tf(computed, changes_with = "effective_labels")]
    label_fingerprint: String,
    /// The link by which other objects refer to it.
    #[tf(computed)]
    self_link: String,
    /// The links of the objects that use it.
    #[tf(computed, may_be_empty)]
    users: Vec<String>,
}

fn is_ipv4(version: &Option<String>) -> bool {
    matches!(version.as_deref(), None | Some("" | "IPV4"))
}

impl Resource for Address {
    type Api = Place;

    fn amend(_: &str, schema: &mut schema::Schema) {
        unsupported::of_address(schema);
    }

    fn plan(_: &Place, draft: &mut Draft<Self>) -> Result<()> {
        labels::plan(draft);
        let stays_ipv4 =
            is_ipv4(&draft.plan.ip_version) && draft.prior.as_ref().is_some_and(|prior| is_ipv4(&prior.ip_version));
        if draft.changed.ip_version && !draft.unknown.ip_version && stays_ipv4 {
            draft.keep("ip_version");
        }
        Ok(())
    }

    fn create(region: &Place, plan: &AddressPlan) -> Result<AddressKey> {
        let address = region.object(ADDRESSES, &plan.name);
        address.insert(json!({
            "name": plan.name,
            "description": plan.description,
            "address": plan.address,
            "addressType": plan.address_type,
            "ipVersion": plan.ip_version,
            "networkTier": plan.network_tier,
            "purpose": plan.purpose,
            "subnetwork": plan.subnetwork.as_ref().map(|subnetwork| region.subnetwork(None, subnetwork)),
        }))?;
        // An insert drops an address's labels.
        address.await_visible()?;
        address.set_labels(|live| plan.labels.onto(live, &Labelled::default()))?;
        Ok(AddressKey { id: address.id() })
    }

    fn read(region: &Place, prior: AddressPrior) -> Result<Option<Self>> {
        let address = region.object(ADDRESSES, &prior.name);
        let Some(live) = address.find()? else { return Ok(None) };
        let version = live.optional("ipVersion");
        Ok(Some(Address {
            id: address.id(),
            project: prior.project,
            region: links::name(&live.text("region")).into(),
            name: live.text("name"),
            description: live.optional("description"),
            address: live.text("address"),
            address_type: live.optional("addressType").unwrap_or_else(|| "EXTERNAL".into()),
            ip_version: if is_ipv4(&version) && is_ipv4(&prior.ip_version) { prior.ip_version } else { version },
            network_tier: live.optional("networkTier"),
            purpose: live.optional("purpose"),
            subnetwork: live.optional("subnetwork"),
            labels: Labelled::read(&live, &prior.labels),
            deletion: prior.deletion,
            address_id: live.text("id"),
            creation_timestamp: live.text("creationTimestamp"),
            label_fingerprint: live.text("labelFingerprint"),
            self_link: live.text("selfLink"),
            users: live.texts("users"),
        }))
    }

    fn delete(region: &Place, prior: AddressPrior) -> Result<()> {
        prior.deletion.permit(|| {
            prior.address.as_deref().map_or(Ok(()), handover::free)?;
            region.object(ADDRESSES, &prior.name).delete()
        })
    }
}

impl Update for Address {
    fn update(region: &Place, Change { prior, plan, .. }: &Change<Self>) -> Result<()> {
        region.object(ADDRESSES, &plan.name).set_labels(|live| plan.labels.onto(live, &prior.labels))
    }
}

impl LookUp for Address {
    fn look_up(region: &Place, plan: &AddressPlan) -> Result<Option<AddressKey>> {
        let address = region.object(ADDRESSES, &plan.name);
        Ok(address.find()?.map(|_| AddressKey { id: address.id() }))
    }
}
