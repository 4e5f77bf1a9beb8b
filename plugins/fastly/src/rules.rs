//! What Fastly is certain to refuse, and a schema cannot state.

use tfwasm_sdk::prelude::*;

use crate::blocks::kinds_in;

const SMALLEST_LOG_FILE: i64 = 1 << 20;

pub fn validate(config: &Value, report: &Report) {
    for (kind, _) in kinds_in(config) {
        let mut names: Vec<_> = config[kind].items().iter().filter_map(|block| block["name"].as_str()).collect();
        names.retain(|name| *name != Report::UNKNOWN);
        names.sort_unstable();
        if let Some(name) = names.iter().find(|name| name.contains(['/', '\\'])) {
            report.warn(kind, format!("The name {name:?} holds a slash, so this block cannot be changed or removed."));
        }
        if let Some([name, _]) = names.array_windows().find(|[one, next]| one == next) {
            report.error(kind, format!("Two {kind} blocks are named {name:?}. Give each a name of its own."));
        }
    }
    let files = config["vcl"].items();
    let mains = files.iter().filter(|file| !file["main"].is_zero()).count();
    if !files.is_empty() && mains != 1 {
        report.error("vcl", format!("Exactly one vcl block must have `main = true`, but {mains} do."));
    }
    for logger in config["logging_s3"].items() {
        if let Some(fault) = logger_fault(logger) {
            report.error("logging_s3", format!("In {}, {fault}.", logger["name"]));
        }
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
