//! What a document says of a call beyond its attributes: wrappers, pages and waits.

use anyhow::Result;
use serde_json::{Value as Json, json};
use tfwasm_mapping::pointer;

use crate::document::{Document, Operation, items, text};
use crate::families::skeleton;
use crate::names::{singular, snake};
use crate::node::{Kind, Node};

const WRAPPERS: [&str; 5] = ["data", "result", "item", "payload", "value"];
const PENDING: [&str; 9] =
    ["creating", "updating", "deleting", "pending", "progress", "provisioning", "initializing", "queued", "starting"];

/// The object in a body, with its pointer.
pub fn unwrapped(body: Node, noun: &str) -> (String, Node) {
    if let Kind::List(element) = body.kind {
        return ("/0".into(), *element);
    }
    let objects: Vec<_> = body.members().iter().filter(|(_, member)| !member.members().is_empty()).collect();
    let is_itself_one = body.members().keys().any(|name| ["id", "name", "uid"].contains(&name.as_str()));
    let is_named_so =
        |name: &str| WRAPPERS.contains(&name) || noun.ends_with(&snake(name)) || snake(name).ends_with(noun);
    let wrapper =
        objects.iter().find(|(name, _)| is_named_so(name) || body.members().len() == 1).filter(|_| !is_itself_one);
    wrapper.map(|(name, inner)| (pointer::of(name), (*inner).clone())).unwrap_or((String::new(), body))
}

/// The pointer to the list in a reply, and its element.
pub fn listed(reply: &Node, noun: &str) -> Option<(String, Node)> {
    if let Kind::List(element) = &reply.kind {
        return Some((String::new(), (**element).clone()));
    }
    let found = reply.members().iter().filter_map(|(name, member)| {
        let (inner, element) = listed(member, noun).filter(|(_, element)| !element.is_scalar())?;
        let is_named_so = singular(&snake(name)) == noun || WRAPPERS.contains(&singular(name).as_str());
        Some(((!is_named_so, inner.len()), pointer::of(name) + &inner, element))
    });
    found.min_by_key(|(rank, ..)| *rank).map(|(_, place, element)| (place, element))
}

pub fn paging(document: &Document, list: Operation, reply: &Node) -> Result<Option<Json>> {
    let parameters = document.parameters(list, "query")?;
    let named = |known: &[&str]| {
        parameters
            .iter()
            .copied()
            .find(|parameter| known.contains(&snake(text(&parameter["name"])).replace('_', "").as_str()))
    };
    let cursor =
        named(&["cursor", "pagetoken", "nexttoken", "after", "marker", "continuationtoken", "continue", "token"]);
    Ok(
        match (
            named(&["page", "pagenumber", "pageindex", "pagenum"]),
            named(&["offset", "skip", "first", "startat"]),
            cursor.zip(next(reply, 3)),
        ) {
            (_, _, Some((parameter, next))) => {
                Some(json!({ "style": "cursor", "parameter": parameter["name"], "next": next }))
            }
            (Some(parameter), ..) => {
                let rules = document.follow(parameter.get("schema").unwrap_or(parameter))?;
                let mut paging = json!({ "style": "page", "parameter": parameter["name"] });
                if rules["default"] == 0 || rules["default"].is_null() && rules["minimum"] == 0 {
                    paging["first"] = 0.into();
                }
                Some(paging)
            }
            (_, Some(parameter), _) => Some(json!({ "style": "offset", "parameter": parameter["name"] })),
            _ => {
                let names: Vec<&Json> = parameters.iter().map(|parameter| &parameter["name"]).collect();
                let by_url =
                    next(reply, 3).map(|next| json!({ "style": "next_url", "next": next, "parameters": names }));
                // No body gives the cursor, so a header may.
                by_url.or(cursor.map(|_| json!({ "style": "link", "parameters": names })))
            }
        },
    )
}

/// Where a reply tells of its next page.
fn next(reply: &Node, depth: usize) -> Option<String> {
    let is_it = |name: &str| {
        snake(name).starts_with("next")
            || ["cursor", "end_cursor", "continuation_token"].contains(&snake(name).as_str())
    };
    let own = reply
        .members()
        .iter()
        .find(|(name, member)| is_it(name) && member.is_scalar())
        .map(|(name, _)| pointer::of(name));
    let inside = |(name, member): (&String, &Node)| Some(pointer::of(name) + &next(member, depth.checked_sub(1)?)?);
    own.or_else(|| reply.members().iter().find_map(inside))
}

/// An object's status field, and those of its values that hold any of these words.
fn statuses<'a>(object: &'a Node, words: &[&str]) -> Option<(&'a String, Vec<&'a str>)> {
    let (name, status) = object
        .members()
        .iter()
        .find(|(name, member)| ["status", "state"].contains(&name.as_str()) && member.rule("enum").is_array())?;
    let values = items(status.rule("enum")).iter().map(text);
    Some((name, values.filter(|value| words.iter().any(|word| value.to_lowercase().contains(word))).collect()))
}

/// For a reply that holds an operation which can be read elsewhere.
pub fn wait_for_operation(document: &Document, reply: &Node) -> Option<Json> {
    reply.members().iter().filter(|(name, _)| ["action", "operation", "task", "job"].contains(&name.as_str())).find_map(
        |(name, operation)| {
            let (status, done) = statuses(operation, &["success", "succeeded", "done", "complete", "finished"])?;
            let is_its_path = |poll: &Operation| {
                let path = skeleton(poll.path);
                poll.method == "get" && path.ends_with(&format!("/{name}s/{{}}")) && path.matches('{').count() == 1
            };
            let poll = document.operations().filter(is_its_path).min_by_key(|poll| poll.path.len())?;
            let (place, _) = unwrapped(Node::of(document, document.reply(poll).ok()??).ok()?, name);
            let mut wait = json!({
                "request": format!("GET {}{{/{name}/id}}", poll.path.split('{').next()?),
                "status": format!("{place}/{status}"),
                "done": done,
                "failed": statuses(operation, &["error", "fail", "cancel"])?.1,
            });
            if operation.members().contains_key("error") {
                wait["message"] = format!("{place}/error").into();
            }
            (!done.is_empty() && operation.members().contains_key("id")).then_some(wait)
        },
    )
}

/// For an object whose status says that it is not ready.
pub fn wait_for_object(object: &Node) -> Option<Json> {
    let (status, pending) = statuses(object, &PENDING)?;
    // Many an object stays "pending" until someone acts on it.
    let is_passing = pending.iter().any(|value| !value.to_lowercase().contains("pending"));
    is_passing.then(|| json!({ "status": pointer::of(status), "pending": pending, "failed": statuses(object, &["fail", "error"]).unwrap_or((status, Vec::new())).1 }))
}

/// For an object that can still be read once it has been deleted.
pub fn gone(object: &Node) -> Option<Json> {
    let (status, values) = statuses(object, &["deleted", "delete_succeeded"])?;
    (!values.is_empty()).then(|| json!({ "field": pointer::of(status), "values": values }))
}
