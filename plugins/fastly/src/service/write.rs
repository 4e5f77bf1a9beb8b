//! From a plan to a new version: clone, write, validate, activate.

use tfwasm_sdk::prelude::*;

use super::configuration::{self, Group};
use super::draft::DraftVersion;
use super::edits::{self, Action, Edit};
use super::read::{SETTINGS, described_version, has_http3, settings};
use super::{handover, products};
use crate::api::{API, Details, Fastly, Summary, Version, entries_path, items_path, service_path, snippet_path, text};
use crate::blocks::{Kind, Members};

/// What an update is to do to a version, and to the service's products.
struct Work<'a> {
    prior: &'a Value,
    plan: &'a Value,
    settings: Vec<(String, String)>,
    http3: Option<bool>,
    edits: Vec<Edit<'a>>,
    products: Vec<products::Step>,
}

/// Gives the new service's id.
pub fn create(fastly: &Fastly, kinds: &'static [Kind], plan: &Value) -> Result<String> {
    let service = [("comment", text(&plan["comment"])), ("name", text(&plan["name"])), ("type", "vcl")];
    let Summary { id, .. } = fastly.fetch(API.post("/service").form(service))?;
    let mut known = Value::Null;
    known.set("id", id.as_str());
    known.set("cloned_version", 1);
    known.set("unmanaged_blocks", Value::List(Vec::new()));
    host::checkpoint(&known);

    host::lock(&id)?;
    let details: Details =
        poll("the new service to show", || fastly.find(API.get(service_path(&id).join("/details"))))?;
    let used = kinds.iter().filter(|kind| !plan[kind.name].is_empty());
    let groups: Vec<_> = used.map(|kind| Group { members: Members::of(kind), blocks: BTreeMap::new() }).collect();
    let work = Work::new(&id, &details.version, false, &groups, &Value::Null, plan)?;
    let mut draft = DraftVersion { fastly, id: &id, number: 1 };
    work.carry_out(&mut draft, &details.version)?;
    release(&draft, &details, &Value::Null, plan)?;
    Ok(id)
}

pub fn update(fastly: &Fastly, kinds: &'static [Kind], id: &str, prior: &Value, plan: &Value) -> Result<()> {
    let details = fastly.open(id)?;
    let base = fastly.version(&details, described_version(&details, prior)?)?;
    let mut draft = DraftVersion { fastly, id, number: base.number };
    let used = kinds.iter().filter(|kind| !prior[kind.name].is_empty() || !plan[kind.name].is_empty());
    let groups = configuration::fetch(fastly, &draft.path(), used)?;
    let had_http3 = if is_changed("http3", prior, plan) { has_http3(fastly, &draft.path())? } else { false };
    let work = Work::new(id, &base, had_http3, &groups, prior, plan)?;
    if work.is_empty() {
        comment_on(&draft, &base, prior, plan)?;
        if is_to_activate(&details, base.number, plan) {
            fastly.validate(id, base.number)?;
        }
    } else {
        require_no_loss(fastly, id, &groups, &work)?;
        draft.number = fastly.clone_version(id, base.number)?;
        work.carry_out(&mut draft, &base)?;
    }
    let mut known = Value::Null;
    known.set("cloned_version", draft.number.to_value());
    host::checkpoint(&known);
    release(&draft, &details, prior, plan)?;
    write_dynamic_snippets(fastly, id, &groups, prior, plan)?;

    let held = [("comment", details.comment.unwrap_or_default()), ("name", details.summary.name)];
    let changed = held.iter().filter(|(name, held)| is_changed(name, prior, plan) && text(&plan[name]) != held);
    let service: Vec<_> = changed.map(|(name, _)| (name, text(&plan[name]))).collect();
    if service.is_empty() { Ok(()) } else { fastly.send(API.put(service_path(id)).form(service)) }
}

/// Whether the plan changes a top-level argument. In a create it changes them all.
fn is_changed(name: &str, prior: &Value, plan: &Value) -> bool {
    prior.is_null() || prior[name] != plan[name] && !(prior[name].is_zero() && plan[name].is_zero())
}

