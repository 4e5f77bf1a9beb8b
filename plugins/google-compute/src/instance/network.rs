//! An instance's network interfaces and their public addresses.

use google_core::json::{Members, overlaid, without_nulls};
use google_core::links;
use tfwasm_sdk::http::Request;
use tfwasm_sdk::prelude::*;

use super::alias::{self, AliasRange};
use crate::api::{Object, Place};
use crate::handover;

#[derive(Schema)]
pub struct Interface {
    /// The name or link of its network. A change stops the instance.
    #[tf(optional, computed, filled, equivalence = "reference", changes_with = "network_interface")]
    network: Option<String>,
    /// The name or link of its subnetwork. A change stops the instance.
    #[tf(optional, computed, equivalence = "reference", changes_with = "network_interface")]
    subnetwork: Option<String>,
    /// The project in which `subnetwork` is looked for, if that is a name.
    #[tf(optional, computed, changes_with = "network_interface")]
    subnetwork_project: Option<String>,
    /// Its internal address. Another one in the same subnetwork replaces the instance.
    #[tf(optional, computed, filled_when = "stack_type != IPV6_ONLY", changes_with = "network_interface")]
    network_ip: Option<String>,
    /// The kind of virtual card, such as `GVNIC`.
    #[tf(replace)]
    nic_type: Option<String>,
    /// How many send and receive queues it has.
    #[tf(replace)]
    queue_count: Option<i64>,
    /// Which versions of IP it has.
    #[tf(optional, computed, one_of = "IPV4_ONLY, IPV4_IPV6, IPV6_ONLY")]
    stack_type: Option<String>,
    /// Gives it a public address; an empty block asks for an ephemeral one.
    #[tf(block)]
    access_config: Vec<Access>,
    /// Further internal addresses that are routed to it.
    #[tf(block)]
    alias_ip_range: Vec<AliasRange>,
    /// Such as `nic0`.
    #[tf(computed)]
    name: String,
}

#[derive(Schema)]
struct Access {
    /// The public address. Set it to a reserved one; an ephemeral one is lost whenever the instance stops.
    #[tf(optional, computed, filled_when = "/current_status == RUNNING")]
    #[tf(changes_with = "network_interface, current_status, cpu_platform")]
    nat_ip: Option<String>,
    /// The network service tier.
    #[tf(optional, computed, one_of = "PREMIUM, STANDARD, FIXED_STANDARD")]
    network_tier: Option<String>,
    /// The name that a reverse look-up of the address gives.
    public_ptr_domain_name: Option<String>,
}

impl Access {
    fn body(&self) -> Json {
        json!({
            "type": "ONE_TO_ONE_NAT",
            "natIP": self.nat_ip,
            "networkTier": self.network_tier,
            "setPublicPtr": self.public_ptr_domain_name.as_ref().map(|_| true),
            "publicPtrDomainName": self.public_ptr_domain_name,
        })
    }

    /// Whether only a new access config can give what is planned.
    fn replaces(&self, old: &Access) -> bool {
        let differs = |new: &Option<String>, old| new.is_some() && new != old;
        differs(&self.nat_ip, &old.nat_ip) || differs(&self.network_tier, &old.network_tier)
    }
}

impl Interface {
    pub fn validate(&self, index: usize, report: &Report) {
        alias::validate(&self.alias_ip_range, index, report);
        let Some(project) = self.subnetwork_project.as_deref().filter(|project| !project.is_empty()) else { return };
        let path = format!("network_interface.{index}.subnetwork_project");
        match self.subnetwork.as_deref().filter(|subnetwork| !subnetwork.is_empty()).map(links::project) {
            None => report.warn(&path, "`subnetwork_project` has no effect without `subnetwork`."),
            Some(Some(linked)) if project != linked && project != Report::UNKNOWN => {
                report.error(&path, format!("`subnetwork` is in the project {linked}. Name that one, or none."));
            }
            Some(_) => {}
        }
    }

    fn placement(&self, zone: &Place) -> Json {
        json!({
            "network": self.network.as_ref().map(|network| zone.refer_globally("networks", network)),
            "subnetwork": self.subnetwork.as_ref().map(|name| zone.subnetwork(self.subnetwork_project.as_deref(), name)),
            "networkIP": self.network_ip,
            "aliasIpRanges": alias::bodies(&self.alias_ip_range),
            "stackType": self.stack_type,
        })
    }

    pub fn body(&self, zone: &Place) -> Json {
        let access: Vec<_> = self.access_config.iter().map(Access::body).collect();
        overlaid(
            &self.placement(zone),
            json!({ "nicType": self.nic_type, "queueCount": self.queue_count, "accessConfigs": access }),
        )
    }

