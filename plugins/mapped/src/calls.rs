//! Sends a mapping's calls: their paths, their pages and their waits.

use tfwasm_mapping::{self as mapping, Call, Mapping, Template, Wait, pointer};
use tfwasm_sdk::http::{Request, Response, UrlPath, segment};
use tfwasm_sdk::prelude::*;

/// An instance serves one call, so nothing is ever freed.
fn lasting(text: &str) -> &'static str {
    text.to_owned().leak()
}

/// What a template's names stand for.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub object: &'a Value,
    pub reply: &'a Json,
}

impl<'a> Names<'a> {
    pub fn of(object: &'a Value) -> Names<'a> {
        Names { object, reply: &Json::Null }
    }

    /// The error is the name that has no value.
    fn fill<'t>(&self, template: &'t Template, encode: fn(&str, &str) -> String) -> Result<String, &'t str> {
        let mut filled = String::new();
        for (text, name) in template.parts() {
            filled += text;
            let Some(name) = name else { continue };
            let plain = name.trim_end_matches('*');
            let value = match plain.starts_with('/') {
                true => pointer::text(&pointer::get(self.reply, plain)),
                false => self.object[plain].as_text().map(String::from),
            };
            filled += &encode(name, &value.filter(|value| !value.is_empty()).ok_or(plain)?);
        }
        Ok(filled)
    }
}

pub fn request(mapping: &Mapping, line: &mapping::Request, names: Names) -> Result<Request> {
    let encode = |name: &str, value: &str| match name.ends_with('*') {
        true => Vec::from_iter(value.split('/').map(|part| segment(&part))).join("/"),
        false => segment(&value),
    };
    let path =
        names.fill(&line.path, encode).map_err(|name| Error::new(format!("\"{line}\" has no value for {{{name}}}")))?;
    let bare = Service::new(lasting(mapping.service())).request(&line.method, UrlPath::already_encoded(path));
    // A parameter whose attribute is unset is left out.
    let query =
        line.query.iter().filter_map(|(name, value)| Some((name, names.fill(value, |_, text| text.into()).ok()?)));
    Ok(query.fold(bare.header("accept", "application/json"), |request, (name, value)| request.query(name, value)))
}

/// Null if there is no body.
pub fn json_of(response: &Response) -> Result<Json> {
    if response.body.trim_ascii().is_empty() { Ok(Json::Null) } else { response.json() }
}

pub fn paging(call: &Call) -> Paging {
    let paging = match &call.paging {
        // A server that pages after all then fails for want of a grant, and no object is taken for gone.
        None | Some(mapping::Paging::Link { .. }) => Paging::link(),
        Some(mapping::Paging::Page { parameter, first }) => Paging::page_from(lasting(parameter), first.unwrap_or(1)),
        Some(mapping::Paging::Offset { parameter }) => Paging::offset(lasting(parameter)),
        Some(mapping::Paging::Cursor { parameter, next }) => Paging::cursor(lasting(parameter), lasting(next)),
        Some(mapping::Paging::NextUrl { next, .. }) => Paging::next_url(lasting(next)),
    };
    paging.items(lasting(&call.reply))
}

/// The element of a list that has the object's values for these attributes. Only a whole list can show that none has.
pub fn search(mapping: &Mapping, call: &Call, names: &[String], object: &Value) -> Result<Option<Json>> {
    let in_request = |name: &str| call.request.path.names().any(|named| named == name);
    let members: Vec<_> =
        names.iter().filter(|name| !in_request(name)).filter_map(|name| mapping.member(name)).collect();
    let is_it = |element: &Json| {
        members.iter().all(|member| {
            let found = pointer::text(&pointer::get(element, &member.read_at()));
            found
                .zip(object[member.name].as_text())
                .is_some_and(|(found, known)| crate::spelling::is_same(member.field, &known, &found))
        })
    };
    let request = request(mapping, &call.request, Names::of(object))?;
    if call.paging.is_some() {
        return request.first(paging(call), is_it);
    }
    let response = request.ok()?;
    let reply = json_of(&response)?;
    let elements = match pointer::get(&reply, &call.reply) {
        Json::Array(elements) => elements,
        Json::Null => Vec::new(),
        _ => bail!("the reply to \"{}\" has no list at {:?}. Correct `reply` in the mapping", call.request, call.reply),
    };
    let has_next_header = response.header("link").is_some_and(|links| links.contains("next"))
        || ["next-page", "x-next-page"].iter().any(|name| response.header(name).is_some_and(|next| !next.is_empty()));
    let has_more = has_next_header || tells_of_more(&reply, elements.len());
    let found = elements.into_iter().find(is_it);
    if found.is_none() && has_more {
        bail!(
            "\"{}\" has more pages, and the object is not on the first. Give it `paging` in the mapping",
            call.request
        );
    }
    Ok(found)
}