impl<'a> Work<'a> {
    fn new(
        id: &str,
        base: &Version,
        had_http3: bool,
        groups: &'a [Group],
        prior: &'a Value,
        plan: &'a Value,
    ) -> Result<Work<'a>> {
        let field = |value: &Value| match value {
            Value::Bool(flag) => u8::from(*flag).to_string(),
            _ => value.as_text().unwrap_or_default().into(),
        };
        let held = settings(base);
        let is_to_send = |name: &&str| {
            !plan[name].is_null() && is_changed(name, prior, plan) && field(&plan[name]) != field(&held[name])
        };
        let changed = SETTINGS.into_iter().filter(is_to_send);
        let settings = changed.map(|name| (format!("general.{name}"), field(&plan[name]))).collect();
        let http3 = Some(!plan["http3"].is_zero()).filter(|on| is_changed("http3", prior, plan) && *on != had_http3);
        let held = configuration::held_arguments(groups)?;
        let edits = edits::between(groups, &held, &configuration::merge(groups, &held, prior, plan)?);
        Ok(Work { prior, plan, settings, http3, edits, products: products::steps(id, prior, plan) })
    }

    /// A product gets a new version too, as with the original, since some add to the generated VCL.
    fn is_empty(&self) -> bool {
        self.settings.is_empty() && self.http3.is_none() && self.edits.is_empty() && self.products.is_empty()
    }

    fn carry_out(self, draft: &mut DraftVersion, base: &Version) -> Result<()> {
        let fastly = draft.fastly;
        if !self.settings.is_empty() {
            fastly.send(API.put(draft.path().join("/settings")).form(self.settings))?;
        }
        match self.http3 {
            Some(true) => fastly.send(API.post(draft.path().join("/http3")).form([("feature_revision", "1")]))?,
            Some(false) => drop(fastly.find::<Json>(API.delete(draft.path().join("/http3")))?),
            None => {}
        }
        let mut refused = Vec::new();
        for edit in &self.edits {
            if edit.members.kind.name != "domain" || !matches!(edit.action, Action::Add(_)) {
                draft.apply(edit)?;
            } else if !handover::try_take(draft, edit)? {
                refused.push(edit);
            }
        }
        comment_on(draft, base, self.prior, self.plan)?;
        handover::finish(draft, &refused, self.prior, self.plan)?;
        fastly.validate(draft.id, draft.number)?;
        self.products.into_iter().try_for_each(|step| step.take(fastly))
    }
}

/// Refuses to remove a dictionary or an ACL that holds anything, unless its `force_destroy` has been applied.
fn require_no_loss(fastly: &Fastly, id: &str, groups: &[Group], work: &Work) -> Result<()> {
    for Edit { members, name, .. } in work.edits.iter().filter(|edit| matches!(edit.action, Action::Remove)) {
        let kind = members.kind;
        let group = groups.iter().find(|group| group.members.kind.name == kind.name);
        let held = group.and_then(|group| group.blocks.get(name)).unwrap_or(&Value::Null);
        let contents = match kind.name {
            "dictionary" => items_path(id, text(&held["dictionary_id"])),
            "acl" => entries_path(id, text(&held["acl_id"])),
            _ => continue,
        };
        if kind.blocks_in(work.prior).get(name).is_some_and(|block| block["force_destroy"] == true.into()) {
            continue;
        }
        let first = API.get(contents).query("page", 1).query("per_page", 1);
        let why = match held["write_only"].is_zero() {
            true if fastly.fetch::<Vec<Value>>(first)?.is_empty() => continue,
            true => "is not empty",
            false => "is write-only, and may not be empty",
        };
        let remedy = "Empty it, or apply `force_destroy = true` in its block first";
        return Err(Error::new(format!("the {} {name:?} {why}. {remedy}", kind.name)).at(kind.name));
    }
    Ok(())
}

fn comment_on(draft: &DraftVersion, base: &Version, prior: &Value, plan: &Value) -> Result<()> {
    let planned = text(&plan["version_comment"]);
    if !is_changed("version_comment", prior, plan) || planned == base.comment.as_deref().unwrap_or_default() {
        return Ok(());
    }
    draft.fastly.send(API.put(draft.path()).form([("comment", planned)]))
}

fn is_to_activate(details: &Details, number: u32, plan: &Value) -> bool {
    plan["activate"] == true.into() && details.active() != Some(number)
}

fn release(
    draft @ &DraftVersion { fastly, id, number }: &DraftVersion,
    details: &Details,
    prior: &Value,
    plan: &Value,
) -> Result<()> {
    // Fastly may stop listing a version as staged once it is active.
    let was_staged =
        details.staged() == Some(number) || prior["stage"] == true.into() && details.active() == Some(number);
    if plan["stage"] == true.into() && !was_staged {
        fastly.send(API.put(draft.path().join("/activate/staging")))?;
    }
    if is_to_activate(details, number, plan) { fastly.activate(id, number) } else { Ok(()) }
}

/// A new snippet was made with its content. That of an older one changes at once, in every version.
fn write_dynamic_snippets(fastly: &Fastly, id: &str, groups: &[Group], prior: &Value, plan: &Value) -> Result<()> {
    for Group { members, blocks } in groups.iter().filter(|group| group.members.kind.name == "dynamicsnippet") {
        let before = members.kind.blocks_in(prior);
        for (name, snippet) in members.kind.blocks_in(plan) {
            let content = &snippet["content"];
            let is_changed = !content.is_empty() && before.get(&name).is_none_or(|old| old["content"] != *content);
            if let Some(held) = blocks.get(&name).filter(|_| is_changed) {
                fastly.send(API.put(snippet_path(id, text(&held["snippet_id"]))).form([("content", text(content))]))?;
            }
        }
    }
    Ok(())
}
