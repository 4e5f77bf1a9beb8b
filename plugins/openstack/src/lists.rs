//! The lists, for `terraform query`.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::api::{Cloud, page};

fn found(objects: &[Json], next: Option<String>) -> Result<Page> {
    let name =
        |object: &Json| ["name", "id"].iter().find_map(|name| object[name].as_str()).unwrap_or_default().to_owned();
    Ok(Page::new(objects.iter().map(|object| (name(object), json!({ "id": object["id"] }))), next))
}

/// The security groups that the login sees.
#[derive(Schema)]
#[tf(list = "openstack_networking_secgroup_v2")]
pub struct Groups {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
}

impl List for Groups {
    type Api = Cloud;

    fn page(&self, api: &Cloud, cursor: Option<&str>) -> Result<Page> {
        let (groups, next) = page(api.neutron.get("/security-groups"), "security_groups", cursor)?;
        found(&groups, next)
    }
}

/// The rules that the login sees.
#[derive(Schema)]
#[tf(list = "openstack_networking_secgroup_rule_v2")]
pub struct Rules {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
    /// Only those of this group.
    security_group_id: Option<String>,
}

impl List for Rules {
    type Api = Cloud;

    fn page(&self, api: &Cloud, cursor: Option<&str>) -> Result<Page> {
        let request = self
            .security_group_id
            .iter()
            .fold(api.neutron.get("/security-group-rules"), |request, id| request.query("security_group_id", id));
        let (rules, next) = page(request, "security_group_rules", cursor)?;
        found(&rules, next)
    }
}

/// The project's security groups, as Nova has them.
#[derive(Schema)]
#[tf(list = "openstack_compute_secgroup_v2")]
pub struct ComputeGroups {
    /// The region to look in, if that is not the provider's.
    #[tf(default_from = "region")]
    region: Option<String>,
}

impl List for ComputeGroups {
    type Api = Cloud;

    fn page(&self, api: &Cloud, _: Option<&str>) -> Result<Page> {
        found(&api.nova.get("/os-security-groups").all(Paging::link().items("/security_groups"))?, None)
    }
}
