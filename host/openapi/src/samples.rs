//! Values to try for an argument. In them `${unique}` stands for a word that no other run uses, and `${TYPE.NAME}` for
//! an attribute of another type's sample.

use std::collections::BTreeMap;

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Value as Json, json};
use tfwasm_mapping::{Collection, Leaf, Mapping, Member, pointer};
use tfwasm_model::schema::{Attribute, Format, Mode};

use crate::edit::MappingFile;
use crate::names::singular;

pub const UNIQUE: &str = "${unique}";
/// What `${unique}` may look like.
const LIKE_UNIQUE: &str = "qwerty";
const NAMES: [&str; 9] = ["name", "username", "login", "slug", "key", "uid", "title", "alias", "realm"];
const REMARKS: [&str; 5] = ["description", "comment", "comments", "body", "note"];
const LONGEST: usize = 10_000;

pub type Others<'a> = BTreeMap<&'a String, &'a Mapping>;

pub fn of_format(format: &str) -> Option<&'static str> {
    Some(match format {
        "email" => "tfwasm-${unique}@example.com",
        "uri" | "url" => "https://tfwasm.invalid/${unique}",
        "hostname" => "tfwasm-${unique}.example.com",
        "date-time" => "2040-01-02T03:04:05Z",
        "date" => "2040-01-02",
        "byte" => "dGZ3YXNt",
        "ipv6" => "2001:db8::1",
        _ => return None,
    })
}

/// By what the name says. No address here leads anywhere.
fn by_name(name: &str) -> &'static [&'static str] {
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    match () {
        _ if ends(&["email", "mail"]) => &["tfwasm-${unique}@example.com", "other-${unique}@example.com"],
        _ if ends(&["url", "uri", "website", "link", "endpoint", "_addr"]) => {
            &["https://tfwasm.invalid/${unique}", "https://tfwasm.invalid/other"]
        }
        _ if ends(&["color", "colour"]) => &["#00AABB", "#bbaa00", "00aabb", "bbaa00", "red"],
        _ if ends(&["password", "secret", "token"]) => &["Secret-1-${unique}-Aa!", "Secret-2-${unique}-Bb!"],
        _ if ends(&["cidr", "prefix", "ip_range", "subnet"]) => &["10.99.0.0/24", "10.98.0.0/24"],
        _ if ends(&["_ip", "address"]) || name == "ip" => &["192.0.2.1", "192.0.2.2"],
        _ if ends(&["domain", "host", "hostname", "dns_name", "fqdn"]) => &["tfwasm-${unique}.example.com"],
        _ if ends(&["content_type", "format"]) => &["json", "application/json"],
        _ if ends(&["_at", "date", "time", "expires"]) => &["2040-01-02T03:04:05Z", "2040-01-02"],
        _ if ends(&["interval", "duration", "timeout"]) => &["1h0m0s", "2h"],
        _ if ends(&["algorithm"]) => &["hmac-sha256", "sha256", "RS256"],
        _ if ends(&["timezone", "time_zone"]) => &["UTC", "Europe/Paris"],
        _ => &[],
    }
}

/// A text that a pattern matches, with each part repeated at least this often where it may be.
fn matching(pattern: &Hir, repeats: u32) -> String {
    match pattern.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into(),
        HirKind::Class(class) => {
            let holds = |sought: &char| match class {
                Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(sought)),
                Class::Bytes(class) => {
                    class.iter().any(|range| (range.start()..=range.end()).contains(&(*sought as u8)))
                }
            };
            ['a', '1', 'A'].into_iter().chain('!'..='~').find(holds).into_iter().collect()
        }
        HirKind::Repetition(repeated) => {
            let (one, count) =
                (matching(&repeated.sub, repeats), repeats.clamp(repeated.min, repeated.max.unwrap_or(u32::MAX)));
            one.repeat((count as usize).min(LONGEST / one.len().max(1)))
        }
        HirKind::Capture(group) => matching(&group.sub, repeats),
        HirKind::Concat(parts) => parts.iter().map(|part| matching(part, repeats)).collect(),
        HirKind::Alternation(choices) => choices.first().map(|choice| matching(choice, repeats)).unwrap_or_default(),
        HirKind::Empty | HirKind::Look(_) => String::new(),
    }
}

