//! What Fastly is certain to refuse, and a schema cannot state.

use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::Mode;

use crate::api::text;
use crate::blocks::Kind;

const SMALLEST_LOG_FILE: i64 = 1 << 20;

pub fn validate(kinds: &[Kind], config: &Value, report: &Report) {
    let mut names = BTreeSet::new();
    for kind in kinds.iter().filter(|kind| !config[kind.name].is_empty()) {
        let attributes = kind.attributes();
        let is_needed = |member: &&String| !["content", "host"].contains(&member.as_str());
        let required = attributes.iter().filter(|(_, each)| each.mode == Mode::Required).map(|(member, _)| member);
        let needed: Vec<_> = required.filter(is_needed).collect();
        for block in config[kind.name].items() {
            let name = &block["name"];
            // The two kinds of snippet share their names, as they do their path.
            if text(name) != Report::UNKNOWN && !names.insert((kind.path, kind.key(block))) {
                let kind_name = if kind.path == "/snippet" { "snippet" } else { kind.name };
                report
                    .error(kind.name, format!("Two {kind_name} blocks are named {name}. Give each a name of its own."));
            }
            let blank = needed.iter().find(|member| block[member].is_empty());
            if let Some(fault) =
                blank.map(|member| format!("`{member}` may not be empty")).or_else(|| logger_fault(block))
            {
                report.error(kind.name, format!("In the {} block {:?}, {fault}.", kind.name, text(name)));
            }
        }
    }
    let files = config["vcl"].items();
    let mains = files.iter().filter(|file| !file["main"].is_zero()).count();
    if !files.is_empty() && mains != 1 {
        report.error("vcl", format!("Exactly one vcl block must have `main = true`, but {mains} do."));
    }
    if config["product_enablement"]["0"]["ngwaf"]
        .items()
        .iter()
        .any(|waf| waf["enabled"] == true.into() && waf["workspace_id"].is_empty())
    {
        report.error("product_enablement", "In ngwaf, `workspace_id` may not be empty.");
    }
}

fn logger_fault(logger: &Value) -> Option<String> {
    let is_set = |name: &str| !logger[name].is_empty() && logger[name] != Report::UNKNOWN.into();
    let number = |name: &str| i64::from_value(&logger[name]).unwrap_or_default();
    if is_set("s3_iam_role") && (is_set("s3_access_key") || is_set("s3_secret_key")) {
        Some("set either s3_iam_role or the keys, not both".into())
    } else if is_set("compression_codec") && number("gzip_level") > 0 {
        Some("set either compression_codec or gzip_level, not both".into())
    } else if (1..SMALLEST_LOG_FILE).contains(&number("file_max_bytes")) {
        Some(format!("file_max_bytes must be 0 or at least {SMALLEST_LOG_FILE}"))
    } else {
        None
    }
}
