//! The lists, for `terraform query`.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use tfwasm_sdk::serde_json;

use crate::api::{Route53, SERVICE, Zone, send};
use crate::names;

/// Each parameter that says where a page starts, with the element that gives it.
const NEXT: [(&str, &str); 3] =
    [("name", "NextRecordName"), ("type", "NextRecordType"), ("identifier", "NextRecordIdentifier")];

/// The records of a hosted zone.
#[derive(Schema)]
#[tf(list = "aws_route53_record")]
pub struct Records {
    /// The zone.
    zone_id: String,
}

impl List for Records {
    type Api = Route53;

    fn page(&self, _: &Route53, cursor: Option<&str>) -> Result<Page> {
        let zone = Zone::new(&self.zone_id).0;
        let start: BTreeMap<String, String> = serde_json::from_str(cursor.unwrap_or("{}"))?;
        let first = SERVICE.get(path!("/2013-04-01/hostedzone/{}/rrset", zone));
        let page = send(
            "ListResourceRecordSets",
            start.iter().fold(first, |request, (name, value)| request.query(name, value)),
        )?;
        let found = |set: &Xml| {
            let (name, kind) = (names::fqdn(&set.text("Name")), set.text("Type"));
            (
                format!("{name} {kind}"),
                json!({ "zone_id": zone, "name": name, "type": kind, "set_identifier": set.get::<String>("SetIdentifier") }),
            )
        };
        let next: Json =
            NEXT.iter().filter_map(|(name, element)| Some((*name, page.get::<String>(element)?))).collect();
        Ok(Page::new(
            page.list("ResourceRecordSets").iter().map(found),
            page.flag("IsTruncated").then(|| next.to_string()),
        ))
    }
}
