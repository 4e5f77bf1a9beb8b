//! What an ARN says: `arn:PARTITION:elasticloadbalancing:REGION:ACCOUNT:RESOURCE`.

use tfwasm_sdk::prelude::*;

/// The pattern of an ARN whose resource starts with this word.
pub fn pattern(resource: &str) -> String {
    format!(r"arn:[a-z-]+:elasticloadbalancing:[a-z0-9-]+:\d+:{resource}/[^,@\s]+")
}

fn part(arn: &str, index: usize) -> &str {
    arn.splitn(6, ':').nth(index).unwrap_or_default()
}

pub fn partition(arn: &str) -> &str {
    part(arn, 1)
}

pub fn region(arn: &str) -> Option<&str> {
    (part(arn, 2) == "elasticloadbalancing").then(|| part(arn, 3))
}

pub fn resource(arn: &str) -> &str {
    part(arn, 5)
}

pub fn suffix(arn: &str) -> &str {
    resource(arn).trim_start_matches("loadbalancer/")
}

/// Imports an object in the region of the ARN that `attribute` holds.
pub fn import(mut parsed: Value, attribute: &str) -> Result<Value> {
    let region = part(parsed[attribute].as_str().unwrap_or_default(), 3).to_owned();
    if let Some(asked) = parsed["region"].as_str().filter(|asked| !asked.is_empty() && *asked != region) {
        bail!("the import asks for the region {asked:?}, but the ARN is in {region:?}; leave the region out");
    }
    parsed.set("region", region);
    Ok(parsed)
}

/// Whether it is that of a Gateway Load Balancer, or of a part of one.
pub fn is_gateway(arn: &str) -> bool {
    resource(arn).split('/').nth(1) == Some("gwy")
}

/// Each form of an import id, with a region and without.
pub fn forms_with_region(forms: &[&str]) -> Vec<String> {
    forms.iter().flat_map(|form| [format!("{form}@{{region}}"), form.to_string()]).collect()
}
