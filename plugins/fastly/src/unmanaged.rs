//! The blocks that a service has and this plugin cannot configure. A clone keeps them; this only reports them.

use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use crate::api::{API, Version, version_path};

/// Each list in a version's details, and its block's name in the original provider.
const IN_DETAILS: [(&str, &str); 10] = [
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
];

const LOGGERS: &str = "azureblob bigquery cloudfiles datadog digitalocean elasticsearch ftp gcs grafanacloudlogs \
    heroku honeycomb https kafka kinesis logentries loggly logshuttle newrelic newrelicotlp openstack papertrail \
    pubsub scalyr sftp splunk sumologic syslog";

/// Lists them as `kind.name`, and warns if there are any.
pub fn report(id: &str, version: &Version, prior: &Value) -> Result<Vec<String>> {
    let mut found = in_details(version);
    // The other kinds take a request each, so they are asked for only in a version that the state has not seen.
    match Option::<Vec<String>>::from_value(&prior["unmanaged_blocks"])? {
        Some(known) if prior["cloned_version"] == version.number.to_value() => {
            found.extend(
                known.into_iter().filter(|name| name.starts_with("logging_") || name.starts_with("rate_limiter.")),
            );
        }
        _ => found.extend(asked_for(&version_path(id, version.number))?),
    }
    found.sort();
    found.dedup();
    if !found.is_empty() {
        let names = found.join(", ");
        host::warn("", &format!("Service {id} has blocks that are not managed here, and that updates keep: {names}."));
    }
    Ok(found)
}

fn named<'a>(kind: &str, blocks: impl IntoIterator<Item = &'a Json>) -> Vec<String> {
    blocks.into_iter().map(|block| format!("{kind}.{}", block["name"].as_str().unwrap_or_default())).collect()
}

fn in_details(version: &Version) -> Vec<String> {
    let listed = |list: &str| version.rest.get(list).and_then(Json::as_array).into_iter().flatten();
    let dynamic = listed("snippets").filter(|snippet| snippet["dynamic"] == "1" || snippet["dynamic"] == 1);
    IN_DETAILS
        .iter()
        .flat_map(|(list, kind)| named(kind, listed(list)))
        .chain(named("dynamicsnippet", dynamic))
        .collect()
}

fn asked_for(version: &UrlPath) -> Result<Vec<String>> {
    let loggers = LOGGERS.split_whitespace().map(|kind| (format!("logging_{kind}"), path!("/logging/{}", kind)));
    let mut found = Vec::new();
    for (kind, path) in loggers.chain([("rate_limiter".into(), "/rate-limiters".into())]) {
        let response = API.get(version.join(path)).send()?;
        // A product that the account lacks, or that Fastly has withdrawn, has no blocks.
        if !matches!(response.status, 403 | 404) {
            found.extend(named(&kind, &response.ok()?.json::<Vec<Json>>()?));
        }
    }
    Ok(found)
}
