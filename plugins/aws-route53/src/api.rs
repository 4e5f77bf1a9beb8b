//! Route 53's REST API, whose requests and replies are XML.

use aws_core::{Xml, reply};
use tfwasm_sdk::http::Request;
use tfwasm_sdk::prelude::*;

use crate::names;

pub const SERVICE: Service = Service::new("route53");
const NAMESPACE: &str = "https://route53.amazonaws.com/doc/2013-04-01/";

/// Route 53 is global, so there is nothing to connect to.
pub struct Route53;

impl Api for Route53 {
    fn connect(_: &Value) -> Result<Route53> {
        Ok(Route53)
    }
}

pub fn send(action: &str, request: Request) -> Result<Xml> {
    reply::xml(action, &request.send()?, &["NoSuchHostedZone"])
}

/// An element with text, unless there is none.
pub fn leaf(name: &str, text: Option<impl ToString>) -> Option<Xml> {
    text.map(|text| Xml { name: name.into(), content: text.to_string(), children: Vec::new() })
}

pub fn parent(name: &str, children: impl IntoIterator<Item = Option<Xml>>) -> Xml {
    Xml { name: name.into(), content: String::new(), children: children.into_iter().flatten().collect() }
}

fn write(element: &Xml) -> String {
    let content = match &element.children[..] {
        [] => element.content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        children => children.iter().map(write).collect(),
    };
    format!("<{0}>{content}</{0}>", element.name)
}

/// A hosted zone, by its bare id.
pub struct Zone<'a>(pub &'a str);

impl<'a> Zone<'a> {
    /// Replies put `/hostedzone/` before an id, and configurations may too.
    pub fn new(id: &'a str) -> Zone<'a> {
        Zone(id.trim_start_matches("/hostedzone/"))
    }

    pub fn describe(&self) -> Result<Xml> {
        send("GetHostedZone", SERVICE.get(path!("/2013-04-01/hostedzone/{}", self.0)))
    }

    /// A record's whole name.
    pub fn qualify(&self, name: &str) -> Result<String> {
        Ok(names::qualified(name, &self.describe()?.required("HostedZone/Name")?))
    }

    /// The record set with this whole name, type and identifier.
    pub fn find(&self, name: &str, kind: &str, identifier: Option<&str>) -> Result<Option<Xml>> {
        let name = names::canonical(name);
        // The listing starts at the name and type, or at whatever follows them.
        let mut request = SERVICE.get(path!("/2013-04-01/hostedzone/{}/rrset", self.0));
        request = request.query("name", format!("{name}.")).query("type", kind);
        request = request.query("maxitems", if identifier.is_some() { 100 } else { 1 });
        let mut page = send("ListResourceRecordSets", request.clone())?;
        loop {
            let is_at = |place: &Xml, [name_at, type_at]: [&str; 2]| {
                names::canonical(&place.text(name_at)) == name && place.text(type_at) == kind
            };
            let Some(listed) = page.find("ResourceRecordSets") else {
                bail!("Route 53's reply has no list of records")
            };
            let is_wanted = |set: &&Xml| {
                is_at(set, ["Name", "Type"]) && set.get::<String>("SetIdentifier").as_deref() == identifier
            };
            if let Some(found) = listed.children.iter().find(is_wanted) {
                return Ok(Some(found.clone()));
            }
            let has_more = identifier.is_some() && is_at(&page, ["NextRecordName", "NextRecordType"]);
            let Some(next) = page.get::<String>("NextRecordIdentifier").filter(|_| has_more) else { return Ok(None) };
            page = send("ListResourceRecordSets", request.clone().query("identifier", next))?;
        }
    }

    /// Makes all the changes or none, each an action with its record set. Gives the change's id.
    pub fn change(&self, changes: &[(&str, &Xml)]) -> Result<String> {
        let each =
            |(action, set): &(&str, &Xml)| Some(parent("Change", [leaf("Action", Some(action)), Some((*set).clone())]));
        let comment = leaf("Comment", Some("Managed by Terraform"));
        let batch = write(&parent("ChangeBatch", [comment, Some(parent("Changes", changes.iter().map(each)))]));
        let body =
            format!("<ChangeResourceRecordSetsRequest xmlns=\"{NAMESPACE}\">{batch}</ChangeResourceRecordSetsRequest>");
        let request = SERVICE.post(path!("/2013-04-01/hostedzone/{}/rrset", self.0)).body("application/xml", body);
        let id = send("ChangeResourceRecordSets", request)?.required("ChangeInfo/Id")?;
        Ok(id.trim_start_matches("/change/").into())
    }
}

/// Waits until all of Route 53's name servers have a change.
pub fn await_sync(change: &str) -> Result<()> {
    poll("the change to reach all name servers", || {
        let reply = send("GetChange", SERVICE.get(path!("/2013-04-01/change/{}", change)))?;
        Ok((reply.text("ChangeInfo/Status") == "INSYNC").then_some(()))
    })
}