/// Whether what lies around a list of this length says that it goes on.
fn tells_of_more(reply: &Json, length: usize) -> bool {
    reply.as_object().into_iter().flatten().any(|(name, value)| {
        let name = name.to_lowercase().replace(['_', '-', '@'], "");
        match value {
            Json::Object(_) => name == "next" || tells_of_more(value, length),
            Json::Bool(is_so) => *is_so && ["more", "next", "truncated"].iter().any(|word| name.contains(word)),
            Json::String(text) => !text.is_empty() && (name.starts_with("next") || name.ends_with("nextlink")),
            Json::Number(number) => {
                let is_total = ["total", "count", "totalcount", "totalitems", "totalresults"].contains(&name.as_str());
                number
                    .as_u64()
                    .is_some_and(|number| is_total && number > length as u64 || name.starts_with("next") && number > 0)
            }
            _ => false,
        }
    })
}

/// The object in the reply to a read.
pub fn fetch(mapping: &Mapping, call: &Call, known: &Value) -> Result<Json> {
    let gone = || Error::gone("the object does not exist");
    let (status, text, object) = if call.select.is_empty() {
        let response = request(mapping, &call.request, Names::of(known))?.send()?;
        let text = response.text().into_owned();
        let says_gone =
            |rule: &mapping::Gone| rule.field.is_none() && matches(rule, response.status, &text, &Json::Null);
        if call.gone.as_ref().is_some_and(says_gone) {
            return Err(gone());
        }
        (response.status, text, pointer::get(&json_of(&response.ok()?)?, &call.reply))
    } else {
        (200, String::new(), search(mapping, call, &call.select, known)?.ok_or_else(gone)?)
    };
    if call.gone.as_ref().is_some_and(|rule| matches(rule, status, &text, &object)) {
        return Err(gone());
    }
    if object.is_null() && !call.reply.is_empty() {
        bail!("the reply to \"{}\" has nothing at {}. Correct `reply` in the mapping", call.request, call.reply);
    }
    Ok(object)
}

fn matches(rule: &mapping::Gone, status: u16, text: &str, object: &Json) -> bool {
    rule.status.map_or(status < 300, |stated| stated == status)
        && text.contains(&rule.body)
        && rule.field.as_ref().is_none_or(|field| {
            let found = pointer::get(object, &pointer::of(field));
            rule.values.contains(&found) || rule.values.is_empty() && found.is_null()
        })
}

pub fn wait(mapping: &Mapping, wait: &Wait, names: Names, is_delete: bool) -> Result<()> {
    // Some calls answer with an operation only when they have something to do.
    let lacks = |name: &str| name.starts_with('/') && pointer::get(names.reply, name).is_null();
    if wait.request.iter().flat_map(|line| line.names()).any(lacks) {
        return Ok(());
    }
    let ask = || match (&wait.request, mapping.read.0.first()) {
        (Some(line), _) => request(mapping, line, names)?.fetch(),
        (None, Some(read)) => fetch(mapping, read, names.object),
        (None, None) => Ok(Json::Null),
    };
    poll(if wait.request.is_some() { "the operation to end" } else { "the object to be ready" }, || {
        let Some(answer) = http::unless_gone(ask())? else {
            return Ok((is_delete && wait.request.is_none()).then_some(()));
        };
        let Some(status) = pointer::text(&pointer::get(&answer, &pointer::of(&wait.status))) else {
            bail!("the reply has no status at {}. Correct `wait` in the mapping", wait.status);
        };
        if wait.failed.contains(&status) {
            let reason =
                Some(&wait.message).filter(|place| !place.is_empty()).map(|place| pointer::get(&answer, place));
            bail!("it ended as {status}{}", reason.map(|reason| format!(": {reason}")).unwrap_or_default());
        }
        let has_ended =
            if wait.done.is_empty() { !wait.pending.contains(&status) } else { wait.done.contains(&status) };
        Ok(has_ended.then_some(()))
    })
}
