//! What a record answers with, and how it shares its name with others: a `ResourceRecordSet`.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use crate::api::{leaf, parent};
use crate::{names, text};

/// The members of a record set, in the order that Route 53 demands.
const MEMBERS: [&str; 14] = [
    "Name",
    "Type",
    "SetIdentifier",
    "Weight",
    "Region",
    "GeoLocation",
    "Failover",
    "MultiValueAnswer",
    "TTL",
    "ResourceRecords",
    "AliasTarget",
    "HealthCheckId",
    "CidrRoutingConfig",
    "GeoProximityLocation",
];
/// Each routing policy's argument, and its member.
const POLICIES: [(&str, &str); 7] = [
    ("cidr_routing_policy", "CidrRoutingConfig"),
    ("failover_routing_policy", "Failover"),
    ("geolocation_routing_policy", "GeoLocation"),
    ("geoproximity_routing_policy", "GeoProximityLocation"),
    ("latency_routing_policy", "Region"),
    ("multivalue_answer_routing_policy", "MultiValueAnswer"),
    ("weighted_routing_policy", "Weight"),
];

/// To be flattened into the record.
#[derive(Schema)]
pub struct Answer {
    /// The values. A TXT value is written without its outer quotes, and is split if it is over 255 bytes long.
    #[tf(set, exactly_one_of = "alias")]
    records: Vec<String>,
    /// The seconds for which resolvers keep `records`.
    #[tf(max = 2147483647)]
    ttl: Option<u32>,
    /// Answers with the addresses of an AWS resource, or with another record of the zone.
    #[tf(block)]
    pub alias: Option<Alias>,
    /// The health check that decides whether it is used.
    health_check_id: Option<String>,
    /// Tells it from other records of its name and type, which need a routing policy.
    #[tf(max_length = 128)]
    pub set_identifier: Option<String>,
    /// Routes by the client's address.
    #[tf(block)]
    cidr_routing_policy: Option<ByAddress>,
    /// Routes to a secondary record while the primary is unhealthy.
    #[tf(block)]
    failover_routing_policy: Option<Failover>,
    /// Routes by the client's place.
    #[tf(block)]
    geolocation_routing_policy: Option<ByPlace>,
    /// Routes to what is nearest to the client.
    #[tf(block)]
    geoproximity_routing_policy: Option<ByDistance>,
    /// Routes to the region that answers the client soonest.
    #[tf(block)]
    latency_routing_policy: Option<ByLatency>,
    /// Whether it is one of up to eight healthy records in each answer.
    multivalue_answer_routing_policy: Option<bool>,
    /// Routes a share of the queries to it.
    #[tf(block)]
    weighted_routing_policy: Option<ByWeight>,
}

#[derive(Schema)]
pub struct Alias {
    /// The target's domain name.
    #[tf(max_length = 1024)]
    pub name: String,
    /// The target's hosted zone, such as a load balancer's `zone_id`.
    #[tf(max_length = 32)]
    zone_id: String,
    /// Whether it is used only while the target is healthy.
    evaluate_target_health: bool,
}

#[derive(Schema)]
struct ByAddress {
    /// The collection of CIDR blocks.
    collection_id: String,
    /// The location in it, or `*` for all others.
    location_name: String,
}

#[derive(Schema)]
struct Failover {
    /// Its part.
    #[tf(one_of = "PRIMARY, SECONDARY")]
    r#type: String,
}

#[derive(Schema)]
struct ByPlace {
    /// A continent's code, such as `EU`.
    continent: Option<String>,
    /// A country's code, or `*` for all other places.
    country: Option<String>,
    /// A state of that country.
    subdivision: Option<String>,
}

#[derive(Schema)]
struct ByDistance {
    /// The region that the target is in.
    aws_region: Option<String>,
    /// The group of Local Zones that the target is in.
    local_zone_group: Option<String>,
    /// Where a target outside AWS is.
    #[tf(block, set, refuse_when = "coordinates.1: A target has one place.")]
    coordinates: Vec<Coordinates>,
    /// Widens or narrows the area that it serves.
    #[tf(min = -99, max = 99)]
    bias: Option<i64>,
}

