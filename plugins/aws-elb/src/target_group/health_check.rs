use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use super::settings::Traffic;
use crate::api::given;

#[derive(Schema)]
pub struct HealthCheck {
    /// Whether targets are checked. Only checks of Lambda functions can be turned off.
    #[tf(default = true)]
    #[tf(refuse_when = "!enabled && /target_type != lambda: Only the checks of a Lambda function can be turned off.")]
    enabled: bool,
    /// The protocol of a check.
    #[tf(default = "HTTP", applies_when = "/target_type != lambda")]
    #[tf(one_of = "HTTP, HTTPS, TCP", equivalence = "case", store = "upper")]
    #[tf(refuse_when = "protocol == TCP && /protocol == HTTP|HTTPS: HTTP targets must be checked by HTTP or HTTPS.")]
    #[tf(refuse_when = "protocol == TCP && /target_type == alb: A load balancer must be checked by HTTP or HTTPS.")]
    protocol: Option<String>,
    /// The port of a check, or `traffic-port` for the one on which each target receives traffic.
    #[tf(default = "traffic-port", applies_when = "/target_type != lambda")]
    #[tf(pattern = r"traffic-port|\d+", min = 1, max = 65535)]
    port: Option<String>,
    /// The path that a check asks for.
    #[tf(optional, computed, allowed_when = "protocol != TCP", pattern = "/.*", max_length = 1024)]
    path: Option<String>,
    /// The HTTP or gRPC codes that count as healthy, such as `200,202` or `200-299`.
    #[tf(optional, computed, allowed_when = "protocol != TCP")]
    matcher: Option<String>,
    /// The seconds between two checks.
    #[tf(default = 30, min = 5, max = 300)]
    interval: u32,
    /// The seconds that a target has to answer.
    #[tf(optional, computed, min = 2, max = 120)]
    timeout: Option<u32>,
    /// The successes in a row that make a target healthy.
    #[tf(default = 3, min = 2, max = 10)]
    healthy_threshold: u32,
    /// The failures in a row that make a target unhealthy.
    #[tf(default = 3, min = 2, max = 10)]
    unhealthy_threshold: u32,
}

impl HealthCheck {
    pub fn parameters(&self, is_grpc: bool) -> Json {
        json!({
            "HealthCheckEnabled": self.enabled,
            "HealthCheckProtocol": given(&self.protocol),
            "HealthCheckPort": given(&self.port),
            "HealthCheckPath": given(&self.path),
            "Matcher": { if is_grpc { "GrpcCode" } else { "HttpCode" }: given(&self.matcher) },
            "HealthCheckIntervalSeconds": self.interval,
            "HealthCheckTimeoutSeconds": given(&self.timeout),
            "HealthyThresholdCount": self.healthy_threshold,
            "UnhealthyThresholdCount": self.unhealthy_threshold,
        })
    }

    pub fn read(group: &Xml) -> HealthCheck {
        HealthCheck {
            enabled: group.flag("HealthCheckEnabled"),
            protocol: group.get("HealthCheckProtocol"),
            port: group.get("HealthCheckPort"),
            path: group.get("HealthCheckPath"),
            matcher: group.get("Matcher/GrpcCode").or(group.get("Matcher/HttpCode")),
            interval: group.get("HealthCheckIntervalSeconds").unwrap_or_default(),
            timeout: group.get("HealthCheckTimeoutSeconds"),
            healthy_threshold: group.get("HealthyThresholdCount").unwrap_or_default(),
            unhealthy_threshold: group.get("UnhealthyThresholdCount").unwrap_or_default(),
        }
    }

    pub fn validate(&self, traffic: Traffic, report: &Report) {
        let longest = self.interval.saturating_sub(matches!(traffic, Traffic::Web | Traffic::Function).into());
        if self.timeout.is_some_and(|timeout| timeout > longest) {
            let message =
                format!("With an interval of {} seconds, the timeout can be at most {longest}.", self.interval);
            report.error("health_check.0.timeout", message);
        }
    }
}
