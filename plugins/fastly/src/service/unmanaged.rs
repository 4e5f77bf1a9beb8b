//! The blocks that a service has and its configuration does not manage. A clone keeps them; this only reports them.
//!
//! They are those of a kind that we lack, or of which the configuration has none. Each stays unmanaged until the
//! configuration has a block of its name, so that adding a first `condition` does not delete the hand-made ones.

use std::collections::BTreeSet;

use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use crate::api::{API, Version, text};
use crate::blocks::Kind;

/// Each list in a version's details, and its block's name in the original provider.
const IN_DETAILS: [(&str, &str); 11] = [
    ("acls", "acl"),
    ("cache_settings", "cache_setting"),
    ("conditions", "condition"),
    ("dictionaries", "dictionary"),
    ("directors", "director"),
    ("gzips", "gzip"),
    ("headers", "header"),
    ("healthchecks", "healthcheck"),
    ("request_settings", "request_setting"),
    ("response_objects", "response_object"),
    ("snippets", "dynamicsnippet"),
];

const LOGGERS: &str = "azureblob bigquery cloudfiles datadog digitalocean elasticsearch ftp gcs grafanacloudlogs \
    heroku honeycomb https kafka kinesis logentries loggly logshuttle newrelic newrelicotlp openstack papertrail \
    pubsub scalyr sftp splunk sumologic syslog";

/// Blocks are named as `kind.name`.
pub struct Unmanaged<'a> {
    /// What the state lists. None if it has never looked.
    known: Option<BTreeSet<&'a str>>,
    found: BTreeSet<String>,
    /// The kinds that have been read.
    sorted: Vec<&'static str>,
}

impl<'a> Unmanaged<'a> {
    pub fn known_to(prior: &'a Value) -> Unmanaged<'a> {
        let listed = &prior["unmanaged_blocks"];
        let known = (!listed.is_null()).then(|| listed.items().iter().map(text).collect());
        Unmanaged { known, found: BTreeSet::new(), sorted: Vec::new() }
    }

    pub fn has(&self, kind: &str, name: &str) -> bool {
        self.known.as_ref().is_some_and(|known| known.contains(format!("{kind}.{name}").as_str()))
    }

    /// Gives those of a kind's blocks that are managed.
    pub fn set_aside(
        &mut self,
        kind: &Kind,
        mut held: BTreeMap<String, Value>,
        configured: &BTreeMap<String, &Value>,
    ) -> BTreeMap<String, Value> {
        self.sorted.push(kind.name);
        held.retain(|name, _| {
            let is_managed = configured.contains_key(name) || !self.has(kind.name, name);
            self.found.extend((!is_managed).then(|| format!("{}.{name}", kind.name)));
            is_managed
        });
        held
    }

    /// Adds the blocks of every kind that has not been read.
    pub fn complete(mut self, path: &UrlPath, version: &Version, is_seen: bool) -> Result<BTreeSet<String>> {
        let named = |kind: &str, block: &Json| format!("{kind}.{}", block["name"].as_str().unwrap_or_default());
        for (list, kind) in IN_DETAILS.iter().filter(|(_, kind)| !self.sorted.contains(kind)) {
            let listed = version.rest.get(*list).and_then(Json::as_array).into_iter().flatten();
            let is_of_kind = |block: &&Json| *list != "snippets" || block["dynamic"] == "1" || block["dynamic"] == 1;
            self.found.extend(listed.filter(is_of_kind).map(|block| named(kind, block)));
        }
        let loggers = LOGGERS.split_whitespace().map(|kind| (format!("logging_{kind}"), path!("/logging/{}", kind)));
        let others = loggers.chain([("rate_limiter".into(), "/rate-limiters".into())]);
        for (kind, list) in others.filter(|(kind, _)| !self.sorted.contains(&kind.as_str())) {
            // These take a request each, so they are asked for only in a version that the state has not seen.
            let is_known = is_seen && self.known.is_some();
            let response = if is_known { None } else { Some(API.get(path.join(list)).send()?) };
            // A product that the account lacks, or that Fastly has withdrawn, cannot be listed.
            match response.filter(|response| !matches!(response.status, 403 | 404)) {
                Some(response) => {
                    self.found.extend(response.ok()?.json::<Vec<Json>>()?.iter().map(|block| named(&kind, block)));
                }
                None => {
                    let known = self.known.iter().flatten().filter(|name| name.split('.').next() == Some(&kind));
                    self.found.extend(known.map(|name| name.to_string()));
                }
            }
        }
        Ok(self.found)
    }
}

/// Warns if there are any, and gives them as the state lists them.
pub fn report(id: &str, found: BTreeSet<String>) -> Value {
    let found = Vec::from_iter(found);
    if !found.is_empty() {
        let names = found.join(", ");
        host::warn("", &format!("Service {id} has blocks that are not managed here, and that updates keep: {names}."));
    }
    found.to_value()
}