#[derive(Schema)]
struct Coordinates {
    /// Degrees north.
    latitude: String,
    /// Degrees east.
    longitude: String,
}

#[derive(Schema)]
struct ByLatency {
    /// The region that the target is in.
    region: String,
}

#[derive(Schema)]
struct ByWeight {
    /// Its share, against the other records' weights.
    #[tf(max = 255)]
    weight: u32,
}

fn is_text(kind: &str) -> bool {
    matches!(kind, "TXT" | "SPF")
}

impl Answer {
    /// The record set of this whole name and type.
    pub fn write(&self, name: &str, kind: &str) -> Xml {
        let value = |value: &String| {
            let sent = if is_text(kind) { text::quoted(value) } else { value.clone() };
            Some(parent("ResourceRecord", [leaf("Value", Some(sent))]))
        };
        let mut values = self.records.clone();
        values.sort();
        let members = [
            leaf("Name", Some(names::canonical(name))),
            leaf("Type", Some(kind)),
            leaf("SetIdentifier", self.set_identifier.as_ref()),
            leaf("Weight", self.weighted_routing_policy.as_ref().map(|policy| policy.weight)),
            leaf("Region", self.latency_routing_policy.as_ref().map(|policy| &policy.region)),
            self.geolocation_routing_policy.as_ref().map(ByPlace::write),
            leaf("Failover", self.failover_routing_policy.as_ref().map(|policy| &policy.r#type)),
            leaf("MultiValueAnswer", self.multivalue_answer_routing_policy.filter(|is_on| *is_on)),
            leaf("TTL", self.alias.is_none().then(|| self.ttl.unwrap_or_default())),
            self.alias.is_none().then(|| parent("ResourceRecords", values.iter().map(value))),
            self.alias.as_ref().map(Alias::write),
            leaf("HealthCheckId", self.health_check_id.as_ref()),
            self.cidr_routing_policy.as_ref().map(ByAddress::write),
            self.geoproximity_routing_policy.as_ref().map(ByDistance::write),
        ];
        parent("ResourceRecordSet", members)
    }

    /// Values are spelled as in `prior`, where that means the same.
    pub fn read(set: &Xml, prior: &Answer) -> Answer {
        let has_text = is_text(&set.text("Type"));
        let value = |record: &Xml| {
            let live = record.text("Value");
            let live = if has_text { text::unquoted(&live) } else { &live };
            let means_same = |known: &&String| has_text && text::is_same(known, live);
            let known =
                prior.records.iter().find(|known| *known == live).or_else(|| prior.records.iter().find(means_same));
            known.cloned().unwrap_or_else(|| live.into())
        };
        Answer {
            records: set.list("ResourceRecords").iter().map(value).collect(),
            ttl: set.get("TTL").filter(|_| set.find("AliasTarget").is_none()).or(Some(0)),
            alias: set.find("AliasTarget").map(|alias| Alias {
                name: names::canonical(&alias.text("DNSName")),
                zone_id: alias.text("HostedZoneId"),
                evaluate_target_health: alias.flag("EvaluateTargetHealth"),
            }),
            health_check_id: set.get("HealthCheckId"),
            set_identifier: set.get("SetIdentifier"),
            cidr_routing_policy: set.find("CidrRoutingConfig").map(|config| ByAddress {
                collection_id: config.text("CollectionId"),
                location_name: config.text("LocationName"),
            }),
            failover_routing_policy: set.get("Failover").map(|r#type| Failover { r#type }),
            geolocation_routing_policy: set.find("GeoLocation").map(|place| ByPlace {
                continent: place.get("ContinentCode"),
                country: place.get("CountryCode"),
                subdivision: place.get("SubdivisionCode"),
            }),
            geoproximity_routing_policy: set.find("GeoProximityLocation").map(ByDistance::read),
            latency_routing_policy: set.get("Region").map(|region| ByLatency { region }),
            multivalue_answer_routing_policy: Some(set.flag("MultiValueAnswer")),
            weighted_routing_policy: set.get("Weight").map(|weight| ByWeight { weight }),
        }
    }

    pub fn validate(&self, kind: &str, report: &Report) {
        if self.alias.is_some() && self.ttl.is_some_and(|ttl| ttl > 0) {
            report.error("ttl", "An alias has its target's TTL. Remove `ttl`.");
        } else if self.alias.is_none() && self.ttl.is_none() {
            report.error("ttl", "`records` needs a `ttl`.");
        }
        if is_text(kind) && !self.records.iter().all(|value| text::is_well_formed(value)) {
            let remedy = r#"Leave out the outer quotes, and write one that belongs to the text as \\\" in HCL."#;
            report.error("records", format!("A value has a quote with no partner, or ends in a backslash. {remedy}"));
        } else if !is_text(kind) && self.records.iter().any(String::is_empty) {
            report.error("records", "A value is blank. Leave it out.");
        }
        let set = self.write("", kind);
        let policies: Vec<&str> =
            POLICIES.iter().filter(|(_, member)| set.find(member).is_some()).map(|(name, _)| *name).collect();
        match (&policies[..], &self.set_identifier) {
            ([one, other, ..], _) => {
                report.error(other, format!("A record has one routing policy. Remove this or `{one}`."))
            }
            ([only], None) => report.error(only, "A routing policy needs a `set_identifier`."),
            ([], Some(_)) => report.error("set_identifier", "This needs a routing policy."),
            _ => {}
        }
    }
}

/// `live` with the members that differ between `old` and `new`. So what another tool has changed meanwhile stays.
pub fn merged(live: &Xml, old: &Xml, new: &Xml) -> Xml {
    let member = |name: &&str| if old.find(name) == new.find(name) { live } else { new }.find(name).cloned();
    parent("ResourceRecordSet", MEMBERS.iter().map(member))
}

/// Whether `UPSERT` can turn one into the other.
pub fn is_same_kind(one: &Xml, other: &Xml) -> bool {
    one.text("SetIdentifier") == other.text("SetIdentifier")
        && POLICIES.iter().all(|(_, member)| one.find(member).is_some() == other.find(member).is_some())
}

impl Alias {
    fn write(&self) -> Xml {
        let zone = leaf("HostedZoneId", Some(&self.zone_id));
        let name = leaf("DNSName", Some(names::canonical(&self.name)));
        parent("AliasTarget", [zone, name, leaf("EvaluateTargetHealth", Some(self.evaluate_target_health))])
    }
}

impl ByAddress {
    fn write(&self) -> Xml {
        let collection = leaf("CollectionId", Some(&self.collection_id));
        parent("CidrRoutingConfig", [collection, leaf("LocationName", Some(&self.location_name))])
    }
}

impl ByPlace {
    fn write(&self) -> Xml {
        let codes = [
            ("ContinentCode", &self.continent),
            ("CountryCode", &self.country),
            ("SubdivisionCode", &self.subdivision),
        ];
        parent("GeoLocation", codes.map(|(name, code)| leaf(name, code.as_ref())))
    }
}

impl ByDistance {
    fn write(&self) -> Xml {
        let coordinates = |at: &Coordinates| {
            parent("Coordinates", [leaf("Latitude", Some(&at.latitude)), leaf("Longitude", Some(&at.longitude))])
        };
        let members = [
            leaf("AWSRegion", self.aws_region.as_ref()),
            leaf("LocalZoneGroup", self.local_zone_group.as_ref()),
            self.coordinates.first().map(coordinates),
            leaf("Bias", Some(self.bias.unwrap_or_default())),
        ];
        parent("GeoProximityLocation", members)
    }

    fn read(location: &Xml) -> ByDistance {
        let coordinates = |at: &Xml| Coordinates { latitude: at.text("Latitude"), longitude: at.text("Longitude") };
        ByDistance {
            aws_region: location.get("AWSRegion"),
            local_zone_group: location.get("LocalZoneGroup"),
            coordinates: location.find("Coordinates").map(coordinates).into_iter().collect(),
            bias: location.get("Bias"),
        }
    }
}
