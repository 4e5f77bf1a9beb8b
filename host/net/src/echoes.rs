//! An object may hold the provider's own credential, as a machine's environment can. A plugin sees a placeholder
//! there. When it writes that back to the same place of the same object, the credential is put back. Anywhere else the
//! request is refused, so that neither the placeholder nor the credential ever goes where it was not.

use tfwasm_core::codec::json;
use tfwasm_core::diagnostic::{Failure, FailureKind};
use tfwasm_core::http::Request;
use tfwasm_core::secrets::holds_credential_placeholder;
use tfwasm_manifest::Style;
use tfwasm_manifest::world::Call;
use tfwasm_model::Value;

/// Those of one operation.
#[derive(Default)]
pub struct Echoes(Vec<Echo>);

struct Echo {
    object: Object,
    place: Place,
    concealed: String,
    original: String,
}

/// What a request is addressed to.
#[derive(Clone)]
struct Object {
    service: (String, Option<String>),
    path: String,
    parameters: usize,
    /// What its grant has after the last name in braces.
    ending: String,
    /// Its path ends in an id, so it is no collection.
    is_single: bool,
}

/// Where a text lies in a body.
#[derive(Clone, Default)]
struct Place {
    members: Vec<String>,
    /// The `key` or `name` of the innermost list element around it.
    label: Value,
}

impl Object {
    fn of(call: &Call) -> Option<Object> {
        let granted = call.operations.first().filter(|_| call.service.style == Style::Rest)?;
        Some(Object::at(granted, call.request))
    }

    fn at(granted: &str, Request { service, region, path, .. }: &Request) -> Object {
        Object {
            service: (service.clone(), region.clone()),
            path: path.clone(),
            parameters: granted.matches('{').count(),
            ending: granted.rsplit('}').next().unwrap_or_default().into(),
            is_single: granted.ends_with('}'),
        }
    }

    /// Whether a write changes this object, as `PUT /things/1` and `POST /things/1/setLabels` do.
    fn is_changed_by(&self, write: &Object, method: &str) -> bool {
        let is_itself = write.path == self.path && (self.is_single || method != "POST");
        let is_its_method = self.is_single
            && write.parameters == self.parameters
            && write.ending.starts_with(['/', ':'])
            // With `{name*}`, any other ending would be part of another object's id.
            && write.path.strip_prefix(&self.path) == Some(&write.ending);
        write.service == self.service && (is_itself || is_its_method)
    }
}

impl Place {
    fn member(&self, name: &str) -> Place {
        Place { members: [&self.members[..], &[name.into()]].concat(), label: self.label.clone() }
    }

    fn element(&self, element: &Value) -> Place {
        let label = ["key", "name"].iter().map(|name| &element[name]).find(|label| !label.is_null());
        Place { members: self.members.clone(), label: label.cloned().unwrap_or_default() }
    }

    /// A write may wrap the object, or send only a part of it.
    fn is_same(&self, other: &Place) -> bool {
        let ends_alike = self.members.ends_with(&other.members) || other.members.ends_with(&self.members);
        ends_alike && !other.members.is_empty() && !self.members.is_empty() && self.label == other.label
    }
}

impl Echoes {
    /// Notes where a reply had credentials.
    pub fn learn(&mut self, call: &Call, original: &[u8], concealed: &[u8]) {
        if let (Some(object), Ok(original), Ok(concealed)) =
            (Object::of(call), json::parse(original), json::parse(concealed))
        {
            self.learn_at(&object, Place::default(), &original, &concealed);
        }
    }

    fn learn_at(&mut self, object: &Object, place: Place, original: &Value, concealed: &Value) {
        match (original, concealed) {
            _ if original == concealed => {}
            (Value::String(original), Value::String(concealed)) => {
                self.0.push(Echo {
                    object: object.clone(),
                    place,
                    concealed: concealed.clone(),
                    original: original.clone(),
                });
            }
            (Value::List(items), Value::List(others)) => {
                items
                    .iter()
                    .zip(others)
                    .for_each(|(item, other)| self.learn_at(object, place.element(other), item, other));
            }
            _ => {
                for (name, member) in original.entries() {
                    self.learn_at(object, place.member(name), member, &concealed[name]);
                }
            }
        }
    }

    /// The request with its credentials put back, or None if it holds no placeholder.
    pub fn restore(&self, call: &Call) -> Result<Option<Request>, Failure> {
        let request = call.request;
        let holds_one = |request: &Request| {
            let texts = [request.target(), String::from_utf8_lossy(&request.body).into()];
            texts.iter().chain(request.headers.values()).any(|text| holds_credential_placeholder(text))
        };
        if !holds_one(request) {
            return Ok(None);
        }
        let restored =
            Object::of(call).map(|object| Request { body: self.restore_body(&object, request), ..request.clone() });
        restored.filter(|restored| !holds_one(restored)).map(Some).ok_or_else(|| {
            let message = format!(
                "{} was not sent. It holds the placeholder of one of the provider's own credentials, in a place where the \
                 API did not have that credential. If the object is to hold it there, write it in the configuration.",
                call.name()
            );
            Failure::of(FailureKind::Denied, message)
        })
    }

    fn restore_body(&self, write: &Object, request: &Request) -> Vec<u8> {
        let echoes: Vec<&Echo> =
            self.0.iter().filter(|echo| echo.object.is_changed_by(write, &request.method)).collect();
        if let Ok(body) = json::parse(&request.body) {
            let printed = json::print(&restore_at(&echoes, &Place::default(), &body));
            return printed.map_or_else(|_| request.body.clone(), String::into_bytes);
        }
        if request.headers.get("content-type").is_none_or(|kind| kind != "application/x-www-form-urlencoded") {
            return request.body.clone();
        }
        let mut form = form_urlencoded::Serializer::new(String::new());
        for (name, text) in form_urlencoded::parse(&request.body) {
            form.append_pair(&name, original(&echoes, &Place::default().member(&name), &text));
        }
        form.finish().into_bytes()
    }
}

fn original<'a>(echoes: &[&'a Echo], place: &Place, text: &'a str) -> &'a str {
    let latest = echoes.iter().rev().find(|echo| echo.concealed == text && echo.place.is_same(place));
    latest.map_or(text, |echo| &echo.original)
}

fn restore_at(echoes: &[&Echo], place: &Place, value: &Value) -> Value {
    match value {
        Value::String(text) => original(echoes, place, text).into(),
        Value::List(items) => items.iter().map(|item| restore_at(echoes, &place.element(item), item)).collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|(name, member)| (name.clone(), restore_at(echoes, &place.member(name), member)))
            .collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_write_to_the_same_object_changes_it() {
        let at = |granted, path: &str| Object::at(granted, &Request { path: path.into(), ..Request::default() });
        for (granted, path, is_same) in [
            ("/things/{id*}", "/things/a", true),
            ("/things/{id*}/labels", "/things/a/labels", true),
            ("/things/{id}:stop", "/things/a:stop", true),
            ("/things/{id*}", "/things/a/b", false),
            ("/things/{id*}/labels", "/things/a/b/labels", false),
            ("/things/{id}", "/things/a:b", false),
            ("/things/{id}/parts/{part}", "/things/a/parts/b", false),
        ] {
            assert_eq!(at("/things/{id*}", "/things/a").is_changed_by(&at(granted, path), "PUT"), is_same, "{path}");
        }
    }
}
