//! From a plan to a new version: clone, write, validate, activate.
//!
//! The writes come from comparing the plan with what Fastly holds, never with the state, so a failed run can be
//! repeated.

use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use crate::api::{API, Details, Fastly, Summary, service_path, version_path};
use crate::blocks::{API_NAMES, SETTINGS, kinds_in, namesake};
use crate::read::{configuration, described_version, settings};

/// Numbers for which 0 stands for "unset".
const UNSET_WHEN_ZERO: [&str; 5] = ["file_max_bytes", "gzip_level", "keepalive_time", "max_lifetime", "max_use"];

type Form = BTreeMap<String, String>;

/// One write to a draft. Its path starts below the version.
enum Edit {
    Add(UrlPath, Form),
    Change(UrlPath, Form),
    Remove(UrlPath),
}

/// Gives the new service's id.
pub fn create<R: Schema>(fastly: &Fastly, plan: &Value) -> Result<String> {
    let mut service = form(plan, |name| ["name", "comment"].contains(&name));
    service.insert("type".into(), "vcl".into());
    let Summary { id, .. } = fastly.fetch(API.post("/service").form(service))?;
    let mut known = Value::Null;
    known.set("id", id.as_str());
    known.set("cloned_version", 1);
    known.set("unmanaged_blocks", Value::List(Vec::new()));
    host::checkpoint(&known);

    let details = poll("the new service to show", || http::unless_gone(fastly.open(&id)))?;
    apply(fastly, &id, 1, edits(&R::from_value(&settings(&details.version))?.to_value(), plan))?;
    comment_on(fastly, &id, 1, None, plan)?;
    fastly.validate(&id, 1)?;
    release(fastly, &details, 1, plan)?;
    Ok(id)
}

pub fn update<R: Schema>(fastly: &Fastly, id: &str, prior: &Value, plan: &Value) -> Result<()> {
    let details = fastly.open(id)?;
    let base = fastly.version(&details, described_version(&details, prior)?)?;
    let edits = edits(&R::from_value(&configuration(fastly, id, &base, prior)?)?.to_value(), plan);
    let number = if edits.is_empty() { base.number } else { fastly.clone_version(id, base.number)? };
    apply(fastly, id, number, edits)?;
    comment_on(fastly, id, number, base.comment, plan)?;
    if number != base.number || is_to_activate(&details, number, plan) {
        fastly.validate(id, number)?;
    }
    let mut known = Value::Null;
    known.set("cloned_version", number.to_value());
    host::checkpoint(&known);
    release(fastly, &details, number, plan)?;

    let mut service = form(plan, |name| ["name", "comment"].contains(&name));
    let held = [("name", details.summary.name), ("comment", details.comment.unwrap_or_default())];
    service.retain(|name, planned| !held.contains(&(name, planned.clone())));
    if service.is_empty() { Ok(()) } else { fastly.send(API.put(service_path(id)).form(service)) }
}

fn is_to_activate(details: &Details, number: u32, plan: &Value) -> bool {
    plan["activate"] == true.into() && details.active() != Some(number)
}

fn release(fastly: &Fastly, details: &Details, number: u32, plan: &Value) -> Result<()> {
    let id = &details.summary.id;
    if plan["stage"] == true.into() && details.staged() != Some(number) {
        fastly.send(API.put(version_path(id, number).join("/activate/staging")))?;
    }
    if is_to_activate(details, number, plan) { fastly.activate(id, number) } else { Ok(()) }
}

fn comment_on(fastly: &Fastly, id: &str, number: u32, held: Option<String>, plan: &Value) -> Result<()> {
    match plan["version_comment"].as_str().unwrap_or_default() {
        planned if planned == held.unwrap_or_default() => Ok(()),
        planned => fastly.send(API.put(version_path(id, number)).form([("comment", planned)])),
    }
}

fn apply(fastly: &Fastly, id: &str, number: u32, edits: Vec<Edit>) -> Result<()> {
    let draft = version_path(id, number);
    edits.into_iter().try_for_each(|edit| match edit {
        Edit::Add(path, form) => fastly.send(API.post(draft.join(path)).form(form)),
        Edit::Change(path, form) => fastly.send(API.put(draft.join(path)).form(form)),
        Edit::Remove(path) => fastly.find::<Json>(API.delete(draft.join(path))).map(drop),
    })
}

fn edits(held: &Value, plan: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    let general = changes(held, plan, |name| SETTINGS.contains(&name));
    if !general.is_empty() {
        let prefixed = general.into_iter().map(|(name, value)| (format!("general.{name}"), value));
        edits.push(Edit::Change("/settings".into(), prefixed.collect()));
    }
    match (held["http3"].is_zero(), plan["http3"].is_zero()) {
        (true, false) => edits.push(Edit::Add("/http3".into(), [("feature_revision".into(), "1".into())].into())),
        (false, true) => edits.push(Edit::Remove("/http3".into())),
        _ => {}
    }
    for (name, kind) in kinds_in(plan) {
        edits.extend(block_edits(kind, &held[name], &plan[name]));
    }
    edits
}

fn block_edits(kind: &'static str, held: &Value, planned: &Value) -> Vec<Edit> {
    let path = |block: &Value| UrlPath::from(kind).join(path!("/{}", block["name"].as_str().unwrap_or_default()));
    let unwanted = held.items().iter().filter(|block| namesake(planned, block).is_none());
    let written = planned.items().iter().filter_map(|block| match namesake(held, block) {
        Some(old) => Some(changes(old, block, |_| true))
            .filter(|form| !form.is_empty())
            .map(|form| Edit::Change(path(block), form)),
        None => Some(Edit::Add(kind.into(), addition(kind, block))),
    });
    unwanted.map(|block| Edit::Remove(path(block))).chain(written).collect()
}

fn addition(kind: &str, block: &Value) -> Form {
    let mut form = form(block, |_| true);
    form.retain(|name, value| !(value.is_empty() || value == "0" && UNSET_WHEN_ZERO.contains(&name.as_str())));
    if kind == "/snippet" {
        form.insert("dynamic".into(), "0".into());
    }
    form
}

/// The fields that differ. Fastly keeps a field that is left out, so a removed one is sent empty.
fn changes(held: &Value, planned: &Value, is_wanted: impl Fn(&str) -> bool) -> Form {
    let held = form(held, &is_wanted);
    let mut changes = form(planned, &is_wanted);
    changes.retain(|name, value| held.get(name) != Some(value));
    // Fastly refuses the two together, and drops the level by itself.
    if !planned["compression_codec"].is_empty() {
        changes.remove("gzip_level");
    }
    changes
}

/// Only what Fastly is left to choose is null here; any other unset argument is `""` or 0.
fn form(object: &Value, is_wanted: impl Fn(&str) -> bool) -> Form {
    let field = |(name, value): (&String, &Value)| {
        let text = match value {
            Value::Bool(flag) => u8::from(*flag).to_string(),
            _ if name == "gzip_level" && *value == Value::from(-1) => "0".into(),
            _ => value.as_text()?.into_owned(),
        };
        let renamed = API_NAMES.iter().find(|(argument, _)| argument == name);
        Some((renamed.map_or(name.as_str(), |(_, field)| field).into(), text))
    };
    object.entries().iter().filter(|(name, _)| is_wanted(name)).filter_map(field).collect()
}