    pub fn read(live: &Json, prior: Option<&Interface>) -> Interface {
        let asked_name = prior.and_then(|prior| prior.access_config.first()?.public_ptr_domain_name.as_ref());
        let as_asked = |name: String| {
            let is_same =
                |asked: &&String| asked.trim_end_matches('.').eq_ignore_ascii_case(name.trim_end_matches('.'));
            asked_name.filter(is_same).cloned().unwrap_or(name)
        };
        let access = |config: &Json| Access {
            nat_ip: config.optional("natIP"),
            network_tier: config.optional("networkTier"),
            public_ptr_domain_name: config.optional("publicPtrDomainName").map(as_asked),
        };
        // The API may report a card that it chose itself, and a change to these two replaces the instance.
        let chose_card = prior.is_none_or(|prior| prior.nic_type.is_some());
        let chose_queues = prior.is_none_or(|prior| prior.queue_count.is_some_and(|count| count != 0));
        Interface {
            network: live.optional("network"),
            subnetwork: live.optional("subnetwork"),
            subnetwork_project: links::project(&live.text("subnetwork")).map(String::from),
            network_ip: live.optional("networkIP"),
            nic_type: live.optional("nicType").filter(|_| chose_card),
            queue_count: live.number("queueCount").filter(|_| chose_queues),
            stack_type: live.optional("stackType"),
            access_config: live.items("accessConfigs").iter().map(access).collect(),
            alias_ip_range: alias::read(live, prior.map_or(&[], |prior| &prior.alias_ip_range)),
            name: live.text("name"),
        }
    }

    /// Whether it goes to another network, which needs a stopped instance.
    pub fn moves_from(&self, old: &Interface) -> bool {
        let pairs = [
            (&self.network, &old.network),
            (&self.subnetwork, &old.subnetwork),
            (&self.subnetwork_project, &old.subnetwork_project),
        ];
        pairs
            .iter()
            .any(|(new, old)| new.as_ref().is_some_and(|new| !links::same(new, old.as_deref().unwrap_or_default())))
    }

    /// Moves it to another network.
    pub fn relocate(&self, old: &Interface, instance: &Object) -> Result<()> {
        instance.revise(|live| Some(old.patch(instance, live, &self.placement(&instance.place))))
    }

    /// Changes its stack and its alias ranges.
    pub fn update_addresses(&self, old: &Interface, instance: &Object) -> Result<()> {
        if self.stack_type.is_some() && self.stack_type != old.stack_type {
            instance.revise(|live| Some(old.patch(instance, live, &json!({ "stackType": self.stack_type }))))?;
        }
        if self.alias_ip_range == old.alias_ip_range {
            return Ok(());
        }
        let steps = |live: &Json| alias::steps(old.within(live), &old.alias_ip_range, &self.alias_ip_range);
        let set = |live: &Json, ranges: Vec<AliasRange>| {
            old.patch(instance, live, &json!({ "aliasIpRanges": alias::bodies(&ranges) }))
        };
        instance.revise(|live| Some(set(live, steps(live).removal?)))?;
        instance.revise(|live| Some(set(live, steps(live).addition?)))
    }

    fn patch(&self, instance: &Object, live: &Json, changes: &Json) -> Request {
        let body = overlaid(changes, json!({ "fingerprint": self.within(live)["fingerprint"] }));
        self.call(instance, "PATCH", "updateNetworkInterface").json(&body)
    }

    pub fn update_access(&self, old: &Interface, instance: &Object) -> Result<()> {
        let (new, was) = (self.access_config.first(), old.access_config.first());
        let stays = new.zip(was).filter(|(new, was)| !new.replaces(was));
        if stays.map_or(new.is_none() && was.is_none(), |(new, was)| {
            new.public_ptr_domain_name == was.public_ptr_domain_name
        }) {
            return Ok(());
        }
        let live = instance.get()?;
        for config in old.within(&live).items("accessConfigs") {
            if let Some((Access { public_ptr_domain_name: name, .. }, _)) = stays {
                let pointer = json!({ "setPublicPtr": name.is_some(), "publicPtrDomainName": name.as_deref().unwrap_or_default() });
                return instance.run(old.call(instance, "POST", "updateAccessConfig").json(&overlaid(config, pointer)));
            }
            instance
                .run(old.call(instance, "POST", "deleteAccessConfig").query("accessConfig", config.text("name")))?;
        }
        self.take_public_addresses()?;
        let add = |access: &Access| {
            instance.run(old.call(instance, "POST", "addAccessConfig").json(&without_nulls(access.body())))
        };
        self.access_config.iter().try_for_each(add)
    }

    pub fn take_public_addresses(&self) -> Result<()> {
        self.access_config.iter().filter_map(|access| access.nat_ip.as_deref()).try_for_each(handover::take_if_open)
    }

    fn within<'a>(&self, instance: &'a Json) -> &'a Json {
        instance.items("networkInterfaces").iter().find(|live| live["name"] == self.name).unwrap_or(&Json::Null)
    }

    fn call(&self, instance: &Object, method: &str, verb: &str) -> Request {
        instance.call(method, verb).query("networkInterface", &self.name)
    }
}
