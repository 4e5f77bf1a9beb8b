//! Where a service is.

use tfwasm_manifest::settings::Settings;

use super::partitions;
use super::profiles::Profiles;

/// The URL that the provider block, a variable or the profile gives. `service` is as in `elastic_load_balancing_v2`.
pub fn configured(settings: &Settings, profiles: &Profiles, service: &str) -> Option<String> {
    let ignore =
        settings.variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS").or(profiles.get("ignore_configured_endpoint_urls"));
    let outside_the_block = settings
        .variable(&format!("AWS_ENDPOINT_URL_{}", service.to_uppercase()))
        .or(settings.variable("AWS_ENDPOINT_URL"))
        .or(profiles.service_endpoint(service))
        .or(profiles.get("endpoint_url"))
        .filter(|_| !ignore.is_some_and(|ignore| ignore.eq_ignore_ascii_case("true")));
    settings.look_up(&format!("endpoints.{service}")).or(outside_the_block).map(String::from)
}

/// AWS's own URL. `service` is the first label of its host names.
pub fn standard(settings: &Settings, service: &str, region: &str) -> String {
    let [is_fips, is_dual_stack] = ["use_fips_endpoint", "use_dualstack_endpoint"].map(|name| settings.flag(name));
    format!("https://{}", partitions::host(service, region, is_fips, is_dual_stack))
}

/// The same for a service with one endpoint in the region's partition.
pub fn global(settings: &Settings, service: &str, region: &str) -> String {
    let [is_fips, is_dual_stack] = ["use_fips_endpoint", "use_dualstack_endpoint"].map(|name| settings.flag(name));
    format!("https://{}", partitions::global_host(service, region, is_fips, is_dual_stack))
}
