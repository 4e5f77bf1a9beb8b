//! The data source `aws_route53_zone`.

use aws_core::Xml;
use aws_core::tags::{self, Tags};
use tfwasm_sdk::prelude::*;

use crate::api::{self, Route53, SERVICE, Zone};
use crate::names;

/// Finds one hosted zone.
#[derive(Schema)]
#[tf(data_source = "aws_route53_zone", legacy)]
pub struct FoundZone {
    /// The same as `zone_id`.
    #[tf(computed)]
    id: String,
    /// Its id.
    #[tf(optional, computed, conflicts_with = "name")]
    zone_id: String,
    /// Its domain. The result has no last dot.
    #[tf(optional, computed)]
    name: String,
    /// Whether it answers only in VPCs. An id or a VPC finds a private zone without this.
    #[tf(default = false)]
    private_zone: bool,
    /// A VPC that it must answer in.
    vpc_id: Option<String>,
    /// Whether it has accelerated recovery. Only `true` narrows the query.
    enable_accelerated_recovery: Option<bool>,
    /// Tags that it must have. The result has all that the provider does not ignore.
    #[tf(optional, computed)]
    tags: Tags,
    /// Its ARN.
    #[tf(computed)]
    arn: String,
    /// The token with which it was made.
    #[tf(computed)]
    caller_reference: Option<String>,
    /// What it is for.
    #[tf(computed)]
    comment: Option<String>,
    /// The service that made it, if one did.
    #[tf(computed)]
    linked_service_principal: Option<String>,
    /// What that service says of it.
    #[tf(computed)]
    linked_service_description: Option<String>,
    /// Its name servers.
    #[tf(computed)]
    name_servers: Vec<String>,
    /// The first of them.
    #[tf(computed)]
    primary_name_server: Option<String>,
    /// How many record sets it has.
    #[tf(computed)]
    resource_record_set_count: u32,
}

/// The ids of the zones whose name and privacy fit.
fn candidates(query: &FoundZonePlan) -> Result<Vec<String>> {
    let fits = |zone: &&Xml| {
        query.name.as_ref().is_none_or(|name| names::canonical(name) == names::canonical(&zone.text("Name")))
            && zone.flag("Config/PrivateZone") == (query.private_zone || query.vpc_id.is_some())
    };
    let first_page = SERVICE.get("/2013-04-01/hostedzone");
    http::pages(|marker| {
        let request = marker.into_iter().fold(first_page.clone(), |request, marker| request.query("marker", marker));
        let page = api::send("ListHostedZones", request)?;
        let ids = page.list("HostedZones").iter().filter(fits).map(|zone| zone.text("Id")).collect();
        Ok((ids, page.get("NextMarker").filter(|_| page.flag("IsTruncated"))))
    })
}

/// The zone, if it has all else that the query asks for.
fn describe(query: &FoundZonePlan, zone: &Zone) -> Result<Option<FoundZone>> {
    let described = zone.describe()?;
    let (details, name) = (described.at("HostedZone"), names::stored(&described.required("HostedZone/Name")?));
    let recovers = details.text("Features/AcceleratedRecoveryStatus") == "ENABLED";
    let is_in = |vpc: &String| described.list("VPCs").iter().any(|each| each.text("VPCId") == *vpc);
    if !query.vpc_id.as_ref().is_none_or(is_in) || query.enable_accelerated_recovery == Some(true) && !recovers {
        return Ok(None);
    }
    let listed = api::send("ListTagsForResource", SERVICE.get(path!("/2013-04-01/tags/hostedzone/{}", zone.0)))?;
    let tags = listed.pairs("ResourceTagSet/Tags");
    if !query.tags.iter().flatten().all(|(key, tag)| tags.get(key) == Some(tag)) {
        return Ok(None);
    }
    // A private zone has no delegation set.
    let name_servers = match described.find("DelegationSet") {
        Some(delegation) => delegation.texts("NameServers"),
        None => {
            let own = zone.find(&name, "NS", None)?.unwrap_or_default();
            own.list("ResourceRecords").iter().map(|record| record.text("Value")).collect()
        }
    };
    Ok(Some(FoundZone {
        id: zone.0.into(),
        zone_id: zone.0.into(),
        name,
        private_zone: details.flag("Config/PrivateZone"),
        vpc_id: query.vpc_id.clone(),
        enable_accelerated_recovery: Some(recovers),
        tags: tags::not_ignored(tags),
        arn: format!("arn:{}:route53:::hostedzone/{}", aws_core::partition()?, zone.0),
        caller_reference: details.get("CallerReference"),
        comment: Some(details.text("Config/Comment")),
        linked_service_principal: details.get("LinkedService/ServicePrincipal"),
        linked_service_description: details.get("LinkedService/Description"),
        primary_name_server: name_servers.first().cloned(),
        name_servers,
        resource_record_set_count: details.get("ResourceRecordSetCount").unwrap_or_default(),
    }))
}

impl DataSource for FoundZone {
    type Api = Route53;

    fn read(_: &Route53, query: FoundZonePlan) -> Result<FoundZone> {
        let mut found = Vec::new();
        for id in query.zone_id.clone().map_or_else(|| candidates(&query), |id| Ok(vec![id]))? {
            found.extend(describe(&query, &Zone::new(&id))?);
        }
        if found.len() > 1 {
            let ids: Vec<&str> = found.iter().take(5).map(|zone| zone.id.as_str()).collect();
            bail!(
                "{} hosted zones match, among them {}; narrow the query by `vpc_id`, `tags` or `zone_id`",
                found.len(),
                ids.join(", ")
            );
        }
        let set = query.to_value().into_entries().into_iter().filter(|(_, value)| !value.is_empty());
        let terms: Vec<String> = set.map(|(name, value)| format!("{name} = {value}")).collect();
        found.pop().ok_or_else(|| Error::new(format!("no hosted zone matches {}", terms.join(", "))))
    }
}
