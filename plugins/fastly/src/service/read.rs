//! From one version of a service to its state.

use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use super::configuration::{self, Group};
use super::products;
use super::unmanaged::{self, Unmanaged};
use crate::api::{API, Details, Fastly, Version, snippet_path, text, version_path};
use crate::blocks::Kind;

pub const SETTINGS: [&str; 4] = ["default_host", "default_ttl", "stale_if_error", "stale_if_error_ttl"];

pub fn read(fastly: &Fastly, kinds: &'static [Kind], id: &str, prior: &Value) -> Result<Value> {
    let details = fastly.open(id)?;
    let version = fastly.version(&details, described_version(&details, prior)?)?;
    let path = version_path(id, version.number);
    let is_import = prior["name"].is_empty();
    let mut state = settings(&version);

    let managed = kinds.iter().filter(|kind| is_import || kind.is_always_managed() || !prior[kind.name].is_empty());
    let mut unmanaged = Unmanaged::known_to(prior);
    for Group { members, blocks } in configuration::fetch(fastly, &path, managed)? {
        let (kind, mut stored) = (members.kind, Vec::new());
        let before = kind.blocks_in(prior);
        for (key, mut block) in unmanaged.set_aside(kind, blocks, &before) {
            let old = before.get(&key);
            if kind.name == "dynamicsnippet" && (is_import || old.is_some_and(|old| !old["content"].is_empty())) {
                let mut snippet: Value = fastly.fetch(API.get(snippet_path(id, text(&block["snippet_id"]))))?;
                block.set("content", snippet.take("content"));
            }
            old.map_or(Ok(()), |old| members.respell(&mut block, old))?;
            stored.push(block);
        }
        state.set(kind.name, Value::List(stored));
    }
    if prior.entries().contains_key("http3") {
        state.set("http3", has_http3(fastly, &path)?);
    }
    if prior.entries().get("product_enablement").is_some_and(|block| is_import || !block.is_empty()) {
        state.set("product_enablement", products::read(fastly, id, &prior["product_enablement"]["0"])?);
    }
    // Another tool may add to a draft, but nobody can to a locked version.
    let is_seen = version.locked && prior["cloned_version"] == version.number.to_value();
    state.set("unmanaged_blocks", unmanaged::report(id, unmanaged.complete(&path, &version, is_seen)?));

    let number = |number: Option<u32>| number.unwrap_or_default().to_value();
    state.set("id", details.summary.id.as_str());
    state.set("name", details.summary.name.as_str());
    state.set("comment", details.comment.clone());
    state.set("version_comment", version.comment.clone());
    state.set("cloned_version", version.number.to_value());
    state.set("active_version", number(details.active()));
    state.set("staged_version", number(details.staged()));
    // A service that someone has deactivated, or taken out of staging, shows as drift in these two. Fastly may stop
    // listing a version as staged once it is active.
    let is_active = details.active() == Some(version.number);
    state.set("activate", prior["activate"] != false.into() && is_active);
    state.set("stage", prior["stage"] == true.into() && (is_active || details.staged() == Some(version.number)));
    Ok(state)
}

/// The active version, unless the state follows a draft or an import names another.
pub fn described_version(details: &Details, prior: &Value) -> Result<u32> {
    let known = Some(u32::from_value(&prior["cloned_version"])?).filter(|number| *number > 0);
    let chosen = if prior["activate"] == true.into() { details.active().or(known) } else { known.or(details.active()) };
    Ok(chosen.unwrap_or(details.version.number))
}

pub fn settings(version: &Version) -> Value {
    let setting = |name: &str| (name.to_owned(), version.settings[format!("general.{name}").as_str()].clone());
    SETTINGS.into_iter().map(setting).collect()
}

pub fn has_http3(fastly: &Fastly, version: &UrlPath) -> Result<bool> {
    Ok(fastly.find::<Json>(API.get(version.join("/http3")))?.is_some())
}
