//! Create, read, update and delete, as a mapping's steps.

use tfwasm_mapping::{Call, Mapping, Member, Send, Steps, pointer};
use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::http::Response;
use tfwasm_sdk::prelude::*;

use crate::bodies::body;
use crate::calls::{self, Names, fetch, json_of};
use crate::spelling::as_known;
use crate::state::decoded;

fn send(mapping: &Mapping, call: &Call, address: &Value, body: &Json) -> Result<Response> {
    let request = calls::request(mapping, &call.request, Names::of(address))?;
    let content_type = call.content_type.as_deref().unwrap_or("application/json");
    let response = if body.is_null() { request } else { request.body(content_type, body.to_string()) }.send()?;
    // "Done; see there."
    if response.status == 303 { Ok(response) } else { response.ok() }
}

fn wait(mapping: &Mapping, call: &Call, object: &Value, response: &Response, is_delete: bool) -> Result<()> {
    let Some(wait) = &call.wait else { return Ok(()) };
    let reply = if wait.request.is_some() { json_of(response)? } else { Json::Null };
    calls::wait(mapping, wait, Names { object, reply: &reply }, is_delete)
}

/// The attributes that a step's body or query has.
fn carried<'a>(mapping: &'a Mapping, steps: &'a Steps, call: &'a Call) -> impl Iterator<Item = &'a str> {
    let in_query = call.request.query.iter().flat_map(|(_, value)| value.names());
    mapping.sent_by(steps, call).into_iter().map(|member| member.name).chain(in_query)
}

/// Gives the keys, and what the API tells only once.
pub fn create(mapping: &Mapping, planned: &Value) -> Result<Value> {
    let (mut known, mut made) = (planned.clone(), Value::Map(Default::default()));
    for (position, call) in mapping.create.0.iter().enumerate() {
        let mut names = carried(mapping, &mapping.create, call).peekable();
        if position > 0 && names.peek().is_some() && names.all(|name| known[name].is_null()) {
            continue;
        }
        let body = body(mapping, call, &mapping.sent_by(&mapping.create, call), &known, &[], Json::Null)?;
        let response = send(mapping, call, &known, &body)?;
        if position == 0 {
            made = identify(mapping, call, &known, &response)?;
            host::checkpoint(&made);
            made.entries().iter().for_each(|(name, value)| known.set(name, value.clone()));
        }
        wait(mapping, call, &known, &response, false)?;
    }
    let later = mapping.members("").filter(|member| member.field.after_create && !planned[member.name].is_null());
    let changed: Vec<String> = later.map(|member| member.name.into()).collect();
    if !changed.is_empty() {
        let prior = poll("the object to become visible", || http::unless_gone(read(mapping, &known)))?;
        let unset = prior.entries().iter().filter(|(name, _)| planned[name].is_null());
        unset.for_each(|(name, value)| known.set(name, value.clone()));
        update(mapping, &known, &known, &changed)?;
    }
    Ok(made)
}

/// From the reply's body, or else its `Location`, or else a search.
fn identify(mapping: &Mapping, call: &Call, planned: &Value, response: &Response) -> Result<Value> {
    let (reply, keys) = (json_of(response).unwrap_or_default(), mapping.keys());
    let object = pointer::get(&reply, &call.reply);
    let mut made = Value::Map(Default::default());
    for member in
        mapping.members("").filter(|member| planned[member.name].is_null() && member.field.options.is_computed())
    {
        if keys.contains(&member.name) || member.field.options.unreturned {
            let found = match &member.field.created {
                Some(place) => pointer::get(&reply, place),
                None => pointer::get(&object, &member.read_at()),
            };
            // The object must reach the state even if its reply is odd.
            made.set(member.name, decoded(mapping, member, &found).unwrap_or_default());
        }
    }
    let mut lacking = keys.iter().filter(|name| planned[**name].is_null() && made[**name].is_empty());
    let Some(name) = lacking.next_back() else { return Ok(made) };
    let location =
        response.header("location").and_then(|url| url.split('?').next()?.trim_end_matches('/').rsplit('/').next());
    match location {
        Some(last) => made.set(name, percent_encoding::percent_decode_str(last).decode_utf8_lossy().as_ref()),
        None => {
            let found = if mapping.natural_key.is_empty() { None } else { look_up(mapping, planned)? };
            let found = found.ok_or_else(|| {
                Error::new("the API's reply does not give it. Say where it is with `created` in the mapping").at(*name)
            })?;
            found.entries().iter().for_each(|(name, value)| made.set(name, value.clone()));
        }
    }
    Ok(made)
}

