//! The three logs that a load balancer can write to S3.

use tfwasm_sdk::prelude::*;

use super::Balancer;
use crate::api::given;
use crate::attributes::Attributes;

#[derive(Schema)]
pub struct Logs {
    /// Whether the log is written.
    #[tf(default = false)]
    enabled: bool,
    /// The bucket that receives it.
    #[tf(applies_when = "enabled")]
    bucket: String,
    /// The start of each object's key, with no slash at either end.
    #[tf(applies_when = "enabled")]
    prefix: Option<String>,
}

impl Logs {
    /// Whether a kind of load balancer has the log of this name.
    pub fn exist(name: &str, kind: &str) -> bool {
        kind == "application" || kind == "network" && name == "access_logs"
    }

    pub fn write(logs: &Option<Logs>, name: &str) -> Attributes {
        let parts = match logs {
            Some(Logs { enabled: true, bucket, prefix }) => {
                vec![("enabled", "true"), ("bucket", bucket), ("prefix", prefix.as_deref().unwrap_or_default())]
            }
            _ => vec![("enabled", "false")],
        };
        parts.into_iter().map(|(part, value)| (format!("{name}.s3.{part}"), value.into())).collect()
    }

    pub fn read(live: &Attributes, name: &str) -> Logs {
        let part = |part| live.get(&format!("{name}.s3.{part}")).cloned().unwrap_or_default();
        Logs { enabled: part("enabled") == "true", bucket: part("bucket"), prefix: Some(part("prefix")) }
    }

    pub fn validate(&self, name: &str, report: &Report) {
        if self.enabled && self.bucket.is_empty() {
            report.error(&format!("{name}.0.bucket"), "A log that is enabled needs a bucket.");
        }
        let is_wrong = |prefix: &String| prefix.trim_matches('/') != prefix || prefix.contains("AWSLogs");
        if given(&self.prefix).is_some_and(is_wrong) {
            report.error(&format!("{name}.0.prefix"), "A prefix cannot start or end with `/`, or contain `AWSLogs`.");
        }
    }
}

/// No block means that the log is off. The state has a block all the same, with any bucket that AWS remembers.
pub fn plan(draft: &mut Draft<Balancer>) {
    for name in ["access_logs", "connection_logs", "health_check_logs"] {
        if !draft.plan_value[name].is_empty() {
            continue;
        }
        let mut block = draft.prior_value[name]["0"].clone();
        if !block.is_null() {
            block.set("enabled", false);
            draft.set(name, Value::List(vec![block]));
        } else if draft.prior.is_none() && Logs::exist(name, &draft.plan.load_balancer_type) {
            draft.set(name, Value::Unknown);
        }
    }
}