/// The likeliest first. All pass the attribute's rules.
pub fn texts(name: &str, rules: &Attribute, example: Option<&str>) -> Vec<String> {
    let name = singular(name);
    let is_name = NAMES.iter().any(|known| name.ends_with(known)) || REMARKS.contains(&name.as_str());
    let mut found: Vec<&str> =
        example.into_iter().filter(|example| rules.one_of.iter().any(|choice| choice == example)).collect();
    found.extend(rules.one_of.iter().map(String::as_str).filter(|choice| !choice.contains("${")));
    found.extend(by_name(&name));
    // An example of a name may be taken, but shows its form.
    match example {
        Some(example) if is_name && example.contains('.') && !example.contains(' ') => {
            found.push("tfwasm-${unique}.example.com")
        }
        Some(example) if !is_name || example.contains(UNIQUE) => found.push(example),
        _ => {}
    }
    found.extend([
        "tfwasm-${unique}",
        "Other-${unique}",
        "tfwasm${unique}",
        "t${unique}",
        "TFWASM_A",
        "tfwasm-${unique}.example.com.",
    ]);
    found.extend(example);
    found.extend(match rules.format {
        Some(Format::Uuid) => &["00000000-0000-4000-8000-000000000001"][..],
        Some(Format::Ip) => &["192.0.2.1", "192.0.2.2"],
        _ => &["t", "1"],
    });
    let mut found: Vec<String> = found.into_iter().map(String::from).collect();
    found.push(format!(
        "{UNIQUE}{}",
        "x".repeat(rules.min_length.unwrap_or(0).saturating_sub(LIKE_UNIQUE.len()).min(LONGEST))
    ));
    let parser = || regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build();
    if let Some(pattern) =
        rules.pattern.as_ref().and_then(|pattern| parser().parse(&pattern.replace("(?s:.*)", "")).ok())
    {
        found.extend(
            [1, 3, 0, rules.min_length.unwrap_or(8).min(LONGEST) as u32].map(|repeats| matching(&pattern, repeats)),
        );
    }
    let mut seen = std::collections::BTreeSet::new();
    let fits = |text: &String| tfwasm_core::plan::check_text(rules, &text.replace(UNIQUE, LIKE_UNIQUE)).is_ok();
    found.retain(|text| !text.is_empty() && fits(text) && seen.insert(text.clone()));
    found
}

fn numbers(member: Member, example: Option<&Json>) -> Vec<Json> {
    let rules = &member.field.options;
    let choices = rules.one_of.iter().filter_map(|choice| choice.parse::<Json>().ok().filter(Json::is_number));
    let least = rules.min.unwrap_or(0).max(1);
    let usual =
        [least, least.saturating_add(1), 60, 3600].into_iter().chain(rules.max).chain(rules.min).map(Json::from);
    let fits = |number: &Json| {
        (number.is_i64() || number.is_number() && member.field.shape.leaf == Leaf::Number)
            && tfwasm_core::plan::check_text(rules, &number.to_string()).is_ok()
    };
    example.cloned().into_iter().chain(choices).chain(usual).filter(fits).collect()
}

fn objects(mapping: &Mapping, member: Member) -> Vec<Json> {
    let build = |is_full: bool| {
        let mut object = serde_json::Map::new();
        for inner in mapping.members(member.path).filter(|inner| inner.field.options.is_argument()) {
            let is_required = inner.field.options.mode == Mode::Required;
            let conflicts = inner.field.options.conflicts_with.iter().any(|other| object.contains_key(other));
            if is_required || is_full && inner.field.shape.is_scalar() && !conflicts {
                let value = candidates(mapping, inner).into_iter().next();
                object
                    .extend(if is_required { Some(value?) } else { value }.map(|value| (inner.name.to_owned(), value)));
            }
        }
        Some(Json::Object(object))
    };
    let mut found: Vec<Json> = [false, true].into_iter().filter_map(build).collect();
    found.sort_by_key(|object| *object == json!({}));
    found
}

/// The likeliest first.
pub fn candidates(mapping: &Mapping, member: Member) -> Vec<Json> {
    let (field, example) = (member.field, member.field.example.as_ref());
    let one = example.map(|example| example.get(0).filter(|_| field.shape.collection.is_some()).unwrap_or(example));
    let leaves: Vec<Json> = match field.shape.leaf {
        Leaf::String => {
            texts(member.name, &field.options, one.and_then(Json::as_str)).into_iter().map(Json::from).collect()
        }
        Leaf::Integer | Leaf::Number => numbers(member, one),
        Leaf::Bool => vec![true.into(), false.into()],
        Leaf::Json => example
            .cloned()
            .into_iter()
            .chain([json!({ "tfwasm": "a" }), json!([]), json!({})])
            .map(|json| json.to_string().into())
            .collect(),
        Leaf::Object => objects(mapping, member),
    };
    let sizes = field.options.min_items.clamp(1, 100)..=field.options.max_items.unwrap_or(usize::MAX);
    let mut found = match field.shape.collection {
        None => leaves,
        Some(Collection::Map) => {
            let entries = |leaf: &Json| (0..*sizes.start()).map(|at| (format!("tfwasm{at}"), leaf.clone())).collect();
            leaves.iter().map(entries).collect()
        }
        Some(_) => {
            // Two in falling order show whether the API sorts them.
            let falling = |some: &[Json]| {
                let mut some = some.to_vec();
                some.sort_by_key(|leaf| std::cmp::Reverse(leaf.to_string().to_lowercase()));
                Json::from(some)
            };
            let counts = [*sizes.start()].into_iter().chain([2]).filter(|count| sizes.contains(count));
            let mut lists: Vec<Vec<Json>> = counts.map(|count| leaves.windows(count).map(falling).collect()).collect();
            let first = lists.iter_mut().filter(|some| !some.is_empty()).map(|some| some.remove(0)).collect::<Vec<_>>();
            let is_valid = |item: &Json| {
                pointer::text(item).is_some_and(|text| tfwasm_core::plan::check_text(&field.options, &text).is_ok())
            };
            let whole = example.filter(|example| {
                field.shape.leaf == Leaf::String
                    && example
                        .as_array()
                        .is_some_and(|items| sizes.contains(&items.len()) && items.iter().all(is_valid))
            });
            whole.cloned().into_iter().chain(first).chain(lists.into_iter().flatten()).collect()
        }
    };
    let mut seen = std::collections::BTreeSet::new();
    found.retain(|value| seen.insert(value.to_string()));
    found
}