pub fn look_up(mapping: &Mapping, planned: &Value) -> Result<Option<Value>> {
    let is_addressed = mapping.keys().iter().all(|name| !planned[*name].is_null());
    let found = match (mapping.read.0.first(), mapping.list.0.first()) {
        (Some(read), _) if is_addressed => http::unless_gone(fetch(mapping, read, planned))?,
        (_, Some(list)) => calls::search(mapping, list, &mapping.natural_key, planned)?,
        _ => None,
    };
    found.map(|object| keys_of(mapping, &object, planned)).transpose()
}

/// What finds an object again: from the object, or where that lacks it, from what is known.
pub fn keys_of(mapping: &Mapping, object: &Json, known: &Value) -> Result<Value> {
    let keys = mapping.keys();
    let identifying = mapping.members("").filter(|member| member.field.path_only || keys.contains(&member.name));
    identifying.map(|member| Ok((member.name.to_owned(), value_of(mapping, member, object, known)?))).collect()
}

fn value_of(mapping: &Mapping, member: Member, object: &Json, known: &Value) -> Result<Value> {
    let known = &known[member.name];
    if member.field.path_only && !known.is_null() {
        return Ok(known.clone());
    }
    let found = decoded(mapping, member, &pointer::get(object, &member.read_at()))?;
    if found.is_null() && mapping.keys().contains(&member.name) {
        return Ok(known.clone());
    }
    Ok(if member.field.options.is_argument() { as_known(mapping, member, known, found) } else { found })
}

pub fn read(mapping: &Mapping, known: &Value) -> Result<Value> {
    let mut state = Value::Map(Default::default());
    for (position, call) in mapping.read.0.iter().enumerate() {
        // Only the first reply is about the object itself.
        let object = fetch(mapping, call, known)
            .map_err(|error| if position > 0 && error.is_gone() { failed(error) } else { error })?;
        let is_here = |member: &Member| match &call.fields {
            Some(names) => names.iter().any(|name| name == member.name),
            None => !mapping.read.claims(member.name),
        };
        for member in mapping.members("").filter(is_here).filter(|member| member.field.options.is_returned()) {
            state.set(member.name, value_of(mapping, member, &object, known)?);
        }
    }
    Ok(state)
}

fn failed(mut error: Error) -> Error {
    error.kind = ErrorKind::Failed;
    error
}

pub fn update(mapping: &Mapping, prior: &Value, planned: &Value, changed: &[String]) -> Result<()> {
    let is_changed =
        |name: &str| changed.iter().any(|changed| changed == name || *changed == format!("{name}_version"));
    let is_removed = |name: &&str| {
        !prior[*name].is_null() && mapping.member(name).is_some_and(|member| !member.field.options.is_computed())
    };
    let removed: Vec<&str> = changed.iter().map(String::as_str).filter(is_removed).collect();
    let mut wanted = planned.clone();
    for member in mapping.members("").filter(|member| !member.field.options.is_argument()) {
        wanted.set(member.name, prior[member.name].clone());
    }
    // A renamed object is at its old address until the step that renames it.
    let mut address = prior.clone();
    for call in mapping.update.0.iter().filter(|call| carried(mapping, &mapping.update, call).any(is_changed)) {
        let mut members = mapping.sent_by(&mapping.update, call);
        let is_needed = |member: &Member| {
            !member.field.options.is_argument() || !member.field.options.is_returned() && call.send == Send::Merged
        };
        members.retain(|member| call.send == Send::All || is_changed(member.name) || is_needed(member));
        let base = match mapping.read.0.first().filter(|_| call.send == Send::Merged) {
            Some(read) => fetch(mapping, read, &address)?,
            None => Json::Null,
        };
        let mut target = address.clone();
        call.request
            .query
            .iter()
            .flat_map(|(_, value)| value.names())
            .for_each(|name| target.set(name, wanted[name].clone()));
        let response = send(mapping, call, &target, &body(mapping, call, &members, &wanted, &removed, base)?)?;
        carried(mapping, &mapping.update, call).for_each(|name| address.set(name, wanted[name].clone()));
        wait(mapping, call, &address, &response, false)?;
    }
    Ok(())
}

pub fn delete(mapping: &Mapping, prior: &Value) -> Result<()> {
    for (position, call) in mapping.delete.0.iter().enumerate() {
        let body = body(mapping, call, &mapping.sent_by(&mapping.delete, call), prior, &[], Json::Null)?;
        match send(mapping, call, prior, &body) {
            Err(error) if error.is_gone() && position + 1 < mapping.delete.0.len() => {}
            // An API that has its own way of saying "gone" may say so here too.
            Err(error)
                if !matches!(error.status, None | Some(401 | 403))
                    && mapping.read.0.iter().any(|read| read.gone.is_some()) =>
            {
                return Err(read(mapping, prior).err().filter(Error::is_gone).unwrap_or(error));
            }
            sent => wait(mapping, call, prior, &sent?, true)?,
        }
    }
    Ok(())
}
