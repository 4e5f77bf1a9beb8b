//! From one version of a service to its state.

use tfwasm_sdk::prelude::*;

use crate::api::{API, Details, Fastly, Version, version_path};
use crate::blocks::{API_NAMES, S3, SETTINGS, kinds_in, namesake};
use crate::unmanaged;

pub fn read<R: Schema>(fastly: &Fastly, id: &str, prior: &Value) -> Result<R> {
    let details = fastly.open(id)?;
    let version = fastly.version(&details, described_version(&details, prior)?)?;
    let mut state = configuration(fastly, id, &version, prior)?;
    let number = |number: Option<u32>| number.unwrap_or_default().to_value();
    state.set("id", details.summary.id.as_str());
    state.set("name", details.summary.name.as_str());
    state.set("comment", details.comment.clone());
    state.set("version_comment", version.comment.clone());
    state.set("cloned_version", version.number.to_value());
    state.set("active_version", number(details.active()));
    state.set("staged_version", number(details.staged()));
    // A service that someone has deactivated, or taken out of staging, shows as drift in these two.
    state.set("activate", prior["activate"] != false.into() && details.active() == Some(version.number));
    state.set("stage", prior["stage"] == true.into() && details.staged() == Some(version.number));
    state.set("unmanaged_blocks", unmanaged::report(id, &version, prior)?.to_value());
    R::from_value(&state)
}

/// The active version, unless the state follows a draft or an import names another.
pub fn described_version(details: &Details, prior: &Value) -> Result<u32> {
    let known = Some(u32::from_value(&prior["cloned_version"])?).filter(|number| *number > 0);
    let chosen = if prior["activate"] == true.into() { details.active().or(known) } else { known.or(details.active()) };
    Ok(chosen.unwrap_or(details.version.number))
}

/// What a version holds, under the arguments' names but still in the API's types. `prior` says which type it is for.
pub fn configuration(fastly: &Fastly, id: &str, version: &Version, prior: &Value) -> Result<Value> {
    let path = version_path(id, version.number);
    let mut held = settings(version);
    for (name, kind) in kinds_in(prior) {
        let listed: Vec<Value> = fastly.fetch(API.get(path.join(kind)))?;
        held.set(name, blocks(kind, listed, &prior[name])?);
    }
    if prior.entries().contains_key("http3") {
        held.set("http3", fastly.find::<Json>(API.get(path.join("/http3")))?.is_some());
    }
    Ok(held)
}

pub fn settings(version: &Version) -> Value {
    let setting = |name: &str| (name.to_owned(), version.settings[format!("general.{name}").as_str()].clone());
    SETTINGS.into_iter().map(setting).collect()
}

pub fn blocks(kind: &str, listed: Vec<Value>, prior: &Value) -> Result<Value> {
    let versioned = listed.into_iter().filter(|block| block["dynamic"].as_text().as_deref() != Some("1"));
    versioned.map(|block| if kind == S3 { logger(block, prior) } else { Ok(block) }).collect()
}

fn logger(mut logger: Value, prior: &Value) -> Result<Value> {
    for (argument, field) in API_NAMES {
        let value = logger.take(field);
        logger.set(argument, value);
    }
    if logger["processing_region"].is_empty() {
        logger.set("processing_region", "none");
    }
    // 0 and -1 both mean "no level", which is also the case under a codec, whatever Fastly reports.
    if i64::from_value(&logger["gzip_level"])? == 0 || !logger["compression_codec"].is_empty() {
        let was_zero = namesake(prior, &logger).is_some_and(|prior| prior["gzip_level"].is_zero());
        logger.set("gzip_level", if was_zero { 0 } else { -1 });
    }
    Ok(logger)
}