/// The other type's object that an argument names, as `site` or `zone_id` does.
pub fn reference(mapping: &Mapping, member: Member, stem: &str, others: &Others) -> Option<Json> {
    let name = singular(member.name);
    let (noun, part) = match name.rsplit_once('_').filter(|(_, last)| ["id", "uid", "uuid", "name"].contains(last)) {
        Some((noun, last)) => (noun, last),
        None if member.field.shape.leaf == Leaf::String && member.field.options.format.is_none() => return None,
        None => (name.as_str(), "id"),
    };
    let shared = |other: &str| stem.split('_').zip(other.split('_')).take_while(|(one, other)| one == other).count();
    let named = others.iter().filter(|(other, _)| format!("_{other}").ends_with(&format!("_{noun}")));
    let (other, theirs) = named.min_by_key(|(other, _)| (std::cmp::Reverse(shared(other)), other.len()))?;
    let refer = |name: &str| {
        theirs.member(name).filter(|their| their.field.shape.is_scalar()).map(|_| json!(format!("${{{other}.{name}}}")))
    };
    let one = match member.field.shape.leaf {
        Leaf::Object => {
            let needed = mapping.members(member.path).filter(|inner| inner.field.options.mode == Mode::Required);
            let object: Option<Json> = needed.map(|inner| Some((inner.name.to_owned(), refer(inner.name)?))).collect();
            object.filter(|object| *object != json!({}))?
        }
        Leaf::Integer if theirs.member(part)?.field.shape.leaf != Leaf::Integer => return None,
        Leaf::String | Leaf::Integer => refer(part)?,
        _ => return None,
    };
    match member.field.shape.collection {
        None => Some(one),
        Some(Collection::Map) => None,
        Some(_) => (member.field.options.min_items <= 1).then(|| json!([one])),
    }
}

/// The type and attribute of each reference in a sample.
pub fn references(sample: &Json) -> Vec<(&str, &str)> {
    match sample {
        Json::String(text) => {
            text.split("${").skip(1).filter_map(|rest| rest.split_once('}')?.0.split_once('.')).collect()
        }
        Json::Array(items) => items.iter().flat_map(references).collect(),
        Json::Object(members) => members.values().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

/// Gives a mapping the least that should make an object, and a change to it. The error is the argument that has no value.
pub(crate) fn fill(
    file: &mut MappingFile,
    mut sample: BTreeMap<String, Json>,
    stem: &str,
    others: &Others,
) -> Result<(), String> {
    let mapping = &file.mapping().map_err(|cause| format!("{cause:#}"))?;
    let arguments = || mapping.members("").filter(|member| member.field.options.is_argument());
    let is_plain = |member: &Member| {
        let options = &member.field.options;
        member.field.shape.is_scalar()
            && member.field.shape.leaf == Leaf::String
            && options.is_returned()
            && options.deprecated.is_none()
            && options.conflicts_with.is_empty()
    };
    let is_remark = |member: &Member| is_plain(member) && REMARKS.contains(&member.name);
    for member in arguments().filter(|member| !sample.contains_key(member.name)).collect::<Vec<_>>() {
        let is_required = member.field.options.mode == Mode::Required;
        let is_name = is_plain(&member)
            && !member.field.after_create
            && (["name", "title", "username"].contains(&member.name) || mapping.keys().contains(&member.name));
        if is_required || is_name || is_remark(&member) {
            let referred = reference(mapping, member, stem, others).filter(|_| is_required && !member.field.path_only);
            match referred.or_else(|| candidates(mapping, member).into_iter().next()) {
                Some(value) => drop(sample.insert(member.name.into(), value)),
                None if is_required => return Err(member.name.into()),
                None => {}
            }
        }
    }
    let may_change =
        |member: &Member| is_plain(member) && !member.field.options.replace && !mapping.keys().contains(&member.name);
    let changed = arguments()
        .filter(may_change)
        .filter(|member| sample.get(member.name).is_some_and(|value| references(value).is_empty()));
    let changed = changed.min_by_key(|member| !is_remark(member)).and_then(|member| {
        Some((member.name, candidates(mapping, member).into_iter().find(|value| *value != sample[member.name])?))
    });
    sample.iter().for_each(|(name, value)| file.set(&["sample", name], value));
    changed.iter().for_each(|(name, value)| file.set(&["sample_update", name], value));
    Ok(())
}
