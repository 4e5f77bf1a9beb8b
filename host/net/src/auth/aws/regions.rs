//! Choosing and checking a region.

use anyhow::{Context, Result, ensure};
use tfwasm_manifest::settings::Settings;

use super::partitions::partition;

/// Judges the form alone, so that a region that opens after this release works.
pub fn check(settings: &Settings, region: &str) -> Result<()> {
    let is_label = region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    ensure!(is_label, "{region:?} cannot be a region, whose name has only letters, digits and hyphens.");
    let is_usual = region.rsplit_once('-').is_some_and(|(place, number)| {
        place.contains('-') && !place.contains(char::is_uppercase) && number.parse::<u8>().is_ok()
    });
    ensure!(
        is_usual || settings.flag("skip_region_validation"),
        "{region:?} is not named like an AWS region, such as us-east-1. Correct it, or set `skip_region_validation`."
    );
    Ok(())
}

/// The region that a request names, or else the provider's.
pub fn choose<'a>(settings: &'a Settings, named: Option<&'a str>) -> Result<&'a str> {
    let home = settings.text("region");
    let missing = || format!("There is no AWS region. Set {}, or `region` in the profile.", settings.places("region"));
    let region = named.or(home).with_context(missing)?;
    check(settings, region)?;
    let (theirs, ours) = (partition(region).name, partition(home.unwrap_or(region)).name);
    ensure!(
        theirs == ours || settings.flag("skip_region_validation"),
        "The region {region} is in the partition {theirs}, and the provider's is in {ours}. \
         Credentials work in one partition, so give it a provider block of its own."
    );
    Ok(region)
}
