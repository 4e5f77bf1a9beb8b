//! Makes a list's first page full of other objects, and says in every usual way that there is more. A plugin must then ask.

use tfwasm_core::operation::Kind;
use tfwasm_manifest::Grant;
use tfwasm_model::{Path, Value};
use tfwasm_runner::cassette::{Answer, Exchange};

use super::stage::Script;
use super::{Case, FindingKind, Subject, plain_name};

const PAGE_IT: &str =
    "Read every page, with `Request::all` or `first`. If the API gives this list whole, add an exception.";

/// These three have names in lower case, without their separators.
const SIZES: [&str; 7] = ["limit", "perpage", "pagesize", "size", "maxresults", "maxitems", "pagelen"];
const POSITIONS: [&str; 9] =
    ["page", "offset", "skip", "cursor", "pagetoken", "marker", "after", "startingafter", "nexttoken"];
const MORE: [&str; 5] = ["hasmore", "more", "hasnext", "hasnextpage", "truncated"];
/// More than a plugin is likely to take for a page's size.
const FULL_PAGE: usize = 100;

fn is_for_paging(name: &str) -> bool {
    SIZES.iter().chain(&POSITIONS).any(|known| *known == plain_name(name))
}

pub async fn check(subject: &Subject) {
    let mut tried = Vec::new();
    for case in [Kind::Read, Kind::ReadData, Kind::Create].into_iter().flat_map(|kind| subject.cases(kind)) {
        for (position, exchange) in case.record.exchanges.iter().enumerate() {
            let is_new = exchange.request["method"].as_str() == Some("GET") && !tried.contains(&&exchange.operation);
            if let Some(full) = is_new.then(|| full_page(subject, case, exchange)).flatten() {
                tried.push(&exchange.operation);
                ask(subject, case, position, full).await;
            }
        }
    }
}

async fn ask(subject: &Subject, case: &Case, position: usize, full: Answer) {
    let exchange = &case.record.exchanges[position];
    let before = subject.run(case, &case.operation, Script::of(case)).await;
    let mut script = Script::of(case);
    script.next[position].response = Some(full);
    // Whatever asks again gets no answer, so a plugin that pages cannot succeed.
    script.next.insert(position + 1, Exchange { response: None, ..exchange.clone() });
    let after = subject.run(case, &case.operation, script).await;
    let of_this_list = |request: &&Value| {
        request["path"] == exchange.request["path"] && request["method"] == exchange.request["method"]
    };
    let mut requests = before.sent.iter().chain(&after.sent).map(|sent| &sent.request).filter(of_this_list);
    let is_judged = after.outcome.error().is_none()
        || after.sent.iter().filter(|sent| sent.request == exchange.request).count() > 1;
    if is_judged && requests.all(|request| *request == exchange.request) {
        let mutation =
            format!("With a full first page of {}, and word of more, no second page is asked for.", exchange.operation);
        subject.report(FindingKind::FirstPageOnly, &Path::root(), mutation, PAGE_IT);
    }
}

/// None if the reply is no list, or nothing says that the API pages it.
fn full_page(subject: &Subject, case: &Case, exchange: &Exchange) -> Option<Answer> {
    let mut answer = exchange.response.clone().filter(|answer| answer.status == 200)?;
    let (query, is_bare) = (&exchange.request["query"], matches!(answer.json, Value::List(_)));
    let is_list = |(_, member): &(&String, &Value)| !member.items().is_empty();
    let place = if is_bare { Path::root() } else { Path::root().join(answer.json.entries().iter().find(is_list)?.0) };
    let sample = answer.json.at(&place).items().first()?.clone();

    let plugin = subject.provider.package.manifest.plugin(&subject.route.plugin.name)?;
    let grants: Vec<&Grant> =
        plugin.allow.get(exchange.request["service"].as_str()?)?.iter().map(|grant| grant.get_ref()).collect();
    let paging_of = |grant: &&Grant| grant.query.iter().any(|name| is_for_paging(name));
    let own: Vec<&Grant> = grants.iter().copied().filter(|grant| grant.operation == exchange.operation).collect();
    // An object's own members may have such names too, but it has more of them than a list's wrapper.
    let has_said_more = answer.json.entries().len() <= 8 && say_more(&mut answer.json, &place, 2);
    let has_header = answer.headers.keys().any(|name| name == "link" || name.contains("total"));
    let is_like_paged_ones = is_bare && query.is_empty() && grants.iter().any(paging_of);
    if !(own.iter().any(paging_of) || has_said_more || has_header || is_like_paged_ones) {
        return None;
    }

    let asked = query.entries().iter().find(|(name, _)| SIZES.contains(&plain_name(name).as_str()));
    let size = asked.and_then(|(_, size)| size.as_str()?.parse().ok()).unwrap_or(FULL_PAGE).min(1000);
    let inputs = case.operation.inputs.objects();
    *answer.json.at_mut(&place)? = (1..=size).map(|number| another(&sample, number, inputs)).collect();
    // The last page often leaves its cursor out.
    for name in own.iter().flat_map(|grant| &grant.query).filter(|_| !is_bare) {
        let capital = name.get(..1).unwrap_or_default().to_uppercase() + name.get(1..).unwrap_or_default();
        [format!("next_{name}"), format!("next{capital}")].iter().for_each(|guess| answer.json.set(guess, "2"));
    }
    let next = format!("<{}?page=2>; rel=\"next\"", exchange.request["path"].as_str()?);
    answer.headers.extend([("link".into(), next), ("x-total-count".into(), "100000".into())]);
    Some(answer)
}

/// Whether the object has any member that tells of further pages.
fn say_more(object: &mut Value, list: &Path, depth: usize) -> bool {
    let (Value::Map(members), 1..) = (object, depth) else { return false };
    let mut has_any = false;
    for (name, member) in members.iter_mut().filter(|(name, _)| list.steps().first() != Some(name)) {
        let name = plain_name(name);
        *member = match &*member {
            Value::Bool(_) if MORE.contains(&name.as_str()) => true.into(),
            Value::Number(_) if name.starts_with("total") || name == "count" => 100_000.into(),
            Value::Null | Value::String(_) if name == "next" || name.ends_with("url") && name.starts_with("next") => {
                "?page=2".into()
            }
            Value::Null | Value::String(_) if name.starts_with("next") => "2".into(),
            _ => {
                has_any |= say_more(member, list, depth - 1);
                continue;
            }
        };
        has_any = true;
    }
    has_any
}

/// An element like the sample that is none of those which the operation names.
fn another(sample: &Value, number: usize, inputs: [&Value; 3]) -> Value {
    let other = |value: &Value| match value {
        Value::Number(own) => (own.as_i64().unwrap_or_default().saturating_add(1000 * number as i64)).into(),
        Value::String(own) => format!("{own}{number}").into(),
        _ => value.clone(),
    };
    let identifies = |name: &str, value: &Value| {
        ["id", "name", "key", "slug", "login"].contains(&plain_name(name).as_str())
            || inputs.iter().any(|input| input["id"] == *value || input["name"] == *value)
    };
    match sample {
        Value::Map(members) => members
            .iter()
            .map(|(name, value)| (name.clone(), if identifies(name, value) { other(value) } else { value.clone() }))
            .collect(),
        _ => other(sample),
    }
}
