//! AWS's partitions, and the host names of services in them.

pub struct Partition {
    pub name: &'static str,
    /// The region for which requests to its global services are signed.
    pub global_region: &'static str,
    domain: &'static str,
    dual_stack_domain: &'static str,
}

pub fn partition(region: &str) -> Partition {
    let mut words = region.split('-');
    let (name, global_region, domain, dual_stack_domain) = match (words.next(), words.next()) {
        (Some("cn"), _) => ("aws-cn", "cn-northwest-1", "amazonaws.com.cn", "api.amazonwebservices.com.cn"),
        (Some("eusc"), _) => ("aws-eusc", "eusc-de-east-1", "amazonaws.eu", "api.amazonwebservices.eu"),
        (_, Some("gov")) => ("aws-us-gov", "us-gov-west-1", "amazonaws.com", "api.aws"),
        (_, Some("iso")) => ("aws-iso", "us-iso-east-1", "c2s.ic.gov", "api.aws.ic.gov"),
        (_, Some("isob")) => ("aws-iso-b", "us-isob-east-1", "sc2s.sgov.gov", "api.aws.scloud"),
        (_, Some("isoe")) => ("aws-iso-e", "eu-isoe-west-1", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"),
        (_, Some("isof")) => ("aws-iso-f", "us-isof-south-1", "csp.hci.ic.gov", "api.aws.hci.ic.gov"),
        _ => ("aws", "us-east-1", "amazonaws.com", "api.aws"),
    };
    Partition { name, global_region, domain, dual_stack_domain }
}

/// `service` is the first label of its host names.
pub fn host(service: &str, region: &str, is_fips: bool, is_dual_stack: bool) -> String {
    let partition = partition(region);
    let is_always_fips = partition.name == "aws-us-gov" && !is_dual_stack;
    let fips = if is_fips && !is_always_fips { "-fips" } else { "" };
    format!("{service}{fips}.{region}.{}", if is_dual_stack { partition.dual_stack_domain } else { partition.domain })
}

/// As [`host`], for a service with one endpoint in each partition.
pub fn global_host(service: &str, region: &str, is_fips: bool, is_dual_stack: bool) -> String {
    let partition = partition(region);
    let is_government = partition.name == "aws-us-gov";
    let fips = if is_fips && !is_government { "-fips" } else { "" };
    let scope = match (is_government, is_dual_stack) {
        (true, _) => ".us-gov",
        (false, true) => ".global",
        (false, false) => "",
    };
    format!("{service}{fips}{scope}.{}", if is_dual_stack { partition.dual_stack_domain } else { partition.domain })
}
