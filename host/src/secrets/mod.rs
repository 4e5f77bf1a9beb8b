//! Learns an operation's secrets, and puts placeholders in their place.

mod search;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tfwasm_model::Value;
use tfwasm_model::schema::{Attribute, Attributes};

pub use search::{SHORT, Table, replace, spellings};

use crate::plan::elements;

/// The secrets of one operation, numbered in the order in which they were learnt.
#[derive(Default)]
pub struct Secrets {
    known: Mutex<Known>,
    /// Attributes to treat as sensitive, from `TFWASM_REDACT`.
    extra_names: Vec<String>,
}

#[derive(Default)]
struct Known {
    numbers: HashMap<String, usize>,
    /// Made on first need, and again after each new secret.
    table: Option<Arc<Table>>,
}

pub fn placeholder(number: usize) -> String {
    format!("__secret_{number}__")
}

pub fn is_placeholder(text: &str) -> bool {
    text.strip_prefix("__secret_")
        .and_then(|rest| rest.strip_suffix("__"))
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

impl Secrets {
    /// `names` is the value of `TFWASM_REDACT`: `name` or `type.name`, separated by commas.
    pub fn new(type_name: &str, names: &str) -> Secrets {
        let for_this_type = |name: &str| match name.trim().split_once('.') {
            Some((owner, name)) => (owner == type_name).then(|| name.to_owned()),
            None => Some(name.trim().to_owned()),
        };
        Secrets { known: Mutex::default(), extra_names: names.split(',').filter_map(for_this_type).collect() }
    }

    fn hides(&self, name: &str, attribute: &Attribute) -> bool {
        attribute.sensitive || attribute.write_only || self.extra_names.iter().any(|extra| extra == name)
    }

    pub fn hides_any(&self, attributes: &Attributes) -> bool {
        let inside =
            |attribute: &Attribute| attribute.nested.as_ref().is_some_and(|nested| self.hides_any(&nested.attributes));
        attributes.iter().any(|(name, attribute)| self.hides(name, attribute) || inside(attribute))
    }

    pub fn learn_attributes(&self, attributes: &Attributes, object: &Value) {
        for (name, attribute) in attributes {
            match &attribute.nested {
                _ if self.hides(name, attribute) => self.learn(&object[name]),
                Some(nested) => elements(nested, &object[name])
                    .iter()
                    .for_each(|(_, element)| self.learn_attributes(&nested.attributes, element)),
                None => {}
            }
        }
    }

    /// Learns the values of these fields, wherever a JSON, form or XML body has them.
    pub fn learn_fields(&self, fields: &[String], body: &[u8]) {
        let text = String::from_utf8_lossy(body);
        if !fields.iter().any(|field| text.contains(field.as_str())) {
            return;
        }
        if let Ok(json) = crate::codec::json::parse(body) {
            return self.learn_members(fields, &json);
        }
        self.learn_pairs(fields, form_urlencoded::parse(body));
        for field in fields {
            let contents = text
                .split(&format!("<{field}>"))
                .skip(1)
                .filter_map(|rest| rest.split('<').next())
                .map(String::from)
                .collect::<Vec<_>>();
            for content in contents {
                let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
                self.learn(
                    &entities.iter().fold(content, |text, (entity, letter)| text.replace(entity, letter)).into(),
                );
            }
        }
    }

    /// The same for headers, query parameters and form fields, whose names may be dotted paths.
    pub fn learn_pairs(&self, fields: &[String], pairs: impl Iterator<Item = (impl AsRef<str>, impl AsRef<str>)>) {
        for (name, value) in pairs {
            let last = name.as_ref().rsplit('.').next().unwrap_or_default();
            if fields.iter().any(|field| field.eq_ignore_ascii_case(last)) {
                self.learn(&value.as_ref().into());
            }
        }
    }

    fn learn_members(&self, fields: &[String], json: &Value) {
        json.entries().iter().filter(|(name, _)| fields.contains(name)).for_each(|(_, member)| self.learn(member));
        json.children().for_each(|child| self.learn_members(fields, child));
    }

    pub fn learn(&self, value: &Value) {
        value.children().for_each(|child| self.learn(child));
        let mut known = self.known.lock();
        if let Some(secret) =
            value.untyped().as_str().filter(|text| !text.is_empty() && !known.numbers.contains_key(*text))
        {
            let number = known.numbers.len() + 1;
            known.numbers.insert(secret.into(), number);
            known.table = None;
        }
    }

    fn table(&self) -> Arc<Table> {
        let Known { numbers, table } = &mut *self.known.lock();
        let build = || {
            let mut secrets = Vec::from_iter(&*numbers);
            secrets.sort_by_key(|(_, number)| **number);
            Table::new(
                secrets.into_iter().flat_map(|(secret, number)| spellings(secret, &placeholder(*number))).collect(),
            )
            .into()
        };
        table.get_or_insert_with(build).clone()
    }

    pub fn redact(&self, text: &str) -> String {
        replace(text, &self.table())
    }

    pub fn redact_value(&self, value: &Value) -> Value {
        let table = self.table();
        value.map_leaves(&mut |leaf| leaf.as_str().map_or_else(|| leaf.clone(), |text| replace(text, &table).into()))
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::*;

    use super::*;

    fn knowing(secret: &str) -> Secrets {
        let secrets = Secrets::default();
        secrets.learn(&secret.into());
        secrets
    }

    #[test]
    fn a_secret_is_found_in_every_encoding() {
        let secret = "/k+e=y&\"é 1\n";
        let json = serde_json::to_string(secret).unwrap();
        let encodings = [
            secret.to_owned(),
            json[1..json.len() - 1].to_owned(),
            r#"\/k+e\u003dy\u0026\\\"\u00E9 1\\n"#.into(),
            form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            "%2fk%252Be%3Dy%26%22%c3%a9%201%0A".into(),
            "/k+e=y&amp;&#34;&#xe9; 1\n".into(),
        ];
        for encoded in encodings {
            assert_eq!(knowing(secret).redact(&format!("a {encoded} z")), "a __secret_1__ z", "{encoded}");
        }
        for before in ["", "u", "us", "use"] {
            let packed = |inner: &str| BASE64_STANDARD.encode(format!("{before}{inner}!"));
            assert_eq!(knowing(secret).redact(&packed(secret)), packed("__secret_1__"));
            let cannot_be_unpacked = format!("x{}", packed(secret));
            assert!(knowing(secret).redact(&cannot_be_unpacked).contains("__secret_1_base64"));
        }
    }

    #[test]
    fn each_of_many_secrets_is_found_and_so_is_one_with_no_letters() {
        let secrets = knowing("+/+/=&=&");
        (2..=500).for_each(|number| secrets.learn(&format!("shared-start/{number}").into()));
        assert_eq!(
            secrets.redact("shared-start%2F42 %2B/+/=&=& shared-start/499"),
            "__secret_42__ __secret_1__ __secret_499__"
        );
    }

    #[test]
    fn a_short_secret_is_replaced_only_as_a_whole_value() {
        assert_eq!(
            knowing("cat").redact(r#"{"a":"cat","b":"catalog"} x=cat"#),
            r#"{"a":"__secret_1__","b":"catalog"} x=__secret_1__"#
        );
    }
}
